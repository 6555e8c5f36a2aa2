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
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import accumulate, count, repeat
from typing import NamedTuple

import zstandard
from msgspec import msgpack

from timemachine.errors import Damaged
from timemachine.history.history import History
from timemachine.history.versions.text import plain_lines_again
from timemachine.search import tokens
from timemachine.system.log import record_failure

_DIGEST_BYTES = 12
_MOST_ARGUMENTS = 500
_LONG_TEXT = 16_000
_SMALL_EDIT = 0.1  # of a text's length
_LAYOUT = msgpack.Decoder(tuple[list[int], list[int]])


class Layout(NamedTuple):
    """One content's passages, in their order."""

    content: int
    passages: list[int]
    lengths: list[int]  # empty if the text of all of them is kept


class Text:
    """A content that has been read, cut into passages."""

    def __init__(self, content: int, family: int, paragraphs: list[str], is_plain: bool) -> None:
        self.content, self.family = content, family
        self.is_plain = is_plain  # `plain_lines` gave it, so it is cheap to read again
        self.passages = list(tokens.passages(paragraphs))
        self.digests = [
            hashlib.sha256(each.encode(errors="replace")).digest()[:_DIGEST_BYTES] for each in self.passages
        ]


def unknown(database: sqlite3.Connection, texts: Collection[Text]) -> list[str]:
    """The passages of these texts that the catalogue does not have yet."""
    known = _numbers_of(database, texts)
    pairs = (pair for text in texts for pair in zip(text.digests, text.passages, strict=True))
    return [passage for digest, passage in pairs if digest not in known]


def add(database: sqlite3.Connection, texts: Collection[Text], words: Mapping[str, str]) -> None:
    """`words` has the `distinct_words` of some of the passages. The caller holds a transaction."""
    compress = zstandard.ZstdCompressor().compress
    (last,) = database.execute("SELECT coalesce(max(id), 0) FROM passages").fetchone()
    numbers = _numbers_of(database, texts)
    added: dict[bytes, str] = {}
    kept: dict[int, str] = {}
    uses: set[tuple[int, int]] = set()
    layouts = []
    for text in texts:
        own = dict(zip(text.digests, text.passages, strict=True))
        new = {digest: passage for digest, passage in own.items() if digest not in numbers}
        numbers.update(zip(new, count(last + len(added) + 1)))
        added |= new
        if not text.is_plain:  # the known ones too: a plain text that has them may leave the history
            kept.update((numbers[digest], passage) for digest, passage in own.items())
        elif _is_small_edit(text.passages, new.values()):
            kept.update((numbers[digest], passage) for digest, passage in new.items())
        order = [numbers[digest] for digest in text.digests]
        uses.update(zip(order, repeat(text.family)))
        steps = list(map(operator.sub, order, [0, *order]))  # mostly 1, which compresses to nothing
        layout = compress(msgpack.encode((steps, list(map(len, text.passages)) if text.is_plain else [])))
        layouts.append((text.content, text.family, layout))

    def packed(number: int) -> bytes | None:
        return compress(kept[number].encode(errors="replace")) if number in kept else None

    lacking = [each for each in kept if each <= last and _kept_text(database, each) is None]
    run = database.executemany
    run("UPDATE passages SET text = ? WHERE id = ?", [(packed(each), each) for each in lacking])
    run("INSERT INTO passages VALUES (?, ?)", [(numbers[each], packed(numbers[each])) for each in added])
    run("INSERT INTO digests VALUES (?, ?)", [(each, numbers[each]) for each in sorted(added)])
    run(
        "INSERT INTO passage_words (rowid, words) VALUES (?, ?)",
        ((numbers[each], words.get(text) or tokens.distinct_words(text)) for each, text in added.items()),
    )
    run("INSERT OR IGNORE INTO uses VALUES (?, ?)", sorted(uses))
    run("INSERT INTO layouts VALUES (?, ?, ?)", layouts)


def _numbers_of(database: sqlite3.Connection, texts: Iterable[Text]) -> dict[bytes, int]:
    digests = list({digest for text in texts for digest in text.digests})
    numbers: dict[bytes, int] = {}
    for start in range(0, len(digests), _MOST_ARGUMENTS):
        some = digests[start : start + _MOST_ARGUMENTS]
        query = f"SELECT digest, passage FROM digests WHERE digest IN ({','.join('?' * len(some))})"
        numbers.update(database.execute(query, some))
    return numbers


def _is_small_edit(whole: list[str], new: Iterable[str]) -> bool:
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
