"""The two snapshots around a run by an agent or a script.

A run that has not reported its end may be dead, or may be working beside another; nothing tells which. So the
next run presumes it over and ends it, and that is taken back if it is heard from again.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property

from msgspec.structs import replace

from timemachine.history import alarms, saving
from timemachine.history.diff import diff
from timemachine.history.history import History
from timemachine.history.removal import as_plain_save, removal_records
from timemachine.history.runs.markers import RunMarkers
from timemachine.history.skipped_changes import is_loss, skipped_changes, stamped
from timemachine.model import (
    Alarm,
    Change,
    ChangeKind,
    Entry,
    EntryKind,
    OpenRun,
    Run,
    SkipReason,
    Snapshot,
    SnapshotKind,
)
from timemachine.store.records import OpenRuns, Record
from timemachine.store.writer import Writer, writing
from timemachine.system.clock import SECOND
from timemachine.system.flag_file import FlagFile
from timemachine.system.progress import Progress

LONGEST_SILENCE = 15 * 60 * SECOND  # more than agents allow one tool; later changes are a person's
_LONGEST_UNHEARD = 2 * 3600 * SECOND  # likewise, from the start of a run that gives no signs of life
_DOUBT = 24 * 3600 * SECOND  # so long after its start, a run that is presumed over is over


class Ledger:
    """The open runs, for one holder of the lock. Each change is committed by itself, and is whole."""

    def __init__(self, history: History, writer: Writer, progress: Progress) -> None:
        self.made: list[Snapshot] = []
        self._history, self._writer, self._progress = history, writer, progress
        self._open = {each.owner: each for each in history.open_runs()}

    def begin(self, by: str, owner: str) -> Snapshot:
        root = self._now  # if the folder cannot be saved, nothing else is done either
        self.end(owner, reported=False)
        for other in list(self._open):
            if not RunMarkers(other).is_overseen():
                self.presume_over(other)
        before = saving.new_snapshot(self._history, SnapshotKind.BEFORE_RUN, root)
        run = Run(before.id, by)
        before = replace(before, run=run)
        self._commit(owner, OpenRun(run, owner), *self._with_alarms(before))
        return before

    def end(self, owner: str, *, reported: bool) -> Snapshot | None:
        """End a run, and give its last snapshot. A run that changed nothing gives none, and leaves no trace."""
        if reported:
            self.resume(owner)
        if (entry := self._open.get(owner)) is None:
            return None
        if entry.is_presumed_over:
            after, records = self._stored(entry.end), list[Record]()
        else:
            after, records = self._ending(entry, reported=reported)
        self._commit(owner, None, *records, *([] if after else self._dissolved(entry.run.id, entry)))
        return after

    def presume_over(self, owner: str) -> Snapshot | None:
        if (entry := self._open.get(owner)) is None:
            return None
        if entry.is_presumed_over:
            before = self._stored(entry.run.id)
            if before is None or abs(self._history.clock() - before.time) > _DOUBT:
                return self.end(owner, reported=False)
            return self._stored(entry.end)
        markers = RunMarkers(owner)
        after, records = self._ending(entry, reported=False)
        self._commit(owner, replace(entry, is_presumed_over=True, end=after.id if after else None), *records)
        if markers.notes.exists():
            FlagFile(markers.doubted).set()
        return after

    def resume(self, owner: str) -> bool:
        """Reopen a run that was presumed over and has been heard from. False if the owner has no run here."""
        entry = self._open.get(owner)
        if entry and entry.is_presumed_over:
            self._commit(
                owner, replace(entry, is_presumed_over=False, end=None), *self._dissolved(entry.end, entry)
            )
        return entry is not None

    def cite(self, run: Run) -> None:
        for entry in [each for each in self._open.values() if each.run == run and not each.is_cited]:
            self._commit(entry.owner, replace(entry, is_cited=True))

    @cached_property
    def _now(self) -> Entry:
        found = saving.scan_and_store(self._history, self._writer, self._progress)
        root = saving.verify_trees(self._history, self._writer, self._progress, found).root
        self._progress.stop_if_cancelled()
        return stamped(self._writer.trees, root, self._history.folder())

    def _stored(self, snapshot_id: str | None) -> Snapshot | None:
        return self._history.store.record(Snapshot, snapshot_id) if snapshot_id else None

    def _commit(self, owner: str, entry: OpenRun | None, *records: Record) -> None:
        self._open = {key: each for key, each in (self._open | {owner: entry}).items() if each}
        self._writer.commit(*records, OpenRuns(tuple(self._open.values())))

    def _with_alarms(self, snapshot: Snapshot) -> list[Record]:
        self.made.append(snapshot)
        history = self._history
        return [snapshot, *alarms.after_save(history, self._writer, snapshot), *saving.place_news(history)]

    def _ending(self, entry: OpenRun, *, reported: bool) -> tuple[Snapshot | None, list[Record]]:
        history = self._history
        if (before := self._stored(entry.run.id)) is None:  # the user has deleted it
            return None, []
        if not reported and (last := self._last_of_silent_run(before, own_until(entry, before))):
            after = replace(last, kind=SnapshotKind.AFTER_RUN, run=entry.run)
            return (None, []) if last.root.state == before.root.state else (after, [after])
        # After a switch, the run ends where its branch was left: the switch itself is not its work.
        branch, is_here = history.branch(before.branch), before.branch == history.head().branch
        root = self._now if is_here else (history.tip(branch) or before).root
        if root.state == before.root.state and not self._has_harmed_skipped(before.root, root):
            return None, []
        after = replace(saving.new_snapshot(history, SnapshotKind.AFTER_RUN, root, branch), run=entry.run)
        return after, self._with_alarms(after) if is_here else [after]

    def _has_harmed_skipped(self, before: Entry, after: Entry) -> bool:
        """Whether an undo of the run would have a loss to report. Logs and the like change with no run's doing."""
        return any(
            is_loss(change)
            and (change.kind is not ChangeKind.CHANGED or change.entry.skip is SkipReason.CREDENTIALS)
            for change in skipped_changes(self._writer.trees.peek, before, after)
        )

    def _last_of_silent_run(self, before: Snapshot, cutoff: int) -> Snapshot | None:
        """Where a run that fell silent long ago had got to, so that a person's work since is not taken for its."""
        history = self._history
        if history.clock() < cutoff:
            return None
        last, following = before, None
        for snapshot in _later(history, before):
            if snapshot.time > cutoff:
                following = snapshot
                break
            last = snapshot
        if following is None and before.branch != history.head().branch:
            return None
        # If nothing was watching, the run's last changes are first seen with what came after them.
        changes = diff(self._writer.trees.load, last.root, following.root if following else self._now)
        if not all(
            each.after and each.after.kind is EntryKind.FILE and each.after.mtime > cutoff for each in changes
        ):
            if following is None:
                return None
            last = following
        return last if last is before or last.kind in (SnapshotKind.AUTO, SnapshotKind.MANUAL) else None

    def _dissolved(self, snapshot_id: str | None, entry: OpenRun) -> list[Record]:
        """The records that turn a run's snapshot into a plain one, or remove it if it is redundant and unused."""
        history = self._history
        if (snapshot := self._stored(snapshot_id)) is None:
            return []
        parent, intent = history.parent(snapshot), history.head().intent
        referred_to = {
            *(
                each.operation.source
                for each in history.store.snapshots_since(snapshot.sequence)
                if each.operation
            ),
            *(branch.origin for branch in history.store.branches()),
            *(alarm.id for alarm in history.store.records_of(Alarm)),
            intent.source if intent else None,
        }
        is_wanted = snapshot.name or entry.is_cited or snapshot.id in referred_to
        if is_wanted or parent is None or parent.root.state != snapshot.root.state:
            return [as_plain_save(snapshot)]
        return removal_records(history, {snapshot.id})


