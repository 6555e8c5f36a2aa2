"""Where a file is cut, so that an edit stores little more than what changed. Not part of the format."""

import struct
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from typing import TYPE_CHECKING, BinaryIO

if TYPE_CHECKING:
    from pyfastcdc import FastCDC

WHOLE_BELOW = 64 * 1024
AT_FIRST_WHOLE_BELOW = 256 * 1024  # most files are never edited, and cutting means hashing twice
_TEXT_CHUNK = 16 * 1024
_LARGE_CHUNK = 256 * 1024
_TEXT_UP_TO = 32 * 1024 * 1024
_BLOCK = 4 * 1024 * 1024
_ZIP_HEADER = b"PK\x03\x04"
_ZIP_HEADER_BYTES = 30
_ZIP_MEMBER_FROM = 4096  # smaller members ride along with the headers
_ZIP_DIRECTORY_UP_TO = 256 * 1024  # some 3,000 members: more is an archive, not a document


def cut(file: BinaryIO, size: int) -> Iterator[list[memoryview]]:
    """Cut the first `size` bytes into pieces, a few megabytes of them at a time. A file that has shrunk gives fewer."""
    head = file.read(min(size, 4096))
    cutter = _cutter(_TEXT_CHUNK if size <= _TEXT_UP_TO and b"\0" not in head else _LARGE_CHUNK)
    seams = _zip_seams(file, size) if head.startswith(_ZIP_HEADER) else []
    position = 0
    while position < size:
        file.seek(position)
        wanted = min(size - position, _BLOCK)
        block = memoryview(file.read(wanted))
        inside = seams[bisect_right(seams, position) : bisect_left(seams, position + len(block))]
        ends = pairwise((0, *(seam - position for seam in inside), len(block)))
        pieces = [piece for start, end in ends for piece in _cut_stretch(block[start:end], cutter)]
        if len(block) < wanted or position + wanted == size:
            yield pieces
            return
        # The last one ends where the block does, not where the content says: it is read again with the next.
        position += len(block) - len(pieces.pop())
        yield pieces


def _cut_stretch(stretch: memoryview, cutter: "FastCDC") -> list[memoryview]:
    if len(stretch) <= cutter.min_size:
        return [stretch] if stretch else []
    return [chunk.data for chunk in cutter.cut_buf(stretch)]


@cache
def _cutter(average: int) -> "FastCDC":
    from pyfastcdc import FastCDC

    # No cut is looked for in the least size, and looking is most of the cost.
    return FastCDC(average, min_size=average // (4 if average == _TEXT_CHUNK else 2), max_size=average * 4)


def _zip_seams(file: BinaryIO, size: int) -> list[int]:
    """Both ends of each large member's data. An office file's photos outlast every edit, but its headers do not."""
    import zipfile

    file.seek(max(0, size - 22))
    end = file.read(22)
    if not end.startswith(b"PK\x05\x06") or int.from_bytes(end[12:16], "little") > _ZIP_DIRECTORY_UP_TO:
        return []
    try:
        with zipfile.ZipFile(file) as archive:
            members = [member for member in archive.infolist() if member.compress_size >= _ZIP_MEMBER_FROM]
    except (zipfile.BadZipFile, ValueError, NotImplementedError, OSError, OverflowError, struct.error):
        # Not a sound zip, so cut it like any file. If it is the disk that failed, reading on will say so.
        return []
    seams: set[int] = set()
    for member in members:
        if 0 <= member.header_offset < size:
            file.seek(member.header_offset + _ZIP_HEADER_BYTES - 4)
            name_and_extra = sum(int.from_bytes(file.read(2), "little") for _ in range(2))
            start = member.header_offset + _ZIP_HEADER_BYTES + name_and_extra
            seams.update((start, start + member.compress_size))
    return sorted(seam for seam in seams if seam < size)
