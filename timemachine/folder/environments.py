"""Folders that a marker file shows to be a Python environment or a cache, whatever their name.

`python -m venv .` puts an environment among a person's own files, so its parts are known one by one as well.
"""

import re
from collections.abc import Collection

from timemachine.folder.skip_rules import is_file_managers

ENVIRONMENT_MARKER, CACHE_MARKER = MARKERS = ("pyvenv.cfg", "CACHEDIR.TAG")
FOLDERS_OF_PARTS = frozenset(("bin", "Scripts", "lib", "Lib", "lib64", "include", "Include"))
_TOP_NAMES = FOLDERS_OF_PARTS | {*MARKERS, "share", "etc", "man", "local", ".gitignore", ".lock"}
_PART = re.compile(
    r"""pyvenv\.cfg | CACHEDIR\.TAG | lib64
    | (lib|Lib|include|Include)/((python|pypy)\d[\d.]*[a-z]? | site-packages)
    | (bin|Scripts)/((de)?[aA]ctivate(_this)?(\.\w+)? | (pythonw?|pypy|pip)[\d.]*(\.exe)?)""",
    re.VERBOSE,
)


def marker_of_whole(names: Collection[str]) -> str | None:
    """The marker that speaks for all of a folder with these names in it, if there is one."""
    if ENVIRONMENT_MARKER in names:
        is_all = all(name in _TOP_NAMES or is_file_managers(name) for name in names)
        return ENVIRONMENT_MARKER if is_all else None
    return CACHE_MARKER if CACHE_MARKER in names else None


def is_part(path: str) -> bool:
    """Whether a path, from the folder that has the marker, is the environment's own."""
    return _PART.fullmatch(path) is not None
