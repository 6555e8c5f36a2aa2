"""Finding the run to undo, and the request that undoes it."""

from collections.abc import Callable, Iterator

from timemachine.errors import NotFound, NothingToUndo, RunInProgress
from timemachine.history import availability
from timemachine.history.history import History
from timemachine.history.runs.ledger import end_of_run_at
from timemachine.history.runs.markers import RunMarkers
from timemachine.model import Action, Availability, OpenRun, Request, Snapshot
from timemachine.system.language import _


def undo_request(
    history: History, snapshot: Snapshot | None, end_run: Callable[[OpenRun], Snapshot | None]
) -> Request:
    """The undo of the run that the snapshot belongs to, or of the last. `end_run` ends one that is still open."""
    history.store.catch_up_if_free()
    for each in [snapshot] if snapshot else _runs_newest_first(history):
        after = end_of_run_at(history, each)
        if not after and (entry := _open_run_at(history, each)):
            if RunMarkers(entry.owner).is_overseen():
                message = _("The run by {name} is still going. Stop it or let it finish, then undo it.")
                raise RunInProgress(message.format(name=entry.run.by))
            if availability.availability(history) is Availability.MISSING:  # the run may have deleted it
                return Request(action=Action.RESTORE, source=entry.run.id)
            after = end_run(entry)
        if after:
            return Request(action=Action.UNDO, source=after.id)
    if snapshot:
        raise NotFound(
            _("That snapshot is not part of a run that changed anything. “timemachine log” lists the runs.")
        )
    raise NothingToUndo(
        _("No run has changed this branch. Start one with “timemachine run”, or connect an agent.")
    )


def _runs_newest_first(history: History) -> Iterator[Snapshot]:
    return (each for each in history.log() if each.run)


def _open_run_at(history: History, snapshot: Snapshot) -> OpenRun | None:
    for entry in reversed(history.open_runs()):
        if snapshot.run == entry.run:
            return entry
        before = history.store.record(Snapshot, entry.run.id)
        is_inside = before and before.branch == snapshot.branch and before.sequence < snapshot.sequence
        if is_inside and not snapshot.run and not entry.is_presumed_over:
            return entry
    return None
