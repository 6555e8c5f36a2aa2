"""Keeping a history within bounds: clean-up, deleting at the user's wish."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from msgspec.structs import replace

from timemachine.cleanup import forget, thinning
from timemachine.cleanup.reclaim import give_room_back
from timemachine.cleanup.space import Space, keep_reserve, note_cleaned, note_deleted, space_of
from timemachine.cleanup.thinning import FileRoom, Pressure
from timemachine.errors import BadInput, Damaged, NotFound, StorageFailed
from timemachine.folder.skip_rules import Rules
from timemachine.history import availability
from timemachine.history.history import History
from timemachine.history.versions import temp_copies
from timemachine.model import FolderSettings, Snapshot, name_of
from timemachine.search import queries
from timemachine.second_copy import refresh
from timemachine.service import settings
from timemachine.service.protected_folder import ProtectedFolder
from timemachine.store import free_space, packs
from timemachine.store.index.index import Index
from timemachine.store.maintenance import relocation
from timemachine.store.store import StorageErrors
from timemachine.store.writer import writing
from timemachine.system import places
from timemachine.system.display import printable
from timemachine.system.flag_file import FlagFile
from timemachine.system.language import _
from timemachine.system.progress import Progress

__all__ = ["FileRoom"]  # the history's value, which faces may not import from there

_TOLERATED_WASTE = 0.05  # of a pack; rewriting one for less costs more than it gives
_HEADROOM = 0.9  # of a limit, so that the next save does not call for another clean-up
_MOST_ROUNDS = 4
_MOST_NAMES = 5


@dataclass(frozen=True)
class Cleaned:
    removed: list[Snapshot]
    freed_bytes: int  # for a preview, an estimate


@dataclass(frozen=True)
class Forgotten:
    snapshots: int  # removed, or changed
    freed_bytes: int
    remains: list[str]  # where the bytes still are, in sentences


@dataclass(frozen=True)
class ForgetPreview:
    """What forgetting a file would take, and what it would not."""

    other_names: list[str]
    is_in_folder: bool
    remains: list[str]  # in sentences


def preview_cleanup(
    folder: ProtectedFolder, progress: Progress, wanted: FolderSettings | None = None
) -> Cleaned:
    """`wanted` are settings to try in place of the stored ones."""
    wanted = wanted or folder.settings()
    plan = thinning.plan_thinning(folder.history, wanted.keep, _pressure(space_of(folder, wanted)), progress)
    return Cleaned(plan.removed, max(0, folder.history.store.stored_bytes() - plan.remaining_bytes))


def clean_up(folder: ProtectedFolder, progress: Progress) -> Cleaned:
    """Refuses while the folder is away: nothing is thinned on the strength of a history that has stopped growing."""
    with _upkeep(folder, progress) as history:
        availability.require_present(history)
        before, removed = space_of(folder).used, list[Snapshot]()
        for _round in range(_MOST_ROUNDS):  # sizes are estimates, and saving goes on meanwhile
            pressure, newest = _pressure(space_of(folder)), _newest(history)
            plan = thinning.plan_thinning(history, history.settings().keep, pressure, progress)
            thinned = thinning.thin(history, plan, progress)
            removed = thinned + removed
            tolerance = 0.01 if pressure != Pressure() else _TOLERATED_WASTE
            _finish(folder, progress, shrink=bool(thinned), tolerance=tolerance)
            is_done = not (thinned and plan.could_go_further) and _newest(history) == newest
            if is_done or not space_of(folder).is_over_limit:
                break
        note_cleaned(folder, did_all_it_could=is_done or not plan.could_go_further)
        return Cleaned(removed, max(0, before - space_of(folder).used))


def room_by_file(folder: ProtectedFolder, progress: Progress) -> list[FileRoom]:
    return thinning.room_by_file(folder.history, progress)


def forget_snapshot(folder: ProtectedFolder, snapshot: Snapshot, progress: Progress) -> Forgotten:
    with _upkeep(folder, progress) as history:
        before = space_of(folder).used
        with writing(history.store, progress) as writer:
            changes = forget.without_snapshot(history, snapshot)
            was_tip = history.tip() == history.snapshot(snapshot.id)
            _unfinished_purge(history).set()
            if was_tip:
                forget.drop_caches(writer)
            writer.commit(*changes)
        remains = [_("What the folder still has is saved again with its next snapshot.")] if was_tip else []
        return _purge(folder, before, 1, remains + refresh.where_deleted_bytes_remain(folder))


def reach_of(folder: ProtectedFolder, path: str, progress: Progress) -> ForgetPreview:
    trail = _trail(folder, path, progress)
    return ForgetPreview(
        sorted(trail.other_names), bool(_in_folder(folder, trail)), _kept_elsewhere(folder, trail)
    )


def forget_file(folder: ProtectedFolder, path: str, progress: Progress, *, skip: bool) -> Forgotten:
    """With `skip`, a file that is still in the folder is not saved again."""
    if not path:
        raise BadInput(
            _("That is the whole folder. To delete all its history, stop protecting it and say so.")
        )
    with _upkeep(folder, progress) as history:
        before = space_of(folder).used
        with writing(history.store, progress) as writer:
            trail = _trail(folder, path, progress)
            changes = forget.without_file(history, writer, trail)
            if not changes and not _unfinished_purge(history).is_set():
                message = _(
                    "The history has no “{path}”. Check the spelling; paths start from the protected folder."
                )
                raise NotFound(message.format(path=printable(path)))
            count = len(changes)
            present = _in_folder(folder, trail)
            if skip and present:
                changes.append(_skipping(folder, present))
            _unfinished_purge(history).set()
            forget.drop_caches(writer)
            writer.commit(*changes)
        skipped = _("{path} itself is still in the folder, and is skipped from now on.")
        saved_again = _(
            "{path} itself is still in the folder, and will be saved again unless you delete or skip it."
        )
        remains = [(skipped if skip else saved_again).format(path=printable(each)) for each in present]
        return _purge(folder, before, count, remains + _kept_elsewhere(folder, trail))


def some_names(paths: list[str]) -> str:
    return printable(", ".join(paths[:_MOST_NAMES])) + (", …" if len(paths) > _MOST_NAMES else "")


def _trail(folder: ProtectedFolder, path: str, progress: Progress) -> forget.FileAliases:
    return queries.with_events(folder, progress, lambda events: forget.trail_of(events, path))


def _kept_elsewhere(folder: ProtectedFolder, trail: forget.FileAliases) -> list[str]:
    message = _("The same content is also saved as {paths}, and stays.")
    copies = [message.format(paths=some_names(trail.copies))] if trail.copies else []
    return copies + refresh.where_deleted_bytes_remain(folder)


def _skipping(folder: ProtectedFolder, paths: list[str]) -> FolderSettings:
    current = folder.settings()
    for path in paths:
        pattern = settings.pattern_for(path)
        include = tuple(each for each in current.include if each != pattern)
        current = replace(current, skip=tuple(dict.fromkeys((*current.skip, pattern))), include=include)
        if not Rules(current, {}).reason(path, name_of(path), os.path.isdir(folder.path / path)):
            current = replace(current, include=(*include, "!" + pattern))  # a wider “always save” would win
    return current


def _in_folder(folder: ProtectedFolder, trail: forget.FileAliases) -> list[str]:
    return [each for each in (trail.path, *trail.other_names) if _is_in_folder(folder, trail, each)]


def _is_in_folder(folder: ProtectedFolder, trail: forget.FileAliases, path: str) -> bool:
    if path != trail.path:  # by now another file may have this name
        tip = folder.tip()
        entry = folder.view(tip).entry(path) if tip else None
        if entry is None or entry.content not in trail.other_names[path]:
            return False
    return os.path.lexists(folder.path / path)


def _purge(folder: ProtectedFolder, used_before: int, snapshots: int, remains: list[str]) -> Forgotten:
    """Cannot be cancelled: the user has been promised that no trace stays."""
    history = folder.history
    try:
        _finish(folder, Progress(), shrink=True, tolerance=0)
    except (StorageFailed, Damaged) as error:
        message = _("It is out of the timeline, but not erased yet; the next clean-up does that. {cause}")
        raise type(error)(message.format(cause=error)) from error
    note_deleted(folder)
    if not temp_copies.discard_copies():
        message = _("A program still has an old version open from {place}. Close it, and delete that copy.")
        remains.append(message.format(place=printable(str(places.cache_folder()))))
    store = history.store
    with store.errors:
        set_aside = any(store.pack_folder.glob("*" + packs.SET_ASIDE_SUFFIX))
    is_damaged = set_aside or store.ask(Index.bad_frames) or store.condition.needs_repair()
    if _unfinished_purge(history).is_set() or is_damaged:
        message = _("Parts of {place} that are damaged or in use may still hold some of it.")
        remains.append(message.format(place=printable(str(store.path))))
    return Forgotten(snapshots, max(0, used_before - space_of(folder).used), remains)


def _finish(folder: ProtectedFolder, progress: Progress, *, shrink: bool, tolerance: float) -> None:
    """Also completes a deletion that a crash cut short."""
    history = folder.history
    purging = _unfinished_purge(history).is_set()
    all_gone = give_room_back(history, 0 if purging else tolerance, progress)
    if shrink or purging:
        queries.drop_what_was_removed(folder, progress)
        with writing(history.store, progress):
            history.store.ask(Index.shrink)
    if purging:
        temp_copies.discard_copies()
        if all_gone and not history.store.condition.needs_repair():
            _unfinished_purge(history).clear()
    keep_reserve(folder)


def _newest(history: History) -> list[str]:
    return [snapshot.id for snapshot in history.store.snapshots(1)]


def _pressure(space: Space) -> Pressure:
    """A full disk takes back only this history's own growth: it is never thinned for another's sake."""
    over_limit = space.used - round(space.limit * _HEADROOM) if space.limit and space.is_over_limit else 0
    return Pressure(over_limit, min(space.shortfall, space.used - space.last.used) if space.has_grown else 0)


def _unfinished_purge(history: History) -> FlagFile:
    return history.store.condition.unfinished_purge


@contextmanager
def _upkeep(folder: ProtectedFolder, progress: Progress) -> Iterator[History]:
    place = folder.listing.history
    with StorageErrors(place):
        free_space.use_reserve_if_needed(place)
    history = folder.history
    with history.in_upkeep(progress):
        with StorageErrors(place):
            relocation.finish(place)
        yield history
