"""Packs: the immutable files that hold a history. `docs/format.md` gives the layout."""

import errno
import hashlib
import os
import re
import struct
import threading
from collections import deque
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import Executor, Future, wait
from dataclasses import dataclass, field
from enum import IntEnum
from functools import partial
from io import BufferedReader, BytesIO
from pathlib import Path
from typing import Annotated, BinaryIO, TypeVar

import msgspec
import zstandard
from msgspec import Meta, Struct

from timemachine.store.records import UNDECODABLE, damaged, decode
from timemachine.system import durable, files

MAGIC = b"FTMPACK1"
SUFFIX = ".pack"
UNFINISHED_SUFFIX = ".unfinished"
SET_ASIDE_SUFFIX = ".damaged"
ID_BYTES = 32
_NAME = r"^[0-9a-f]{32}\Z"
_FOOTER = struct.Struct("<II32s8s")  # the table's stored size, plain size and SHA-256, then the magic

FRAME_BYTES = 1024 * 1024
_METADATA_FRAME_BYTES = 128 * 1024  # trees are read one here and one there
_OWN_FRAME_FROM = 256 * 1024
MAX_FRAME_BYTES = 64 * 1024 * 1024  # bounds what a damaged pack can make a reader allocate
_LEVEL, _LEVEL_OF_LARGE_CHUNKS = 3, 2  # the second takes a quarter less time, and 3% more room
_PROBE_BYTES = 2048
_PROBE_EVERY = 64 * 1024
_BYTES_IN_FLIGHT = 8 * 1024 * 1024
_WRITE_OUT_EVERY = 2 * 1024 * 1024

T = TypeVar("T")
Piece = bytes | memoryview
PackName = Annotated[str, Meta(pattern=_NAME)]
FrameId = tuple[str, int]  # a pack, and where in it the frame starts
_Size = Annotated[int, Meta(ge=0, le=MAX_FRAME_BYTES)]
_Count = Annotated[int, Meta(ge=0, le=2**62)]

_per_thread = threading.local()  # a zstd context must not be shared between threads


class ObjectKind(IntEnum):
    """What an object is: bytes named by their hash, or the list of a large file's chunks."""

    DATA = 0  # named by its own SHA-256: a small file, a chunk or a tree
    CHUNK_LIST = 1  # the ids of a file's chunks, named by the SHA-256 of the whole file


class Member(Struct, frozen=True, array_like=True, gc=False):
    id: bytes
    kind: ObjectKind
    size: _Size


class Frame(Struct, frozen=True, array_like=True):
    """Objects laid end to end and compressed together. Equal sizes mean that they are stored raw."""

    stored_size: _Size
    members: list[Member]


class Table(Struct, frozen=True, array_like=True):
    """The end of a pack, which lists its frames and holds its records."""

    frames: list[Frame]
    records: list[tuple[_Count, bytes]]


class Location(Struct, frozen=True, array_like=True, gc=False):
    """Where one copy of an object lies: in which pack and frame, and where in that frame."""

    pack: PackName
    frame_start: _Count
    stored_size: _Size
    plain_size: _Size
    start: _Size
    size: _Size

    @property
    def frame(self) -> FrameId:
        return self.pack, self.frame_start

    def cut_from(self, frame: bytes) -> bytes:
        return frame[self.start : self.start + self.size]


def is_name(name: str) -> bool:
    return re.match(_NAME, name) is not None


def path_of(folder: Path, name: str) -> Path:
    return folder / (name + SUFFIX)


def layout(table: Table) -> Iterator[tuple[Member, int, int, int, int]]:
    """Each member with its frame's start, stored size and plain size, and its own start in that frame."""
    frame_start = len(MAGIC)
    for frame in table.frames:
        plain_size, start = sum(member.size for member in frame.members), 0
        for member in frame.members:
            yield member, frame_start, frame.stored_size, plain_size, start
            start += member.size
        frame_start += frame.stored_size


def contents(name: str, table: Table) -> Iterator[tuple[bytes, ObjectKind, Location]]:
    for member, frame_start, stored_size, plain_size, start in layout(table):
        yield member.id, member.kind, Location(name, frame_start, stored_size, plain_size, start, member.size)


def chunk_list(file_id: bytes, chunk_ids: list[bytes]) -> bytes:
    """Encode a file's list of chunks. It ends with a checksum, since its id is the file's and not its own."""
    joined = b"".join(chunk_ids)
    return joined + hashlib.sha256(file_id + joined).digest()


