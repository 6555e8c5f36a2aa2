"""The catalogue's passages: which words each has, which versions hold it, and how its text is got back.

Each distinct passage is indexed once, without the words' positions. A version's *layout* lists its passages. The way
back from a passage leads only to a *family*, the versions that were first met at one path, so that another version of
a long document adds a layout and not a row for every passage.

A passage's text is kept only if it is dear to get again. Any other is cut out of the version in the history.
"""

import hashlib
import operator
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

import zstandard
from msgspec import msgpack

from timemachine.errors import Damaged
from timemachine.history.history import History
from timemachine.history.versions.text import plain_lines_again
from timemachine.search import tokens
from timemachine.system.log import record_failure

_DIGEST_BYTES = 12
_LONG_TEXT = 16_000
_SMALL_EDIT = 0.1  # of a text's length
_LAYOUT = msgpack.Decoder(tuple[list[int], list[int]])


class Layout(NamedTuple):
    """One content's passages, in their order."""

    content: int
    passages: list[int]
    lengths: list[int]  # empty if the text of all of them is kept


class Text(NamedTuple):
    """A content that has been read."""

    content: int
    family: int
    passages: list[str]
    is_plain: bool  # `plain_lines` gave it, so it is cheap to read again


def add(database: sqlite3.Connection, texts: Iterable[Text]) -> None:
    """The caller holds a transaction."""
    compress = zstandard.ZstdCompressor().compress
    (last,) = database.execute("SELECT coalesce(max(id), 0) FROM passages").fetchone()
    for text in texts:
        encoded = [passage.encode(errors="replace") for passage in text.passages]
        digests = [hashlib.blake2b(each, digest_size=_DIGEST_BYTES).digest() for each in encoded]
        known = _numbers_of(database, digests)
        new = {digest: data for digest, data in zip(digests, encoded, strict=True) if digest not in known}
        numbers = known | {digest: number for number, digest in enumerate(new, last + 1)}
        last += len(new)
        is_kept = not text.is_plain or _is_small_edit(encoded, new.values())
        database.executemany("INSERT INTO digests VALUES (?, ?)", [(each, numbers[each]) for each in new])
        database.executemany(
            "INSERT INTO passages VALUES (?, ?)",
            ((numbers[digest], compress(data) if is_kept else None) for digest, data in new.items()),
        )
        database.executemany(
            "INSERT INTO passage_words (rowid, words) VALUES (?, ?)",
            ((numbers[digest], tokens.distinct_words(data.decode())) for digest, data in new.items()),
        )
        if known and not text.is_plain:  # the plain text that has them too may leave the history
            for digest, data in zip(digests, encoded, strict=True):
                if digest in known and _kept_text(database, known[digest]) is None:
                    database.execute(
                        "UPDATE passages SET text = ? WHERE id = ?", (compress(data), known[digest])
                    )
        database.executemany(
            "INSERT OR IGNORE INTO uses VALUES (?, ?)", [(number, text.family) for number in numbers.values()]
        )
        order = [numbers[digest] for digest in digests]
        steps = list(map(operator.sub, order, [0, *order]))  # mostly 1, which compresses to nothing
        layout = compress(msgpack.encode((steps, list(map(len, text.passages)) if text.is_plain else [])))
        database.execute("INSERT INTO layouts VALUES (?, ?, ?)", (text.content, text.family, layout))


def _numbers_of(database: sqlite3.Connection, digests: list[bytes]) -> dict[bytes, int]:
    numbers: dict[bytes, int] = {}
    for start in range(0, len(digests), 50):
        some = digests[start : start + 50]
        query = f"SELECT digest, passage FROM digests WHERE digest IN ({','.join('?' * len(some))})"
        numbers.update(database.execute(query, some))
    return numbers


def _is_small_edit(whole: list[bytes], new: Iterable[bytes]) -> bool:
    """Then a search would have to read all of each version for the sake of a passage or two."""
    length = sum(map(len, whole))
    return length > _LONG_TEXT and sum(map(len, new)) < length * _SMALL_EDIT


