"""Running a command as if we were not there, and stopping it together with all that it started.

It stays in our process group, so the terminal, pipelines and job control (Ctrl+C, Ctrl+Z) reach it as usual.
"""

import os
import shutil
import signal
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

GRACE_SECONDS = 5.0  # from asking a program to stop until it is killed
_POLL_SECONDS = 0.02
_STOP_SIGNALS = [
    signal.Signals[name]
    for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGBREAK")
    if hasattr(signal, name)
]


@dataclass(frozen=True)
class Ending:
    """How a command ended."""

    code: int  # 128 + N after signal N, as a shell says it
    timed_out: bool = False
    by_keyboard: bool = False  # Ctrl+C killed it


@contextmanager
def handling_stops(handler: Callable[[int], object]) -> Iterator[None]:
    """Sends the signals that ask us to stop to `handler`. One that is ignored, as under nohup, stays so."""
    usual = {
        number: signal.signal(number, lambda number, _frame: handler(number)) for number in _heeded_signals()
    }
    try:
        yield
    finally:
        for number, earlier in usual.items():
            signal.signal(number, earlier)


def _heeded_signals() -> list[signal.Signals]:
    return [number for number in _STOP_SIGNALS if signal.getsignal(number) is not signal.SIG_IGN]


class Command:
    """A running command, together with every process that it starts.

    Making one starts the command, and raises OSError if that fails. Only the main thread may wait for it.
    """

    def __init__(
        self,
        arguments: Sequence[str],
        folder: Path | None,
        environment: Mapping[str, str],
        output: int | None,
    ) -> None:
        if sys.platform == "win32":  # only a shell would find claude.cmd by the name "claude"
            arguments = [shutil.which(arguments[0]) or arguments[0], *arguments[1:]]
        else:
            _adopt_orphans()
            self._restore_terminal = _remember_terminal()
            self._bystanders = _own_children()
        self._child = subprocess.Popen(arguments, cwd=folder, env=environment, stdout=output, close_fds=False)

    def wait(self, caught: list[int], time_limit: float | None, tick: Callable[[], object]) -> Ending:
        """Waits for the command to end, and stops it at the time limit or on a signal.

        `caught` gets the signals that reach our handler; each is passed on unless the command had it too.
        """
        deadline = time.monotonic() + (time_limit or float("inf"))
        is_cancelled = is_by_keyboard = False
        with _taking_signals() as take:
            while (code := self._poll()) is None and time.monotonic() < deadline:
                tick()
                for number, had_it_too in (*take(), *_drained(caught)):
                    is_cancelled |= number != signal.SIGINT or not had_it_too  # many carry on after Ctrl+C
                    is_by_keyboard |= had_it_too
                    if not had_it_too:
                        self._signal(number)
        timed_out = code is None
        if timed_out or is_cancelled or (is_by_keyboard and code == -signal.SIGINT):
            self._stop_all()  # or they would go on writing after the folder was saved
        code = self._child.wait()
        if sys.platform != "win32" and code < 0:
            self._restore_terminal()
        return Ending(code if code >= 0 else 128 - code, timed_out, is_by_keyboard and code == -signal.SIGINT)

    def _stop_all(self) -> None:
        if sys.platform == "win32":
            if self._poll() is None:
                subprocess.run(["taskkill", "/T", "/F", "/PID", str(self._child.pid)], capture_output=True)
                self._child.kill()
        else:
            known = self._signal(signal.SIGTERM)
            self._signal(signal.SIGCONT, known)
            deadline = time.monotonic() + GRACE_SECONDS
            while (known := self._family(known)) and time.monotonic() < deadline:
                time.sleep(_POLL_SECONDS)
            while (known := self._signal(signal.SIGKILL, known)) and time.monotonic() < deadline + 1:
                time.sleep(_POLL_SECONDS)

    if sys.platform == "win32":

        def _poll(self) -> int | None:
            return self._child.poll()

        def _signal(self, number: int) -> None:
            self._stop_all()

    else:

        def _poll(self) -> int | None:
            """Also buries the orphans that we adopted, or whoever waits for one to go would wait for ever."""
            with suppress(ChildProcessError):
                while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                    if ended[0] == self._child.pid:
                        self._child.returncode = os.waitstatus_to_exitcode(ended[1])
            return self._child.poll()

        def _signal(self, number: int, known: frozenset[int] = frozenset()) -> frozenset[int]:
            family = self._family(known)
            for process in family:
                with suppress(ProcessLookupError, PermissionError):  # gone just now; or started with sudo
                    os.kill(process, number)
            return family

        def _family(self, known: frozenset[int]) -> frozenset[int]:
            """The ids of the command's living processes. `known` has any that may have lost their parent since."""
            self._poll()
            children = _children_by_parent()
            alive = {process for each in children.values() for process in each}
            waiting, found = [*(set(children[os.getpid()]) - self._bystanders), *(known & alive)], set()
            while waiting:
                if (process := waiting.pop()) not in found:
                    found.add(process)
                    waiting += children[process]
            return frozenset(found)


