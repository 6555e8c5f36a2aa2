"""What goes into the bundle, and what stays out of all that PyInstaller finds."""

import re
import sys
import sysconfig
from functools import cache
from importlib import metadata
from pathlib import Path, PurePath

from desktop import PROJECT

Entry = tuple[str, str, str]  # PyInstaller's: the place in the bundle, the source, and the kind

PYTHON, APP = "Python", "timemachine"

UNUSED_MODULES = [
    *("readline", "dbm", "_dbm", "_gdbm"),  # these link to GPL libraries
    *("curses", "tkinter", "pydoc", "pydoc_data", "doctest", "pdb", "unittest", "lib2to3", "xmlrpc"),
    *("setuptools", "pkg_resources", "distutils", "_distutils_hack", "pip", "PyInstaller"),
    *("lxml.isoschematron", "lxml.objectify", "PIL.ImageTk", "PIL.ImageQt", "PIL._imagingtk"),
    *("zstandard._cffi", "zstandard.backend_cffi"),
]

# Only what is named here is kept, since some of Qt is GPL and not LGPL: Virtual Keyboard and Wayland Compositor.
# Accessibility is part of Gui and of the platform plug-ins.
QT_LIBRARIES = {"Core", "Gui", "Widgets", "Svg", "Network", "DBus", "XcbQpa", "WaylandClient", "PrintSupport"}
QT_PLUGINS = {
    "platforms": "xcb|wayland|offscreen|windows|cocoa",
    "platformthemes": "gtk3|xdgdesktopportal",  # the desktop's own file chooser, fonts and dark mode
    "platforminputcontexts": "compose|ibus",
    "wayland-shell-integration": "xdg-shell",
    "wayland-decoration-client": "adwaita|bradient",
    "styles": "windows|mac",
    "printsupport": "cups",
    "iconengines": "svg",
    "imageformats": "svg|jpeg",  # the worker turns every other picture into PNG or JPEG
}
QT_TRANSLATIONS = {"qtbase_de.qm", "qtbase_es.qm"}


def hidden_modules() -> list[str]:
    """All of our own, however they are imported, and one that only compiled code imports."""
    paths = [file.relative_to(PROJECT).with_suffix("") for file in sorted((PROJECT / APP).rglob("*.py"))]
    return [*(".".join(path.parts).removesuffix(".__init__") for path in paths), "pyfastcdc.cy.constants"]


def trim(entries: list[Entry]) -> list[Entry]:
    return [
        (place, source, kind)
        for place, source, kind in entries
        # A link's source is its target in the bundle.
        if is_used(place) and (is_used(source) if kind == "SYMLINK" else owner(place, source, kind))
    ]


def is_used(place: str) -> bool:
    path = PurePath(place)
    if path.parts[0] == APP:
        return True
    if path.parts[0].endswith(".dist-info"):  # for the version; the other files name the builder's folders
        # The keyring finds its systems' keyrings by their entry points.
        return path.name in ("METADATA", "entry_points.txt") or len(path.parts) == 1
    if "plugins" in path.parts and path.parts[0] == "PySide6":
        wanted = QT_PLUGINS.get(path.parent.name)
        return bool(wanted and re.search(wanted, path.name))
    if path.suffix == ".qm":
        return path.name in QT_TRANSLATIONS
    if library := re.search(r"(?:^|/)(?:lib)?Qt6?([A-Z]\w+)", path.as_posix()):
        return library[1] in QT_LIBRARIES
    # A software OpenGL, which widgets do not use, and the C runtime that is part of Windows 10.
    return not re.match(r"opengl32sw|ucrtbase|api-ms-win-", path.name)


def owner(place: str, source: str, kind: str) -> str | None:
    """The package that a file comes from. None for a library of the build machine's, which is left to the system."""
    file = Path(source).resolve()
    if file in _packaged_files():
        return _packaged_files()[file]
    if kind not in ("BINARY", "EXTENSION"):  # compiled or copied on the way, so its place tells
        packages = _packages().get(re.split(r"[./\\]", place)[0])
        return packages[0] if packages else PYTHON
    if re.match(r"(msvcp|vcruntime)140", file.name, re.IGNORECASE):  # a new Windows lacks them
        return PYTHON
    if sys.platform == "linux":  # where Python's prefix may be all of /usr
        library = Path(sysconfig.get_path("stdlib")).resolve()
        return PYTHON if file.is_relative_to(library) or file.name.startswith("libpython") else None
    return PYTHON if file.is_relative_to(Path(sys.base_prefix).resolve()) else None


_packages = cache(metadata.packages_distributions)


@cache
def _packaged_files() -> dict[Path, str]:
    return {
        Path(file.locate()).resolve(): name
        for package in metadata.distributions()
        for name in [package.name]
        for file in package.files or ()
    }
