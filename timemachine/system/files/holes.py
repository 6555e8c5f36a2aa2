"""Sparse files, whose stretches of zeros take no room on the disk."""

import os
import stat
import sys
from typing import BinaryIO

_HOLE = bytes(4096)
_SPARSE_FROM = 64 * 1024  # a disk may keep a small file in its own tables, with no blocks at all


def is_sparse(status: os.stat_result) -> bool:
    """Whether a file takes less room than its length. So does a compressed one, which holes do no harm."""
    if status.st_size < _SPARSE_FROM:
        return False
    if sys.platform == "win32":
        return bool(status.st_file_attributes & stat.FILE_ATTRIBUTE_SPARSE_FILE)
    return status.st_blocks * 512 + len(_HOLE) <= status.st_size


class SparseWriter:
    """Writes a new file from its start, leaving holes for its zeros. `finish` gives the file its full length."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._length = 0
        if sys.platform == "win32":
            from timemachine.system.files import windows

            windows.allow_holes(file.fileno())

    def write(self, data: bytes) -> None:
        block = len(_HOLE)
        if data != bytes(len(data)):
            unwritten = 0
            for start in range(-self._length % block, len(data), block):
                if data.startswith(_HOLE, start):
                    self._write_part(data, unwritten, start)
                    unwritten = start + block
            self._write_part(data, unwritten, len(data))
        self._length += len(data)

    def _write_part(self, data: bytes, start: int, end: int) -> None:
        if start < end:
            self._file.seek(self._length + start)
            self._file.write(memoryview(data)[start:end])

    def finish(self) -> None:
        # Not `truncate`, which on Windows writes the zeros out.
        if self._file.tell() < self._length:
            self._file.seek(self._length - 1)
            self._file.write(b"\0")
        self._file.flush()
