"""Getting the entry of one ordinary file in a scan: from the stat cache if that can be trusted, or by reading it."""

import math
import os
import time
from collections.abc import Collection
from io import BufferedReader
from typing import BinaryIO, Protocol

from timemachine.folder import stable_read
from timemachine.folder.stable_read import PutFile, Stamp
from timemachine.folder.stat_cache import file_fingerprint
from timemachine.model import Entry, EntryKind
from timemachine.system import files
from timemachine.system.files import holes, tags
from timemachine.system.progress import Progress

_FILE = EntryKind.FILE  # looking a member up is slow
_READ_ONCE, _NO_ROOM = b"read once", b"no room"
_ROOM_MATTERS_FROM = 512 * 1024
# So much of what was written in the last minute is read by every scan. The rest is trusted once it was read twice.
_WARY_FILES, _WARY_BYTES = 200, 64 * 1024 * 1024


class Room(Protocol):
    """The free space that the history has for large files."""

    def left(self) -> int: ...
    def fits(self, file: BinaryIO, size: int, progress: Progress) -> bool: ...


class DoesNotFit(Exception):
    """The file is too large for the free space on the history's disk."""


class FileReader:
    """Reads the files of one scan."""

    def __init__(self, put_file: PutFile, room: Room | None, progress: Progress) -> None:
        self._put_file, self._room, self._progress = put_file, room, progress
        self._wary_files = self._wary_bytes = 0

    def entry(
        self,
        location: str,
        status: os.stat_result,
        known: Entry | None,
        trusted: Collection[bytes],
        fingerprints: list[bytes],
        *,
        must_read: bool,
        must_read_tags: bool,
    ) -> tuple[Entry, os.stat_result, bool]:
        """The file's entry, its status, and whether an equal status means equal bytes from now on.

        `trusted` are its directory's fingerprints from the last scan, and this scan's are added to `fingerprints`.
        """
        stamp = stable_read.stamp_of(status)
        fingerprint = file_fingerprint(stamp, known.ref) if known and trusted and not must_read else b""
        if known and fingerprint in trusted:
            file_id, is_final = known.ref, True
            # A change of tags alters the stamp. But the last scan may have been made by a release that read none.
            found_tags = tags.read(location, status) if must_read_tags else known.tags
        else:
            if status.st_size >= _ROOM_MATTERS_FROM:
                self._require_room(location, stamp, trusted, fingerprints)
            now = time.time_ns()
            file_id, status = self._read(location, status, now)
            stamp, found_tags = stable_read.stamp_of(status), tags.read(location, status)
            is_final = stable_read.is_past_racy_window(stamp, now)
            fingerprint = file_fingerprint(stamp, file_id) if is_final else b""
            if is_final and stable_read.may_be_written_unseen(stamp, now):
                read_once = file_fingerprint(stamp, file_id + _READ_ONCE)
                if self._is_wary_of(stamp) or read_once not in trusted:
                    fingerprint, is_final = read_once, False
        if fingerprint:
            fingerprints.append(fingerprint)
        self._progress.files += 1
        self._progress.bytes += stamp[0]
        mode, is_sparse = files.permission_bits(status), holes.is_sparse(status)
        return (
            Entry(_FILE, mode, stamp[0], stamp[1], file_id, tags=found_tags, sparse=is_sparse),
            status,
            is_final,
        )

    def is_as_known(
        self, status: os.stat_result, known: Entry, trusted: Collection[bytes], fingerprints: list[bytes]
    ) -> bool:
        """Whether `entry` would give `known` again without reading. If so, the file counts as seen."""
        stamp = stable_read.stamp_of(status)
        if (fingerprint := file_fingerprint(stamp, known.ref)) not in trusted or files.is_cloud_only(status):
            return False
        now = stamp[0], stamp[1], files.permission_bits(status), holes.is_sparse(status)
        if now != (known.size, known.mtime, known.mode, known.sparse):
            return False
        fingerprints.append(fingerprint)
        self._progress.files += 1
        self._progress.bytes += stamp[0]
        return True

    def _read(self, location: str, status: os.stat_result, now: int) -> tuple[bytes, os.stat_result]:
        if stable_read.is_past_racy_window(stable_read.stamp_of(status), now) and (
            file_id := stable_read.read_settled(location, status, now, self._put_file)
        ):
            return file_id, status
        return stable_read.read_stable(location, self._put_file, self._progress)

    def _is_wary_of(self, stamp: Stamp) -> bool:
        if self._wary_files >= _WARY_FILES or self._wary_bytes + stamp[0] > _WARY_BYTES:
            return False
        self._wary_files, self._wary_bytes = self._wary_files + 1, self._wary_bytes + stamp[0]
        return True

    def _require_room(
        self, location: str, stamp: Stamp, trusted: Collection[bytes], fingerprints: list[bytes]
    ) -> None:
        """Raises before any of the file is stored, so that one that does not fit leaves nothing behind."""
        if self._room is None or stamp[0] <= (left := self._room.left()):
            return
        # The answer holds until the file changes, or the room does by a tenth.
        refusal = file_fingerprint(stamp, _NO_ROOM + b"%d" % math.log(max(left, 1), 1.1))
        if refusal not in trusted:
            with BufferedReader(files.open_shared(location)) as file:
                if self._room.fits(file, stamp[0], self._progress):
                    return
        fingerprints.append(refusal)
        raise DoesNotFit
