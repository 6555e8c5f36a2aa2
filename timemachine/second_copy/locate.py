"""Finding a second copy from its configuration, and opening it."""

import os
from collections.abc import Iterator
from pathlib import Path

from timemachine.errors import StorageFailed, TimeMachineError, Unavailable
from timemachine.second_copy.config import CopyConfig
from timemachine.second_copy.destination.base import Destination
from timemachine.second_copy.destination.encrypted import EncryptedCopy, copy_ids
from timemachine.second_copy.destination.plain import CopyDirectory, copies_in, is_copy
from timemachine.second_copy.encryption import key_files, keys
from timemachine.second_copy.encryption.vault import Vault
from timemachine.second_copy.place import CopyPlace, open_storage
from timemachine.second_copy.storage.base import Storage
from timemachine.second_copy.storage.directory import copy_errors
from timemachine.system.files.drives import other_drives
from timemachine.system.language import _
from timemachine.system.log import record_failure
from timemachine.system.progress import Progress


def locate(config: CopyConfig, progress: Progress) -> Destination:
    """Find the copy by its id: where it was, under another name there, or on a drive with a new letter."""
    if config.key_id:
        storage = find_storage(config, progress)
        key = keys.required_key(config.key_id, storage.name)
        return EncryptedCopy(Vault(storage, key.identity), config.id, progress, config.number)
    with copy_errors(config.path):
        if is_copy(config.path) and (copy := CopyDirectory(config.path)).id == config.id:
            return copy
    for shelf in _possible_shelves(config.place):
        try:
            found = [copy for copy in copies_in(shelf) if copy.id == config.id]
        except (OSError, TimeMachineError) as error:  # someone else's drive or copy must not end the search
            record_failure(f"{shelf} could not be searched for a second copy", error)
            continue
        if found:
            return found[0]
    if config.refreshed is None and os.path.isdir(config.path.parent):
        with copy_errors(config.path):
            return CopyDirectory(config.path)
    raise not_connected(config)


def find_storage(config: CopyConfig, progress: Progress) -> Storage:
    """The shelf with an encrypted copy or, for one that is yet to be made, with its key."""

    def holds_it(storage: Storage) -> bool:
        names = storage.list("")
        is_new = config.refreshed is None and config.key_id in key_files.key_ids(names)
        return is_new or config.id in copy_ids(names)

    if config.server:
        if holds_it(storage := open_storage(config.server, progress)):
            return storage
        message = _(
            "The second copy is no longer in {place}: it was deleted or moved. "
            "Choose its place again, and a new one is made."
        )
        raise StorageFailed(message.format(place=config.name))
    for shelf in filter(os.path.isdir, _possible_shelves(config.place)):
        try:
            if holds_it(storage := open_storage(shelf, progress)):
                return storage
        except StorageFailed as error:
            if shelf == config.path.parent:
                raise
            record_failure(f"{shelf} could not be searched for a second copy", error)
    raise not_connected(config)


def connected_copy(config: CopyConfig, progress: Progress) -> Destination:
    copy = locate(config, progress)
    if not config.owns(copy):
        message = _(
            "Another computer has written to the second copy in {place}, so it was left alone. "
            "Choose a place again, and this computer starts a second copy of its own."
        )
        raise StorageFailed(message.format(place=config.name))
    return copy


def place_of(config: CopyConfig, copy: Destination) -> CopyPlace:
    """The copy's place as it is now."""
    return config.place.at(copy.path.parent) if isinstance(copy.path, Path) else config.place


def not_connected(config: CopyConfig) -> Unavailable:
    message = _(
        "The second copy in {place} is not available. Connect its drive, and it carries on; "
        "if it was moved or deleted, choose its place again."
    )
    return Unavailable(message.format(place=config.name))


def _possible_shelves(place: CopyPlace) -> Iterator[Path]:
    yield place.shelf
    if place.shelf.is_relative_to(place.drive):
        yield from (each / place.shelf.relative_to(place.drive) for each in other_drives(place.drive))
