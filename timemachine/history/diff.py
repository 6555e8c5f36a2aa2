"""Pure functions of trees: finding a path, listing, and what changed between two."""

from collections import defaultdict
from collections.abc import Iterator

from msgspec import Struct

from timemachine.errors import NotFound
from timemachine.history.packages import document_of, package_of
from timemachine.model import (
    Change,
    ChangeKind,
    Entry,
    EntryKind,
    LoadTree,
    Skip,
    SkipCause,
    Snapshot,
    join,
    name_of,
    same,
)
from timemachine.store.trees import SplitTree
from timemachine.system.display import printable
from timemachine.system.language import _


def lookup(load: LoadTree, root: Entry | None, path: str) -> Entry | None:
    """The entry at a path. Inside a folder that was never saved, that folder's entry is all that is known."""
    entry = root
    for name in path.split("/") if path else ():
        if entry and not entry.is_saved:
            break
        entry = load(entry).get(name)
    return entry


def paths_of(load: LoadTree, folder: Entry, version: Entry, path: str = "") -> Iterator[str]:
    """Every path below a folder that holds this version."""
    for name, entry in load(folder).items():
        if same(entry, version):
            yield join(path, name)
        elif entry.is_folder:
            yield from paths_of(load, entry, version, join(path, name))


def skipped_entries(load: LoadTree, folder: Entry) -> Iterator[tuple[str, Entry]]:
    return ((path, entry) for path, entry in _marked_entries(load, folder, "") if entry.skip)


def outward_links(load: LoadTree, folder: Entry) -> Iterator[tuple[str, Entry]]:
    return ((path, entry) for path, entry in _marked_entries(load, folder, "") if not entry.skip)


def _marked_entries(load: LoadTree, folder: Entry, path: str) -> Iterator[tuple[str, Entry]]:
    if folder.skips:
        tree = load(folder)
        for name, entry in (
            tree.only(lambda page: page.skips) if isinstance(tree, SplitTree) else tree
        ).items():
            if entry.skip or entry.cause == SkipCause.LINK:
                yield join(path, name), entry
            elif entry.skips:
                yield from _marked_entries(load, entry, join(path, name))


def list_skips(load: LoadTree, root: Entry) -> list[Skip]:
    return [Skip(path, entry.skip, entry.cause) for path, entry in skipped_entries(load, root) if entry.skip]


def cleaned_up_paths(load: LoadTree, root: Entry) -> list[str]:
    """The files that a snapshot once held, and whose versions clean-up has taken out of it."""
    return [path for path, entry in skipped_entries(load, root) if entry.was_cleaned_up]


def diff(load: LoadTree, before: Entry | None, after: Entry | None) -> list[Change]:
    """The files, links and empty folders that differ. What is merely skipped afterwards has not been removed."""
    changes: list[Change] = []
    _compare_children(load, "", before, after, changes)
    return _pair_moves(changes)


def by_document(
    load: LoadTree, before: Entry | None, after: Entry | None, changes: list[Change]
) -> list[Change]:
    """The `changes` between two trees, with all those of a package as one change to it."""
    packages = {package_of(path, each.before, each.after) for each in changes for path in each.paths} - {None}
    if not packages:
        return changes
    rows: list[Change] = []
    listed = set()
    for change in changes:
        if packages.isdisjoint(map(document_of, change.paths)):
            rows.append(change)
            continue
        for path in change.paths:
            if (document := document_of(path)) not in packages:  # the other end of a move into or out of one
                ends = (None, change.after) if path == change.path else (change.before, None)
                rows.append(_change(path, *ends))
            elif document not in listed:
                listed.add(document)
                old, new = (lookup(load, root, document) for root in (before, after))
                rows.append(
                    _change(document, *(each if each and each.is_saved else None for each in (old, new)))
                )
    return _pair_moves(rows)


def document_diff(load: LoadTree, before: Entry | None, after: Entry | None) -> list[Change]:
    """`diff`, with each package as one."""
    return by_document(load, before, after, diff(load, before, after))


def is_only_permissions(load: LoadTree, change: Change) -> bool:
    """Whether a file or a package has changed, but holds what it held."""
    old, new = change.before, change.after
    if change.kind is not ChangeKind.CHANGED or not old or not new:
        return False
    if old.is_folder and new.is_folder and old.content != new.content:
        parts = diff(load, old, new)
        return all(is_only_permissions(load, part) for part in parts)
    return old.content == new.content


