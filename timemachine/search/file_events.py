"""What happened to each file, snapshot by snapshot. A file keeps its number through renames and deletions."""

import sqlite3
import time
from collections.abc import Callable, Iterator
from functools import cache
from typing import TypeVar

import msgspec
from msgspec import Struct

from timemachine.errors import Damaged, NotFound
from timemachine.history.diff import diff
from timemachine.history.history import History
from timemachine.model import Branch, Change, ChangeKind, Entry, EntryKind, LoadTree, Snapshot, join
from timemachine.search import database, tokens
from timemachine.search.database import drop_unused, transaction, with_catalogue, with_catalogue_in_memory
from timemachine.store.records import damaged
from timemachine.system import files
from timemachine.system.log import record_failure
from timemachine.system.progress import Progress

MOVED_AWAY = "moved-away"  # at the old path; the new one has ChangeKind.MOVED
_BATCH_SECONDS = 0.2

Line = dict[str, int]  # what led to a snapshot: for each branch, the last sequence that counts


class Event(Struct, frozen=True):
    """One thing that happened to one file in one snapshot."""

    sequence: int
    branch: str
    file: int
    path_id: int
    kind: str
    stored_entry: bytes
    stored_path: bytes

    @property
    def path(self) -> str:
        return files.decode_name(self.stored_path)

    @property
    def entry(self) -> Entry:
        """The file after the event or, for a removal, what was removed."""
        return msgspec.msgpack.decode(self.stored_entry, type=Entry)

    def is_on(self, line: Line) -> bool:
        return self.sequence <= line.get(self.branch, 0)


