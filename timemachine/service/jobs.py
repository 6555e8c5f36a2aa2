"""Slow work off the face's thread. Every job ends in a result or an error, back on that thread."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from enum import Enum
from typing import TypeVar

from timemachine.errors import Cancelled, TimeMachineError
from timemachine.system.log import as_user_error
from timemachine.system.progress import Progress

T = TypeVar("T")


class Queue(Enum):
    """The queues that jobs wait in. Work in one never waits for work in another."""

    WRITE = "write"
    READ = "read"
    STATUS = "status"
    COMPARE = "compare"
    SUMMARY = "summary"


class Job:
    """A handle on work that was started: its progress, and the way to give it up."""

    def __init__(self) -> None:
        self.progress = Progress()
        self.abandoned = False

    def abandon(self) -> None:
        """Stop it if possible; either way, no one hears its answer."""
        self.abandoned = self.progress.cancelled = True


class Jobs:
    """Runs work on pools of threads, and delivers each result or error to the face's thread."""

    def __init__(self, deliver: Callable[[Callable[[], None]], None]) -> None:
        """`deliver` is called on a worker thread, and must run its argument on the face's."""
        self._deliver = deliver
        self._pools = {
            queue: ThreadPoolExecutor(3 if queue is Queue.READ else 1, queue.value) for queue in Queue
        }
        self._running: dict[Job, Queue] = {}
        self._closed = False

    def is_busy(self, *queues: Queue) -> bool:
        return any(queue in queues for queue in self._running.values())

    def start(
        self,
        queue: Queue,
        work: Callable[[Progress], T],
        done: Callable[[T], object],
        failed: Callable[[TimeMachineError], object],
    ) -> Job:
        job = Job()

        def finish(answer: Callable[[], object]) -> None:
            del self._running[job]
            if not job.abandoned:
                answer()

        def run() -> None:
            try:
                if job.abandoned:
                    raise Cancelled
                result = work(job.progress)
            except Exception as error:
                problem = as_user_error(error)
                self._deliver(lambda: finish(lambda: failed(problem)))
            else:
                self._deliver(lambda: finish(lambda: done(result)))

        if not self._closed:
            self._running[job] = queue
            self._pools[queue].submit(run)
        return job

    def abandon_all(self) -> None:
        self._closed = True
        for job in self._running:
            job.abandon()

    def close(self) -> None:
        """Waits for what cannot be stopped, such as a restore that has begun to change files."""
        self.abandon_all()
        for pool in self._pools.values():
            pool.shutdown()
