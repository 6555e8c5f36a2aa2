"""Reading one history on disk. Readers take no lock, and `writer` is the only way to change it."""

import hashlib
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import TypeVar, cast

from timemachine.errors import Damaged, NewerFormat, StorageFailed
from timemachine.model import Branch, Snapshot
from timemachine.store import lock_files, pack_folder, packs, records
from timemachine.store.damage_flags import DamageFlags
from timemachine.store.index.index import Index
from timemachine.store.index.sync import SyncedIndex
from timemachine.store.packs import Location, ObjectKind
from timemachine.store.records import Record, Removal, Retirement, damaged
from timemachine.store.trees import Trees, scratch_trees
from timemachine.system import durable, places
from timemachine.system.durable import StorageErrors
from timemachine.system.language import _
from timemachine.system.locks import Lock

FORMAT = 1
LEAVING = "leaving"
_FORMAT_PREFIX = "Folder Time Machine history, format "

R = TypeVar("R", bound=Record)


class Store:
    """Reads one history's packs through its index. Safe to share between threads."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.pack_folder = path / "packs"
        self.errors = StorageErrors(path)
        self.damage = DamageFlags(path)
        self.index = SyncedIndex(path, self.pack_folder, self.damage)
        self._frame = lru_cache(maxsize=16)(self._read_frame)
        self.trees = self.scratch_trees()
        with self.errors:
            self._check_format()
            self.index.open()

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
        self.index.close()

    def lock(self) -> Lock:
        return Lock(self.path / lock_files.WRITE)

    def scratch_trees(self) -> Trees:
        return scratch_trees(self.data)

    # Records

    def revision(self) -> int:
        """A number that grows with every change to the history."""
        self.index.return_to_disk()
        return self.index.ask(Index.last_record_number)

    def record(self, record_type: type[R], key: str = "") -> R | None:
        found = self._select(record_type, "key = ?", key)
        return found[0] if found else None

    def records_of(self, record_type: type[R]) -> list[R]:
        """Every record of a type, in the order in which they were last written."""
        return self._select(record_type, "1 ORDER BY number")

    def branches(self) -> list[Branch]:
        return self.records_of(Branch)

    def snapshots(self, limit: int = -1) -> list[Snapshot]:
        """The snapshots of every branch, newest first."""
        return self._snapshots("sequence IS NOT NULL ORDER BY sequence DESC LIMIT ?", limit)

    def snapshots_on(self, branch: str, up_to: int = 2**62, limit: int = -1) -> list[Snapshot]:
        """One branch's own snapshots up to a sequence number, newest first."""
        return self._snapshots(
            "branch = ? AND sequence <= ? ORDER BY sequence DESC LIMIT ?", branch, up_to, limit
        )

    def oldest_on(self, branch: str, after: int = -1) -> Snapshot | None:
        """Of one branch's own snapshots after a sequence number."""
        found = self._snapshots("branch = ? AND sequence > ? ORDER BY sequence LIMIT 1", branch, after)
        return next(iter(found), None)

    def snapshots_since(self, revision: int) -> list[Snapshot]:
        """The snapshots that were made or altered after that revision."""
        return self._snapshots("number > ? AND sequence IS NOT NULL", revision)

    def removed_since(self, revision: int) -> set[str]:
        found = self.index.ask(lambda index: index.select("number > ? AND sequence IS NULL", revision))
        return {record.id for record in found if isinstance(record, Removal)}

    def was_removed(self, snapshot_id: str) -> bool:
        key = records.key_of(Removal(snapshot_id))
        return self.index.ask(lambda index: index.select("type = ? AND key = ?", *key)) == [
            Removal(snapshot_id)
        ]

    def checkpoints(self) -> list[Snapshot]:
        return self._snapshots("name IS NOT NULL")

    def snapshots_starting(self, prefix: str, limit: int) -> list[Snapshot]:
        return self._select(
            Snapshot, "key >= ? AND key < ? AND sequence IS NOT NULL LIMIT ?", prefix, prefix + "~", limit
        )

    def _snapshots(self, condition: str, *arguments: object) -> list[Snapshot]:
        self.index.return_to_disk()
        return cast(list[Snapshot], self.index.ask(lambda index: index.select(condition, *arguments)))

    def _select(self, record_type: type[R], condition: str, *arguments: object) -> list[R]:
        self.index.return_to_disk()
        tag = records.type_of(record_type)
        found = self.index.ask(lambda index: index.select(f"type = ? AND {condition}", tag, *arguments))
        return [record for record in found if isinstance(record, record_type)]

    def cached(self, key: bytes) -> bytes | None:
        return self.index.ask(lambda index: index.cached(key))

    def cached_under(self, prefix: bytes) -> dict[bytes, bytes]:
        return self.index.ask(lambda index: index.cached_under(prefix))

    def stored_bytes(self) -> int:
        return self.index.ask(Index.stored_bytes)

    # Content

    def has(self, object_id: bytes, kind: ObjectKind) -> bool:
        """Whether the object is stored in a frame that is not known to be damaged."""
        return not self.index.met_damage.issuperset(
            self.index.ask(lambda index: index.trusted_frames(object_id, kind))
        )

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
        """The bytes of each stored copy of the object that matches its id."""
        for where in self.index.ask(lambda index: index.locate(object_id, kind)):
            try:
                with self.errors:
                    data = where.cut_from(self.frame(where))
            except Damaged:  # there may be another copy; the caller reports it if not
                data = None
            if data is not None and packs.is_right(object_id, kind, data):
                yield data
            elif where not in self.index.ask(lambda index: index.locate(object_id, kind)):
                yield from self._copies(object_id, kind)  # compaction has moved it meanwhile
                return
            else:
                self.index.note_met_damage(where.frame)

    def _read_frame(self, pack: str, frame_start: int, stored_size: int, plain_size: int) -> bytes:
        return packs.read_frame(self.pack_folder, Location(pack, frame_start, stored_size, plain_size, 0, 0))

    # Packs

    def pack_names(self) -> list[str]:
        """The packs that the index knows, oldest first."""
        return list(self.index.ask(Index.packs))

    def damaged_packs(self) -> set[str]:
        """The packs that are known to hold a frame that does not read back."""
        return {pack for pack, _start in self.index.ask(Index.bad_frames)}

    def retired_packs(self) -> set[str]:
        """The packs that compaction has replaced."""
        return {name for retirement in self.records_of(Retirement) for name in retirement.packs}

    def has_set_aside_packs(self) -> bool:
        """Whether a repair has kept a broken pack under another name."""
        with self.errors:
            return any(self.pack_folder.glob("*" + packs.SET_ASIDE_SUFFIX))

    def read_pack(self, name: str) -> bytes:
        """A whole pack as it is on disk, or nothing if it is gone."""
        with self.errors:
            return pack_folder.read_pack(packs.path_of(self.pack_folder, name))

    def has_record(self, number: int, data: bytes) -> bool:
        """Whether the history has this stored record, or a later one that replaces it."""
        key = records.key_of(records.decode(data))
        return bool(
            self.index.ask(lambda index: index.select("type = ? AND key = ? AND number >= ?", *key, number))
        )

    # The history as a whole

    def catch_up_if_free(self) -> bool:
        """Take in what a writer that died left behind, unless another writer is at work. Never waits."""
        return self.index.catch_up_if_free()

    def require_in_place(self, *, waited: bool) -> None:
        """Raise if the history is gone: a writer may have waited for the lock while it was moved or deleted."""
        if (self.path / LEAVING).exists() or (waited and not self.path.exists()):
            raise StorageFailed(_("The history has just been moved or deleted. Try again."))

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
