"""What only Windows does. Wine is faithful for all of these; those that it is not say so, and skip there."""

import ctypes
import os
import stat
import time

import pytest

from tests.support import listed, picture, reasons, windows_only, write
from timemachine.history.versions.temp_copies import dated_name
from timemachine.system import files

pytestmark = windows_only
if os.name == "nt":
    import _winapi

    from timemachine.system import windows_api

not_under_wine = pytest.mark.skipif(
    os.name == "nt" and hasattr(ctypes.WinDLL("ntdll"), "wine_get_version"), reason="Wine does not do this"
)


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
