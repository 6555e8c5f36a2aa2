"""Writing saved versions somewhere else. A copy only ever adds files."""

from pathlib import Path

from msgspec.structs import replace

from timemachine.errors import BadInput, StorageFailed
from timemachine.folder.apply import Changer, files_to_write
from timemachine.history import reasons, requests
from timemachine.history.differences import diff, lookup
from timemachine.history.history import History
from timemachine.history.plan import Goal, make_plan
from timemachine.history.restore import after_steps
from timemachine.model import Entry, Left, Outcome, Step
from timemachine.store.read_ahead import ReadAhead
from timemachine.system import durable, files
from timemachine.system.display import printable
from timemachine.system.language import _
from timemachine.system.progress import Progress


def copy_out(
    history: History,
    root: Entry,
    paths: tuple[str, ...],
    destination: Path,
    progress: Progress,
    *,
    dry_run: bool = False,
) -> Outcome:
    """Write these paths of a snapshot into a new or empty folder."""
    for path in paths:
        if lookup(history.store.trees.load, root, path) is None:
            raise requests.path_not_found(path)
    try:
        if destination.exists() and (not destination.is_dir() or any(destination.iterdir())):
            raise BadInput(
                _("{place} already exists and is not an empty folder. Choose a new or empty folder.").format(
                    place=printable(str(destination))
                )
            )
    except OSError as error:
        raise _cannot_write(destination, files.explain(error)) from error
    trees = history.store.scratch_trees()
    plan = make_plan(trees.load, None, Goal(root, paths=paths, use_stale=True))
    failed = [] if dry_run else _apply(history, plan.steps, destination, progress)
    not_done = {left.path for left in failed}
    if paths == ("",) and not failed and not plan.left:
        done = root
    else:
        done = after_steps(trees, None, (step for step in plan.steps if step.path not in not_done))
    plan.steps.clear()  # the changes take as much memory again
    return Outcome(diff(trees.load, None, done), plan.left + failed)


def copy_version(history: History, version: Entry, destination: Path, progress: Progress) -> None:
    """Write one file, or one subfolder, under a name that is not taken."""
    trees = history.store.scratch_trees()
    root = trees.save({destination.name: replace(version, skip=None)}, 0)
    plan = make_plan(trees.load, None, Goal(root, use_stale=True))
    if failed := _apply(history, plan.steps, destination.parent, progress):
        raise _cannot_write(destination.parent / failed[0].path, reasons.why_left(failed[0]))


def _apply(history: History, steps: list[Step], destination: Path, progress: Progress) -> list[Left]:
    changer = Changer(
        str(destination), history.id, ReadAhead(history.store, files_to_write(steps)).read, {}, progress
    )
    try:
        durable.make_folders(destination)
        changer.apply(steps)
    except OSError as error:
        raise _cannot_write(destination, files.explain(error)) from error
    return list(changer.left.values())


def _cannot_write(place: Path, cause: str) -> StorageFailed:
    return StorageFailed(
        _("The copy could not be saved as {place}: {cause}. Choose another name or place.").format(
            place=printable(str(place)), cause=cause
        )
    )
