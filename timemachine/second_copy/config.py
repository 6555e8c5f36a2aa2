"""Where a history's second copy is. That concerns this installation alone, so it is a file and not a record."""

import os
from io import BufferedReader
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from timemachine.errors import BadInput, NotFound, StorageFailed, TimeMachineError, Unavailable
from timemachine.history.history import History
from timemachine.model import Count
from timemachine.second_copy.destination import (
    CopyDirectory,
    copies_in,
    copy_errors,
    is_copy,
)
from timemachine.store.records import UNDECODABLE
from timemachine.system import durable, files
from timemachine.system.display import printable
from timemachine.system.durable import StorageErrors
from timemachine.system.files.drives import drive_of, other_drives
from timemachine.system.language import _
from timemachine.system.log import record_failure

_FILE = "second-copy.json"
_MARKS_KEPT = 200  # a synced folder or a backup may bring an earlier manifest back


class ConfigDamaged(StorageFailed):
    """The stored configuration cannot be read. Setting the copy up again mends it."""


class KnownCopy(Struct, frozen=True):
    """A second copy that this installation has written to or recovered from."""

    id: str
    stored_path: bytes  # as last seen
    marks: tuple[str, ...]  # of our own latest refreshes; none for a copy that was only recovered from

    @property
    def path(self) -> Path:
        return Path(files.decode_name(self.stored_path))

    def owns(self, copy: CopyDirectory) -> bool:
        return copy.id == self.id and (
            copy.manifest.mark in self.marks if copy.manifest else bool(self.marks)
        )


class CopyConfig(KnownCopy, frozen=True):
    """The second copy in use and the state of its last refresh, as stored in `second-copy.json`."""

    stored_drive: bytes = b""  # as last seen
    volume: int = 0  # as last seen
    former: tuple[KnownCopy, ...] = ()  # they still hold what they held, and can be taken up again
    stopped: bool = False
    refreshed: Count | None = None
    verified: Count = 0  # when all of it was last read
    revision: int = 0  # of the history, at that refresh
    was_connected: bool = True
    problem: str = ""  # why the last refresh failed

    @property
    def drive(self) -> Path:
        return Path(files.decode_name(self.stored_drive))

    @property
    def known(self) -> tuple[KnownCopy, ...]:
        return (*self.former, KnownCopy(self.id, self.stored_path, self.marks))


def with_new_mark(marks: tuple[str, ...], copy: CopyDirectory) -> tuple[str, ...]:
    """The marks with a new one added. The manifest's own stays among them, however many refreshes fail."""
    present = (copy.manifest.mark,) if copy.manifest else ()
    return (*(each for each in marks[-_MARKS_KEPT:] if each not in present), *present, os.urandom(6).hex())


def read_config(history: Path) -> CopyConfig | None:
    with StorageErrors(history):
        try:
            with BufferedReader(files.open_shared(history / _FILE)) as file:
                return msgspec.json.decode(file.read(), type=CopyConfig)
        except FileNotFoundError:
            return None
        except UNDECODABLE as error:
            message = _("The note of where the second copy is has been damaged. Choose its place again.")
            raise ConfigDamaged(message) from error


def active_config(history: Path) -> CopyConfig | None:
    config = read_config(history)
    return None if config is None or config.stopped else config


def write_config(history: Path, config: CopyConfig | None) -> None:
    with StorageErrors(history):
        if config:
            durable.write_atomically(history / _FILE, msgspec.json.encode(config))
        else:
            (history / _FILE).unlink(missing_ok=True)


def locate(config: CopyConfig) -> CopyDirectory:
    """Find the copy by its id: where it was, under another name there, or on a drive with a new letter."""
    with copy_errors(config.path):
        if is_copy(config.path) and (copy := CopyDirectory(config.path)).id == config.id:
            return copy
    drive, shelf = config.drive, config.path.parent
    elsewhere = other_drives(drive) if shelf.is_relative_to(drive) else []
    for place in (shelf, *(each / shelf.relative_to(drive) for each in elsewhere)):
        try:
            found = [copy for copy in copies_in(place) if copy.id == config.id]
        except (OSError, TimeMachineError) as error:  # someone else's drive or copy must not end the search
            record_failure(f"{place} could not be searched for a second copy", error)
            continue
        if found:
            return found[0]
    raise not_connected(config)


def not_connected(config: CopyConfig) -> Unavailable:
    message = _(
        "The second copy in {place} is not available. Connect its drive, and it carries on; "
        "if it was moved or deleted, choose its place again."
    )
    return Unavailable(message.format(place=printable(str(config.path))))


def connected_copy(config: CopyConfig) -> CopyDirectory:
    copy = locate(config)
    if not config.owns(copy):
        message = _(
            "Another computer has written to the second copy in {place}, so it was left alone. "
            "Choose a place again, and this computer starts a second copy of its own."
        )
        raise StorageFailed(message.format(place=printable(str(copy.path))))
    return copy


def located_at(config: CopyConfig, copy: CopyDirectory) -> CopyConfig:
    with copy_errors(copy.path):
        path, drive = (files.encode_name(str(each)) for each in (copy.path, drive_of(copy.path)))
        return replace(config, stored_path=path, stored_drive=drive, volume=files.volume_id(copy.path))


def required_config(history: History) -> CopyConfig:
    if config := active_config(history.path):
        return config
    message = _("{folder} has no second copy. Run “timemachine copy --to DIR” to start one.")
    raise NotFound(message.format(folder=history.folder_name()))


def inside_folder(place: Path, folder: Path) -> BadInput:
    message = _(
        "{place} is inside the protected folder {folder}, so a second copy there would be lost with it. "
        "Choose a place outside it, best on another drive."
    )
    return BadInput(message.format(place=printable(str(place)), folder=printable(str(folder))))
