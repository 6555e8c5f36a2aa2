"""Writes that survive a power cut."""

import errno
import os
import sys
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from timemachine.system.files import create_new, replace

# Below this, flushing each file beats flushing a whole disk that other programs are writing to.
_WHOLE_DISK_FROM = 200
_UNSUPPORTED = (errno.EINVAL, errno.ENOTSUP, errno.ENOTTY)


def flush_file(descriptor: int) -> None:
    if sys.platform == "darwin":
        import fcntl

        try:  # macOS's fsync stops at the drive's own cache
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
        except OSError as error:
            if error.errno not in _UNSUPPORTED:
                raise
    os.fsync(descriptor)


def flush_folder(folder: str | Path) -> None:
    if sys.platform != "win32":  # Windows cannot, and journals renames itself
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            flush_file(descriptor)
        except OSError as error:
            if error.errno not in _UNSUPPORTED:
                raise
        finally:
            os.close(descriptor)


def flush_folders(folders: Collection[str]) -> None:
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(flush_folder, folders))


class FlushBatch:
    """Flushes many new files: one by one when they are few, and a disk at a time where the system can."""

    def __init__(self, expected_files: int) -> None:
        self._whole_disk = sys.platform == "linux" and expected_files >= _WHOLE_DISK_FROM
        self._disks: dict[int, int] = {}

    def add(self, descriptor: int) -> None:
        if not self._whole_disk:
            flush_file(descriptor)
        elif (disk := os.fstat(descriptor).st_dev) not in self._disks:
            self._disks[disk] = os.dup(descriptor)

    def finish(self) -> None:
        for descriptor in self._disks.values():
            _flush_disk(descriptor)

    def close(self) -> None:
        while self._disks:
            os.close(self._disks.popitem()[1])


def _flush_disk(descriptor: int) -> None:
    import ctypes

    if ctypes.CDLL(None, use_errno=True).syncfs(descriptor) != 0:
        code = ctypes.get_errno()
        raise OSError(code, os.strerror(code))


def write_atomically(path: Path, data: bytes) -> None:
    """For the app's own small files; the user's go through `folder.apply`."""
    temporary = path.with_name(f"{path.name}.{os.urandom(4).hex()}.tmp")
    try:
        with create_new(temporary) as file:
            file.write(data)
            file.flush()
            flush_file(file.fileno())
        replace(temporary, path)
    finally:
        temporary.unlink(missing_ok=True)
    flush_folder(path.parent)
