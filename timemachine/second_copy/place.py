"""A place that holds second copies."""

from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from timemachine.second_copy.destination.plain import SHELF, is_copy
from timemachine.second_copy.storage.base import Storage
from timemachine.second_copy.storage.directory import DirectoryStorage, copy_errors
from timemachine.second_copy.storage.server import Login, Server, stored_login
from timemachine.system import files
from timemachine.system.display import printable
from timemachine.system.files.drives import drive_of
from timemachine.system.progress import Progress

ENCRYPTED_SHELF = "Folder Time Machine encrypted copy"  # never translated


class CopyPlace(Struct, frozen=True, omit_defaults=True):
    """A shelf on a drive, as last seen, or on a server."""

    stored_shelf: bytes = b""
    server: Server | None = None
    key_id: str = ""  # if it is encrypted
    stored_drive: bytes = b""
    volume: int = 0

    @property
    def shelf(self) -> Path:
        return Path(files.decode_name(self.stored_shelf))

    @property
    def drive(self) -> Path:
        return Path(files.decode_name(self.stored_drive))

    @property
    def name(self) -> str:
        """The drive, folder or address that the user knows it by."""
        if self.server:
            return self.server.name
        return printable(
            str(self.shelf.parent if self.shelf.name in (SHELF, ENCRYPTED_SHELF) else self.shelf)
        )

    def is_same(self, other: "CopyPlace") -> bool:
        return (self.name, self.key_id) == (other.name, other.key_id)

    def at(self, shelf: Path) -> "CopyPlace":
        """The same place, as it is found at that path now."""
        with copy_errors(shelf):
            path, drive = (files.encode_name(str(each)) for each in (shelf, drive_of(shelf)))
            return replace(self, stored_shelf=path, stored_drive=drive, volume=files.volume_id(shelf))


def open_storage(where: Path | Server, progress: Progress, login: Login | None = None) -> Storage:
    """The files on an encrypted shelf. Without a login, a server is given the one that is stored for it."""
    if isinstance(where, Path):
        return DirectoryStorage(where)
    from timemachine.second_copy.storage.network import NetworkStorage  # large, and few need it

    return NetworkStorage(where, login or stored_login(where), progress)


def shelf_in(chosen: Path, *, encrypted: bool) -> Path:
    name = ENCRYPTED_SHELF if encrypted else SHELF
    return chosen if chosen.name == name else chosen / name


def is_inside_copy(path: Path) -> bool:
    return any(map(is_copy, (path, *path.parents))) or ENCRYPTED_SHELF in path.parent.parts
