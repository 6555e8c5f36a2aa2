"""The places that are for all folders. A folder that is added later joins them by itself."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from timemachine.history.history import History
from timemachine.second_copy.config import (
    ConfigDamaged,
    Copies,
    change_copies,
    new_config,
    read_copies,
    read_stored,
)
from timemachine.second_copy.place import CopyPlace
from timemachine.store import lock_files
from timemachine.system import durable, places
from timemachine.system.durable import StorageErrors
from timemachine.system.language import _
from timemachine.system.log import record_failure
from timemachine.system.progress import Progress


class SharedPlace(Struct, frozen=True):
    """A place for all folders."""

    id: str
    place: CopyPlace
    stopped: bool = False  # it stays listed, for a history whose drive was away at the time


def shared_places() -> list[SharedPlace]:
    try:
        return read_stored(_file(), list[SharedPlace]) or []
    except ConfigDamaged as error:
        message = _(
            "The list of places for all folders has been damaged, so new folders get no second copy. "
            "Choose a place for all folders again; on the command line, with --all-folders."
        )
        raise ConfigDamaged(message) from error


def in_use() -> list[SharedPlace]:
    with suppress(ConfigDamaged):  # the status tells of it
        return [each for each in shared_places() if not each.stopped]
    return []


def id_of(place: CopyPlace) -> str:
    """The id of a place that is for all folders, or nothing."""
    return next((each.id for each in in_use() if each.place.is_same(place)), "")


def share(place: CopyPlace, *, add: bool) -> str:
    """Make a place one for all folders, and return its id. Without `add`, it is the only one."""
    shared = SharedPlace(os.urandom(6).hex(), place)

    def change(listed: list[SharedPlace]) -> list[SharedPlace]:
        nonlocal shared
        same = [each for each in listed if each.place.is_same(place) and not each.stopped]
        shared = replace(same[0], place=place) if same else shared
        # An earlier use of the same place, plain or with another key, ends even with `add`.
        kept = [each for each in listed if add and each.place.name != place.name]
        others = (each for each in listed if each not in same)
        return [*(each if each in kept else replace(each, stopped=True) for each in others), shared]

    _change(change)
    return shared.id


def unshare(is_meant: Callable[[SharedPlace], bool]) -> None:
    _change(lambda listed: [replace(each, stopped=True) if is_meant(each) else each for each in listed])


def takes_part(folder: Path) -> bool:
    """Every folder does but the sample."""
    return not folder.is_relative_to(places.data_folder())


def join(history: History) -> None:
    """Bring a history's list of copies level with the shared places. It asks no drive or server."""
    listed = shared_places()
    stopped = {each.id for each in listed if each.stopped}

    def joined(copies: Copies) -> Copies:
        copies = copies.without(lambda each: each.shared_id in stopped)
        # One that it knows as a former copy was stopped for this folder alone.
        seen = stopped | {each.shared_id for each in copies.known}
        new = [
            replace(new_config(each.place, history.folder_name()), shared_id=each.id)
            for each in listed
            if each.id not in seen and not any(each.place.is_same(own.place) for own in copies.active)
        ]
        return Copies((*copies.active, *new), copies.former)

    if listed and joined(now := read_copies(history.path)) != now and takes_part(history.registered_folder()):
        change_copies(history.path, joined)


def _change(change: Callable[[list[SharedPlace]], list[SharedPlace]]) -> None:
    folder = _file().parent
    with (
        StorageErrors(folder),
        lock_files.holding(places.make_private(folder), lock_files.SECOND_COPY, Progress()),
    ):
        try:
            listed = shared_places()
        except ConfigDamaged as error:  # this is how it is mended
            record_failure("The places for all folders are set up anew", error)
            listed = []
        durable.write_atomically(_file(), msgspec.json.encode(change(listed)))


def _file() -> Path:
    return places.config_folder() / "second-copy-places.json"
