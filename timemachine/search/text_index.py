"""Finding words in any version of any file. Each distinct passage is indexed once, however many versions hold it."""

import hashlib
import sqlite3
import time
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache

from msgspec import Struct

from timemachine.model import ChangeKind, Entry, EntryKind, Snapshot
from timemachine.search import tokens
from timemachine.search.database import transaction
from timemachine.search.file_events import MOVED_AWAY, Event, Events, Line
from timemachine.search.tokens import Span, Term
from timemachine.system import files
from timemachine.system.progress import Progress

ReadText = Callable[[str, Entry], Iterable[str] | None]  # a version's paragraphs; None if reading failed

_BATCH_FILES = 50
_BATCH_BYTES = 2_000_000
_PROMPT_TRIES = 3
_SLOW_SECONDS = 20
_LONGEST_WAIT = 7 * 24 * 3600
_MOST_TERMS = 32
_SHORTEST_PREFIX = 3
_PASSAGES_WEIGHED = 20
_EXCERPTS_PER_FILE = 20


class Match(Struct, frozen=True):
    """A version whose name or text holds the words that were searched for, with an excerpt."""

    file: int
    path: str
    entry: Entry
    snapshot: Snapshot  # the newest that has it
    until: int | None  # when it stopped being so; None while it still is, on that snapshot's branch
    excerpt: str  # empty when only the name matched
    marks: list[Span]


def unread_count(database: sqlite3.Connection) -> int:
    return int(database.execute("SELECT count(*) FROM contents WHERE NOT is_read").fetchone()[0])


def read_some(database: sqlite3.Connection, read_text: ReadText, progress: Progress, began: float) -> bool:
    """Index a few more versions, newest first, then those due for another try at `began`. False when none were left."""
    query = "SELECT contents.id, ref, size, paths.path, failures FROM contents JOIN paths ON paths.id = contents.path"
    rows = (
        database.execute(
            f"{query} WHERE NOT is_read ORDER BY contents.id DESC LIMIT ?", (_BATCH_FILES,)
        ).fetchall()
        or database.execute(
            f"{query} WHERE retry_at < ? OR retry_at > ? LIMIT ?",  # the clock may have been set back
            (began, time.time() + 2 * _LONGEST_WAIT, _BATCH_FILES),
        ).fetchall()
    )
    texts: dict[int, list[str]] = {}
    retries: dict[int, float] = {}
    taken = 0
    for content, ref, size, path, failures in rows:
        progress.stop_if_cancelled()
        started = time.monotonic()
        paragraphs = read_text(files.decode_name(path), Entry(EntryKind.FILE, size=size, ref=ref))
        if paragraphs is None:
            retries[content] = max(began, time.time() + _wait_after(failures + 1, time.monotonic() - started))
        texts[content] = list(tokens.passages(paragraphs or ()))
        progress.files += 1
        progress.bytes += size
        if (taken := taken + size) > _BATCH_BYTES:
            break
    if texts:
        mark = "UPDATE contents SET is_read = 1, failures = failures + ?, retry_at = ? WHERE id = ?"
        with transaction(database):
            for content, passages in texts.items():
                if not database.execute(mark, (content in retries, retries.get(content), content)).rowcount:
                    continue  # removed from the history while we read it
                uses = [(_add_passage(database, passage), content) for passage in passages]
                database.executemany("INSERT OR IGNORE INTO uses VALUES (?, ?)", uses)
    return bool(texts)


def _wait_after(failures: int, seconds_spent: float) -> float:
    """How long a version that could not be read rests. Nothing tells a passing failure from a lasting one but time."""
    if failures < _PROMPT_TRIES and seconds_spent < _SLOW_SECONDS:
        return 0
    return min(_LONGEST_WAIT, max(30, 10 * seconds_spent) * 2.0 ** min(failures - 1, 20))


def _add_passage(database: sqlite3.Connection, passage: str) -> int:
    text = passage.encode(errors="replace")
    passage = text.decode()  # as it is read back, when its words are taken out again
    digest = hashlib.sha256(text).digest()[:16]
    if known := database.execute("SELECT id FROM passages WHERE digest = ?", (digest,)).fetchone():
        return int(known[0])
    number = database.execute(
        "INSERT INTO passages VALUES (NULL, ?, ?)", (digest, zlib.compress(text))
    ).lastrowid
    database.execute(
        "INSERT INTO passage_words (rowid, words) VALUES (?, ?)", (number, tokens.indexed_words(passage))
    )
    return int(number or 0)


def search(
    events: Events, query: str, progress: Progress, *, as_typed: bool, most_files: int | None
) -> list[Match]:
    """Versions whose text or name holds every word: grouped by file, the newest first.

    `as_typed` lets the last word be unfinished.
    """
    terms = tokens.terms_of(query)[:_MOST_TERMS]
    if not terms:
        return []
    finder = _Finder(events, terms, as_typed and len(terms[-1].tokens[-1]) >= _SHORTEST_PREFIX)
    by_file: defaultdict[int, list[tuple[Event, int | None]]] = defaultdict(list)
    for event, content in finder.matching_events(progress):
        by_file[event.file].append((event, content))
    groups = []
    for hits in list(by_file.values())[:most_files]:
        progress.stop_if_cancelled()
        groups.append(finder.matches_in(hits))
    return [
        match for group in sorted(groups, key=lambda group: -group[0].snapshot.sequence) for match in group
    ]


