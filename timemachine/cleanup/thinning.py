"""Clean-up: thinning by age, then further if a limit demands it."""

from collections import defaultdict
from dataclasses import dataclass

from timemachine.cleanup import retention
from timemachine.cleanup.reclaim import other_roots, past_losses, roots_of
from timemachine.history.diff import diff, lookup
from timemachine.history.history import History
from timemachine.history.removal import removal_records
from timemachine.model import Alarm, Change, ChangeKind, Entry, LoadTree, Snapshot
from timemachine.store.maintenance.reachability import Reachable
from timemachine.store.writer import writing
from timemachine.system.progress import Progress

_BYTES_PER_SNAPSHOT = 600  # its record, in a pack and in the index


@dataclass(frozen=True)
class Pressure:
    """Bytes that should go beyond what age removes."""

    at_least: int = 0  # to get within the limit
    about: int = 0  # to spare a full disk: no snapshot goes for much less than it frees


@dataclass(frozen=True)
class Thinning:
    revision: int
    removed: list[Snapshot]
    remaining_bytes: int  # an estimate
    could_go_further: bool


@dataclass(frozen=True)
class FileRoom:
    """The room that one file's versions take in the history."""

    path: str
    size: int  # of all its versions together, as stored
    current_size: int  # of the version that the folder has now
    versions: int
    is_deleted: bool


def plan_thinning(history: History, keep: int, pressure: Pressure, progress: Progress) -> Thinning:
    """Choose the snapshots to remove, and change nothing. Under pressure, the oldest of those that may go are added."""
    store = history.store
    revision, snapshots = store.revision(), store.snapshots()
    load = past_losses(history, store.trees.load)

    def changes_of(snapshot: Snapshot) -> list[Change]:
        progress.stop_if_cancelled()
        parent = history.parent(snapshot)
        return _changes(load, parent.root if parent else None, snapshot.root)

    branches = {branch.id: branch for branch in store.branches()}
    verdict = retention.judge(
        snapshots, branches, _pinned(history), keep, changes_of, under_pressure=pressure != Pressure()
    )
    reachable = Reachable(store, progress)
    for root in other_roots(history):
        reachable.add(root)
    # Removing from the old end frees what no newer snapshot shares, so the newest are charged first.
    costs = {
        snapshot.sequence: _BYTES_PER_SNAPSHOT + sum(map(reachable.add, roots_of(snapshot)))
        for snapshot in sorted(snapshots, key=lambda each: each.sequence not in verdict.never_removed)
        if snapshot.sequence in verdict.kept
    }
    size = reachable.size + _BYTES_PER_SNAPSHOT * len(costs)
    freed = max(0, store.stored_bytes() - size)
    for sequence in sorted(costs.keys() - verdict.never_removed):
        if freed >= pressure.at_least and freed + costs[sequence] / 2 >= pressure.about:
            break
        freed += costs[sequence]
        size -= costs.pop(sequence)
    removed = [each for each in snapshots if each.sequence not in costs]
    return Thinning(revision, removed, round(size), bool(costs.keys() - verdict.never_removed))


def thin(history: History, plan: Thinning, progress: Progress) -> list[Snapshot]:
    """Remove the planned snapshots, but spare any that was named, restored from or branched from meanwhile."""
    store = history.store
    with writing(store, progress) as writer:
        touched = store.snapshots_since(plan.revision)
        spared = {*_pinned(history), *(each.id for each in touched), *(each.parent for each in touched)}
        spared |= {branch.origin for branch in store.branches() if not branch.deleted}
        removed = [each for each in plan.removed if each.id not in spared]
        if removed:
            writer.commit(*removal_records(history, {each.id for each in removed}))
    return removed


def room_by_file(history: History, progress: Progress) -> list[FileRoom]:
    """The room that each file takes, largest first. Shared content is charged to the newest file that has it."""
    store = history.store
    sizes: defaultdict[str, list[float]] = defaultdict(list)
    reachable, tip = Reachable(store, progress), history.tip()
    if tip:
        reachable.add(tip.root, lambda path, size: sizes[path].append(size))
    current = {path: round(each[0]) for path, each in sizes.items()}
    for snapshot in store.snapshots():
        reachable.add(snapshot.root, lambda path, size: sizes[path].append(size))
    load, now = past_losses(history, store.trees.load), tip.root if tip else None
    rooms = [
        FileRoom(path, round(sum(each)), current.get(path, 0), len(each), lookup(load, now, path) is None)
        for path, each in sizes.items()
    ]
    return sorted(rooms, key=lambda room: -room.size)


def _changes(load: LoadTree, before: Entry | None, after: Entry) -> list[Change]:
    """The changes between two trees, with a file that became skipped as deleted: later snapshots no longer hold it."""
    changes = diff(load, before, after)
    if before and after.skips:
        told = {path for change in changes for path in change.paths}
        changes += [
            Change(change.path, ChangeKind.REMOVED, change.after, None)
            for change in diff(load, after, before)
            if change.path not in told and change.after
        ]
    return changes


def _pinned(history: History) -> set[str]:
    head = history.head()
    pinned = {alarm.id for alarm in history.store.records_of(Alarm)}
    pinned |= {each.run.id for each in history.open_runs()}
    if head.intent:
        pinned |= {head.intent.safety, head.intent.source}
    if (
        head.last_operation
        and (last := history.store.record(Snapshot, head.last_operation))
        and last.operation
    ):
        pinned |= {last.id, last.operation.safety}
    return pinned
