"""One of the app's own workers, which answers requests in their order. Both are plain values."""

import marshal
import os
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from typing import IO, Any

from timemachine.system.processes import priority
from timemachine.system.processes.frozen import import_path, own_command
from timemachine.system.processes.limits import NO_CONSOLE_FLAGS

_LENGTH_BYTES = 8
_LONGEST_MESSAGE = 2**30
_PIPE_BYTES = 1024 * 1024
_GENTLY = "gently"


class WorkerFailed(Exception):
    """The worker could not start, or has ended. It is no OSError, which would be blamed on a user's file."""


def usable_cores() -> int:
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class PipeWorker:
    """The process, at the priority of the thread that starts it. Requests need not wait for answers."""

    def __init__(self, flag: str) -> None:
        try:
            self._process = subprocess.Popen(
                [*own_command(), flag, *([_GENTLY] if priority.handed_down() else [])],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                cwd=Path(sys.executable).parent,
                env=os.environ | {"PYTHONPATH": import_path()},
                creationflags=NO_CONSOLE_FLAGS,
                # Ctrl+C is for its parent. In a session of its own, Linux would ignore its low priority.
                process_group=0 if os.name == "posix" else None,
            )
        except OSError as error:
            raise WorkerFailed(str(error)) from error

    def send(self, request: Any) -> None:
        assert self._process.stdin
        try:
            _write(self._process.stdin, marshal.dumps(request))
        except OSError as error:
            raise WorkerFailed(str(error)) from error

    def receive(self) -> Any:
        assert self._process.stdout
        try:
            return _read(self._process.stdout)
        except (OSError, EOFError, ValueError) as error:
            raise WorkerFailed(f"No answer came: {error}") from error

    def close(self) -> None:
        self._process.kill()
        with suppress(OSError):  # a request that it never took
            self._process.__exit__(None, None, None)
        self._process.wait()


def serve(answer: Callable[[Any], Any]) -> None:
    """The worker's side. It ends when its parent does."""
    if _GENTLY in sys.argv:
        priority.give_way()
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError):  # the usual size does too, with more waking
            fcntl.fcntl(1, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
    answers: SimpleQueue[bytes] = SimpleQueue()

    def write_answers() -> None:
        with suppress(OSError), open(1, "wb", closefd=False) as output:  # the parent has gone
            while True:
                _write(output, answers.get())

    # On a thread, so that we go on reading requests: otherwise each side could wait for the other.
    threading.Thread(target=write_answers, daemon=True).start()
    with open(0, "rb", closefd=False) as requests:
        while requests.peek(1):
            answers.put(marshal.dumps(answer(_read(requests))))


def _write(pipe: IO[bytes], data: bytes) -> None:
    pipe.write(len(data).to_bytes(_LENGTH_BYTES))
    pipe.write(data)
    pipe.flush()


def _read(pipe: IO[bytes]) -> Any:
    if (length := int.from_bytes(pipe.read(_LENGTH_BYTES))) > _LONGEST_MESSAGE:
        raise ValueError("something else has written to the pipe")
    return marshal.loads(pipe.read(length))
