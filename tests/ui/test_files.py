"""Many files, pictures, and getting copies out."""

import io
from pathlib import Path

from PIL import Image
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QDrag

from timemachine.history.versions.temp_copies import thumbnail_folder
from timemachine.ui import opening
from timemachine.ui.files.browser import Form

FORMS = {f"{place}/form {number}.txt": f"{place} {number}" for place in ("Ann", "Bob") for number in range(6)}


def photo(number):
    data = io.BytesIO()
    Image.new("RGB", (60, 40), (number % 256, 200 * (number // 256), 0)).save(data, "PNG")
    return data.getvalue()


def test_many_changes_are_a_list_that_is_grouped_filtered_and_folded(app, desk):
    desk.edit(FORMS)
    browser = app.start().detail.snapshot.browser
    app.click_row(app.files, "Ann, 6 files, open", x=25)
    app.wait(lambda: app.files.row_count() == 8)
    app.click("By folder")
    app.wait(lambda: app.files.row_count() == 12)
    browser.filter.setText("BOB 4")
    app.marked("", "Bob 4")
    assert app.files.row_count() == 1
    browser.filter.setText("zeppelin")
    app.says("No file has that name")
    browser.filter.clear()
    app.marked("", "Ann 0")
    height = app.detail.preview.height()
    browser.fold_button.click()
    app.wait(lambda: browser.form is Form.STRIP and app.detail.preview.height() > height + 100)
    app.click("All 12 files")
    assert app.files.isVisible()


def test_the_arrow_keys_reach_every_file_of_a_strip_that_shows_only_some(app, desk, qtbot):
    desk.edit({f"{number}.txt": f"word{number}" for number in range(8)})
    strip = app.start().detail.snapshot.browser.strip
    app.marked("", "word0")
    app.wait(lambda: strip.take_focus() or app.window.focusWidget() in strip.chips)
    for _press in range(7):
        qtbot.keyClick(app.window.focusWidget(), Qt.Key.Key_Right)
    app.marked("", "word7")
    assert app.window.focusWidget().isChecked() and len(strip.chips) < 8


def test_one_photo_among_300_is_found_in_the_grid_and_brought_back(app, desk):
    desk.edit({f"Wedding/DSC_{4000 + number}.png": photo(number) for number in range(300)}, "wedding")
    (desk / "Wedding/DSC_4217.png").unlink()
    desk.save()
    browser = app.start().detail.snapshot.browser
    app.click_row(app.timeline, "Checkpoint, wedding")
    app.menu("All files")
    app.click_row(app.files, "Wedding, 300 files", x=25)
    number = app.row(app.files, "no longer here")
    assert browser.form is Form.GRID and not app.detail.preview.isVisible()
    app.click_row(app.files, "no longer here")
    middle = app.tile(browser, number) - QPoint(0, 20)
    app.wait(
        lambda: browser.grid.viewport().grab().toImage().pixelColor(middle).getRgb()[0] in range(214, 221)
    )
    assert len(list(thumbnail_folder().glob("*/*"))) < 150  # only what came on screen
    app.click("Look closer")
    app.wait(app.detail.preview.pane.comparison)
    app.click("All 300 files")
    app.click("Bring back 1 picture…")
    app.confirm("Restore 1 file")
    assert (desk / "Wedding/DSC_4217.png").read_bytes() == photo(217)
    app.says("It is the same today")
    app.click("work", browser)
    app.row(app.files, "Wedding, 300 files, closed")


def test_the_filter_finds_a_file_in_any_subfolder_of_a_snapshot(app, desk):
    desk.edit({"a/b/Résumé.txt": "cv"})
    app.start().menu("All files")
    app.row(app.files, "notes.txt")
    app.detail.snapshot.browser.filter.setText("resume")
    app.wait(lambda: app.detail.preview.pair and app.detail.preview.pair.after.path == "a/b/Résumé.txt")


def drag(app, widget, monkeypatch, start):
    """Drags from a point, with the desktop stood in for, and returns the files that it was offered."""
    offered = []

    def carry(drag, actions):
        assert actions == Qt.DropAction.CopyAction
        offered.extend(Path(url.toLocalFile()) for url in drag.mimeData().urls())

    monkeypatch.setattr(QDrag, "exec", carry)
    app.qtbot.mousePress(widget, Qt.MouseButton.LeftButton, pos=start)
    for step in (5, 30, 60):
        app.qtbot.mouseMove(widget, start + QPoint(step, 0))
    app.wait(lambda: offered)
    app.qtbot.mouseRelease(widget, Qt.MouseButton.LeftButton, pos=start)
    return offered


def test_a_version_and_a_selection_drag_out_as_copies(app, desk, monkeypatch):
    desk.edit({"plan.txt": "two", "notes.txt": "more"})
    monkeypatch.setattr("timemachine.ui.actions.drag_out._is_button_down", lambda: True)
    app.start().click_row(app.files, "plan.txt")
    app.marked("one", "two")
    (old,) = drag(app, app.detail.preview.pane.strip.halves[0], monkeypatch, QPoint(10, 10))
    assert old.read_text() == "one" and not old.is_relative_to(desk.path)
    app.files.selectAll()
    both = drag(app, app.detail.snapshot.browser.strip.chips[0], monkeypatch, QPoint(10, 10))
    assert [each.read_text() for each in both] == ["more", "two"]


def test_letting_go_before_the_copies_are_ready_says_so(app, desk):
    desk.edit({"plan.txt": "two"})
    app.start().marked("one", "two")
    app.files.drag_requested.emit()
    app.button("Show the copies", app.notice("Nothing was dropped"))


def test_show_in_folder_reveals_todays_file_under_its_present_name(app, desk, monkeypatch):
    revealed = []
    monkeypatch.setattr(opening, "reveal", lambda path: revealed.append(path) or True)
    desk.edit({"plan.txt": "two"})
    (desk / "plan.txt").rename(desk / "sub/final.txt")
    desk.save()
    app.start().window.show_path(desk / "sub/final.txt")
    app.says("version 3 of 3")
    app.detail.history.older.click()
    app.marked("one", "two")
    app.menu("Show in folder")
    assert app.wait(lambda: revealed) == [desk / "sub/final.txt"]


def test_a_long_preview_is_grouped_by_folder_with_tick_all_and_none(app, desk):
    start = desk.edit(FORMS)
    desk.edit(dict.fromkeys(FORMS, "spoilt"))
    app.start().space.reveal(start.id)
    app.wait(lambda: app.space.selection.snapshot == start)
    app.menu("Restore folder…")
    dialog = app.dialog()
    app.click("Tick none", dialog)
    assert not dialog.confirm_button.isEnabled()
    app.click("Tick all", dialog)
    app.click_row(dialog.list, "Ann, 6 files, ticked", x=12)
    app.row(dialog.list, "Ann, 0 of 6 files, not ticked")
    app.confirm("Restore 6 files")
    assert [desk.read(f"{place}/form 3.txt") for place in ("Ann", "Bob")] == ["spoilt", "Bob 3"]


def test_a_few_deleted_pictures_are_thumbnails_and_names_sort_as_people_count(app, desk):
    desk.edit({f"{number}.png": photo(number) for number in (10, 2, 1)})
    app.start().row(app.files, "10.png")
    assert [each.path for each in app.files.values] == ["1.png", "2.png", "10.png"]
    for name in ("1.png", "2.png"):
        (desk / name).unlink()
    app.menu("Deleted files")
    app.wait(lambda: app.detail.snapshot.browser.form is Form.GRID and app.files.row_count() == 2)
