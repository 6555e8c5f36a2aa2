"""From a path on disk to the protected folder that holds it."""

import os
from pathlib import Path

from timemachine.errors import NotFound, NotProtected
from timemachine.service.library import Library
from timemachine.service.protected_folder import ProtectedFolder
from timemachine.system.display import printable
from timemachine.system.language import _
from timemachine.system.path_case import real_path


def locate(library: Library, path: Path) -> tuple[ProtectedFolder, str] | Path:
    """The protected folder and the path within it or, if there is none, the folder that would have to be protected.

    The path need not exist in a protected folder, since a deleted file has a history too.
    """
    for place in dict.fromkeys(
        (real_path(path), real_path(path.parent) / path.name)
    ):  # a link's target comes first
        try:
            folder = library.find(place.parent if place.is_symlink() else place)
        except NotProtected:
            continue
        return folder, folder.relative_path(str(place))
    if not os.path.lexists(path):
        raise NotFound(_("There is no file “{path}”. Check the spelling.").format(path=printable(str(path))))
    return path if path.is_dir() else path.parent
