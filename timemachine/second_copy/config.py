"""Where a history's second copy is. That concerns this installation alone, so it is a file and not a record."""

import os
from io import BufferedReader
from pathlib import Path

import msgspec
from msgspec import Struct

from timemachine.errors import StorageFailed, TimeMachineError, Unavailable
from timemachine.model import Count
from timemachine.second_copy.destination import CopyDirectory, copies_in, copy_errors, is_copy
from timemachine.store.records import UNDECODABLE
from timemachine.store.store import StorageErrors
from timemachine.system import durable, files
from timemachine.system.display import printable
from timemachine.system.files.drives import other_drives
from timemachine.system.language import _
from timemachine.system.log import record_failure

_FILE = "second-copy.json"
_MARKS_KEPT = 200  # a synced folder or a backup may bring an earlier manifest back


class LinkDamaged(StorageFailed):
    """Setting the copy up again mends it."""


class KnownCopy(Struct, frozen=True):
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
    stored_drive: bytes = b""  # as last seen, like the next
    volume: int = 0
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
    """The manifest's own stays among them, however many refreshes fail."""
    present = (copy.manifest.mark,) if copy.manifest else ()
    return (*(each for each in marks[-_MARKS_KEPT:] if each not in present), *present, os.urandom(6).hex())


def read_link(history: Path) -> CopyConfig | None:
    with StorageErrors(history):
        try:
            with BufferedReader(files.open_shared(history / _FILE)) as file:
                return msgspec.json.decode(file.read(), type=CopyConfig)
        except FileNotFoundError:
            return None
        except UNDECODABLE as error:
            message = _("The note of where the second copy is has been damaged. Choose its place again.")
            raise LinkDamaged(message) from error


def active_link(history: Path) -> CopyConfig | None:
    link = read_link(history)
    return None if link is None or link.stopped else link


def write_link(history: Path, link: CopyConfig | None) -> None:
    with StorageErrors(history):
        if link:
            durable.write_atomically(history / _FILE, msgspec.json.encode(link))
        else:
            (history / _FILE).unlink(missing_ok=True)


def locate(link: CopyConfig) -> CopyDirectory:
    """By its id: where it was, under another name there, or on a drive that has a new letter. Creates nothing."""
    with copy_errors(link.path):
        if is_copy(link.path) and (copy := CopyDirectory(link.path)).id == link.id:
            return copy
    drive, shelf = link.drive, link.path.parent
    elsewhere = other_drives(drive) if shelf.is_relative_to(drive) else []
    for place in (shelf, *(each / shelf.relative_to(drive) for each in elsewhere)):
        try:
            found = [copy for copy in copies_in(place) if copy.id == link.id]
        except (OSError, TimeMachineError) as error:  # someone else's drive or copy must not end the search
            record_failure(f"{place} could not be searched for a second copy", error)
            continue
        if found:
            return found[0]
    raise not_connected(link)


def not_connected(link: CopyConfig) -> Unavailable:
    message = _(
        "The second copy in {place} is not available. Connect its drive, and it carries on; "
        "if it was moved or deleted, choose its place again."
    )
    return Unavailable(message.format(place=printable(str(link.path))))


def connected_copy(link: CopyConfig) -> CopyDirectory:
    copy = locate(link)
    if not link.owns(copy):
        message = _(
            "Another computer has written to the second copy in {place}, so it was left alone. "
            "Choose a place again, and this computer starts a second copy of its own."
        )
        raise StorageFailed(message.format(place=printable(str(copy.path))))
    return copy
