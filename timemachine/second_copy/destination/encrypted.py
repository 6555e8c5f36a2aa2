"""An encrypted second copy, in any storage. Nothing there is believed until it has been decrypted.

A pack is cut into parts, each an age file, so that an upload resumes and damage spoils only its own part. A server
may keep the start of an upload that was cut off, so a part counts only once a manifest or the journal has its size,
and a manifest is never written over.
"""

import re
import tempfile
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from functools import cached_property, partial
from io import BytesIO
from itertools import count
from pathlib import Path

from timemachine.errors import Damaged
from timemachine.second_copy.destination.base import (
    Destination,
    Manifest,
    Stamp,
    decode_manifest,
    encode_manifest,
)
from timemachine.second_copy.destination.journal import Journal
from timemachine.second_copy.encryption import key_files
from timemachine.second_copy.encryption.vault import Vault, did_not_arrive
from timemachine.store import pack_folder, packs
from timemachine.store.maintenance.refill import ForeignPacks
from timemachine.store.soundness import Soundness
from timemachine.system import places
from timemachine.system.display import printable
from timemachine.system.durable import StorageErrors
from timemachine.system.language import _, ngettext
from timemachine.system.progress import Progress

PART_BYTES = 4 * 1024 * 1024
_PART = re.compile(r"([0-9a-f]{32})\.([0-9]{3})\.age")
_MANIFEST = re.compile(r"[0-9]{10}\.age")
_COPY = re.compile(r"[0-9a-f]{12}/")
_MOST_NAMED = 3

Parts = dict[int, int]  # their sizes as stored, by index


def copy_ids(names: Collection[str]) -> list[str]:
    """The copies among the names on a shelf."""
    return sorted(name[:-1] for name in names if _COPY.fullmatch(name))


