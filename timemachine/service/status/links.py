"""The links of a folder whose contents no history has."""

import os
from itertools import islice
from pathlib import Path

from timemachine.folder.outward_links import place_of_target
from timemachine.history.diff import outward_links
from timemachine.model import Entry, Skip, SkipCause, SkipReason
from timemachine.service.protected_folder import ProtectedFolder
from timemachine.system import files
from timemachine.system.path_case import real_path

_MOST = 100


def unprotected_links(folder: ProtectedFolder, root: Entry) -> list[Skip]:
    links = list(islice(outward_links(folder.history.store.trees.peek, root), _MOST))
    protected = folder.protected_places() if links else []
    found = []
    for path, entry in links:
        place = place_of_target(str(folder.path), path, files.decode_name(entry.ref))
        # A link to a program, or to nothing, holds nobody's work.
        if os.path.isdir(place) or (os.path.isfile(place) and not _is_program(place)):
            target = real_path(Path(place))
            if not any(target.is_relative_to(each) for each in protected):
                found.append(Skip(path, SkipReason.SPECIAL, SkipCause.LINK, str(target)))
    return found


def _is_program(place: str) -> bool:
    return os.access(place, os.X_OK) and not Path(place).suffix[1:].isalpha()
