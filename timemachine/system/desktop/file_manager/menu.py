"""Adding and removing the right-click entry, on whichever system this is."""

import os
import sys
from typing import Protocol

from timemachine.errors import StorageFailed
from timemachine.system import files
from timemachine.system.display import printable
from timemachine.system.language import _
from timemachine.system.processes.frozen import own_command


class Entry(Protocol):
    """The entry in one file manager. The clicked path is added to the end of `command`."""

    def write(self, label: str, command: list[str]) -> None: ...

    def runs(self, command: list[str]) -> bool: ...

    def remove(self) -> None: ...


def command() -> list[str]:
    home = os.environ.get("TIMEMACHINE_HOME")  # the file manager will not have it
    return [*own_command(windowed=True), "show", *(["--home", os.path.abspath(home)] if home else []), "--"]


def is_enabled() -> bool:
    """Whether a file manager has the entry. One for another installation, or one that has moved, does not count."""
    try:
        return any(entry.runs(command()) for entry in _entries())
    except OSError as error:
        raise _failed(error) from error


def set_enabled(enabled: bool) -> None:
    """Tries every file manager, and then raises the first failure."""
    failures = []
    for entry in _entries():
        try:
            entry.write(_("Show earlier versions"), command()) if enabled else entry.remove()
        except OSError as error:
            failures.append(_failed(error))
        except StorageFailed as error:
            failures.append(error)
    if failures:
        raise failures[0]


def where_to_find_it() -> str:
    if sys.platform == "win32":
        return _("Right-click a file or folder. On Windows 11 it is under “Show more options”.")
    if sys.platform == "darwin":
        return _("Right-click a file or folder in the Finder, and look under Quick Actions or Services.")
    return _("Right-click a file or folder. GNOME Files has it under Scripts, and Thunar after a restart.")


def _entries() -> list[Entry]:
    if sys.platform == "win32":
        from timemachine.system.desktop.file_manager.windows import Explorer

        return [Explorer()]
    if sys.platform == "darwin":
        from timemachine.system.desktop.file_manager.macos import Finder

        return [Finder()]
    from timemachine.system.desktop.file_manager.linux import Dolphin, Nautilus, Nemo, Thunar

    return [Dolphin(), Nautilus(), Nemo(), Thunar()]


def _failed(error: OSError) -> StorageFailed:
    message = _("The file manager’s settings could not be reached ({cause}). Check them, and try again.")
    place = f": {printable(os.fsdecode(error.filename))}" if error.filename else ""
    return StorageFailed(message.format(cause=files.explain(error) + place))
