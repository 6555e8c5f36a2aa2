"""Choosing what a clean-up removes, and removing it.

The rules of age come first. Under pressure, superseded versions of large files follow. Older snapshots go after
that, and only if it brings the history within its limit.
"""

from collections.abc import Iterable
from dataclasses import dataclass

from msgspec.structs import replace

from timemachine.cleanup import early_removal, large_versions, retention
from timemachine.cleanup.large_versions import LargeVersion
from timemachine.cleanup.reclaim import other_roots, past_losses, roots_of
from timemachine.cleanup.retention import Verdict
from timemachine.history.ancestry import needed_for_combining
from timemachine.history.diff import diff
from timemachine.history.history import History
from timemachine.history.removal import removal_records
from timemachine.model import Alarm, Change, ChangeKind, Entry, LoadTree, Snapshot
from timemachine.store.maintenance.reachability import Reachable
from timemachine.store.records import Head, Record, key_of
from timemachine.store.writer import writing
from timemachine.system.progress import Progress

_BYTES_PER_SNAPSHOT = 600  # its record, in a pack and in the index
_HEADROOM = 0.1  # of a limit, so that the next save does not call for another clean-up


@dataclass(frozen=True)
class Pressure:
    """Why more has to go than age removes."""

    bound: int  # the size limit, or else the disk's floor of free space
    over_limit: int = 0
    for_disk: int = 0  # about so much: no version goes for much less than it frees


@dataclass(frozen=True)
class Thinning:
    """What a clean-up is to remove."""

    revision: int
    removed: list[Snapshot]
    early: set[str]  # the ids of those that only pressure removes
    versions: list[LargeVersion]
    remaining_bytes: int  # an estimate
    pressure: Pressure | None


def plan_thinning(history: History, keep: int, pressure: Pressure | None, progress: Progress) -> Thinning:
    """Choose what to remove, and change nothing."""
    store = history.store
    revision, snapshots = store.revision(), store.snapshots()
    load = past_losses(history, store.trees.load)

    def changes_of(snapshot: Snapshot) -> list[Change]:
        progress.stop_if_cancelled()
        parent = history.parent(snapshot)
        return _changes(load, parent.root if parent else None, snapshot.root)

    branches = {branch.id: branch for branch in store.branches()}
    large = retention.large_from(pressure.bound) if pressure else None
    verdict = retention.judge(snapshots, branches, _pinned(history), keep, changes_of, large)
    kept = [each for each in snapshots if each.sequence in verdict.kept]
    size, candidates = _measure(history, kept, verdict, large, progress)
    versions: list[LargeVersion] = []
    early: set[str] = set()
    gone = {each.id for each in snapshots if each.sequence not in verdict.kept}
    if pressure and large:
        stored = store.stored_bytes()
        wanted = pressure.over_limit and pressure.over_limit + _HEADROOM * pressure.bound
        for version in large_versions.in_order_of_removal(candidates, large):
            if stored - size >= wanted and stored - size + version.room / 2 >= pressure.for_disk:
                break
            versions.append(version)
            size -= version.room
        if pressure.over_limit and stored - size < wanted:
            excess = pressure.over_limit - (stored - size)
            early, freed = _oldest(history, kept, verdict, versions, excess, pressure.bound, progress)
            size -= freed
        gone |= early
        gone |= _emptied(history, snapshots, gone, verdict, versions)
    removed = [each for each in snapshots if each.id in gone]
    return Thinning(revision, removed, early, versions, round(size), pressure)


