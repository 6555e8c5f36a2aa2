"""Where a second copy is kept: packs and a manifest, in a directory that only one installation writes.

The rest of the package asks `CopyDirectory`, and does not know that the copy is a directory.
"""

import hashlib
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedReader
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from timemachine.errors import NewerFormat, StorageFailed
from timemachine.model import Count
from timemachine.store import pack_folder, packs
from timemachine.store.maintenance.refill import ForeignPacks
from timemachine.store.packs import PackName
from timemachine.store.records import UNDECODABLE
from timemachine.store.soundness import Soundness
from timemachine.system import durable, files
from timemachine.system.display import printable
from timemachine.system.language import _

SHELF = "Folder Time Machine second copy"  # holds the copies of all folders; never translated
_FORMAT = 1
_MANIFEST = "manifest.json"
_LARGEST_MANIFEST = 64 * 1024 * 1024
_DIRECTORY = re.compile(r"(.*) \(([0-9a-f]{12})\)")
_LONGEST_NAME = 40
_SPARE_BYTES = 100 * 1024 * 1024

CopyId = Annotated[str, Meta(pattern=r"^[0-9a-f]{12}\Z")]
Stamp = tuple[int, int]  # a pack's size and modified time in the copy, when it was last verified


class Manifest(Struct, frozen=True):
    """The last refresh that finished. The packs that it lists make a whole history."""

    id: CopyId
    mark: str  # random for each refresh, which shows when another installation has made one
    history: Annotated[str, Meta(pattern=r"^[0-9a-f]{24}\Z")]
    name: str
    folder: str
    refreshed: Count
    packs: dict[PackName, Stamp]


class _Envelope(Struct):
    format: int
    checksum: str = ""
    content: msgspec.Raw = msgspec.Raw(b"")


@contextmanager
def copy_errors(place: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        message = _(
            "The second copy in {place} could not be used ({cause}). "
            "Check that its drive is connected, has free space and lets you in, then try again."
        )
        raise StorageFailed(
            message.format(place=printable(str(place)), cause=files.explain(error))
        ) from error


class CopyDirectory:
    """One folder's second copy. Its id is in its name as well as its manifest, so that either may be lost."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._packs = path / "packs"
        self.manifest = _read_manifest(path / _MANIFEST)
        named = _DIRECTORY.fullmatch(path.name)
        self.id = self.manifest.id if self.manifest else named[2] if named else ""
        self.name = printable(self.manifest.name if self.manifest else named[1] if named else path.name)

    @classmethod
    def create(cls, place: Path, name: str) -> "CopyDirectory":
        """Start an empty copy. It makes `place` too, but nothing above it: that would be an unplugged drive's path."""
        shelf = shelf_in(place)
        path = shelf / f"{portable_name(name)[:_LONGEST_NAME]} ({os.urandom(6).hex()})"
        for folder, mode in ((place, 0o777), (shelf, 0o777), (path, 0o700), (path / "packs", 0o700)):
            if not folder.is_dir():
                folder.mkdir(mode)
            durable.flush_folders([str(folder.parent)])
        return cls(path)

    def pack_sizes(self) -> dict[str, int]:
        return pack_folder.list_packs(self._packs)

    def read_pack(self, name: str) -> bytes:
        """A pack's bytes, or none if it is gone."""
        return pack_folder.read_pack(self._pack(name))

    def records_in(self, name: str) -> list[tuple[int, bytes]]:
        return pack_folder.records_in(self._pack(name))

    def open_objects(self) -> ForeignPacks:
        return ForeignPacks(self._packs, lambda: copy_errors(self.path))

    def soundness(self, name: str, verified_as: Stamp | None = None, *, thorough: bool = False) -> Soundness:
        """How sound a pack is. One that looks as it did when it was last verified is read again only if `thorough`."""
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
        """Store a pack if it reads back at least that sound, and say how sound it was. Follow with `flush`."""
        self._require_room(len(data))
        return pack_folder.place_pack(data, self._packs, name, at_least)

    def remove_pack(self, name: str) -> None:
        files.remove(self._pack(name))

    def flush(self) -> None:
        """Make the writing and removing of packs so far survive a power cut."""
        durable.flush_folder(self._packs)

    def sweep(self) -> None:
        """Remove what a refresh that died left half-written."""
        if not self._packs.is_dir():
            self._packs.mkdir(0o700)
            durable.flush_folder(self.path)
        for name in os.listdir(self._packs):
            if name.endswith(packs.UNFINISHED_SUFFIX):
                files.remove(self._packs / name)

    def write_manifest(self, manifest: Manifest) -> None:
        content = msgspec.json.encode(manifest)
        envelope = _Envelope(_FORMAT, hashlib.sha256(content).hexdigest(), msgspec.Raw(content))
        durable.write_atomically(self.path / _MANIFEST, msgspec.json.encode(envelope))
        self.manifest = manifest

    def _pack(self, name: str) -> Path:
        return packs.path_of(self._packs, name)

    def _require_room(self, size: int) -> None:
        usage = shutil.disk_usage(self.path)
        if size and usage.free < size + min(_SPARE_BYTES, usage.total // 50):
            message = _(
                "The drive with the second copy in {place} is almost full. What the copy already holds is safe. "
                "Free some space there, or choose another place."
            )
            raise StorageFailed(message.format(place=printable(str(self.path))))


def _stamp(status: os.stat_result) -> Stamp:
    return status.st_size, status.st_mtime_ns


def shelf_in(place: Path) -> Path:
    return place if place.name == SHELF else place / SHELF


def chosen_place(copy: Path) -> Path:
    """The drive or folder that the user knows it by."""
    return copy.parent.parent if copy.parent.name == SHELF else copy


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
    """The manifest, or None if it is missing or damaged: the packs can speak for themselves."""
    try:
        with BufferedReader(files.open_shared(file)) as opened:
            stored = opened.read(min(os.fstat(opened.fileno()).st_size, _LARGEST_MANIFEST))
    except (FileNotFoundError, NotADirectoryError):
        return None
    try:
        envelope = msgspec.json.decode(stored, type=_Envelope)
        if hashlib.sha256(envelope.content).hexdigest() != envelope.checksum:
            return None
        if envelope.format > _FORMAT:
            message = _("The second copy in {place} was made by a newer Folder Time Machine. Update the app.")
            raise NewerFormat(message.format(place=printable(str(file.parent))))
        return msgspec.json.decode(envelope.content, type=Manifest)
    except UNDECODABLE:
        return None
