"""Finding words in any version of any file."""

import sqlite3
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from msgspec import Struct

from timemachine.model import ChangeKind, Entry, Snapshot
from timemachine.search import passages, tokens
from timemachine.search.file_events import MOVED_AWAY, Event, Events, Line
from timemachine.search.passages import Layout
from timemachine.search.tokens import Span, Term
from timemachine.system.progress import Progress

_MOST_TERMS = 32
_SHORTEST_PREFIX = 3
_PASSAGES_WEIGHED = 20
_EXCERPTS_PER_FILE = 20
_NAMED = "SELECT rowid FROM path_words WHERE path_words MATCH ?"

_Excerpt = tuple[int, str, list[Span]]  # as `tokens.excerpt` gives it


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


def search(
    events: Events, query: str, progress: Progress, *, as_typed: bool, most_files: int | None
) -> list[Match]:
    """Versions whose text or name holds every word: grouped by file, the newest first.

    `as_typed` lets the last word be unfinished.
    """
    terms = tokens.terms_of(query)[:_MOST_TERMS]
    if not terms:
        return []
    finder = _Finder(events, terms, as_typed and len(terms[-1].tokens[-1]) >= _SHORTEST_PREFIX, progress)
    groups = list(islice(finder.matches_by_file(), most_files))
    return [
        match for group in sorted(groups, key=lambda group: -group[0].snapshot.sequence) for match in group
    ]


def _may_start_a_word(term: Term) -> bool:
    return len(term.tokens[-1]) >= _SHORTEST_PREFIX and not term.tokens[-1].isdigit()


class _Candidate(NamedTuple):
    """An event whose version matches as far as the index can tell."""

    event: int
    file: int
    path: int
    content: int | None


class _Sought:
    """One term, and where the index has it."""

    def __init__(self, database: sqlite3.Connection, term: Term, as_prefix: bool) -> None:
        self._term, self._as_prefix = term, as_prefix
        # Any word may be the start of one in a name.
        self.name_query = tokens.as_query(term, as_prefix or _may_start_a_word(term))
        self.paths = {path for (path,) in database.execute(_NAMED, (self.name_query,))}
        self.passages = passages.matching(database, tokens.as_loose_query(term, as_prefix))
        self._unsure = set(self.passages) if len(term.tokens) > 1 else set()
        if term.joined:
            joined = passages.matching(database, tokens.as_loose_query(Term((term.joined,)), as_prefix))
            self.passages |= joined
            self._unsure -= joined

    def passages_in(self, layout: Layout, texts: passages.Reader) -> set[int]:
        """Those of a version's passages that really hold the term."""
        for passage in self._unsure.intersection(layout.passages):
            if text := texts.text(passage, layout):
                self._unsure.remove(passage)
                if not tokens.holds(text, self._term, self._as_prefix):
                    self.passages.remove(passage)
        return self.passages.intersection(layout.passages) - self._unsure


class _Finder:
    """One search. It reads a version from the history only when that version's turn has come."""

    def __init__(self, events: Events, terms: list[Term], last_is_prefix: bool, progress: Progress) -> None:
        self._events = events
        self._database = events.database
        self._terms = terms
        self._last_is_prefix = last_is_prefix
        self._progress = progress
        self._lines = [(tip, events.line_of(tip)) for _branch, tip in events.tips()]
        self._sought = [_Sought(self._database, term, last_is_prefix and term is terms[-1]) for term in terms]
        self._texts = passages.Reader(events.history, self._database)
        self._excerpts: dict[int, _Excerpt] = {}

    def matches_by_file(self) -> Iterator[list[Match]]:
        """Each file's matches, beginning with the file whose matching version is the newest."""
        candidates = self._candidates()
        waiting: defaultdict[int, deque[_Candidate]] = defaultdict(deque)
        for candidate in candidates:
            waiting[candidate.file].append(candidate)
        for candidate in candidates:
            if own := waiting.get(candidate.file):
                if self._excerpt_if_matching(candidate):
                    yield self._matches_among(waiting.pop(candidate.file))
                else:
                    own.popleft()

    def _candidates(self) -> list[_Candidate]:
        """Newest first."""
        rarest = min(self._sought, key=lambda each: len(each.paths) + len(each.passages))
        contents = []
        for layout in passages.layouts_near(self._database, rarest.passages):
            self._progress.stop_if_cancelled()
            if not rarest.passages.isdisjoint(layout.passages):
                contents.append(layout.content)
        alive = f"kind NOT IN ('{ChangeKind.REMOVED}', '{MOVED_AWAY}')"
        select = "SELECT id, file, path, content, sequence FROM events"
        rows = self._database.execute(
            f"{select} WHERE content IN (SELECT value FROM json_each(?))"
            f" UNION {select} WHERE path IN ({_NAMED}) AND {alive} ORDER BY sequence DESC, id",
            (str(contents), rarest.name_query),
        )
        return [_Candidate(*row[:-1]) for row in rows]

    def _matches_among(self, candidates: Iterable[_Candidate]) -> list[Match]:
        """One file's matches: one for each way in which the words stood, at the newest snapshot that has it."""
        newest: dict[str, Match] = {}
        tried = set()
        for candidate in candidates:
            if not (found := self._excerpt_if_matching(candidate)):
                continue
            _count, excerpt, marks = found
            event = self._events.select("events.id = ?", candidate.event)[0]
            if (excerpt, event.branch) in tried:
                continue
            tried.add((excerpt, event.branch))
            snapshot, until = self._last_holding(event)
            if excerpt not in newest or newest[excerpt].snapshot.sequence < snapshot.sequence:
                newest[excerpt] = Match(event.file, event.path, event.entry, snapshot, until, excerpt, marks)
            if len(newest) >= _EXCERPTS_PER_FILE:
                break
        return sorted(newest.values(), key=lambda match: -match.snapshot.sequence)

    def _excerpt_if_matching(self, candidate: _Candidate) -> _Excerpt | None:
        self._progress.stop_if_cancelled()
        layout = passages.layout_of(self._database, candidate.content)
        needed = [each for each in self._sought if candidate.path not in each.paths]
        if any(each.passages.isdisjoint(layout.passages) for each in needed):  # known without any reading
            return None
        held: Counter[int] = Counter()  # how many of the terms each passage has
        for each in self._sought:
            if not (found := each.passages_in(layout, self._texts)) and each in needed:
                return None
            held.update(found)
        best: _Excerpt = (0, "", [])
        for passage in sorted(held, key=lambda each: (-held[each], each))[:_PASSAGES_WEIGHED]:
            if held[passage] > best[0]:
                best = max(best, self._excerpt(passage, layout), key=lambda found: found[0])
        return best

    def _excerpt(self, passage: int, layout: Layout) -> _Excerpt:
        if passage not in self._excerpts and (text := self._texts.text(passage, layout)):
            self._excerpts[passage] = tokens.excerpt(text, self._terms, self._last_is_prefix)
        return self._excerpts.get(passage, (0, "", []))

    def _last_holding(self, event: Event) -> tuple[Snapshot, int | None]:
        endings = [self._ending(event, tip, line) for tip, line in self._lines if event.is_on(line)]
        own = self._events.snapshot_at(event.sequence)  # all that a deleted branch still has
        return max(endings, key=lambda ending: ending[0].sequence, default=(own, own.time))

    def _ending(self, event: Event, tip: Snapshot, line: Line) -> tuple[Snapshot, int | None]:
        if not (following := self._events.next_at(event, line)):
            return tip, None
        successor = self._events.snapshot_at(following.sequence)
        return self._events.history.parent(successor) or successor, successor.time
