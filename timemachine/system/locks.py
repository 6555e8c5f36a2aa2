"""Locks that the system holds for us, so that a crash never leaves one behind."""

import os
import sys
import time
from collections.abc import Callable
from pathlib import Path

_POLL_SECONDS = 0.02

if sys.platform == "win32":
    import msvcrt

    from timemachine.system import windows_api

    def _take(descriptor: int) -> bool:
        return windows_api.try_lock(msvcrt.get_osfhandle(descriptor))

    def _drop(descriptor: int) -> None:
        windows_api.unlock(msvcrt.get_osfhandle(descriptor))

else:
    import fcntl

    def _take(descriptor: int) -> bool:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        return True

    def _drop(descriptor: int) -> None:
        fcntl.flock(descriptor, fcntl.LOCK_UN)


class Lock:
    """An exclusive lock on a file.

    It excludes other threads as well as other processes, provided that each makes its own Lock.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._descriptor: int | None = None

    @property
    def held(self) -> bool:
        return self._descriptor is not None

    def try_acquire(self) -> bool:
        descriptor = os.open(self._path, os.O_RDWR | os.O_CREAT, 0o600)
        try:
            if _take(descriptor):
                self._descriptor = descriptor
        finally:
            if not self.held:
                os.close(descriptor)
        return self.held

    def acquire(self, while_waiting: Callable[[], None] = lambda: None) -> None:
        while not self.try_acquire():
            while_waiting()
            time.sleep(_POLL_SECONDS)

    def release(self) -> None:
        descriptor, self._descriptor = self._descriptor, None
        if descriptor is not None:
            try:
                _drop(descriptor)
            finally:
                os.close(descriptor)

    def __enter__(self) -> None:
        self.acquire()

    def __exit__(self, *_exception: object) -> None:
        self.release()


def is_locked(path: Path) -> bool:
    """Whether someone keeps this lock. Another process that is merely asking the same does not count."""
    if not path.exists():
        return False
    with Lock(path.with_suffix(".probe")):
        probe = Lock(path)
        free = probe.try_acquire()
        probe.release()
    return not free