def drop_unused(database: sqlite3.Connection) -> None:
    """Drop the passages that only contents had which are gone. The caller holds a transaction."""
    run = database.execute
    gone = "FROM layouts WHERE content NOT IN (SELECT id FROM contents)"
    doubtful: defaultdict[int, set[int]] = defaultdict(set)
    for family, content, layout in run(f"SELECT family, content, layout {gone}"):
        doubtful[family].update(_unpacked(content, layout).passages)
    run(f"DELETE {gone}")
    for family, numbers in doubtful.items():
        for row in run("SELECT content, layout FROM layouts WHERE family = ?", (family,)):
            numbers.difference_update(_unpacked(*row).passages)
        database.executemany(
            "DELETE FROM uses WHERE passage = ? AND family = ?", ((number, family) for number in numbers)
        )
    unused = "SELECT id FROM passages WHERE NOT EXISTS (SELECT 1 FROM uses WHERE passage = passages.id)"
    if doubtful and run(unused).fetchone():
        # The index has to be told which words to take out. Their text has left the history, so it is asked itself.
        run(
            "CREATE TEMP TABLE leaving AS SELECT doc, group_concat(term, ' ') AS words"
            f" FROM indexed_words WHERE doc IN ({unused}) GROUP BY doc"
        )
        run(
            "INSERT INTO passage_words (passage_words, rowid, words) SELECT 'delete', doc, words FROM leaving"
        )
        run("DROP TABLE leaving")
        run(f"DELETE FROM digests WHERE passage IN ({unused})")
        run(f"DELETE FROM passages WHERE id IN ({unused})")


def matching(database: sqlite3.Connection, query: str) -> set[int]:
    rows = database.execute("SELECT rowid FROM passage_words WHERE passage_words MATCH ?", (query,))
    return {passage for (passage,) in rows}


def layouts_near(database: sqlite3.Connection, passages: set[int]) -> Iterator[Layout]:
    """The layouts that have one of these passages, and the others of their families."""
    families = "SELECT family FROM uses WHERE passage IN (SELECT value FROM json_each(?))"
    query = f"SELECT content, layout FROM layouts WHERE family IN ({families})"
    return (_unpacked(*row) for row in database.execute(query, (str(list(passages)),)).fetchall())


def layout_of(database: sqlite3.Connection, content: int | None) -> Layout:
    """An empty one for a content without text, or that has not been read."""
    row = database.execute("SELECT content, layout FROM layouts WHERE content = ?", (content,)).fetchone()
    return _unpacked(*row) if row else Layout(0, [], [])


def _unpacked(content: int, layout: bytes) -> Layout:
    steps, lengths = _LAYOUT.decode(_decompressed(layout))
    return Layout(content, list(accumulate(steps)), lengths)


def _decompressed(data: bytes) -> bytes:
    try:
        return zstandard.decompress(data)
    except zstandard.ZstdError as error:
        raise _Garbled from error


class _Garbled(sqlite3.DatabaseError):
    """Damage inside a value, which SQLite does not notice. It has the catalogue built again like any other."""

    sqlite_errorname = "SQLITE_CORRUPT"


def _kept_text(database: sqlite3.Connection, passage: int) -> bytes | None:
    row = database.execute("SELECT text FROM passages WHERE id = ?", (passage,)).fetchone()
    return row[0] if row else None


class Reader:
    """Gets the text of passages back, from the catalogue or else from the history."""

    def __init__(self, history: History, database: sqlite3.Connection) -> None:
        self._history = history
        self._database = database
        self._whole_text = lru_cache(maxsize=2)(self._read)

    def text(self, passage: int, layout: Layout) -> str:
        """Empty if the version is damaged, or has just been removed."""
        if kept := _kept_text(self._database, passage):
            return _decompressed(kept).decode()
        place = layout.passages.index(passage)
        start, end = sum(layout.lengths[:place]), sum(layout.lengths[: place + 1])
        return self._whole_text(layout.content)[start:end] if end else ""

    def _read(self, content: int) -> str:
        row = self._database.execute("SELECT ref FROM contents WHERE id = ?", (content,)).fetchone()
        try:
            data = b"".join(self._history.store.read(row[0])) if row else b""
        except Damaged as error:  # `check` tells the user; the rest can still be searched
            record_failure("A version could not be read for a search", error)
            return ""
        return tokens.whole_text(plain_lines_again(data))
