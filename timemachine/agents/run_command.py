"""The work of `timemachine run`: it saves the folder, runs a command, and saves the folder again."""

import os
import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

from timemachine.errors import CannotStart, TimeMachineError
from timemachine.model import Snapshot
from timemachine.service import runs
from timemachine.service.protected_folder import ProtectedFolder
from timemachine.system import files
from timemachine.system.display import printable
from timemachine.system.flag_file import FlagFile
from timemachine.system.language import _
from timemachine.system.processes.command import Command, Ending, handling_stops
from timemachine.system.progress import Progress

_HEARTBEAT_SECONDS = 30
_STUBBORN_SECONDS = 3  # Ctrl+C is often pressed again and again; that must not cancel the last save


@dataclass(frozen=True)
class FinishedRun:
    """How a command ended, and the snapshots from before and after it."""

    ending: Ending
    before: Snapshot
    after: Snapshot | None = None  # none if it changed nothing, or with a failure
    failure: TimeMachineError | None = None  # of the save afterwards; the run can be undone all the same


def run_command(
    folder: ProtectedFolder,
    arguments: Sequence[str],
    showing_progress: Callable[[], AbstractContextManager[Progress]],
    *,
    start_in: Path | None = None,
    time_limit: float | None = None,
    output: int | None = None,
) -> FinishedRun:
    """Runs a command between two snapshots. `output` replaces its standard output.

    If the first save fails, the error is raised and the command does not start.
    """
    with runs.overseeing() as markers:
        with showing_progress() as progress:
            before = runs.begin(folder, os.path.basename(arguments[0]), markers.owner, progress)
        environment = os.environ | {runs.INSIDE: before.id} | ({"PWD": str(start_in)} if start_in else {})
        caught: list[int] = []
        with handling_stops(caught.append):
            try:
                command = Command(arguments, start_in, environment, output)
            except OSError as error:
                runs.end(folder, markers.owner, Progress())
                message = _("{name} could not be started ({cause}). Check its name, and that it may be run.")
                name = printable(str(error.filename or arguments[0]))
                raise CannotStart(message.format(name=name, cause=files.explain(error))) from error
            ending = command.wait(caught, time_limit, _heartbeat(FlagFile(markers.heard)))
            try:
                return FinishedRun(ending, before, _save_afterwards(folder, markers.owner, showing_progress))
            except TimeMachineError as error:
                return FinishedRun(ending, before, failure=error)


def _save_afterwards(
    folder: ProtectedFolder, owner: str, showing_progress: Callable[[], AbstractContextManager[Progress]]
) -> Snapshot | None:
    began = time.monotonic()

    def cancel(_number: int) -> None:
        progress.cancelled |= time.monotonic() - began > _STUBBORN_SECONDS

    with showing_progress() as progress, handling_stops(cancel):
        return runs.end(folder, owner, progress)


def _heartbeat(heard: FlagFile) -> Callable[[], None]:
    """Returns a callback that touches `heard` now and then, so that the run has an end time if we are killed."""
    due = 0.0

    def tick() -> None:
        nonlocal due
        if time.monotonic() >= due:
            due = time.monotonic() + _HEARTBEAT_SECONDS
            heard.set()

    return tick
