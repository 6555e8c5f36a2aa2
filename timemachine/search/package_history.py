"""A package's history, and the packages that are gone, put together from what happened to their parts."""

from itertools import dropwhile

from msgspec.structs import replace

from timemachine.history.diff import diff, document_diff
from timemachine.history.history import History
from timemachine.history.packages import has_package_name, is_package, package_of
from timemachine.model import Change, ChangeKind, Entry, Snapshot
from timemachine.search.file_events import Events, Line
from timemachine.search.file_history import DeletedFile, FileVersion, with_checkpoints
from timemachine.system import files
from timemachine.system.clock import SECOND

_SAME_DELETION = 60 * SECOND


def package_versions(events: Events, path: str, at: Snapshot | None) -> list[FileVersion]:
    """The history of the document at `path`, in either form and through renames, newest first.

    It is empty unless the document has been a package.
    """
    lines = [events.line_of(tip) for _branch, tip in events.tips()]
    if at:
        lines = [line for line in lines if at.sequence <= line.get(at.branch, 0)] or [events.line_of(at)]
    for line in lines:
        versions = _on_line(events, _latest_name(events, path, at, line) if at else path, line)
        if any(is_package(each.path, each.entry) for each in versions):
            return with_checkpoints(events, versions, [line])
    return []


def _on_line(events: Events, path: str, line: Line) -> list[FileVersion]:
    history, versions = events.history, []
    waiting = _sequences_at(events, path, line)
    while waiting:
        snapshot = events.snapshot_at(sequence := waiting.pop())
        parent = history.parent(snapshot)
        old, new = (_saved(history, each, path) for each in (parent, snapshot))
        kind = ChangeKind.CHANGED if old and new else ChangeKind.ADDED if new else ChangeKind.REMOVED
        move = _move(history, parent, snapshot, path) if parent and new and not old else None
        if old or new:
            versions.append(FileVersion(snapshot, path, ChangeKind.MOVED if move else kind, new))
        if move and move.moved_from:
            path = move.moved_from
            waiting = [each for each in _sequences_at(events, path, line) if each < sequence]
    return versions


def _latest_name(events: Events, path: str, at: Snapshot, line: Line) -> str:
    """What the document that was at `path` in a snapshot has been renamed to since."""
    history, reached = events.history, at.sequence
    while True:
        later = (events.snapshot_at(each) for each in _sequences_at(events, path, line) if each > reached)
        left = next((each for each in later if not _saved(history, each, path)), None)
        parent = history.parent(left) if left else None
        if not left or not parent or not (move := _move(history, parent, left, path)):
            return path
        path, reached = move.path, left.sequence


def _sequences_at(events: Events, path: str, line: Line) -> list[int]:
    """Of the snapshots that changed something at or below the path, oldest first."""
    name = files.encode_name(path)
    below = events.select("paths.path > ? AND paths.path < ?", name + b"/", name + b"0")  # "0" follows "/"
    found = [*events.select("paths.path = ?", name), *below]
    return sorted({each.sequence for each in found if each.is_on(line)})


def _saved(history: History, snapshot: Snapshot | None, path: str) -> Entry | None:
    entry = history.view(snapshot).entry(path) if snapshot else None
    return entry if entry and entry.is_saved else None


def _move(history: History, parent: Snapshot, snapshot: Snapshot, path: str) -> Change | None:
    changes = document_diff(history.store.trees.load, parent.root, snapshot.root)
    return next((each for each in changes if each.moved_from and path in each.paths), None)


def with_whole_packages(history: History, deleted: list[DeletedFile]) -> list[DeletedFile]:
    """The list with one row for each package that is gone, and none for a part that a document has only lost."""
    tip = history.tip()
    rows: list[DeletedFile] = []
    parts: dict[str, list[DeletedFile]] = {}
    for row in deleted:
        # A file that became a package has not been deleted.
        later = (row.gone_in, tip) if has_package_name(row.path) else ()
        if package := package_of(row.path, row.entry, *(_saved(history, each, row.path) for each in later)):
            parts.setdefault(package, []).append(row)
        else:
            rows.append(row)
    gone = [_deletion(history, path, own) for path, own in parts.items() if not _is_there(history, tip, path)]
    return sorted([*rows, *filter(None, gone)], key=lambda row: -row.gone_in.sequence)


def _is_there(history: History, snapshot: Snapshot | None, path: str) -> bool:
    entry = _saved(history, snapshot, path)
    return entry is not None and (not entry.is_folder or entry.files > 0)


def _deletion(history: History, path: str, parts: list[DeletedFile]) -> DeletedFile | None:
    """The row for a package, from those of its parts, newest first. None if it was only renamed."""
    steps = list({row.gone_in.id: row for row in parts}.values())
    steps = list(dropwhile(lambda row: _is_there(history, row.gone_in, path), steps))
    if not steps or not (entry := _saved(history, steps[0].last, path)):
        return None
    whole = replace(steps[0], path=path, entry=entry, files=1)
    # A snapshot may have been taken while it was being deleted, and hold only some of it.
    for earlier in steps[1:]:
        fuller = _saved(history, earlier.last, path)
        if not fuller or abs(whole.deleted_at - earlier.deleted_at) > _SAME_DELETION:
            break
        lost = diff(history.store.trees.load, fuller, whole.entry)
        if any(each.after and not each.after.is_folder for each in lost):
            break
        whole = replace(whole, entry=fuller, last=earlier.last)
    return whole