def thin(history: History, plan: Thinning, progress: Progress) -> list[Snapshot]:
    """Carry out the plan in one commit, but spare whatever was named, restored from or branched from meanwhile."""
    store = history.store
    with writing(store, progress) as writer:
        touched = store.snapshots_since(plan.revision)
        spared = {*_pinned(history), *(each.id for each in touched), *(each.parent for each in touched)}
        spared |= {branch.origin for branch in store.branches() if not branch.deleted}
        removed = [each for each in plan.removed if each.id not in spared]
        doomed = {each.id for each in removed}
        changes = {key_of(each): each for each in removal_records(history, doomed)}
        if plan.versions:
            mended = (changes.get(key_of(each), each) for each in store.snapshots() if each.id not in spared)
            staying = [each for each in mended if isinstance(each, Snapshot)]
            for snapshot in large_versions.without_versions(history, writer.trees, staying, plan.versions):
                changes[key_of(snapshot)] = snapshot
        if plan.pressure and (plan.versions or doomed & plan.early):
            head = _head_among(changes.values()) or history.head()
            told = early_removal.added_to(
                early_removal.current(history),
                history.clock(),
                [each.path for each in plan.versions],
                len(doomed & plan.early),
                for_limit=bool(plan.pressure.over_limit),
            )
            changes[key_of(head)] = replace(head, removed_early=told)
        if changes:
            writer.commit(*changes.values())
    return removed


def _head_among(records: Iterable[Record]) -> Head | None:
    return next((each for each in records if isinstance(each, Head)), None)


def _measure(
    history: History, kept: list[Snapshot], verdict: Verdict, large: int | None, progress: Progress
) -> tuple[float, list[LargeVersion]]:
    """The room that these snapshots take, and their large versions that no rule spares, newest first."""
    reachable = Reachable(history.store, progress)
    whole = (root for each in kept if each.sequence in verdict.whole for root in roots_of(each))
    for root in (*other_roots(history), *whole, *verdict.spared):
        reachable.add(root)
    found = []

    def note(path: str, entry: Entry, room: float) -> None:
        if large and entry.size >= large:
            found.append(LargeVersion(path, entry, room))

    # Removing from the old end frees what nothing newer shares, so the newest are charged first.
    for snapshot in kept:
        for root in roots_of(snapshot):
            reachable.add(root, note)
    return reachable.size + _BYTES_PER_SNAPSHOT * len(kept), found


def _oldest(
    history: History,
    kept: list[Snapshot],
    verdict: Verdict,
    versions: list[LargeVersion],
    excess: float,
    limit: int,
    progress: Progress,
) -> tuple[set[str], float]:
    """The oldest snapshots that make up for `excess`, and what they free; none, if all together would not."""
    if excess <= 0 and versions:
        return set(), 0
    reachable = Reachable(history.store, progress)
    reachable.leave_out(each.entry.ref for each in versions)
    staying = (root for each in kept if each.sequence in verdict.never_removed for root in roots_of(each))
    for root in (*other_roots(history), *staying):
        reachable.add(root)
    wanted = excess + _HEADROOM * max(0, limit - reachable.size)
    costs = [
        (each.id, _BYTES_PER_SNAPSHOT + sum(map(reachable.add, roots_of(each))))
        for each in kept
        if each.sequence not in verdict.never_removed
    ]
    chosen, freed = set(), 0.0
    while costs and freed < wanted:
        snapshot_id, cost = costs.pop()
        chosen.add(snapshot_id)
        freed += cost
    return (chosen, freed) if freed >= excess else (set(), 0)


def _emptied(
    history: History,
    newest_first: list[Snapshot],
    gone: set[str],
    verdict: Verdict,
    versions: list[LargeVersion],
) -> set[str]:
    """The snapshots that, without these versions, hold exactly what the one before them holds."""
    staying = [each for each in newest_first if each.id not in gone]
    changed = large_versions.without_versions(history, history.store.scratch_trees(), staying, versions)
    states = {each.id: each.root.state for each in changed}
    state_at: dict[
        str | None, bytes | None
    ] = {}  # for one that goes, that of its nearest ancestor that stays
    emptied = set()
    for snapshot in reversed(newest_first):
        before = state_at.get(snapshot.parent)
        state_at[snapshot.id] = (
            before if snapshot.id in gone else states.get(snapshot.id, snapshot.root.state)
        )
        is_plain = snapshot.sequence not in verdict.whole and not snapshot.operation and not snapshot.run
        if is_plain and snapshot.id in states and states[snapshot.id] == before:
            emptied.add(snapshot.id)
    return emptied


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
    pinned |= needed_for_combining(history)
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
