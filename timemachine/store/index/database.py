"""The index's SQLite file: connections for any thread, noticing damage, and replacing it under its readers."""

import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from timemachine.errors import StorageFailed
from timemachine.store import free_space
from timemachine.system import files
from timemachine.system.flag_file import FlagFile
from timemachine.system.language import _

_BUSY_SECONDS = 30
_CACHE_KB = 8000  # for writing: ids are random, so each new pack touches every page of their table
# Our statements are fixed, so "no such table" and a broken constraint mean damage too. None: garbled text.
_DAMAGE = (
    sqlite3.SQLITE_ERROR,
    sqlite3.SQLITE_CORRUPT,
    sqlite3.SQLITE_NOTADB,
    sqlite3.SQLITE_CONSTRAINT,
    None,
)


class IndexDamaged(StorageFailed):
    """The index cannot be trusted. Whoever next takes the write lock rebuilds it."""


class Database:
    """A SQLite file with a pool of connections that any thread may use."""

    def __init__(self, path: Path | None) -> None:
        """With no path it is kept in memory, until `close`."""
        self._path = path
        self._name = str(path) if path else f"file:{os.urandom(8).hex()}?mode=memory&cache=shared"
        self._damaged = FlagFile(path.with_suffix(".damaged")) if path else None
        self._idle: list[sqlite3.Connection] = []
        self._generation = 0
        self._file_id: int | None = None
        self._mutex = threading.Lock()

    def may_be_whole(self) -> bool:
        return self.follow_file() and not (self._damaged and self._damaged.is_set())

    def follow_file(self) -> bool:
        """Let go of a file that was deleted or replaced, or we would never again see what others write."""
        if self._path is None:
            return True
        try:
            file_id = self._path.stat().st_ino
        except FileNotFoundError:
            file_id = None
        if file_id != self._file_id:
            self.close()
            self._file_id = file_id
        return file_id is not None

    def damage(self) -> IndexDamaged:
        if self._damaged:
            self._damaged.set()
            self.close()
        return IndexDamaged(
            _(
                "The history’s list of contents was damaged, but nothing is lost. Try again: it is made anew by itself."
            )
        )

    def rows(self, query: str, *arguments: object) -> list[Any]:
        with self.connection() as connection:
            return connection.execute(query, arguments).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        with self.connection() as connection, connection:
            connection.execute(f"PRAGMA cache_size = -{_CACHE_KB}")
            if self._path and free_space.is_tight(self._path.parent):
                free_space.require_database_room(self._path)
                connection.execute("PRAGMA wal_checkpoint")  # the log then starts over, instead of growing
            connection.execute("BEGIN IMMEDIATE")
            yield connection

    @contextmanager
    def connection(self) -> Iterator[sqlite3.Connection]:
        with self._mutex:
            connection, generation = self._idle.pop() if self._idle else None, self._generation
        try:
            if connection is None and not self.follow_file():
                raise self.damage()
            connection = connection or self._connect()
            yield connection
        except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
            if _is_damage(error):
                raise self.damage() from error
            raise
        finally:
            with self._mutex:
                if connection and generation == self._generation:
                    self._idle.append(connection)
                elif connection:
                    connection.close()

    def become(self, other: "Database") -> None:
        """Take on another database's contents in one step, in place if SQLite can: others may have the file open."""
        assert self._path and self._damaged
        self.close()
        if not (self.follow_file() and self._overwrite_with(other)):
            for suffix in ("-wal", "-shm", ""):
                doomed = self._path.with_name(self._path.name + suffix)
                doomed.unlink(missing_ok=True)
            files.create_new(self._path).close()
            if not self._overwrite_with(other):
                raise self.damage()
        self._damaged.clear()

    def close(self) -> None:
        with self._mutex:
            self._generation += 1
            while self._idle:
                self._idle.pop().close()

    def _overwrite_with(self, other: "Database") -> bool:
        with other.connection() as source:
            try:
                with closing(self._connect()) as target:
                    target.execute("PRAGMA journal_mode = WAL")
                    source.backup(target)
            except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
                # A garbled header can also declare the file read-only.
                if _is_damage(error) or _code(error) == sqlite3.SQLITE_READONLY:
                    return False
                raise
        return True

    def _connect(self) -> sqlite3.Connection:
        if self._path:
            free_space.require_room_to_open(self._path)
        connection = sqlite3.connect(
            self._name,
            timeout=_BUSY_SECONDS,
            isolation_level=None,
            check_same_thread=False,
            uri=not self._path,
        )
        try:
            connection.executescript("PRAGMA synchronous = FULL; PRAGMA fullfsync = ON")
        except BaseException:
            connection.close()
            raise
        return connection


def _code(error: Exception) -> int | None:
    code: int | None = getattr(error, "sqlite_errorcode", None)
    return None if code is None else code & 0xFF


def _is_damage(error: Exception) -> bool:
    return _code(error) in _DAMAGE and not isinstance(error, sqlite3.ProgrammingError)