def chunks_in(stored_list: bytes) -> list[bytes]:
    return [
        stored_list[start : start + ID_BYTES] for start in range(0, len(stored_list) - ID_BYTES, ID_BYTES)
    ]


def is_right(object_id: bytes, kind: ObjectKind, data: bytes) -> bool:
    if kind is ObjectKind.DATA:
        return hashlib.sha256(data).digest() == object_id
    return hashlib.sha256(object_id + data[:-ID_BYTES]).digest() == data[-ID_BYTES:]


def compress(plain: bytes, level: int = _LEVEL) -> bytes:
    """The zstd frame, or the bytes themselves if that is no smaller."""
    compressor = _compressor(level, is_full_frame=level == _LEVEL and len(plain) >= FRAME_BYTES)
    if len(plain) > _PROBE_EVERY:
        sample = b"".join(plain[at : at + _PROBE_BYTES] for at in range(0, len(plain), _PROBE_EVERY))
        if len(compressor.compress(sample)) > 0.98 * len(sample):
            return plain
    packed = compressor.compress(plain)
    return packed if len(packed) < len(plain) else plain


def _compressor(level: int, *, is_full_frame: bool) -> zstandard.ZstdCompressor:
    made: dict[tuple[int, bool], zstandard.ZstdCompressor] = vars(_per_thread).setdefault("compressors", {})
    if (key := (level, is_full_frame)) not in made:
        if is_full_frame:
            # Tables of half the usual size stay in the processor's cache: 13% less time, for 0.4% more room.
            tuned = zstandard.ZstdCompressionParameters.from_level(
                level, hash_log=16, chain_log=15, write_checksum=True
            )
            made[key] = zstandard.ZstdCompressor(compression_params=tuned)
        else:
            made[key] = zstandard.ZstdCompressor(level=level, write_checksum=True)
    return made[key]


def stored_frame(pieces: Collection[Piece]) -> bytes:
    return compress(b"".join(pieces), _LEVEL if len(pieces) > 1 else _LEVEL_OF_LARGE_CHUNKS)


def decompress(stored: bytes, plain_size: int) -> bytes:
    if len(stored) == plain_size:
        return stored
    if not hasattr(_per_thread, "decompressor"):
        _per_thread.decompressor = zstandard.ZstdDecompressor()
    try:
        if plain_size > MAX_FRAME_BYTES or zstandard.frame_content_size(stored) != plain_size:
            raise damaged()
        plain: bytes = _per_thread.decompressor.decompress(stored)
    except zstandard.ZstdError as error:
        raise damaged() from error
    return plain


@dataclass
class _OpenFrame:
    limit: int
    size: int = 0
    pieces: list[bytes] = field(default_factory=list)
    members: list[Member] = field(default_factory=list)


