"""Finding the second copies in a place, and choosing the one to recover."""

import os
from dataclasses import dataclass
from pathlib import Path

from timemachine.errors import Ambiguous, NotFound
from timemachine.second_copy.destination import CopyDirectory, copies_in, copy_errors
from timemachine.system.display import printable
from timemachine.system.language import _
from timemachine.system.path_case import are_alike, real_path


@dataclass(frozen=True)
class FoundCopy:
    """A second copy as it is listed for the user to choose from."""

    path: Path
    id: str
    name: str
    size: int
    # Unknown if the manifest is lost:
    history: str = ""  # its id
    former_place: str = ""
    refreshed: int | None = None


def find_copies(place: Path) -> list[FoundCopy]:
    """The copies in a place, the most recently refreshed first. Raises if there is none."""
    place = real_path(place)
    with copy_errors(place):
        found = [each for each in map(_summary, copies_in(place)) if each.size]
    if found:
        return sorted(found, key=lambda each: -(each.refreshed or 0))
    if os.path.lexists(place):
        message = _("There is no second copy in {place}. Choose the drive or folder that was chosen for it.")
    else:
        message = _("{place} does not exist. Check the name, or connect its drive.")
    raise NotFound(message.format(place=printable(str(place))))


def choose(copies: list[FoundCopy], name: str | None) -> FoundCopy:
    """Choose by the folder's name or former place, or the copy's id. Of one folder's copies, the newest."""
    wanted = printable(name or "")
    matches = [
        each
        for each in copies
        if name is None
        or (wanted and any(are_alike(wanted, known) for known in (each.name, each.former_place, each.id)))
    ]
    if len({each.history or each.id for each in matches}) == 1:
        return matches[0]
    names = ", ".join(f"“{each.name}” ({each.id})" for each in matches or copies)
    if matches:
        message = _(
            "There are second copies of several folders: {names}. Give a name or an id with --folder."
        )
        raise Ambiguous(message.format(names=names))
    message = _("There is no second copy of “{name}” there. Choose one of: {names}.")
    raise NotFound(message.format(name=printable(name or ""), names=names))


def _summary(copy: CopyDirectory) -> FoundCopy:
    size, manifest = sum(copy.pack_sizes().values()), copy.manifest
    if manifest is None:
        return FoundCopy(copy.path, copy.id, copy.name, size)
    former = printable(manifest.folder)
    return FoundCopy(copy.path, copy.id, copy.name, size, manifest.history, former, manifest.refreshed)
