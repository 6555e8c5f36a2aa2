"""A limit on how many folders work at once, since each has several files open while it does."""

import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from timemachine.errors import Cancelled
from timemachine.system.language import _
from timemachine.system.progress import Progress

_LOOK_SECONDS = 1


class Gate:
    """Lets a few jobs through at a time. One that gets nowhere, as on a drive that hangs, stops counting."""

    def __init__(self, most: int, stuck_after: float, longest: float = math.inf) -> None:
        """A job also stops counting once it has been inside for `longest` seconds."""
        self._most, self._stuck_after, self._longest = most, stuck_after, longest
        self._entered: dict[Progress, float] = {}
        self._inside: dict[Progress, tuple[object, float]] = {}  # each job's pulse, and since when
        self._has_room = threading.Condition()

    @contextmanager
    def turn(self, progress: Progress) -> Iterator[None]:
        """Wait for room. The wait leaves the pulse of `progress` still, and ends if that is cancelled."""
        with self._has_room:
            while len(self._inside) >= self._most and self._working() >= self._most:
                if progress.cancelled:
                    raise Cancelled(_("Cancelled. Nothing was changed."))
                self._has_room.wait(min(_LOOK_SECONDS, self._stuck_after))
            self._entered[progress] = time.monotonic()
            self._inside[progress] = progress.pulse, self._entered[progress]
        try:
            yield
        finally:
            with self._has_room:
                del self._inside[progress], self._entered[progress]
                self._has_room.notify()

    def _working(self) -> int:
        now = time.monotonic()
        for progress, (pulse, _since) in self._inside.items():
            if progress.pulse != pulse:
                self._inside[progress] = progress.pulse, now
        return sum(
            now - since < self._stuck_after and now - self._entered[progress] < self._longest
            for progress, (_pulse, since) in self._inside.items()
        )
