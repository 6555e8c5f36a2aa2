"""The SQLite index of the packs. Everything in it can be rebuilt from them, or is a cache."""

import sqlite3
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from timemachine.model import Snapshot
from timemachine.store import records
from timemachine.store.packs import MAGIC, Location, ObjectKind, Table
from timemachine.store.records import Record

_VERSION = 1
_SCHEMA = """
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
CREATE TABLE cache (key BLOB PRIMARY KEY, value BLOB);
"""
_BUSY_SECONDS = 30


class Index:
    """Usable from any thread; each call borrows a connection of its own."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._idle: list[sqlite3.Connection] = []
        self._mutex = threading.Lock()

    def is_usable(self) -> bool:
        if not self._path.exists():
            return False
        try:
            self.last_record_number()
            return bool(self._one("PRAGMA user_version") == _VERSION)
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorname in ("SQLITE_ERROR", "SQLITE_CORRUPT", "SQLITE_NOTADB"):
                return False
            raise

    def start_afresh(self) -> None:
        """Empty, and not usable until `mark_complete`, so that an interrupted rebuild starts again."""
        self.close()
        for suffix in ("-wal", "-shm", ""):
            self._path.with_name(self._path.name + suffix).unlink(missing_ok=True)
        self._path.touch(0o600)
        with self._connection() as connection:
            connection.execute("PRAGMA journal_mode = WAL")
            connection.executescript(f"BEGIN; {_SCHEMA} COMMIT;")

    def mark_complete(self) -> None:
        self._rows(f"PRAGMA user_version = {_VERSION}")

    def close(self) -> None:
        with self._mutex:
            while self._idle:
                self._idle.pop().close()

    def packs(self) -> dict[str, tuple[int, bool]]:
        """Each pack's size when it was written, and whether it is still believed to be whole."""
        rows = self._rows("SELECT name, size, sound FROM packs")
        return {name: (size, bool(sound)) for name, size, sound in rows}

    def stored_bytes(self) -> int:
        return int(self._one("SELECT total(size) FROM packs"))

    def has(self, object_id: bytes, kind: ObjectKind) -> bool:
        query = "SELECT 1 FROM objects JOIN packs ON pack = number WHERE id = ? AND kind = ? AND sound"
        return bool(self._rows(query, object_id, int(kind)))

    def locate(self, object_id: bytes, kind: ObjectKind) -> list[Location]:
        """Every copy, the most promising first."""
        query = (
            "SELECT name, frame_start, stored_size, plain_size, start, objects.size FROM objects"
            " JOIN packs ON pack = number WHERE id = ? AND kind = ? ORDER BY sound DESC, number DESC"
        )
        return [Location(*row) for row in self._rows(query, object_id, int(kind))]

    def select(self, condition: str, *arguments: object) -> list[Record]:
        rows = self._rows(f"SELECT data FROM records WHERE {condition}", *arguments)
        return [records.decode(data) for (data,) in rows]

    def last_record_number(self) -> int:
        return int(self._one("SELECT max(number) FROM records") or 0)

    def cached(self, key: bytes) -> bytes | None:
        value: bytes | None = self._one("SELECT value FROM cache WHERE key = ?", key)
        return value

    def add(self, packs: Sequence[tuple[str, int, Table]], cache: Mapping[bytes, bytes | None]) -> None:
        with self._transaction() as connection:
            for name, size, table in packs:
                number = connection.execute(
                    "INSERT INTO packs VALUES (NULL, ?, ?, 1)", (name, size)
                ).lastrowid
                connection.executemany(
                    "INSERT OR REPLACE INTO objects VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                    _object_rows(number, table),
                )
                connection.executemany(
                    "INSERT OR REPLACE INTO records SELECT ?1, ?2, ?3, ?4, ?5, ?6, ?7 WHERE NOT EXISTS"
                    " (SELECT 1 FROM records WHERE type = ?1 AND key = ?2 AND number > ?3)",
                    [_record_row(*numbered) for numbered in table.records],
                )
            gone = [(key,) for key, value in cache.items() if value is None]
            connection.executemany("DELETE FROM cache WHERE key = ?", gone)
            kept = [(key, value) for key, value in cache.items() if value is not None]
            connection.executemany("INSERT OR REPLACE INTO cache VALUES (?, ?)", kept)

    def set_sound(self, soundness: Mapping[str, bool]) -> None:
        """The caches go too: they promise that content is stored."""
        with self._transaction() as connection:
            rows = [(sound, name) for name, sound in soundness.items()]
            connection.executemany("UPDATE packs SET sound = ? WHERE name = ?", rows)
            connection.execute("DELETE FROM cache")

    def _one(self, query: str, *arguments: object) -> Any:
        rows = self._rows(query, *arguments)
        return rows[0][0] if rows else None

    def _rows(self, query: str, *arguments: object) -> list[Any]:
        connection = self._borrow()
        try:
            return connection.execute(query, arguments).fetchall()
        finally:
            self._give_back(connection)

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        with self._connection() as connection, connection:
            connection.execute("BEGIN IMMEDIATE")
            yield connection

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        connection = self._borrow()
        try:
            yield connection
        finally:
            self._give_back(connection)

    def _borrow(self) -> sqlite3.Connection:
        with self._mutex:
            if self._idle:
                return self._idle.pop()
        connection = sqlite3.connect(
            self._path, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False
        )
        try:
            connection.executescript("PRAGMA synchronous = FULL; PRAGMA fullfsync = ON")
        except sqlite3.Error:
            connection.close()
            raise
        return connection

    def _give_back(self, connection: sqlite3.Connection) -> None:
        with self._mutex:
            self._idle.append(connection)


def _object_rows(pack: int | None, table: Table) -> Iterator[tuple[object, ...]]:
    frame_start = len(MAGIC)
    for frame in table.frames:
        plain_size = sum(member.size for member in frame.members)
        start = 0
        for member in frame.members:
            yield (
                member.id,
                int(member.kind),
                pack,
                frame_start,
                frame.stored_size,
                plain_size,
                start,
                member.size,
            )
            start += member.size
        frame_start += frame.stored_size


def _record_row(number: int, data: bytes) -> tuple[object, ...]:
    record = records.decode(data)
    columns = (record.sequence, record.branch, record.name) if isinstance(record, Snapshot) else (None,) * 3
    return (*records.key_of(record), number, data, *columns)