def _change(path: str, old: Entry | None, new: Entry | None) -> Change:
    kind = ChangeKind.CHANGED if old and new else ChangeKind.ADDED if new else ChangeKind.REMOVED
    return Change(path, kind, old, new)


def within(changes: list[Change], path: str) -> list[Change]:
    inside = path + "/"
    return [
        change
        for change in changes
        if not path or any(each == path or each.startswith(inside) for each in change.paths)
    ]


def _compare_children(
    load: LoadTree, path: str, before: Entry | None, after: Entry | None, changes: list[Change]
) -> None:
    if before and after and before.content == after.content:
        return
    old, new = load(before), load(after)
    if isinstance(old, SplitTree) and isinstance(new, SplitTree):
        shared = {page.ref for page in old.pages} & {page.ref for page in new.pages}
        old, new = (tree.only(lambda page: page.ref not in shared) for tree in (old, new))
    differing = [name for name in old.keys() | new.keys() if old.get(name) != new.get(name)]
    for name in sorted(differing):
        _compare(load, join(path, name), old.get(name), new.get(name), changes)


def _compare(
    load: LoadTree, path: str, before: Entry | None, after: Entry | None, changes: list[Change]
) -> None:
    if (after and not after.is_saved) or same(before, after):
        return
    if before and before.was_cleaned_up and after and not after.is_folder:  # the file is not new
        if before.ref != after.ref:
            changes.append(Change(path, ChangeKind.CHANGED, before, after))
        return
    if before and not before.is_saved:
        before = None
    if before and after and before.is_folder and after.is_folder:
        if before.mode != after.mode:
            changes.append(Change(path, ChangeKind.CHANGED, before, after))
    else:
        old, new = _as_leaf(load, before), _as_leaf(load, after)
        if old or new:
            changes.append(_change(path, old, new))
    if (before and before.is_folder) or (after and after.is_folder):
        _compare_children(load, path, before, after, changes)


def _as_leaf(load: LoadTree, entry: Entry | None) -> Entry | None:
    """The entry, unless it is a folder with contents, which then stand for it in a list of changes."""
    return None if any(child.is_saved for child in load(entry).values()) else entry


def _pair_moves(changes: list[Change]) -> list[Change]:
    """A removed and an added file with the same content are one move; those that kept their name pair first."""
    for by_name in (True, False):
        gone: defaultdict[object, list[Change]] = defaultdict(list)
        for change in reversed(changes):
            if change.kind is ChangeKind.REMOVED and (key := _move_key(change, by_name)):
                gone[key].append(change)
        moves, sources = {}, set()
        for change in changes if gone else ():
            if change.kind is ChangeKind.ADDED and (candidates := gone.get(_move_key(change, by_name))):
                source = candidates.pop()
                sources.add(source.path)
                moves[change.path] = Change(
                    change.path, ChangeKind.MOVED, source.before, change.after, source.path
                )
        changes = [moves.get(change.path, change) for change in changes if change.path not in sources]
    return changes


def _move_key(change: Change, by_name: bool) -> object:
    entry = change.entry
    if by_name:
        return entry.kind, entry.content, name_of(change.path)
    # All empty files and folders are alike, so their content is no evidence.
    return (entry.kind, entry.content) if entry.size or entry.kind is EntryKind.LINK else None


class FolderView(Struct, frozen=True):
    """The whole folder at one moment: a snapshot or, with none, the folder as it is now."""

    root: Entry
    load: LoadTree
    snapshot: Snapshot | None

    def entry(self, path: str) -> Entry | None:
        return lookup(self.load, self.root, path)


def changes_between(before: FolderView | None, after: FolderView, path: str = "") -> list[Change]:
    """What changed from one view to the other, at or below `path`."""
    load = before.load if before and before.snapshot is None else after.load
    if path and not after.entry(path) and not (before and before.entry(path)):
        raise path_not_found(path)
    return within(diff(load, before.root if before else None, after.root), path)


def path_not_found(path: str) -> NotFound:
    return NotFound(
        _(
            "Neither that snapshot nor the folder has “{path}”. "
            "Check the spelling; paths start from the protected folder."
        ).format(path=printable(path))
    )
