"""Cheap signs that a history has changed, from the sizes and dates of its files. No file is opened."""

import math
import os
import time
from pathlib import Path

from timemachine.errors import StorageFailed
from timemachine.system.disk_space import free_space

_SETTLING_SECONDS = 5
_RELISTING_SECONDS = 60  # FAT never dates a directory anew
_PLENTY_OF_ROOM, _ROOM_STEP = 2**30, 2**20
_COARSE_NS = 10_000_000  # FAT's dates are multiples of this
_RECORDS = ("packs", "index.sqlite", "index.sqlite-wal")


class HistorySigns:
    """Gives values that stay equal for as long as one history stays as it is. Any thread may use it.

    A file is dated before its writer has finished, and some clocks are coarse. So a few seconds after each change,
    the signs change once more.
    """

    def __init__(self, history: Path) -> None:
        self.history = history
        self._records = [os.path.join(history, name) for name in _RECORDS]
        self._latest: tuple[object, float, float] = None, 0.0, -math.inf  # and when first and last seen
        self._notes: tuple[object, object] = None, None  # and the signs under which they were listed

    def of_records(self, seconds_old: float = 0) -> object:
        """The sign of its snapshots and settings, which come in new packs. It may be as read `seconds_old` ago."""
        (found, since, read_at), now = self._latest, time.monotonic()
        if now - read_at >= seconds_old:
            packs = stamp(self._records[0])
            before, found = found, (packs, None if packs and packs[1] % _COARSE_NS else self.of_scans())
            self._latest = found, (since := since if found == before else now), (read_at := now)
        return found, read_at - since >= _SETTLING_SECONDS

    def of_scans(self) -> object:
        """The sign of its index, which every scan writes to."""
        index, log = map(stamp, self._records[1:])
        if log and not log[0]:  # merely reading the index makes an empty one
            log = None
        written = max(each[1] if each else 0 for each in (index, log)) / 1e9
        return index, log, abs(time.time() - written) >= _SETTLING_SECONDS

    def of_everything(self, seconds_old: float = 0) -> object:
        """The sign of its records, and of the notes beside them: of damage, clean-up and second copies."""
        directory, (listed_under, notes) = stamp(self.history), self._notes
        if directory is None:
            return None
        is_settled = abs(time.time() - directory[1] / 1e9) >= _SETTLING_SECONDS
        signs = directory, time.monotonic() // _RELISTING_SECONDS
        if signs != listed_under:
            self._notes = signs if is_settled else None, (notes := self._stamps_of_notes())
        return self.of_records(seconds_old), notes

    def of_room(self) -> object:
        """The sign of the free space on its disk, once that is getting short."""
        try:
            return min(free_space(self.history), _PLENTY_OF_ROOM) // _ROOM_STEP
        except StorageFailed:  # whoever then reads the history meets it too
            return None

    def _stamps_of_notes(self) -> object:
        try:
            names = os.listdir(self.history)
        except OSError:
            return None
        start = os.path.join(self.history, "")
        notes = (name for name in names if ".sqlite" not in name and not name.endswith((".lock", ".probe")))
        return {name: stamp(start + name) for name in notes if name not in _RECORDS}


def stamp(place: str | Path) -> tuple[int, ...] | None:
    """The size, dates and identity of a file or directory, or None if it cannot be reached."""
    try:
        status = os.stat(place)
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns, status.st_ino, status.st_dev, status.st_mode
