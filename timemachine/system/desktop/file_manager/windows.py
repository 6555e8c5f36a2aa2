"""The right-click entry in Explorer, as a verb of all files and of folders in the user's own registry."""

import subprocess
import sys
from contextlib import suppress

assert sys.platform == "win32"

import winreg

_CLASSES = r"Software\Classes"
_VERB = "FolderTimeMachine"


class Explorer:
    """Two registry keys, one for files and one for folders."""

    def __init__(self) -> None:
        self._keys = [rf"{_CLASSES}\{kind}\shell\{_VERB}" for kind in ("*", "Directory")]

    def write(self, label: str, command: list[str]) -> None:
        for name in self._keys:
            with winreg.CreateKey(winreg.HKEY_CURRENT_USER, name) as key:
                winreg.SetValueEx(key, "MUIVerb", 0, winreg.REG_SZ, label)
                winreg.SetValueEx(key, "MultiSelectModel", 0, winreg.REG_SZ, "Single")
                winreg.SetValue(key, "command", winreg.REG_SZ, _line(command))

    def runs(self, command: list[str]) -> bool:
        try:
            lines = {winreg.QueryValue(winreg.HKEY_CURRENT_USER, rf"{name}\command") for name in self._keys}
        except FileNotFoundError:
            return False
        return lines == {_line(command)}

    def remove(self) -> None:
        for name in self._keys:
            for key in (rf"{name}\command", name):
                with suppress(FileNotFoundError):
                    winreg.DeleteKey(winreg.HKEY_CURRENT_USER, key)


def _line(command: list[str]) -> str:
    return f'"{command[0]}" {subprocess.list2cmdline(command[1:])}'.replace("%", "%%") + ' "%1"'
