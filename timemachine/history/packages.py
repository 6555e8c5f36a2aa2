"""What a package is: a folder that is one document, as Keynote, Pages, Numbers, TextEdit and Scrivener save them.

The history stores its parts as ordinary files. Paths start below the protected folder, so one that is itself a
package is a folder like any other.
"""

import re
import sys

from timemachine.errors import Damaged
from timemachine.model import Entry, LoadTree

_NAME = r"[^/]\.(?:key|pages|numbers|rtfd|scriv)"
_AT_THE_END = re.compile(_NAME + r"\Z", re.IGNORECASE | re.ASCII)
_ON_THE_WAY = re.compile(_NAME + "(?=/)", re.IGNORECASE | re.ASCII)
_MOST_REMEMBERED = 200_000
_counts: dict[bytes, int] = {}  # by a folder's state


def has_package_name(path: str) -> bool:
    """Whether a folder of this name would be a package."""
    return _AT_THE_END.search(path) is not None


def package_around(path: str) -> str | None:
    """The outermost package that the path lies inside, if any."""
    found = _ON_THE_WAY.search(path)
    return path[: found.end()] if found else None


def is_package(path: str, entry: Entry | None) -> bool:
    return entry is not None and entry.is_folder and has_package_name(path) and not package_around(path)


def is_plain_folder(path: str, entry: Entry | None) -> bool:
    return entry is not None and entry.is_folder and not is_package(path, entry)


def package_of(path: str, *entries: Entry | None) -> str | None:
    """The package that the path lies inside or, if one of its `entries` makes it one, the path itself."""
    return package_around(path) or (path if any(is_package(path, each) for each in entries) else None)


def document_of(path: str) -> str:
    """The package that the path lies inside, or else the path."""
    return package_around(path) or path


def count_documents(load: LoadTree, folder: Entry, enough: int = sys.maxsize) -> int:
    """How many files are below a folder, with each package as one. Counting may stop once it is past `enough`."""
    if folder.files <= 1:
        return folder.files
    if (known := _counts.get(folder.state)) is not None:
        return known
    count = 0
    try:
        for name, entry in load(folder).items():
            if not entry.is_folder:
                count += entry.is_saved
            elif has_package_name(name):
                count += bool(entry.files)
            else:
                count += count_documents(load, entry, enough - count)
            if count > enough:
                return count
    except Damaged:  # reading it has noted the damage, which the status tells of
        return folder.files
    if len(_counts) > _MOST_REMEMBERED:
        _counts.clear()
    _counts[folder.state] = count
    return count
