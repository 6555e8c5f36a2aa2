"""Notes on a folder, such as why its last save failed. Kept outside its history, since that is usually what failed."""

import math
import os
import time

from timemachine.system import files, places
from timemachine.system.language import _
from timemachine.system.log import record_failure

_LONGEST_MESSAGE = 4000
_DAY = 24 * 3600


class LastFailure:
    """The message of a folder's last failed save, in a file that every process can read."""

    _SUFFIX = ".failure"
    _STANDS_SECONDS = math.inf

    def __init__(self, history_id: str) -> None:
        # In a folder that is already there: a full disk has no room for another.
        self._file = places.data_folder() / (history_id + self._SUFFIX)
        self._unwritten: str | None = None

    @property
    def unwritten(self) -> str | None:
        """The message, if it could not be put in the file."""
        return self._unwritten

    def get(self) -> str | None:
        try:
            with files.open_shared(self._file) as file:
                if time.time() - os.fstat(file.fileno()).st_mtime > self._STANDS_SECONDS:
                    return None
                message = file.read(_LONGEST_MESSAGE).decode(errors="replace")
        except (FileNotFoundError, NotADirectoryError):
            return self._unwritten
        # A full disk takes the file, but not the words.
        return message or self._unwritten or self._in_general()

    def _in_general(self) -> str:
        return _("The last save failed. Check that the history’s drive has free space.")

    def set(self, message: str) -> None:
        try:
            places.make_private(self._file.parent)
            self._file.write_text(message, encoding="utf-8", errors="replace")
        except OSError as error:  # the same full disk; this process can still tell
            self._unwritten = message
            record_failure("A failure could not be noted", error)

    def clear(self) -> None:
        self._unwritten = None
        try:
            if self._file.exists():
                self._file.unlink(missing_ok=True)
        except OSError as error:  # the save itself succeeded, and the next one tries this again
            record_failure("A past failure could not be cleared", error)


class MissedRun(LastFailure):
    """Why an agent's run went ahead with no snapshot before it. Stands until a later run has one, or for a day."""

    _SUFFIX = ".missed-run"
    _STANDS_SECONDS = _DAY

    def _in_general(self) -> str:
        return _("An AI run is not protected: the folder could not be saved before it.")


class Stall(LastFailure):
    """Why a folder's watcher, though alive, is getting nothing saved."""

    _SUFFIX = ".stall"
    CATCHING_UP = "catching up"  # no fault: it has yet to look at what changed while nothing watched

    def _in_general(self) -> str:
        return self.CATCHING_UP


class FormerPlace(LastFailure):
    """Where a folder was before protection followed it. Stands until it is dismissed, or for a week."""

    _SUFFIX = ".former-place"
    _STANDS_SECONDS = 7 * _DAY

    def _in_general(self) -> str:
        return ""
