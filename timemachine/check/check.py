"""Checking a whole history, and repairing what can be."""

import time
from contextlib import ExitStack
from typing import Protocol

from msgspec import Struct
from msgspec.structs import replace

from timemachine.check.losses import Losses, Problem
from timemachine.errors import StorageFailed, Unavailable
from timemachine.history import saving
from timemachine.history.history import History, new_id
from timemachine.model import MAIN_BRANCH_NAME, Branch, FolderSettings, Place, Snapshot
from timemachine.store.maintenance.audit import Audit, audit
from timemachine.store.maintenance.salvage import salvage
from timemachine.store.records import Head, Record
from timemachine.store.writer import Writer, writing
from timemachine.system.language import _, ngettext
from timemachine.system.log import record_failure
from timemachine.system.progress import Progress


class RepairSource(Protocol):
    """Somewhere that may still have what the history has lost."""

    def mend(self, found: Audit, *, piecemeal: bool) -> bool:
        """Bring back whole packs, or single objects, and say whether anything came back."""

    def remarks(self, *, ok: bool) -> list[str]:
        """What the user should know of its part in the repair."""


class CheckReport(Struct, frozen=True):
    """What a check found wrong, and what a repair did."""

    problems: list[Problem]
    snapshots: int
    repaired: list[str] = []

    @property
    def ok(self) -> bool:
        return not self.problems


class _Examination(Struct, frozen=True):
    audit: Audit
    losses: Losses
    lost: list[Problem]
    mendable: list[Problem]

    def report(self, repaired: list[str]) -> CheckReport:
        return CheckReport(self.mendable + self.lost, len(self.losses.snapshots), repaired)


def check(history: History, progress: Progress, *, repair: bool, source: RepairSource) -> CheckReport:
    """Read the whole history while saving goes on. It never changes the user's folder."""
    with ExitStack() as held:
        try:
            held.enter_context(history.in_upkeep(progress))
        except StorageFailed as error:  # then no clean-up can run either
            record_failure(f"{history.path} is checked without a lock", error)
        report = _check(history, history.registered_place(), progress, repair, source)
    history.store.damage.note_check(ok=report.ok, repaired=repair)
    return replace(report, repaired=source.remarks(ok=report.ok) + report.repaired)


def is_due(history: History, every_seconds: float) -> bool:
    store = history.store
    with store.errors:
        last = store.damage.last_checked()
    return store.damage.needs_repair() or last is None or abs(time.time() - last) > every_seconds


def _check(
    history: History, place: Place, progress: Progress, repair: bool, source: RepairSource
) -> CheckReport:
    found = _examine(history, place, progress)
    if repair and source.mend(found.audit, piecemeal=False):
        found = _examine(history, place, progress)
    if repair and found.lost and source.mend(found.audit, piecemeal=True):
        found = _examine(history, place, progress)
    if not repair and found.audit.bad_frames:
        _distrust(history, found.audit, progress)
    if not repair or not (found.lost or found.mendable or found.audit.bad_frames):
        return found.report([])
    with writing(history.store, progress) as writer:
        salvage(writer, found.audit)
        writer.commit(*_missing_records(history, place))
        remarks = _store_again(history, writer, found.losses, progress) if found.lost else []
    after = _examine(history, place, progress)
    return after.report(_what_was_repaired(found, after) + remarks)


def _distrust(history: History, found: Audit, progress: Progress) -> None:
    """Record the damage, so that no new snapshot relies on it."""
    try:
        with writing(history.store, progress) as writer:
            writer.distrust(found.bad_frames)
    except StorageFailed as error:  # then no new snapshot can be saved either, and the report matters more
        record_failure(f"Damage in {history.path} could not be noted", error)


def _examine(history: History, place: Place, progress: Progress) -> _Examination:
    found = audit(history.store, progress)
    history.store.forget_frames()
    losses = Losses(found, history.store.scratch_trees().load, progress)
    mendable = []
    if not found.is_self_sufficient:
        mendable.append(
            Problem(_("Some of the history’s own files are damaged or missing. Repair the history."))
        )
    if _missing_records(history, place):
        mendable.append(
            Problem(_("The history has lost a branch’s name or the folder’s settings. Repair the history."))
        )
    return _Examination(found, losses, list(losses.problems()), mendable)


def _missing_records(history: History, place: Place) -> list[Record]:
    """Stand-ins for the records that nothing works without."""
    store = history.store
    missing: list[Record] = [] if store.record(Place) else [place]
    if not store.record(FolderSettings):
        missing.append(FolderSettings())
    # Branches are read last: a record that a writer adds meanwhile never comes before its branch.
    head, snapshots = store.record(Head), store.snapshots()
    branches = {branch.id: branch for branch in store.branches()}
    if head is None:
        head = Head(snapshots[0].branch if snapshots else next(iter(branches), None) or new_id())
        missing.append(head)
    oldest: dict[str, Snapshot | None] = {head.branch: None, **{each.branch: each for each in snapshots}}
    taken = {branch.name.casefold() for branch in branches.values()}
    for branch_id in sorted(oldest.keys() - branches.keys()):
        first = oldest[branch_id]
        origin = store.record(Snapshot, first.parent) if first and first.parent else None
        name = MAIN_BRANCH_NAME
        if origin or name.casefold() in taken:
            name = _("Recovered {id}").format(id=branch_id[:6])
        taken.add(name.casefold())
        missing.append(Branch(branch_id, name, origin.id if origin else None))
    return missing


def _store_again(history: History, writer: Writer, losses: Losses, progress: Progress) -> list[str]:
    """Save the folder afresh. Content is known by its bytes, so what it still has mends every snapshot that held it."""
    try:
        now = saving.scan_and_store(history, writer, progress, afresh=True).root
    except Unavailable:
        return [
            _(
                "The folder is not available, so nothing could be saved again from it. Repair again once it is."
            )
        ]
    # A lost listing returns only if every time in it is the same too; failing that, an equal state stands in.
    writer.commit()
    still = history.store.scratch_trees().load
    unopenable = Losses(Audit(), still, progress)
    writer.commit(
        *(
            replace(history.snapshot(snapshot.id), root=now)
            for snapshot in losses.snapshots
            if snapshot.root.state == now.state
            and snapshot.root.skips <= now.skips
            and any(entry.is_folder for _path, entry in unopenable.within(snapshot.root))
        )
    )
    return []


def _what_was_repaired(before: _Examination, after: _Examination) -> list[str]:
    done = []
    if not before.audit.is_self_sufficient and after.audit.is_self_sufficient:
        done.append(_("The history’s own files were put in order."))
    if before.audit.unknown_packs:
        done.append(
            _("A part that cannot be read was set aside. Snapshots that only it held are not listed.")
        )
    kinds_before, kinds_after = ([type(record) for record in each.audit.records] for each in (before, after))
    if kinds_after.count(Branch) > kinds_before.count(Branch):
        done.append(_("A branch had lost its name and was named again. Check the list of branches."))
    if FolderSettings not in kinds_before:
        done.append(_("The folder’s settings were lost and are back to the usual ones. Check them."))
    if mended := len(set(before.lost) - set(after.lost)):
        message = ngettext(
            "{n:,} damaged item was saved again from the folder.",
            "{n:,} damaged items were saved again from the folder.",
            mended,
        )
        done.append(message.format(n=mended))
    return done
