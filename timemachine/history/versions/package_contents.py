"""A package as the worker can read it, and what to say of one that it cannot."""

import hashlib
import io
import zipfile
from collections.abc import Iterator

from msgspec import Struct

from timemachine.compare.formats import extension
from timemachine.compare.limits import MAX_FILE_BYTES
from timemachine.history.diff import diff
from timemachine.history.versions.temp_copies import Version, pour_version
from timemachine.model import Entry, EntryKind, LoadTree, join
from timemachine.system.display import printable
from timemachine.system.language import _, ngettext
from timemachine.system.progress import Progress

_RICH_TEXT = "txt.rtf"
_IWORK_MAIN = ("Document.iwa", "Index.zip", ".iwpv2")
_IWORK_TEXT = (*_IWORK_MAIN, ".iwa", ".iwph")  # without pictures and films, which are most of its size


class Contents(Struct, frozen=True):
    """Two versions of a document, of which one at least is a package, made ready for comparing."""

    files: tuple[Version | None, Version | None] | None  # what stands for each; None if one cannot be read
    summary: str  # empty where comparing the files says it better
    notes: list[str]


def contents_of(before: Version | None, after: Version | None, progress: Progress) -> Contents:
    old = _as_file(before, progress) if before else None
    new = old if after == before else _as_file(after, progress) if after else None
    differing = _differing_parts(before, after)
    if (before and not old) or (after and not new):
        changed = ngettext("{n:,} part changed", "{n:,} parts changed", differing).format(n=differing)
        note = _(
            "What this document holds cannot be shown here. It is saved and restored whole, with all its parts."
        )
        return Contents(None, changed if differing else "", [note])
    if differing and old and new and old.entry.ref == new.entry.ref:
        note = _("The text is the same. Something else in the document changed, such as a picture.")
        return Contents((old, new), _("Changed, but not its text"), [note])
    return Contents((old, new), "", [])


def _differing_parts(before: Version | None, after: Version | None) -> int:
    if not (before and after and before.entry.is_folder and after.entry.is_folder):
        return 0
    return len(diff(_load_of(before if before.is_live else after), before.entry, after.entry))


def _as_file(version: Version, progress: Progress) -> Version | None:
    """One file with the document's text, if there is a reader for its kind."""
    if not version.entry.is_folder:
        return version
    ending = extension(version.path)
    if ending == "rtfd":
        return next((part for name, part in _parts(version) if name.lower() == _RICH_TEXT), None)
    if ending not in ("pages", "key"):
        return None
    parts = {name: part for name, part in _parts(version) if name.endswith(_IWORK_TEXT)}
    if not any(name.endswith(_IWORK_MAIN) for name in parts):
        return None
    if sum(part.entry.size for part in parts.values()) > MAX_FILE_BYTES:
        return None
    data = _zipped(parts, progress)
    entry = Entry(EntryKind.FILE, size=len(data), ref=hashlib.sha256(data).digest())
    return Version(version.history, version.path, entry, data=data)


def _zipped(parts: dict[str, Version], progress: Progress) -> bytes:
    """The one-file form of a Pages or Keynote document. It holds no dates, so equal parts give equal bytes."""
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as members:
        for name, part in parts.items():
            content = io.BytesIO()
            pour_version(part, content, progress)
            members.writestr(zipfile.ZipInfo(printable(name)), content.getvalue())
    return archive.getvalue()


def _parts(package: Version) -> Iterator[tuple[str, Version]]:
    """Each saved file, with its path inside the package."""

    def below(inside: str, folder: Entry) -> Iterator[tuple[str, Version]]:
        for name, entry in _load_of(package)(folder).items():
            path = join(inside, name)
            if entry.kind is EntryKind.FILE:
                yield path, Version(package.history, join(package.path, path), entry, package.is_live)
            elif entry.is_folder:
                yield from below(path, entry)

    return below("", package.entry)


def _load_of(package: Version) -> LoadTree:
    return package.load or package.history.store.trees.load
