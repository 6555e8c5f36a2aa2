"""Mending a history from its second copy, which is only read."""

from collections.abc import Iterator
from contextlib import closing

from timemachine.check.losses import Losses
from timemachine.errors import Damaged
from timemachine.second_copy.destination import CopyDirectory, copy_errors
from timemachine.second_copy.mirror import strays
from timemachine.store import packs
from timemachine.store.index import sync
from timemachine.store.index.index import Index
from timemachine.store.maintenance.audit import Audit
from timemachine.store.pack_folder import Soundness, place_pack, read_pack
from timemachine.store.packs import ObjectKind
from timemachine.store.records import damaged
from timemachine.store.store import Store
from timemachine.store.trees import scratch_trees
from timemachine.store.writer import Writer, writing
from timemachine.system import durable
from timemachine.system.progress import Progress


def bring_back_packs(store: Store, copy: CopyDirectory, found: Audit, progress: Progress) -> int:
    """Swaps damaged and lost packs for whole ones. Returns how many."""
    distrusted = {pack for pack, _start in found.bad_frames | store.ask(Index.bad_frames)}
    with copy_errors(copy.path):
        wanted = copy.pack_sizes().keys() & {*distrusted, *found.broken_packs} | strays(store, copy)
    if not wanted:
        return 0
    count = 0
    with writing(store, progress), store.errors:
        for name in sorted(wanted):
            progress.stop_if_cancelled()
            with copy_errors(copy.path):
                data = read_pack(copy.pack(name))
            if place_pack(data, store.pack_folder, name, Soundness.WHOLE) is Soundness.WHOLE:
                store.condition.unfinished_purge.set()  # lost or damaged, it was passed over by any deletion
                durable.flush_folder(store.pack_folder)
                store.index.forget(name)  # with all that spoke against it; it is read in afresh
                sync.read_in(store.pack_folder, store.index, {name: len(data)})
                (store.pack_folder / (name + packs.SET_ASIDE_SUFFIX)).unlink(missing_ok=True)
                count += 1
    return count


def bring_back_pieces(store: Store, copy: CopyDirectory, found: Audit, progress: Progress) -> int:
    """For when the copy has the bytes in other packs, or in one that is damaged elsewhere. Returns how many."""
    with closing(Index(None)) as index:
        with copy_errors(copy.path):
            sync.read_in(copy.pack_folder, index, copy.pack_sizes())
        with writing(store, progress) as writer:
            fetcher = _Fetcher(writer, copy, index, found.whole)
            losses = Losses(found, scratch_trees(fetcher.data).load, progress)
            for snapshot in losses.snapshots:
                for root in (snapshot.root, *([snapshot.operation.outcome] if snapshot.operation else [])):
                    for _path, entry in losses.within(root):  # which fetches the listings on its way
                        progress.stop_if_cancelled()
                        if not entry.is_folder:
                            fetcher.file(entry.ref)
            writer.commit()
    return fetcher.count


class _Fetcher:
    """Takes only what a snapshot needs, so that nothing which was deleted on purpose returns."""

    def __init__(self, writer: Writer, copy: CopyDirectory, index: Index, whole: set[bytes]) -> None:
        self.count = 0
        self._writer, self._copy, self._index, self._whole = writer, copy, index, whole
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
        for chunk_list in dict.fromkeys((*known, *self._in_copy(file_id, ObjectKind.CHUNK_LIST))):
            missing = dict.fromkeys(each for each in packs.chunks_in(chunk_list) if each not in self._whole)
            if all(self._fetch(chunk_id) is not None for chunk_id in missing):
                if chunk_list not in known:
                    self._writer.put_again(file_id, ObjectKind.CHUNK_LIST, chunk_list)
                    self.count += 1
                return

    def _fetch(self, object_id: bytes) -> bytes | None:
        data = next(self._in_copy(object_id, ObjectKind.DATA), None)
        if data is not None:
            self._writer.put_again(object_id, ObjectKind.DATA, data)
            self.count += 1
        return data

    def _in_copy(self, object_id: bytes, kind: ObjectKind) -> Iterator[bytes]:
        for where in self._index.locate(object_id, kind):
            try:
                with copy_errors(self._copy.path):
                    data = where.cut_from(packs.read_frame(self._copy.pack_folder, where))
            except Damaged:  # there may be another; if not, the check names what stays lost
                continue
            if packs.is_right(object_id, kind, data):
                yield data
