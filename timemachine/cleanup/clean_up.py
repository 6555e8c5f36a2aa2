"""Running a clean-up: thinning in rounds until the history is within its bounds."""

from dataclasses import dataclass

from timemachine.cleanup import thinning
from timemachine.cleanup.large_versions import LargeVersion
from timemachine.cleanup.reclaim import reclaim, upkeep
from timemachine.cleanup.room_by_file import room_by_file
from timemachine.cleanup.space import Space, note_cleaned, space_of
from timemachine.cleanup.thinning import Pressure
from timemachine.history import availability
from timemachine.history.history import History
from timemachine.history.versions.temp_copies import discard_thumbnails
from timemachine.model import FolderSettings, Snapshot
from timemachine.search import queries
from timemachine.system.display import printable
from timemachine.system.progress import Progress

_TOLERATED_WASTE = 0.05  # of a pack; rewriting one for less costs more than it gives
_MOST_ROUNDS = 4
_CACHE_WORTH_DROPPING = 1_000_000
_MOST_NAMED, _NAMED_SHARE = 3, 0.05  # the files that are named as taking the room


@dataclass(frozen=True)
class Cleaned:
    """What a clean-up removed, or would remove."""

    removed: list[Snapshot]
    versions: list[LargeVersion]
    freed_bytes: int  # for a preview, an estimate


def preview_cleanup(history: History, progress: Progress, wanted: FolderSettings | None = None) -> Cleaned:
    """What a clean-up would remove, under the stored settings or under `wanted`."""
    wanted = wanted or history.settings()
    space = space_of(history, wanted)
    caches = _caches_to_drop(space)
    plan = thinning.plan_thinning(history, wanted.keep, _pressure(space, caches), progress)
    freed = max(0, history.store.stored_bytes() - plan.remaining_bytes)
    return Cleaned(plan.removed, plan.versions, caches + freed)


def clean_up(history: History, progress: Progress) -> Cleaned:
    """Thin the history and give back the room. It refuses while the folder is away and nothing new is being saved."""
    with upkeep(history, progress):
        availability.require_present(history)
        before, removed, versions = space_of(history), list[Snapshot](), list[LargeVersion]()
        if caches := _caches_to_drop(before):
            queries.make_room(history, progress)
        if before.shortfall:
            discard_thumbnails()
        for _round in range(_MOST_ROUNDS):  # sizes are estimates, and saving goes on meanwhile
            pressure, newest = _pressure(space_of(history), caches), _newest(history)
            plan = thinning.plan_thinning(history, history.settings().keep, pressure, progress)
            thinned = thinning.thin(history, plan, progress)
            removed, versions = thinned + removed, versions + plan.versions
            did_remove = bool(thinned or plan.versions)
            reclaim(history, progress, shrink=did_remove, tolerance=0.01 if pressure else _TOLERATED_WASTE)
            is_done = not did_remove and _newest(history) == newest
            if is_done or not space_of(history).is_over_limit:
                break
        after = space_of(history)
        note_cleaned(history, _largest(history, after, progress) if is_done and after.is_over_limit else None)
        return Cleaned(removed, versions, caches + max(0, before.used - after.used))


def _newest(history: History) -> list[str]:
    return [snapshot.id for snapshot in history.store.snapshots(1)]


def _caches_to_drop(space: Space) -> int:
    return space.caches if space.shortfall and space.caches >= _CACHE_WORTH_DROPPING else 0


def _pressure(space: Space, freed_already: int) -> Pressure | None:
    """How much must go. A full disk takes back only this history's own growth, never more for another's sake."""
    growth = space.used - space.last.used - freed_already if space.has_grown else 0
    for_disk = max(0, min(space.shortfall, growth))
    if space.limit and space.is_over_limit:
        return Pressure(space.limit, space.used - space.limit, for_disk)
    return Pressure(space.floor, for_disk=for_disk) if for_disk else None


def _largest(history: History, space: Space, progress: Progress) -> dict[str, int]:
    rooms = room_by_file(history, progress)[:_MOST_NAMED]
    return {printable(each.path): each.size for each in rooms if each.size >= space.used * _NAMED_SHARE}
