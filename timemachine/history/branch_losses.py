"""What would be lost with a branch."""

from msgspec.structs import replace

from timemachine.history.diff import diff, lookup
from timemachine.history.history import History, without_deleted_branches
from timemachine.model import Branch, Change, ChangeKind


def only_on(history: History, branch: Branch) -> list[Change]:
    """The branch's files that no other branch or checkpoint has (ADDED), then those they have otherwise (CHANGED)."""
    if (tip := history.tip(branch)) is None:
        return []
    afterwards = history.every_branch() | {branch.id: replace(branch, deleted=True)}
    staying = without_deleted_branches(history.every_snapshot(), afterwards)
    ids = {each.id for each in staying}
    base = next((each for each in history.lineage(tip) if each.id in ids), None)
    others = [history.tip(each) for each in history.branches() if each.id != branch.id]
    others += [each for each in staying if each.name]
    roots, load = [each.root for each in (base, *others) if each], history.store.trees.load
    found = []
    for change in diff(load, base.root if base else None, tip.root):
        if change.after and not change.after.is_folder and change.kind is not ChangeKind.MOVED:
            elsewhere = [
                entry for root in roots if (entry := lookup(load, root, change.path)) and entry.is_saved
            ]
            if all(entry.ref != change.after.ref for entry in elsewhere):
                found.append(replace(change, kind=ChangeKind.CHANGED if elsewhere else ChangeKind.ADDED))
    return sorted(found, key=lambda change: change.kind is ChangeKind.CHANGED)
