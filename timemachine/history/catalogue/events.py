"""What happened to each file, snapshot by snapshot. A file keeps its number through renames and deletions."""

import sqlite3
import time
from dataclasses import dataclass
from functools import cache

import msgspec

from timemachine.errors import Damaged, NotFound
from timemachine.history.catalogue import database, words
from timemachine.history.catalogue.database import transaction
from timemachine.history.catalogue.pruning import drop_unused
from timemachine.history.differences import diff, lookup
from timemachine.history.history import History
from timemachine.model import Branch, Change, ChangeKind, Entry, EntryKind, Snapshot
from timemachine.store.records import damaged
from timemachine.system import files
from timemachine.system.log import record_failure
from timemachine.system.progress import Progress

MOVED_AWAY = "moved-away"  # at the old path; the new one has ChangeKind.MOVED
_BATCH_SECONDS = 0.2

Line = dict[str, int]  # what led to a snapshot: for each branch, the last sequence that counts


@dataclass(frozen=True, slots=True)
class Event:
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
        """For a removal, what was removed."""
        return msgspec.msgpack.decode(self.stored_entry, type=Entry)

    def is_on(self, line: Line) -> bool:
        return self.sequence <= line.get(self.branch, 0)


class Events:
    def __init__(self, history: History, connection: sqlite3.Connection) -> None:
        self.history = history
        self.database = connection
        self.snapshot_at = cache(self._snapshot_at)
        self._line_before = cache(self._line_before_branch)

    def line_of(self, snapshot: Snapshot) -> Line:
        return self._line_before(snapshot.branch) | {snapshot.branch: snapshot.sequence}

    def tips(self) -> list[tuple[Branch, Snapshot]]:
        """Of each branch, the present one first."""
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
        if self._revision() == self.history.store.revision():
            return
        turn = database.lock(self.history)
        try:
            turn.acquire(progress.stop_if_cancelled)
            while (revision := self.history.store.revision()) != self._revision():
                self._take_in(revision, progress)
                if not self._was_rewritten():
                    break
        finally:
            turn.release()

    def _take_in(self, revision: int, progress: Progress) -> None:
        if self._was_rewritten():
            with transaction(self.database):
                for statement in (
                    "DELETE FROM events",
                    "DELETE FROM snapshots",
                    "UPDATE progress SET revision = 0, is_starting_over = 1",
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

    def _revision(self) -> int:
        return int(self.database.execute("SELECT revision FROM progress").fetchone()[0])

    def _news(self) -> list[Snapshot]:
        """Newest first."""
        return sorted(self.history.store.snapshots_since(self._revision()), key=lambda each: -each.sequence)

    def _record(self, snapshot: Snapshot) -> None:
        row = (snapshot.sequence, snapshot.id, snapshot.parent, snapshot.root.state)
        if not self.database.execute("INSERT OR IGNORE INTO snapshots VALUES (?, ?, ?, ?)", row).rowcount:
            return
        load = self.history.store.trees.load
        try:
            parent = self.history.parent(snapshot)
            line = self.line_of(parent) if parent else {}
            changes = diff(load, parent.root if parent else None, snapshot.root)
        except NotFound:  # clean-up is removing it just now, and we will start over
            return
        except Damaged as error:  # `check` tells the user; the other snapshots can still be searched
            record_failure(f"Snapshot {snapshot.id} could not be catalogued", error)
            return
        for change in changes:
            self._record_change(snapshot, line, change)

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
                "INSERT OR IGNORE INTO contents VALUES (NULL, ?, ?, ?, 0)", (entry.ref, entry.size, path)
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
            "INSERT INTO path_words (rowid, words) VALUES (?, ?)", (number, " ".join(words.tokens(path)))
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


@dataclass(frozen=True)
class FileVersion:
    snapshot: Snapshot
    path: str
    kind: ChangeKind
    entry: Entry | None  # None: it was deleted here


@dataclass(frozen=True)
class DeletedFile:
    path: str
    entry: Entry
    last: Snapshot  # the last that held it
    deleted_at: int
    lives_on: str | None  # another branch that still has it; then it is not lost


def file_history(events: Events, path: str, at: Snapshot | None, *, every_branch: bool) -> list[FileVersion]:
    """Of the file that is, or last was, at `path` in that snapshot. Newest first, through renames."""
    lines = [events.line_of(tip) for _branch, tip in events.tips()]
    path_id = events.path_id(path)
    if at:
        found = events.last_at(path_id, own := events.line_of(at))
        # Its later versions belong to the story too: on the present branch, if that grew from there.
        candidates = [(found, next((line for line in lines if at.sequence <= line.get(at.branch, 0)), own))]
    else:  # a file that this branch never had may be on another
        candidates = [(events.last_at(path_id, line), line) for line in lines]
    for found, line in candidates:
        if found:
            story = events.select("file = ? AND kind != ? ORDER BY sequence DESC", found.file, MOVED_AWAY)
            wanted = [line, *lines] if every_branch else [line]
            return [_as_version(events, each) for each in story if any(map(each.is_on, wanted))]
    return []


def subfolder_history(events: Events, path: str, *, every_branch: bool) -> list[FileVersion]:
    """The snapshots that changed something below `path`."""
    lines = [events.line_of(tip) for _branch, tip in events.tips()][: None if every_branch else 1]
    start = files.encode_name(path)
    below = events.select("paths.path > ? AND paths.path < ?", start + b"/", start + b"0")  # "0" follows "/"
    sequences = {each.sequence for each in below if any(map(each.is_on, lines))}
    return [
        FileVersion(events.snapshot_at(sequence), path, ChangeKind.CHANGED, None) for sequence in sequences
    ]


def _as_version(events: Events, event: Event) -> FileVersion:
    kind = ChangeKind(event.kind)
    entry = None if kind is ChangeKind.REMOVED else event.entry
    return FileVersion(events.snapshot_at(event.sequence), event.path, kind, entry)


def deleted_files(events: Events) -> list[DeletedFile]:
    """Whatever was in the folder, on any branch, and is not there now. Newest first."""
    tips, load = events.tips(), events.history.store.trees.load
    lines = [events.line_of(tip) for _branch, tip in tips]
    found: dict[str, DeletedFile] = {}
    for event in events.select("kind = 'removed' ORDER BY sequence DESC, events.id"):
        if event.path in found or not any(
            event.is_on(line) and not events.next_at(event, line) for line in lines
        ):
            continue
        now = lookup(load, tips[0][1].root, event.path)
        holders = [
            branch
            for (branch, _tip), line in zip(tips, lines, strict=True)
            if _is_alive(events, event.file, line)
        ]
        if (now and (event.entry.is_folder or not now.is_folder)) or tips[0][0] in holders:
            continue
        snapshot = events.snapshot_at(event.sequence)
        if last := events.history.parent(snapshot):
            lives_on = holders[0].name if holders else None
            found[event.path] = DeletedFile(event.path, event.entry, last, snapshot.time, lives_on)
    return list(found.values())


def _is_alive(events: Events, file: int, line: Line) -> bool:
    query = "SELECT branch, sequence, kind FROM events WHERE file = ? AND kind != ? ORDER BY sequence DESC"
    for branch, sequence, kind in events.database.execute(query, (file, MOVED_AWAY)):
        if sequence <= line.get(branch, 0):
            return bool(kind != ChangeKind.REMOVED)
    return False
