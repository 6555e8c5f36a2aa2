"""Comparing two stored versions, by writing them out and handing them to the worker process."""

import hashlib
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from msgspec.structs import replace

from timemachine.compare.edit.values import Merged, Refusal, Selection
from timemachine.compare.formats import Format
from timemachine.compare.limits import MAX_FILE_BYTES
from timemachine.compare.values import Comparison, Gist, Kind, Pairing, PictureComparison
from timemachine.compare.worker.client import Comparer, too_large
from timemachine.errors import BadInput, PlanChanged
from timemachine.history.versions.package_contents import contents_of
from timemachine.history.versions.temp_copies import IN_USE, LEASES, Version, scratch_folder, write_version
from timemachine.model import name_of
from timemachine.system.display import printable
from timemachine.system.durable import StorageErrors
from timemachine.system.language import _
from timemachine.system.locks import Lock
from timemachine.system.progress import Progress

T = TypeVar("T")

_ATTEMPTS = 3


class Comparisons:
    """Compares one pair at a time, and keeps that pair's files for rendering its pages."""

    def __init__(self) -> None:
        self._comparer = Comparer()
        self._scratch: Path | None = None
        self._lease: Path | None = None
        self._name = ""
        self._in_use: Lock | None = None
        self._pair: tuple[Path | None, Path | None] = (None, None)

    def compare(self, before: Version | None, after: Version | None, progress: Progress) -> Comparison:
        if _has_package(before, after):
            self._discard()
            contents = contents_of(before, after, progress)
            found = self.compare(*contents.files, progress) if contents.files else Comparison(Kind.BINARY)
            return replace(
                found, summary=contents.summary or found.summary, notes=found.notes + contents.notes
            )
        return self._asking(self._comparer.compare, too_large, before, after, progress)

    def summarise(self, before: Version | None, after: Version | None, progress: Progress) -> Gist:
        if _has_package(before, after):
            contents = contents_of(before, after, progress)
            if contents.files and not contents.summary:
                return self.summarise(*contents.files, progress)
            return Gist(contents.summary)
        return self._asking(self._comparer.summarise, lambda name: Gist(), before, after, progress)

    def extract(self, version: Version, progress: Progress) -> bytes | None:
        paths = self._written([version], progress)
        return self._comparer.extract(name_of(version.path), paths[version.entry.ref]) if paths else None

    def thumbnail(self, version: Version, progress: Progress) -> bytes | None:
        """Raises PlanChanged if a file that was read from the folder is no longer the one that was meant."""
        if not (paths := self._written([version], progress)):
            return None
        _check_live_copies([version], paths)
        return self._comparer.thumbnail(name_of(version.path), paths[version.entry.ref])

    def merge(
        self, base: Version, today: Version, other: Version, selection: Selection, progress: Progress
    ) -> Merged:
        """Raises PlanChanged if a file that was read from the folder is no longer the one that was meant."""
        versions, name = [base, today, other], name_of(today.path)
        if not (paths := self._written(versions, progress)):
            return Merged(refusals=[Refusal(too_large(name).notes[0])])
        _check_live_copies(versions, paths)
        return self._comparer.merge(
            name, paths[base.entry.ref], paths[today.entry.ref], paths[other.entry.ref], selection
        )

    def export(self, format: Format) -> tuple[bytes, list[str]]:
        """For the pair that was compared last."""
        before, after = self._pair
        if not before or not after:
            raise BadInput(_("Marking changes in a Word or Excel file needs two versions of it."))
        return self._comparer.export(self._name, before, after, format)

    def compare_files(self, before: Path, after: Path) -> Comparison:
        """Compares two of the user's own files."""
        self._discard()
        self._pair, self._name = (before, after), after.name
        return self._comparer.compare_files(before, after)

    def paragraphs(self, paths: list[Path]) -> list[list[str] | None] | None:
        return self._comparer.paragraphs(paths)

    def render_pages(self, pages: Pairing) -> PictureComparison:
        return self._comparer.render_pages(self._pair[0], pages.before, self._pair[1], pages.after)

    def cancel(self) -> None:
        self._comparer.cancel()

    def close(self) -> None:
        self._comparer.close()
        self._discard()
        if self._lease:
            shutil.rmtree(self._lease, ignore_errors=True)

    def fetch(self, before: Version | None, after: Version | None, progress: Progress) -> str:
        """Makes these files the pair whose pages are rendered, and returns their name."""
        present = [version for version in (before, after) if version]
        # Equal content gets one path, which asks for the version to be shown rather than compared.
        if paths := self._written(present, progress):
            self._pair = (
                paths[before.entry.ref] if before else None,
                paths[after.entry.ref] if after else None,
            )
        self._name = name_of(present[-1].path)
        return self._name

    def _asking(
        self,
        ask: Callable[[str, Path | None, Path | None, Path], T],
        if_too_large: Callable[[str], T],
        before: Version | None,
        after: Version | None,
        progress: Progress,
    ) -> T:
        """Deleting anything for good takes all copies away. Asked then, the worker would call the file damaged."""
        for _attempt in range(_ATTEMPTS):
            lease, name = self._renewed_lease(), self.fetch(before, after, progress)
            if self._pair == (None, None):
                return if_too_large(name)
            answer = ask(name, *self._pair, lease)
            if all(copy.exists() for copy in self._pair if copy):
                break
        return answer

    def _renewed_lease(self) -> Path:
        """Comes before the versions are read, so that deleting one for good at any later time ends it."""
        if not (self._lease and self._lease.is_dir()):
            self._lease = scratch_folder(LEASES)
        return self._lease

    def _written(self, versions: list[Version], progress: Progress) -> dict[bytes, Path]:
        """A copy of each content; none at all if one is too large."""
        self._discard()
        if any(version.entry.size > MAX_FILE_BYTES for version in versions):
            return {}
        self._scratch = scratch_folder("compared")
        self._in_use = Lock(self._scratch / IN_USE)
        with StorageErrors(self._scratch):
            self._in_use.acquire()
        paths = {version.entry.ref: self._scratch / version.entry.ref.hex() for version in versions}
        for version in {version.entry.ref: version for version in versions}.values():
            write_version(version, paths[version.entry.ref], progress)
        progress.stop_if_cancelled()
        return paths

    def _discard(self) -> None:
        self._pair = (None, None)
        if self._in_use:
            self._in_use.release()
        if self._scratch:
            shutil.rmtree(self._scratch, ignore_errors=True)  # what stays is swept with the old copies
            self._scratch = None


def _has_package(*versions: Version | None) -> bool:
    return any(each and each.entry.is_folder for each in versions)


def _check_live_copies(versions: list[Version], paths: dict[bytes, Path]) -> None:
    for ref, path in {each.entry.ref: each.path for each in versions if each.is_live}.items():
        with StorageErrors(paths[ref].parent), paths[ref].open("rb") as copy:
            if hashlib.file_digest(copy, "sha256").digest() != ref:
                message = _("{name} has just changed. Look at its changes again.")
                raise PlanChanged(message.format(name=printable(name_of(path))))
