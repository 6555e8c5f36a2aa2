"""Sharing many small jobs among threads. It pays where each job is mostly system calls, as making a file is."""

from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from typing import TypeVar

from timemachine.system.processes import priority
from timemachine.system.processes.pipe_worker import usable_cores

T = TypeVar("T")

WORTH_SHARING = 500  # jobs
_MOST_THREADS = 4
_JOBS_AT_ONCE = 32


def for_each(do: Callable[[T], None], jobs: Iterable[T], expected: int) -> None:
    """Does them all, in any order. `jobs` is read on this thread. Even if it raises, no job is still running."""
    threads = min(usable_cores(), _MOST_THREADS)
    if expected < WORTH_SHARING or threads == 1:
        _do_all(do, jobs)
        return
    coming, running = iter(jobs), deque[Future[None]]()
    with ThreadPoolExecutor(threads, "side by side", priority.handed_down()) as pool:
        while some := list(islice(coming, _JOBS_AT_ONCE)):
            running.append(pool.submit(_do_all, do, some))
            if len(running) > 2 * threads:
                running.popleft().result()
        for each in running:
            each.result()


def _do_all(do: Callable[[T], None], jobs: Iterable[T]) -> None:
    for job in jobs:
        do(job)
