"""Rebuilding a history from a second copy, and then its folder. The copy is only read."""

import os
from collections.abc import Iterable
from contextlib import closing
from functools import partial
from pathlib import Path

from timemachine.errors import Damaged
from timemachine.folder.apply import PlanApplier, is_our_temporary_file
from timemachine.history.history import History
from timemachine.history.restore.plan import Goal, make_plan
from timemachine.model import Snapshot, Untouched
from timemachine.second_copy.destination import CopyDirectory, copy_errors
from timemachine.store.pack_folder import Soundness, place_pack, read_pack
from timemachine.store.read_ahead import read_files
from timemachine.store.records import Place
from timemachine.store.store import Store
from timemachine.store.writer import writing
from timemachine.system import durable
from timemachine.system.display import printable
from timemachine.system.language import _
from timemachine.system.progress import Progress


def rebuild_history(
    copy: CopyDirectory, path: Path, place: Place, progress: Progress
) -> tuple[Soundness, int]:
    """Says how sound the worst of the copy was, and how many bytes the files of its newest snapshot take."""
    with closing(Store.create(path)) as store:
        listed = list(copy.manifest.packs) if copy.manifest else []
        worst = _fetch(copy, store, listed, progress)
        if worst is not Soundness.WHOLE:  # whatever else is there may fill the gaps
            with copy_errors(copy.path):
                others = sorted(copy.pack_sizes().keys() - set(listed))
            _fetch(copy, store, others, progress)
        with store.errors:
            durable.flush_folder(store.pack_folder)
        with writing(store, progress) as writer:
            newest = _first_that_opens(store, store.snapshots())
            if newest is None:
                raise _nothing_readable(copy.path)
            writer.commit(place)
        return worst, newest.root.size


def newest_snapshot(history: History, copy: Path) -> Snapshot:
    """Of the branch that the folder was on, unless damage has taken all of that."""
    store = history.store
    found = _first_that_opens(store, history.lineage(history.tip())) or _first_that_opens(
        store, store.snapshots()
    )
    if found is None:
        raise _nothing_readable(copy)
    return found


def write_folder(history: History, snapshot: Snapshot, progress: Progress) -> list[Untouched]:
    """Only adds what is not there, so it can carry on after a crash. An OSError is about the folder."""
    folder = history.folder()
    plan = make_plan(history.store.scratch_trees().load, None, Goal(snapshot.root, use_stale=True))
    changer = PlanApplier(str(folder), history.id, partial(read_files, history.store), {}, progress)
    durable.make_folders(folder)
    changer.sweep(name for name in os.listdir(folder) if is_our_temporary_file(name, history.id))
    changer.apply(
        [
            step
            for step in plan.steps
            if (step.after and step.after.is_folder) or not os.path.lexists(folder / step.path)
        ]
    )
    return [*plan.left, *changer.left.values()]


def _fetch(copy: CopyDirectory, store: Store, names: list[str], progress: Progress) -> Soundness:
    found = []
    for name in names:
        progress.stop_if_cancelled()
        with copy_errors(copy.path):
            data = read_pack(copy.pack(name))
        with store.errors:
            found.append(place_pack(data, store.pack_folder, name, Soundness.FLAWED))
        progress.bytes += len(data)
    return min(found, default=Soundness.BROKEN)


def _first_that_opens(store: Store, snapshots: Iterable[Snapshot]) -> Snapshot | None:
    for snapshot in snapshots:
        try:
            store.trees.load(snapshot.root)
        except Damaged:  # the check that follows names it
            continue
        return snapshot
    return None


def _nothing_readable(copy: Path) -> Damaged:
    message = _(
        "The second copy in {place} has no snapshot that can be read: it is damaged or incomplete. "
        "If it is in a synced folder, let that finish downloading; otherwise try another copy."
    )
    return Damaged(message.format(place=printable(str(copy))))
