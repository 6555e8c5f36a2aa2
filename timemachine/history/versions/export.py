"""Writing saved versions somewhere else. A copy only ever adds files."""

import os
import stat
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from timemachine.errors import BadInput, Cancelled, StorageFailed
from timemachine.folder import new_files
from timemachine.folder.apply import PlanApplier
from timemachine.history import diff, reasons, saving
from timemachine.history.diff import lookup
from timemachine.history.history import History
from timemachine.history.restore.plan import Goal, make_plan
from timemachine.history.restore.whole_databases import plan_with_databases, with_journals
from timemachine.history.versions.temp_copies import dated_name, free_name, scratch_folder
from timemachine.model import Change, ChangeKind, Entry, Outcome, Snapshot, Step, Untouched, parent_of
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
    goal = Goal(root, paths=paths, use_stale=True)
    plan = plan_with_databases(history, history.store.scratch_trees().load, None, goal)
    try:
        failed = (
            [] if dry_run else _apply(history, plan.steps, destination, progress, saving.folder_mode(history))
        )
    except KeyboardInterrupt:
        if not (destination.is_dir() and any(destination.iterdir())):
            raise
        message = _("Stopped, so the copy in {place} is incomplete. Delete it, and copy again.")
        raise Cancelled(message.format(place=printable(str(destination)))) from None
    if not_done := {left.path for left in failed if not left.was_written}:
        plan.steps = [step for step in plan.steps if step.path not in not_done]
    return Outcome(list(_additions(history.store.scratch_trees(), plan.steps)), plan.left + failed)


def _additions(trees: Trees, done: list[Step]) -> Iterator[Change]:
    """The changes that these steps make, as `diff` lists them: files, links and empty folders.

    It empties `done` as it goes, so that a large copy does not have both in memory.
    """
    holding = {parent_of(step.path) for step in done}
    done.reverse()
    while done:
        step = done.pop()
        if step.after and step.path not in holding:
            added = trees.save({}, step.after.mode) if step.after.is_folder else step.after
            yield Change(step.path, ChangeKind.ADDED, None, added)


def copy_version(
    history: History, version: Entry, destination: Path, progress: Progress, source: Entry | None = None
) -> list[Untouched]:
    """Write one file, or one subfolder, under a name that is not taken. Returns what is not as it was.

    With `source`, the tree that the version is from, a database gets its journals beside it.
    """
    trees, name = history.store.scratch_trees(), destination.name
    wanted = with_journals(history, source, {name: version}) if source else {name: version}
    root = trees.save({each: entry for each, entry in wanted.items() if entry}, 0)
    plan = make_plan(trees.load, None, Goal(root, use_stale=True))
    left = _apply(history, plan.steps, destination.parent, progress)
    if failed := [each for each in left if each.missed]:
        raise _cannot_write(destination.parent / failed[0].path, reasons.why_left(failed[0]))
    return plan.left + left


def copies_to_drag(
    history: History, versions: list[tuple[str, Entry, Snapshot]], progress: Progress
) -> list[Path]:
    """Write files and subfolders, given with their paths and snapshots, as writable copies with dated names.

    They stay for a week, because the program that takes the drop reads them after the drag has ended.
    """
    place, copies = scratch_folder("dragged"), []
    for path, entry, snapshot in versions:
        copies.append(free_name(place / dated_name(path, snapshot.time, is_folder=entry.is_folder)))
        copy_version(history, entry, copies[-1], progress)
    with durable.StorageErrors(place):
        for parent, folders, names in os.walk(place):
            for each in (Path(parent, name) for name in (*folders, *names)):
                if not each.is_symlink():
                    each.chmod(stat.S_IMODE(each.stat().st_mode) | stat.S_IWUSR)
    return copies


def _apply(
    history: History, steps: list[Step], destination: Path, progress: Progress, mode: int | None = None
) -> list[Untouched]:
    """With `mode`, the destination stands for the protected folder, and is made as private as that."""
    applier = PlanApplier(str(destination), history.id, partial(read_files, history.store), {}, progress)

    def make_root() -> None:
        if mode is None:
            durable.make_folders(destination)
        else:
            new_files.make_root(destination, mode)

    try:
        applier.apply(steps, make_root=make_root)
    except OSError as error:
        raise _cannot_write(destination, files.explain(error)) from error
    return [*applier.left.values(), *applier.without_tags]


def _cannot_write(place: Path, cause: str) -> StorageFailed:
    return StorageFailed(
        _("The copy could not be saved as {place}: {cause}. Choose another name or place.").format(
            place=printable(str(place)), cause=cause
        )
    )