class Events:
    """The catalogue's table of events: keeps it up to date with the history, and answers questions from it."""

    def __init__(self, history: History, connection: sqlite3.Connection) -> None:
        self.history = history
        self.database = connection
        self.snapshot_at = cache(self._snapshot_at)
        self._line_before = cache(self._line_before_branch)

    def line_of(self, snapshot: Snapshot) -> Line:
        return self._line_before(snapshot.branch) | {snapshot.branch: snapshot.sequence}

    def tips(self) -> list[tuple[Branch, Snapshot]]:
        """The newest snapshot of each branch, that of the current branch first."""
        current = self.history.head().branch
        branches = sorted(self.history.branches(), key=lambda branch: branch.id != current)
        return [(branch, tip) for branch in branches if (tip := self.history.tip(branch))]

    def select(self, condition: str, *arguments: object) -> list[Event]:
        query = (
            "SELECT sequence, branch, file, events.path, kind, entry, paths.path"
            f" FROM events JOIN paths ON paths.id = events.path WHERE {condition}"
        )
        return [Event(*row) for row in self.database.execute(query, arguments)]

    def path_id(self, path: str) -> int | None:
        row = self.database.execute(
            "SELECT id FROM paths WHERE path = ?", (files.encode_name(path),)
        ).fetchone()
        return row[0] if row else None

    def last_at(self, path_id: int | None, line: Line) -> Event | None:
        """The newest event at a path, on that line."""
        for branch, end in reversed(line.items()):
            condition = "events.path = ? AND branch = ? AND sequence <= ? ORDER BY sequence DESC LIMIT 1"
            if found := self.select(condition, path_id, branch, end):
                return found[0]
        return None

    def next_at(self, event: Event, line: Line) -> Event | None:
        for branch, end in line.items():
            condition = (
                "events.path = ? AND branch = ? AND sequence BETWEEN ? AND ? ORDER BY sequence LIMIT 1"
            )
            if found := self.select(condition, event.path_id, branch, event.sequence + 1, end):
                return found[0]
        return None

    def catch_up(self, progress: Progress) -> None:
        if self._revision() == self.history.store.revision() and not self._may_be_mended():
            return
        turn = database.lock(self.history)
        try:
            turn.acquire(progress.stop_if_cancelled)
            while (revision := self.history.store.revision()) != self._revision() or self._may_be_mended():
                self._take_in(revision, progress)
                if not self._was_rewritten():
                    break
        finally:
            turn.release()

    def _take_in(self, revision: int, progress: Progress) -> None:
        if self._was_rewritten() or self._may_be_mended():
            with transaction(self.database):
                for statement in (
                    "DELETE FROM events",
                    "DELETE FROM snapshots",
                    "UPDATE progress SET revision = 0, is_starting_over = 1, damaged_at_check = NULL",
                ):
                    self.database.execute(statement)
            self.snapshot_at.cache_clear()
            self._line_before.cache_clear()
        waiting = self._news()
        while waiting:
            with transaction(self.database):
                deadline = time.monotonic() + _BATCH_SECONDS
                while waiting and time.monotonic() < deadline:
                    self._record(waiting.pop())
            progress.stop_if_cancelled()
        with transaction(self.database):
            if self.database.execute("SELECT is_starting_over FROM progress").fetchone()[0]:
                drop_unused(self.database)
            self.database.execute("UPDATE progress SET revision = ?, is_starting_over = 0", (revision,))

    def _was_rewritten(self) -> bool:
        """Whether a snapshot that we have taken in was removed or changed since. Then the events are made anew."""
        store, since = self.history.store, self._revision()
        if not self.database.execute("SELECT 1 FROM snapshots LIMIT 1").fetchone():
            return False

        def as_known(snapshot_id: str | None) -> tuple[bytes | None, bytes] | None:
            """Its parent's state and its own: all that its events depend on."""
            query = "SELECT p.state, s.state FROM snapshots s LEFT JOIN snapshots p ON p.id = s.parent WHERE s.id = ?"
            row = self.database.execute(query, (snapshot_id,)).fetchone()
            return (row[0], row[1]) if row else None

        def differs(snapshot: Snapshot) -> bool:
            known, parent = as_known(snapshot.id), as_known(snapshot.parent)
            return known not in (None, (parent[1] if parent else None, snapshot.root.state))

        # One that changed nothing, as each read-only run takes away, had no events.
        removed = filter(None, map(as_known, store.removed_since(since)))
        return any(before != after for before, after in removed) or any(
            map(differs, store.snapshots_since(since))
        )

    def _may_be_mended(self) -> bool:
        """Whether damage hid a snapshot from us, and the history has been checked since."""
        (noted,) = self.database.execute("SELECT damaged_at_check FROM progress").fetchone()
        return noted is not None and noted != self._last_check()

    def _last_check(self) -> str:
        return str(self.history.store.damage.last_checked())

    def _revision(self) -> int:
        return int(self.database.execute("SELECT revision FROM progress").fetchone()[0])

    def _news(self) -> list[Snapshot]:
        """The snapshots that have not been taken in yet, newest first."""
        return sorted(self.history.store.snapshots_since(self._revision()), key=lambda each: -each.sequence)

    def _record(self, snapshot: Snapshot) -> None:
        row = (snapshot.sequence, snapshot.id, snapshot.parent, snapshot.root.state)
        if not self.database.execute("INSERT OR IGNORE INTO snapshots VALUES (?, ?, ?, ?)", row).rowcount:
            return
        load = self.history.store.trees.load
        try:
            parent = self.history.parent(snapshot)
            if parent:
                line = self.line_of(parent)
                for change in diff(load, parent.root, snapshot.root):
                    self._record_change(snapshot, line, change)
            else:
                with database.all_or_nothing(self.database):
                    for change in _all_added(load, snapshot.root, ""):
                        self._record_change(snapshot, {}, change)
        except NotFound:  # clean-up is removing it just now, and we will start over
            return
        except Damaged as error:  # `check` tells the user; the other snapshots can still be searched
            record_failure(f"Snapshot {snapshot.id} could not be catalogued", error)
            self.database.execute("UPDATE progress SET damaged_at_check = ?", (self._last_check(),))

    def _record_change(self, snapshot: Snapshot, line: Line, change: Change) -> None:
        path = self._add_path(change.path)
        source = path if change.moved_from is None else self._add_path(change.moved_from)
        earlier = self.last_at(source, line)
        if earlier and earlier.kind != MOVED_AWAY:
            file = earlier.file
        else:
            file = self.database.execute("SELECT coalesce(max(file), 0) + 1 FROM events").fetchone()[0]
        entry, content = change.entry, None
        if change.after and entry.kind is EntryKind.FILE:
            self.database.execute(
                "INSERT OR IGNORE INTO contents (ref, size, path, is_read) VALUES (?, ?, ?, 0)",
                (entry.ref, entry.size, path),
            )
            content = self.database.execute("SELECT id FROM contents WHERE ref = ?", (entry.ref,)).fetchone()[
                0
            ]
        stored = msgspec.msgpack.encode(entry)
        rows = [(path, change.kind.value, content)] + ([(source, MOVED_AWAY, None)] if source != path else [])
        self.database.executemany(
            "INSERT INTO events VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)",
            [(snapshot.sequence, snapshot.branch, file, *row, stored) for row in rows],
        )

    def _add_path(self, path: str) -> int:
        if (known := self.path_id(path)) is not None:
            return known
        number = self.database.execute(
            "INSERT INTO paths VALUES (NULL, ?)", (files.encode_name(path),)
        ).lastrowid
        self.database.execute(
            "INSERT INTO path_words (rowid, words) VALUES (?, ?)", (number, tokens.indexed_name(path))
        )
        return int(number or 0)

    def _snapshot_at(self, sequence: int) -> Snapshot:
        row = self.database.execute("SELECT id FROM snapshots WHERE sequence = ?", (sequence,)).fetchone()
        if row is None:
            raise damaged()
        return self.history.snapshot(row[0])

    def _line_before_branch(self, branch_id: str) -> Line:
        origin = self.history.branch(branch_id).origin
        return self.line_of(self.history.snapshot(origin)) if origin else {}


def _all_added(load: LoadTree, folder: Entry, path: str) -> Iterator[Change]:
    """What `diff` lists for a first snapshot, but one at a time, because that is every file in the folder."""
    for name, entry in sorted(load(folder).items()):
        if entry.is_folder and any(child.is_saved for child in load(entry).values()):
            yield from _all_added(load, entry, join(path, name))
        elif entry.is_saved:
            yield Change(join(path, name), ChangeKind.ADDED, None, entry)


T = TypeVar("T")


def with_events(
    history: History, progress: Progress, ask: Callable[[Events], T], *, in_memory: bool = False
) -> T:
    """Bring the catalogue's events up to date with the history, and put a question to them."""

    def work(connection: sqlite3.Connection) -> T:
        known = Events(history, connection)
        known.catch_up(progress)
        return ask(known)

    return (with_catalogue_in_memory if in_memory else with_catalogue)(history, work)
