"""Finding a folder that was renamed where it is, or moved with a link left in its place."""

import os
from collections.abc import Iterator
from pathlib import Path

from timemachine.history.availability import availability, holds_what_was_saved
from timemachine.history.history import History, place_of
from timemachine.model import Availability
from timemachine.system.path_case import real_path

_BINS = (".trash", "$recycle.bin")


def new_place(history: History) -> Path | None:
    """Where the folder is now, if that is certain and is not where the history says."""
    old, found = history.folder(), availability(history)
    if found is Availability.PRESENT:
        return real_path(old) if Path(os.path.realpath(old)) != old else None
    if found is not Availability.MISSING:
        return None
    return next((real_path(each) for each in _candidates(old) if _is_the_folder(history, each)), None)


def _candidates(old: Path) -> Iterator[Path]:
    """Its place if it, or a folder around it, has another name now, or was dragged into a neighbour."""
    nearest = next(filter(os.path.isdir, old.parents))
    first, *rest = old.relative_to(nearest).parts
    try:
        with os.scandir(nearest) as listing:
            neighbours = [Path(item.path) for item in listing if item.is_dir(follow_symlinks=False)]
    except OSError:  # the status says that the folder is missing
        return
    for neighbour in neighbours:
        if not neighbour.name.lower().startswith(_BINS):
            yield from (neighbour.joinpath(*rest), neighbour.joinpath(first, *rest))


def _is_the_folder(history: History, candidate: Path) -> bool:
    known = history.place()
    try:
        found = place_of(candidate)
        is_same_id = bool(known.file_id) and (found.volume, found.file_id) == (known.volume, known.file_id)
        # A deleted folder's id is soon given to a new one.
        return is_same_id and holds_what_was_saved(history, set(os.listdir(candidate)), when_empty=False)
    except OSError:  # there is no such folder
        return False
