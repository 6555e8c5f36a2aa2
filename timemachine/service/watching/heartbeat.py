"""The evidence that saving works, left where the status of any process can see it.

The watching process keeps setting the date of its lock file, which needs no room on a full disk. For a folder whose
watcher gets nowhere or has yet to catch up, it leaves a note.
"""

import os
import time
from collections.abc import Collection
from dataclasses import dataclass
from typing import Protocol

from timemachine.service.protected_folder import ProtectedFolder
from timemachine.service.watching.timing import Timing
from timemachine.system import places
from timemachine.system.language import _


class Saver(Protocol):
    """The part of a folder's watcher that shows whether it works."""

    folder: ProtectedFolder

    is_behind: bool

    @property
    def pulse(self) -> object: ...
    @property
    def is_waiting_for_lock(self) -> bool: ...
    def catch_up(self) -> None: ...


@dataclass
class _Reading:
    pulse: object = None
    still_for: float = 0
    note: str | None = None  # not known at first: a process that was killed may have left one


class Heartbeat:
    """Beats for the process that holds the watch lock."""

    def __init__(self, timing: Timing) -> None:
        self._timing = timing
        self._read_at = 0.0
        self._readings: dict[Saver, _Reading] = {}

    def beat(self) -> None:
        lock = places.watch_lock()
        if abs(time.time() - lock.stat().st_mtime) >= self._timing.beat:
            os.utime(lock)

    def check(self, savers: Collection[Saver]) -> None:
        """Call it before `beat`, or the status would be true a moment too soon."""
        now = time.monotonic()
        # A long gap means that the whole process stood still, which is no one watcher's fault.
        stood_still = now - self._read_at > self._timing.asleep
        passed, self._read_at = min(now - self._read_at, 2 * self._timing.look_around), now
        self._readings = {saver: self._readings.get(saver) or _Reading() for saver in savers}
        for saver, reading in self._readings.items():
            pulse = saver.pulse
            reading.still_for = reading.still_for + passed if pulse == reading.pulse else 0
            reading.pulse, is_stalled = pulse, reading.still_for >= self._timing.stalled
            if is_stalled or (stood_still and reading.note is not None):
                saver.catch_up()
            note = (
                _why_stalled(saver)
                if is_stalled
                else saver.folder.stall.CATCHING_UP
                if saver.is_behind
                else ""
            )
            if note and note != reading.note:
                saver.folder.stall.set(note)
            elif note != reading.note:
                saver.folder.stall.clear()
            reading.note = note


def _why_stalled(saver: Saver) -> str:
    if saver.is_waiting_for_lock:
        return _(
            "Saving is waiting for another command or window that is using this folder’s history. "
            "Let it finish or, if it is stuck, end it; saving then carries on by itself."
        )
    return _(
        "Saving this folder has made no progress for a minute. "
        "Check its drive and the history’s; if they are fine, start the app again."
    )
