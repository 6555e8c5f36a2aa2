"""Rebuilding a history from a second copy, and then its folder. The copy is only read.

The history is built aside and appears whole, with a note that says where it came from. Until that note goes,
asking for the same recovery again carries it on, although the folder is no longer empty.
"""

import os
import shutil
from collections.abc import Callable, Iterable
from contextlib import closing
from functools import partial
from pathlib import Path

from timemachine.check.check import check
from timemachine.check.losses import Problem
from timemachine.errors import Damaged, StorageFailed
from timemachine.folder import new_files
from timemachine.folder.apply import PlanApplier, is_our_temporary_file
from timemachine.history.history import History
from timemachine.history.restore.plan import Goal, make_plan
from timemachine.model import Place, Snapshot, Untouched, join
from timemachine.second_copy.config import Copies, CopyConfig, write_copies
from timemachine.second_copy.destination.base import Destination
from timemachine.second_copy.discovery import FoundCopy
from timemachine.second_copy.encryption import keys
from timemachine.second_copy.repair import CopyRepairer
from timemachine.second_copy.storage.directory import copy_errors
from timemachine.second_copy.storage.server import Server
from timemachine.store.maintenance.refill import flush_seeded, seed_pack
from timemachine.store.read_ahead import read_files
from timemachine.store.soundness import Soundness
from timemachine.store.store import Store
from timemachine.store.writer import writing
from timemachine.system import durable, files
from timemachine.system.disk_space import free_space
from timemachine.system.display import printable, size_text
from timemachine.system.durable import StorageErrors
from timemachine.system.language import _
from timemachine.system.progress import Progress

_NOTE = "recovering"


def build_history(
    copy: FoundCopy, path: Path, folder: Path, register: Callable[[], None], progress: Progress
) -> list[Problem]:
    """Build the history for `folder` aside, call `register`, and move it to `path`. Returns the copy's faults."""
    home = path.parent
    unfinished = home / _NOTE
    _require_room(home, copy.size)
    source = copy.open(progress)
    try:
        with StorageErrors(home):
            if unfinished.exists():  # from a crash
                shutil.rmtree(unfinished)
        place = Place(files.encode_name(str(folder)), 0, 0, protected=False)
        worst, size = _rebuild_history(source, unfinished, place, progress)
        _require_room(folder, size)
        progress.stop_if_cancelled()
        # Never ours to write to, but whoever deletes something for good should hear that it is there too.
        write_copies(unfinished, Copies(former=(_as_former(copy),)))
        _remember_key(copy, progress)
        with StorageErrors(home):
            files.create_new(_note(unfinished, copy, worst)).close()
            durable.flush_folder(unfinished)
            register()
            files.rename_folder(unfinished, path)
            durable.flush_folder(home)
    except BaseException:
        shutil.rmtree(unfinished, ignore_errors=True)  # must not hide why; the next try removes what stays
        raise
    return [Problem(sentence) for sentence in source.findings()]


def _as_former(copy: FoundCopy) -> CopyConfig:
    if copy.shelf and isinstance(copy.shelf.where, Server):
        return CopyConfig(copy.id, b"", (), server=copy.shelf.where, key_id=copy.shelf.key.id)
    return CopyConfig(
        copy.id, files.encode_name(str(copy.path)), (), key_id=copy.shelf.key.id if copy.shelf else ""
    )


def _remember_key(copy: FoundCopy, progress: Progress) -> None:
    """So that the place can be used again, and a forgotten passphrase reset, with no more typing."""
    if copy.shelf and copy.shelf.key.wrapped:
        with keys.holding(copy.shelf.key.id, progress):
            if not keys.known_key(copy.shelf.key.id):
                keys.remember(copy.shelf.key)


def is_unfinished(history: Path, copy: FoundCopy) -> bool:
    """Whether this history was built from that copy, and its folder has not been written in full."""
    return bool(_noted(history, copy))


