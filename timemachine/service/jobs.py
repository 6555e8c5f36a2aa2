"""Slow work off the face's thread. Every job ends in a result or an error, back on that thread."""

from collections.abc import Callable
from enum import Enum
from functools import partial
from typing import TypeVar

from timemachine.errors import TimeMachineError
from timemachine.service.work_queue import WorkQueue
from timemachine.system.log import as_user_error
from timemachine.system.progress import Progress

T = TypeVar("T")


class Queue(Enum):
    """The queues that jobs wait in. Work in one never waits for work in another."""

    WRITE = "write"  # one for each folder
    LONG = "long"
    READ = "read"
    STATUS = "status"
    COMPARE = "compare"
    READ_AHEAD = "read-ahead"
    SUMMARY = "summary"
    THUMBNAIL = "thumbnail"


_THREADS = {Queue.READ: 3, Queue.LONG: 2}
_OVERDUE_SECONDS = {Queue.READ: 3.0}  # reads of a drive that hangs must not keep the others waiting
_PATIENCE_SECONDS = {Queue.WRITE: 30.0}  # when closing, with a job that shows no progress
_USUAL_PATIENCE_SECONDS = 5.0


class Job:
    """A handle on work that was started: its progress, and the way to give it up."""

    def __init__(self) -> None:
        self.progress = Progress()
        self.abandoned = False

    def abandon(self) -> None:
        """Stop it if possible; either way, no one hears its answer."""
        self.abandoned = self.progress.cancelled = True


class Jobs:
    """Runs work in queues, and delivers each result or error to the face's thread."""

    def __init__(self, deliver: Callable[[Callable[[], None]], None]) -> None:
        """`deliver` is called on a worker thread, and must run its argument on the face's."""
        self._deliver = deliver
        self._queues: dict[tuple[Queue, str | None], WorkQueue] = {}
        self._running: dict[Job, tuple[Queue, WorkQueue, Callable[[], None]]] = {}
        self._closed = False

    def is_busy(self, *queues: Queue) -> bool:
        return any(queue in queues for queue, _threads, _run in self._running.values())

    def start(
        self,
        queue: Queue,
        work: Callable[[Progress], T],
        done: Callable[[T], object],
        failed: Callable[[TimeMachineError], object],
        folder_id: str | None = None,
    ) -> Job:
        """Queue a job. A write waits only for earlier writes with the same `folder_id`."""
        job = Job()

        def finish(answer: Callable[[], object]) -> None:
            del self._running[job]
            if not job.abandoned:
                answer()

        def run() -> None:
            try:
                job.progress.stop_if_cancelled()
                answer = partial(done, work(job.progress))
            except Exception as error:
                answer = partial(failed, as_user_error(error))
            if not self._closed:
                self._deliver(lambda: finish(answer))

        if not self._closed:
            key = queue, folder_id if queue is Queue.WRITE else None
            if key not in self._queues:
                self._queues[key] = WorkQueue(
                    queue.value, _THREADS.get(queue, 1), overdue_after=_OVERDUE_SECONDS.get(queue)
                )
            self._running[job] = queue, self._queues[key], run
            self._queues[key].submit(run)
        return job

    def tend(self) -> None:
        """End the jobs that were cancelled while they waited, and start those behind overdue ones."""
        for job, (_queue, threads, run) in list(self._running.items()):
            if job.progress.cancelled and threads.withdraw(run):
                run()
        for threads in self._queues.values():
            threads.relieve()

    def abandon_all(self) -> None:
        self._closed = True
        for job in self._running:
            job.abandon()

    def close(self) -> None:
        """Waits for what cannot be stopped, such as a restore that has begun, for as long as it makes progress."""
        self.abandon_all()
        for (queue, _folder_id), threads in self._queues.items():
            threads.wait(
                _PATIENCE_SECONDS.get(queue, _USUAL_PATIENCE_SECONDS),
                lambda: [job.progress.pulse for job in self._running],
            )
