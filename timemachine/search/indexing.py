"""Reading the text of stored versions, to fill the full-text index."""

import sqlite3
import time
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from itertools import starmap
from typing import NamedTuple

from timemachine.errors import Damaged
from timemachine.history.history import History
from timemachine.history.versions.comparisons import Comparisons
from timemachine.history.versions.temp_copies import Version
from timemachine.history.versions.text import plain_lines
from timemachine.model import Entry, EntryKind
from timemachine.search import passages, tokens
from timemachine.search.database import transaction
from timemachine.search.document_queue import DocumentQueue
from timemachine.search.file_events import Events, with_events
from timemachine.system import files
from timemachine.system.log import record_failure
from timemachine.system.progress import Progress

_TURN_FILES = 50  # in the background
_BATCH_FILES = 500
_BATCH_BYTES = 2_000_000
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

    def version(self, history: History) -> Version:
        entry = Entry(EntryKind.FILE, size=self.size, ref=self.ref)
        return Version(history, files.decode_name(self.path), entry)


class _Reading(NamedTuple):
    """What came of reading a content."""

    due: _Due
    paragraphs: list[str] | None  # None if it failed
    seconds: float = 0
    is_plain: bool = False


def read_texts(history: History, reader: Comparisons, progress: Progress, *, everything: bool) -> bool:
    """Index the text of versions that are new to the search. True if there may be more to do."""
    began = time.time()

    def index(database: sqlite3.Connection, due: Iterable[_Due]) -> bool:
        has_read = False
        with closing(_read(history, due, reader, progress)) as readings:
            while batch := _next_batch(readings, progress):
                _store(database, batch, began)
                has_read = True
        return has_read

    def work(known: Events) -> bool:
        database = known.database
        if not everything:
            return index(database, _one_turn(_unread(database)) or _one_turn(_to_retry(database, began)))
        while index(database, _unread(database)) or index(database, _to_retry(database, began)):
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
        if (size := size + each.size) > _BATCH_BYTES or len(turn) == _TURN_FILES:
            break
    return turn


def _read(
    history: History, due: Iterable[_Due], reader: Comparisons, progress: Progress
) -> Generator[_Reading, None, None]:
    """Plain texts are read here while the worker reads the documents, so they come in any order."""
    with closing(DocumentQueue[_Due](reader, progress)) as documents:
        for each in due:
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


def _next_batch(readings: Iterator[_Reading], progress: Progress) -> list[_Reading]:
    batch, size = [], 0
    for reading in readings:
        batch.append(reading)
        progress.files += 1
        progress.bytes += reading.due.size
        if (size := size + reading.due.size) > _BATCH_BYTES or len(batch) == _BATCH_FILES:
            break
    return batch


def _store(database: sqlite3.Connection, batch: list[_Reading], began: float) -> None:
    texts = {
        due.content: passages.Text(due.content, due.path_id, cut, is_plain)
        for due, paragraphs, _seconds, is_plain in batch
        if (cut := list(tokens.passages(paragraphs or ())))
    }
    mark = (
        "UPDATE contents SET is_read = 1, failures = failures + ?, retry_at = ?"
        " WHERE id = ? AND (NOT is_read OR retry_at IS NOT NULL)"
    )
    with transaction(database):
        for due, paragraphs, seconds, _is_plain in batch:
            has_failed = paragraphs is None
            retry_at = (
                max(began, time.time() + _wait_after(due.failures + 1, seconds)) if has_failed else None
            )
            if not database.execute(mark, (has_failed, retry_at, due.content)).rowcount:
                texts.pop(due.content, None)  # it was removed meanwhile, or another process has read it
        passages.add(database, texts.values())


def _wait_after(failures: int, seconds_spent: float) -> float:
    """How long a version that could not be read rests. Nothing tells a passing failure from a lasting one but time."""
    if failures < _PROMPT_TRIES and seconds_spent < _SLOW_SECONDS:
        return 0
    return min(_LONGEST_WAIT, max(30, 10 * seconds_spent) * 2.0 ** min(failures - 1, 20))
