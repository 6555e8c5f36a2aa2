"""The worker that reads, hashes and compresses files. It writes nowhere."""

import os
import stat
import sys
from contextlib import suppress

from timemachine.folder.file_reader import FileReader
from timemachine.folder.lookahead import FileRead
from timemachine.folder.stable_read import KeepsChanging
from timemachine.store.offers import Offer, Packed, Packer
from timemachine.system import files
from timemachine.system.processes import pipe_worker
from timemachine.system.progress import Progress

BATCH_BYTES = 1024 * 1024  # a worker holds several batches, so this decides its memory
_ASKED_FOR_BYTES = 3 * 1024 * 1024
Sizes = tuple[int, int, int]  # it reads files below the first, and those from the second up to the third
# The files to read, their sizes, what is wanted of the earlier offers, and whether this is the last request.
Request = tuple[list[str], Sizes, list[bytes], bool]
Answer = tuple[list[FileRead | None], Offer, list[Packed]]


def serve() -> None:
    pipe_worker.serve(_Worker().answer)


class _Worker:
    def __init__(self) -> None:
        self._packer = Packer()
        self._reader = FileReader(self._packer.put_file, None, Progress())
        self._blocks_read = _blocks_read()

    def answer(self, request: Request) -> Answer:
        locations, sizes, choices, is_last = request
        if (blocks := _blocks_read()) != self._blocks_read:  # the last batch was not in the system's cache
            _ask_for(locations)
        self._blocks_read = blocks
        frames = [frame for wanted in choices for frame in self._packer.pack(wanted)]
        results, room = [], BATCH_BYTES * 5 // 4
        for location in locations:
            results.append(result := self._read(location, sizes))
            if result and (room := room - result[1]) < 0:
                break
        return results, self._packer.offer(), frames + (self._packer.finish() if is_last else [])

    def _read(self, location: str, sizes: Sizes) -> FileRead | None:
        fingerprints: list[bytes] = []
        try:
            status = files.status_of(location)
            if not _is_for_us(status, sizes):
                return None
            entry, status, is_final = self._reader.entry(
                location, status, None, (), fingerprints, must_read=False, must_read_tags=False
            )
        except (OSError, KeepsChanging):  # the scan meets it too, and says why
            return None
        fields = files.stat_fields_of(status) if is_final else None
        return entry.mode, entry.size, entry.mtime, entry.ref, entry.tags, entry.sparse, fields, fingerprints


def _is_for_us(status: os.stat_result, sizes: Sizes) -> bool:
    is_in_range = status.st_size < sizes[0] or sizes[1] <= status.st_size < sizes[2]
    return is_in_range and stat.S_ISREG(status.st_mode) and not files.is_cloud_only(status)


if sys.platform == "linux":
    import resource

    def _blocks_read() -> int:
        return resource.getrusage(resource.RUSAGE_SELF).ru_inblock

    def _ask_for(locations: list[str]) -> None:
        """Has the disk fetch the start of all these at once, and not one after the other."""
        for location in locations:
            with suppress(OSError), files.open_shared(location) as file:  # only a hint
                os.posix_fadvise(file.fileno(), 0, _ASKED_FOR_BYTES, os.POSIX_FADV_WILLNEED)

else:

    def _blocks_read() -> int:
        return 0

    def _ask_for(locations: list[str]) -> None:
        """Elsewhere, only the number of workers keeps the disk busy."""
