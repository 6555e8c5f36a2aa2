"""What happened to skipped files between two trees. No undo can take it back, so results have to name it."""

import hashlib
import os
import stat
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from msgspec.structs import replace

from timemachine.history.diff import lookup, skipped_entries
from timemachine.model import Change, ChangeKind, Entry, LoadTree, SkipReason, name_of, parent_of
from timemachine.store.trees import Trees
from timemachine.system import files

_NOBODYS_WORK = (SkipReason.TEMPORARY, SkipReason.SYSTEM, SkipReason.APP_DATA, SkipReason.SPECIAL)
_NOT_STAMPED = (*_NOBODYS_WORK, SkipReason.DEPENDENCIES, SkipReason.OWN_HISTORY, SkipReason.CLOUD_ONLY)
_MOST_LOOKED_AT = 2000  # in one skipped folder
_COMMITS_SHOW_IN = ("HEAD", "packed-refs", "refs")  # the rest of `.git` changes whenever it is merely used


def stamped(trees: Trees, root: Entry, folder: Path) -> Entry:
    """The tree with a stamp on each skipped entry, made of sizes and dates. No skipped file is read."""
    edits: dict[str, Entry | None] = {}
    for path, entry in skipped_entries(trees.peek, root):
        if entry.skip not in _NOT_STAMPED:
            location = files.long_path(folder / path)
            parts = _COMMITS_SHOW_IN if entry.skip is SkipReason.VERSION_CONTROL else ("",)
            seen = [list(islice(_sizes_and_dates(location, part), _MOST_LOOKED_AT)) for part in parts]
            edits[path] = replace(entry, stamp=hashlib.sha256(ascii(seen).encode()).digest()[:8])
    return trees.edit(root, edits) if edits else root


def skipped_changes(load: LoadTree, before: Entry, after: Entry) -> list[Change]:
    """The skipped files and folders that came, went or moved, and those whose stamps differ."""
    old, new = (
        {path: entry for path, entry in skipped_entries(load, root) if entry.skip not in _NOBODYS_WORK}
        for root in (before, after)
    )
    arrived: dict[str, list[str]] = {}
    for path in new:
        if lookup(load, before, path) is None:
            arrived.setdefault(name_of(path), []).append(path)
    changes = []
    for path, entry in old.items():
        if path in new:
            if entry.stamp and new[path].stamp not in (b"", entry.stamp):
                changes.append(Change(path, ChangeKind.CHANGED, entry, new[path]))
        elif lookup(load, after, path) is None:
            namesakes = arrived.get(name_of(path), [])
            moved = next(
                (each for each in namesakes if _has_moved(load, before, each, entry, new[each])), None
            )
            if moved:
                namesakes.remove(moved)
                changes.append(Change(moved, ChangeKind.MOVED, entry, new[moved], path))
            else:
                changes.append(Change(path, ChangeKind.REMOVED, entry, None))
    changes += [Change(path, ChangeKind.ADDED, None, new[path]) for each in arrived.values() for path in each]
    return sorted(changes, key=lambda change: change.path)


def is_loss(change: Change) -> bool:
    """Whether work is not as it was. A program fetches its dependencies again, and new commits harm nothing."""
    if change.kind is ChangeKind.MOVED:  # parted from the files that it belongs with
        return True
    reason = change.before.skip if change.before else None
    if reason is SkipReason.VERSION_CONTROL:
        return change.kind is not ChangeKind.CHANGED
    return reason not in (None, SkipReason.DEPENDENCIES)


def _has_moved(load: LoadTree, before: Entry, path: str, old: Entry, new: Entry) -> bool:
    """Whether a namesake is the same file: by its stamp or, with none, because its folder is new too."""
    if old.stamp and old.stamp == new.stamp:
        return True
    return lookup(load, before, parent_of(path)) is None


def _sizes_and_dates(location: str, path: str) -> Iterator[tuple[str, int, int]]:
    waiting = [path]
    while waiting:
        path = waiting.pop()
        place = os.path.join(location, path) if path else location
        try:
            status = os.lstat(place)
            if stat.S_ISDIR(status.st_mode) and not files.is_link(status) and not files.is_cloud_only(status):
                waiting += sorted(os.path.join(path, name) for name in os.listdir(place))
                yield path, 0, 0
            else:
                yield path, status.st_size, status.st_mtime_ns
        except OSError:  # not there or not ours to see, which is part of the stamp
            yield path, -1, 0
