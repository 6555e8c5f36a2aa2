"""Giving back the room of what is no longer needed, and merging small packs.

A pack is deleted only after all that is needed of it has been written anew, flushed and read back. One that
outlives its retirement, through a crash or a system that will not delete it, is simply a pack again.
"""

import os

from msgspec import Struct

from timemachine.errors import Damaged
from timemachine.store import free_space, packs
from timemachine.store.index.index import Index
from timemachine.store.maintenance.reachability import Reachable, share_of
from timemachine.store.packs import ObjectKind
from timemachine.store.records import Retirement, damaged
from timemachine.store.store import Store
from timemachine.store.writer import Writer
from timemachine.system import durable, files
from timemachine.system.log import record_failure
from timemachine.system.progress import Progress

_SMALL_PACK = 2 * 1024 * 1024
_FEWEST_TO_MERGE = 4
_BATCH_BYTES = 24 * 1024 * 1024
_BATCH_PACKS = 2000


class _Usage(Struct, frozen=True):
    name: str
    size: int
    needed: float
    waste: float


def plan_batches(store: Store, reachable: Reachable, tolerance: float, progress: Progress) -> list[list[str]]:
    """Packs to rewrite together. With a tolerance of 0, any trace of something removed is enough."""
    damaged_packs = {pack for pack, _start in store.index.ask(Index.bad_frames)}
    current = store.index.ask(Index.record_numbers)
    uncounted = {kind: set(reachable.needed) for kind in ObjectKind}  # they share its ids, which saves memory
    usages = []
    for name, (size, sound) in reversed(store.index.ask(Index.packs).items()):
        progress.stop_if_cancelled()
        if sound and name not in damaged_packs:
            try:
                usages.append(_usage(store, name, size, current, uncounted))
            except Damaged:
                store.damage.note_damage()
    usages.reverse()  # oldest first, which lays one file's versions side by side for the compressor
    small = [usage for usage in usages if usage.size < _SMALL_PACK]
    merging = {usage.name for usage in small} if len(small) >= _FEWEST_TO_MERGE else set()
    chosen = [usage for usage in usages if usage.name in merging or usage.waste > tolerance * usage.size]
    with store.errors:
        free = free_space.free_and_total(store.path)[0]
    if free < 2 * _BATCH_BYTES:  # those with the least to copy make room for the others
        chosen.sort(key=lambda usage: usage.needed / usage.size)
    return _batched(chosen, free, must=tolerance == 0)


def _batched(usages: list[_Usage], free: float, *, must: bool) -> list[list[str]]:
    """Group packs so that a batch takes at most half of the room there is by its turn, unless one `must` go."""
    batches: list[list[str]] = []
    copied = freed = 0.0
    for usage in usages:
        if usage.needed > (free + freed) / 2 and not (must and usage.waste):
            continue
        if (
            not batches
            or copied + usage.needed > min(_BATCH_BYTES, free / 2)
            or len(batches[-1]) >= _BATCH_PACKS
        ):
            batches.append([])
            free, copied, freed = free + freed, 0, 0
        batches[-1].append(usage.name)
        copied += usage.needed
        freed += usage.waste
    return batches


def _usage(
    store: Store,
    name: str,
    size: int,
    current: set[int],
    uncounted: dict[ObjectKind, set[bytes]],
) -> _Usage:
    with store.errors:
        table = packs.read_table(packs.path_of(store.pack_folder, name))
    needed = waste = 0.0
    for object_id, kind, where in packs.contents(name, table):
        if object_id in uncounted[kind]:
            uncounted[kind].remove(object_id)
            needed += share_of(where)
        else:
            waste += share_of(where)
    waste += sum(len(data) for number, data in table.records if number not in current)
    return _Usage(name, size, needed, waste)


def rewrite(writer: Writer, names: list[str], reachable: Reachable) -> list[str]:
    """Replace these packs by what is still needed of them, and return those that had to stay.

    `reachable` must cover everything that is stored now.
    """
    store = writer.store
    before = store.index.ask(Index.packs)
    current = store.index.ask(Index.record_numbers)
    leaving, staying, kept_records = list[str](), list[str](), dict[int, bytes]()
    with store.errors:
        for name in (name for name in names if name in before):
            try:
                table = packs.read_table(packs.path_of(store.pack_folder, name))
                _copy_objects(writer, name, table, reachable, set(names))
            except Damaged:  # left for a repair, which may still get something out of it
                store.damage.note_damage()
                staying.append(name)
                continue
            leaving.append(name)
            kept_records.update((number, data) for number, data in table.records if number in current)
        if not leaving:
            return staying
        writer.commit_again(sorted(kept_records.items()))
        for name in store.index.ask(Index.packs).keys() - before.keys():
            _read_back(store, name)
        writer.commit(Retirement(os.urandom(12).hex(), tuple(leaving)))
        store.index.current.retire(leaving)
        for name in leaving:
            try:
                files.remove(packs.path_of(store.pack_folder, name))
            except OSError as error:
                record_failure(f"Pack {name} could not be deleted yet", error)
                staying.append(name)
        durable.flush_folder(store.pack_folder)
    return staying


def _copy_objects(
    writer: Writer, name: str, table: packs.Table, reachable: Reachable, batch: set[str]
) -> None:
    store = writer.store
    for object_id, kind, where in packs.contents(name, table):
        if object_id in reachable.needed and not _is_safe_elsewhere(store, object_id, kind, batch):
            data = where.cut_from(store.frame(where))
            if not packs.is_right(object_id, kind, data):
                raise damaged()
            if kind is ObjectKind.CHUNK_LIST:
                data = _whole_list(store, object_id)
            writer.put_again(
                object_id, kind, data, metadata=kind is not ObjectKind.DATA or object_id in reachable.metadata
            )


def _is_safe_elsewhere(store: Store, object_id: bytes, kind: ObjectKind, batch: set[str]) -> bool:
    if kind is ObjectKind.CHUNK_LIST:
        return False
    for where in store.index.current.locate(object_id, kind):
        try:
            if where.pack not in batch and packs.is_right(
                object_id, kind, where.cut_from(store.frame(where))
            ):
                return True
        except Damaged:  # then it is copied, which mends that
            continue
    return False


def _whole_list(store: Store, file_id: bytes) -> bytes:
    """The file's chunk list whose chunks all read back. One stored again after damage may have several lists."""
    lists = store.chunk_lists(file_id)
    return next((each for each in lists[:-1] if all(map(store.reads_back, packs.chunks_in(each)))), lists[-1])


def _read_back(store: Store, name: str) -> None:
    store.forget_frames()
    table = packs.read_table(packs.path_of(store.pack_folder, name))
    for object_id, kind, where in packs.contents(name, table):
        if not packs.is_right(object_id, kind, where.cut_from(store.frame(where))):
            raise damaged()
