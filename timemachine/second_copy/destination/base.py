"""What the rest of the package may ask of a second copy, and its manifest."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Collection
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from timemachine.errors import NewerFormat
from timemachine.model import Count
from timemachine.store.maintenance.refill import ForeignPacks
from timemachine.store.packs import PackName
from timemachine.store.records import UNDECODABLE
from timemachine.store.soundness import Soundness
from timemachine.system.display import printable
from timemachine.system.language import _

_FORMAT = 1

CopyId = Annotated[str, Meta(pattern=r"^[0-9a-f]{12}\Z")]
# A pack's size, and then its modified time in a plain copy or the size of its files in an encrypted one.
Stamp = tuple[int, int]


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


class Destination(ABC):
    """One folder's second copy, opened for one job. Use it under `copy_errors`."""

    id: str
    name: str  # of the folder
    path: Path | str  # its directory, or its address
    manifest: Manifest | None  # None if it is missing or damaged: the packs can speak for themselves
    number = 0  # of that manifest, where they are numbered
    has_lost_manifest = False  # a newer one than that

    @abstractmethod
    def pack_sizes(self) -> dict[str, int]: ...

    @abstractmethod
    def read_pack(self, name: str) -> bytes:
        """A pack's bytes, or none if it is gone. A part that cannot be read is zeros."""

    @abstractmethod
    def records_in(self, name: str) -> list[tuple[int, bytes]]: ...

    @abstractmethod
    def open_objects(self, names: Collection[str]) -> AbstractContextManager[ForeignPacks]:
        """The objects of at least those packs. Reading them waits for no network."""

    @abstractmethod
    def soundness(self, name: str, verified_as: Stamp | None = None, *, thorough: bool = False) -> Soundness:
        """How sound a pack is. One that looks as it did when it was last verified is read again only if `thorough`."""

    @abstractmethod
    def stamp(self, name: str) -> Stamp: ...

    @abstractmethod
    def write_pack(self, name: str, data: bytes, at_least: Soundness) -> Soundness:
        """Store a pack if it is at least that sound, and say how sound it was. Follow with `flush`."""

    @abstractmethod
    def remove_pack(self, name: str) -> None: ...

    @abstractmethod
    def flush(self) -> None:
        """Make sure of the writing and removing of packs so far."""

    @abstractmethod
    def prepare(self) -> None:
        """Make it ready for a refresh, and remove what one that died left half-written."""

    @abstractmethod
    def write_manifest(self, manifest: Manifest) -> None: ...

    @abstractmethod
    def findings(self, mended: int = 0) -> list[str]:
        """Sentences that name what was found wrong with it so far. `mended` counts the packs copied again."""


def encode_manifest(manifest: Manifest) -> bytes:
    content = msgspec.json.encode(manifest)
    return msgspec.json.encode(_Envelope(_FORMAT, hashlib.sha256(content).hexdigest(), msgspec.Raw(content)))


def decode_manifest(stored: bytes, place: Path | str) -> Manifest | None:
    try:
        envelope = msgspec.json.decode(stored, type=_Envelope)
        if hashlib.sha256(envelope.content).hexdigest() != envelope.checksum:
            return None
        if envelope.format > _FORMAT:
            message = _("The second copy in {place} was made by a newer Folder Time Machine. Update the app.")
            raise NewerFormat(message.format(place=printable(str(place))))
        return msgspec.json.decode(envelope.content, type=Manifest)
    except UNDECODABLE:
        return None
