"""Which files are open in another program."""

import os
from collections.abc import Collection

from timemachine.system import files


def find_open(root: str, paths: Collection[str]) -> list[str]:
    """The paths that another program has open, going by the system or by an editor's lock file."""
    locations = {os.path.join(files.long_path(root), *path.split("/")): path for path in paths}
    held = files.open_elsewhere(locations)
    return [path for location, path in locations.items() if location in held or _has_lock_file(location)]


def _has_lock_file(location: str) -> bool:
    folder, name = os.path.split(location)
    # Word drops up to two letters of a long name; then come LibreOffice, Vim and Emacs.
    stem_length = len(os.path.splitext(name)[0])
    by_word = "~$" + name[min(2, max(0, stem_length - 6)) :]
    candidates = {"~$" + name, by_word, f".~lock.{name}#", f".{name}.swp", f".#{name}"}
    return any(os.path.lexists(os.path.join(folder, candidate)) for candidate in candidates)
