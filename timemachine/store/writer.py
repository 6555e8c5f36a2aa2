"""Changing a history: one writer at a time, and nothing counts until `commit` returns."""

import hashlib
import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cached_property
from io import BytesIO
from itertools import chain, compress, repeat
from typing import BinaryIO

from timemachine.model import Entry
from timemachine.store import chunking, free_space, packs, records
from timemachine.store.index.id_filter import IdFilter
from timemachine.store.index.index import Index
from timemachine.store.offers import Offer, Packed
from timemachine.store.packs import Member, ObjectKind, PackWriter, Piece
from timemachine.store.read_ahead import read_all
from timemachine.store.records import Record
from timemachine.store.store import Store
from timemachine.store.trees import Trees, trees_in
from timemachine.system.log import record_failure
from timemachine.system.processes import priority
from timemachine.system.progress import Progress

_DATA = ObjectKind.DATA  # looking a member up is slow
_PACK_BYTES = 32 * 1024 * 1024
_PACK_OBJECTS = 20_000
_HELPERS = min(4, os.cpu_count() or 1) + 1  # one is often waiting for the disk


class Writer:
    """Adds files, trees and records to a history. It exists only inside `writing`, which holds the write lock."""

    def __init__(self, store: Store, helpers: ThreadPoolExecutor) -> None:
        self.store = store
        self.trees = Trees(self._tree_bytes, self._put_tree)
        self.store_again = False  # set while healing: what the index lists may not be readable
        # Set for ordinary saves. A safety snapshot or a clean-up may use the last of the room.
        self.spares_disk = False
        self._unchecked_bytes = 0
        self._helpers = helpers
        self._id_filter = IdFilter(store.index)
        self._pack: PackWriter | None = None
        self._unsealed: set[tuple[bytes, ObjectKind]] = set()
        self._unsealed_trees: dict[bytes, bytes] = {}
        self._read_trees: set[bytes] = set()
        self._cache: dict[bytes, bytes | None] = {}
        self._promised: set[bytes] = set()  # chosen from an offer, and yet to come

    def put_file(self, file: BinaryIO, size: int) -> tuple[bytes, int]:
        """Store up to `size` bytes; returns their id and count. An OSError comes from `file` alone."""
        if size >= chunking.AT_FIRST_WHOLE_BELOW:
            return self._put_large(file, size)
        data = file.read(size)
        file_id = hashlib.sha256(data).digest()
        if size < chunking.WHOLE_BELOW or self.is_first or self._is_stored_whole(file_id):
            self._put(file_id, _DATA, data)
        else:
            self._put_pieces(chunking.cut(BytesIO(data), len(data)), lambda: file_id)
        return file_id, len(data)

    @cached_property
    def is_first(self) -> bool:
        return not self.store.snapshots(limit=1)

    def _is_stored_whole(self, file_id: bytes) -> bool:
        """Whether the index lists this file as one object, even a damaged one."""
        return bool(self.store.index.ask(lambda index: index.locate(file_id, _DATA)))

    def _put_large(self, file: BinaryIO, size: int) -> tuple[bytes, int]:
        whole = hashlib.sha256()

        def hashed_on_the_way() -> Iterator[list[memoryview]]:
            hashing: Future[None] | None = None
            for chunks in chunking.cut(file, size):
                if hashing:  # only now: it went on while this block was read and cut
                    hashing.result()
                hashing = self._helpers.submit(_feed, whole.update, chunks)
                yield chunks
            if hashing:
                hashing.result()

        count = self._put_pieces(hashed_on_the_way(), whole.digest)
        return whole.digest(), count

    def _put_pieces(self, pieces: Iterable[list[memoryview]], file_id: Callable[[], bytes]) -> int:
        chunk_ids, count, any_new = [], 0, False
        for chunk in chain.from_iterable(pieces):
            count += len(chunk)
            chunk_ids.append(hashlib.sha256(chunk).digest())
            any_new |= self._put(chunk_ids[-1], _DATA, chunk)
        if len(chunk_ids) != 1:
            # An older list for this file may name other chunks, which may be the very ones that were lost.
            chunk_list = packs.chunk_list(file_id(), chunk_ids)
            self._put(file_id(), ObjectKind.CHUNK_LIST, chunk_list, metadata=True, again=any_new)
        return count

    @contextmanager
    def taking_offers(self) -> Iterator[None]:
        """The time in which `choose` may be called. By its end, all that was chosen must have come to `put_packed`."""
        try:
            yield
            assert not self._promised
        finally:
            self._promised = set()

    def choose(self, offer: Offer) -> bytes:
        """A flag for each offered id: whether it is wanted."""
        had = {each for each in self._id_filter.add(offer) if self._has(each, _DATA)}
        wanted = bytes([each not in had for each in offer])
        self._promised.update(compress(offer, wanted))
        return wanted

    def put_packed(self, packed: Packed) -> None:
        stored, object_ids, sizes = packed
        with self.store.errors:
            self._pack_for(len(stored)).add_frame(stored, list(map(Member, object_ids, repeat(_DATA), sizes)))
        self._unsealed.update(zip(object_ids, repeat(_DATA)))
        self._promised.difference_update(object_ids)

    def read_through(self, root: Entry) -> None:
        """Read every tree from `root` down, and raise if one cannot be read."""
        level, seen = {root.ref}, set()
        while level:
            seen |= level
            unsealed = [self._unsealed_trees[each] for each in level & self._unsealed_trees.keys()]
            stored = read_all(self.store, level - self._unsealed_trees.keys())
            level = set(chain.from_iterable(map(trees_in, chain(unsealed, stored)))) - seen
        self._read_trees |= seen

    def cached(self, key: bytes) -> bytes | None:
        return self._cache[key] if key in self._cache else self.store.cached(key)

    def cached_under(self, prefix: bytes) -> dict[bytes, bytes]:
        found = self.store.cached_under(prefix) | self._cache
        return {key: value for key, value in found.items() if value is not None and key.startswith(prefix)}

    def cache(self, key: bytes, value: bytes | None) -> None:
        """Set a cached value with the next commit, so that a cache never speaks of content that is not stored."""
        self._cache[key] = value

    def clear_cache(self) -> None:
        """Drop every cached value with the next commit."""
        self._cache |= dict.fromkeys(self.store.index.ask(Index.cache_keys))

    def shrink_index(self) -> None:
        """Give back the index's unused room, and leave no trace in it of what was removed."""
        self.store.index.ask(Index.shrink)

    def distrust(self, frames: Iterable[packs.FrameId]) -> None:
        """Keep new snapshots from relying on these damaged frames."""
        with self.store.errors:
            self.store.index.distrust(frames)

    def commit(self, *changes: Record) -> None:
        """Store everything put so far, and these records, all or nothing."""
        assert not self._promised
        first = self.store.revision() + 1
        numbered = [(number, records.encode(record)) for number, record in enumerate(changes, first)]
        self._seal(numbered, self._cache)
        self._cache = {}

    def put_again(self, object_id: bytes, kind: ObjectKind, data: bytes, *, metadata: bool = False) -> None:
        self._put(object_id, kind, data, metadata=metadata, again=True)

    def commit_again(self, numbered: list[tuple[int, bytes]]) -> None:
        """Store records again under their old numbers, so that whatever has replaced one meanwhile still wins."""
        self._seal(numbered, {})

    def abandon(self) -> None:
        if self._pack:
            try:
                self._pack.discard()
            except OSError as error:  # must not hide why we are giving up; the next writer sweeps it away
                record_failure("An unfinished pack could not be removed", error)

    def _put(
        self, object_id: bytes, kind: ObjectKind, data: Piece, *, metadata: bool = False, again: bool = False
    ) -> bool:
        if self._has(object_id, kind, again):
            return False
        with self.store.errors:
            self._pack_for(len(data)).add(object_id, kind, data, metadata=metadata)
        self._unsealed.add((object_id, kind))
        self._id_filter.add((object_id,))
        return True

    def _has(self, object_id: bytes, kind: ObjectKind, again: bool = False) -> bool:
        if (object_id, kind) in self._unsealed or (kind is _DATA and object_id in self._promised):
            return True
        on_trust = not (again or self.store_again)
        return on_trust and self._id_filter.may_be_stored(object_id) and self.store.has(object_id, kind)

    def _pack_for(self, size: int) -> PackWriter:
        """The pack to add so many bytes to."""
        if self._pack and (self._pack.size > _PACK_BYTES or len(self._unsealed) > _PACK_OBJECTS):
            self._seal([], {})
        self._unchecked_bytes += size
        if self.spares_disk and self._unchecked_bytes > free_space.CHECK_EVERY:
            self._unchecked_bytes = 0
            free_space.require_margin(self.store.path)
        return self._open_pack()

    def _put_tree(self, tree_id: bytes, data: bytes) -> None:
        # One unreadable tree would hide a whole subfolder, so no stored one is taken on trust.
        is_lost = tree_id not in self._read_trees and not (
            self._id_filter.may_be_stored(tree_id) and self.store.reads_back(tree_id)
        )
        self._put(tree_id, ObjectKind.DATA, data, metadata=True, again=is_lost)
        if (tree_id, ObjectKind.DATA) in self._unsealed or tree_id in self._promised:
            self._unsealed_trees[tree_id] = data

    def _tree_bytes(self, tree_id: bytes) -> bytes:
        data = self._unsealed_trees.get(tree_id) or self.store.data(tree_id)
        self._read_trees.add(tree_id)
        return data

    def _open_pack(self) -> PackWriter:
        self._pack = self._pack or PackWriter(self.store.pack_folder, self._helpers)
        return self._pack

    def _seal(self, numbered: list[tuple[int, bytes]], cache: dict[bytes, bytes | None]) -> None:
        with self.store.errors:
            sealed = []
            if self._pack or numbered:
                pack = self._open_pack()
                table = pack.seal(numbered)
                sealed.append((pack.name, pack.size, table))
            if sealed or cache:
                self.store.index.current.add(sealed, cache)
        self._pack = None
        self._unsealed.clear()
        self._unsealed_trees.clear()


def _feed(update: Callable[[Piece], None], chunks: list[memoryview]) -> None:
    for chunk in chunks:
        update(chunk)


@contextmanager
def writing(store: Store, progress: Progress, *, routine: bool = False) -> Iterator[Writer]:
    """Wait for the write lock, catch the index up, and give a `Writer`.

    A `routine` change is one of many small ones. It need not list every pack to learn that none has come or gone.
    """

    def keep_waiting() -> None:
        progress.waiting = True
        progress.stop_if_cancelled()

    lock = store.lock()
    try:
        with store.errors:
            try:
                lock.acquire(keep_waiting)
            finally:  # the lock's file moves with the history
                store.require_in_place(waited=progress.waiting)
            progress.waiting = False
            store.index.catch_up(routine=routine)
        store.forget_frames()
        with ThreadPoolExecutor(_HELPERS, "compress", priority.handed_down()) as helpers:
            writer = Writer(store, helpers)
            try:
                yield writer
            finally:
                writer.abandon()
        if routine:
            store.index.note_caught_up()
    finally:
        lock.release()
