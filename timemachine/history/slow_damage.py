"""The alarm for documents and pictures that stop being what their kind is, however slowly: it counts over a day.

A package is judged by its parts, and counts once.
"""

from collections import Counter
from collections.abc import Iterator

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from timemachine.history.ancestry import path_mark
from timemachine.history.diff import diff, lookup
from timemachine.history.history import History
from timemachine.history.packages import document_of, package_around
from timemachine.history.signatures import HEAD_BYTES, has_signature, looks_right
from timemachine.model import Alarm, Change, ChangeKind, Entry, EntryKind, LoadTree, Snapshot, parent_of
from timemachine.store.writer import Writer
from timemachine.system import files
from timemachine.system.clock import SECOND

FEWEST = 5
_WITHIN = 24 * 3600 * SECOND
_MOST_JUDGED = 200  # of one snapshot's files; so many at once raise the other alarm
_MOST_PARTS_JUDGED = 20  # of one package
_RECENT = b"recent-spoiled"


class _Spoiled(Struct, frozen=True):
    """A version that no longer opens. The cache of these holds no names."""

    content: bytes
    before: str  # the last snapshot in which the file was good
    time: int
    package: bytes = b""  # the mark of the one that it is a part of


def after_save(
    history: History,
    writer: Writer,
    parent: Snapshot,
    now: Snapshot,
    changes: list[Change],
    open_alarms: list[Alarm],
) -> Alarm | None:
    """The alarm that a new snapshot raises or extends. `changes` are its own."""
    known = {each.content: each for each in _recall(writer) if abs(now.time - each.time) <= _WITHIN}
    found = []
    for old_path, old, path, new in _to_judge(changes):
        head = _head_in_folder(history, path, new)
        if head is None or looks_right(old_path, head):
            continue
        if earlier := known.get(old.ref):  # spoiled once more
            found.append(replace(earlier, content=new.ref))
        elif looks_right(old_path, _stored_head(history, old)):
            package = package_around(path)
            found.append(_Spoiled(new.ref, parent.id, now.time, path_mark(package) if package else b""))
    if not found:
        return None
    spoiled = [*known.values(), *found]
    writer.cache(_RECENT, msgspec.msgpack.encode(spoiled))
    extended = next((each for each in open_alarms if each.spoiled and each.branch == now.branch), None)
    if extended and abs(now.time - extended.until) <= _WITHIN:
        fresh = [each.package for each in found if each.before == parent.id]
        packages = set(filter(None, fresh)) - {each.package for each in known.values()}
        count = extended.spoiled + fresh.count(b"") + len(packages)
        return replace(extended, spoiled=count, rewritten=count, sequence=now.sequence, until=now.time)
    return _raised(history, writer.trees.peek, spoiled, now) if len(spoiled) >= FEWEST else None


def forget(writer: Writer) -> None:
    """Start counting afresh, because the user has answered."""
    writer.cache(_RECENT, None)


def spoiled_paths(history: History, before: Snapshot, after: Snapshot) -> dict[str, Entry | None]:
    """What `after` has at the old and new names of the files that opened in `before`, and no longer do."""
    found: dict[str, Entry | None] = {}
    for old_path, old, path, new in _replacements(diff(history.store.trees.peek, before.root, after.root)):
        if not looks_right(old_path, _stored_head(history, new)) and looks_right(
            old_path, _stored_head(history, old)
        ):
            found |= {old_path: None, path: new}
    return found


def is_mended(history: History, load: LoadTree, alarm: Alarm, last: Snapshot, now: Snapshot) -> bool:
    """Whether every file that the alarm is about has another version now. `last` is the last snapshot it covers."""

    def is_as_it_was(path: str, entry: Entry | None) -> bool:
        present = lookup(load, now.root, path)
        return present is None or (entry is not None and present.ref == entry.ref)

    before = history.snapshot(alarm.id)
    spoiled = spoiled_paths(history, before, last)
    originals = (path for path in spoiled if lookup(load, before.root, path))
    return not any(is_as_it_was(path, spoiled[path]) for path in originals)


def _raised(history: History, load: LoadTree, spoiled: list[_Spoiled], now: Snapshot) -> Alarm | None:
    """An alarm, if enough of those versions are still in the folder."""
    contents = {each.content for each in spoiled}
    for first in spoiled:
        before = history.store.record(Snapshot, first.before)
        if before and before.branch == now.branch:
            changes = diff(load, before.root, now.root)
            count = len(
                {document_of(path) for *_old, path, new in _replacements(changes) if new.ref in contents}
            )
            if count < FEWEST:
                return None
            return Alarm(before.id, first.time, False, 0, count, now.branch, now.sequence, now.time, count)
    return None


def _to_judge(changes: list[Change]) -> Iterator[tuple[str, Entry, str, Entry]]:
    """The replacements that a save has time for. One large package must not use up the turns of all the rest."""
    judged: Counter[str] = Counter()
    for old_path, old, path, new in _replacements(changes):
        judged[document := document_of(path)] += 1
        if len(judged) > _MOST_JUDGED:
            return
        if judged[document] <= _MOST_PARTS_JUDGED:
            yield old_path, old, path, new


def _replacements(changes: list[Change]) -> Iterator[tuple[str, Entry, str, Entry]]:
    """Documents and pictures with new bytes: the old path and version, and the new. The name may gain an ending."""
    removed = {each.path: each.before for each in changes if each.kind is ChangeKind.REMOVED}
    for change in changes:
        old_path, old, new = change.path, change.before, change.after
        while change.kind is ChangeKind.ADDED and old is None and removed:
            old_path = old_path.rpartition(".")[0]
            if not old_path or parent_of(old_path) != parent_of(change.path):
                break
            old = removed.get(old_path)
        if (
            old
            and new
            and old.kind is new.kind is EntryKind.FILE
            and old.ref != new.ref
            and has_signature(old_path)
        ):
            yield old_path, old, change.path, new


def _head_in_folder(history: History, path: str, entry: Entry) -> bytes | None:
    """The start of a version that was read a moment ago, and cannot be read from the history until it is committed."""
    try:
        head, status = files.read_start(files.long_path(history.folder() / path), HEAD_BYTES)
    except OSError:  # it has changed again, and the next snapshot judges that
        return None
    return head if (status.st_size, status.st_mtime_ns) == (entry.size, entry.mtime) else None


def _stored_head(history: History, entry: Entry) -> bytes:
    return next(history.read(entry), b"")[:HEAD_BYTES]


def _recall(writer: Writer) -> list[_Spoiled]:
    stored = writer.cached(_RECENT)
    try:
        return msgspec.msgpack.decode(stored, type=list[_Spoiled]) if stored else []
    except msgspec.DecodeError:  # only a cache: counting starts again
        return []
