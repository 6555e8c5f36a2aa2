"""The calls of a hook that have work to do: saving before a run's first write, and after its end."""

import signal
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from timemachine.agents.hook_call import HookCall, Step
from timemachine.agents.hook_state import HookState
from timemachine.errors import Cancelled, NotProtected, TimeMachineError
from timemachine.history.runs.markers import RunMarkers, sweep
from timemachine.service import runs
from timemachine.service.library import Library
from timemachine.service.protected_folder import ProtectedFolder
from timemachine.system import places
from timemachine.system.clock import local_time, system_clock
from timemachine.system.language import _
from timemachine.system.locks import Lock
from timemachine.system.log import as_user_error, record_failure
from timemachine.system.progress import Progress

LOCK_SECONDS = 10.0


class _LockTimeout(Progress):
    """A `Progress` that gives up waiting for another writer after a time, but never times out its own scan."""

    def __init__(self) -> None:
        super().__init__()
        self._deadline = time.monotonic() + LOCK_SECONDS

    def stop_if_cancelled(self) -> None:
        if self.waiting and time.monotonic() > self._deadline:
            raise Cancelled(_("Its history was busy for too long."))
        if self.cancelled:
            raise Cancelled(_took_too_long())


def handle_call(call: HookCall, markers: RunMarkers) -> None:
    """Ends the agent session's open runs, begins new ones, or both, as the call's step requires."""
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


def _open(library: Library, call: HookCall, markers: RunMarkers) -> None:
    state = HookState(markers)
    state.protected = [str(folder.path) for folder in library.folders()]
    if state.saving:
        for folder in _folders(library, [state.saving]):
            _note_missed(folder, call, _took_too_long())
        state.saved.append(state.saving)
    if markers.doubted.exists():
        markers.doubted.unlink()
        for folder in _folders(library, state.saved):
            with _noting_a_miss(folder, call) as progress:
                if not runs.resume(folder, call.owner, progress):
                    runs.begin(folder, call.name, call.owner, progress)
    for folder in _folders(library, call.places):
        if str(folder.path) not in state.saved:
            state.saving = str(folder.path)
            _store(state)
            with _noting_a_miss(folder, call) as progress:
                runs.begin(folder, call.name, call.owner, progress)
            state.saved.append(str(folder.path))
    state.saving = None
    state.places = list({*state.places, *call.places})
    _store(state)


def _close(library: Library, call: HookCall, markers: RunMarkers) -> None:
    state = HookState(markers)
    for folder in _folders(library, [*state.saved, *filter(None, [state.saving])]):
        try:
            runs.end(folder, call.owner, _LockTimeout(), reported=call.step is Step.FINISHED)
        except TimeMachineError as error:  # it stays open; the next run, or an undo, ends it
            record_failure(f"The run in {folder.path} could not be ended", error)
    markers.clear()


@contextmanager
def _noting_a_miss(folder: ProtectedFolder, call: HookCall) -> Iterator[Progress]:
    """Records a failure to save in the folder's status, because the agent goes ahead unprotected."""
    progress = _LockTimeout()
    usual = signal.signal(signal.SIGTERM, lambda *_ignored: setattr(progress, "cancelled", True))
    try:
        yield progress
    except Exception as error:
        _note_missed(folder, call, str(as_user_error(error)))
    finally:
        signal.signal(signal.SIGTERM, usual)


def _note_missed(folder: ProtectedFolder, call: HookCall, cause: str) -> None:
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


def _store(state: HookState) -> None:
    try:
        state.store()
    except OSError as error:  # then each call starts a run of its own
        record_failure("The hook's notes could not be stored", error)


def _log(warning: str) -> None:
    record_failure("The hook found something to mend", TimeMachineError(warning))