@contextmanager
def ledger(history: History, progress: Progress) -> Iterator[Ledger]:
    with writing(history.store, progress) as writer, history.store.errors:
        yield Ledger(history, writer, progress)


def own_until(entry: OpenRun, before: Snapshot) -> int:
    """The time up to which changes count as the work of a run that has not reported its end."""
    heard = RunMarkers(entry.owner).last_heard()
    return before.time + _LONGEST_UNHEARD if heard is None else max(heard, before.time) + LONGEST_SILENCE


def skipped_changes_of(history: History, before: Snapshot, after: Snapshot | None) -> list[Change]:
    """What a run that has just ended did to skipped files. One that changed nothing else may have no `after`."""
    trees = history.store.scratch_trees()
    if after:
        return skipped_changes(trees.peek, before.root, after.root)
    last = saving.last_scan(history)
    return (
        skipped_changes(trees.peek, before.root, stamped(trees, last.root, history.folder())) if last else []
    )


def cite(history: History, run: Run) -> None:
    """Keep an open run's snapshots, because someone was told that one of them is their save."""
    if any(each.run == run for each in history.open_runs()):
        with ledger(history, Progress()) as runs:
            runs.cite(run)


def end_of_run_at(history: History, snapshot: Snapshot) -> Snapshot | None:
    """The last snapshot of the run that this snapshot starts, ends or was taken in."""
    for each in (snapshot, *_later(history, snapshot)):
        if each.ended_run and snapshot.run in (None, each.run):
            before = history.before(each)
            if before and before.sequence <= snapshot.sequence:
                return each
    return None


def _later(history: History, snapshot: Snapshot) -> list[Snapshot]:
    """The later snapshots on the same branch, oldest first."""
    later = history.store.snapshots_since(snapshot.sequence)
    return sorted(
        (each for each in later if each.branch == snapshot.branch and each.sequence > snapshot.sequence),
        key=lambda each: each.sequence,
    )


def unfinished(history: History) -> dict[Run, int]:
    """The runs that have no end yet, each with the time up to which changes count as its own."""
    found = {}
    for entry in history.open_runs():
        if not entry.is_presumed_over and (before := history.store.record(Snapshot, entry.run.id)):
            found[entry.run] = own_until(entry, before)
    return found
