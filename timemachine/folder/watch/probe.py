"""Looking for changes that the watcher did not hear of. No file is read, and nothing is written."""

import os
import stat
from collections.abc import Callable, Iterator

from timemachine.folder import stable_read
from timemachine.folder.changed_directories import changed_directories
from timemachine.folder.safe_paths import inside
from timemachine.folder.skip_rules import Rules
from timemachine.folder.stat_cache import StatCache
from timemachine.model import Entry, EntryKind, Tree, join
from timemachine.system import files
from timemachine.system.progress import Progress


def differing_paths(
    root: str,
    rules: Rules,
    cache: StatCache,
    tree_at: Callable[[str], Tree | None],
    progress: Progress,
) -> set[str]:
    """The paths that have come or gone since the last scan, or have another size or date.

    `tree_at` gives that scan's tree of a directory, or None if it did not save one there.
    """
    cache.load_listings()
    root, found = files.long_path(root), set[str]()
    waiting = list(changed_directories(root, rules, cache, progress, 0).items())
    while waiting:
        progress.stop_if_cancelled()
        path, with_subfolders = waiting.pop()
        if (tree := tree_at(path)) is not None:
            found.update(_differing_in(inside(root, path) if path else root, path, tree, rules))
            if with_subfolders:
                waiting += [(join(path, name), True) for name, entry in tree.items() if entry.is_folder]
    return found


def is_still_forbidden(place: str) -> bool:
    """Whether the system still refuses to open this file or directory, so that a scan would find nothing new."""
    place = files.long_path(place)
    try:
        status = os.lstat(place)
        if files.is_link(status) or files.is_cloud_only(status):
            return False
        if stat.S_ISDIR(status.st_mode):
            os.scandir(place).close()
        elif stat.S_ISREG(status.st_mode):
            files.open_shared(place).close()
    except OSError as error:
        return isinstance(error, PermissionError) and not files.is_in_use_error(error)
    return False


def _differing_in(location: str, path: str, tree: Tree, rules: Rules) -> Iterator[str]:
    try:
        with os.scandir(location) as listing:
            items = {item.name: item for item in listing}
        yield from (join(path, name) for name, entry in tree.items() if name not in items and not entry.skip)
        for name in items.keys() - files.cloud_stubs(items).keys():
            child, status = join(path, name), files.status_of_listed(items[name])
            if name in tree:
                if _differs(tree[name], status):
                    yield child
            elif not rules.reason(child, name, stat.S_ISDIR(status.st_mode)):
                yield child
    except OSError:  # it is changing this moment, or cannot be listed: a scan finds out which
        yield path


def _differs(known: Entry, status: os.stat_result) -> bool:
    if known.skip:
        return False
    if known.kind is EntryKind.FILE:
        return (status.st_size, stable_read.modified_time(status)) != (known.size, known.mtime)
    return files.is_link(status) != (known.kind is EntryKind.LINK) or (
        known.is_folder and not stat.S_ISDIR(status.st_mode)
    )
