"""Starting the app, with no window, when the user logs in."""

import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from timemachine.errors import StorageFailed
from timemachine.system import durable, files
from timemachine.system.desktop.desktop_entry import DesktopEntry, config_home
from timemachine.system.language import _
from timemachine.system.processes.frozen import COMMAND, NAME, desktop_command

FLAG = "--at-login"
_LABEL = "app.timemachine.login"
_RUN_KEY = r"Software\Microsoft\Windows\CurrentVersion\Run"


def command() -> list[str]:
    return desktop_command(FLAG)


def is_enabled() -> bool:
    """Whether this installation starts at login. An entry for another one, or one that has moved, does not count."""
    try:
        return _entry().starts(command())
    except FileNotFoundError:
        return False
    except OSError as error:
        raise _failed(error) from error


def set_enabled(enabled: bool) -> None:
    try:
        _entry().write(command()) if enabled else _entry().remove()
    except OSError as error:
        raise _failed(error) from error


def _failed(error: OSError) -> StorageFailed:
    message = _(
        "The programs that start at login could not be reached ({cause}). "
        "Add or remove Folder Time Machine in the system’s own settings."
    )
    return StorageFailed(message.format(cause=files.explain(error)))


class LaunchAgent:
    """The login entry on macOS: a property list among the user's launch agents."""

    def __init__(self) -> None:
        self.path = Path.home() / "Library/LaunchAgents" / f"{_LABEL}.plist"

    def remove(self) -> None:
        self.path.unlink(missing_ok=True)

    def write(self, arguments: list[str]) -> None:
        import plistlib

        agent = {"Label": _LABEL, "ProgramArguments": arguments, "RunAtLoad": True}
        agent |= {"LimitLoadToSessionType": "Aqua", "ProcessType": "Interactive"}
        self.path.parent.mkdir(parents=True, exist_ok=True)
        durable.write_atomically(self.path, plistlib.dumps(agent))

    def starts(self, arguments: list[str]) -> bool:
        import plistlib
        from xml.parsers.expat import ExpatError

        try:
            agent = plistlib.loads(self.path.read_bytes())
        except (ValueError, ExpatError):  # garbled, so it starts nothing
            return False
        return isinstance(agent, dict) and agent.get("ProgramArguments") == arguments


if sys.platform == "win32":
    import winreg

    class RunValue:
        """The login entry on Windows: a value under the registry's Run key."""

        def write(self, arguments: list[str]) -> None:
            with winreg.CreateKey(winreg.HKEY_CURRENT_USER, _RUN_KEY) as key:
                winreg.SetValueEx(key, NAME, 0, winreg.REG_SZ, subprocess.list2cmdline(arguments))

        def starts(self, arguments: list[str]) -> bool:
            with winreg.OpenKey(winreg.HKEY_CURRENT_USER, _RUN_KEY) as key:
                return bool(winreg.QueryValueEx(key, NAME)[0] == subprocess.list2cmdline(arguments))

        def remove(self) -> None:
            with winreg.CreateKey(winreg.HKEY_CURRENT_USER, _RUN_KEY) as key, suppress(FileNotFoundError):
                winreg.DeleteValue(key, NAME)

    _entry = RunValue
elif sys.platform == "darwin":
    _entry = LaunchAgent
else:

    def _entry() -> DesktopEntry:
        return DesktopEntry(config_home() / "autostart/timemachine.desktop", f"Icon={COMMAND}")
