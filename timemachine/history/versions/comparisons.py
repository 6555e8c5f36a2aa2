"""Comparing two stored versions, by writing them out and handing them to the worker process."""

import shutil
from pathlib import Path

from timemachine.compare.limits import MAX_FILE_BYTES
from timemachine.compare.values import Comparison, Pairing, PictureComparison
from timemachine.compare.worker.client import Comparer, too_large
from timemachine.history.versions.temp_copies import IN_USE, Version, scratch_folder, write_version
from timemachine.model import name_of
from timemachine.system.durable import StorageErrors
from timemachine.system.locks import Lock
from timemachine.system.progress import Progress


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
            self._scratch = scratch_folder("compared")
            self._in_use = Lock(self._scratch / IN_USE)
            with StorageErrors(self._scratch):
                self._in_use.acquire()
            # Equal content gets one path, which asks for the version to be shown rather than compared.
            paths = {version.entry.ref: self._scratch / version.entry.ref.hex() for version in present}
            for version in {version.entry.ref: version for version in present}.values():
                write_version(version, paths[version.entry.ref], progress)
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
