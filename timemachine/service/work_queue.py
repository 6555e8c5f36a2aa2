"""A queue of work with threads that exist only while there is some, and that a hung drive cannot use up."""

import threading
import time
from collections import deque
from collections.abc import Callable

from timemachine.system.log import record_failure
from timemachine.system.processes import priority

_LINGER_SECONDS = 6


class WorkQueue:
    """Runs work in the order given, on up to `threads` threads. They never keep the process from ending."""

    def __init__(
        self, name: str, threads: int, *, overdue_after: float | None = None, gives_way: bool = False
    ) -> None:
        """Work that has run for `overdue_after` seconds no longer counts against `threads`."""
        self._name, self._threads, self._gives_way = name, threads, gives_way
        self._overdue_after = overdue_after
        self._waiting: deque[Callable[[], object]] = deque()
        self._started: dict[int, float] = {}  # when each busy thread began its work
        self._idle = 0
        mutex = threading.RLock()
        self._has_work, self._is_empty = threading.Condition(mutex), threading.Condition(mutex)

    def submit(self, work: Callable[[], object]) -> None:
        with self._has_work:
            self._waiting.append(work)
            self.relieve()

    def withdraw(self, work: Callable[[], object]) -> bool:
        """Take work out of the queue. False if it has already begun."""
        with self._has_work:
            if is_waiting := work in self._waiting:
                self._waiting.remove(work)
            return is_waiting

    def relieve(self) -> None:
        """Start what waits behind overdue work. The owner calls this now and then."""
        with self._has_work:
            startable = max(0, min(len(self._waiting), self._room()))
            self._has_work.notify(startable)
            while self._idle < startable:
                threading.Thread(target=self._serve, name=self._name, daemon=True).start()
                self._idle += 1

    def wait(self, patience: float, steps: Callable[[], object] = lambda: None) -> bool:
        """Wait until all is done. Gives up, with False, once `steps` has stayed the same for `patience` seconds."""
        with self._is_empty:
            while True:
                before = steps()
                if self._is_empty.wait_for(lambda: not self._waiting and not self._started, patience):
                    return True
                if steps() == before:
                    return False

    def _room(self) -> int:
        if self._overdue_after is None:
            return self._threads - len(self._started)
        recent = time.monotonic() - self._overdue_after
        return self._threads - sum(started > recent for started in self._started.values())

    def _serve(self) -> None:
        if self._gives_way:
            priority.give_way()
        while work := self._next():
            try:
                work()
            except Exception as error:  # work reports its own failures, so this is a fault in doing that
                record_failure(f"Work in the {self._name} queue failed", error)
            del work

    def _next(self) -> Callable[[], object] | None:
        thread = threading.get_ident()
        with self._has_work:
            if self._started.pop(thread, None) is not None:
                self._idle += 1
                self._is_empty.notify_all()
            is_wanted = self._has_work.wait_for(lambda: self._waiting and self._room() > 0, _LINGER_SECONDS)
            self._idle -= 1
            if not is_wanted:
                return None
            self._started[thread] = time.monotonic()
            return self._waiting.popleft()
