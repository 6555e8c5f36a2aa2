"""One file's versions as real files, for comparing them and for opening them in their usual program."""

import os
import shutil
import tempfile
import time
from contextlib import suppress
from pathlib import Path, PurePosixPath

from msgspec import Struct

from timemachine.compare.limits import MAX_FILE_BYTES
from timemachine.compare.values import Comparison, Pairing, PictureComparison
from timemachine.compare.worker.client import Comparer, too_large
from timemachine.errors import Damaged, Unavailable
from timemachine.model import Entry, EntryKind, name_of
from timemachine.service.protected_folder import ProtectedFolder
from timemachine.store.store import StorageErrors
from timemachine.system import files, places
from timemachine.system.clock import local_time
from timemachine.system.display import printable
from timemachine.system.language import _
from timemachine.system.locks import Lock, is_locked
from timemachine.system.progress import Progress

_COPIES_LAST_SECONDS = 7 * 24 * 3600
_LONGEST_STEM_BYTES = 200
_IN_USE = "in-use.lock"
_SECONDS_TO_LOCK = 5


class Version(Struct, frozen=True):
    folder: ProtectedFolder
    path: str
    entry: Entry
    is_live: bool = False  # from the folder as it is now, so perhaps not in the history


def version_of(
    folder: ProtectedFolder, path: str, entry: Entry | None, is_live: bool = False
) -> Version | None:
    """None for anything but a file."""
    return Version(folder, path, entry, is_live) if entry and entry.kind is EntryKind.FILE else None


def dated_name(path: str, moment: int, *, is_folder: bool = False) -> str:
    """“Plan.docx” becomes “Plan (2026-06-12 10.48).docx”."""
    # A name from another system may hold what this one forbids, or takes for a way out of the folder.
    name = PurePosixPath(
        "".join(each if files.is_allowed_name(f"x{each}x") else "_" for each in name_of(path))
    )
    stem, suffix = (name.name, "") if is_folder or len(name.suffix) > 12 else (name.stem, name.suffix)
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
    """A read-only copy, so that no one mistakes it for the real file and works on in it."""
    copy = _scratch_folder("opened") / dated_name(version.path, moment)
    _write(version, copy, progress)
    with StorageErrors(copy.parent):
        copy.chmod(0o400)
    return copy


def discard_copies() -> bool:
    """Those made for opening and comparing. False if a program still holds one: it goes with the old ones."""
    folders = [places.cache_folder() / purpose for purpose in ("opened", "compared")]
    for folder in folders:
        _remove_copies(folder)
    return not any(folders[0].glob("*/*"))


def _remove_copies(folder: Path) -> None:
    for parent, _folders, names in os.walk(folder):
        for name in names:
            with suppress(OSError):  # in use; `rmtree` alone would also leave what is read-only, on Windows
                files.remove(Path(parent, name))
    shutil.rmtree(folder, ignore_errors=True)


class Comparisons:
    """Compares one pair at a time, and keeps that pair's files for rendering its pages."""

    def __init__(self) -> None:
        self._comparer = Comparer()
        self._scratch: Path | None = None
        self._in_use: Lock | None = None
        self._pair: tuple[Path | None, Path | None] = (None, None)

    def compare(self, before: Version | None, after: Version | None, progress: Progress) -> Comparison:
        name = self._fetch(before, after, progress)
        return too_large(name) if self._pair == (None, None) else self._comparer.compare(name, *self._pair)

    def summarise(self, before: Version | None, after: Version | None, progress: Progress) -> str:
        name = self._fetch(before, after, progress)
        return "" if self._pair == (None, None) else self._comparer.summarise(name, *self._pair)

    def render_pages(self, pages: Pairing) -> PictureComparison:
        return self._comparer.render_pages(self._pair[0], pages.before, self._pair[1], pages.after)

    def cancel(self) -> None:
        self._comparer.cancel()

    def close(self) -> None:
        self._comparer.close()
        self._discard()

    def _fetch(self, before: Version | None, after: Version | None, progress: Progress) -> str:
        self._discard()
        present = [version for version in (before, after) if version]
        if all(version.entry.size <= MAX_FILE_BYTES for version in present):
            self._scratch = _scratch_folder("compared")
            self._in_use = Lock(self._scratch / _IN_USE)
            with StorageErrors(self._scratch):
                self._in_use.acquire()
            # Equal content gets one path, which asks for the version to be shown rather than compared.
            paths = {version.entry.ref: self._scratch / version.entry.ref.hex() for version in present}
            for version in {version.entry.ref: version for version in present}.values():
                _write(version, paths[version.entry.ref], progress)
            self._pair = (
                paths[before.entry.ref] if before else None,
                paths[after.entry.ref] if after else None,
            )
        progress.stop_if_cancelled()
        return name_of(present[-1].path)

    def _discard(self) -> None:
        self._pair = (None, None)
        if self._in_use:
            self._in_use.release()
        if self._scratch:
            shutil.rmtree(self._scratch, ignore_errors=True)  # what stays is swept with the old copies
            self._scratch = None


def _scratch_folder(purpose: str) -> Path:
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
    """Those for comparing can be large, so what a crash leaves of them does not wait for its week to end."""
    in_use = copies / _IN_USE
    if in_use.exists():
        return time.time() - in_use.stat().st_mtime > _SECONDS_TO_LOCK and not is_locked(in_use)
    return time.time() - copies.stat().st_mtime > _COPIES_LAST_SECONDS


def _write(version: Version, destination: Path, progress: Progress) -> None:
    with StorageErrors(destination.parent), files.create_new(destination) as copy:
        try:
            for piece in version.folder.history.store.read(version.entry.ref):
                progress.stop_if_cancelled()
                copy.write(piece)
            return
        except Damaged:
            if not version.is_live:
                raise
        try:
            live = files.open_shared(files.long_path(version.folder.path / version.path))
        except OSError as error:
            message = _("{name} cannot be read just now ({cause}). Try again in a moment.")
            raise Unavailable(
                message.format(name=printable(version.path), cause=files.explain(error))
            ) from error
        with live:
            copy.seek(0)
            copy.truncate()
            shutil.copyfileobj(live, copy)
