"""Where a path is on disk, provided that it is safe to change what is there."""

import os
import stat
from collections.abc import Mapping
from functools import lru_cache
from itertools import accumulate

from timemachine.folder import stable_read
from timemachine.folder.stable_read import Stamp
from timemachine.model import EntryKind, Step, UntouchedReason
from timemachine.system import files
from timemachine.system.progress import Progress

_NO_NAMES = frozenset(("", ".", ".."))


class Refused(Exception):
    """A path may not be changed, for the given reason."""

    def __init__(self, reason: UntouchedReason) -> None:
        self.reason = reason


def check_name(path: str) -> None:
    """Refuses a path with a name that this system forbids, or that could lead outside the folder.

    On Windows, a name from another system could hold a backslash or a drive.
    """
    names = path.split("/")
    if not (_NO_NAMES.isdisjoint(names) and all(map(files.is_allowed_name, names))):
        raise Refused(UntouchedReason.NAME_NOT_ALLOWED)


def inside(folder: str, name: str) -> str:
    return folder + name if folder.endswith(os.sep) else folder + os.sep + name


@lru_cache(maxsize=64)
def _way_to(root: str, path: str) -> tuple[str, ...]:
    return tuple(accumulate(path.split("/"), inside, initial=root))[1:] if path else ()


class Locations:
    """Turns paths within the folder into locations on disk, and raises Refused where a change would be unsafe."""

    def __init__(self, root: str, trusted_stamps: Mapping[str, Stamp]) -> None:
        self._root = files.long_path(root)
        self._trusted_stamps = trusted_stamps

    def unchecked(self, path: str) -> str:
        return os.path.join(self._root, *path.split("/")) if path else self._root

    def folder(self, path: str) -> str:
        """The location of a directory, provided that it is a real one and no link leads there."""
        location = self._root
        for location in _way_to(self._root, path):
            status = os.lstat(location)
            if not stat.S_ISDIR(status.st_mode) or files.is_link(status):
                raise Refused(UntouchedReason.IN_THE_WAY)
        return location

    def of(self, path: str) -> str:
        """The location of a path, provided that no link leads there."""
        folder, _, name = path.rpartition("/")
        return inside(self.folder(folder), name)

    def unchanged(self, step: Step) -> str:
        """The location of a step's file, provided that it still holds the bytes that are safe in the history."""
        assert step.before
        location = self.of(step.path)
        try:
            status = files.status_of(location)
        except FileNotFoundError:
            raise Refused(UntouchedReason.CHANGED_MEANWHILE) from None
        if step.before.kind is EntryKind.LINK:
            unchanged = files.is_link(status) and files.encode_name(os.readlink(location)) == step.before.ref
        elif not stat.S_ISREG(status.st_mode) or files.is_cloud_only(status):
            unchanged = False
        elif stable_read.stamp_of(status) == self._trusted_stamps.get(step.path):
            unchanged = True
        else:
            file_id, read_status = stable_read.read_stable(location, stable_read.hash_file, Progress())
            stamps = stable_read.stamp_of(read_status), stable_read.stamp_of(files.status_of(location))
            unchanged = file_id == step.before.ref and stamps[0] == stamps[1]
        if not unchanged:
            raise Refused(UntouchedReason.CHANGED_MEANWHILE)
        return location
