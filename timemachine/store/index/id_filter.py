"""Telling that an object is new without asking the index, which is most of what a large snapshot would ask it."""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain

from timemachine.store.index.index import Index
from timemachine.store.index.sync import SyncedIndex

_ID_START = 3
_FEWEST_QUESTIONS = 300
_ROWS_PER_QUESTION = 20  # reading so many ids in a row takes as long as looking one up


class IdFilter:
    """A Bloom filter with one hash, 23 bits of an id. Only a writer, who hears of every addition, may use it."""

    def __init__(self, index: SyncedIndex) -> None:
        self._index = index
        self._bits: bytearray | None = None
        self._questions = 0
        self._worth_it_at = _FEWEST_QUESTIONS
        self._added: list[bytes] = []

    def may_be_stored(self, object_id: bytes) -> bool:
        if self._bits is None:
            self._questions += 1
            if self._questions >= self._worth_it_at:
                self._consider_filling()
            return True
        place, bit = _bit_for(object_id)
        return bool(self._bits[place] & bit)

    def add(self, object_ids: Iterable[bytes]) -> list[bytes]:
        """Returns those that may have been added or stored before."""
        if (bits := self._bits) is None:
            self._added += (doubtful := list(object_ids))
            return doubtful
        return list(_set_bits(bits, object_ids))

    def _consider_filling(self) -> None:
        self._worth_it_at = self._index.ask(Index.object_count) // _ROWS_PER_QUESTION
        if self._questions >= self._worth_it_at:
            self._index.ask(self._fill)

    def _fill(self, index: Index) -> None:
        bits, starts = bytearray(1 << 20), chain(self._added, index.id_starts(_ID_START))
        deque(_set_bits(bits, (start.ljust(_ID_START) for start in starts)), maxlen=0)
        self._bits, self._added = bits, []


def _bit_for(object_id: bytes) -> tuple[int, int]:
    """A byte's place in the filter, and a bit in that byte."""
    first, second, third = object_id[:_ID_START]
    return first << 12 | second << 4 | third >> 4, 1 << (third & 7)


def _set_bits(bits: bytearray, object_ids: Iterable[bytes]) -> Iterator[bytes]:
    """Gives the ids whose bit was set already."""
    for object_id in object_ids:
        place, bit = _bit_for(object_id)
        if bits[place] & bit:
            yield object_id
        bits[place] |= bit
