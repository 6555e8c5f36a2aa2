"""A `map` shared with a forked child. Threads cannot share work that is thousands of short system calls."""

import gc
import marshal
import os
import signal
import sys
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")

_MOST_TICKETS = 256


def is_possible() -> bool:
    """Whether forking is safe and would help. Windows cannot fork, and macOS's own libraries do not survive it."""
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0)) > 1
    return False


def share(work: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """`work` for each item, in either process. It must only read, take no lock, and return plain values.

    Whatever the child does not deliver is done here, so its errors are raised here too.
    """
    done: dict[int, R] = {}
    if sys.platform == "linux":
        with ExitStack() as afterwards:
            try:
                tickets, answer = _start_child(work, items, afterwards)
            except OSError:  # no room for another process
                pass
            else:
                done = _work_through_tickets(work, items, tickets)
                done |= _received(answer)
    return [done[number] if number in done else work(item) for number, item in enumerate(items)]


def _work_through_tickets(work: Callable[[T], R], items: Sequence[T], tickets: int) -> dict[int, R]:
    done = {}
    while ticket := os.read(tickets, 1):
        for number in range(ticket[0], len(items), _MOST_TICKETS):
            done[number] = work(items[number])
    return done


def _received(answer: int) -> Any:
    try:
        with open(answer, "rb", closefd=False) as file:
            return marshal.loads(file.read())
    except (EOFError, ValueError):  # it failed, or was ended
        return {}


if sys.platform == "linux":

    def _start_child(work: Callable[[T], R], items: Sequence[T], afterwards: ExitStack) -> tuple[int, int]:
        """Forks the child. Returns the pipe of tickets, from which both take work when free, and that of its
        answer.
        """
        tickets, issuing = os.pipe()
        afterwards.callback(os.close, tickets)
        with open(issuing, "wb") as file:
            file.write(bytes(range(min(len(items), _MOST_TICKETS))))
        answer, answering = os.pipe()
        afterwards.callback(os.close, answer)
        with open(answering, "wb") as file:
            if not (child := os.fork()):
                try:
                    gc.disable()  # or it might close a database that is not its own
                    # Close what was inherited, above all the history's lock, which must end with
                    # the process that took it.
                    for other in set(map(int, os.listdir("/proc/self/fd"))) - {0, 1, 2, tickets, answering}:
                        os.closerange(other, other + 1)
                    results: Any = _work_through_tickets(work, items, tickets)
                    file.write(marshal.dumps(results))
                    file.flush()
                finally:
                    os._exit(0)
        afterwards.callback(_end, child)
        return tickets, answer

    def _end(child: int) -> None:
        try:
            if not os.waitpid(child, os.WNOHANG)[0]:
                os.kill(child, signal.SIGKILL)
                os.waitpid(child, 0)
        except ChildProcessError:  # whoever started us has asked the system to do this
            pass
