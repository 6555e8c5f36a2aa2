"""Why a folder's last save failed. Kept outside its history, since that is usually what failed."""

from timemachine.system import places
from timemachine.system.log import record_failure


class LastFailure:
    def __init__(self, history_id: str) -> None:
        self._file = places.data_folder() / "failures" / history_id
        self._unwritten: str | None = None

    def get(self) -> str | None:
        try:
            return self._file.read_text(encoding="utf-8", errors="replace") or self._unwritten
        except (FileNotFoundError, NotADirectoryError):
            return self._unwritten

    def set(self, message: str) -> None:
        try:
            places.make_private(self._file.parent)
            self._file.write_text(message, encoding="utf-8", errors="replace")
        except OSError as error:  # the same full disk; this process can still tell
            self._unwritten = message
            record_failure("A failure could not be noted", error)

    def clear(self) -> None:
        self._unwritten = None
        if self._file.exists():
            self._file.unlink(missing_ok=True)
