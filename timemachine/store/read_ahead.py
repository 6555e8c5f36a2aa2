"""Reading very many objects: in the order of the packs, and asking the index for hundreds at once."""

import hashlib
from collections.abc import Collection, Generator, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby

from timemachine.errors import Damaged
from timemachine.store.packs import Location, read_frame
from timemachine.store.store import Store
from timemachine.system.processes import priority

_SORTED_TOGETHER = 5000
_UNPACKED_TOGETHER = 2 * 1024 * 1024

_Copy = tuple[bytes, Location]


def read_files(store: Store, file_ids: Sequence[bytes]) -> Generator[tuple[int, Iterable[bytes]], None, None]:
    """Each file's place in `file_ids`, with what `Store.read` gives for it. They come in any order."""
    for start in range(0, len(file_ids), _SORTED_TOGETHER):
        places: dict[bytes, list[int]] = {}
        for place, file_id in enumerate(file_ids[start : start + _SORTED_TOGETHER], start):
            places.setdefault(file_id, []).append(place)
        for file_id, data in _those_right(store, places):
            for place in places.pop(file_id):
                yield place, (data,)
        for file_id, remaining in places.items():
            for place in remaining:
                yield place, store.read(file_id)


def read_all(store: Store, object_ids: Collection[bytes]) -> Iterator[bytes]:
    """The bytes of these trees or chunks, in any order."""
    remaining = set(object_ids)
    for object_id, data in _those_right(store, object_ids):
        remaining.remove(object_id)
        yield data
    yield from map(store.data, remaining)


def _those_right(store: Store, object_ids: Collection[bytes]) -> Iterator[tuple[bytes, bytes]]:
    """The objects that read back right at the first try. One batch is unpacked while the last is in use."""
    found = store.index.ask(lambda index: index.locate_data(list(object_ids)))
    batches = _batches(sorted(found.items(), key=lambda copy: copy[1].frame))
    ready = _unpack(store, next(batches))
    with ThreadPoolExecutor(1, "read ahead", priority.handed_down()) as helper:
        for batch in batches:
            coming = helper.submit(_unpack, store, batch)
            yield from ready
            ready = coming.result()
    yield from ready


def _batches(copies: list[_Copy]) -> Iterator[list[_Copy]]:
    batch, size = list[_Copy](), 0
    for copy in copies:
        if size >= _UNPACKED_TOGETHER and copy[1].frame != batch[-1][1].frame:
            yield batch
            batch, size = [], 0
        batch.append(copy)
        size += copy[1].size
    yield batch


def _unpack(store: Store, copies: list[_Copy]) -> list[tuple[bytes, bytes]]:
    right = []
    for _frame, members in groupby(copies, lambda copy: copy[1].frame):
        frame = None
        for object_id, where in members:
            try:
                frame = frame or read_frame(store.pack_folder, where)
            except (Damaged, OSError):  # the store meets it again, notes it, and tries any other copy
                break
            data = where.cut_from(frame)
            if hashlib.sha256(data).digest() == object_id:
                right.append((object_id, data))
    return right
