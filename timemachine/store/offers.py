"""Hashing and compressing small files in another process, which has no access to the history.

A `Packer` there offers the ids of what it has read. The history's `Writer` chooses those that it lacks, and gets them
as finished frames. So nothing is stored twice, and only the process that holds the lock ever writes.
"""

import hashlib
from collections import deque
from itertools import compress
from typing import BinaryIO

from timemachine.store import packs

# These are plain values, for a pipe.
Offer = list[bytes]  # ids
Packed = tuple[bytes, list[bytes], list[int]]  # a frame as it is stored, with its members' ids and sizes


class Packer:
    """Holds what was read until the writer has chosen from it."""

    def __init__(self) -> None:
        self._new: dict[bytes, bytes] = {}
        self._offered: deque[dict[bytes, bytes]] = deque()
        self._frame: dict[bytes, bytes] = {}
        self._frame_bytes = 0

    def put_file(self, file: BinaryIO, size: int) -> tuple[bytes, int]:
        """As `Writer.put_file` does for a file that is stored whole."""
        data = file.read(size)
        self._new[file_id := hashlib.sha256(data).digest()] = data
        return file_id, len(data)

    def offer(self) -> Offer:
        """What was put since the last offer. Each needs one call of `pack`, in the same order."""
        offered, self._new = self._new, {}
        self._offered.append(offered)
        return list(offered)

    def pack(self, wanted: bytes) -> list[Packed]:
        """The frames that are full once the wanted ones of the oldest offer are in. `wanted` has a flag for each id."""
        full = []
        for object_id, piece in compress(self._offered.popleft().items(), wanted):
            self._frame[object_id] = piece
            self._frame_bytes += len(piece)
            if self._frame_bytes >= packs.FRAME_BYTES:
                full += self.finish()
        return full

    def finish(self) -> list[Packed]:
        """The frame that is not full yet, if there is one."""
        frame, self._frame, self._frame_bytes = self._frame, {}, 0
        sizes = list(map(len, frame.values()))
        return [(packs.stored_frame(frame.values()), list(frame), sizes)] if frame else []
