"""What the tests of the second copy share."""

import os
import shutil
import tempfile
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path
from unittest import mock

from tests.support import Desk, flip
from timemachine.errors import Locked
from timemachine.second_copy import discovery, setup
from timemachine.second_copy.encryption import keys
from timemachine.second_copy.encryption.key_files import Secret
from timemachine.second_copy.prepare import NeedsPassphrase
from timemachine.second_copy.refresh import refresh as refresh_history
from timemachine.service import second_copies
from timemachine.service.library import Library
from timemachine.service.recover import recover as recover_copy
from timemachine.store.packs import ObjectKind
from timemachine.system.progress import Progress


def start_copy(desk, place):
    """Returns the copy's own directory."""
    setup.set_up(desk.folder.history, place, desk.library.reserved_places(), Progress())
    return refresh(desk).path


def refresh(desk):
    return refresh_history(desk.folder.history, Progress())


def recover(library, place, target, name=None, secret=None, login=None):
    chosen = discovery.choose(discovery.find_copies(place, secret, login), name)
    return recover_copy(library, chosen, target, Progress())


def desk_of(library, folder):
    desk = object.__new__(Desk)
    desk.path, desk.library, desk.folder = folder.path, library, folder
    return desk


def timeline(desk):
    """Every snapshot's name and contents, by id."""
    return {each.id: (each.name, desk.copy_of(each)) for each in desk.folder.history.log_all()}


@contextmanager
def new_computer():
    """An installation that has never seen any history, and a place for a folder on it."""
    scratch = Path(tempfile.mkdtemp()).resolve()
    try:
        with (
            mock.patch.dict(os.environ, TIMEMACHINE_HOME=str(scratch / "app")),
            closing(Library(print)) as library,
        ):
            yield library, scratch / "recovered"
    finally:
        shutil.rmtree(scratch)


def recovered_timeline(place, secret=None, login=None):
    with new_computer() as (library, target):
        done = recover(library, place, target, None, secret, login)
        assert done.verified and done.problems == []
        return timeline(desk_of(library, done.folder))


def pack_names(directory):
    return {pack.name for pack in (directory / "packs").iterdir()}


def damage_in_copy(desk, copy, object_id):
    for where in desk.folder.history.store.index.current.locate(object_id, ObjectKind.DATA):
        inside = where.start if where.stored_size == where.plain_size else where.stored_size // 2
        flip(copy / "packs" / f"{where.pack}.pack", where.frame_start + inside)


PASSPHRASE = "correct horse caf\u00e9 staple"
_make_key = keys.new_key


@cache
def stock_key():
    """One key for all tests, since putting one under a passphrase takes seconds."""
    return _make_key(PASSPHRASE)


def set_up_encrypted(desk, where, login=None, *, add=False, all_folders=False):
    request = second_copies.PlaceRequest(where, True, add, Secret(), login)
    with mock.patch.object(keys, "new_key", lambda passphrase: stock_key()):
        try:
            return second_copies.set_up(
                desk.library, None if all_folders else desk.folder, request, Progress()
            )
        except (NeedsPassphrase, Locked):
            request = replace(request, secret=Secret(PASSPHRASE))
            return second_copies.set_up(
                desk.library, None if all_folders else desk.folder, request, Progress()
            )


def start_encrypted(desk, where, login=None):
    """Returns the copy's own directory or address."""
    set_up_encrypted(desk, where, login)
    return refresh(desk).path


def by_key():
    return Secret(recovery_key=stock_key().identity)
