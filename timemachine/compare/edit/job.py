"""What an adapter is given, and how it refuses a whole file."""

from dataclasses import dataclass
from pathlib import Path

from timemachine.compare.edit.values import Selection
from timemachine.compare.formats import Format
from timemachine.system.language import _


@dataclass(frozen=True)
class Job:
    """Three versions of one file, all in one format, and what to take from the other one."""

    name: str
    format: Format
    base: Path
    today: Path
    other: Path
    selection: Selection


class Refused(Exception):
    """Nothing can be changed safely. The message is a whole sentence for the user."""


class CheckFailed(Refused):
    """The edited file is not what was intended. `detail` is for the log."""

    def __init__(self, detail: str) -> None:
        super().__init__(_("The edited file did not pass the safety check, so nothing was changed."))
        self.detail = detail
        self.add_note(detail)
