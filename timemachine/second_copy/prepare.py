"""Making a place ready for second copies: its shelf, its key, and signing in."""

import os
from collections.abc import Iterable
from enum import Enum
from pathlib import Path

from timemachine.errors import BadInput
from timemachine.second_copy.config import CopyConfig
from timemachine.second_copy.destination.encrypted import copy_ids
from timemachine.second_copy.encryption import key_files, keys, passphrase
from timemachine.second_copy.encryption.key_files import Secret
from timemachine.second_copy.encryption.keys import Key
from timemachine.second_copy.encryption.vault import write_checked
from timemachine.second_copy.place import CopyPlace, open_storage, shelf_in
from timemachine.second_copy.storage.base import Storage
from timemachine.second_copy.storage.directory import copy_errors, make_folders
from timemachine.second_copy.storage.server import Login, Server, remember_login
from timemachine.second_copy.suitable import Reserved, require_outside, require_usable
from timemachine.system.language import _
from timemachine.system.path_case import real_path
from timemachine.system.progress import Progress


class KeyNeed(Enum):
    """What the user has to give before a place can take encrypted copies."""

    NOTHING = "nothing"  # this computer has its key
    NEW_PASSPHRASE = "new"
    ITS_SECRET = "existing"


class NeedsPassphrase(BadInput):
    """A new encrypted place was asked for without a passphrase."""


def check_connection(server: Server, login: Login | None, progress: Progress) -> None:
    """Write, read and remove a small file there. Raises with the cause if any of it fails."""
    storage, name = open_storage(server, progress, login), f"test-{os.urandom(6).hex()}.age"
    storage.list("")
    write_checked(storage, name, os.urandom(64))
    storage.remove(name)


def key_need(where: Path | Server, login: Login | None, reserved: Reserved, progress: Progress) -> KeyNeed:
    """Look at a place without changing it. Raises if it cannot be used."""
    if isinstance(where, Path):
        where = _suitable_shelf(real_path(where), True, reserved, ())
    names = open_storage(where, progress, login).list("")
    if key_files.known_key(names):
        return KeyNeed.NOTHING
    return KeyNeed.ITS_SECRET if key_files.has_key(names) or copy_ids(names) else KeyNeed.NEW_PASSPHRASE


def is_encrypted_already(chosen: Path, in_use: Iterable[CopyConfig]) -> bool:
    """Whether this computer keeps encrypted copies there. Naming the place again must not turn that off."""
    chosen = real_path(chosen)
    if here := [each for each in in_use if not each.server and chosen in each.path.parents[:2]]:
        return any(each.key_id for each in here)
    return bool(key_files.known_key(open_storage(shelf_in(chosen, encrypted=True), Progress()).list("")))


def plain_place(chosen: Path, reserved: Reserved, in_use: Iterable[CopyConfig]) -> CopyPlace:
    shelf = _suitable_shelf(chosen, False, reserved, in_use)
    _make(chosen, shelf)
    return CopyPlace().at(shelf)


def encrypted_place(
    where: Path | Server,
    secret: Secret,
    login: Login | None,
    reserved: Reserved,
    in_use: Iterable[CopyConfig],
    progress: Progress,
) -> CopyPlace:
    """Open the place's key, or give it one. From then on this computer needs no secret for it."""
    shelf = _suitable_shelf(real_path(where), True, reserved, in_use) if isinstance(where, Path) else where
    storage = open_storage(shelf, progress, login)
    key = _key_for(storage, secret)
    progress.stop_if_cancelled()
    if isinstance(shelf, Path):
        _make(shelf.parent, shelf)
    with keys.holding(key.id, progress):
        keys.remember(key)
    key_files.secure(storage, key.id, progress)
    if isinstance(shelf, Path):
        return CopyPlace(key_id=key.id).at(shelf)
    if login:
        remember_login(shelf, login)
    return CopyPlace(server=shelf, key_id=key.id)


def _key_for(storage: Storage, secret: Secret) -> Key:
    names = storage.list("")
    known, has_copies = key_files.known_key(names), bool(copy_ids(names))
    if (
        known and secret.passphrase and not has_copies and key_files.KEY_FILE not in names
    ):  # a set-up was cut off
        return Key(known.identity, passphrase.wrap(known.identity, secret.passphrase), known.generation + 1)
    if has_copies or key_files.has_key(names):
        key = key_files.unlock(storage, names, secret)
        if not key.wrapped:
            message = _("The key’s files in {place} are lost. Recover from there, and choose another place.")
            raise BadInput(message.format(place=storage.name))
        return key
    if not secret.passphrase:
        raise NeedsPassphrase(_("A new encrypted copy needs a passphrase. Choose one, and try again."))
    return keys.new_key(secret.passphrase)


def _suitable_shelf(chosen: Path, encrypted: bool, reserved: Reserved, in_use: Iterable[CopyConfig]) -> Path:
    shelf = shelf_in(chosen, encrypted=encrypted)
    with copy_errors(chosen):
        require_outside(reserved, shelf, chosen)
        require_usable(chosen, in_use)
    return shelf


def _make(chosen: Path, shelf: Path) -> None:
    with copy_errors(chosen):
        make_folders((chosen, 0o777), (shelf, 0o777))
