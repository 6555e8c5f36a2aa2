"""How much room a history takes, and whether that is too much."""

import time
from dataclasses import dataclass

import msgspec

from timemachine.model import FolderSettings
from timemachine.service.folder import ProtectedFolder
from timemachine.store import room
from timemachine.system import durable

_NOTE = "cleaned"
_EVERY_SECONDS = 24 * 3600
_GROWTH_WORTH_A_LOOK = 0.02  # when the last clean-up could not get within bounds


class LastCleanup(msgspec.Struct, frozen=True):
    time: float = 0
    used: int = 0
    limit: int | None = None


@dataclass(frozen=True)
class Space:
    used: int
    limit: int | None
    free: int
    shortfall: int  # below the floor of free space
    last: LastCleanup

    @property
    def is_over_limit(self) -> bool:
        return self.limit is not None and self.used > self.limit

    @property
    def is_stuck_over_limit(self) -> bool:
        """Clean-up has removed all that it may, and that was not enough."""
        return self.is_over_limit and self.last.limit == self.limit and self.last.used > (self.limit or 0)

    @property
    def has_grown(self) -> bool:
        return self.used > self.last.used * (1 + _GROWTH_WORTH_A_LOOK)

    @property
    def calls_for_cleanup(self) -> bool:
        if self.is_over_limit and not self.is_stuck_over_limit:
            return True
        return self.has_grown and (self.is_over_limit or self.shortfall > 0)

    @property
    def routine_is_due(self) -> bool:
        return abs(time.time() - self.last.time) > _EVERY_SECONDS


def space_of(folder: ProtectedFolder, settings: FolderSettings | None = None) -> Space:
    store = folder.history.store
    limit = (settings or folder.settings()).max_history_mb * room.MB or None
    with store.errors:
        used = store.stored_bytes() + room.size_beside_packs(store.path)
        try:
            last = msgspec.json.decode((store.path / _NOTE).read_bytes(), type=LastCleanup)
        except (FileNotFoundError, msgspec.DecodeError):  # then a clean-up is due, and writes it
            last = LastCleanup()
        return Space(used, limit, room.free_and_total(store.path)[0], room.shortfall(store.path), last)


def keep_reserve(folder: ProtectedFolder) -> None:
    store = folder.history.store
    with store.errors:
        room.keep_reserve(store.path, store.stored_bytes())


def note_cleaned(folder: ProtectedFolder) -> None:
    space, store = space_of(folder), folder.history.store
    with store.errors:
        durable.write_atomically(
            store.path / _NOTE, msgspec.json.encode(LastCleanup(time.time(), space.used, space.limit))
        )
