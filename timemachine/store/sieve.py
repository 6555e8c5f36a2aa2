"""Telling that an object is new without asking the index, which is most of what a large snapshot would ask it."""

from itertools import chain

from timemachine.store.index import Index
from timemachine.store.store import Store

_ID_START = 3
_FEWEST_QUESTIONS = 300
_ROWS_PER_QUESTION = 20  # reading so many ids in a row takes as long as looking one up


class Sieve:
    """One bit for each way in which an id can start. Only for a writer, who hears of everything that is added."""

    def __init__(self, store: Store) -> None:
        self._store = store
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
        number = int.from_bytes(object_id[:_ID_START])
        return bool(self._bits[number >> 3] & 1 << (number & 7))

    def add(self, object_id: bytes) -> None:
        if self._bits is not None:
            number = int.from_bytes(object_id[:_ID_START])
            self._bits[number >> 3] |= 1 << (number & 7)
        else:
            self._added.append(object_id)

    def _consider_filling(self) -> None:
        self._worth_it_at = self._store.ask(Index.object_count) // _ROWS_PER_QUESTION
        if self._questions >= self._worth_it_at:
            self._store.ask(self._fill)

    def _fill(self, index: Index) -> None:
        self._bits = bytearray(256**_ID_START // 8)
        for start in chain(self._added, index.id_starts(_ID_START)):
            self.add(start)
