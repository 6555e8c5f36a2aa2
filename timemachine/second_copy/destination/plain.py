"""A second copy that is not encrypted: a directory with the history's own packs."""

import os
import re
from collections.abc import Collection
from contextlib import AbstractContextManager, closing
from io import BufferedReader
from pathlib import Path

from timemachine.second_copy.destination.base import (
    Destination,
    Manifest,
    Stamp,
    decode_manifest,
    encode_manifest,
)
from timemachine.second_copy.storage.directory import copy_errors, make_folders, require_room
from timemachine.store import pack_folder, packs
from timemachine.store.maintenance.refill import ForeignPacks
from timemachine.store.soundness import Soundness
from timemachine.system import durable, files
from timemachine.system.display import printable
from timemachine.system.language import _

SHELF = "Folder Time Machine second copy"  # never translated
_MANIFEST = "manifest.json"
_LARGEST_MANIFEST = 64 * 1024 * 1024
_DIRECTORY = re.compile(r"(.*) \(([0-9a-f]{12})\)")
_LONGEST_NAME = 40


class CopyDirectory(Destination):
    """Its id is in its name as well as its manifest, so that either may be lost."""

    path: Path

    def __init__(self, path: Path) -> None:
        self.path = path
        self._packs = path / "packs"
        self.manifest = _read_manifest(path / _MANIFEST)
        named = _DIRECTORY.fullmatch(path.name)
        self.id = self.manifest.id if self.manifest else named[2] if named else ""
        self.name = printable(self.manifest.name if self.manifest else named[1] if named else path.name)

    def pack_sizes(self) -> dict[str, int]:
        return pack_folder.list_packs(self._packs)

    def read_pack(self, name: str) -> bytes:
        return pack_folder.read_pack(self._pack(name))

    def records_in(self, name: str) -> list[tuple[int, bytes]]:
        return pack_folder.records_in(self._pack(name))

    def open_objects(self, names: Collection[str]) -> AbstractContextManager[ForeignPacks]:
        return closing(ForeignPacks(self._packs, lambda: copy_errors(self.path)))

    def soundness(self, name: str, verified_as: Stamp | None = None, *, thorough: bool = False) -> Soundness:
        try:
            status = os.lstat(self._pack(name))
        except FileNotFoundError:
            return Soundness.BROKEN
        # Reading what a synced folder keeps only in the cloud would download it.
        if verified_as == _stamp(status) and (not thorough or files.is_cloud_only(status)):
            return Soundness.WHOLE
        return pack_folder.soundness_of(self._pack(name))

    def stamp(self, name: str) -> Stamp:
        return _stamp(os.lstat(self._pack(name)))

    def write_pack(self, name: str, data: bytes, at_least: Soundness) -> Soundness:
        require_room(self.path, len(data))
        return pack_folder.place_pack(data, self._packs, name, at_least)

    def remove_pack(self, name: str) -> None:
        files.remove(self._pack(name))

    def flush(self) -> None:
        durable.flush_folder(self._packs)

    def prepare(self) -> None:
        if self.manifest is None or not self._packs.is_dir():
            make_folders((self.path, 0o700), (self._packs, 0o700))
        for name in os.listdir(self._packs):
            if name.endswith(packs.UNFINISHED_SUFFIX):
                files.remove(self._packs / name)

    def write_manifest(self, manifest: Manifest) -> None:
        durable.write_atomically(self.path / _MANIFEST, encode_manifest(manifest))
        self.manifest = manifest

    def findings(self, mended: int = 0) -> list[str]:
        message = _("Part of the second copy was damaged or missing, and was copied again. Check its drive.")
        return [message] if mended else []

    def _pack(self, name: str) -> Path:
        return packs.path_of(self._packs, name)


def _stamp(status: os.stat_result) -> Stamp:
    return status.st_size, status.st_mtime_ns


def directory_name(folder_name: str, copy_id: str) -> str:
    return f"{portable_name(folder_name)[:_LONGEST_NAME]} ({copy_id})"


def portable_name(name: str) -> str:
    """The name with whatever some disk would refuse replaced."""
    return re.sub(r'[<>:"/\\|?*\ufffd]', "_", printable(name)).strip(" .") or "_"


def is_copy(path: Path) -> bool:
    if _DIRECTORY.fullmatch(path.name):
        return os.path.isdir(path / "packs") or os.path.isfile(path / _MANIFEST)
    return os.path.isdir(path / "packs") and os.path.isfile(path / _MANIFEST)


def copies_in(place: Path) -> list[CopyDirectory]:
    """The copies in `place`, which may be a copy or a part of one, the place chosen at set-up, or the folder above."""
    paths = [each for each in (place, place.parent) if is_copy(each)]
    if not paths and os.path.isdir(place):
        paths = sorted(place.iterdir())
        for shelf in (place / SHELF, *(each / SHELF for each in paths)):
            paths += sorted(shelf.iterdir()) if os.path.isdir(shelf) else []
    return [copy for copy in map(CopyDirectory, filter(is_copy, paths)) if copy.id]


def _read_manifest(file: Path) -> Manifest | None:
    try:
        with BufferedReader(files.open_shared(file)) as opened:
            stored = opened.read(min(os.fstat(opened.fileno()).st_size, _LARGEST_MANIFEST))
    except (FileNotFoundError, NotADirectoryError):
        return None
    return decode_manifest(stored, file.parent)
