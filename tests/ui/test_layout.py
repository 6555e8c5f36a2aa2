"""The window's promises about room, buttons and the keyboard."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QWidget

from tests.support import Desk
from timemachine.service.watching import pause


def share(app):
    view = app.wait(lambda: app.detail.preview.pane.view)
    QApplication.processEvents()
    return view.width() * view.height() / (app.window.width() * app.window.height())


@pytest.mark.parametrize(("size", "least"), [((1280, 800), 0.5), ((1024, 640), 0.4)])
def test_the_comparison_has_its_share_of_the_window_in_a_history_too(app, desk, size, least):
    desk.edit({"plan.txt": "two", "sub/deep.txt": "deeper", **{f"new {n}.txt": str(n) for n in range(5)}})
    app.start().marked("one", "two")
    app.window.resize(*size)
    app.wait(lambda: app.detail.width() < size[0] and share(app) >= least)
    assert app.detail.preview.pane.view.is_one_page() == (size[0] == 1024)
    for path, words in (("plan.txt", ("one", "two")), ("sub", ("deep", "deeper"))):
        app.window.show_path(desk / path)
        app.says(path)
        app.says("version 2 of 2")
        app.marked(*words)
        assert share(app) >= least and app.window.size().toTuple() == size


def test_one_key_gives_the_comparison_the_whole_window_and_escape_takes_it_back(app, desk, qtbot):
    desk.edit({"plan.txt": "two"})
    app.start().marked("one", "two")
    width = app.space.sidebar.width()
    app.wait(app.window.isActiveWindow)
    qtbot.keyClick(app.window, Qt.Key.Key_F11)
    app.wait(lambda: share(app) > 0.84)
    app.says("plan.txt", app.detail.preview)
    qtbot.keyClick(QApplication.focusWidget(), Qt.Key.Key_Escape)
    app.wait(
        lambda: app.space.sidebar.isVisible() and app.space.sidebar.width() == width and share(app) < 0.7
    )


def test_the_one_filled_button_stays_on_the_older_version(app, desk):
    for text in ("two", "three"):
        desk.edit({"plan.txt": text})
    app.start()
    older, newer = app.detail.preview.pane.strip.halves
    app.marked("two", "three")
    app.wait(lambda: app.filled() == [older.restore])
    assert not newer.restore.isVisible() and "as the file is now" in newer.when.text()
    app.timeline.go_to(app.timeline.currentIndex().row() + 1)
    app.marked("one", "two")
    app.wait(newer.restore.isVisible)
    assert app.filled() == [older.restore]


def test_a_version_is_not_called_todays_once_the_file_has_unsaved_changes(app, desk):
    desk.edit({"plan.txt": "two"})
    pause.pause()
    desk.write({"plan.txt": "unsaved"})
    app.start().marked("one", "two")
    newer = app.detail.preview.pane.strip.halves[1]
    app.wait(newer.restore.isVisible)
    assert "now" not in newer.when.text()
    newer.restore.click()
    app.confirm("Restore 1 file")
    assert desk.read("plan.txt") == "two"


def test_an_alarm_takes_the_filled_button(app, desk):
    many = {f"docs/{number}.txt": str(number) for number in range(30)}
    desk.edit(many)
    desk.edit(dict.fromkeys(many, "converted"))
    app.start().button("Restore this version")
    app.wait(lambda: [each.text() for each in app.filled()] == ["Review"])


def test_another_folders_problem_shows_while_the_list_is_closed(app, desk, library, tmp_path):
    Desk(tmp_path / "wedding", library, {"a.txt": "a"}).path.rename(tmp_path / "away")
    app.start().space.show_folder(desk.folder.id)
    app.click("wedding: Folder not found")
    app.notice("wedding was moved or deleted")
    assert not app.space.sidebar.others_button.isVisible()


def tab_stops(app, qtbot, key=Qt.Key.Key_Tab):
    app.wait(lambda: app.timeline.setFocus() or app.timeline.hasFocus())
    stops = []
    for _press in range(60):
        qtbot.keyClick(QApplication.focusWidget(), key)
        if app.timeline.hasFocus():
            return stops
        stops.append(QApplication.focusWidget())
    pytest.fail("The focus never came back to the timeline")


@pytest.mark.parametrize("key", [Qt.Key.Key_Tab, Qt.Key.Key_Backtab])
def test_tab_goes_round_the_whole_window_whatever_the_pane_shows(app, desk, qtbot, key):
    desk.edit({"plan.txt": "two", "notes.txt": "more"})
    heading = app.start().detail.snapshot.heading
    app.button("Restore this version")
    view = app.wait(lambda: app.detail.preview.pane.view)
    wanted = [
        heading.tabs,
        app.detail.snapshot.browser.strip.chips[0],
        app.filled()[0],
        view,
        app.space.timeline.search,
    ]
    stops = [each for each in tab_stops(app, qtbot, key) if each in wanted]
    assert stops == (wanted if key == Qt.Key.Key_Tab else wanted[::-1])
    app.menu("Deleted files")
    app.says("Nothing has been deleted")
    assert {heading.tabs, heading.more_button, app.space.timeline.search} <= set(tab_stops(app, qtbot, key))


def test_a_screen_reader_is_given_no_markup_and_the_current_choices(app, desk):
    desk.edit({"plan.txt": "two"}, "sent")
    desk.restore(desk.first)
    app.start().click_row(app.timeline, "Checkpoint, sent")
    app.marked("one", "two")
    for widget in filter(QWidget.isVisible, app.window.findChildren(QWidget)):
        assert "<p" not in (widget.accessibleDescription() or widget.toolTip()), widget
    assert app.detail.snapshot.heading.against_button.accessibleName().startswith(
        "What to compare with: since"
    )
    assert app.rows(app.timeline)[2].endswith(", closed")


def test_once_the_old_version_is_back_nothing_offers_it_and_the_focus_stays_with_the_files(app, desk):
    desk.edit({"plan.txt": "two"})
    app.start().marked("one", "two")
    view = app.detail.preview.pane.view
    assert view.offers.put_back
    app.button("Restore this version").setFocus()
    app.click("Restore this version")
    app.confirm("Restore 1 file")
    app.wait(lambda: not view.offers.put_back)
    assert app.window.focusWidget() is app.detail.snapshot.browser.strip.chips[0]
