"""Whether a saved version is what the folder holds at this moment, found without reading any file."""

import os
import stat

from timemachine.history import saving
from timemachine.history.diff import lookup
from timemachine.history.history import History
from timemachine.model import Entry, EntryKind, same
from timemachine.system import files


class Today:
    """The folder as it was last scanned, checked against the disk one path at a time."""

    def __init__(self, history: History) -> None:
        latest = saving.last_scan(history) or history.tip()
        self._root = latest.root if latest else None
        self._load, self._folder = history.store.trees.load, history.folder()

    def has(self, path: str, version: Entry) -> bool:
        """Whether the file at `path` is this version. It is not if the file was touched after the last scan."""
        if version.kind is not EntryKind.FILE:
            return False
        scanned = lookup(self._load, self._root, path)
        if scanned is None or scanned.skip or not same(scanned, version):
            return False
        try:
            found = os.lstat(files.long_path(self._folder / path))
        except OSError:  # gone, or out of reach
            return False
        return stat.S_ISREG(found.st_mode) and (found.st_size, found.st_mtime_ns) == (
            scanned.size,
            scanned.mtime,
        )

    def lacks(self, path: str) -> bool:
        """Whether the last scan found nothing at `path`."""
        return lookup(self._load, self._root, path) is None

    def differs(self, path: str, version: Entry) -> bool:
        """Whether the last scan found something else at `path`."""
        scanned = lookup(self._load, self._root, path)
        return scanned is not None and scanned.is_saved and scanned.content != version.content
