"""Listing new directories ahead of a scan, so that other processes can read their files meanwhile.

The scan still decides everything. It merely finds a directory listed, and most of its ordinary files read. Whatever
is in the least unusual is left to it.
"""

import os
from collections import deque
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Protocol

from timemachine.folder import environments
from timemachine.folder.changed_directories import DEEPEST
from timemachine.folder.listing import Crowded, names_in
from timemachine.folder.skip_rules import Rules
from timemachine.model import join
from timemachine.system import files
from timemachine.system.files.dir_entry import StatFields
from timemachine.system.files.tags import Tags
from timemachine.system.progress import Progress

WORTH_FILES = 2000  # below this, starting the processes would cost more than it saves

# Mode, size, date, id, tags and holes, as in an entry; its stat fields if those can be trusted; its fingerprints.
FileRead = tuple[int, int, int, bytes, Tags, bool, StatFields | None, list[bytes]]


class Readers(Protocol):
    """Processes that read and store batches of files. They start with the first batch."""

    def room(self) -> int:
        """How many files the next batch should have, or 0 if one has to be received first."""

    def send(self, locations: list[str]) -> None: ...

    def receive(self) -> list[FileRead | None]:
        """The results for the oldest batch, or for only its first files. None leaves a file to the scan."""


@dataclass
class Listing:
    """One directory, and what has been read of it."""

    items: Mapping[str, "os.DirEntry[str]"]
    read: dict[str, FileRead] = field(default_factory=dict)
    unread: int = 0


_File = tuple[Listing, "os.DirEntry[str]"]


class Lookahead:
    """Walks in the order in which a scan does."""

    def __init__(self, rules: Rules, readers: Readers, progress: Progress) -> None:
        self._rules, self._readers, self._progress = rules, readers, progress
        self._coming: dict[str, str] = {}  # a stack of paths, with their locations
        self._listed: dict[str, Listing] = {}
        self._unsent: deque[_File] = deque()
        self._sent: deque[list[_File]] = deque()
        self._files_seen = 0
        self._is_sharing = False

    def listing(self, location: str, path: str) -> Listing:
        """A directory that the last scan did not have, and in which only the rules say what is skipped."""
        if is_start := path not in self._listed:
            self._coming.pop(path, None)
            self._list(location, path)
        if is_start and not self._is_sharing:
            self._list_ahead(WORTH_FILES)
            self._is_sharing = self._files_seen >= WORTH_FILES
            if not self._is_sharing:
                self._unsent.clear()
                for each in self._listed.values():
                    each.unread = 0
        listing = self._listed.pop(path)
        while listing.unread:
            self._progress.stop_if_cancelled()
            self._send()
            self._receive()
        return listing

    def _list(self, location: str, path: str) -> None:
        items = names_in(location)
        listing = self._listed[path] = Listing(items)
        if not items.keys().isdisjoint(environments.MARKERS):
            return
        stubs, reason, prefix, folders = files.cloud_stubs(items), self._rules.reason, join(path, ""), []
        for name in sorted(items.keys() - stubs.keys()):
            if files.is_listed_as_file(item := items[name]):
                if not reason(prefix + name, name, False):
                    self._unsent.append((listing, item))
                    listing.unread += 1
            elif (
                _is_local_folder(item)
                and prefix.count("/") < DEEPEST
                and not reason(prefix + name, name, True)
                and not self._rules.is_included(prefix + name, True)  # the scan lists that with no limit
            ):
                folders.append((prefix + name, item.path))
        self._files_seen += listing.unread
        self._coming.update(reversed(folders))

    def _list_ahead(self, wanted: int) -> None:
        while self._coming and len(self._unsent) < wanted:
            self._progress.stop_if_cancelled()
            path, location = self._coming.popitem()
            with suppress(OSError, Crowded):  # the scan meets it too, and says why
                self._list(location, path)

    def _send(self) -> None:
        while room := self._readers.room():
            self._list_ahead(room)
            if not (batch := [self._unsent.popleft() for _ in range(min(room, len(self._unsent)))]):
                return
            self._readers.send([item.path for _listing, item in batch])
            self._sent.append(batch)

    def _receive(self) -> None:
        batch, results = self._sent.popleft(), self._readers.receive()
        self._unsent.extendleft(reversed(batch[len(results) :]))
        for (listing, item), result in zip(batch, results, strict=False):
            listing.unread -= 1
            if result:
                listing.read[item.name] = result
                self._progress.files += 1
                self._progress.bytes += result[1]
        self._send()  # so that they have work while the scan takes these in


def _is_local_folder(item: "os.DirEntry[str]") -> bool:
    try:
        if not item.is_dir(follow_symlinks=False):
            return False
        status = files.status_of_listed(item)
    except OSError:  # left to the scan
        return False
    return not files.is_link(status) and not files.is_cloud_only(status)
