"""The evidence that saving works, left where the status of any process can see it.

The watching process keeps setting the date of its lock file, which needs no room on a full disk. For a folder whose
watcher gets nowhere, it leaves a note.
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

    @property
    def pulse(self) -> object: ...
    @property
    def is_waiting_for_lock(self) -> bool: ...


@dataclass
class _Reading:
    pulse: object = None
    still_for: float = 0
    is_noted: bool = True  # a process that was killed may have left a note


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
        # A long gap means that the whole process stood still, which is no one watcher's fault.
        now = time.monotonic()
        passed, self._read_at = min(now - self._read_at, 2 * self._timing.look_around), now
        self._readings = {saver: self._readings.get(saver) or _Reading() for saver in savers}
        for saver, reading in self._readings.items():
            pulse = saver.pulse
            reading.pulse, reading.still_for = (
                pulse,
                reading.still_for + passed if pulse == reading.pulse else 0,
            )
            is_stalled = reading.still_for >= self._timing.stalled
            if is_stalled and not reading.is_noted:
                saver.folder.stall.set(_why_stalled(saver))
            elif reading.is_noted and not is_stalled:
                saver.folder.stall.clear()
            reading.is_noted = is_stalled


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
