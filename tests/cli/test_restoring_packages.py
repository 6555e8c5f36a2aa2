"""Scripts restore a package whole, and are still told of each file."""

import pytest

import timemachine
from tests.history.test_packages import TALK, parts, save_again


@pytest.fixture
def old(desk):
    desk.edit(parts(TALK, "old"), "old")
    before = desk.picture()
    save_again(desk)
    return before


@pytest.mark.parametrize(
    "arguments",
    [
        ("old", "--path", f"{TALK}/Index/1.iwa"),
        ("--path", f"{TALK}/Index/1.iwa", "--version", 2),
        ("--path", TALK, "--version", 2),
    ],
)
def test_the_command_restores_it_whole(tm, desk, old, arguments):
    answer = tm("restore", *arguments)
    assert desk.picture() == old and answer["whole"]
    assert {"path": f"{TALK}/Data/new.jpg", "change": "removed"} in answer["changes"]


def test_the_api_restores_it_whole(desk, old):
    with timemachine.open_folder(desk.path) as folder:
        assert len(folder.restore("old", f"{TALK}/Index/1.iwa").changes) == 15
    assert desk.picture() == old


def test_the_part_that_holds_it_up_is_named(cli, desk, old):
    desk.configure(max_file_mb=1)
    desk.write({f"{TALK}/Index/3.iwa": bytes(2_000_000)})
    answer = cli("-C", desk.path, "restore", "old", "--json")
    (left,) = answer.json["left"]
    assert answer.code and (left["path"], left["reason"], left["part"]) == (TALK, "too-large", "Index/3.iwa")


def test_one_part_can_still_be_copied_out(tm, old, tmp_path):
    tm("restore", "old", "--path", f"{TALK}/Index/1.iwa", "--to", tmp_path / "copy")
    assert [each.name for each in (tmp_path / "copy").rglob("*.iwa")] == ["1.iwa"]