class PackWriter:
    """Writes one new pack under a temporary name, compressing on helper threads, until `seal` names it."""

    def __init__(self, folder: Path, helpers: Executor) -> None:
        self.name = os.urandom(16).hex()
        self.size = len(MAGIC)
        self._folder = folder
        self._helpers = helpers
        self._unfinished = folder / (self.name + UNFINISHED_SUFFIX)
        self._file = files.create_new(self._unfinished)
        self._file.write(MAGIC)
        self._frames: list[Frame] = []
        self._in_flight: deque[tuple[Future[None], int]] = deque()
        self._bytes_in_flight = self._written_out = 0
        # Metadata shares frames with its own sort, so that listing a folder unpacks no documents.
        self._open = {False: _OpenFrame(FRAME_BYTES), True: _OpenFrame(_METADATA_FRAME_BYTES)}

    def add(self, object_id: bytes, kind: ObjectKind, data: Piece, *, metadata: bool) -> None:
        frame = _OpenFrame(0) if len(data) >= _OWN_FRAME_FROM else self._open[metadata]
        frame.pieces.append(bytes(data))  # a view would hold on to its whole block
        frame.members.append(Member(object_id, kind, len(data)))
        frame.size += len(data)
        if frame.size >= frame.limit:
            self._close_frame(frame)

    def add_frame(self, stored: bytes, members: list[Member]) -> None:
        """Add a frame that is compressed already."""
        self._submit(lambda: stored, members, len(stored))

    def seal(self, records: list[tuple[int, bytes]]) -> Table:
        """Finish the pack, flush it and give it its name. Once this returns, it survives a power cut."""
        while self._in_flight:  # by count, since a frame that holds only the empty file has no bytes
            self._wait_for_oldest()
        for frame in self._open.values():
            if frame.members:
                self._write_frame(partial(stored_frame, frame.pieces), frame.members, None)
        table = Table(self._frames, records)
        plain = msgspec.msgpack.encode(table)
        stored = compress(plain)
        self._write(stored + _FOOTER.pack(len(stored), len(plain), hashlib.sha256(stored).digest(), MAGIC))
        self._file.flush()
        durable.flush_file(self._file.fileno())
        self._file.close()
        files.replace(self._unfinished, path_of(self._folder, self.name))
        durable.flush_folder(self._folder)
        return table

    def discard(self) -> None:
        try:
            wait([future for future, _size in self._in_flight])
            self._file.close()
        finally:
            self._unfinished.unlink(missing_ok=True)

    def _close_frame(self, frame: _OpenFrame) -> None:
        pieces, members, size = frame.pieces, frame.members, frame.size
        frame.size, frame.pieces, frame.members = 0, [], []
        self._submit(partial(stored_frame, pieces), members, size)

    def _submit(self, make: Callable[[], bytes], members: list[Member], size: int) -> None:
        previous = self._in_flight[-1][0] if self._in_flight else None
        self._in_flight.append((self._helpers.submit(self._write_frame, make, members, previous), size))
        self._bytes_in_flight += size
        while self._bytes_in_flight > _BYTES_IN_FLIGHT:
            self._wait_for_oldest()

    def _wait_for_oldest(self) -> None:
        self._in_flight[0][0].result()
        self._bytes_in_flight -= self._in_flight.popleft()[1]

    def _write_frame(
        self, make: Callable[[], bytes], members: list[Member], previous: Future[None] | None
    ) -> None:
        """Frames are compressed side by side, and written one after another. None is written after a failure."""
        stored = make()
        if previous:
            previous.result()
        self._write(stored)
        self._frames.append(Frame(len(stored), members))
        if self.size - self._written_out >= _WRITE_OUT_EVERY:
            durable.start_writing_out(self._file.fileno())
            self._written_out = self.size

    def _write(self, data: bytes) -> None:
        self._file.write(data)
        self.size += len(data)


def read_table(path: Path) -> Table:
    def read() -> tuple[bytes, int, int]:
        with BufferedReader(files.open_shared(path)) as file:
            return _read_stored_table(file)

    return _decode_table(*_insisting(read))


def table_in(pack: bytes) -> Table:
    return _decode_table(*_read_stored_table(BytesIO(pack)))


def _decode_table(stored: bytes, plain_size: int, frames_end: int) -> Table:
    try:
        table = msgspec.msgpack.decode(decompress(stored, plain_size), type=Table)
    except UNDECODABLE as error:
        raise damaged() from error
    if len(MAGIC) + sum(frame.stored_size for frame in table.frames) != frames_end or any(
        sum(member.size for member in frame.members) > MAX_FRAME_BYTES for frame in table.frames
    ):
        raise damaged()
    for _number, record in table.records:
        decode(record)
    return table


def _read_stored_table(file: BinaryIO) -> tuple[bytes, int, int]:
    table_end = file.seek(0, os.SEEK_END) - _FOOTER.size
    if table_end < len(MAGIC):
        raise damaged()
    file.seek(table_end)
    stored_size, plain_size, digest, magic = _FOOTER.unpack(file.read(_FOOTER.size).ljust(_FOOTER.size))
    if magic != MAGIC or stored_size > min(table_end, MAX_FRAME_BYTES):
        raise damaged()
    file.seek(table_end - stored_size)
    stored = file.read(stored_size)
    if hashlib.sha256(stored).digest() != digest:
        raise damaged()
    return stored, plain_size, table_end - stored_size


def read_frame(folder: Path, where: Location) -> bytes:
    def read() -> bytes:
        with BufferedReader(files.open_shared(path_of(folder, where.pack))) as file:
            if where.frame_start + where.stored_size > os.fstat(file.fileno()).st_size:
                raise damaged()
            file.seek(where.frame_start)
            return file.read(where.stored_size)

    return decompress(_insisting(read), where.plain_size)


def _insisting(read: Callable[[], T]) -> T:
    """Read, and try once more if the disk fails. A second failure is a bad sector: damage to this part alone."""
    try:
        try:
            return read()
        except OSError as error:
            if not files.is_media_error(error):
                raise
            return read()
    except OSError as error:
        if error.errno == errno.ENOENT or files.is_media_error(error):
            raise damaged() from error
        raise
