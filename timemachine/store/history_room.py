"""Whether a large file will fit in a history, asked before any of it is stored."""

import hashlib
from itertools import chain
from typing import BinaryIO

from timemachine.store import chunking, free_space, packs
from timemachine.store.store import Store
from timemachine.system.progress import Progress

_FOR_SMALL_FILES = 8 * free_space.MB


class HistoryRoom:
    """The free space of a history's disk, as far as large files may take it."""

    def __init__(self, store: Store, *, spares_disk: bool) -> None:
        self._store, self._spares_disk = store, spares_disk

    def left(self) -> int:
        with self._store.errors:
            free, total = free_space.free_and_total(self._store.path)
        margin = free_space.margin(total)
        return free - min(margin, _FOR_SMALL_FILES) - (margin if self._spares_disk else 0)

    def fits(self, file: BinaryIO, size: int, progress: Progress) -> bool:
        """Whether what is new in the file fits, once it is compressed. Reading stops as soon as it does not."""
        left, seen = max(0, self.left()), set()
        for chunk in chain.from_iterable(chunking.cut(file, size)):
            progress.stop_if_cancelled()
            chunk_id = hashlib.sha256(chunk).digest()
            if chunk_id not in seen and not self._store.has(chunk_id, packs.ObjectKind.DATA):
                seen.add(chunk_id)
                left -= len(packs.compress(bytes(chunk), 1))
                if left < 0:
                    return False
        return True
