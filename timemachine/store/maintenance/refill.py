"""Taking whole packs, or single objects, into a history from a directory of packs elsewhere."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from pathlib import Path

from timemachine.errors import Damaged
from timemachine.store import packs
from timemachine.store.index import sync
from timemachine.store.index.index import Index
from timemachine.store.pack_folder import list_packs, place_pack
from timemachine.store.packs import ObjectKind
from timemachine.store.records import damaged
from timemachine.store.soundness import Soundness
from timemachine.store.store import Store
from timemachine.store.writer import Writer
from timemachine.system import durable


def seed_pack(store: Store, name: str, data: bytes) -> Soundness:
    """Put a pack, even a flawed one, in a new history that no one else uses yet. Follow with `flush_seeded`."""
    with store.errors:
        return place_pack(data, store.pack_folder, name, Soundness.FLAWED)


def flush_seeded(store: Store) -> None:
    with store.errors:
        durable.flush_folder(store.pack_folder)


def replace_pack(writer: Writer, name: str, data: bytes) -> bool:
    """Swap a damaged or lost pack for these bytes, if they are whole. Says whether they were."""
    store = writer.store
    with store.errors:
        if place_pack(data, store.pack_folder, name, Soundness.WHOLE) is not Soundness.WHOLE:
            return False
        store.damage.unfinished_purge.set()  # lost or damaged, it was passed over by any deletion
        durable.flush_folder(store.pack_folder)
        store.index.current.forget(name)  # with all that spoke against it; it is read in afresh
        sync.read_in(store.pack_folder, store.index.current, {name: len(data)})
        (store.pack_folder / (name + packs.SET_ASIDE_SUFFIX)).unlink(missing_ok=True)
    return True


class ForeignPacks:
    """Reads single objects from a directory of packs that is not a history's, through an index in memory."""

    def __init__(self, folder: Path, errors: Callable[[], AbstractContextManager[None]]) -> None:
        """`errors` words a failure to read that directory."""
        self._folder, self._errors = folder, errors
        self._index = Index(None)
        with errors():
            sync.read_in(folder, self._index, list_packs(folder))

    def close(self) -> None:
        self._index.close()

    def copies(self, object_id: bytes, kind: ObjectKind) -> Iterator[bytes]:
        """The bytes of each copy of the object that matches its id."""
        for where in self._index.locate(object_id, kind):
            try:
                with self._errors():
                    data = where.cut_from(packs.read_frame(self._folder, where))
            except Damaged:  # there may be another; if not, the check names what stays lost
                continue
            if packs.is_right(object_id, kind, data):
                yield data


class Fetcher:
    """Stores again the trees and files that it is asked for, and no others: what was deleted must not return."""

    def __init__(self, writer: Writer, source: ForeignPacks, whole: set[bytes]) -> None:
        self.count = 0
        self._writer, self._source, self._whole = writer, source, whole
        self._tried: set[bytes] = set()

    def data(self, object_id: bytes) -> bytes:
        try:
            return self._writer.store.data(object_id)
        except Damaged:
            if data := self._fetch(object_id):
                return data
            raise damaged() from None

    def file(self, file_id: bytes) -> None:
        if file_id in self._tried:
            return
        self._tried.add(file_id)
        if self._fetch(file_id) is not None:
            return
        known = self._writer.store.chunk_lists(file_id)
        for chunk_list in dict.fromkeys((*known, *self._source.copies(file_id, ObjectKind.CHUNK_LIST))):
            missing = dict.fromkeys(each for each in packs.chunks_in(chunk_list) if each not in self._whole)
            if all(self._fetch(chunk_id) is not None for chunk_id in missing):
                if chunk_list not in known:
                    self._writer.put_again(file_id, ObjectKind.CHUNK_LIST, chunk_list)
                    self.count += 1
                return

    def _fetch(self, object_id: bytes) -> bytes | None:
        data = next(self._source.copies(object_id, ObjectKind.DATA), None)
        if data is not None:
            self._writer.put_again(object_id, ObjectKind.DATA, data)
            self.count += 1
        return data
