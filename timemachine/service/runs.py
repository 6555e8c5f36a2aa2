"""Runs by agents and scripts, for the faces: starting, ending and undoing one."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from timemachine.cleanup.space import keep_within_bounds
from timemachine.errors import Damaged, NewerFormat, NotFound, NothingToUndo, RunInProgress, StorageFailed
from timemachine.history import availability
from timemachine.history.history import new_id
from timemachine.history.runs import ledger as runs
from timemachine.history.runs import markers as run_markers
from timemachine.history.runs.ledger import Ledger
from timemachine.history.runs.markers import RunMarkers
from timemachine.model import Action, Availability, OpenRun, Request, Run, Snapshot
from timemachine.service.events import subscribers
from timemachine.service.protected_folder import ProtectedFolder
from timemachine.store.store import StorageErrors
from timemachine.system import places
from timemachine.system.clock import system_clock
from timemachine.system.display import printable
from timemachine.system.language import _
from timemachine.system.locks import Lock
from timemachine.system.log import record_failure
from timemachine.system.progress import Progress

T = TypeVar("T")

INSIDE = "TIMEMACHINE_RUN"  # set for the command of `timemachine run`, to the run's id
_LONGEST_NAME = 60


def begin(folder: ProtectedFolder, by: str, owner: str, progress: Progress) -> Snapshot:
    before = _change(folder, progress, lambda ledger: ledger.begin(printable(by)[:_LONGEST_NAME], owner))
    folder.missed_run.clear()
    return before


def resume(folder: ProtectedFolder, owner: str, progress: Progress) -> bool:
    return _change(folder, progress, lambda ledger: ledger.resume(owner))


def end(folder: ProtectedFolder, owner: str, progress: Progress, *, reported: bool = True) -> Snapshot | None:
    after = _change(folder, progress, lambda ledger: ledger.end(owner, reported=reported))
    if after:
        keep_within_bounds(folder, progress)
    return after


@contextmanager
def overseeing() -> Iterator[RunMarkers]:
    """An owner for a run that this process sees to its end. If the process dies, the next run knows."""
    markers = RunMarkers(new_id())
    life = Lock(markers.life)
    with StorageErrors(markers.folder):
        places.make_private(markers.folder)
        run_markers.sweep()
        life.acquire()
    try:
        yield markers
    finally:
        life.release()
        try:
            markers.clear()
        except OSError as error:  # a later sweep takes them
            record_failure("The markers of a run could not be removed", error)


def undo_request(folder: ProtectedFolder, snapshot: Snapshot | None, progress: Progress) -> Request:
    """For the run that the snapshot belongs to, or for the last. One that has not reported its end is ended."""
    history = folder.history
    history.store.catch_up_if_free()
    for each in [snapshot] if snapshot else _runs_newest_first(folder):
        after = runs.end_of_run_at(history, each)
        if not after and (entry := _open_run_at(folder, each)):
            if RunMarkers(entry.owner).is_overseen():
                message = _("The run by {name} is still going. Stop it or let it finish, then undo it.")
                raise RunInProgress(message.format(name=entry.run.by))
            if availability.availability(history) is Availability.MISSING:  # the run may have deleted it
                return Request(action=Action.RESTORE, source=entry.run.id)
            after = _presume_over(folder, entry, progress)
        if after:
            return Request(action=Action.UNDO, source=after.id)
    if snapshot:
        raise NotFound(
            _("That snapshot is not part of a run that changed anything. “timemachine log” lists the runs.")
        )
    raise NothingToUndo(
        _("No run has changed this branch. Start one with “timemachine run”, or connect an agent.")
    )


def unfinished(folder: ProtectedFolder) -> dict[Run, int]:
    """The runs that have no end yet, each with the time up to which changes count as its own."""
    found = {}
    for entry in folder.open_runs():
        if not entry.is_presumed_over and (before := folder.history.store.record(Snapshot, entry.run.id)):
            found[entry.run] = runs.own_until(entry, before)
    return found


def refuse_inside_run(folder: ProtectedFolder) -> None:
    """For what deletes history, which an agent must not do in passing."""
    try:
        open_runs = folder.open_runs()
    except (
        Damaged,
        NewerFormat,
        StorageFailed,
    ):  # no run could begin there, and it must stay possible to delete it
        open_runs = ()
    if INSIDE in os.environ or any(map(_may_be_working, open_runs)):
        raise RunInProgress(
            _(
                "History cannot be deleted during a run by an agent or a script. Wait until it ends, or use the window."
            )
        )


def _may_be_working(entry: OpenRun) -> bool:
    markers = RunMarkers(entry.owner)
    if markers.is_overseen():
        return True
    try:
        last_sign = max(markers.notes.stat().st_mtime_ns, markers.last_heard() or 0)
    except FileNotFoundError:
        return False
    return not entry.is_presumed_over and system_clock() - last_sign < runs.LONGEST_SILENCE


def _runs_newest_first(folder: ProtectedFolder) -> Iterator[Snapshot]:
    return (each for each in folder.log() if each.run)


def _open_run_at(folder: ProtectedFolder, snapshot: Snapshot) -> OpenRun | None:
    for entry in reversed(folder.open_runs()):
        if snapshot.run == entry.run:
            return entry
        before = folder.history.store.record(Snapshot, entry.run.id)
        is_inside = before and before.branch == snapshot.branch and before.sequence < snapshot.sequence
        if is_inside and not snapshot.run and not entry.is_presumed_over:
            return entry
    return None


def _presume_over(folder: ProtectedFolder, entry: OpenRun, progress: Progress) -> Snapshot | None:
    return _change(folder, progress, lambda ledger: ledger.presume_over(entry.owner))


def _change(folder: ProtectedFolder, progress: Progress, change: Callable[[Ledger], T]) -> T:
    def locked() -> tuple[T, list[Snapshot]]:
        with runs.ledger(folder.history, progress) as ledger:
            return change(ledger), ledger.made

    result, made = folder.noting_failure(locked)
    for snapshot in made:
        subscribers.tell_of_snapshot(folder, snapshot)
    return result
