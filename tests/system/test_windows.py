"""What only Windows does. Wine is faithful for all of these; those that it is not say so, and skip there."""

import ctypes
import os
import stat
import time
from types import SimpleNamespace

import pytest

from tests.support import listed, not_under_wine, picture, reasons, windows_only, write
from timemachine.history.versions.temp_copies import dated_name
from timemachine.system import files

pytestmark = windows_only
if os.name == "nt":
    import _winapi

    from timemachine.system import windows_api
    from timemachine.system.files import windows, windows_removal


def test_a_file_held_exclusively_is_listed_left_alone_and_saved_later(desk):
    desk.write({"plan.txt": "two", "notes.txt": "two"})
    with windows_api.opened(desk / "plan.txt", windows_api.READ | windows_api.WRITE, sharing=0):
        saved = desk.save()
        assert reasons(saved.skipped) == {"plan.txt": "in-use"}
        assert listed(desk.folder.history.changes_made_by(saved.snapshot)) == {"notes.txt": "changed"}
        assert reasons(desk.restore(desk.first).left) == {"plan.txt": "in-use"}
    assert desk.read("plan.txt") == "two" and desk.save().created


def test_an_open_file_is_named_beforehand_and_left_if_it_stays_open(desk):
    desk.write({"plan.txt": "two", "notes.txt": "two"})
    with open(desk / "plan.txt"):
        assert desk.folder.open_files(desk.preview(desk.request(desk.first))) == ["plan.txt"]
        assert reasons(desk.restore(desk.first).left) == {"plan.txt": "cannot-change"}
    assert (desk.read("plan.txt"), desk.read("notes.txt")) == ("two", "notes")
    assert not list(desk.path.glob(".tm-*"))


@pytest.mark.parametrize("name", ["plan.txt", "added.txt"])
def test_a_save_that_lands_while_we_wait_for_a_file_is_kept(desk, monkeypatch, name):
    desk.write({name: "two"})
    sleep = time.sleep
    with open(desk / name, "a") as document:

        def the_user_saves(seconds):
            if not document.closed and desk.folder.history.head().intent and seconds >= 0.1:
                document.write(" and more")
                document.close()
            sleep(seconds)

        monkeypatch.setattr(time, "sleep", the_user_saves)
        assert reasons(desk.restore(desk.first).left) == {name: "changed-meanwhile"}
    assert desk.read(name) == "two and more"


def test_our_reading_lets_the_owner_write_rename_and_delete(tmp_path):
    write(tmp_path, {"日本語.docx": "one"})
    with files.open_shared(tmp_path / "日本語.docx") as reading:
        (tmp_path / "日本語.docx").write_text("two")
        (tmp_path / "日本語.docx").rename(tmp_path / "old")
        (tmp_path / "old").unlink()
        assert reading.read() == b"two"
    assert picture(tmp_path) == {}


def test_names_that_windows_forbids_are_left_and_reported(desk, tmp_path):
    names = ["NUL", "con.txt", "a?b", "dot.", "stream:x", "..\\outside", "C:\\outside", "aux/inner"]
    outcome = desk.restore(desk.plant(dict.fromkeys([*names, "fine"], "text")))
    assert reasons(outcome.left) == dict.fromkeys([*names, "aux"], "name-not-allowed")
    assert listed(outcome.changes) == {"fine": "added"} and os.listdir(tmp_path) == ["work"]


def test_a_copy_of_such_a_name_gets_one_that_stays_in_its_folder():
    assert dated_name("sub/..\\..\\C:a?.txt", 10**18).startswith(".._.._C_a_ (2001-09-0")


def test_read_only_files_are_replaced_and_removed_and_return_read_only(desk):
    desk.write({"plan.txt": "two", "added.txt": "new"})
    for name in ("plan.txt", "added.txt"):
        (desk / name).chmod(stat.S_IREAD)
    before = desk.picture()
    assert desk.restore(desk.first).exact
    assert desk.undo().verified and desk.picture() == before


def test_a_replaced_file_stays_hidden(desk):
    desk.write({"plan.txt": "two"})
    windows_api.set_attributes(str(desk / "plan.txt"), stat.FILE_ATTRIBUTE_HIDDEN)
    assert desk.restore(desk.first).exact
    assert (desk / "plan.txt").stat().st_file_attributes & stat.FILE_ATTRIBUTE_HIDDEN


@not_under_wine
def test_an_offline_file_is_cloud_only(desk):
    windows_api.set_attributes(str(desk / "plan.txt"), stat.FILE_ATTRIBUTE_OFFLINE)
    saved = desk.save()
    assert not saved.created and reasons(saved.skipped) == {"plan.txt": "cloud-only"}


@not_under_wine
def test_a_junction_is_a_link_that_is_never_followed(desk, tmp_path):
    write(tmp_path / "outside", {"theirs.txt": "theirs"})
    _winapi.CreateJunction(str(tmp_path / "outside"), str(desk / "junction"))
    assert listed(desk.folder.history.changes_made_by(desk.save().snapshot)) == {"junction": "added"}
    assert desk.restore(desk.first).exact and os.listdir(tmp_path / "outside") == ["theirs.txt"]
    assert desk.undo().verified and desk.read("junction/theirs.txt") == "theirs"


@pytest.mark.parametrize(
    ("name", "bit", "when_listed", "when_asked"),
    [
        (
            "plan.txt",
            0x40000,
            True,
            False,
        ),  # "recall on open" in a listing, "has extended attributes" elsewhere
        ("plan.txt", 0x400000, True, True),
        ("sub", 0x40000, True, False),
        ("sub", 0x400000, False, False),  # only some of its contents are remote
    ],
)
def test_what_counts_as_cloud_only(desk, name, bit, when_listed, when_asked):
    real = os.lstat(desk / name)
    status = windows._amended(real, st_file_attributes=real.st_file_attributes | bit)
    item = SimpleNamespace(path=str(desk / name), stat=lambda follow_symlinks: status)
    assert files.is_cloud_only(files.status_of_listed(item)) is when_listed
    assert files.is_cloud_only(status) is when_asked


def test_a_folder_for_the_user_is_never_made_with_the_mode_that_shuts_others_out(tmp_path, monkeypatch):
    modes, mkdir = [], os.mkdir
    monkeypatch.setattr(os, "mkdir", lambda path, mode: (modes.append(mode), mkdir(path, mode)))
    files.make_folder(tmp_path / "copy", 0o700)
    assert modes == [0o777]


@pytest.mark.parametrize(
    ("action", "guid", "is_removal"),
    [(2, bytes(16), True), (3, bytes(16), False), (6, None, True), (6, bytes(16), False)],
)
def test_a_request_to_remove_a_drive_is_passed_on(tmp_path, monkeypatch, action, guid, is_removal):
    callbacks, heard = [], []

    def register(wanted, _context, callback, _registration):
        assert (wanted._obj.size, wanted._obj.type) == (416, 1) and wanted._obj.target
        callbacks.append(callback)

    manager = SimpleNamespace(CM_Register_Notification=register, CM_Unregister_Notification=lambda _: 0)
    monkeypatch.setattr(windows_removal, "_manager", manager)
    notification = windows_removal.DriveNotification(tmp_path.anchor, heard.append)
    event = ctypes.create_string_buffer(bytes(8) + (guid or windows_removal._VOLUME_LOCK))
    assert callbacks[0](None, None, action, event, len(event)) == 0
    assert (heard == [tmp_path.anchor], notification.is_spent) == (is_removal, is_removal)
    notification.close()
