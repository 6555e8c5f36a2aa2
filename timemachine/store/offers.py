"""Hashing and compressing in another process, which has no access to the history.

A `Packer` there offers the ids of what it has read. The history's `Writer` chooses those that it lacks, and gets them
as finished frames. So nothing is stored twice, and only the process that holds the lock ever writes.
"""

import hashlib
from collections import deque
from itertools import chain, compress
from typing import BinaryIO

from timemachine.store import chunking, packs

# These are plain values, for a pipe.
Offer = tuple[
    list[bytes], list[tuple[bytes, list[bytes]]]
]  # the ids, and each large file's id with its chunks'
Packed = tuple[bytes, list[bytes], list[int]]  # a frame as it is stored, with its members' ids and sizes


class Packer:
    """Holds what was read until the writer has chosen from it."""

    def __init__(self) -> None:
        self._new: dict[bytes, packs.Piece] = {}
        self._chunks_of: dict[bytes, list[bytes]] = {}
        self._offered: deque[dict[bytes, packs.Piece]] = deque()
        self._frame: dict[bytes, packs.Piece] = {}
        self._frame_bytes = 0

    def put_file(self, file: BinaryIO, size: int) -> tuple[bytes, int]:
        """As `Writer.put_file` does for a first snapshot, for a file that fits in memory."""
        if size < chunking.AT_FIRST_WHOLE_BELOW:
            data = file.read(size)
            self._new[file_id := hashlib.sha256(data).digest()] = data
            return file_id, len(data)
        whole, chunk_ids, count = hashlib.sha256(), [], 0
        for chunk in chain.from_iterable(chunking.cut(file, size)):
            whole.update(chunk)
            chunk_ids.append(hashlib.sha256(chunk).digest())
            self._new[chunk_ids[-1]] = chunk
            count += len(chunk)
        if len(chunk_ids) != 1:
            self._chunks_of[whole.digest()] = chunk_ids
        return whole.digest(), count

    def offer(self) -> Offer:
        """What was put since the last offer. Each needs one call of `pack`, in the same order."""
        offer = list(self._new), list(self._chunks_of.items())
        self._offered.append(self._new)
        self._new, self._chunks_of = {}, {}
        return offer

    def pack(self, wanted: bytes) -> list[Packed]:
        """The frames that are full once the wanted ones of the oldest offer are in. `wanted` has a flag for each id."""
        full = []
        for object_id, piece in compress(self._offered.popleft().items(), wanted):
            if len(piece) >= packs.OWN_FRAME_FROM:
                full.append(_packed({object_id: piece}))
                continue
            self._frame[object_id] = bytes(piece)  # a view would hold on to its whole file
            self._frame_bytes += len(piece)
            if self._frame_bytes >= packs.FRAME_BYTES:
                full += self.finish()
        return full

    def finish(self) -> list[Packed]:
        """The frame that is not full yet, if there is one."""
        frame, self._frame, self._frame_bytes = self._frame, {}, 0
        return [_packed(frame)] if frame else []


def _packed(pieces: dict[bytes, packs.Piece]) -> Packed:
    return packs.stored_frame(pieces.values()), list(pieces), list(map(len, pieces.values()))
