"""A fact kept as an empty file, which can be made even on a full disk."""

import os
from pathlib import Path

from timemachine.system.log import record_failure


class FlagFile:
    """A yes-or-no fact, kept as the presence of an empty file.

    Failing to write it never fails the work in hand: the failure is logged, and this object still knows.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._unwritten = False

    def is_set(self) -> bool:
        return self._unwritten or os.path.exists(self._path)

    def time(self) -> float | None:
        """When it was last set, in seconds."""
        try:
            return self._path.stat().st_mtime
        except FileNotFoundError:
            return None

    def set(self) -> None:
        try:
            self._path.touch(0o600)
        except OSError as error:
            self._unwritten = True
            record_failure(f"{self._path} could not be made", error)

    def clear(self) -> None:
        self._unwritten = False
        try:
            if self.is_set():
                self._path.unlink(missing_ok=True)
        except OSError as error:
            record_failure(f"{self._path} could not be removed", error)
