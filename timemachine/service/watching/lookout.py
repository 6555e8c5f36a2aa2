"""Glancing at every folder from one thread. Waking a thread for each would cost more than the glances do."""

import time
from collections import deque
from collections.abc import Callable, Iterable

from timemachine.service.work_queue import WorkQueue
from timemachine.system.log import record_failure

_OVERDUE_SECONDS = 0.5
_MOST_THREADS = 10_000  # in effect, one for each glance that hangs

Glance = Callable[[], None]  # quick, unless a drive hangs


class Lookout:
    """Runs rounds of glances. When a round is held up, each glance that is left gets a thread of its own."""

    def __init__(self) -> None:
        self._queue = WorkQueue("lookout", _MOST_THREADS, gives_way=True)
        self._waiting: deque[Glance] = deque()
        self._unfinished: set[Glance] = set()
        self._began = 0.0

    def start_round(self, glances: Iterable[Glance]) -> None:
        """It never waits, and leaves out any glance that has yet to end. One thread calls it."""
        now, left = time.monotonic(), len(self._waiting)
        if left and now - self._began < _OVERDUE_SECONDS:
            return
        new = [glance for glance in glances if glance not in self._unfinished]
        self._began = now
        self._unfinished.update(new)
        self._waiting.extend(new)
        for _ in range(left + bool(new)):
            self._queue.submit(self._work_through)

    def _work_through(self) -> None:
        while True:
            try:
                glance = self._waiting.popleft()
            except IndexError:
                return
            try:
                glance()
            except Exception as error:  # the other folders still get theirs
                record_failure("A glance at a folder failed", error)
            self._unfinished.discard(glance)
