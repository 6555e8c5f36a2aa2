"""Writing saved versions somewhere else. A copy only ever adds files."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from timemachine.errors import BadInput, StorageFailed
from timemachine.folder.apply import PlanApplier
from timemachine.history import diff, reasons
from timemachine.history.diff import lookup
from timemachine.history.history import History
from timemachine.history.restore.plan import Goal, make_plan
from timemachine.model import Change, ChangeKind, Entry, Outcome, Step, Untouched, parent_of
from timemachine.store.read_ahead import read_files
from timemachine.store.trees import Trees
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
            raise diff.path_not_found(path)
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
    done = [step for step in plan.steps if step.path not in not_done]
    return Outcome(list(_additions(trees, done)), plan.left + failed)


def _additions(trees: Trees, done: list[Step]) -> Iterator[Change]:
    """The changes that these steps make, as `diff` lists them: files, links and empty folders."""
    holding = {parent_of(step.path) for step in done}
    for step in done:
        if step.after and step.path not in holding:
            added = trees.save({}, step.after.mode) if step.after.is_folder else step.after
            yield Change(step.path, ChangeKind.ADDED, None, added)


def copy_version(history: History, version: Entry, destination: Path, progress: Progress) -> None:
    """Write one file, or one subfolder, under a name that is not taken."""
    trees = history.store.scratch_trees()
    root = trees.save({destination.name: replace(version, skip=None)}, 0)
    plan = make_plan(trees.load, None, Goal(root, use_stale=True))
    if failed := _apply(history, plan.steps, destination.parent, progress):
        raise _cannot_write(destination.parent / failed[0].path, reasons.why_left(failed[0]))


def _apply(history: History, steps: list[Step], destination: Path, progress: Progress) -> list[Untouched]:
    applier = PlanApplier(str(destination), history.id, partial(read_files, history.store), {}, progress)
    try:
        durable.make_folders(destination)
        applier.apply(steps)
    except OSError as error:
        raise _cannot_write(destination, files.explain(error)) from error
    return list(applier.left.values())


def _cannot_write(place: Path, cause: str) -> StorageFailed:
    return StorageFailed(
        _("The copy could not be saved as {place}: {cause}. Choose another name or place.").format(
            place=printable(str(place)), cause=cause
        )
    )