def find_problems(history: History, copy: FoundCopy) -> list[Problem]:
    """What a history that was just built has lost, after a repair if the copy was not whole."""
    worst = _noted(history.path, copy)[0]
    if worst is Soundness.WHOLE:  # every pack has just been read
        history.store.damage.note_check(ok=True, repaired=False)
        return []
    problems = check(history, Progress(), repair=True, source=CopyRepairer(history, Progress())).problems
    if worst is Soundness.BROKEN:  # no check can tell of snapshots that it never saw
        message = _(
            "Part of the second copy is damaged or missing. All that could be read is recovered, "
            "but the newest changes may not be among it."
        )
        return [Problem(message), *problems]
    return problems


def note_finished(history: History, copy: FoundCopy) -> None:
    with history.store.errors:
        os.unlink(_note(history.path, copy, _noted(history.path, copy)[0]))
        durable.flush_folder(history.path)


def _rebuild_history(
    copy: Destination, path: Path, place: Place, progress: Progress
) -> tuple[Soundness, int]:
    """Make a history of the copy's packs. Returns how sound the worst was, and the size of the newest snapshot."""
    with closing(Store.create(path)) as store:
        listed = list(copy.manifest.packs) if copy.manifest else []
        worst = _fetch(copy, store, listed, progress)
        worst = Soundness.BROKEN if copy.has_lost_manifest else worst
        if worst is not Soundness.WHOLE:  # whatever else is there may fill the gaps
            with copy_errors(copy.path):
                others = sorted(copy.pack_sizes().keys() - set(listed))
            _fetch(copy, store, others, progress)
        flush_seeded(store)
        with writing(store, progress) as writer:
            newest = _first_that_opens(store, store.snapshots())
            if newest is None:
                raise _nothing_readable(copy.path)
            writer.commit(place)
        return worst, newest.root.size


def newest_snapshot(history: History, copy: Path | str) -> Snapshot:
    """The newest snapshot that opens, of the branch that the folder was on unless damage has taken all of that."""
    store = history.store
    found = _first_that_opens(store, history.lineage(history.tip())) or _first_that_opens(
        store, store.snapshots()
    )
    if found is None:
        raise _nothing_readable(copy)
    return found


def write_folder(history: History, snapshot: Snapshot, progress: Progress) -> list[Untouched]:
    """Write the files that are not there yet, so that it can carry on after a crash. An OSError is about the folder."""
    folder = history.folder()
    plan = make_plan(history.store.scratch_trees().load, None, Goal(snapshot.root, use_stale=True))
    applier = PlanApplier(str(folder), history.id, partial(read_files, history.store), {}, progress)
    new_files.make_root(folder, snapshot.root.mode)
    for path in ("", *(step.path for step in plan.steps if step.after and step.after.is_folder)):
        names = os.listdir(folder / path) if os.path.isdir(folder / path) else []
        if leftovers := [join(path, name) for name in names if is_our_temporary_file(name, history.id)]:
            applier.sweep(leftovers)
    applier.apply(
        [
            step
            for step in plan.steps
            if (step.after and step.after.is_folder) or not os.path.lexists(folder / step.path)
        ]
    )
    return [*plan.left, *applier.left.values(), *applier.without_tags]


def _fetch(copy: Destination, store: Store, names: list[str], progress: Progress) -> Soundness:
    found = []
    for name in names:
        progress.stop_if_cancelled()
        with copy_errors(copy.path):
            data = copy.read_pack(name)
        found.append(seed_pack(store, name, data))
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


def _nothing_readable(copy: Path | str) -> Damaged:
    message = _(
        "The second copy in {place} has no snapshot that can be read: it is damaged or incomplete. "
        "If it is in a synced folder, let that finish downloading; otherwise try another copy."
    )
    return Damaged(message.format(place=printable(str(copy))))


def _note(history: Path, copy: FoundCopy, worst: Soundness) -> Path:
    """The file that marks a recovery as unfinished. It is empty, so that it is never half-written."""
    return history / f"{_NOTE}-{copy.id}-{worst.name.lower()}"


def _noted(history: Path, copy: FoundCopy) -> list[Soundness]:
    return [each for each in Soundness if os.path.exists(_note(history, copy, each))]


def _require_room(place: Path, size: int) -> None:
    if size > (free := free_space(place)):
        message = _(
            "There is not enough room in {place}: {size} is needed, and {free} is free. Free some space."
        )
        raise StorageFailed(
            message.format(place=printable(str(place)), size=size_text(size), free=size_text(free))
        )
