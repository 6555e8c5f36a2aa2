"""Fitting a plan into the free space. A new version needs its room while the old one is still there."""

import os
import shutil
from collections import Counter
from collections.abc import Collection
from functools import cache

from timemachine.errors import NoRoom
from timemachine.model import Entry, EntryKind, Step, parent_of
from timemachine.system import files
from timemachine.system.display import printable, size_text
from timemachine.system.language import _

_BLOCK = 4096
_SLACK = 256 * 1024  # for directories, and for the record of the result if the history is on the same drive
_WORTH_ASKING = 256 * 1024
_ADDED_AT_ONCE = 25_000


def needs_writing(step: Step) -> bool:
    if step.after is None or step.after.is_folder:
        return False
    return not step.before or (step.before.kind, step.before.ref) != (step.after.kind, step.after.ref)


def in_batches(root: str, steps: list[Step], together: Collection[Collection[str]] = ()) -> list[list[Step]]:
    """The steps in batches that each fit once the one before is done: as a rule, one. Raises NoRoom if none do.

    The paths of each group in `together` share a batch.
    """
    taken = Counter[str]()
    for step in steps:
        taken[parent_of(step.path)] += _taken(step)
    if taken.total() < _WORTH_ASKING:
        return _with_room_for_all(steps, together)

    @cache
    def drive_of(folder: str) -> tuple[int, str]:
        """The device of the nearest directory that is there, and that directory."""
        try:
            return os.stat(location := files.long_path(os.path.join(root, folder))).st_dev, location
        except OSError:  # yet to be made; any other trouble is met and reported by the step itself
            return drive_of(parent_of(folder)) if folder else _above(root)

    needed = Counter[tuple[int, str]]()
    for folder, size in taken.items():
        needed[drive_of(folder)] += size
    by_device = dict(needed.keys())
    if all(
        sum(size for (on, _location), size in needed.items() if on == device) <= _free(location)
        for device, location in by_device.items()
    ):
        return _with_room_for_all(steps, together)
    leader: dict[str, str] = {}
    for group in together:
        leader |= dict.fromkeys(group, min(group))
    units: dict[str, list[Step]] = {}
    for step in steps:
        units.setdefault(leader.get(step.path, step.path), []).append(step)
    by_drive: dict[int, tuple[str, list[list[Step]]]] = {}
    for path, unit in units.items():
        device, location = drive_of(parent_of(path))
        by_drive.setdefault(device, (location, []))[1].append(unit)
    drives = [(_free(location), there) for location, there in by_drive.values()]
    first = [step for step in steps if not _writes(units[leader.get(step.path, step.path)])]
    return [first, *(batch for free, there in drives for batch in _fitted(root, there, free))]


def _with_room_for_all(steps: list[Step], together: Collection[Collection[str]]) -> list[list[Step]]:
    if together or any(step.before for step in steps):
        return [steps]
    # Nothing is replaced, so there is no need to have every file waiting before the first is named.
    return [steps[at : at + _ADDED_AT_ONCE] for at in range(0, len(steps), _ADDED_AT_ONCE)]


def _fitted(root: str, units: list[list[Step]], free: float) -> list[list[Step]]:
    """The units that write something, in batches. The others go before them, and make room."""
    room = free + sum(_freed(step) for unit in units if not _writes(unit) for step in unit)
    costs = [(sum(map(_taken, unit)), sum(map(_freed, unit)), unit) for unit in units if _writes(unit)]
    # This order needs the least room: what shrinks, smallest first; then what grows, largest old version first.
    costs.sort(key=lambda cost: (0, cost[0]) if cost[0] <= cost[1] else (1, -cost[1]))
    batches: list[list[Step]] = [[]]
    lacking, coming_free = 0.0, 0
    for taken, freed, unit in costs:
        if taken > room:
            batches.append([])
            room, coming_free = room + coming_free, 0
        lacking = max(lacking, taken - room)
        batches[-1] += unit
        room, coming_free = room - taken, coming_free + freed
    if lacking:
        message = _(
            "This needs {needed} of free space on the drive of {place}, which has {free}. Nothing was changed. "
            "Free {more} there and try again, or save a copy on another drive."
        )
        needed, has, more = (
            size_text(int(each)) for each in (free + _SLACK + lacking, free + _SLACK, lacking)
        )
        raise NoRoom(message.format(needed=needed, place=printable(root), free=has, more=more))
    return [batch for batch in batches if batch]


def _above(location: str) -> tuple[int, str]:
    while not os.path.exists(location) and location != os.path.dirname(location):
        location = os.path.dirname(location)
    return os.stat(location).st_dev, location


def _free(location: str) -> float:
    usage = shutil.disk_usage(location)
    return usage.free - _SLACK if usage.total else float("inf")  # some network drives do not say


def _writes(unit: list[Step]) -> bool:
    return any(map(needs_writing, unit))


def _taken(step: Step) -> int:
    return _size(step.after) if needs_writing(step) else 0


def _freed(step: Step) -> int:
    is_kept = step.after and not step.after.is_folder and not needs_writing(step)
    return 0 if is_kept else _size(step.before)


def _size(entry: Entry | None) -> int:
    """The room that a file takes. A sparse file's is not known, and is often next to none."""
    if entry is None or entry.kind is not EntryKind.FILE or entry.sparse:
        return 0
    return -(-entry.size // _BLOCK) * _BLOCK
