import shutil

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QDesktopServices

from tests.support import Desk, picture
from timemachine.folder.apply import PlanApplier
from timemachine.ui.detail.preview import FilePreview


@pytest.fixture
def edited(app, desk):
    """Open on a snapshot that changed two files."""
    desk.edit({"plan.txt": "two", "notes.txt": "more"})
    app.start()
    app.click_row(app.files, "plan.txt")
    app.marked("one", "two")
    return desk


def preview_first(app):
    app.click_row(app.timeline, "First snapshot")
    app.click("Restore folder to *…")
    dialog = app.dialog()
    app.wait(lambda: dialog.preview)
    return dialog


def test_the_old_version_is_two_clicks_from_its_comparison(app, edited):
    app.click("Restore this version")
    app.confirm("Restore 1 file")
    assert (edited.read("plan.txt"), edited.read("notes.txt")) == ("one", "more")
    app.wait(lambda: not app.filled())  # the old version is today's now
    app.click("Restore this version")
    app.confirm("Restore 1 file")
    assert edited.read("plan.txt") == "two"


def test_keep_both(app, edited):
    app.click("Restore this version")
    app.confirm("Keep both")
    (copy,) = edited.path.glob("plan (20*).txt")
    assert (copy.read_text(), edited.read("plan.txt")) == ("one", "two")


def test_a_copy_has_the_date_in_its_name_and_overwrites_nothing(app, edited, tmp_path):
    app.click("Restore this version")
    app.click("Save a copy elsewhere…", app.dialog())
    (tmp_path / "taken.txt").write_text("theirs")
    assert "plan (20" in app.dialog().selectedFiles()[0]
    app.choose_path(tmp_path / "taken.txt")
    app.notice("Saved a copy as taken 2.txt")
    assert [(tmp_path / name).read_text() for name in ("taken.txt", "taken 2.txt")] == ["theirs", "one"]


def test_a_copy_of_the_whole_folder(app, edited, tmp_path):
    app.menu("Save a copy of the folder…")
    app.choose_path(tmp_path / "copy")
    app.notice("Saved a copy")
    assert picture(tmp_path / "copy") == edited.picture()


def test_a_version_opens_as_a_dated_read_only_copy(app, edited, monkeypatch):
    opened = []
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda url: opened.append(url.toLocalFile()) or True)
    app.menu("Open")
    copy = type(edited.path)(app.wait(lambda: opened)[0])
    assert copy.read_text() == "one" and copy.name.startswith("plan (20") and not copy.stat().st_mode & 0o222


def test_unticking_and_comparing_in_the_preview(app, edited):
    dialog = preview_first(app)
    app.click_row(dialog.list, "plan.txt", x=-15)
    app.marked("two", "one", dialog.findChild(FilePreview))
    app.click_row(dialog.list, "notes.txt", x=12)
    app.row(dialog.list, "Left as it is, notes.txt, not ticked")
    app.confirm("Restore 1 file")
    assert (edited.read("plan.txt"), edited.read("notes.txt")) == ("one", "more")


def test_enter_on_cancel_cancels(app, edited, qtbot):
    qtbot.keyClick(preview_first(app).cancel_button, Qt.Key.Key_Return)
    app.no_dialog()
    assert edited.read("plan.txt") == "two"


def test_an_edit_behind_the_preview_shows_the_preview_again(app, edited):
    dialog = preview_first(app)
    edited.write({"sub/deep.txt": "typed meanwhile"})
    app.click("Restore 2 files", dialog)
    app.row(dialog.list, "Will be replaced, deep.txt")
    app.says("Nothing was done yet", dialog)
    assert edited.read("plan.txt") == "two"
    app.confirm("Restore 3 files")
    assert edited.read("sub/deep.txt") == "deep"


