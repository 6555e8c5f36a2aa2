"""Starting, ending and undoing a run by an agent or a script, with the events and the clean-up that follow."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from timemachine.cleanup.bounds import keep_within_bounds
from timemachine.errors import Damaged, NewerFormat, RunInProgress, StorageFailed
from timemachine.history.history import new_id
from timemachine.history.runs import undo
from timemachine.history.runs.ledger import LONGEST_SILENCE, Ledger, ledger
from timemachine.history.runs.markers import RunMarkers, sweep
from timemachine.model import OpenRun, Request, Snapshot
from timemachine.service.events import subscribers
from timemachine.service.protected_folder import ProtectedFolder
from timemachine.system import places
from timemachine.system.clock import system_clock
from timemachine.system.display import printable
from timemachine.system.durable import StorageErrors
from timemachine.system.language import _
from timemachine.system.locks import Lock
from timemachine.system.log import record_failure
from timemachine.system.progress import Progress

T = TypeVar("T")

INSIDE = "TIMEMACHINE_RUN"  # set for the command of `timemachine run`, to the run's id
_LONGEST_NAME = 60


def begin(folder: ProtectedFolder, by: str, owner: str, progress: Progress) -> Snapshot:
    before = _change(folder, progress, lambda runs: runs.begin(printable(by)[:_LONGEST_NAME], owner))
    folder.missed_run.clear()
    return before


def resume(folder: ProtectedFolder, owner: str, progress: Progress) -> bool:
    return _change(folder, progress, lambda runs: runs.resume(owner))


def end(folder: ProtectedFolder, owner: str, progress: Progress, *, reported: bool = True) -> Snapshot | None:
    after = _change(folder, progress, lambda runs: runs.end(owner, reported=reported))
    if after:
        keep_within_bounds(folder.history, progress)
    return after


@contextmanager
def overseeing() -> Iterator[RunMarkers]:
    """Give the markers for a run that this process sees to its end. If the process dies, the next run knows."""
    markers = RunMarkers(new_id())
    life = Lock(markers.life)
    with StorageErrors(markers.folder):
        places.make_private(markers.folder)
        sweep()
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
    """The undo of the run that the snapshot belongs to, or of the last. One that is still open is ended first."""

    def end_run(entry: OpenRun) -> Snapshot | None:
        return _change(folder, progress, lambda runs: runs.presume_over(entry.owner))

    return undo.undo_request(folder.history, snapshot, end_run)


def refuse_inside_run(folder: ProtectedFolder) -> None:
    """Raise while a run may be going on: an agent must not delete history in passing."""
    try:
        open_runs = folder.history.open_runs()
    except (Damaged, NewerFormat, StorageFailed):
        # No run could begin there, and it must stay possible to delete such a history.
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
    return not entry.is_presumed_over and system_clock() - last_sign < LONGEST_SILENCE


def _change(folder: ProtectedFolder, progress: Progress, change: Callable[[Ledger], T]) -> T:
    def locked() -> tuple[T, list[Snapshot]]:
        with ledger(folder.history, progress) as runs:
            return change(runs), runs.made

    result, made = folder.noting_failure(locked)
    for snapshot in made:
        subscribers.tell_of_snapshot(folder.history, snapshot)
    return result
