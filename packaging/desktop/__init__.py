"""The desktop builds. `packaging/build.py` runs this package."""

import tomllib
from pathlib import Path

RECIPES = Path(__file__).resolve().parent
PROJECT = RECIPES.parent.parent
WORK = PROJECT / "build" / "desktop"
DIST = PROJECT / "dist"

_ABOUT = tomllib.loads((PROJECT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
VERSION = _ABOUT["version"]
SUMMARY = "Go back to any earlier version of a folder"
AUTHORS = "The Folder Time Machine contributors"
