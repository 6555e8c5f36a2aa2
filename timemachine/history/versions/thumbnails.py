"""Thumbnails of versions, made by the worker and cached on disk by content."""

from contextlib import suppress
from pathlib import Path

from timemachine.compare.formats import kind_by_name
from timemachine.compare.values import Kind
from timemachine.history.versions.comparisons import Comparisons
from timemachine.history.versions.temp_copies import Version, thumbnail_folder
from timemachine.system import places
from timemachine.system.log import record_failure
from timemachine.system.progress import Progress

_MOST_ON_A_SHELF = 80  # there are 256 shelves, so about 20,000 in all


def has_thumbnail(path: str) -> bool:
    return kind_by_name(path) in (Kind.IMAGE, Kind.PDF)


def thumbnail_of(comparisons: Comparisons, version: Version, progress: Progress) -> bytes | None:
    """A JPEG, or None if the version cannot be drawn."""
    name = version.entry.ref.hex()
    cached = thumbnail_folder() / name[:2] / name
    with suppress(FileNotFoundError, NotADirectoryError):
        if (data := cached.read_bytes()).endswith(b"\xff\xd9"):  # otherwise its writing was cut short
            return data
    made = comparisons.thumbnail(version, progress)
    if made:
        try:
            _keep(cached, made)
        except OSError as error:  # pictures must be found again even on a full disk
            record_failure("A thumbnail could not be cached", error)
    return made


def _keep(cached: Path, data: bytes) -> None:
    for folder in (places.cache_folder(), thumbnail_folder(), cached.parent):
        places.make_private(folder)
    neighbours = list(cached.parent.iterdir())
    if len(neighbours) >= _MOST_ON_A_SHELF:
        min(neighbours, key=lambda each: each.stat().st_mtime_ns).unlink()
    cached.write_bytes(data)
