"""Glancing at every folder from one thread. Waking a thread for each would cost more than the glances do."""

import time
from collections import deque
from collections.abc import Callable, Iterable

from timemachine.service.work_queue import WorkQueue
from timemachine.system.log import record_failure

_OVERDUE_SECONDS = 0.5
_MOST_THREADS = 10_000  # in effect, one for each glance that hangs
_THREADS_FOR_EACH_HUNG = 4  # a drive that hangs may hold many folders

Glance = Callable[[], None]  # quick, unless a drive hangs


class Lookout:
    """Runs rounds of glances. When one hangs, more threads take over the rest of the round."""

    def __init__(self) -> None:
        self._queue = WorkQueue("lookout", _MOST_THREADS, gives_way=True)
        self._waiting: deque[Glance] = deque()
        self._unfinished: set[Glance] = set()
        self._running: dict[Glance, float] = {}  # since when; one that is known to hang is left out

    def start_round(self, glances: Iterable[Glance]) -> None:
        """It never waits, and leaves out any glance that has yet to end. One thread calls it."""
        overdue = time.monotonic() - _OVERDUE_SECONDS
        hung = [glance for glance, began in self._running.copy().items() if began < overdue]
        for glance in hung:
            self._running.pop(glance, None)
        needs_thread = not self._waiting or not self._running
        new = [glance for glance in glances if glance not in self._unfinished]
        self._unfinished.update(new)
        self._waiting.extend(new)
        # On a computer that is merely overloaded, a thread for each glance would make matters worse.
        for _ in range(min(len(self._waiting), needs_thread + _THREADS_FOR_EACH_HUNG * len(hung))):
            self._queue.submit(self._work_through)

    def _work_through(self) -> None:
        while True:
            try:
                glance = self._waiting.popleft()
            except IndexError:
                return
            self._running[glance] = time.monotonic()
            try:
                glance()
            except Exception as error:  # the other folders still get theirs
                record_failure("A glance at a folder failed", error)
            self._running.pop(glance, None)
            self._unfinished.discard(glance)