def test_an_open_file_must_be_closed_first(app, edited):
    edited.write({"~$plan.txt": "lock"})
    dialog = preview_first(app)
    app.click("Restore 2 files", dialog)
    app.says("plan.txt is open in another program", dialog)
    assert edited.read("plan.txt") == "two"
    (edited / "~$plan.txt").unlink()
    app.confirm("Restore 2 files")
    assert edited.read("plan.txt") == "one"


def test_a_synced_folder_says_who_else_is_affected(app, library, tmp_path):
    Desk(tmp_path / "OneDrive - School/work", library, {"a.txt": "one"}).edit({"a.txt": "two"})
    app.start()
    app.says("synced with OneDrive", preview_first(app))


def test_undoing_a_range_keeps_later_work_unless_it_is_ticked(app, desk):
    desk.edit({"plan.txt": "two"}, "start")
    desk.edit({"notes.txt": "oops", "sub/deep.txt": "oops"}, "end")
    desk.edit({"notes.txt": "later", "sub/deep.txt": "later"})
    app.start()
    app.click_row(app.timeline, "Checkpoint, end")
    app.click_row(app.timeline, "Checkpoint, start", modifier=Qt.KeyboardModifier.ShiftModifier)
    app.says("2 snapshots")
    app.menu("Undo these changes…")
    app.click_row(app.dialog().list, "Left as it is, deep.txt, sub, changed again since", x=12)
    app.confirm("Undo changes to 2 files")
    assert [desk.read(path) for path in ("plan.txt", "notes.txt", "sub/deep.txt")] == ["one", "later", "deep"]


def test_a_subfolder_is_restored_from_all_files(app, desk):
    desk.edit({"sub/deep.txt": "two", "plan.txt": "two"})
    app.start()
    app.click_row(app.timeline, "First snapshot")
    app.click_row(app.files, "sub, 1 file, closed", x=25)
    app.row(app.files, "deep.txt")
    app.click("Restore this folder")
    app.confirm("Restore 1 file")
    assert (desk.read("sub/deep.txt"), desk.read("plan.txt")) == ("deep", "two")


def test_a_taken_branch_name_is_refused_in_the_dialog(app, edited):
    app.menu("Branch from here…")
    dialog = app.dialog()
    dialog.name.setText("main")
    app.click("Start branch", dialog)
    app.says("already exists", dialog)
    dialog.name.setText("Other")
    app.confirm("Start branch")
    assert edited.folder.history.current_branch().name == "Other"


@pytest.mark.parametrize(("choice", "content"), [("Finish", "one"), ("Go back", "two")])
def test_an_interrupted_restore_is_offered_at_the_next_start(app, desk, monkeypatch, choice, content):
    desk.edit({"plan.txt": "two", "added.txt": "added"})
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(PlanApplier, "_put_in_place", lambda *arguments: exit())
        desk.restore(desk.first)
    app.start()
    app.row(app.space.sidebar.folders, "Restore interrupted")
    app.click(choice, app.notice("A restore was interrupted"))
    app.confirm(choice)
    assert (desk.read("plan.txt"), (desk / "added.txt").exists()) == (content, choice == "Go back")
    app.wait(lambda: not any("interrupted" in notice for notice in app.notices()))


def test_a_deleted_folder_is_brought_back(app, desk):
    wanted = desk.picture()
    shutil.rmtree(desk.path)
    app.start()
    app.click("Bring it back…", app.notice("work was moved or deleted"))
    app.confirm("Restore 3 files")
    assert desk.picture() == wanted
    app.row(app.space.sidebar.folders, "Saved just now")


def test_a_moved_folder_is_found(app, desk, tmp_path):
    desk.path.rename(tmp_path / "moved")
    app.start()
    app.click("Find folder…", app.notice("work was moved or deleted"))
    app.choose_path(tmp_path / "moved")
    app.row(app.space.sidebar.folders, "moved, Saved")
    (tmp_path / "moved/plan.txt").write_text("two")
    app.row(app.timeline, "plan.txt, 1 word added")
