"""Cheap signs that a history has changed, from the sizes and dates of its files. No file is opened."""

import os
import time
from pathlib import Path

_SETTLING_SECONDS = 5
_RECORDS = ("packs", "index.sqlite", "index.sqlite-wal")


class HistorySigns:
    """Gives values that stay equal for as long as one history stays as it is. Any thread may use it.

    A file is dated before its writer has finished, and some clocks are coarse. So a few seconds after each change,
    the signs change once more.
    """

    def __init__(self, history: Path) -> None:
        self.history = history
        self._records = [os.path.join(history, name) for name in _RECORDS]
        self._latest: tuple[object, float] = None, 0.0

    def of_records(self) -> object:
        """The sign of its snapshots, its settings and its last scan."""
        packs, index, log = map(stamp, self._records)
        # Merely reading the index makes an empty log.
        found, now = (packs, index, log if log and log[0] else None), time.monotonic()
        before, since = self._latest
        if found != before:
            self._latest = found, (since := now)
        return found, now - since >= _SETTLING_SECONDS

    def of_everything(self) -> object:
        """The sign of its records, and of the notes beside them: of damage, clean-up and second copies."""
        try:
            names = os.listdir(self.history)
        except OSError:
            return None
        start = os.path.join(self.history, "")
        notes = (name for name in names if ".sqlite" not in name and not name.endswith((".lock", ".probe")))
        return self.of_records(), {name: stamp(start + name) for name in notes if name not in _RECORDS}


def stamp(place: str | Path) -> tuple[int, ...] | None:
    """The size, dates and identity of a file or directory, or None if it cannot be reached."""
    try:
        status = os.stat(place)
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns, status.st_ino, status.st_dev, status.st_mode
