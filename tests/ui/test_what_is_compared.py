"""The row, the pane and the actions all speak of the same two moments."""

from PySide6.QtCore import Qt

from tests.support import Desk


def test_a_new_checkpoint_opens_on_what_changed_since_the_one_before(app, desk):
    desk.save("first draft")
    desk.edit({"plan.txt": "two"})
    desk.edit({"notes.txt": "more"})
    app.start().row(app.timeline, "Now, 2 files changed since “first draft”")
    app.click("Save checkpoint")
    app.dialog().note.setText("Sent to <b>Ann")
    app.enter(app.dialog().field, "sent")
    app.row(app.timeline, "Checkpoint, sent, Sent to <b>Ann")
    app.wait(lambda: app.sides() == ["first draft", "sent"])
    app.button("since “first draft”")
    assert app.files.row_count() == 2
    app.row(app.timeline, "Now, No changes since “sent”")
    app.menu("Undo these changes…")
    app.confirm("Undo changes to 2 files")
    assert (desk.read("plan.txt"), desk.read("notes.txt")) == ("one", "notes")


def test_a_checkpoint_with_nothing_new_opens_on_its_files(app, desk):
    desk.save("as it came")
    app.start().row(app.files, "notes.txt")
    assert app.detail.snapshot.heading.tabs.currentIndex() == 1
    app.menu("Changes")
    app.says("No differences")


def test_a_note_is_edited_and_goes_with_the_name_after_a_question(app, desk):
    desk.save("sent")
    app.start().menu("Name and note…")
    app.enter(app.dialog().note, "Approved")
    app.says("· Approved")
    app.menu("Remove its name")
    app.confirm("Remove")
    app.wait(lambda: desk.folder.history.tip().note is None)


def test_comparing_with_now_changes_the_row_and_ends_on_leaving_the_folder(app, desk, library, tmp_path):
    Desk(tmp_path / "other", library, {"a.txt": "810"}).edit({"a.txt": "640"})
    desk.edit({"plan.txt": "two"})
    app.start().choose_folder("work")
    app.marked("one", "two")
    app.menu("Compare with now")
    app.says("The same as the folder now")
    app.row(app.timeline, "plan.txt, Compared with now")
    app.detail.snapshot.heading.reset_button.click()
    app.marked("one", "two")
    app.menu("Compare with now")
    app.choose_folder("other")
    app.marked("810", "640")
    app.row(app.timeline, "a.txt, 1 word added")


def test_old_snapshots_can_be_shown_when_the_folder_goes_away_while_compared_with_now(app, desk, tmp_path):
    for text in ("two", "three"):
        desk.edit({"plan.txt": text})
    app.start().marked("two", "three")
    app.timeline.go_to(app.timeline.currentIndex().row() + 1)
    app.menu("Compare with now")
    app.marked("two", "three")
    (tmp_path / "elsewhere").mkdir()
    desk.path.rename(tmp_path / "elsewhere/renamed")
    app.marked("one", "two")


def test_undoing_a_comparison_with_now_takes_back_what_it_lists(app, desk):
    desk.save("sent")
    wanted = desk.picture()
    desk.edit({"plan.txt": "two", "new.txt": "new"})
    desk.edit({"notes.txt": "more"})
    app.start().click_row(app.timeline, "Checkpoint, sent")
    app.menu("Compare with now")
    app.wait(lambda: app.sides() == ["sent", "Now"] and app.files.row_count() == 3)
    app.menu("Undo these changes…")
    app.confirm("Restore 3 files")
    assert desk.picture() == wanted


def test_two_branches_are_called_by_their_names_and_offer_no_undo(app, desk):
    desk.branch("Indoor")
    desk.edit({"plan.txt": "hall"})
    desk.switch("Main")
    desk.edit({"plan.txt": "field"})
    app.start().marked("one", "field")
    app.space.compare_with_branch(desk.folder.history.branch_named("Indoor"))
    app.marked("hall", "field")
    assert app.sides() == ["Indoor", "Main"] and app.detail.snapshot.undo is None
    app.row(app.timeline, "Now, Compared with “Indoor”")


def test_a_restore_is_one_row_that_opens_on_its_safety_snapshot(app, desk, qtbot):
    desk.write({"plan.txt": "unsaved"})
    desk.restore(desk.first)
    app.start().click_row(app.timeline, "Restored plan.txt")
    app.marked("unsaved", "one")
    assert app.timeline.row_count() == 4 and app.sides() == ["Just before", "Just after"]
    qtbot.keyClick(app.timeline, Qt.Key.Key_Right)
    app.click_row(app.timeline, "Before restore")
    app.marked("one", "unsaved")


def test_a_files_history_names_a_checkpoint_saved_just_after_it_and_steps_by_key(app, desk, qtbot):
    desk.edit({"plan.txt": "two"})
    desk.save("sent")
    desk.edit({"plan.txt": "three"})
    app.start().click("File history")
    app.says("version 3 of 3")
    app.wait(lambda: app.sides() == ["sent", "Version 3"])
    bars = app.detail.history.bars
    qtbot.keyClick(bars, Qt.Key.Key_Left)
    app.marked("one", "two")
    assert app.sides()[1] == "sent"
    qtbot.keyClick(bars, Qt.Key.Key_End)
    oldest = bars.place_of(0).center().toPoint()
    qtbot.mouseClick(bars, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.ShiftModifier, oldest)
    app.marked("one", "three")
    qtbot.keyClick(bars, Qt.Key.Key_Escape)
    assert app.detail.page() is app.detail.snapshot


def test_a_subfolder_has_a_history_and_goes_back_alone(app, desk):
    desk.edit({"sub/deep.txt": "two", "plan.txt": "two"})
    desk.edit({"plan.txt": "three"})
    desk.edit({"sub/deep.txt": "three", "sub/new.txt": "new", "notes.txt": "more"})
    app.start().window.show_path(desk / "sub")
    app.says("version 3 of 3")
    files = app.detail.history.browser.list
    app.wait(lambda: [each.path for each in files.values] == ["sub/deep.txt", "sub/new.txt"])
    assert not app.detail.history.restore_button.isVisible()
    assert [each.split(", ")[0] for each in app.rows(app.detail.history.list)] == [
        "Changed",
        "Changed",
        "Added",
    ]
    app.row(app.detail.history.list, "holds 2 files, 1 more than before")
    app.detail.history.older.click()
    app.marked("deep", "two")
    app.click("Restore this folder to version 2…")
    app.confirm("Restore 2 files")
    assert [desk.read(path) for path in ("sub/deep.txt", "plan.txt")] == ["two", "three"]
    assert not (desk / "sub/new.txt").exists()


def test_showing_a_path_covers_deleted_unprotected_and_misspelt_files(app, desk, tmp_path):
    (desk / "notes.txt").unlink()
    desk.save()
    (tmp_path / "loose").mkdir()
    (tmp_path / "loose/a.txt").write_text("a")
    app.start().window.show_path(desk / "notes.txt")
    app.says("version 2 of 2")
    app.button("Bring back")
    app.window.show_path(tmp_path / "loose/nothing.txt")
    app.notice("There is no file")
    app.window.show_path(tmp_path / "loose/a.txt")
    app.confirm("Protect this folder")
    app.notice("loose is protected: 1 file")
