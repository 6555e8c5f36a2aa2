"""Where a history's second copies are. That concerns this installation alone, so it is a file and not a record."""

import os
from collections.abc import Callable
from io import BufferedReader
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from timemachine.errors import NotFound, StorageFailed
from timemachine.history.history import History
from timemachine.model import Count
from timemachine.second_copy.destination.base import Destination
from timemachine.second_copy.destination.plain import directory_name
from timemachine.second_copy.place import CopyPlace
from timemachine.second_copy.storage.server import Server
from timemachine.store import lock_files
from timemachine.store.records import UNDECODABLE
from timemachine.system import durable, files
from timemachine.system.display import printable
from timemachine.system.durable import StorageErrors
from timemachine.system.language import _
from timemachine.system.log import record_failure
from timemachine.system.progress import Progress

_FILE = "second-copy.json"
_MARKS_KEPT = 200  # a synced folder or a backup may bring an earlier manifest back

T = TypeVar("T")


class ConfigDamaged(StorageFailed):
    """The stored configuration cannot be read. Setting the copy up again mends it."""


class CopyConfig(Struct, frozen=True, omit_defaults=True):
    """A second copy that this installation has written to or recovered from, and how its last refresh went."""

    id: str
    stored_path: bytes  # as last seen; none on a server
    marks: tuple[str, ...]  # of our own latest refreshes; none for a copy that was only recovered from
    stored_drive: bytes = b""  # as last seen
    volume: int = 0  # as last seen
    server: Server | None = None
    key_id: str = ""  # if it is encrypted
    shared_id: str = ""  # if its place is one for all folders
    number: int = 0  # of our latest manifest, where they are numbered
    refreshed: Count | None = None
    verified: Count = 0  # when it was last read, or on a server a sample of it
    revision: int = 0  # of the history, at that refresh
    checkpoints: int = 0  # a checksum of their names, at that refresh
    tried: Count = 0  # when the last refresh ended
    was_connected: bool = True
    failures: int = 0  # in a row
    failing_since: Count = 0
    problem: str = ""  # why the last refresh failed, if the user has to act
    unreachable: str = ""  # why its server could not be reached
    mended: str = ""  # what a refresh in the background found wrong, until the user has heard
    mended_at: Count = 0

    @property
    def path(self) -> Path:
        return Path(files.decode_name(self.stored_path))

    @property
    def place(self) -> CopyPlace:
        shelf = b"" if self.server else files.encode_name(str(self.path.parent))
        return CopyPlace(shelf, self.server, self.key_id, self.stored_drive, self.volume)

    @property
    def name(self) -> str:
        """Where it is, for a message. The directory of an encrypted one would tell the user nothing."""
        return self.place.name if self.key_id else printable(str(self.path))

    @property
    def location(self) -> str:
        """Its own directory, for whoever is to delete it and no other."""
        return f"{self.server.shelf}/{self.id}" if self.server else printable(str(self.path))

    def owns(self, copy: Destination) -> bool:
        if copy.id != self.id or not copy.manifest:
            return copy.id == self.id and bool(self.marks)
        return copy.manifest.mark in self.marks or copy.number < self.number


class Copies(Struct, frozen=True):
    """All the second copies of a history."""

    active: tuple[CopyConfig, ...] = ()
    former: tuple[CopyConfig, ...] = ()  # they still hold what they held, and can be taken up again

    @property
    def known(self) -> tuple[CopyConfig, ...]:
        return (*self.active, *self.former)

    def without(self, is_stopped: Callable[[CopyConfig], bool]) -> "Copies":
        stopped = tuple(filter(is_stopped, self.active))
        return Copies(tuple(each for each in self.active if each not in stopped), (*self.former, *stopped))


class _Stored(CopyConfig, frozen=True, omit_defaults=True):
    """The form of `second-copy.json`: one copy, with the others inside it."""

    stopped: bool = False
    also: tuple[CopyConfig, ...] = ()
    former: tuple[CopyConfig, ...] = ()


def new_config(place: CopyPlace, folder_name: str) -> CopyConfig:
    """A copy that its first refresh will make."""
    copy_id = os.urandom(6).hex()
    path = place.shelf / (copy_id if place.key_id else directory_name(folder_name, copy_id))
    config = CopyConfig(copy_id, b"", (os.urandom(6).hex(),))
    return replace(config, **placed(place, path))


def placed(place: CopyPlace, path: Path | str) -> dict[str, Any]:
    """The fields that say that a copy is at this path in that place."""
    return {
        "stored_path": b"" if place.server else files.encode_name(str(path)),
        "stored_drive": place.stored_drive,
        "volume": place.volume,
        "server": place.server,
        "key_id": place.key_id,
    }


def with_new_mark(marks: tuple[str, ...], copy: Destination) -> tuple[str, ...]:
    """The marks with a new one added. The manifest's own stays among them, however many refreshes fail."""
    present = (copy.manifest.mark,) if copy.manifest else ()
    return (*(each for each in marks[-_MARKS_KEPT:] if each not in present), *present, os.urandom(6).hex())


def read_stored(file: Path, kind: type[T]) -> T | None:
    with StorageErrors(file.parent):
        try:
            with BufferedReader(files.open_shared(file)) as opened:
                return msgspec.json.decode(opened.read(), type=kind)
        except FileNotFoundError:
            return None
        except UNDECODABLE as error:
            message = _("The note of where the second copy is has been damaged. Choose its place again.")
            raise ConfigDamaged(message) from error


def read_copies(history: Path) -> Copies:
    if (stored := read_stored(history / _FILE, _Stored)) is None:
        return Copies()
    first = CopyConfig(*(getattr(stored, name) for name in CopyConfig.__struct_fields__))
    if stored.stopped:
        return Copies((), (*stored.former, first))
    return Copies((first, *stored.also), stored.former)


def write_copies(history: Path, copies: Copies) -> None:
    with StorageErrors(history):
        if not copies.known:
            (history / _FILE).unlink(missing_ok=True)
            return
        first = copies.active[0] if copies.active else copies.former[-1]
        former = copies.former if copies.active else copies.former[:-1]
        fields = msgspec.structs.asdict(first)
        stored = _Stored(**fields, stopped=not copies.active, also=copies.active[1:], former=former)
        durable.write_atomically(history / _FILE, msgspec.json.encode(stored))


def change_copies(history: Path, change: Callable[[Copies], Copies], *, mending: bool = False) -> Copies:
    """Change the list, and return it as it was. With `mending`, one that is damaged counts as empty."""
    with lock_files.holding(history, lock_files.SECOND_COPY, Progress()):
        try:
            old, is_damaged = read_copies(history), False
        except ConfigDamaged as error:
            if not mending:
                raise
            record_failure(f"The second copies of {history} are set up anew", error)
            old, is_damaged = Copies(), True
        if (new := change(old)) != old or is_damaged:
            write_copies(history, new)
        return old


def note(history: Path, copy_id: str, **fields: object) -> None:
    """Change what is known of one copy, and leave the others as they are by now."""

    def changed(configs: tuple[CopyConfig, ...]) -> tuple[CopyConfig, ...]:
        return tuple(replace(each, **fields) if each.id == copy_id else each for each in configs)

    change_copies(history, lambda copies: Copies(changed(copies.active), changed(copies.former)))


def required_config(history: History, copy_id: str | None = None) -> CopyConfig:
    """The copy in use with that id, or the first."""
    for config in read_copies(history.path).active:
        if copy_id in (None, config.id):
            return config
    message = _("{folder} has no second copy. Run “timemachine copy --to DIR” to start one.")
    raise NotFound(message.format(folder=history.folder_name()))
