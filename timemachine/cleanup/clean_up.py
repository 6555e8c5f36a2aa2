"""Running a clean-up: thinning in rounds until the history is within its bounds."""

from dataclasses import dataclass

from timemachine.cleanup import thinning
from timemachine.cleanup.reclaim import reclaim, upkeep
from timemachine.cleanup.space import Space, note_cleaned, space_of
from timemachine.cleanup.thinning import Pressure
from timemachine.history import availability
from timemachine.history.history import History
from timemachine.model import FolderSettings, Snapshot
from timemachine.system.progress import Progress

_TOLERATED_WASTE = 0.05  # of a pack; rewriting one for less costs more than it gives
_HEADROOM = 0.9  # of a limit, so that the next save does not call for another clean-up
_MOST_ROUNDS = 4


@dataclass(frozen=True)
class Cleaned:
    """What a clean-up removed, or would remove."""

    removed: list[Snapshot]
    freed_bytes: int  # for a preview, an estimate


def preview_cleanup(history: History, progress: Progress, wanted: FolderSettings | None = None) -> Cleaned:
    """What a clean-up would remove, under the stored settings or under `wanted`."""
    wanted = wanted or history.settings()
    plan = thinning.plan_thinning(history, wanted.keep, _pressure(space_of(history, wanted)), progress)
    return Cleaned(plan.removed, max(0, history.store.stored_bytes() - plan.remaining_bytes))


def clean_up(history: History, progress: Progress) -> Cleaned:
    """Thin the history and give back the room. It refuses while the folder is away and nothing new is being saved."""
    with upkeep(history, progress):
        availability.require_present(history)
        before, removed = space_of(history).used, list[Snapshot]()
        for _round in range(_MOST_ROUNDS):  # sizes are estimates, and saving goes on meanwhile
            pressure, newest = _pressure(space_of(history)), _newest(history)
            plan = thinning.plan_thinning(history, history.settings().keep, pressure, progress)
            thinned = thinning.thin(history, plan, progress)
            removed = thinned + removed
            tolerance = 0.01 if pressure != Pressure() else _TOLERATED_WASTE
            reclaim(history, progress, shrink=bool(thinned), tolerance=tolerance)
            is_done = not (thinned and plan.could_go_further) and _newest(history) == newest
            if is_done or not space_of(history).is_over_limit:
                break
        note_cleaned(history, did_all_it_could=is_done or not plan.could_go_further)
        return Cleaned(removed, max(0, before - space_of(history).used))


def _newest(history: History) -> list[str]:
    return [snapshot.id for snapshot in history.store.snapshots(1)]


def _pressure(space: Space) -> Pressure:
    """How much must go. A full disk takes back only this history's own growth, never more for another's sake."""
    over_limit = space.used - round(space.limit * _HEADROOM) if space.limit and space.is_over_limit else 0
    return Pressure(over_limit, min(space.shortfall, space.used - space.last.used) if space.has_grown else 0)
