"""Gathers the licence of everything in the bundle, and refuses what the MIT licence cannot be shipped with."""

import platform
import re
import shutil
import sys
import sysconfig
from importlib import metadata
from pathlib import Path, PurePath

from desktop import PROJECT, RECIPES, VERSION
from desktop.contents import APP, PYTHON, Entry, owner

TEXTS = RECIPES / "licence_texts"
_GPL_LIBRARIES = re.compile(r"(lib|_)?(readline|gdbm|x264|x265|imagequant|jbig)(?![a-z])", re.IGNORECASE)
_LICENCE_FILE = re.compile(r"licen[cs]e|copying|notice|sboms/", re.IGNORECASE)
# Where a package's own metadata is silent, offers a choice, or needs a remark.
_TERMS = {
    "pyside6-essentials": "LGPL-3.0-only",
    "shiboken6": "LGPL-3.0-only",
    "pyinstaller": "its launcher, under an exception that allows any licence for the app; Apache-2.0",
    "pyinstaller-hooks-contrib": "Apache-2.0",  # only its run-time hooks are bundled
    "pyrage": "MIT",
    "resvg-py": "MIT",
}
_WITHOUT_TEXT = {"pyside6-essentials", "shiboken6"}  # the LGPL in TEXTS is theirs


def collect(bundled: list[Entry], folder: Path) -> list[Entry]:
    """Writes the licences to `folder`, and returns them as entries for the bundle."""
    refuse_gpl_libraries([place for place, _source, kind in bundled if kind in ("BINARY", "EXTENSION")])
    owners = {owner(*entry) for entry in bundled if entry[2] != "SYMLINK"} | {"pyinstaller"}
    shutil.copytree(TEXTS, folder)
    shutil.copyfile(PROJECT / "LICENSE", folder / "LICENSE.txt")
    (folder / PYTHON).mkdir()
    shutil.copyfile(_python_licence(), folder / PYTHON / "LICENSE.txt")
    parts = [f"{PYTHON} {platform.python_version()}: PSF-2.0"]
    parts += [copy_licence(metadata.distribution(name), folder) for name in owners - {APP, PYTHON}]
    notice = folder / "README.txt"
    text = notice.read_text(encoding="utf-8").format(
        version=VERSION,
        qt=metadata.version("PySide6-Essentials"),
        parts="\n".join(f"  {part}" for part in sorted(parts, key=str.lower)),
    )
    notice.write_text(text, encoding="utf-8")
    files = sorted(file for file in folder.rglob("*") if file.is_file())
    return [(str(file.relative_to(folder.parent)), str(file), "DATA") for file in files]


def refuse_gpl_libraries(places: list[str]) -> None:
    if found := [place for place in places if _GPL_LIBRARIES.match(PurePath(place).name)]:
        sys.exit(f"GPL libraries may not be bundled: {', '.join(found)}. Exclude them in contents.py.")


def copy_licence(package: metadata.Distribution, folder: Path) -> str:
    """Returns the package's line in the list."""
    name = re.sub(r"[_.]", "-", package.name.lower())
    terms = _TERMS.get(name) or _stated_terms(package.metadata)
    if not terms or re.search(r"\bA?GPL|GNU (Affero )?General", terms):
        sys.exit(f"{name} may not be bundled under its licence ({terms or 'none is stated'}). Replace it.")
    texts = [
        file
        for file in package.files or ()
        if file.parts[0].endswith(".dist-info") and _LICENCE_FILE.search("/".join(file.parts[1:]))
    ]
    if not texts and name not in _WITHOUT_TEXT:
        sys.exit(
            f"{name} comes without the text of its licence. Add it to {TEXTS}, and name it in licences.py."
        )
    for file in texts:
        copy = folder.joinpath(name, *(part for part in file.parts[1:] if part != "licenses"))
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file.locate(), copy)
    return f"{name} {package.version}: {terms}"


def _stated_terms(about: metadata.PackageMetadata) -> str:
    """Both ways of stating them, since the second may speak of a library inside the package."""
    stated = about.get("License-Expression") or about.get("License", "").partition("\n")[0]
    classes = [
        each.rpartition(" :: ")[2]
        for each in about.get_all("Classifier", [])
        if each.startswith("License ::")
    ]
    return "; ".join(filter(None, [stated, *(each for each in classes if not stated or "GPL" in each)]))


def _python_licence() -> Path:
    for folder in (sysconfig.get_path("stdlib"), sys.base_prefix):
        for file in Path(folder).glob("LICENSE*.txt"):
            return file
    sys.exit("This Python comes without its LICENSE.txt. Build with one from python.org or from the system.")
