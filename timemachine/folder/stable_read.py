"""Reading a file that its owner may be writing. The safety margins of the stat cache are here too."""

import hashlib
import os
import stat
import time
from collections.abc import Callable
from io import BufferedReader, BytesIO, FileIO, RawIOBase
from typing import Any, BinaryIO

from timemachine.system import files
from timemachine.system.clock import SECOND
from timemachine.system.progress import Progress

Stamp = tuple[int, int, int, int]
PutFile = Callable[[BinaryIO, int], tuple[bytes, int]]

# A write within the same tick as the last one leaves the stamp as it was.
_FINE_TICK = SECOND // 50
_COARSE_TICK = 5 * SECOND // 2  # FAT keeps times to 2 s
# A write through `mmap` to a page that is still waiting for the disk leaves it as it was too.
_WRITE_BACK = 60 * SECOND
_ATTEMPTS = 3
_DEAR_TO_REREAD = 16 * 1024 * 1024
_HELD_IN_MEMORY = _DEAR_TO_REREAD
_BLOCK = 1024 * 1024
_LATEST_TIME = 2**63 - 1


class KeepsChanging(Exception):
    """The file changed during every attempt to read it."""


def stamp_of(status: os.stat_result) -> Stamp:
    """A file's size, modification time, change time and inode number.

    `status` comes from `files`, whose change time is a true one on Windows too.
    """
    return status.st_size, modified_time(status), status.st_ctime_ns, status.st_ino % 2**63


def modified_time(status: os.stat_result) -> int:
    moment = status.st_mtime_ns
    return moment if abs(moment) <= _LATEST_TIME else _LATEST_TIME if moment > 0 else -_LATEST_TIME


def is_past_racy_window(stamp: Stamp, read_at: int) -> bool:
    """Whether any write after `read_at` is sure to alter this stamp."""
    return abs(read_at - stamp[1]) > _COARSE_TICK and abs(read_at - stamp[2]) > _COARSE_TICK


def may_be_written_unseen(stamp: Stamp, read_at: int) -> bool:
    """Whether a program that has the file mapped into memory could still write to it under this stamp."""
    return 0 <= read_at - stamp[1] < _WRITE_BACK


def read_settled(path: str, listed: os.stat_result, now: int, put: PutFile) -> bytes:
    """Stores a small file that is past the racy window, in one read. Returns its id, or b"" if it is large or not
    as listed.
    """
    if listed.st_size >= _BLOCK:
        return b""
    _outlast_tick(listed, now)
    data, after = files.read_start(path, listed.st_size)
    if len(data) != listed.st_size or files.stat_fields_of(after) != files.stat_fields_of(listed):
        return b""
    return put(BytesIO(data), len(data))[0]


def read_stable(path: str, put: PutFile, progress: Progress) -> tuple[bytes, os.stat_result]:
    """The id of bytes that the file really held at one moment, and its status then.

    A file that keeps growing is taken at the length that it had, if that much of it reads the same twice.
    """
    # On Windows, a file that we have open cannot be replaced. So we wait, hash and store with it closed.
    _outlast_tick(os.lstat(path), time.time_ns())
    for attempt in range(1, _ATTEMPTS + 1):
        with files.open_shared(path) as raw:
            before = files.status_of_open(raw.fileno())
            if not stat.S_ISREG(before.st_mode):
                break
            is_held = before.st_size < _HELD_IN_MEMORY
            first, again = (_keep, _keep) if is_held else (put, hash_file)
            found = _read_once(raw, before, first, again, progress, is_last=attempt == _ATTEMPTS)
        if found:
            return (put(BytesIO(found[0]), before.st_size)[0], found[1]) if is_held else found
    raise KeepsChanging


def _read_once(
    raw: FileIO, before: os.stat_result, first: PutFile, again: PutFile, progress: Progress, *, is_last: bool
) -> tuple[bytes, os.stat_result] | None:
    """What `first` makes of the file, unless it changed. `again` makes the same of the same bytes."""
    now = time.time_ns()
    _outlast_tick(before, now)
    found, size = _read_with(first, raw, before.st_size, progress)
    if size != before.st_size:
        return None
    is_stamp_blind = _may_hide_a_write(before, now)
    if is_stamp_blind and _read_with(again, raw, size, progress)[0] != found:
        return None
    after = files.status_of_open(raw.fileno())
    if stamp_of(after) == stamp_of(before):
        return found, after
    # A small file is more likely a document that is half written, and will be whole in a moment.
    if (is_last or size >= _DEAR_TO_REREAD) and after.st_size > size:
        if is_stamp_blind or _read_with(again, raw, size, progress)[0] == found:
            return found, before
        raise KeepsChanging
    return None


def _keep(file: BinaryIO, size: int) -> tuple[bytes, int]:
    """A `PutFile` whose id is the content itself."""
    data = file.read(size)
    return data, len(data)


def _read_with(put: PutFile, raw: FileIO, size: int, progress: Progress) -> tuple[bytes, int]:
    raw.seek(0)
    if size < _BLOCK:
        return put(BytesIO(_read_up_to(raw, size)), size)
    with BufferedReader(_Metered(raw, progress)) as source:
        return put(source, size)


def hash_file(file: BinaryIO, size: int) -> tuple[bytes, int]:
    """A `PutFile` that stores nothing."""
    digest, count = hashlib.sha256(), 0
    while count < size and (block := file.read(min(_BLOCK, size - count))):
        digest.update(block)
        count += len(block)
    return digest.digest(), count


def _read_up_to(file: FileIO, size: int) -> bytes:
    data = file.read(size)
    while len(data) < size and (more := file.read(size - len(data))):
        data += more
    return data


def _may_hide_a_write(status: os.stat_result, now: int) -> bool:
    """On a disk with coarse times, a file that was just written can be written again under the same stamp."""
    is_coarse = status.st_mtime_ns % (SECOND // 100) == 0
    return is_coarse and not is_past_racy_window(stamp_of(status), now)


def _outlast_tick(status: os.stat_result, now: int) -> None:
    age = now - max(status.st_mtime_ns, status.st_ctime_ns)
    if 0 <= age < _FINE_TICK:
        time.sleep((_FINE_TICK - age) / SECOND)


class _Metered(RawIOBase):
    """Lets the reading of a large file be followed and cancelled."""

    def __init__(self, file: FileIO, progress: Progress) -> None:
        self._file = file
        self._progress = progress
        self._counted = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0) -> int:
        return self._file.seek(offset, whence)

    def readinto(self, buffer: Any) -> int:
        self._progress.stop_if_cancelled()
        count = self._file.readinto(buffer) or 0
        self._counted += count
        self._progress.bytes += count
        return count

    def close(self) -> None:
        self._progress.bytes -= self._counted  # the scan counts the whole file when it is done
        self._counted = 0
        super().close()
