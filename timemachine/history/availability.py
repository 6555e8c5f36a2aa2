"""Whether the folder is there. A missing folder or drive is never taken for "all deleted"."""

import os
import stat
from pathlib import Path

from timemachine.errors import Unavailable
from timemachine.history.history import History
from timemachine.model import Availability
from timemachine.system import files
from timemachine.system.display import printable
from timemachine.system.language import _

_DRIVE_NOT_READY = 21  # Windows, of a card reader with no card


def availability(history: History) -> Availability:
    folder, volume = history.folder(), history.place().volume
    try:
        if not _is_folder(folder):
            if os.path.lexists(folder):
                return Availability.UNRECOGNISED
            nearest = next(filter(_is_folder, folder.parents), None)
            on_its_drive = nearest is not None and files.volume_id(nearest) == volume
            return Availability.MISSING if on_its_drive else Availability.DISCONNECTED
        with os.scandir(folder) as listing:
            if files.volume_id(folder) == volume:
                return Availability.PRESENT
            names = {item.name for item in listing}
    except OSError:
        return Availability.UNREADABLE
    # Volume ids can change, so a folder on another volume is known by what it holds.
    if holds_what_was_saved(history, names, when_empty=True):
        return Availability.PRESENT
    return Availability.UNRECOGNISED if names else Availability.DISCONNECTED


def holds_what_was_saved(history: History, names: set[str], *, when_empty: bool) -> bool:
    """Whether these are at least half of the names at the top of the latest snapshot."""
    tip = history.tip()
    top = history.store.trees.load(tip.root if tip else None)
    known = {name for name, entry in top.items() if entry.is_saved}
    return 2 * len(known & names) >= len(known) if known else when_empty


def _is_folder(path: Path) -> bool:
    """Whether the path is a folder. It raises when it cannot tell, where newer Pythons' `Path.is_dir` says no."""
    try:
        return stat.S_ISDIR(os.stat(path).st_mode)
    except (FileNotFoundError, NotADirectoryError):
        return False
    except OSError as error:
        if getattr(error, "winerror", None) == _DRIVE_NOT_READY:
            return False
        raise


def require_present(history: History) -> None:
    if (found := availability(history)) is not Availability.PRESENT:
        raise Unavailable(explain(found, history.folder()))


def explain(found: Availability, folder: Path) -> str:
    messages = {
        Availability.MISSING: _(
            "{folder} is not available: it was moved or deleted, but its history is safe. "
            "Say where it is now, or restore a snapshot to bring it back."
        ),
        Availability.DISCONNECTED: _(
            "{folder} is not available: its drive is not connected. Connect the drive; the history is safe."
        ),
        Availability.UNRECOGNISED: _(
            "{folder} is not available: a different folder or drive is in its place. "
            "Connect the right drive, or say where the folder is now."
        ),
        Availability.UNREADABLE: _(
            "{folder} is not available: it cannot be read. Give this app permission to open it; the history is safe."
        ),
    }
    return messages[found].format(folder=printable(str(folder)))
