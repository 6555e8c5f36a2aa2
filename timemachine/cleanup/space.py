"""How much room a history takes, and whether that is too much."""

import time

import msgspec
from msgspec import Struct

from timemachine.history.history import History
from timemachine.model import FolderSettings
from timemachine.store import free_space
from timemachine.system import durable

_MB = 1_000_000  # as sizes are shown
_NOTE = "cleaned"
_EVERY_SECONDS = 24 * 3600
_GROWTH_WORTH_A_LOOK = 0.02  # when the last clean-up could not get within bounds


class LastCleanup(msgspec.Struct, frozen=True):
    time: float = 0
    used: int = 0
    unreached_limit: int | None = None  # all that may go is gone, and that was not enough
    purge_tried: float | None = None  # the date of its marker


class Space(Struct, frozen=True):
    """The room that a history takes and has, and whether that calls for a clean-up."""

    used: int
    limit: int | None
    free: int
    shortfall: int  # below the floor of free space
    last: LastCleanup
    awaits_purge: bool  # since the last clean-up

    @property
    def is_over_limit(self) -> bool:
        return self.limit is not None and self.used > self.limit

    @property
    def is_stuck_over_limit(self) -> bool:
        return self.is_over_limit and self.last.unreached_limit == self.limit

    @property
    def has_grown(self) -> bool:
        return self.used > self.last.used * (1 + _GROWTH_WORTH_A_LOOK)

    @property
    def calls_for_cleanup(self) -> bool:
        if self.awaits_purge or (self.is_over_limit and not self.is_stuck_over_limit):
            return True
        return self.has_grown and (self.is_over_limit or self.shortfall > 0)

    @property
    def routine_is_due(self) -> bool:
        return abs(time.time() - self.last.time) > _EVERY_SECONDS


def space_of(history: History, settings: FolderSettings | None = None) -> Space:
    store = history.store
    limit = (settings or history.settings()).max_history_mb * _MB or None
    with store.errors:
        used = store.stored_bytes() + free_space.size_beside_packs(store.path)
        try:
            last = msgspec.json.decode((store.path / _NOTE).read_bytes(), type=LastCleanup)
        except (FileNotFoundError, msgspec.DecodeError):  # then a clean-up is due, and writes it
            last = LastCleanup()
        awaits_purge = store.damage.unfinished_purge.time() not in (None, last.purge_tried)
        return Space(
            used,
            limit,
            free_space.free_and_total(store.path)[0],
            free_space.shortfall(store.path),
            last,
            awaits_purge,
        )


def keep_reserve(history: History) -> None:
    store = history.store
    with store.errors:
        free_space.keep_reserve(store.path, store.stored_bytes())


def note_cleaned(history: History, *, did_all_it_could: bool) -> None:
    space = space_of(history)
    _note(history, time.time(), space.used, space.limit if space.is_over_limit and did_all_it_could else None)


def note_deleted(history: History) -> None:
    """Note the size after the user has deleted something. No rule was applied, so a clean-up is as due as it was."""
    space = space_of(history)
    _note(history, space.last.time, min(space.used, space.last.used), None)


def _note(history: History, when: float, used: int, unreached_limit: int | None) -> None:
    store = history.store
    with store.errors:
        note = LastCleanup(when, used, unreached_limit, store.damage.unfinished_purge.time())
        durable.write_atomically(store.path / _NOTE, msgspec.json.encode(note))
