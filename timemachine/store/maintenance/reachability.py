"""Which stored objects are still needed, and how much room they take."""

from collections.abc import Callable, Iterable

from timemachine.errors import Damaged
from timemachine.model import Entry, EntryKind, join
from timemachine.store import packs
from timemachine.store.packs import Location, ObjectKind
from timemachine.store.records import damaged
from timemachine.store.store import Store
from timemachine.store.trees import Trees
from timemachine.system.progress import Progress

_BYTES_PER_OBJECT = 110  # its lines in the pack's table and in the index


def share_of(where: Location) -> float:
    """The room that an object takes. Objects are compressed together, so each is charged its part of the frame."""
    return where.stored_size * where.size / max(where.plain_size, 1) + _BYTES_PER_OBJECT


class Reachable:
    """The objects that some roots lead to. What cannot be read raises, or what it points to would seem unused."""

    def __init__(self, store: Store, progress: Progress) -> None:
        self.needed: set[bytes] = set()
        self.metadata: set[bytes] = set()
        self.size = 0.0
        self._store = store
        self._progress = progress
        # Kept apart from `needed`: a file may hold the very bytes of a tree, or of another file's chunk.
        self._visited = {kind: set[bytes]() for kind in (EntryKind.FILE, EntryKind.FOLDER)}
        self._trees = Trees(self._read_tree, lambda tree_id, data: None)
        self._losses_are_final = store.damage.losses_are_final()

    def leave_out(self, file_ids: Iterable[bytes]) -> None:
        """Count these versions as not needed, whichever roots lead to them."""
        self._visited[EntryKind.FILE].update(file_ids)

    def add(
        self, entry: Entry, on_file: Callable[[str, Entry, float], object] | None = None, path: str = ""
    ) -> float:
        """Add a root, and return the room of what was not needed before. `on_file` hears of each such version."""
        if entry.kind not in self._visited or entry.ref in self._visited[entry.kind]:
            return 0
        self._progress.stop_if_cancelled()
        before = self.size
        try:
            if entry.is_folder:
                for name, child in self._trees.load(entry).items():
                    self.add(child, on_file, join(path, name))
            else:
                self._add_file(entry.ref)
        except Damaged:
            if not self._losses_are_final:
                raise
        self._visited[entry.kind].add(entry.ref)
        if on_file and not entry.is_folder:
            on_file(path, entry, self.size - before)
        return self.size - before

    def _add_file(self, file_id: bytes) -> None:
        self._progress.files += 1
        self._need(file_id)
        if self._store.index.ask(lambda index: index.locate(file_id, ObjectKind.CHUNK_LIST)):
            if not (lists := self._store.chunk_lists(file_id)):
                raise damaged()
            for stored in lists:
                self.size += len(stored)
                for chunk_id in packs.chunks_in(stored):
                    self._need(chunk_id)

    def _read_tree(self, tree_id: bytes) -> bytes:
        self._need(tree_id)
        self.metadata.add(tree_id)
        return self._store.data(tree_id)

    def _need(self, object_id: bytes) -> None:
        if object_id not in self.needed:
            self.needed.add(object_id)
            if copies := self._store.index.ask(lambda index: index.locate(object_id, ObjectKind.DATA)):
                self.size += share_of(copies[0])
