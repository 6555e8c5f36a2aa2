"""Reading very many objects. Asking the index for hundreds at once costs a fifth of asking for each."""

import hashlib
from collections.abc import Collection, Iterable, Iterator

from timemachine.errors import Damaged
from timemachine.store.packs import Location
from timemachine.store.store import Store

_AT_ONCE = 500


class ReadAhead:
    """Gives what the store gives, and leaves to it whatever is not simply right."""

    def __init__(self, store: Store, file_ids: Iterable[bytes]) -> None:
        """They will be read in this order."""
        self._store = store
        self._ids = list(file_ids)
        self._next = 0
        self._found: dict[bytes, Location | None] = {}

    def read(self, file_id: bytes) -> Iterable[bytes]:
        if file_id not in self._found:
            self._look_ahead(file_id)
        data = _if_right(self._store, file_id, self._found.get(file_id))
        return self._store.read(file_id) if data is None else (data,)

    def _look_ahead(self, file_id: bytes) -> None:
        try:
            self._next = self._ids.index(file_id, self._next)
        except ValueError:  # out of turn
            return
        coming = self._ids[self._next : self._next + _AT_ONCE]
        self._found = dict.fromkeys(coming) | self._store.ask(lambda index: index.locate_data(coming))


def read_all(store: Store, object_ids: Collection[bytes]) -> Iterator[bytes]:
    """Trees or chunks, in the order that suits the packs."""
    found = store.ask(lambda index: index.locate_data(list(object_ids)))
    for object_id in sorted(object_ids, key=lambda each: found[each].frame if each in found else ("", 0)):
        yield _if_right(store, object_id, found.get(object_id)) or store.data(object_id)


def _if_right(store: Store, object_id: bytes, where: Location | None) -> bytes | None:
    if where is None:
        return None
    try:
        data = where.cut_from(store.frame(where))
    except (Damaged, OSError):  # the store meets it again, notes it, and tries any other copy
        return None
    return data if hashlib.sha256(data).digest() == object_id else None
