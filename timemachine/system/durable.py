"""Writes that survive a power cut."""

import errno
import os
import sqlite3
import sys
from collections.abc import Callable, Collection
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, suppress
from functools import cache
from itertools import takewhile
from pathlib import Path
from types import TracebackType
from typing import Any

from timemachine.errors import StorageFailed
from timemachine.system import files
from timemachine.system.display import printable
from timemachine.system.files.drives import drop_from_memory
from timemachine.system.language import _

# Below this, flushing each file beats flushing a whole disk that other programs are writing to.
_WHOLE_DISK_FROM = 200
_TOGETHER_FROM = 8
_FLUSH_EARLY_EVERY = 3000
_OUT_OF_REACH = (FileNotFoundError, NotADirectoryError, PermissionError)
_HAS_SYNCFS = sys.platform == "linux"
_FUSE = 0x65735546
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


def start_writing_out(descriptor: int) -> None:
    """Keeps the disk busy while we work, so that the flush finds little left to do. Promises nothing itself."""
    if sys.platform == "linux":
        import ctypes

        whole_file, without_waiting = ctypes.c_int64(0), 2
        _c_library().sync_file_range(descriptor, whole_file, whole_file, without_waiting)


def flush_folder(folder: str | Path) -> None:
    if sys.platform == "win32":
        from timemachine.system.files import windows

        windows.flush_folder(folder)
    else:
        _with_folder(folder, flush_file)


def _with_folder(folder: str | Path, flush: Callable[[int], None]) -> None:
    descriptor = os.open(folder, os.O_RDONLY | getattr(os, "O_DIRECTORY", 0))
    try:
        flush(descriptor)
    except OSError as error:
        if error.errno not in _UNSUPPORTED:
            raise
    finally:
        os.close(descriptor)


def make_folders(folder: Path, mode: int = 0o777) -> None:
    """It, with this mode, and any missing folders above it."""
    missing = list(takewhile(lambda each: not each.exists(), (folder, *folder.parents)))
    for each in reversed(missing):
        with suppress(FileExistsError):  # made meanwhile
            files.make_folder(each, mode if each == folder else 0o777)
    flush_folders([str(each.parent) for each in missing])


def flush_folders(folders: Collection[str]) -> None:
    """Those of them that are still there, and that we may open."""

    def flush(folder: str) -> None:
        with suppress(*_OUT_OF_REACH):
            flush_folder(folder)

    if len(folders) < _TOGETHER_FROM:
        for folder in sorted(folders):
            flush(folder)
    elif len(folders) >= _WHOLE_DISK_FROM and _HAS_SYNCFS:
        with closing(FlushBatch(len(folders))) as batch:
            for folder in folders:
                with suppress(*_OUT_OF_REACH):
                    _with_folder(folder, batch.add)
            batch.finish()
    else:
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(flush, folders))


class FlushBatch:
    """Flushes many new files: one by one when they are few, and a disk at a time where the system can."""

    def __init__(self, expected_files: int) -> None:
        self._is_large = expected_files >= _WHOLE_DISK_FROM
        self._disks: dict[int, int] = {}  # one descriptor on each
        self._added = 0
        self._helper = ThreadPoolExecutor(1, "flush")
        self._early: Future[None] | None = None

    def add(self, descriptor: int) -> None:
        disk = os.fstat(descriptor).st_dev
        if sys.platform == "darwin":
            os.fsync(descriptor)  # as far as the drive's cache, which `finish` empties once for all
        elif disk not in self._disks and not (self._is_large and _can_flush_disk(descriptor)):
            flush_file(descriptor)
            return
        if disk not in self._disks:
            self._disks[disk] = os.dup(descriptor)
        self._added += 1
        if _HAS_SYNCFS and self._added % _FLUSH_EARLY_EVERY == 0 and (not self._early or self._early.done()):
            self._early = self._helper.submit(self._flush_early, self._early, self._disks[disk])

    @staticmethod
    def _flush_early(earlier: Future[None] | None, descriptor: int) -> None:
        """Leaves `finish` little to wait for. The system tells of a failed write only once, so that is passed on."""
        if earlier:
            earlier.result()
        _call("syncfs", descriptor)

    def finish(self) -> None:
        if self._early:
            self._early.result()
        for descriptor in self._disks.values():
            if sys.platform == "darwin":
                flush_file(descriptor)
            else:
                _call("syncfs", descriptor)

    def close(self) -> None:
        self._helper.shutdown()
        while self._disks:
            os.close(self._disks.popitem()[1])


def _can_flush_disk(descriptor: int) -> bool:
    """`syncfs` does not reach the program behind a FUSE disk, which is how NTFS and exFAT are often mounted."""
    if sys.platform == "linux":
        import ctypes

        statfs = (ctypes.c_ulong * 64)()  # larger than the structure, which starts with the type
        _call("fstatfs", descriptor, statfs)
        return bool(statfs[0] != _FUSE)
    return False


def _call(function: str, *arguments: object) -> None:
    import ctypes

    if _c_library()[function](*arguments) != 0:
        code = ctypes.get_errno()
        raise OSError(code, os.strerror(code))


@cache
def _c_library() -> Any:
    import ctypes

    return ctypes.CDLL(None, use_errno=True)


def write_for_reading_back(path: Path, data: bytes) -> None:
    """Write and flush a new file, so that the next read of it comes from the drive."""
    with files.create_new(path) as file:
        file.write(data)
        file.flush()
        flush_file(file.fileno())
        drop_from_memory(file.fileno())


def write_atomically(path: Path, data: bytes) -> None:
    """For the app's own small files, one writer at a time; the user's go through `folder.apply`."""
    temporary = path.with_name(path.name + ".tmp")
    temporary.unlink(missing_ok=True)  # from a crash
    try:
        with files.create_new(temporary) as file:
            file.write(data)
            file.flush()
            flush_file(file.fileno())
        files.replace(temporary, path)
    finally:
        temporary.unlink(missing_ok=True)
    flush_folder(path.parent)


class StorageErrors:
    """Turns the system's errors into ours, so that none is ever blamed on a user's file."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def __enter__(self) -> None:
        pass

    def __exit__(self, _type: object, error: BaseException | None, _trace: TracebackType | None) -> None:
        if isinstance(error, OSError | sqlite3.Error):
            raise StorageFailed(
                _(
                    "The history in {place} could not be used ({cause}). "
                    "Check that its drive is connected, has free space and can be written to, then try again."
                ).format(place=printable(str(self._path)), cause=files.explain(error))
            ) from error
