"""The catalogue: the search's SQLite file, its schema and its upkeep. It can always be rebuilt from the history."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import TypeVar

from timemachine.errors import TimeMachineError
from timemachine.history.history import History
from timemachine.search import passages, tokens
from timemachine.store import free_space, lock_files
from timemachine.store.free_space import CATALOGUE_FILE
from timemachine.system import files
from timemachine.system.locks import Lock

T = TypeVar("T")

_VERSION = 7
_BUSY_SECONDS = 60
_CACHE_KB = 8000
_SCHEMA = """
CREATE TABLE progress (revision INTEGER, is_starting_over INTEGER, damaged_at_check TEXT);
INSERT INTO progress VALUES (0, 0, NULL);
CREATE TABLE snapshots (sequence INTEGER PRIMARY KEY, id TEXT UNIQUE, parent TEXT, state BLOB);
CREATE TABLE events (
    id INTEGER PRIMARY KEY, sequence INTEGER, branch TEXT, file INTEGER, path INTEGER,
    kind TEXT, content INTEGER, entry BLOB
);
CREATE INDEX events_by_path ON events (path, branch, sequence);
CREATE INDEX events_by_file ON events (file, sequence);
CREATE INDEX events_by_content ON events (content) WHERE content IS NOT NULL;
CREATE INDEX removals ON events (sequence) WHERE kind = 'removed';
CREATE TABLE paths (id INTEGER PRIMARY KEY, path BLOB UNIQUE);
CREATE VIRTUAL TABLE path_words USING fts5(words, content='', columnsize=0, tokenize='ascii');
CREATE TABLE contents (
    id INTEGER PRIMARY KEY AUTOINCREMENT, ref BLOB UNIQUE, size INTEGER, path INTEGER, is_read INTEGER,
    failures INTEGER DEFAULT 0, retry_at REAL
);
CREATE INDEX failed ON contents (retry_at) WHERE retry_at IS NOT NULL;
CREATE INDEX unread ON contents (id) WHERE NOT is_read;
CREATE TABLE passages (id INTEGER PRIMARY KEY, text BLOB);
CREATE TABLE digests (digest BLOB PRIMARY KEY, passage INTEGER) WITHOUT ROWID;
CREATE VIRTUAL TABLE passage_words USING fts5(words, content='', columnsize=0, detail=none, tokenize='ascii');
INSERT INTO passage_words (passage_words, rank) VALUES ('automerge', 12);
CREATE VIRTUAL TABLE indexed_words USING fts5vocab(passage_words, instance);
CREATE TABLE uses (passage INTEGER, family INTEGER, PRIMARY KEY (passage, family)) WITHOUT ROWID;
CREATE TABLE layouts (content INTEGER PRIMARY KEY, family INTEGER, layout BLOB);
CREATE INDEX layouts_by_family ON layouts (family);
CREATE TABLE extracts (content INTEGER PRIMARY KEY, data BLOB);
"""


def with_catalogue(history: History, work: Callable[[sqlite3.Connection], T]) -> T:
    """Run `work` on the catalogue. A damaged one is thrown away, and the work is done again on an empty one."""
    with history.store.errors:
        try:
            with closing(_connect(history)) as database:
                return work(database)
        except sqlite3.DatabaseError as error:
            if not error.sqlite_errorname.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
                raise
        discard(history)
        with closing(_connect(history)) as database:
            return work(database)


def with_catalogue_in_memory(history: History, work: Callable[[sqlite3.Connection], T]) -> T:
    """Run `work` on an empty catalogue that takes no room on the disk, and is not kept."""
    with history.store.errors, closing(sqlite3.connect(":memory:", isolation_level=None)) as database:
        _create(database)
        return work(database)


def discard(history: History) -> None:
    with history.store.errors:
        for suffix in ("-wal", "-shm", ""):
            (history.path / (CATALOGUE_FILE + suffix)).unlink(missing_ok=True)


def shrink(database: sqlite3.Connection) -> None:
    for table in ("path_words", "passage_words"):
        database.execute(f"INSERT INTO {table} ({table}) VALUES ('optimize')")
    database.execute("VACUUM")
    database.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def lock(history: History) -> Lock:
    return Lock(history.path / lock_files.CATALOGUE)


def size_on_disk(history: History) -> int:
    return files.size_or_zero(history.path / CATALOGUE_FILE)


@contextmanager
def transaction(database: sqlite3.Connection) -> Iterator[None]:
    with database:
        database.execute("BEGIN IMMEDIATE")
        yield


@contextmanager
def all_or_nothing(database: sqlite3.Connection) -> Iterator[None]:
    """A part of a transaction that is taken back alone if the history cannot be read."""
    database.execute("SAVEPOINT part")
    try:
        yield
    except TimeMachineError:
        database.execute("ROLLBACK TO part")
        raise
    database.execute("RELEASE part")


def _connect(history: History) -> sqlite3.Connection:
    path = history.path / CATALOGUE_FILE
    free_space.require_room_to_open(path)
    if not path.exists():
        path.touch(0o600)
    database = sqlite3.connect(path, timeout=_BUSY_SECONDS, isolation_level=None)
    try:
        database.executescript(f"PRAGMA synchronous = NORMAL; PRAGMA cache_size = -{_CACHE_KB}")
        if _version(database) != _VERSION:
            with lock(history):
                _create(database)
    except BaseException:
        database.close()
        raise
    return database


def _version(database: sqlite3.Connection) -> int:
    return int(database.execute("PRAGMA user_version").fetchone()[0])


def _create(database: sqlite3.Connection) -> None:
    if (version := _version(database)) == 0:
        database.execute("PRAGMA journal_mode = WAL")
        database.executescript(f"BEGIN; {_SCHEMA} PRAGMA user_version = {_VERSION}; COMMIT;")
    elif version != _VERSION:
        raise _OtherVersion


class _OtherVersion(sqlite3.DatabaseError):
    sqlite_errorname = "SQLITE_NOTADB"


def drop_unused(database: sqlite3.Connection) -> None:
    """Drop the names and text that no snapshot has any more. The caller holds a transaction."""
    run = database.execute
    run("DELETE FROM contents WHERE NOT EXISTS (SELECT 1 FROM events WHERE content = contents.id)")
    run("UPDATE contents SET path = (SELECT path FROM events WHERE content = contents.id LIMIT 1)")
    run("DELETE FROM extracts WHERE content NOT IN (SELECT id FROM contents)")
    passages.drop_unused(database)
    unused = "FROM paths WHERE NOT EXISTS (SELECT 1 FROM events WHERE events.path = paths.id)"
    # A full-text table keeps no copy, and so has to be told what the words were.
    unindex = "INSERT INTO path_words (path_words, rowid, words) VALUES ('delete', ?, ?)"
    for number, path in run(f"SELECT id, path {unused}").fetchall():
        run(unindex, (number, tokens.indexed_name(files.decode_name(path))))
    run(f"DELETE {unused}")
