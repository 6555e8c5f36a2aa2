"""Why a folder's last save failed. Kept outside its history, since that is usually what failed."""

from timemachine.system import files, places
from timemachine.system.language import _
from timemachine.system.log import record_failure

_LONGEST_MESSAGE = 4000


class LastFailure:
    def __init__(self, history_id: str) -> None:
        # In a folder that is already there: a full disk has no room for another.
        self._file = places.data_folder() / f"{history_id}.failure"
        self._unwritten: str | None = None

    def get(self) -> str | None:
        try:
            with files.open_shared(self._file) as file:
                message = file.read(_LONGEST_MESSAGE).decode(errors="replace")
        except (FileNotFoundError, NotADirectoryError):
            return self._unwritten
        # A full disk takes the file, but not the words.
        return (
            message
            or self._unwritten
            or _("The last save failed. Check that the history’s drive has free space.")
        )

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
