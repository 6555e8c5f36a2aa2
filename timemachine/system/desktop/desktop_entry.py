"""freedesktop.org's entry files: their places, and how a command is written in them."""

import os
import re
from pathlib import Path

from timemachine.system import durable
from timemachine.system.processes.frozen import NAME


class DesktopEntry:
    """A file that starts the app, from the menu or at login."""

    def __init__(self, path: Path, *more_lines: str) -> None:
        self.path, self._more_lines = path, more_lines

    def write(self, arguments: list[str]) -> None:
        lines = (
            "[Desktop Entry]",
            "Type=Application",
            f"Name={NAME}",
            *self._more_lines,
            f"TryExec={escaped(arguments[0])}",  # once the app is uninstalled, the desktop ignores the entry
            exec_line(arguments),
            "Terminal=false",
        )
        self.path.parent.mkdir(parents=True, exist_ok=True)
        durable.write_atomically(self.path, os.fsencode("\n".join(lines) + "\n"))

    def starts(self, arguments: list[str]) -> bool:
        lines = set(os.fsdecode(self.path.read_bytes()).splitlines())
        switched_off = lines & {"Hidden=true", "X-GNOME-Autostart-enabled=false"}  # in the desktop's settings
        return exec_line(arguments) in lines and not switched_off

    def remove(self) -> None:
        self.path.unlink(missing_ok=True)


def config_home() -> Path:
    return _home("XDG_CONFIG_HOME", ".config")


def data_home() -> Path:
    return _home("XDG_DATA_HOME", ".local/share")


def _home(variable: str, usual: str) -> Path:
    chosen = Path(os.environ.get(variable, ""))
    return chosen if chosen.is_absolute() else Path.home() / usual


def exec_line(arguments: list[str]) -> str:
    """An entry's Exec line. The format escapes twice: inside an argument's quotes, and for the whole value."""
    quoted = " ".join('"' + re.sub(r'["`$\\]', r"\\\g<0>", each) + '"' for each in arguments)
    return "Exec=" + escaped(quoted).replace("%", "%%")


def escaped(value: str) -> str:
    return value.replace("\\", "\\\\").replace("\n", "\\n")
