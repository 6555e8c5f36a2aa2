"""Telling that an object is new without asking the index, which is most of what a large snapshot would ask it."""

from itertools import chain

from timemachine.store.index.index import Index
from timemachine.store.index.sync import SyncedIndex

_ID_START = 3
_FEWEST_QUESTIONS = 300
_ROWS_PER_QUESTION = 20  # reading so many ids in a row takes as long as looking one up


class IdFilter:
    """A Bloom filter with one hash, an id's first 22 bits. Only a writer, who hears of every addition, may use it."""

    def __init__(self, index: SyncedIndex) -> None:
        self._index = index
        self._flags: bytearray | None = None
        self._questions = 0
        self._worth_it_at = _FEWEST_QUESTIONS
        self._added: list[bytes] = []

    def may_be_stored(self, object_id: bytes) -> bool:
        if self._flags is None:
            self._questions += 1
            if self._questions >= self._worth_it_at:
                self._consider_filling()
            return True
        return self._flags[object_id[0] << 14 | object_id[1] << 6 | object_id[2] >> 2] == 1

    def add(self, object_id: bytes) -> None:
        if self._flags is not None:
            self._flags[object_id[0] << 14 | object_id[1] << 6 | object_id[2] >> 2] = 1
        else:
            self._added.append(object_id)

    def add_all(self, object_ids: list[bytes]) -> list[bytes]:
        """Returns those that may have been added or stored before."""
        if (flags := self._flags) is None:
            self._added += object_ids
            return object_ids
        doubtful = []
        for object_id in object_ids:
            if flags[place := object_id[0] << 14 | object_id[1] << 6 | object_id[2] >> 2]:
                doubtful.append(object_id)
            flags[place] = 1
        return doubtful

    def _consider_filling(self) -> None:
        self._worth_it_at = self._index.ask(Index.object_count) // _ROWS_PER_QUESTION
        if self._questions >= self._worth_it_at:
            self._index.ask(self._fill)

    def _fill(self, index: Index) -> None:
        self._flags = bytearray(1 << 22)
        for start in chain(self._added, index.id_starts(_ID_START)):
            self.add(start.ljust(_ID_START))
