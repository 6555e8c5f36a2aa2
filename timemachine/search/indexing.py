"""Reading the text of stored versions, to fill the full-text index."""

import sqlite3
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from functools import partial
from itertools import filterfalse, starmap
from typing import NamedTuple

from timemachine.compare.formats import kind_by_name
from timemachine.compare.values import Kind
from timemachine.errors import Damaged
from timemachine.history.history import History
from timemachine.history.versions.comparisons import Comparisons
from timemachine.history.versions.temp_copies import Version
from timemachine.history.versions.text import plain_lines
from timemachine.model import Entry, EntryKind
from timemachine.search import passages
from timemachine.search.database import transaction
from timemachine.search.document_queue import DocumentQueue
from timemachine.search.file_events import Events, with_events
from timemachine.search.tokenizer import Tokenizer
from timemachine.system import files
from timemachine.system.log import record_failure
from timemachine.system.progress import Progress

_TURN_FILES, _TURN_BYTES = 50, 2_000_000  # in the background
_BATCH_FILES, _BATCH_BYTES = 1000, 4_000_000
_PROMPT_TRIES = 3
_SLOW_SECONDS = 20
_LONGEST_WAIT = 7 * 24 * 3600
_SELECT = (
    "SELECT contents.id, paths.id, paths.path, ref, size, failures"
    " FROM contents JOIN paths ON paths.id = contents.path"
)


class _Due(NamedTuple):
    """A content that is to be read."""

    content: int
    path_id: int
    path: bytes
    ref: bytes
    size: int
    failures: int

    def is_named_as_document(self) -> bool:
        return kind_by_name(files.decode_name(self.path)) not in (Kind.TEXT, Kind.IMAGE, Kind.BINARY)

    def version(self, history: History) -> Version:
        entry = Entry(EntryKind.FILE, size=self.size, ref=self.ref)
        return Version(history, files.decode_name(self.path), entry)


class _Reading(NamedTuple):
    """What came of reading a content."""

    due: _Due
    paragraphs: list[str] | None  # None if it failed
    seconds: float = 0
    is_plain: bool = False


class _Batch(NamedTuple):
    """What is stored in one transaction."""

    readings: list[_Reading]
    texts: dict[int, passages.Text]  # by content


def read_texts(history: History, reader: Comparisons, progress: Progress, *, everything: bool) -> bool:
    """Index the text of versions that are new to the search. True if there may be more to do."""
    began = time.time()

    def index(database: sqlite3.Connection, due: Callable[[], Iterable[_Due]]) -> bool:
        held: _Batch | None = None  # stored while the next one is split into words
        with closing(_read(history, due, reader, progress)) as readings, closing(Tokenizer()) as tokenizer:
            while (batch := _next_batch(readings, progress)).readings:
                tokenizer.send(passages.unknown(database, batch.texts.values()))
                if held:
                    _store(database, held, tokenizer.receive(), began)
                held = batch
            if held:
                _store(database, held, tokenizer.receive(), began)
        return held is not None

    def work(known: Events) -> bool:
        database = known.database
        if not everything:
            turn = _one_turn(_unread(database)) or _one_turn(_to_retry(database, began))
            return index(database, turn.copy)
        while index(database, partial(_unread, database)) or index(database, _to_retry(database, began).copy):
            pass
        return False

    return with_events(history, progress, work)


def _unread(database: sqlite3.Connection) -> Iterator[_Due]:
    """Newest first."""
    query, below = f"{_SELECT} WHERE NOT is_read AND contents.id < ? ORDER BY contents.id DESC LIMIT ?", 2**62
    while rows := database.execute(query, (below, _TURN_FILES)).fetchall():
        yield from map(_Due._make, rows)
        below = rows[-1][0]


def _to_retry(database: sqlite3.Connection, began: float) -> list[_Due]:
    query = f"{_SELECT} WHERE retry_at < ? OR retry_at > ? LIMIT ?"  # the clock may have been set back
    rows = database.execute(query, (began, time.time() + 2 * _LONGEST_WAIT, _TURN_FILES))
    return list(map(_Due._make, rows))


def _one_turn(due: Iterable[_Due]) -> list[_Due]:
    turn, size = [], 0
    for each in due:
        turn.append(each)
        if (size := size + each.size) > _TURN_BYTES or len(turn) == _TURN_FILES:
            break
    return turn


def _read(
    history: History, due: Callable[[], Iterable[_Due]], reader: Comparisons, progress: Progress
) -> Generator[_Reading, None, None]:
    """Plain texts are read here while the worker reads the documents, so they come in any order."""
    # Documents tend to lie together. Taken as they come, they would leave one side idle at a time.
    named, others = filter(_Due.is_named_as_document, due()), filterfalse(_Due.is_named_as_document, due())
    with closing(DocumentQueue[_Due](reader, progress)) as documents:
        while each := (documents.has_room() and next(named, None)) or next(others, None) or next(named, None):
            progress.stop_if_cancelled()
            version = each.version(history)
            try:
                if (lines := plain_lines(version)) is None:
                    documents.put(each, version)
                else:
                    yield _Reading(each, lines, is_plain=True)
            except Damaged as error:  # `check` tells the user; the rest can still be searched
                record_failure(f"{version.path} could not be indexed", error)
                yield _Reading(each, None)
            yield from starmap(_Reading, documents.answers(every=False))
        yield from starmap(_Reading, documents.answers(every=True))


def _next_batch(readings: Iterator[_Reading], progress: Progress) -> _Batch:
    batch, size = _Batch([], {}), 0
    for reading in readings:
        due, paragraphs, _seconds, is_plain = reading
        if paragraphs and (text := passages.Text(due.content, due.path_id, paragraphs, is_plain)).passages:
            batch.texts[due.content] = text
        batch.readings.append(reading)
        progress.files += 1
        progress.bytes += due.size
        if (size := size + due.size) > _BATCH_BYTES or len(batch.readings) == _BATCH_FILES:
            break
    return batch


def _store(database: sqlite3.Connection, batch: _Batch, words: dict[str, str], began: float) -> None:
    mark = (
        "UPDATE contents SET is_read = 1, failures = failures + ?, retry_at = ?"
        " WHERE id = ? AND (NOT is_read OR retry_at IS NOT NULL)"
    )
    marked = set()
    with transaction(database):
        for due, paragraphs, seconds, _is_plain in batch.readings:
            has_failed = paragraphs is None
            retry_at = (
                max(began, time.time() + _wait_after(due.failures + 1, seconds)) if has_failed else None
            )
            if database.execute(mark, (has_failed, retry_at, due.content)).rowcount:
                marked.add(due.content)  # the others were removed meanwhile, or another process has read them
        passages.add(database, [text for text in batch.texts.values() if text.content in marked], words)


def _wait_after(failures: int, seconds_spent: float) -> float:
    """How long a version that could not be read rests. Nothing tells a passing failure from a lasting one but time."""
    if failures < _PROMPT_TRIES and seconds_spent < _SLOW_SECONDS:
        return 0
    return min(_LONGEST_WAIT, max(30, 10 * seconds_spent) * 2.0 ** min(failures - 1, 20))
