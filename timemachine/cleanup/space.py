"""How much room a history takes, and whether that is too much."""

import time

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from timemachine.history.history import History
from timemachine.model import FolderSettings
from timemachine.store import free_space
from timemachine.store.free_space import CATALOGUE_FILE
from timemachine.system import durable

_MB = 1_000_000  # as sizes are shown
_NOTE = "cleaned"
_EVERY_SECONDS = 24 * 3600
_GROWTH_WORTH_A_LOOK = 0.02  # when the last clean-up could not get within bounds


class LastCleanup(msgspec.Struct, frozen=True):
    """What the last clean-up left behind."""

    time: float = 0
    used: int = 0
    unreached_limit: int | None = None  # all that may go is gone, and that was not enough
    purge_tried: float | None = None  # the date of its marker
    largest: dict[str, int] = {}  # with an unreached limit: the files that take the room


class Space(Struct, frozen=True):
    """The room that a history takes and has, and whether that calls for a clean-up."""

    used: int  # as a limit counts it
    caches: int  # on top of that
    limit: int | None
    free: int
    floor: int  # of free space
    last: LastCleanup
    awaits_purge: bool  # since the last clean-up

    @property
    def shortfall(self) -> int:
        return max(0, self.floor - self.free)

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
        beside = free_space.sizes_beside_packs(store.path)
        caches = sum(size for name, size in beside.items() if name.startswith(CATALOGUE_FILE))
        used = store.stored_bytes() + sum(beside.values()) - caches
        try:
            last = msgspec.json.decode((store.path / _NOTE).read_bytes(), type=LastCleanup)
        except (FileNotFoundError, msgspec.DecodeError):  # then a clean-up is due, and writes it
            last = LastCleanup()
        awaits_purge = store.damage.unfinished_purge.time() not in (None, last.purge_tried)
        free, total = free_space.free_and_total(store.path)
        return Space(used, caches, limit, free, free_space.floor(total), last, awaits_purge)


def keep_reserve(history: History) -> None:
    store = history.store
    with store.errors:
        free_space.keep_reserve(store.path, store.stored_bytes())


def note_cleaned(history: History, largest: dict[str, int] | None) -> None:
    """`largest` is given if all that may go is gone, and the history is still over its limit."""
    space = space_of(history)
    unreached = None if largest is None else space.limit
    _note(history, LastCleanup(time.time(), space.used, unreached, largest=largest or {}))


def note_deleted(history: History) -> None:
    """Note the size after the user has deleted something. No rule was applied, so a clean-up is as due as it was."""
    space = space_of(history)
    _note(history, LastCleanup(space.last.time, min(space.used, space.last.used)))


def _note(history: History, note: LastCleanup) -> None:
    store = history.store
    with store.errors:
        note = replace(note, purge_tried=store.damage.unfinished_purge.time())
        durable.write_atomically(store.path / _NOTE, msgspec.json.encode(note))
