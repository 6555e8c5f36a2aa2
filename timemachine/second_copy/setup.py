"""Starting and stopping a history's second copies."""

from collections.abc import Callable, Sequence
from pathlib import Path

from msgspec.structs import replace

from timemachine.errors import NotFound
from timemachine.history.history import History
from timemachine.second_copy import prepare, shared
from timemachine.second_copy.config import (
    ConfigDamaged,
    Copies,
    CopyConfig,
    change_copies,
    new_config,
    placed,
    read_copies,
    required_config,
)
from timemachine.second_copy.destination.base import Destination
from timemachine.second_copy.destination.encrypted import EncryptedCopy, copy_ids
from timemachine.second_copy.destination.plain import copies_in
from timemachine.second_copy.encryption import keys
from timemachine.second_copy.encryption.vault import Vault
from timemachine.second_copy.place import CopyPlace, open_storage
from timemachine.second_copy.state import is_on_same_drive, same_drive_warning
from timemachine.second_copy.storage.directory import copy_errors
from timemachine.second_copy.suitable import Reserved, require_outside
from timemachine.system.language import _
from timemachine.system.path_case import real_path
from timemachine.system.progress import Progress


def not_encrypted() -> str:
    return _("The second copy is not encrypted: anyone who can open that place can read your files.")


def set_up(
    history: History, chosen: Path, reserved: Reserved, progress: Progress, *, add: bool = False
) -> list[str]:
    """Take up this installation's plain copy in a directory, or start one, and return what the user should know.

    Without `add`, the history's other copies are no longer refreshed.
    """
    chosen = real_path(chosen)
    with copy_errors(chosen):
        there = copies_in(chosen)
    copies = readable_copies(history)
    if ours := [copy for copy in there if any(each.owns(copy) for each in copies.known)]:
        require_outside(reserved, ours[0].path, chosen)
        place = CopyPlace().at(ours[0].path.parent)
    else:
        place = prepare.plain_place(chosen, reserved, copies.active)
    progress.stop_if_cancelled()
    return [not_encrypted(), *_attach(history, place, ours[:1], add)]


def set_up_encrypted(
    history: History, place: CopyPlace, progress: Progress, *, add: bool = False
) -> list[str]:
    """The same in a place that `prepare.encrypted_place` has made ready."""
    there = []
    if known := [
        each for each in readable_copies(history).known if each.key_id == place.key_id and each.marks
    ]:
        storage = open_storage(place.server or place.shelf, progress)
        vault, present = (
            Vault(storage, keys.required_key(place.key_id, place.name).identity),
            storage.list(""),
        )
        there = [EncryptedCopy(vault, each.id, progress) for each in known if each.id in copy_ids(present)]
    return _attach(history, place, there, add)


def mark_shared(history: History, place: CopyPlace, shared_id: str) -> None:
    def marked(copies: Copies) -> Copies:
        active = (
            replace(each, shared_id=shared_id) if each.place.is_same(place) else each
            for each in copies.active
        )
        return Copies(tuple(active), copies.former)

    change_copies(history.path, marked)


def stop(
    history: History, progress: Progress, is_meant: Callable[[CopyConfig], bool] = lambda config: True
) -> list[CopyConfig]:
    """Stop refreshing copies, by default all, and return them. They stay, and can still be recovered from."""
    progress.stop_if_cancelled()
    try:
        required_config(history)
    except ConfigDamaged:
        change_copies(history.path, lambda copies: copies, mending=True)
        return []
    old = change_copies(history.path, lambda copies: copies.without(is_meant))
    if stopped := list(filter(is_meant, old.active)):
        return stopped
    raise no_copy_there(old.active)


def no_copy_there(active: Sequence[CopyConfig]) -> NotFound:
    message = _("No second copy is kept in that place. Choose one of: {places}.")
    return NotFound(message.format(places=", ".join(dict.fromkeys(each.place.name for each in active))))


def readable_copies(history: History) -> Copies:
    try:
        return read_copies(history.path)
    except ConfigDamaged:  # setting up is how it is mended
        return Copies()


def _attach(history: History, place: CopyPlace, there: Sequence[Destination], add: bool) -> list[str]:
    config = new_config(place, history.folder_name())

    def attached(copies: Copies) -> Copies:
        nonlocal config
        at_place = [each for each in copies.active if each.place.is_same(place)]
        if ours := [(each, copy) for each in copies.known for copy in there if each.owns(copy)]:
            known, copy = ours[0]
            refreshed = copy.manifest.refreshed if copy.manifest else known.refreshed
            config = replace(known, refreshed=refreshed, **placed(place, copy.path))
        elif unstarted := [each for each in at_place if each.refreshed is None and not there]:
            config = replace(unstarted[0], server=place.server)
        shared_id = next((each.shared_id for each in at_place), "") or shared.id_of(place)
        config = replace(config, shared_id=shared_id, tried=0, failures=0, problem="", unreachable="")
        rest = copies.without(lambda each: not add or each.id == config.id or each.place.name == place.name)
        former = tuple(each for each in rest.former if each.id != config.id)
        return Copies((*rest.active, config), former)

    old = change_copies(history.path, attached, mending=True)
    remarks = [same_drive_warning()] if is_on_same_drive(history, config) else []
    message = _("The earlier second copy in {place} is no longer refreshed. Delete it if you wish.")
    active = {each.id for each in read_copies(history.path).active}
    replaced = [each for each in old.active if each.id not in active and each.refreshed]
    present = {copy.id for copy in there}
    gone = [
        each for each in replaced if each.key_id and each.place.name == place.name and each.id not in present
    ]
    return remarks + [message.format(place=each.location) for each in replaced if each not in gone]
