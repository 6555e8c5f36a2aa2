"""Keeping the app's data out of the reach of Python from the Microsoft Store.

Windows puts a directory that a Store app makes in AppData\\Local among that app's private files, and deletes those
with the app. So there, our data goes into the home folder instead.
"""

import sys
from functools import cache
from pathlib import Path

from timemachine.system.path_case import real_path

_PRIVATE = "Packages/PythonSoftwareFoundation.Python.*/LocalCache/Local"
_NO_PACKAGE = 15700


def instead_of_appdata() -> Path:
    return Path.home() / ".timemachine"


@cache
def lasting_place(usual: Path, own: Path) -> Path:
    """Where the data is: in `usual`, or in `own`. Data that lies among a Store Python's files is moved first."""
    if own.is_dir() and (not usual.is_dir() or is_store_app()):
        return own
    private = sorted(usual.parent.glob(f"{_PRIVATE}/{usual.name}"), key=lambda each: each.stat().st_mtime)
    if usual.is_dir():
        if not is_private(usual):
            return usual
        private.append(real_path(usual))
    if not private:
        return own if is_store_app() else usual
    try:
        private[-1].rename(own)
    except OSError:  # the app is running from there; a later start tries again
        return own if own.is_dir() else private[-1]
    return own


def is_private(path: Path) -> bool:
    """Whether something that we wrote is really among a Store app's files, where no other program sees it."""
    return any(each.match("Packages/*/LocalCache") for each in real_path(path).parents)


def is_store_app() -> bool:
    if sys.platform == "win32":
        import ctypes

        length = ctypes.c_uint32()
        return bool(
            ctypes.windll.kernel32.GetCurrentPackageFamilyName(ctypes.byref(length), None) != _NO_PACKAGE
        )
    return False
