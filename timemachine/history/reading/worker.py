"""The worker that reads, hashes and compresses small files. It writes nowhere."""

import os
import stat
import sys
from contextlib import suppress
from typing import BinaryIO

from timemachine.folder.file_reader import FileReader
from timemachine.folder.lookahead import FileRead
from timemachine.folder.stable_read import KeepsChanging
from timemachine.store.offers import Offer, Packed, Packer
from timemachine.system import files
from timemachine.system.processes import pipe_worker
from timemachine.system.progress import Progress

BATCH_BYTES = 1024 * 1024  # a worker holds several batches, so this decides its memory
# The files, the size below which they are read, what is wanted of the earlier offers, and whether this is the last.
Request = tuple[list[str], int, list[bytes], bool]
Answer = tuple[list[FileRead | None], Offer, list[Packed]]


def serve() -> None:
    pipe_worker.serve(_Worker().answer)


class _Worker:
    def __init__(self) -> None:
        self._packer = Packer()
        self._reader = FileReader(self._put_file, None, Progress())
        self._below = 0
        self._blocks_read = _blocks_read()

    def answer(self, request: Request) -> Answer:
        locations, self._below, choices, is_last = request
        if (blocks := _blocks_read()) != self._blocks_read:  # the last batch was not in the system's cache
            _ask_for(locations, self._below)
        self._blocks_read = blocks
        frames = [frame for wanted in choices for frame in self._packer.pack(wanted)]
        results, room = [], BATCH_BYTES * 5 // 4
        for location in locations:
            results.append(result := self._read(location))
            if result and (room := room - result[1]) < 0:
                break
        return results, self._packer.offer(), frames + (self._packer.finish() if is_last else [])

    def _put_file(self, file: BinaryIO, size: int) -> tuple[bytes, int]:
        if size >= self._below:  # it has grown since it was looked at, perhaps past what a frame can hold
            raise KeepsChanging
        return self._packer.put_file(file, size)

    def _read(self, location: str) -> FileRead | None:
        fingerprints: list[bytes] = []
        try:
            status = files.status_of(location)
            if (
                status.st_size >= self._below
                or not stat.S_ISREG(status.st_mode)
                or files.is_cloud_only(status)
            ):
                return None
            entry, status, is_final = self._reader.entry(
                location, status, None, (), fingerprints, must_read=False, must_read_tags=False
            )
        except (OSError, KeepsChanging):  # the scan meets it too, and says why
            return None
        fields = files.stat_fields_of(status) if is_final else None
        return entry.mode, entry.size, entry.mtime, entry.ref, entry.tags, entry.sparse, fields, fingerprints


if sys.platform == "linux":
    import resource

    def _blocks_read() -> int:
        return resource.getrusage(resource.RUSAGE_SELF).ru_inblock

    def _ask_for(locations: list[str], size: int) -> None:
        """Has the disk fetch the start of all these at once, and not one after the other."""
        for location in locations:
            with suppress(OSError), files.open_shared(location) as file:  # only a hint
                os.posix_fadvise(file.fileno(), 0, size, os.POSIX_FADV_WILLNEED)

else:

    def _blocks_read() -> int:
        return 0

    def _ask_for(locations: list[str], size: int) -> None:
        """Elsewhere, only the number of workers keeps the disk busy."""
