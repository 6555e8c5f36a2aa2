"""Never filling the disk, and keeping a little room in hand for when something else has."""

import errno
import os
import shutil
from pathlib import Path

from timemachine.errors import StorageFailed
from timemachine.system import files
from timemachine.system.display import printable, size_text
from timemachine.system.language import _

MB = 1024 * 1024
CHECK_EVERY = MB // 2
RESERVE = "reserve"
INDEX_FILE = "index.sqlite"
CATALOGUE_FILE = "catalogue.sqlite"  # a cache, which counts against no limit
_RESERVE_SHARE = 50  # the reserve is this fraction of the history; its most is room to rewrite a pack
_LEAST_RESERVE, _MOST_RESERVE = MB, 128 * MB
_RESERVE_FROM = 4 * MB  # a smaller history has nothing worth freeing
_DATABASE_ROOM = 128 * 1024
_TIGHT = 256 * MB


def free_and_total(place: Path) -> tuple[int, int]:
    usage = shutil.disk_usage(place)
    return usage.free, usage.total


def floor(total: int) -> int:
    """The free space below which clean-up tries to make room, and the user is warned."""
    return min(500 * MB, total // 10)


def margin(total: int) -> int:
    """The free space that ordinary saves leave."""
    return min(100 * MB, total // 50) + 2 * CHECK_EVERY


def require_margin(place: Path) -> None:
    free, total = free_and_total(place)
    if free < margin(total):
        message = _(
            "The disk that holds {place} is almost full ({free} free), so saving stopped; earlier snapshots are safe. "
            "Free some space, clean up the history, or move it to another drive."
        )
        raise StorageFailed(message.format(place=printable(str(place)), free=size_text(free)))


def require_database_room(database: Path) -> None:
    """SQLite writes to a mapped file, and a disk that fills during such a write kills the process."""
    free, total = free_and_total(database.parent)
    if total and free < _DATABASE_ROOM:
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(database))


def require_room_to_open(database: Path) -> None:
    """Whoever opens a database first writes its mapped file, even just to read."""
    if not database.with_name(f"{database.name}-shm").exists():
        require_database_room(database)


def is_tight(place: Path) -> bool:
    """Whether clean-up may have little more than the reserve to work with."""
    return free_and_total(place)[0] < _TIGHT


def sizes_beside_packs(history: Path) -> dict[str, int]:
    """The size of each file beside the packs: the index, the search's catalogue and the rest."""
    sizes = {}
    for file in history.iterdir():
        try:
            sizes[file.name] = file.stat().st_size
        except FileNotFoundError:  # SQLite's passing files
            continue
    return sizes


def keep_reserve(history: Path, stored_bytes: int) -> None:
    """Keep a file that can be deleted for room. Removing a snapshot needs a write, which a full disk refuses."""
    reserve = history / RESERVE
    for_packs = max(_LEAST_RESERVE, min(stored_bytes // _RESERVE_SHARE, _MOST_RESERVE))
    # One change may put every page of the index in SQLite's log, and packs take up to half of the room.
    wanted = max(for_packs, 2 * files.size_or_zero(history / INDEX_FILE)) // MB * MB
    held = files.size_or_zero(reserve)
    if stored_bytes < _RESERVE_FROM or wanted * 0.7 < held < wanted * 2:
        return
    possible = min(wanted, (free_and_total(history)[0] + held) // 3 // MB * MB)
    if possible > held or held > wanted:
        reserve.unlink(missing_ok=True)
        with files.create_new(reserve) as file:
            for _block in range(possible // MB):
                file.write(os.urandom(MB))  # zeros would take no room on a disk that compresses


def use_reserve_if_needed(history: Path) -> None:
    if (reserved := files.size_or_zero(history / RESERVE)) and free_and_total(history)[0] < reserved:
        (history / RESERVE).unlink(missing_ok=True)
