"""Whether a saved version is what the folder holds at this moment, found without reading any file."""

import os
import stat

from timemachine.history import saving
from timemachine.history.diff import lookup
from timemachine.history.history import History
from timemachine.history.packages import is_package
from timemachine.model import Entry, EntryKind, join, same
from timemachine.system import files


class Today:
    """The folder as it was last scanned, checked against the disk one path at a time."""

    def __init__(self, history: History) -> None:
        latest = saving.last_scan(history) or history.tip()
        self._root = latest.root if latest else None
        self._load, self._folder = history.store.trees.load, history.folder()

    def has(self, path: str, version: Entry) -> bool:
        """Whether the file or package at `path` is this version. It is not if it was touched after the last scan."""
        if version.kind is not EntryKind.FILE and not is_package(path, version):
            return False
        scanned = lookup(self._load, self._root, path)
        if scanned is None or scanned.skip or not same(scanned, version):
            return False
        try:
            return self._is_as_scanned(path, scanned)
        except OSError:  # gone, or out of reach
            return False

    def _is_as_scanned(self, path: str, scanned: Entry) -> bool:
        location = files.long_path(self._folder / path)
        found = os.lstat(location)
        if scanned.is_folder:
            parts = self._load(scanned)
            return parts.keys() >= set(os.listdir(location)) and all(
                self._is_as_scanned(join(path, name), part) for name, part in parts.items() if part.is_saved
            )
        if scanned.kind is EntryKind.LINK:
            return files.is_link(found) and files.encode_name(os.readlink(location)) == scanned.ref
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
