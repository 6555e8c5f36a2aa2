"""Dropping the names and text that no snapshot has any more."""

import sqlite3
import zlib

from timemachine.search import tokens
from timemachine.system import files


def drop_unused(database: sqlite3.Connection) -> None:
    """The caller holds a transaction."""
    run = database.execute
    run("DELETE FROM contents WHERE NOT EXISTS (SELECT 1 FROM events WHERE content = contents.id)")
    run("UPDATE contents SET path = (SELECT path FROM events WHERE content = contents.id LIMIT 1)")
    run("DELETE FROM uses WHERE content NOT IN (SELECT id FROM contents)")
    unused = "FROM passages WHERE NOT EXISTS (SELECT 1 FROM uses WHERE passage = passages.id)"
    for number, text in run(f"SELECT id, text {unused}").fetchall():
        _unindex(database, "passage_words", number, zlib.decompress(text).decode())
    run(f"DELETE {unused}")
    unused = "FROM paths WHERE NOT EXISTS (SELECT 1 FROM events WHERE events.path = paths.id)"
    for number, path in run(f"SELECT id, path {unused}").fetchall():
        _unindex(database, "path_words", number, files.decode_name(path))
    run(f"DELETE {unused}")


def _unindex(database: sqlite3.Connection, table: str, number: int, text: str) -> None:
    """The index keeps no copy of the text, so it has to be told what the words were."""
    statement = f"INSERT INTO {table} ({table}, rowid, words) VALUES ('delete', ?, ?)"
    database.execute(statement, (number, " ".join(tokens.tokens(text))))