def _drained(caught: list[int]) -> Iterator[tuple[int, bool]]:
    """Takes each caught signal, with whether the command had it too.

    With no word on who sent it, a keyboard's signal in the foreground is taken to be the keyboard's.
    """
    while caught:
        number = caught.pop(0)
        yield number, signal.Signals(number).name in ("SIGINT", "SIGQUIT", "SIGBREAK") and _is_in_foreground()


def _is_in_foreground() -> bool:
    if sys.platform == "win32":
        return True
    else:  # noqa: RET505
        try:
            with open("/dev/tty", "rb", buffering=0) as terminal:
                return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
        except OSError:  # there is no terminal
            return False


if sys.platform != "win32":
    import termios

    def _remember_terminal() -> Callable[[], None]:
        """Returns a function that puts the terminal's modes back as they are now.

        A shell resets the terminal after a program that was killed, but it sees only us, ending normally.
        """

        def restore_modes() -> None:
            with (
                suppress(OSError, termios.error),
                open("/dev/tty", "rb", buffering=0) as terminal,
            ):  # or it has gone
                if modes and _is_in_foreground():
                    termios.tcsetattr(terminal, termios.TCSANOW, modes)

        modes = None
        if _is_in_foreground():
            with open("/dev/tty", "rb", buffering=0) as terminal:
                modes = termios.tcgetattr(terminal)
        return restore_modes

    def _children_by_parent() -> defaultdict[int, list[int]]:
        """The ids of all living processes, under their parents' ids."""
        import psutil  # late, since most commands end without being stopped

        children = defaultdict(list)
        for process in psutil.process_iter(["ppid", "status"]):
            if process.info["status"] != psutil.STATUS_ZOMBIE:
                children[process.info["ppid"]].append(process.pid)
        return children

    def _own_children() -> set[int]:
        try:
            os.waitpid(-1, os.WNOHANG)
        except ChildProcessError:  # none, as is usual, so there is no need to list every process
            return set()
        return set(_children_by_parent()[os.getpid()])


if sys.platform == "linux":
    _FROM_KERNEL = 0x80
    _SET_CHILD_SUBREAPER = 36

    @contextmanager
    def _taking_signals() -> Iterator[Callable[[], list[tuple[int, bool]]]]:
        """Gives a function that waits briefly for signals, and says of each whether the command had it too.

        Linux says who sent a signal. A second Ctrl+C from us would make many agents quit.
        """
        heeded = _heeded_signals()

        def take() -> list[tuple[int, bool]]:
            sent = signal.sigtimedwait(heeded, _POLL_SECONDS)
            if sent is None or sent.si_signo not in heeded:
                return []
            return [(sent.si_signo, sent.si_code == _FROM_KERNEL and sent.si_signo != signal.SIGHUP)]

        usual = signal.pthread_sigmask(signal.SIG_BLOCK, heeded)
        try:
            yield take
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, usual)

    def _adopt_orphans() -> None:
        """Makes us the parent of any descendant whose own parent ends, so that it can still be found."""
        import ctypes

        ctypes.CDLL(None).prctl(_SET_CHILD_SUBREAPER, 1, 0, 0, 0)

else:

    @contextmanager
    def _taking_signals() -> Iterator[Callable[[], list[tuple[int, bool]]]]:
        def take() -> list[tuple[int, bool]]:
            time.sleep(_POLL_SECONDS)
            return []

        yield take

    def _adopt_orphans() -> None:
        """Not possible here: a program whose parent had ended before the stop is left running."""
