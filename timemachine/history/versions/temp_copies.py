"""Versions written out as temporary files, to be compared or opened in their usual program."""

import os
import shutil
import tempfile
import time
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import BinaryIO

from msgspec import Struct

from timemachine.errors import Damaged, Unavailable
from timemachine.history.history import History
from timemachine.history.packages import has_package_name, is_package
from timemachine.model import Entry, EntryKind, LoadTree, name_of
from timemachine.system import files, places
from timemachine.system.clock import local_time
from timemachine.system.display import printable
from timemachine.system.durable import StorageErrors
from timemachine.system.files import tags
from timemachine.system.language import _
from timemachine.system.locks import is_locked
from timemachine.system.progress import Progress

_COPIES_LAST_SECONDS = 7 * 24 * 3600
_LONGEST_STEM_BYTES = 200
IN_USE = "in-use.lock"
LEASES = "leases"  # empty directories; a worker keeps the versions that it parsed while its own exists
_SECONDS_TO_LOCK = 5


class Version(Struct, frozen=True):
    """One file's or package's content, and where to read it from."""

    history: History
    path: str
    entry: Entry
    is_live: bool = False  # from the folder as it is now, so perhaps not in the history
    data: bytes | None = None  # the content of one that is only planned
    load: LoadTree | None = None  # reads a package that may not be stored


def version_of(history: History, path: str, entry: Entry | None, is_live: bool = False) -> Version | None:
    """The version that an entry stands for, or None if it is not a file."""
    return Version(history, path, entry, is_live) if entry and entry.kind is EntryKind.FILE else None


def document_version(
    history: History, path: str, entry: Entry | None, is_live: bool = False, load: LoadTree | None = None
) -> Version | None:
    """`version_of`, for a package too. Such a version can be compared, but not edited."""
    if entry and is_package(path, entry):
        return Version(history, path, entry, is_live, load=load)
    return version_of(history, path, entry, is_live)


def dated_name(path: str, moment: int, *, is_folder: bool = False) -> str:
    """“Plan.docx” becomes “Plan (2026-06-12 10.48).docx”."""
    # A name from another system may hold what this one forbids, or takes for a way out of the folder.
    name = PurePosixPath(
        "".join(each if files.is_allowed_name(f"x{each}x") else "_" for each in name_of(path))
    )
    has_ending = has_package_name(name.name) if is_folder else len(name.suffix) <= 12
    stem, suffix = (name.stem, name.suffix) if has_ending else (name.name, "")
    while len(files.encode_name(stem)) > _LONGEST_STEM_BYTES:
        stem = stem[:-1]
    return f"{stem} ({local_time(moment):%Y-%m-%d %H.%M}){suffix}"


def free_name(place: Path) -> Path:
    candidate, number = place, 1
    while os.path.lexists(candidate):
        number += 1
        candidate = place.with_name(f"{place.stem} {number}{place.suffix}")
    return candidate


def copy_to_open(version: Version, moment: int, progress: Progress) -> Path:
    """Write a copy to open in its usual program. It is read-only, so that no one works on in it by mistake.

    A download keeps its mark, so that the system and the program still treat it with care.
    """
    copy = scratch_folder("opened") / dated_name(version.path, moment)
    write_version(version, copy, progress)
    with StorageErrors(copy.parent):
        tags.write(str(copy), [tag for tag in version.entry.tags if tag[0] in tags.OF_A_DOWNLOAD])
        copy.chmod(0o400)
    return copy


def discard_copies() -> bool:
    """Delete the thumbnails and the temporary copies. False if a program still holds one, which goes later."""
    folders = [places.cache_folder() / purpose for purpose in ("opened", "dragged", "compared")]
    for folder in folders:
        _remove_copies(folder)
    discard_thumbnails()
    discard_parsed()
    return not any(copy for folder in folders[:2] for copy in folder.glob("*/*"))


def discard_parsed() -> None:
    """End the workers, of any process, that keep parsed versions."""
    _remove_copies(places.cache_folder() / LEASES)


def thumbnail_folder() -> Path:
    return places.cache_folder() / "thumbnails"


def discard_thumbnails() -> None:
    _remove_copies(thumbnail_folder())


def _remove_copies(folder: Path) -> None:
    for parent, _folders, names in os.walk(folder):
        for name in names:
            with suppress(OSError):  # in use; `rmtree` alone would also leave what is read-only, on Windows
                files.remove(Path(parent, name))
    shutil.rmtree(folder, ignore_errors=True)


def scratch_folder(purpose: str) -> Path:
    parent = places.cache_folder() / purpose
    with StorageErrors(parent):
        for old in places.make_private(parent).iterdir():
            try:
                if _is_abandoned(old):
                    _remove_copies(old)
            except OSError:  # another process got there first
                continue
        return Path(tempfile.mkdtemp(dir=parent))


def _is_abandoned(copies: Path) -> bool:
    """Whether a directory of copies may go: after a week or, for a comparison, once its process has died."""
    in_use = copies / IN_USE
    if in_use.exists():
        return time.time() - in_use.stat().st_mtime > _SECONDS_TO_LOCK and not is_locked(in_use)
    return time.time() - copies.stat().st_mtime > _COPIES_LAST_SECONDS


def write_version(version: Version, destination: Path, progress: Progress) -> None:
    with StorageErrors(destination.parent), files.create_new(destination) as copy:
        pour_version(version, copy, progress)


def pour_version(version: Version, copy: BinaryIO, progress: Progress) -> None:
    """Write a file's content into an empty, open file."""
    try:
        for piece in version.history.read(version.entry) if version.data is None else [version.data]:
            progress.stop_if_cancelled()
            copy.write(piece)
        return
    except Damaged:
        if not version.is_live:
            raise
    try:
        live = files.open_shared(files.long_path(version.history.folder() / version.path))
    except OSError as error:
        message = _("{name} cannot be read just now ({cause}). Try again in a moment.")
        raise Unavailable(message.format(name=printable(version.path), cause=files.explain(error))) from error
    with live:
        copy.seek(0)
        copy.truncate()
        shutil.copyfileobj(live, copy)
