"""Changing which places folders are copied to."""

import json
import shutil

import pytest

from tests.second_copy.support import (
    by_key,
    recovered_timeline,
    refresh,
    set_up_encrypted,
    start_copy,
    start_encrypted,
    stock_key,
    timeline,
)
from tests.support import Desk
from timemachine.second_copy import discovery, shared
from timemachine.second_copy.config import read_copies, required_config
from timemachine.second_copy.encryption import passphrase
from timemachine.second_copy.storage.server import Login, parse_server, remember_login
from timemachine.service import second_copies
from timemachine.system import places
from timemachine.system.desktop.cloud_sync import cloud_folders
from timemachine.system.progress import Progress


@pytest.fixture
def drive(tmp_path):
    return tmp_path.resolve() / "drive"


def use(desk, where, *, all_folders=False, add=False):
    request = second_copies.PlaceRequest(where, add=add)
    return second_copies.set_up(desk.library, None if all_folders else desk.folder, request, Progress())


def another(desk):
    return Desk(desk.path.with_name("another"), desk.library, {"file": "x"})


def keys_of(desk):
    return [each.key_id for each in read_copies(desk.folder.history.path).active]


def test_a_place_that_becomes_encrypted_gets_no_more_plain_copies(desk, drive):
    use(desk, drive, all_folders=True, add=True)
    set_up_encrypted(desk, drive, all_folders=True, add=True)
    assert keys_of(desk) == keys_of(another(desk)) == [stock_key().id]


def test_an_encrypted_place_stays_so_when_it_has_moved_and_for_another_folder(desk, drive):
    copy = start_encrypted(desk, drive)
    moved, other = drive.rename(drive.with_name("moved")), another(desk)
    use(desk, moved)
    use(other, moved)
    assert refresh(desk).path.name == copy.name and keys_of(other) == [stock_key().id]


def test_the_copy_that_may_be_deleted_is_named_and_not_its_whole_place(desk, drive, tmp_path):
    copy = start_encrypted(desk, drive)
    assert f"in {copy} is no longer refreshed" in use(desk, tmp_path / "other").remarks[-1]


def test_a_copy_that_was_stopped_stays_stopped(desk, drive):
    use(desk, drive, all_folders=True)
    for _ in range(2):
        use(desk, drive)
        refresh(desk)
        second_copies.stop(desk.library, desk.folder, lambda place: True, Progress())
    shared.join(desk.folder.history)
    assert keys_of(desk) == []


def test_folders_with_only_a_plain_copy_are_named_beside_encrypted_ones(desk, drive):
    plain = start_copy(another(desk), drive)
    start_encrypted(desk, drive)
    remark = discovery.left_out(discovery.plain_copies(drive), discovery.find_copies(drive, by_key()))
    assert ": another." in remark and str(plain.parent) in remark
    assert [each.name for each in discovery.find_copies(plain.parent, by_key())] == ["another"]


def test_another_keys_proof_does_not_stop_a_change_of_passphrase(desk, drive, monkeypatch):
    shelf = start_encrypted(desk, drive).parent
    shutil.copy(shelf / "key.age", shelf / "key-000000000000-0001.age")
    monkeypatch.setattr(passphrase, "wrap", lambda identity, given: b"new")
    second_copies.change_passphrase(desk.folder, required_config(desk.folder.history).id, "new", Progress())
    assert not refresh(desk).remarks and (shelf / "key.age").read_bytes() == b"new"


def test_the_password_of_a_server_that_was_replaced_is_forgotten(desk, drive):
    server = parse_server("http://127.0.0.1:1")
    shared.share(shared.CopyPlace(server=server, key_id="0" * 12), add=False)
    shared.join(desk.folder.history)
    remember_login(server, Login("user", "secret"))
    use(desk, drive, all_folders=True)
    assert not list((places.data_folder() / "secrets").iterdir())


def test_cloud_folders_are_found_where_their_services_put_them(private_home, tmp_path, monkeypatch):
    expected = {
        "OneDrive": tmp_path / "Work files",
        "Dropbox": private_home / "Dropbox (Personal)",
        "iCloud": private_home / "Library/Mobile Documents/com~apple~CloudDocs",
        "Google Drive": private_home / "Library/CloudStorage/GoogleDrive-a@example.com/My Drive",
    }
    for folder in expected.values():
        folder.mkdir(parents=True)
    monkeypatch.setenv("OneDrive", str(expected["OneDrive"]))
    assert {(name, folder.resolve()) for name, folder in expected.items()} <= set(cloud_folders())


@pytest.mark.parametrize("stopped", [False, True])
def test_the_settings_of_the_first_release_carry_on_with_their_copy(desk, drive, stopped):
    copy, file = start_copy(desk, drive), desk.folder.registration.history / "second-copy.json"
    now = json.loads(file.read_bytes())
    kept = ("id", "stored_path", "marks", "stored_drive", "volume", "refreshed", "verified", "revision")
    former = [{"id": "0" * 12, "stored_path": now["stored_drive"], "marks": []}]
    rest = {"former": former, "stopped": stopped, "was_connected": True, "problem": ""}
    file.write_text(json.dumps({key: now[key] for key in kept} | rest))
    desk.edit({"plan.txt": "two"})
    if stopped:
        assert keys_of(desk) == []
        use(desk, drive)
    assert refresh(desk).path == copy and recovered_timeline(drive) == timeline(desk)
