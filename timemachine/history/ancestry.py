"""What two branches have in common, given the times that they were combined, and that combining was undone."""

import hashlib

from timemachine.history.diff import diff, lookup
from timemachine.history.history import History
from timemachine.history.packages import document_of
from timemachine.model import Action, Entry, Operation, Snapshot
from timemachine.store.trees import Trees
from timemachine.system import files


def path_mark(path: str) -> bytes:
    """Stands for a path in a record, so that forgetting a file leaves no name behind."""
    return hashlib.sha256(files.encode_name(path)).digest()[:12]


def common_root(history: History, trees: Trees, mine: Snapshot, theirs: Snapshot) -> Entry | None:
    """The newest state that both snapshots grew from. Files that a combining left out are as they were before it."""
    own, other = _ancestors(history, mine), _ancestors(history, theirs)
    shared = own.keys() & other.keys()
    if not shared:
        return None
    ancestor = max((own[id][0] for id in shared), key=lambda each: each.sequence)
    root = ancestor.root
    for operation in filter(None, (own[ancestor.id][1], other[ancestor.id][1])):
        if operation.left_out:
            earlier = common_root(
                history, trees, history.snapshot(operation.safety), history.snapshot(operation.source)
            )
            paths = {path for change in diff(trees.load, earlier, root) for path in change.paths}
            paths |= set(map(document_of, paths))
            kept = (path for path in paths if path_mark(path) in operation.left_out)
            root = trees.edit(root, {path: lookup(trees.load, earlier, path) for path in kept})
    return root


def needed_for_combining(history: History) -> set[str]:
    """The snapshots that tell what has been combined already, for as long as the other branch exists."""
    snapshots = {each.id: each for each in history.every_snapshot()}
    if not any(each.operation and each.operation.combines for each in snapshots.values()):
        return set()
    live, needed = {branch.id for branch in history.branches()}, set[str]()

    def matters(combining: Snapshot) -> bool:
        source = snapshots.get(combining.operation.source) if combining.operation else None
        return source is not None and source.branch in live

    for tip in filter(None, map(history.tip, history.branches())):
        for snapshot, changed in _replay(history.lineage(tip))[1]:
            if (operation := snapshot.operation) and any(map(matters, changed)):
                needed |= {snapshot.id, operation.safety, operation.source, operation.since}
    return needed


def _ancestors(history: History, tip: Snapshot) -> dict[str, tuple[Snapshot, Operation | None]]:
    """Each with the newest combining through which it is reached, if it is not on the tip's own line."""
    found: dict[str, tuple[Snapshot, Operation | None]] = {}
    waiting: list[tuple[Snapshot, Operation | None]] = [(tip, None)]
    while waiting:
        start, through = waiting.pop(0)
        if start.id in found:
            continue
        line = history.lineage(start)
        for snapshot in line:
            found.setdefault(snapshot.id, (snapshot, through))
        for combining in sorted(_replay(line)[0], key=lambda each: -each.sequence):
            if (operation := combining.operation) and (
                source := history.store.record(Snapshot, operation.source)
            ):
                waiting.append((source, operation))
    return found


def _replay(line: list[Snapshot]) -> tuple[frozenset[Snapshot], list[tuple[Snapshot, frozenset[Snapshot]]]]:
    """The combinings in force at the end of a line, and each snapshot that changed which are, with those."""
    nothing: frozenset[Snapshot] = frozenset()
    states: dict[str | None, frozenset[Snapshot]] = {}
    by_id, state, turns = {each.id: each for each in line}, nothing, []
    for snapshot in reversed(line):
        before, operation = state, snapshot.operation
        if operation and operation.combines:
            state |= {snapshot}
        elif operation and (source := by_id.get(operation.source)):
            if operation.action is Action.UNDO:
                start, end = states.get(by_id.get(operation.since, source).parent, nothing), states[source.id]
                state = (state - (end - start)) | (start - end)
            elif operation.action is Action.RESTORE and operation.outcome.state == source.root.state:
                state = states[source.id]
        states[snapshot.id] = state
        if state != before:
            turns.append((snapshot, state ^ before))
    return state, turns
