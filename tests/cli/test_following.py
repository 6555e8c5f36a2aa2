"""Hazard 37 with nothing watching: the commands follow a folder that was renamed or left a link."""

import shutil

import pytest

from tests.support import Desk, posix_only, write


@pytest.mark.parametrize("new", ["Renamed/thesis", "Projects/renamed", "Projects/Archive/thesis"])
def test_a_command_at_the_new_place_finds_the_history(cli, library, tmp_path, new):
    desk = Desk(tmp_path / "Projects/thesis", library, {"plan.txt": "one"})
    (tmp_path / "Projects/Archive").mkdir()
    if new.startswith("Renamed"):
        (tmp_path / "Projects").rename(tmp_path / "Renamed")
    else:
        desk.path.rename(tmp_path / new)
    assert cli("-C", tmp_path / new, "log", "--json").json["snapshots"][0]["id"] == desk.first.id
    (status,) = cli("status", "--json").json["folders"]
    assert status["path"] == str((tmp_path / new).resolve())
    assert [each["kind"] for each in status["notices"]] == ["followed"]


@posix_only
def test_a_link_at_the_old_place_leads_to_the_history(cli, desk, tmp_path):
    shutil.copytree(desk.path, tmp_path / "drive/work")
    shutil.rmtree(desk.path)
    desk.path.symlink_to(tmp_path / "drive/work")
    assert cli("-C", desk.path, "log", "--json").json["snapshots"][0]["id"] == desk.first.id


def test_the_old_name_says_where_it_went_and_can_still_be_relocated(cli, desk):
    new = desk.path.rename(desk.path.with_name("new"))
    assert "used to be" in cli("-C", new, "status").out
    assert f"is now {new}" in cli("-C", desk.path, "restore", "latest").err
    assert cli("-C", desk.path, "relocate", new).code == 0


def test_protecting_it_again_makes_no_second_history(cli, desk, library):
    assert cli("protect", desk.path.rename(desk.path.with_name("new"))).code == 0
    assert [each.id for each in library.folders()] == [desk.folder.id]


@pytest.mark.parametrize("fate", ["copied", "binned", "replaced"])
def test_only_the_very_same_folder_is_followed(cli, desk, tmp_path, fate):
    if fate == "copied":
        shutil.copytree(desk.path, tmp_path / "copy")
    if fate == "binned":
        (tmp_path / ".Trash").mkdir()
        desk.path.rename(tmp_path / ".Trash/work")
    else:
        shutil.rmtree(desk.path)
        write(tmp_path / "unrelated", {"other.txt": "it may get the same file id"})
    assert not desk.library.follow(desk.folder)
    (status,) = cli("status", "--json").json["folders"]
    assert (status["path"], status["health"]) == (str(desk.path), "unavailable")
