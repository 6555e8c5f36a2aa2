"""What freedesktop.org's entry files share: their places, and how a command is written in them."""

import os
import re
from pathlib import Path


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
