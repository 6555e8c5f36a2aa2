"""One history on disk, for reading. Readers take no lock; `writer` is the only way to change it."""

import hashlib
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress
from functools import lru_cache
from pathlib import Path
from types import TracebackType
from typing import TypeVar, cast

from timemachine.errors import Damaged, NewerFormat, StorageFailed
from timemachine.model import Branch, Snapshot
from timemachine.store import packs, records
from timemachine.store.damage_flags import DamageFlags
from timemachine.store.index import sync
from timemachine.store.index.database import IndexDamaged
from timemachine.store.index.index import Index
from timemachine.store.packs import FrameId, Location, ObjectKind
from timemachine.store.records import Record, Removal, damaged
from timemachine.store.trees import Trees, scratch_trees
from timemachine.system import durable, files, places
from timemachine.system.display import printable
from timemachine.system.language import _
from timemachine.system.locks import Lock
from timemachine.system.log import record_failure

FORMAT = 1
LEAVING = "leaving"
_PACKS_SAMPLED = 100
_FORMAT_PREFIX = "Folder Time Machine history, format "

T = TypeVar("T")
R = TypeVar("R", bound=Record)


class StorageErrors:
    """Turns the system's errors into ours, so that none is ever blamed on a user's file."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def __enter__(self) -> None:
        pass

    def __exit__(self, _type: object, error: BaseException | None, _trace: TracebackType | None) -> None:
        if isinstance(error, OSError | sqlite3.Error):
            raise StorageFailed(
                _(
                    "The history in {place} could not be used ({cause}). "
                    "Check that its drive is connected, has free space and can be written to, then try again."
                ).format(place=printable(str(self._path)), cause=files.explain(error))
            ) from error


class Store:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.pack_folder = path / "packs"
        self.errors = StorageErrors(path)
        self.condition = DamageFlags(path)
        self.index = self._index_on_disk = Index(path / "index.sqlite")
        self._frame = lru_cache(maxsize=16)(self._read_frame)
        self._met_damage: set[FrameId] = set()  # by readers; the next writer puts it in the index
        self._seal = sync.PackFolderStamp(self.pack_folder)
        self._sealed_at = 0  # the revision
        self.trees = self.scratch_trees()
        with self.errors:
            self._check_format()
            if not self._open_index():
                self.index = self._index_from_packs()

    @classmethod
    def create(cls, path: Path) -> "Store":
        with StorageErrors(path):
            places.make_private(path)
            places.make_private(path / "packs")
            durable.write_atomically(path / "format", f"{_FORMAT_PREFIX}{FORMAT}\n".encode())
            for folder in (path.parent, path.parent.parent):
                durable.flush_folder(folder)
        return cls(path)

    def close(self) -> None:
        self._index_on_disk.close()

    def lock(self) -> Lock:
        return Lock(self.path / "write.lock")

    def scratch_trees(self) -> Trees:
        return scratch_trees(self.data)

    def ask(self, question: Callable[[Index], T]) -> T:
        """A damaged index is rebuilt on the spot, unless a writer is at work."""
        with self.errors:
            try:
                return question(self.index)
            except IndexDamaged:
                if not self.catch_up_if_free():
                    raise
            return question(self.index)

    # Records

    def revision(self) -> int:
        """Grows with every change."""
        self._return_to_disk()
        return self.ask(Index.last_record_number)

    def record(self, record_type: type[R], key: str = "") -> R | None:
        found = self._select(record_type, "key = ?", key)
        return found[0] if found else None

    def records_of(self, record_type: type[R]) -> list[R]:
        """In the order in which they were last written."""
        return self._select(record_type, "1 ORDER BY number")

    def branches(self) -> list[Branch]:
        return self.records_of(Branch)

    def snapshots(self, limit: int = -1) -> list[Snapshot]:
        """Newest first, like the next."""
        return self._snapshots("sequence IS NOT NULL ORDER BY sequence DESC LIMIT ?", limit)

    def snapshots_on(self, branch: str, up_to: int = 2**62, limit: int = -1) -> list[Snapshot]:
        return self._snapshots(
            "branch = ? AND sequence <= ? ORDER BY sequence DESC LIMIT ?", branch, up_to, limit
        )

    def snapshots_since(self, revision: int) -> list[Snapshot]:
        """Those made or altered since then."""
        return self._snapshots("number > ? AND sequence IS NOT NULL", revision)

    def removed_since(self, revision: int) -> set[str]:
        found = self.ask(lambda index: index.select("number > ? AND sequence IS NULL", revision))
        return {record.id for record in found if isinstance(record, Removal)}

    def was_removed(self, snapshot_id: str) -> bool:
        key = records.key_of(Removal(snapshot_id))
        return self.ask(lambda index: index.select("type = ? AND key = ?", *key)) == [Removal(snapshot_id)]

    def checkpoints(self) -> list[Snapshot]:
        return self._snapshots("name IS NOT NULL")

    def snapshots_starting(self, prefix: str, limit: int) -> list[Snapshot]:
        return self._select(
            Snapshot, "key >= ? AND key < ? AND sequence IS NOT NULL LIMIT ?", prefix, prefix + "~", limit
        )

    def _snapshots(self, condition: str, *arguments: object) -> list[Snapshot]:
        self._return_to_disk()
        return cast(list[Snapshot], self.ask(lambda index: index.select(condition, *arguments)))

    def _select(self, record_type: type[R], condition: str, *arguments: object) -> list[R]:
        self._return_to_disk()
        tag = records.type_of(record_type)
        found = self.ask(lambda index: index.select(f"type = ? AND {condition}", tag, *arguments))
        return [record for record in found if isinstance(record, record_type)]

    def cached(self, key: bytes) -> bytes | None:
        return self.ask(lambda index: index.cached(key))

    def cached_under(self, prefix: bytes) -> dict[bytes, bytes]:
        return self.ask(lambda index: index.cached_under(prefix))

    def stored_bytes(self) -> int:
        return self.ask(Index.stored_bytes)

    # Content

    def has(self, object_id: bytes, kind: ObjectKind) -> bool:
        """Whether there is a copy that nothing speaks against."""
        return not self._met_damage.issuperset(self.ask(lambda index: index.trusted_frames(object_id, kind)))

    def data(self, object_id: bytes) -> bytes:
        for data in self._copies(object_id, ObjectKind.DATA):
            return data
        raise damaged()

    def read(self, file_id: bytes) -> Iterator[bytes]:
        """A file, in pieces. They are only known to be right once the iteration ends without an error."""
        for data in self._copies(file_id, ObjectKind.DATA):
            yield data
            return
        # A file that was stored again may have been cut differently, and only one way may be whole.
        ways = [packs.chunks_in(each) for each in self.chunk_lists(file_id)] or [[file_id]]
        whole = hashlib.sha256()
        for chunk_id in next((way for way in ways[:-1] if all(map(self.reads_back, way))), ways[-1]):
            chunk = self.data(chunk_id)
            whole.update(chunk)
            yield chunk
        if whole.digest() != file_id:
            raise damaged()

    def chunk_lists(self, file_id: bytes) -> list[bytes]:
        return list(dict.fromkeys(self._copies(file_id, ObjectKind.CHUNK_LIST)))

    def reads_back(self, object_id: bytes) -> bool:
        return next(self._copies(object_id, ObjectKind.DATA), None) is not None

    def frame(self, where: Location) -> bytes:
        return self._frame(where.pack, where.frame_start, where.stored_size, where.plain_size)

    def forget_frames(self) -> None:
        """Make the next reads come from the disk."""
        self._frame.cache_clear()

    def _copies(self, object_id: bytes, kind: ObjectKind) -> Iterator[bytes]:
        """Those that are right."""
        for where in self.ask(lambda index: index.locate(object_id, kind)):
            try:
                with self.errors:
                    data = where.cut_from(self.frame(where))
            except Damaged:  # there may be another copy; the caller reports it if not
                data = None
            if data is not None and packs.is_right(object_id, kind, data):
                yield data
            elif where not in self.ask(lambda index: index.locate(object_id, kind)):
                yield from self._copies(object_id, kind)  # compaction has moved it meanwhile
                return
            elif where.frame not in self._met_damage and where.frame not in self.ask(Index.bad_frames):
                self._met_damage.add(where.frame)
                self.condition.note_damage()

    def _read_frame(self, pack: str, frame_start: int, stored_size: int, plain_size: int) -> bytes:
        return packs.read_frame(self.pack_folder, Location(pack, frame_start, stored_size, plain_size, 0, 0))

    # Keeping the index true

    def require_in_place(self, *, waited: bool) -> None:
        """A writer may have waited for the lock while the history was being moved or deleted."""
        if (self.path / LEAVING).exists() or (waited and not self.path.exists()):
            raise StorageFailed(_("The history has just been moved or deleted. Try again."))

    def catch_up(self, *, routine: bool = False) -> None:
        """Make the index agree with the packs on disk. The caller holds the lock, as for the next three."""
        try:
            is_sealed = self._seal.open()
            if self._index_on_disk.is_usable():
                if not (routine and is_sealed and self._is_as_we_left_it()):
                    self._catch_up()
                return
        except IndexDamaged as error:
            record_failure(f"The index in {self.path} is damaged, and is rebuilt", error)
        self.rebuild_index()
        self._catch_up()

    def note_caught_up(self) -> None:
        with suppress(OSError, sqlite3.Error, IndexDamaged):  # the change is made; the next writer meets this
            self._sealed_at = self._index_on_disk.last_record_number()
            self._seal.close()

    def rebuild_index(self) -> None:
        with closing(self._index_from_packs()) as fresh:
            if fresh.packs():
                durable.flush_folder(self.pack_folder)
                self.condition.note_unchecked()  # what the old index knew of damage is gone with it
            self._index_on_disk.become(fresh)
        self.index = self._index_on_disk

    def distrust(self, frames: Iterable[FrameId]) -> None:
        """What these hold is stored again the next time that it is seen."""
        if new := set(frames) - self.index.bad_frames():
            self.index.note_damage({}, new)

    def catch_up_if_free(self) -> bool:
        """For a reader, who does not hold the lock and never waits for it."""
        lock = self.lock()
        try:
            with self.errors:
                if lock.try_acquire():
                    self.catch_up()
                return lock.held
        finally:
            lock.release()

    def _is_as_we_left_it(self) -> bool:
        """Of very many packs, only some have their size checked each time; a full scan checks all."""
        index = self._index_on_disk
        return (
            self.index is index
            and not self._met_damage
            and index.last_record_number() == self._sealed_at
            and sync.are_as_known(self.pack_folder, index.some_packs(_PACKS_SAMPLED))
        )

    def _catch_up(self) -> None:
        index = self.index = self._index_on_disk
        sync.sweep(self.pack_folder, index)
        known, present = index.packs(), sync.list_packs(self.pack_folder)
        soundness = {name: present.get(name) == size for name, (size, _sound) in known.items()}
        if changed := {name: sound for name, sound in soundness.items() if sound != known[name][1]}:
            self.condition.note_damage()
            index.note_damage(changed, ())
        if met := set(self._met_damage):
            self.distrust(met)
            self._met_damage -= met
        if unknown := {name: size for name, size in present.items() if name not in known}:
            durable.flush_folder(self.pack_folder)  # their writer may have died before it did
            if sync.read_in(self.pack_folder, index, unknown):
                self.condition.note_damage()

    def _open_index(self) -> bool:
        """If it cannot be, one in memory stands in: files must come back even from a full or read-only disk."""
        try:
            return self.index.is_usable() or self.catch_up_if_free()
        except (OSError, sqlite3.Error, StorageFailed) as error:
            record_failure(f"The index in {self.path} cannot be opened", error)
            return False

    def _return_to_disk(self) -> None:
        if self.index is not self._index_on_disk:
            with suppress(OSError, sqlite3.Error):  # the same failure, logged when we opened
                if self._index_on_disk.is_usable():
                    self.index = self._index_on_disk

    def _index_from_packs(self) -> Index:
        index = Index(None)
        sync.read_in(self.pack_folder, index, sync.list_packs(self.pack_folder))
        return index

    def _check_format(self) -> None:
        try:
            with (self.path / "format").open("rb") as file:
                text = file.read(200).decode("ascii", "replace").strip()
        except FileNotFoundError as error:
            if self.pack_folder.is_dir():
                raise damaged() from error
            raise
        number = text.removeprefix(_FORMAT_PREFIX)
        # A marker that is merely garbled does not lock the user out: each pack states its own format too.
        if number.isdigit() and int(number) > FORMAT:
            raise NewerFormat(
                _("This history was made by a newer Folder Time Machine. Update the app to open it.")
            )
