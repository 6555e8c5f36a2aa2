"""The app's own folders. TIMEMACHINE_HOME overrides them all."""

import os
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path

import appdirs

from timemachine.system import store_python
from timemachine.system.path_case import real_path

_HAS_STORE = sys.platform == "win32"
_real_path = cache(real_path)  # asked for at every look at a folder


def data_folder() -> Path:
    return _place("data", appdirs.user_data_dir, ".local/share")


def config_folder() -> Path:
    return _place("config", appdirs.user_config_dir, ".config")


def cache_folder() -> Path:
    return _place("cache", appdirs.user_cache_dir, ".cache")


def log_file() -> Path:
    return data_folder() / "timemachine.log"


def watch_lock() -> Path:
    return data_folder() / "watch.lock"


def own_folders() -> list[Path]:
    return [data_folder(), config_folder(), cache_folder()]


def as_moved(history: Path) -> Path:
    """A listed history's place now. The list may be from before the data left a Store Python's files."""
    was_in_appdata = _HAS_STORE and history.match("Local/timemachine/histories/*")
    if was_in_appdata and data_folder() == _real_path(store_python.instead_of_appdata()):
        return data_folder() / "histories" / history.name
    return history


def make_private(folder: Path) -> Path:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def _place(role: str, ask: Callable[..., str], usual: str) -> Path:
    if home := os.environ.get("TIMEMACHINE_HOME"):
        return _real_path(Path(home, role).absolute())
    place = Path(ask("timemachine", appauthor=False))
    if _HAS_STORE:  # there, the other places are in the data's
        data = Path(appdirs.user_data_dir("timemachine", appauthor=False))
        place = store_python.lasting_place(data, store_python.instead_of_appdata()) / place.relative_to(data)
    elif not place.is_absolute():  # appdirs takes an empty or relative XDG variable at its word
        place = Path.home() / usual / "timemachine"
    return _real_path(place)
