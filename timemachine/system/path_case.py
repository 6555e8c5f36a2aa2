"""Names on disks that ignore case, or the way in which an accent is encoded."""

import os
import sys
import unicodedata
from pathlib import Path


def as_listed(folder: str | Path, name: str) -> str:
    """How the folder itself spells what is found in it under `name`."""
    names = os.listdir(folder)
    if name in names or not os.path.lexists(os.path.join(folder, name)):
        return name
    return next((each for each in names if are_alike(each, name)), name)


def real_path(path: str | Path) -> Path:
    """The path with no links, spelled as the disk has it, so that one folder is never taken for two."""
    real = Path(os.path.realpath(path))
    if sys.platform != "win32":  # there, `realpath` has seen to it
        for depth, folder in enumerate(reversed(real.parents), 1):
            real = _respelled(real, folder, depth)
    return real


def _respelled(path: Path, folder: Path, depth: int) -> Path:
    name = path.parts[depth]
    variants = {name.swapcase(), *(unicodedata.normalize(form, name) for form in ("NFC", "NFD"))} - {name}
    if not any(os.path.lexists(folder / variant) for variant in variants):
        return path
    try:
        return Path(*path.parts[:depth], as_listed(folder, name), *path.parts[depth + 1 :])
    except PermissionError:  # a folder that may be passed through but not listed
        return path


def are_alike(one: str, other: str) -> bool:
    return unicodedata.normalize("NFD", one.casefold()) == unicodedata.normalize("NFD", other.casefold())