def _may_start_a_word(term: Term) -> bool:
    return len(term.tokens[-1]) >= _SHORTEST_PREFIX and not term.tokens[-1].isdigit()


class _Finder:
    def __init__(self, events: Events, terms: list[Term], last_is_prefix: bool) -> None:
        self._events = events
        self._database = events.database
        self._terms = terms
        self._last_is_prefix = last_is_prefix
        self._lines = [(tip, events.line_of(tip)) for _branch, tip in events.tips()]
        self._queries = [tokens.as_query(term, last_is_prefix and term is terms[-1]) for term in terms]
        # Any word may be the start of one in a name.
        self._name_queries = [
            tokens.as_query(term, (last_is_prefix and term is terms[-1]) or _may_start_a_word(term))
            for term in terms
        ]
        self._passages_of: defaultdict[int, dict[int, int]] = defaultdict(
            dict
        )  # content, passage: terms held
        self._excerpt = cache(self._excerpt_of)

    def matching_events(self, progress: Progress) -> list[tuple[Event, int | None]]:
        """The events whose version matches, newest first, each with its content's number."""
        names = [self._rows("path_words", query) for query in self._name_queries]
        passages = [self._rows("passage_words", query) for query in self._queries]
        rarest = min(range(len(self._terms)), key=lambda term: len(names[term]) + len(passages[term]))
        alive = f"kind NOT IN ('{ChangeKind.REMOVED}', '{MOVED_AWAY}')"
        found = "SELECT rowid FROM {0} WHERE {0} MATCH ?".format
        in_text = f"SELECT content FROM uses WHERE passage IN ({found('passage_words')})"
        candidates = self._database.execute(
            f"SELECT id, path, content FROM events WHERE content IN ({in_text})"
            f" UNION SELECT id, path, content FROM events WHERE path IN ({found('path_words')}) AND {alive}",
            (self._queries[rarest], self._name_queries[rarest]),
        ).fetchall()
        contents = {content for _id, _path, content in candidates if content is not None}
        holding = [self._contents_using(each, contents, progress) for each in passages]
        hits = [
            (self._events.select("events.id = ?", number)[0], content)
            for number, path, content in candidates
            if all(path in named or content in held for named, held in zip(names, holding, strict=True))
        ]
        return sorted(hits, key=lambda hit: -hit[0].sequence)

    def matches_in(self, hits: list[tuple[Event, int | None]]) -> list[Match]:
        """One file's matches: one for each way in which the words stood, at the newest snapshot that has it."""
        newest: dict[str, Match] = {}
        tried = set()
        for event, content in hits:
            excerpt, marks = self._best_excerpt(content)
            if (excerpt, event.branch) in tried:
                continue
            tried.add((excerpt, event.branch))
            snapshot, until = self._last_holding(event)
            if excerpt not in newest or newest[excerpt].snapshot.sequence < snapshot.sequence:
                newest[excerpt] = Match(event.file, event.path, event.entry, snapshot, until, excerpt, marks)
            if len(newest) >= _EXCERPTS_PER_FILE:
                break
        return sorted(newest.values(), key=lambda match: -match.snapshot.sequence)

    def _rows(self, table: str, query: str) -> set[int]:
        return {
            row
            for (row,) in self._database.execute(f"SELECT rowid FROM {table} WHERE {table} MATCH ?", (query,))
        }

    def _contents_using(self, passages: set[int], contents: set[int], progress: Progress) -> set[int]:
        """Those of `contents` that hold one of `passages`, asked from whichever side is smaller."""
        progress.stop_if_cancelled()
        if len(passages) <= len(contents) * 4:
            query, keys = "SELECT passage, content FROM uses WHERE passage = ?", passages
        else:
            query, keys = "SELECT passage, content FROM uses WHERE content = ?", contents
        using = set()
        for key in keys:
            for passage, content in self._database.execute(query, (key,)):
                if passage in passages and content in contents:
                    using.add(content)
                    held = self._passages_of[content]
                    held[passage] = held.get(passage, 0) + 1
        return using

    def _best_excerpt(self, content: int | None) -> tuple[str, list[Span]]:
        held = self._passages_of.get(content or 0, {})
        best: tuple[int, str, list[Span]] = (0, "", [])
        for passage in sorted(held, key=lambda each: (-held[each], each))[:_PASSAGES_WEIGHED]:
            if held[passage] > best[0]:
                best = max(best, self._excerpt(passage), key=lambda found: found[0])
        return best[1:]

    def _excerpt_of(self, passage: int) -> tuple[int, str, list[Span]]:
        (stored,) = self._database.execute("SELECT text FROM passages WHERE id = ?", (passage,)).fetchone()
        return tokens.excerpt(zlib.decompress(stored).decode(), self._terms, self._last_is_prefix)

    def _last_holding(self, event: Event) -> tuple[Snapshot, int | None]:
        endings = [self._ending(event, tip, line) for tip, line in self._lines if event.is_on(line)]
        own = self._events.snapshot_at(event.sequence)  # all that a deleted branch still has
        return max(endings, key=lambda ending: ending[0].sequence, default=(own, own.time))

    def _ending(self, event: Event, tip: Snapshot, line: Line) -> tuple[Snapshot, int | None]:
        if not (following := self._events.next_at(event, line)):
            return tip, None
        successor = self._events.snapshot_at(following.sequence)
        return self._events.history.parent(successor) or successor, successor.time
