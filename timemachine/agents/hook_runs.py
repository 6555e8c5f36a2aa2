"""The calls of a hook that have work to do: saving before a run's first write, and after its end."""

import signal
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from timemachine.agents.hook_call import Call, Step
from timemachine.agents.hook_state import Notes
from timemachine.errors import Cancelled, NotProtected, TimeMachineError
from timemachine.history.runs.markers import RunMarkers, sweep
from timemachine.service import runs
from timemachine.service.jobs import as_user_error
from timemachine.service.library import Library
from timemachine.service.protected_folder import ProtectedFolder
from timemachine.system import places
from timemachine.system.clock import local_time, system_clock
from timemachine.system.language import _
from timemachine.system.locks import Lock
from timemachine.system.log import record_failure
from timemachine.system.progress import Progress

LOCK_SECONDS = 10.0


class _Impatient(Progress):
    """Gives up waiting for another writer, but never its own scan."""

    def __init__(self) -> None:
        super().__init__()
        self._deadline = time.monotonic() + LOCK_SECONDS

    def stop_if_cancelled(self) -> None:
        if self.waiting and time.monotonic() > self._deadline:
            raise Cancelled(_("Its history was busy for too long."))
        if self.cancelled:
            raise Cancelled(_took_too_long())


def attend(call: Call, markers: RunMarkers) -> None:
    with ExitStack() as held:
        library = held.enter_context(closing(Library(_log)))
        try:
            places.make_private(markers.folder)
            sweep()
            held.enter_context(Lock(markers.turn))  # tools run side by side, and all must wait for the save
        except OSError as error:  # a full disk, say; the history may be on another
            record_failure("The hook's markers cannot be used", error)
        if call.step is not Step.MAY_WRITE:
            _close(library, call, markers)
        if call.opens_run:
            _open(library, call, markers)


def _open(library: Library, call: Call, markers: RunMarkers) -> None:
    notes = Notes(markers)
    notes.protected = [str(folder.path) for folder in library.folders()]
    if notes.saving:
        for folder in _folders(library, [notes.saving]):
            _note_missed(folder, call, _took_too_long())
        notes.saved.append(notes.saving)
    if markers.doubted.exists():
        markers.doubted.unlink()
        for folder in _folders(library, notes.saved):
            with _noting_a_miss(folder, call) as progress:
                if not runs.resume(folder, call.owner, progress):
                    runs.begin(folder, call.name, call.owner, progress)
    for folder in _folders(library, call.places):
        if str(folder.path) not in notes.saved:
            notes.saving = str(folder.path)
            _store(notes)
            with _noting_a_miss(folder, call) as progress:
                runs.begin(folder, call.name, call.owner, progress)
            notes.saved.append(str(folder.path))
    notes.saving = None
    notes.places = list({*notes.places, *call.places})
    _store(notes)


def _close(library: Library, call: Call, markers: RunMarkers) -> None:
    notes = Notes(markers)
    for folder in _folders(library, [*notes.saved, *filter(None, [notes.saving])]):
        try:
            runs.end(folder, call.owner, _Impatient(), reported=call.step is Step.FINISHED)
        except TimeMachineError as error:  # it stays open; the next run, or an undo, ends it
            record_failure(f"The run in {folder.path} could not be ended", error)
    markers.clear()


@contextmanager
def _noting_a_miss(folder: ProtectedFolder, call: Call) -> Iterator[Progress]:
    """The agent goes ahead whatever happens here, so the status must say if it does so unprotected."""
    progress = _Impatient()
    usual = signal.signal(signal.SIGTERM, lambda *_ignored: setattr(progress, "cancelled", True))
    try:
        yield progress
    except Exception as error:
        _note_missed(folder, call, str(as_user_error(error)))
    finally:
        signal.signal(signal.SIGTERM, usual)


def _note_missed(folder: ProtectedFolder, call: Call, cause: str) -> None:
    message = _(
        "The run by {name} at {time} is unprotected: the folder could not be saved before it. {cause} "
        "Earlier snapshots can still be restored."
    )
    moment = f"{local_time(system_clock()):%Y-%m-%d %H:%M}"
    folder.missed_run.set(message.format(name=call.name, time=moment, cause=cause))


def _took_too_long() -> str:
    return _("The agent did not wait for the save to finish.")


def _folders(library: Library, paths: list[str]) -> list[ProtectedFolder]:
    found = {}
    for path in paths:
        try:
            folder = library.find(Path(path))
        except NotProtected:  # agents work in many folders
            continue
        found[folder.id] = folder
    return list(found.values())


def _store(notes: Notes) -> None:
    try:
        notes.store()
    except OSError as error:  # then each call starts a run of its own
        record_failure("The hook's notes could not be stored", error)


def _log(warning: str) -> None:
    record_failure("The hook found something to mend", TimeMachineError(warning))
