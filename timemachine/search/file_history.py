"""One file's history, and the files that are gone, read from the catalogue's events."""

from bisect import bisect_left
from functools import cache, partial

from msgspec import Struct
from msgspec.structs import replace

from timemachine.errors import Damaged
from timemachine.history.diff import lookup
from timemachine.history.versions.origins import Origins
from timemachine.history.versions.temp_copies import Version
from timemachine.model import ChangeKind, Entry, EntryKind, Snapshot, join, parent_of
from timemachine.search.file_events import MOVED_AWAY, Event, Events, Line
from timemachine.system import files
from timemachine.system.log import record_failure
from timemachine.system.progress import Progress


class FileVersion(Struct, frozen=True):
    """One row of a file's history: a snapshot, and what happened to the file in it."""

    snapshot: Snapshot
    path: str
    kind: ChangeKind
    entry: Entry | None  # None: it was deleted here
    checkpoints: tuple[str, ...] = ()  # the names of those that hold this version, oldest first


class DeletedFile(Struct, frozen=True):
    """A file that is no longer in the folder, with its last version."""

    path: str
    entry: Entry
    last: Snapshot  # the last that held it
    deleted_at: int
    lives_on: str | None  # another branch that still has it; then it is not lost
    gone_in: Snapshot  # the first that lacked it
    files: int = 1  # in a subfolder, with each package as one


def versions_of(
    events: Events, path: str, at: Snapshot | None, progress: Progress, *, every_branch: bool
) -> list[FileVersion]:
    """The history of the file that is, or last was, at `path` in that snapshot, newest first."""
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
            wanted = [line, *lines] if every_branch else [line]
            story = _story(events, found.file, wanted)
            with Origins(events.history, progress) as origins:
                while story and (earlier := _story_before(events, origins, story[-1])):
                    story[-1:] = earlier
            return with_checkpoints(events, [_as_version(events, each) for each in story], wanted)
    return []


def with_checkpoints(events: Events, versions: list[FileVersion], lines: list[Line]) -> list[FileVersion]:
    """Gives each of the versions, newest first, the checkpoints that were saved while it was the latest."""
    names: dict[int, tuple[str, ...]] = {}
    order = [-each.snapshot.sequence for each in versions]
    for checkpoint in sorted(events.history.store.checkpoints(), key=lambda each: each.sequence):
        if checkpoint.name and any(checkpoint.sequence <= line.get(checkpoint.branch, 0) for line in lines):
            own = events.line_of(checkpoint)
            for at in range(bisect_left(order, -checkpoint.sequence), len(versions)):
                if versions[at].snapshot.sequence <= own.get(versions[at].snapshot.branch, 0):
                    names[at] = (*names.get(at, ()), checkpoint.name)
                    break
    return [
        replace(each, checkpoints=names[at]) if at in names and each.kind is not ChangeKind.REMOVED else each
        for at, each in enumerate(versions)
    ]


def _story(events: Events, file: int, lines: list[Line]) -> list[Event]:
    story = events.select("file = ? AND kind != ? ORDER BY sequence DESC", file, MOVED_AWAY)
    return [each for each in story if any(map(each.is_on, lines))]


def _story_before(events: Events, origins: Origins, first: Event) -> list[Event]:
    """A file's first event, and then those of the file that it came from, by a rename with an edit or by Save As."""
    history, snapshot = events.history, events.snapshot_at(first.sequence)
    if first.entry.kind is not EntryKind.FILE or (parent := history.parent(snapshot)) is None:
        return []
    renames = _renames(events, origins, first.sequence)
    if source := renames.get(first.path):
        first = replace(first, kind=ChangeKind.MOVED)
    else:
        folder, view = parent_of(first.path), history.view(parent)
        neighbours = {
            join(each, name): entry
            for each in {folder, parent_of(folder)}
            for name, entry in view.load(view.entry(each)).items()
        }
        source = origins.source(Version(history, first.path, first.entry), neighbours)
    line = events.line_of(parent)
    last = events.last_at(events.path_id(source), line) if source else None
    return [first, *_story(events, last.file, [line])] if last else []


def _renames(events: Events, origins: Origins, sequence: int) -> dict[str, str]:
    snapshot = events.snapshot_at(sequence)
    if not events.select("sequence = ? AND kind = 'removed' LIMIT 1", sequence):
        return {}
    try:
        return origins.renames(events.history.changes_made_by(snapshot))
    except Damaged as error:  # `check` tells the user; each name's own history still stands
        record_failure(f"The renames in {snapshot.id} could not be told", error)
        return {}


def subfolder_history(events: Events, path: str, *, every_branch: bool) -> list[FileVersion]:
    """The snapshots that changed something below `path`, newest first."""
    lines = [events.line_of(tip) for _branch, tip in events.tips()][: None if every_branch else 1]
    start = files.encode_name(path)
    below = events.select("paths.path > ? AND paths.path < ?", start + b"/", start + b"0")  # "0" follows "/"
    sequences = {each.sequence for each in below if any(map(each.is_on, lines))}
    snapshots = map(events.snapshot_at, sorted(sequences, reverse=True))
    versions = [FileVersion(snapshot, path, ChangeKind.CHANGED, None) for snapshot in snapshots]
    return with_checkpoints(events, versions, lines)


def _as_version(events: Events, event: Event) -> FileVersion:
    kind = ChangeKind(event.kind)
    entry = None if kind is ChangeKind.REMOVED else event.entry
    return FileVersion(events.snapshot_at(event.sequence), event.path, kind, entry)


def list_deleted(events: Events, origins: Origins) -> list[DeletedFile]:
    """Whatever was in the folder, on any branch, and is not there now. Newest first."""
    tips, load = events.tips(), events.history.store.trees.load
    lines = [events.line_of(tip) for _branch, tip in tips]
    found: dict[tuple[str, int | None], DeletedFile] = {}
    renames = cache(partial(_renames, events, origins))
    for event in events.select("kind = 'removed' ORDER BY sequence DESC, events.id"):
        successors = [events.next_at(event, line) for line in lines if event.is_on(line)]
        # Another file was renamed to its name, and brought a history of its own.
        is_displaced = any(each and each.file != event.file for each in successors)
        key = event.path, event.file if is_displaced else None
        if key in found or (_came_back(events, event) if is_displaced else all(successors)):
            continue
        now = None if is_displaced else lookup(load, tips[0][1].root, event.path)
        holders = [
            branch
            for (branch, _tip), line in zip(tips, lines, strict=True)
            if _is_alive(events, event.file, line)
        ]
        if (now and (event.entry.is_folder or not now.is_folder)) or tips[0][0] in holders:
            continue
        snapshot = events.snapshot_at(event.sequence)
        if event.path in renames(event.sequence).values():  # it goes on under another name
            continue
        if last := events.history.parent(snapshot):
            lives_on = holders[0].name if holders else None
            found[key] = DeletedFile(event.path, event.entry, last, snapshot.time, lives_on, snapshot)
    return list(found.values())


def _came_back(events: Events, removal: Event) -> bool:
    """Whether what was removed has been at its path again since, and so is in that file's history."""
    later = events.select("events.path = ? AND sequence > ?", removal.path_id, removal.sequence)
    return any(each.entry.content == removal.entry.content for each in later)


def _is_alive(events: Events, file: int, line: Line) -> bool:
    query = "SELECT branch, sequence, kind FROM events WHERE file = ? AND kind != ? ORDER BY sequence DESC"
    for branch, sequence, kind in events.database.execute(query, (file, MOVED_AWAY)):
        if sequence <= line.get(branch, 0):
            return bool(kind != ChangeKind.REMOVED)
    return False
