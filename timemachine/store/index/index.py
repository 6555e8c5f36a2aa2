"""The SQLite index of the packs. Everything in it can be rebuilt from them, or is a cache."""

import os
import zlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from operator import itemgetter
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from timemachine.model import Snapshot
from timemachine.store import records
from timemachine.store.index.database import Database, IndexDamaged
from timemachine.store.packs import FrameId, Location, ObjectKind, PackName, Table, layout
from timemachine.store.records import Record

T = TypeVar("T")

_VERSION = 3
_SCHEMA = f"""
CREATE TABLE packs (number INTEGER PRIMARY KEY, name TEXT UNIQUE, size INTEGER, sound INTEGER);
CREATE TABLE objects (
    id BLOB, kind INTEGER, pack INTEGER,
    frame_start INTEGER, stored_size INTEGER, plain_size INTEGER, start INTEGER, size INTEGER,
    PRIMARY KEY (id, kind, pack)
) WITHOUT ROWID;
CREATE TABLE records (
    type TEXT, key TEXT, number INTEGER, data BLOB,
    sequence INTEGER, branch TEXT, name TEXT,
    PRIMARY KEY (type, key)
);
CREATE INDEX records_by_number ON records (number);
CREATE INDEX snapshots_in_order ON records (sequence) WHERE sequence IS NOT NULL;
CREATE INDEX snapshots_by_branch ON records (branch, sequence) WHERE branch IS NOT NULL;
CREATE INDEX snapshots_by_name ON records (name) WHERE name IS NOT NULL;
CREATE TABLE bad_frames (pack TEXT, start INTEGER, PRIMARY KEY (pack, start)) WITHOUT ROWID;
CREATE TABLE cache (key BLOB PRIMARY KEY, value BLOB) WITHOUT ROWID;
PRAGMA user_version = {_VERSION};
"""
_LOCATION = "name, frame_start, stored_size, plain_size, objects.start, objects.size"
_COPIES = "objects JOIN packs ON objects.pack = number"
_IS_TRUSTED = "sound AND NOT EXISTS (SELECT 1 FROM bad_frames WHERE pack = name AND start = frame_start)"
_CHECKSUM_BYTES = 4
_MOST_ARGUMENTS = 500


