"""Saving a database and its journals from one moment, or holding them back together.

The database is read first and its journals after it. If it is unchanged when they have been read, then the files
are what a crash at that moment would have left, which SQLite opens.
"""

import os
from collections.abc import Callable

from msgspec.structs import replace

from timemachine.folder import databases, stable_read
from timemachine.folder.stable_read import Stamp
from timemachine.model import Entry, EntryKind, SkipCause, SkipReason, Tree
from timemachine.system import files

_ATTEMPTS = 4


def read_as_one(
    location: str, database: str, earlier: Tree, entry_now: Callable[[str], Entry | None]
) -> dict[str, Entry | None]:
    """The entries of a database's files in the directory at `location`, with None for each that is absent."""
    needed = [name for name in databases.members(database) if not name.endswith(databases.SHARED_INDEX)]
    for _attempt in range(_ATTEMPTS):
        before = stamp_at(os.path.join(location, database))
        found = {name: entry_now(name) for name in needed}
        reasons = [each.skip for each in found.values() if each and each.skip and each.skip.needs_attention]
        if reasons:
            return _held_back(found, earlier, reasons[0])
        if stamp_at(os.path.join(location, database)) == before:
            return found
    return _held_back(found, earlier, SkipReason.CHANGING)


def stamp_at(location: str) -> Stamp | None:
    try:
        return stable_read.stamp_of(files.status_of(location))
    except OSError:  # absent; any other trouble shows when it is read
        return None


def _held_back(found: dict[str, Entry | None], earlier: Tree, reason: SkipReason) -> dict[str, Entry | None]:
    """The last saved version of each file, even of a journal that has gone: the older database needs it."""
    held = dict(found)
    for name, entry in found.items():
        known = earlier.get(name)
        if entry and entry.skip:
            continue
        if known and known.is_saved:
            is_outdated = entry is None or entry.ref != known.ref
            held[name] = replace(known, skip=reason, outdated=is_outdated, cause=SkipCause.WITH_DATABASE)
        elif entry:
            held[name] = Entry(EntryKind.UNSAVED, skip=reason, cause=SkipCause.WITH_DATABASE)
    return held
