"""One history on disk, for reading. Readers take no lock; `writer` is the only way to change it."""

import hashlib
import os
import sqlite3
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from types import TracebackType
from typing import TypeVar, cast

from timemachine.errors import Damaged, NewerFormat, StorageFailed
from timemachine.model import Branch, Snapshot
from timemachine.store import packs, records
from timemachine.store.index import Index
from timemachine.store.packs import ObjectKind
from timemachine.store.records import Record, damaged
from timemachine.store.trees import Trees, scratch_trees
from timemachine.system import durable, files, places
from timemachine.system.display import printable
from timemachine.system.language import _
from timemachine.system.locks import Lock
from timemachine.system.log import record_failure

FORMAT = 1
ID_BYTES = 32
_FORMAT_PREFIX = "Folder Time Machine history, format "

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
        self.index = Index(path / "index.sqlite")
        self._frame = lru_cache(maxsize=24)(self._read_frame)
        self.trees = self.scratch_trees()
        with self.errors:
            self._check_format()
            if not self.index.is_usable():
                with self.lock():
                    self.catch_up()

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
        return Lock(self.path / "write.lock")

    def scratch_trees(self) -> Trees:
        return scratch_trees(self.data)

    # Records

    def revision(self) -> int:
        """Grows with every change."""
        with self.errors:
            return self.index.last_record_number()

    def record(self, record_type: type[R], key: str = "") -> R | None:
        found = self._select(record_type, "key = ?", key)
        return found[0] if found else None

    def branches(self) -> list[Branch]:
        return self._select(Branch, "1 ORDER BY number")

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

    def checkpoints(self) -> list[Snapshot]:
        return self._snapshots("name IS NOT NULL")

    def snapshots_starting(self, prefix: str, limit: int) -> list[Snapshot]:
        return self._select(Snapshot, "key >= ? AND key < ? LIMIT ?", prefix, prefix + "~", limit)

    def _snapshots(self, condition: str, *arguments: object) -> list[Snapshot]:
        with self.errors:
            return cast(list[Snapshot], self.index.select(condition, *arguments))

    def _select(self, record_type: type[R], condition: str, *arguments: object) -> list[R]:
        with self.errors:
            found = self.index.select(f"type = ? AND {condition}", records.type_of(record_type), *arguments)
        return cast(list[R], found)

    def cached(self, key: bytes) -> bytes | None:
        with self.errors:
            return self.index.cached(key)

    def stored_bytes(self) -> int:
        with self.errors:
            return self.index.stored_bytes()

    # Content

    def data(self, object_id: bytes) -> bytes:
        for data in self._copies(object_id, ObjectKind.DATA):
            if hashlib.sha256(data).digest() == object_id:
                return data
        raise damaged()

    def read(self, file_id: bytes) -> Iterator[bytes]:
        """A file, in pieces. They are only known to be right once the iteration ends without an error."""
        chunk_list = next(self._copies(file_id, ObjectKind.CHUNK_LIST), None)
        if chunk_list is None:
            yield self.data(file_id)
            return
        whole = hashlib.sha256()
        for start in range(0, len(chunk_list), ID_BYTES):
            chunk = self.data(chunk_list[start : start + ID_BYTES])
            whole.update(chunk)
            yield chunk
        if whole.digest() != file_id:
            raise damaged()

    def forget_frames(self) -> None:
        """Make the next reads come from the disk."""
        self._frame.cache_clear()

    def _copies(self, object_id: bytes, kind: ObjectKind) -> Iterator[bytes]:
        with self.errors:
            for where in self.index.locate(object_id, kind):
                try:
                    frame = self._frame(where.pack, where.frame_start, where.stored_size, where.plain_size)
                except Damaged:  # there may be another copy; the caller reports it if not
                    continue
                yield frame[where.start : where.start + where.size]

    def _read_frame(self, pack: str, frame_start: int, stored_size: int, plain_size: int) -> bytes:
        return packs.read_frame(
            self.pack_folder / (pack + packs.SUFFIX), frame_start, stored_size, plain_size
        )

    # Keeping the index true

    def catch_up(self) -> None:
        """Make the index agree with the packs on disk. The caller holds the lock."""
        rebuilding = not self.index.is_usable()
        if rebuilding:
            self.index.start_afresh()
        known = self.index.packs()
        present = self._sweep_and_list_packs()
        soundness = {name: present.get(name) == size for name, (size, _sound) in known.items()}
        if changed := {name: sound for name, sound in soundness.items() if sound != known[name][1]}:
            self.index.set_sound(changed)
        for name in present.keys() - known.keys():
            try:
                table = packs.read_table(self.pack_folder / (name + packs.SUFFIX))
                # Its writer may have died before it flushed the folder.
                durable.flush_folder(self.pack_folder)
                self.index.add([(name, present[name], table)], {})
            except Damaged as error:
                record_failure(f"Pack {name} in {self.path} cannot be read", error)
        if rebuilding:
            self.index.mark_complete()

    def _sweep_and_list_packs(self) -> dict[str, int]:
        sizes = {}
        for item in list(os.scandir(self.pack_folder)):
            if item.name.endswith(packs.UNFINISHED_SUFFIX):
                os.unlink(item.path)
            elif item.name.endswith(packs.SUFFIX):
                sizes[item.name.removesuffix(packs.SUFFIX)] = item.stat().st_size
        return sizes

    def _check_format(self) -> None:
        text = (self.path / "format").read_bytes()[:200].decode("ascii", "replace").strip()
        number = text.removeprefix(_FORMAT_PREFIX)
        # A marker that is merely garbled does not lock the user out: each pack states its own format too.
        if number.isdigit() and int(number) > FORMAT:
            raise NewerFormat(
                _("This history was made by a newer Folder Time Machine. Update the app to open it.")
            )