class Index:
    """Where each object and record lies in the packs. Any thread may use it, and any call may raise IndexDamaged."""

    def __init__(self, path: Path | None) -> None:
        """Open the index at `path` or, with None, make an empty one in memory."""
        self._database = Database(path)
        self._rows = self._database.rows
        if path is None:
            with self._database.connection() as connection:
                connection.executescript(_SCHEMA)

    def is_usable(self) -> bool:
        try:
            return (
                self._database.may_be_whole()
                and self._one("PRAGMA user_version") == _VERSION
                and self.last_record_number() >= 0
            )
        except IndexDamaged:
            return False

    def verify(self) -> None:
        if self._one("PRAGMA integrity_check(1)") != "ok":
            raise self._database.damage()

    def become(self, other: "Index") -> None:
        self._database.become(other._database)

    def close(self) -> None:
        self._database.close()

    def packs(self) -> dict[str, tuple[int, bool]]:
        """Each pack's size when it was written, and whether it still has that size."""
        return self._pack_rows(self._rows("SELECT name, size, sound FROM packs ORDER BY number"))

    def some_packs(self, count: int) -> dict[str, tuple[int, bool]]:
        """A sample of `packs`: that many in a row, starting anywhere."""
        query = "SELECT name, size, sound FROM packs WHERE number > ? ORDER BY number LIMIT ?"
        first, last = (int(self._one(f"SELECT {end}(number) FROM packs") or 0) for end in ("min", "max"))
        start = first - 1 + int.from_bytes(os.urandom(4)) % max(1, last - first + 1)
        rows = self._rows(query, start, count)
        return self._pack_rows(rows + self._rows(query, 0, count - len(rows)))

    def _pack_rows(self, rows: list[Any]) -> dict[str, tuple[int, bool]]:
        typed = self._typed(rows, list[tuple[PackName, int, int]])
        return {name: (size, bool(sound)) for name, size, sound in typed}

    def stored_bytes(self) -> int:
        return int(self._one("SELECT total(size) FROM packs"))

    def trusted_frames(self, object_id: bytes, kind: ObjectKind) -> list[FrameId]:
        """The frames that hold the object and are not known to be damaged."""
        query = f"SELECT name, frame_start FROM {_COPIES} WHERE id = ? AND kind = ? AND {_IS_TRUSTED}"
        return self._rows(query, object_id, int(kind))

    def locate(self, object_id: bytes, kind: ObjectKind) -> list[Location]:
        """Where every copy of the object lies, the newest first."""
        query = f"SELECT {_LOCATION} FROM {_COPIES} WHERE id = ? AND kind = ? ORDER BY number DESC"
        return self._typed(self._rows(query, object_id, int(kind)), list[Location])

    def locate_data(self, object_ids: Sequence[bytes]) -> dict[bytes, Location]:
        """Where one copy lies of each of these objects that is stored whole."""
        found: dict[bytes, Location] = {}
        for start in range(0, len(object_ids), _MOST_ARGUMENTS):
            some = object_ids[start : start + _MOST_ARGUMENTS]
            query = f"SELECT {_LOCATION}, id FROM {_COPIES} WHERE id IN ({','.join('?' * len(some))}) AND kind = 0"
            rows = self._rows(query, *some)
            found.update(zip((row[-1] for row in rows), self._typed(rows, list[Location]), strict=True))
        return found

    def object_count(self) -> int:
        return int(self._one("SELECT count(*) FROM objects"))

    def id_starts(self, length: int) -> Iterator[bytes]:
        """The first bytes of every object's id."""
        with self._database.connection() as connection:
            for (start,) in connection.execute(
                "SELECT substr(CAST(id AS BLOB), 1, ?) FROM objects", (length,)
            ):
                yield start or b""

    def contents_of(self, pack: str) -> list[tuple[bytes, ObjectKind, Location]]:
        query = f"SELECT id, kind, {_LOCATION} FROM {_COPIES} WHERE name = ? ORDER BY frame_start"
        rows = [(row[0], row[1], row[2:]) for row in self._rows(query, pack)]
        return self._typed(rows, list[tuple[bytes, ObjectKind, Location]])

    def bad_frames(self) -> set[FrameId]:
        return set(self._rows("SELECT pack, start FROM bad_frames"))

    def select(self, condition: str, *arguments: object) -> list[Record]:
        self._database.follow_file()
        rows = self._rows(f"SELECT data FROM records WHERE {condition}", *arguments)
        return [records.decode(self._record_data(data)) for (data,) in rows]

    def numbered_records(self) -> list[tuple[int, bytes]]:
        """Every current record as the packs have it. Raises if a column that it is found by is wrong."""
        found = []
        for row in self._rows("SELECT * FROM records ORDER BY number"):
            found.append((self._typed(row[2], int), self._record_data(row[3])))
            if row != _record_row(*found[-1]):
                raise self._database.damage()
        return found

    def last_record_number(self) -> int:
        self._database.follow_file()
        return self._typed(self._one("SELECT max(number) FROM records") or 0, int)

    def cached(self, key: bytes) -> bytes | None:
        """A cached value. A damaged one counts as none, and the work that it saves is done again."""
        return _unwrapped(self._one("SELECT value FROM cache WHERE key = ?", key))

    def cached_under(self, prefix: bytes) -> dict[bytes, bytes]:
        rows = self._rows(
            "SELECT key, value FROM cache WHERE key >= ? AND key < ?", prefix, prefix + b"\xff" * 64
        )
        return {key: value for key, stored in rows if (value := _unwrapped(stored)) is not None}

    def add(self, packs: Sequence[tuple[str, int, Table]], cache: Mapping[bytes, bytes | None]) -> None:
        with self._database.transaction() as connection:
            for name, size, table in packs:
                number = connection.execute(
                    "INSERT INTO packs VALUES (NULL, ?, ?, 1)", (name, size)
                ).lastrowid
                rows = [
                    (
                        member.id,
                        int(member.kind),
                        number,
                        frame_start,
                        stored_size,
                        plain_size,
                        start,
                        member.size,
                    )
                    for member, frame_start, stored_size, plain_size, start in layout(table)
                ]
                rows.sort(key=itemgetter(0))  # fills the index's pages one after another
                connection.executemany("INSERT OR REPLACE INTO objects VALUES (?, ?, ?, ?, ?, ?, ?, ?)", rows)
                connection.executemany(
                    "INSERT OR REPLACE INTO records SELECT ?1, ?2, ?3, ?4, ?5, ?6, ?7 WHERE NOT EXISTS"
                    " (SELECT 1 FROM records WHERE type = ?1 AND key = ?2 AND number > ?3)",
                    [_record_row(*numbered) for numbered in table.records],
                )
            gone = [(key,) for key, value in cache.items() if value is None]
            connection.executemany("DELETE FROM cache WHERE key = ?", gone)
            kept = sorted((key, _wrapped(value)) for key, value in cache.items() if value is not None)
            connection.executemany("INSERT OR REPLACE INTO cache VALUES (?, ?)", kept)

    def note_damage(self, soundness: Mapping[str, bool], bad_frames: Collection[FrameId]) -> None:
        """Record damaged packs and frames, and drop the caches, which promise that content is stored."""
        with self._database.transaction() as connection:
            rows = [(sound, name) for name, sound in soundness.items()]
            connection.executemany("UPDATE packs SET sound = ? WHERE name = ?", rows)
            connection.executemany("INSERT OR IGNORE INTO bad_frames VALUES (?, ?)", list(bad_frames))
            connection.execute("DELETE FROM cache")

    def forget(self, pack: str) -> None:
        with self._database.transaction() as connection:
            connection.execute(
                "DELETE FROM objects WHERE pack IN (SELECT number FROM packs WHERE name = ?)", (pack,)
            )
            connection.execute("DELETE FROM packs WHERE name = ?", (pack,))
            connection.execute("DELETE FROM bad_frames WHERE pack = ?", (pack,))
            connection.execute("DELETE FROM cache")

    def retire(self, packs: Collection[str]) -> None:
        """Drop packs that compaction has replaced. The caches stay, since nothing that they promise has gone."""
        with self._database.transaction() as connection:
            numbers = [
                number
                for number, name in connection.execute("SELECT number, name FROM packs")
                if name in packs
            ]
            listed = ", ".join(map(str, numbers))
            connection.execute(f"DELETE FROM objects WHERE pack IN ({listed})")
            connection.execute(f"DELETE FROM packs WHERE number IN ({listed})")

    def record_numbers(self) -> set[int]:
        return self._typed([number for (number,) in self._rows("SELECT number FROM records")], set[int])

    def cache_keys(self) -> list[bytes]:
        return self._typed([key for (key,) in self._rows("SELECT key FROM cache")], list[bytes])

    def shrink(self) -> None:
        """Gives back the room of deleted rows, and leaves no trace of them."""
        self._rows("VACUUM")
        self._rows("PRAGMA wal_checkpoint(TRUNCATE)")

    def _one(self, query: str, *arguments: object) -> Any:
        rows = self._rows(query, *arguments)
        return rows[0][0] if rows else None

    def _typed(self, value: object, wanted: type[T]) -> T:
        try:
            return msgspec.convert(value, wanted, builtin_types=(bytes,))
        except msgspec.ValidationError as error:
            raise self._database.damage() from error

    def _record_data(self, stored: object) -> bytes:
        if (data := _unwrapped(stored)) is None:
            raise self._database.damage()
        return data


def _unwrapped(stored: object) -> bytes | None:
    if isinstance(stored, bytes) and _wrapped(data := stored[_CHECKSUM_BYTES:]) == stored:
        return data
    return None


def _wrapped(data: bytes) -> bytes:
    """A value with a checksum. SQLite does not notice a flipped bit, and we would copy it into the next pack."""
    return zlib.crc32(data).to_bytes(_CHECKSUM_BYTES, "little") + data


def _record_row(number: int, data: bytes) -> tuple[object, ...]:
    record = records.decode(data)
    columns = (record.sequence, record.branch, record.name) if isinstance(record, Snapshot) else (None,) * 3
    return (*records.key_of(record), number, _wrapped(data), *columns)
