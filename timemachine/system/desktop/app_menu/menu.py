"""Adding and removing the entry, on whichever system this is."""

import sys
from typing import Protocol

from timemachine.errors import StorageFailed
from timemachine.system import files
from timemachine.system.desktop.desktop_entry import DesktopEntry, data_home, escaped
from timemachine.system.language import _
from timemachine.system.processes.frozen import COMMAND, NAME, desktop_command
from timemachine.system.resources import resource

FLAG = "--from-menu"
FILE_NAME = f"{NAME} (Python)"  # never that of an installer's entry, or of the app itself


class Entry(Protocol):
    """The entry on one system."""

    def write(self, arguments: list[str]) -> None: ...

    def starts(self, arguments: list[str]) -> bool: ...

    def remove(self) -> None: ...


def is_enabled() -> bool:
    """Whether the menu starts this installation."""
    try:
        return _entry().starts(desktop_command(FLAG))
    except FileNotFoundError:
        return False
    except OSError as error:
        raise _failed(error) from error


def set_enabled(enabled: bool) -> None:
    try:
        _entry().write(desktop_command(FLAG)) if enabled else _entry().remove()
    except OSError as error:
        raise _failed(error) from error


def where_to_find_it() -> str:
    if sys.platform == "darwin":
        return _("Find it with Spotlight, or in the Applications folder inside your home folder.")
    return _("Start it from there like any other program. It needs no terminal.")


def _entry() -> Entry:
    if sys.platform == "win32":
        from timemachine.system.desktop.app_menu.windows import Shortcut

        return Shortcut(FILE_NAME)
    if sys.platform == "darwin":
        from timemachine.system.desktop.app_menu.macos import Launcher

        return Launcher(FILE_NAME)
    return DesktopEntry(
        data_home() / "applications/folder-time-machine.desktop",
        f"Icon={escaped(str(resource('icons', 'app.svg')))}",
        "Categories=Utility;Archiving;",
        f"StartupWMClass={COMMAND}",
    )


def _failed(error: OSError) -> StorageFailed:
    message = _(
        "The system’s menu could not be reached ({cause}). Start the app as before, or let it start at login."
    )
    return StorageFailed(message.format(cause=files.explain(error)))
