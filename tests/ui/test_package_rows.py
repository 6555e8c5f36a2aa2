"""A folder that is one document looks and acts like a file."""

from pathlib import Path

import pytest
from PySide6.QtCore import QPoint

from tests.compare.more_builders import keynote
from tests.history.test_packages import TALK, parts, remove, unzipped
from tests.support import picture
from tests.ui.test_files import drag
from timemachine.ui import opening


def talk(day):
    return unzipped(TALK, keynote("Welcome", f"We meet on {day}")) | {f"{TALK}/Data/{day}.jpg": day}


def note(text):
    return {"Notes.rtfd/TXT.rtf": rf"{{\rtf1\ansi {text}}}"}


@pytest.fixture
def edited(desk):
    desk.older = desk.edit(talk("Saturday"))
    desk.old = picture(desk / TALK)
    remove(desk, TALK)
    desk.edit(talk("Sunday") | {"plan.txt": "two"}, "newer")
    desk.new = picture(desk / TALK)
    return desk


def choose_the_change(app):
    app.start().click_row(app.timeline, "newer")
    app.detail.snapshot._compare_with_parent()
    app.click_row(app.files, TALK)
    app.marked("Saturday", "Sunday")


def test_it_is_one_row_that_is_compared_and_restored(app, edited):
    choose_the_change(app)
    assert app.files.row_count() == 2
    app.click("Restore this version")
    dialog = app.dialog()
    app.click_row(dialog.list, "Will be replaced", x=-25)
    app.marked("Sunday", "Saturday", dialog._comparison)
    assert dialog.list.row_count() == 1
    app.confirm("Restore 1 file")
    app.notice("The change was made just as shown")
    assert picture(edited / TALK) == edited.old


def test_both_can_be_kept(app, edited):
    choose_the_change(app)
    app.click("Restore this version")
    app.confirm("Keep both")
    (copy,) = edited.path.glob("Talk (*).key")
    assert (picture(copy), picture(edited / TALK)) == (edited.old, edited.new)


def test_unticking_it_leaves_all_of_it(app, edited):
    app.start().space.act(app.space.restore_actions.restore_folder, edited.older)
    app.button("Restore 2 files", app.dialog())
    app.click_row(app.dialog().list, TALK, x=15)
    app.confirm("Restore 1 file")
    assert (picture(edited / TALK), edited.read("plan.txt")) == (edited.new, "one")


def test_it_is_opened_saved_and_dragged_under_a_name_with_its_ending(app, edited, monkeypatch, tmp_path):
    opened = []
    monkeypatch.setattr(
        opening.QDesktopServices, "openUrl", lambda url: opened.append(Path(url.toLocalFile())) or True
    )
    monkeypatch.setattr("timemachine.ui.actions.drag_out._is_button_down", lambda: True)
    choose_the_change(app)
    app.menu("Open this version")
    app.wait(lambda: opened)
    assert opened[0].match("Talk (*).key") and picture(opened[0]).keys() == edited.new.keys()
    assert not (opened[0] / "Data/Sunday.jpg").stat().st_mode & 0o200
    app.menu("Save a copy…")
    app.choose_path(tmp_path / "Copy.key")
    app.notice("Saved a copy")
    assert picture(tmp_path / "Copy.key") == edited.new
    (dragged,) = drag(app, app.detail.preview.pane.strip.halves[0], monkeypatch, QPoint(30, 10))
    assert dragged.match("Talk (*).key") and picture(dragged) == edited.old


def test_all_files_the_history_and_the_deleted_files_list_it_as_a_file(app, edited):
    app.start().menu("All files")
    app.click_row(app.files, "notes.txt")
    app.click_row(app.files, TALK)
    app.says("4 files")
    assert [row.path for row in app.files.values] == ["sub", "notes.txt", "plan.txt", TALK]
    app.click("File history")
    app.marked("Saturday", "Sunday")
    app.click("Back")
    remove(edited, TALK)
    edited.save()
    app.menu("Deleted files")
    app.click_row(app.files, f"{TALK}, deleted")
    assert app.files.row_count() == 1
    app.click("Bring back")
    app.confirm("Restore 1 file")
    assert picture(edited / TALK) == edited.new


def test_changes_that_are_not_saved_yet_are_compared(app, desk):
    desk.edit(talk("Saturday"), "first")
    app.start(quiet=600).click_row(app.timeline, "first")
    desk.write(talk("Sunday"))
    app.click_row(app.timeline, "Now")
    app.marked("Saturday", "Sunday")


def test_rich_text_is_compared_and_the_rest_is_said_plainly(app, desk):
    desk.edit(note("red door") | parts("Novel.scriv", "old") | talk("Monday"), "first")
    desk.edit(note("blue door") | parts("Novel.scriv", "new", 3) | {f"{TALK}/Data/Monday.jpg": "x"}, "second")
    app.start().click_row(app.timeline, "second")
    app.click_row(app.files, "Notes.rtfd")
    app.marked("red", "blue")
    for row, words in (
        ("3 parts changed", "cannot be shown here"),
        ("but not its text", "The text is the same"),
    ):
        app.click_row(app.files, row)
        app.says(words)


def test_a_part_that_is_not_saved_is_told_of_in_the_packages_row(app, desk):
    desk.configure(max_file_mb=1)
    desk.edit(talk("Monday") | {f"{TALK}/Data/film.mov": bytes(2_000_000)})
    app.start().menu("All files")
    number = app.row(app.files, "a part of it is not saved: larger than the size limit")
    assert app.files.values[number].path == TALK