class EncryptedCopy(Destination):
    """`written` is the number of the last manifest that this computer wrote, which shows a rollback."""

    def __init__(self, vault: Vault, copy_id: str, progress: Progress, written: int = 0) -> None:
        self._progress = progress
        self.id, self.path = copy_id, vault.storage.location(copy_id)
        self._bad_files: set[str] = set()
        self._vault, self._storage, self._written = vault, vault.storage, written
        self._journal = Journal(copy_id)
        self._sizes: dict[str, int] = {}  # of the packs that were read or written
        self._records: dict[str, list[tuple[int, bytes]]] = {}
        self._unchecked: set[str] = set()
        listing = self._storage.list(f"{copy_id}/manifests/")
        self._manifests = {
            int(name[:10]): size for name, size in listing.items() if _MANIFEST.fullmatch(name)
        }
        self.manifest = self._newest_manifest()
        self.name = printable(self.manifest.name) if self.manifest else copy_id
        self._is_rolled_back = self.number < written and written not in self._manifests

    def pack_sizes(self) -> dict[str, int]:
        return {name: sum(parts.values()) for name, parts in self._packs.items()}

    def read_pack(self, name: str) -> bytes:
        return self._assemble(name, self._expected(name))

    def records_in(self, name: str) -> list[tuple[int, bytes]]:
        if name not in self._records:
            self._records[name] = self._read_records(name)
        return self._records[name]

    @contextmanager
    def open_objects(self, names: Collection[str]) -> Iterator[ForeignPacks]:
        cache = places.cache_folder()
        with StorageErrors(cache), tempfile.TemporaryDirectory(dir=places.make_private(cache)) as folder:
            for name in sorted(names):
                packs.path_of(Path(folder), name).write_bytes(self.read_pack(name))
            with closing(ForeignPacks(Path(folder), lambda: StorageErrors(cache))) as objects:
                yield objects

    def soundness(self, name: str, verified_as: Stamp | None = None, *, thorough: bool = False) -> Soundness:
        if name in self._journal.parts:
            size = self._sizes[name] = self._journal.pack_sizes[name]
            return Soundness.BROKEN if self._unsent(name, size) else Soundness.WHOLE
        if verified_as and verified_as[1] == self._stored_size(name, verified_as[0]):
            paths = (self._part_path(name, index) for index in _indexes(verified_as[0]))
            if not thorough or any(map(self._storage.is_cloud_only, paths)):
                self._sizes[name] = verified_as[0]
                return Soundness.WHOLE
        data = self.read_pack(name)
        self._sizes[name] = len(data)
        return pack_folder.soundness_in(data)

    def stamp(self, name: str) -> Stamp:
        return self._sizes[name], self._stored_size(name, self._sizes[name])

    def write_pack(self, name: str, data: bytes, at_least: Soundness) -> Soundness:
        if (found := pack_folder.soundness_in(data)) < at_least:
            return found

        def send(index: int) -> int:
            part = memoryview(data)[index * PART_BYTES : (index + 1) * PART_BYTES]
            return self._vault.write(self._part_path(name, index), part)

        unsent = self._unsent(name, len(data))
        for index, size in zip(unsent, self._storage.map(send, unsent), strict=True):
            self._journal.add(name, len(data), index, size)
            self._packs.setdefault(name, {})[index] = size
        self._sizes[name] = len(data)
        self._unchecked.add(name)
        return found

    def remove_pack(self, name: str) -> None:
        # The last part has the pack's records, and goes last.
        for index in sorted(self._packs.pop(name)):
            self._storage.remove(self._part_path(name, index))

    def flush(self) -> None:
        self._storage.flush()
        there = self._list_packs() if self._unchecked else {}
        for name in sorted(self._unchecked):
            for index in _indexes(self._sizes[name]):
                if there.get(name, {}).get(index) != self._packs[name][index]:
                    raise did_not_arrive(self._storage, self._part_path(name, index))
        self._unchecked.clear()

    def prepare(self) -> None:
        self._bad_files.update(key_files.secure(self._storage, self._vault.key_id, self._progress))
        self._journal.load()
        for folder in ("packs", "manifests"):
            self._storage.prepare(f"{self.id}/{folder}/")

    def write_manifest(self, manifest: Manifest) -> None:
        number = next(
            each for each in count(max(self.number, self._written) + 1) if each not in self._manifests
        )
        self._vault.write_checked(self._manifest_path(number), encode_manifest(manifest))
        self._journal.clear()
        for other in sorted(
            self._manifests.keys() - {self.number}
        ):  # the one before stays, in case of damage
            self._storage.remove(self._manifest_path(other))
        self._manifests = {each: self._manifests.get(each, 0) for each in (self.number, number) if each}
        self.manifest, self.number = manifest, number

    def findings(self, mended: int = 0) -> list[str]:
        found, place, bad = [], self._storage.name, sorted(self._bad_files)
        if self._is_rolled_back:
            message = _("The second copy in {place} had been rolled back to an earlier state.")
            found.append(message.format(place=place))
        if bad:
            message = ngettext(
                "{n:,} file of the second copy in {place} was missing, cut off, damaged or swapped: {files}.",
                "{n:,} files of the second copy in {place} were missing, cut off, damaged or swapped: {files}.",
                len(bad),
            )
            named = ", ".join(bad[:_MOST_NAMED] + ["…"] * (len(bad) > _MOST_NAMED))
            found.append(message.format(n=len(bad), place=place, files=named))
        return found

    @cached_property
    def _packs(self) -> dict[str, Parts]:
        return self._list_packs()

    def _list_packs(self) -> dict[str, Parts]:
        found: dict[str, Parts] = {}
        for name, size in self._storage.list(f"{self.id}/packs/").items():
            if part := _PART.fullmatch(name):
                found.setdefault(part[1], {})[int(part[2])] = size
        return found

    def _newest_manifest(self) -> Manifest | None:
        for number, size in sorted(self._manifests.items(), reverse=True):
            stored = self._vault.read(self._manifest_path(number), size)
            if manifest := decode_manifest(stored or b"", self._storage.name):
                self.number = number
                return manifest
            self._bad_files.add(self._manifest_path(number))
            self.has_lost_manifest = True
        return None

    def _expected(self, name: str) -> list[int]:
        if self.manifest and name in self.manifest.packs:
            return list(_indexes(self.manifest.packs[name][0]))
        return sorted(self._packs.get(name, ()))

    def _assemble(self, name: str, indexes: list[int]) -> bytes:
        whole, parts = BytesIO(), self._storage.map(partial(self._read_part, name, self._packs), indexes)
        for index, part in zip(indexes, parts, strict=True):
            if part is not None:
                whole.seek(index * PART_BYTES)
                whole.write(part)
            elif self.has_lost_manifest or (
                self.manifest and name in self.manifest.packs
            ):  # or never finished
                self._bad_files.add(self._part_path(name, index))
        return whole.getvalue()

    def _read_part(self, name: str, there: dict[str, Parts], index: int) -> bytes | None:
        size = there.get(name, {}).get(index, 0)
        return self._vault.read(self._part_path(name, index), size) if size < 2 * PART_BYTES else None

    def _read_records(self, name: str) -> list[tuple[int, bytes]]:
        indexes = self._expected(name)
        for tail in (indexes[-1:], indexes):  # the table is at the end, and seldom longer than a part
            try:
                return packs.table_in(self._assemble(name, tail)).records
            except Damaged:  # then the pack has nothing to give
                continue
        return []

    def _unsent(self, name: str, size: int) -> list[int]:
        sent, there = self._journal.parts.get(name, {}), self._packs.get(name, {})
        return [index for index in _indexes(size) if index not in sent or sent[index] != there.get(index)]

    def _stored_size(self, name: str, size: int) -> int:
        return sum(self._packs.get(name, {}).get(index, 0) for index in _indexes(size))

    def _part_path(self, name: str, index: int) -> str:
        return f"{self.id}/packs/{name}.{index:03}.age"

    def _manifest_path(self, number: int) -> str:
        return f"{self.id}/manifests/{number:010}.age"


def _indexes(pack_size: int) -> range:
    return range(-(-pack_size // PART_BYTES))
