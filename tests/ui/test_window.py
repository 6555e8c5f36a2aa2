import os
import subprocess
import sys
import threading
from dataclasses import asdict

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QAbstractButton, QAbstractItemView, QLineEdit

from tests.support import Desk, linux_only, posix_only, write
from timemachine.system import places
from timemachine.system.progress import Progress
from timemachine.ui.style.file_icons import TILE_COLOURS
from timemachine.ui.style.theme import DARK, LIGHT, high_contrast, theme


def test_what_the_command_line_does_shows_without_moving_the_selection(app, desk):
    desk.edit({"plan.txt": "two"})
    app.start()
    app.click_row(app.timeline, "First snapshot")
    command = [sys.executable, "-m", "timemachine", "-C", desk.path, "snapshot", "--name", "from outside"]
    subprocess.run(command, check=True, capture_output=True)
    app.row(app.timeline, "Checkpoint, from outside")
    assert app.space.selection.snapshot == desk.first
    heights = [app.timeline.rowHeight(number) for number in range(app.timeline.row_count())]
    assert heights[0] < heights[1] and len(set(heights[1:])) == 1


def test_checkpoints_are_saved_refused_when_taken_and_shown_alone(app, desk):
    desk.save("taken")
    app.start()
    app.click("Save checkpoint")
    dialog = app.dialog()
    app.enter(dialog.field, "taken")
    app.says("already exists", dialog)
    app.enter(dialog.field, "<b>R&D")
    app.wait(lambda: app.space.selection.snapshot.name == "<b>R&D")
    app.menu("Checkpoints only")
    app.wait(lambda: [words.split(", ")[1] for words in app.rows(app.timeline)[2:]] == ["<b>R&D", "taken"])


def test_a_run_of_saves_folds_and_unfolds(app, desk, qtbot):
    for number in range(5):
        desk.write({"plan.txt": f"draft{number}"})
        desk.folder.save_automatically(Progress(), (), everything=True)
    app.start()
    app.click_row(app.timeline, "plan.txt, 4 saves")
    app.marked("one", "draft3")
    folded = app.timeline.row_count()
    qtbot.keyClick(app.timeline, Qt.Key.Key_Right)
    app.wait(lambda: app.timeline.row_count() > folded)
    qtbot.keyClick(app.timeline, Qt.Key.Key_Left)
    app.wait(lambda: app.timeline.row_count() == folded)


def test_comparing_with_now_and_with_another_branch(app, desk):
    desk.branch("Other")
    desk.edit({"plan.txt": "other"}, "elsewhere")
    desk.switch("Main")
    desk.edit({"plan.txt": "two"}, "here")
    app.start(quiet=3600)
    app.says("Everything is saved")
    desk.write({"plan.txt": "unsaved"})
    app.menu("Compare with now")
    app.marked("two", "unsaved")
    app.menu("Compare with…")
    app.click_row(app.dialog().timeline.view, "elsewhere")
    app.confirm("Compare")
    app.marked("other", "two")


def test_a_file_that_is_not_text_shows_its_sizes(app, desk):
    desk.edit({"data.bin": bytes(range(256)) * 8})
    desk.edit({"data.bin": bytes(range(256)) * 12})
    app.start()
    facts = app.wait(lambda: app.detail.preview.pane.view).accessibleDescription()
    assert ", 2 KB, Last changed: Today" in facts and ", 3.1 KB, Last changed: Today" in facts
    app.button("Restore this version")


def test_a_dropped_folder_is_protected_and_bad_ones_are_explained(app, tmp_path):
    write(tmp_path / "work", {"sub/a.txt": "a"})
    app.start()
    app.drop(tmp_path / "work/sub/a.txt")
    app.says("a.txt is not protected", app.dialog())
    app.confirm("Cancel")
    assert app.drop(tmp_path / "work").dropAction() == Qt.DropAction.CopyAction
    app.notice("work is protected")
    app.drop(tmp_path / "work/sub")
    app.says("version 1 of 1")
    assert len(app.session.states) == 1


def test_a_tight_disk_offers_fewer_subfolders_or_another_drive(app, tmp_path, monkeypatch):
    write(tmp_path, {"work/Films/a.mov": b"x" * 5000, "work/a.txt": "a", "drive": None})
    monkeypatch.setattr("timemachine.service.library.free_space", lambda place: 1000)
    app.start()
    app.drop(tmp_path / "work")
    dialog = app.dialog()
    app.button("Protect anyway", dialog)
    app.click_row(dialog.list, "Films", x=14)
    app.click("Use another drive…", dialog)
    app.choose_path(tmp_path / "drive")
    app.confirm("Protect")
    app.notice("work is protected: 1 file")
    assert app.space.state.folder.registration.history.is_relative_to(tmp_path / "drive")


def test_settings_and_including_a_file_anyway(app, desk):
    desk.write({"film, final.mov": b"x" * 1_100_000})
    app.start()
    app.row(app.timeline, "film, final.mov")
    app.menu("Settings…")
    dialog = app.dialog()
    assert not dialog.boxes["skip_version_control"].isVisible() and not dialog.skip.isVisible()
    app.click("Advanced", dialog)
    assert dialog.boxes["skip_version_control"].isVisible() and dialog.skip.isVisible()
    app.enter(dialog.largest, "lots")
    app.says("whole number", dialog)
    app.enter(dialog.largest, "1")
    app.row(app.space.sidebar.folders, "1 file not protected")
    app.click("Details", app.notice("film, final.mov is not protected: larger than the size limit"))
    app.click_row(app.dialog().list, "film, final.mov", x=-15)
    app.row(app.space.sidebar.folders, "Saved just now")
    assert app.notices() == []


def test_folders_are_chosen_and_given_up(app, desk, library, tmp_path):
    other = Desk(tmp_path / "other", library, {"a.txt": "a"})
    library.close()
    app.start()
    app.choose_folder("other")
    app.row(app.timeline, "First snapshot, 1 file")
    for _folder in range(2):
        name = app.space.state.name
        app.menu("Stop protecting…")
        app.confirm("Stop protecting")
        app.wait(lambda name=name: not app.space.state or app.space.state.name != name)
    app.button("Choose a folder…")
    assert other.folder.registration.history.exists()


def test_damage_is_found_and_repaired(app, desk):
    desk.edit({"large": os.urandom(300_000)})
    pack = desk.packs()[-1]
    app.start()
    app.menu("Check the history")
    app.notice("The history is sound")
    data = bytearray(pack.read_bytes())
    data[1000] ^= 0xFF
    pack.write_bytes(data)
    app.menu("Check the history")
    app.button("Details", app.notice("Part of the history is damaged"))
    app.wait(lambda: app.space.state.status.alerts)
    assert len(app.notices()) == 1
    app.click("Repair")
    app.wait(lambda: len(app.notices()) == 1 and "can be restored" in app.notices()[0])


def test_damaged_settings_and_preferences_do_not_stop_the_window(app, desk):
    (places.config_folder() / "settings.json").write_text("{")
    (places.config_folder() / "window.ini").write_text("[General]\nzoom=huge\npanes=1,x\ngeometry=3\n")
    app.start()
    app.notice("settings file was damaged")
    app.row(app.timeline, "First snapshot")


def test_text_size_appearance_and_panes_are_remembered(app, desk):
    app.start()
    app.menu("Larger text")
    app.menu("Dark")
    app.space.setSizes([360, 900])
    width = app.space.sizes()[0]
    app.quit()
    theme().configure(appearance="system", zoom=1.0)
    app.start()
    assert (theme().zoom, theme().colours.dark) == (1.1, True) and abs(app.space.sizes()[0] - width) <= 2


def test_every_control_has_a_name_and_fits_a_small_screen(app, desk):
    desk.edit({"plan.txt": "two"})
    app.start().marked("one", "two")
    app.window.resize(1024, 640)
    app.wait(lambda: app.detail.width() < 760)
    assert (app.window.width(), app.window.height()) == (1024, 640)
    for kind in (QAbstractButton, QAbstractItemView, QLineEdit):
        for widget in app.space.findChildren(kind):
            if widget.isVisible() and widget.focusPolicy() != Qt.FocusPolicy.NoFocus:
                assert widget.accessibleName() or widget.text(), widget


def contrast(one, other):
    def luminance(colour):
        parts = [
            part / 12.92 if part <= 0.04045 else ((part + 0.055) / 1.055) ** 2.4
            for part in QColor(colour).getRgbF()
        ]
        return 0.2126 * parts[0] + 0.7152 * parts[1] + 0.0722 * parts[2] + 0.05

    return max(luminance(one), luminance(other)) / min(luminance(one), luminance(other))


@pytest.mark.parametrize("colours", [LIGHT, DARK, high_contrast(LIGHT), high_contrast(DARK)])
def test_all_text_has_enough_contrast(colours):
    named = asdict(colours)
    grounds = [value for name, value in named.items() if name.endswith("_wash")]
    grounds += [colours.surface, colours.panel, colours.hover, colours.selected]
    pairs = [
        (ink, ground) for ink in (colours.text, colours.muted, colours.accent_text) for ground in grounds
    ]
    pairs += [(lane, ground) for lane in colours.lanes for ground in (colours.surface, colours.selected)]
    pairs += [("#ffffff", tile) for tile in TILE_COLOURS.values()]
    pairs += [(ink, colours.panel) for ink in (*colours.lanes, colours.warning_text)]
    pairs += [(colours.on_primary, ground) for ground in (colours.primary, colours.primary_hover)]
    for tone in ("added", "removed", "warning", "moved"):
        pairs += [
            (named[f"{tone}_text"], named.get(f"{tone}_{ground}", colours.surface))
            for ground in ("wash", "mark", "")
        ]
    assert [pair for pair in pairs if contrast(*pair) < 4.5] == []


@linux_only
@pytest.mark.parametrize("display", [{}, {"QT_QPA_PLATFORM": "xcb"}])
def test_no_display_gets_a_plain_message(display):
    environment = {
        k: v for k, v in os.environ.items() if k not in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    }
    done = subprocess.run(
        [sys.executable, "-m", "timemachine"], env=environment | display, capture_output=True, text=True
    )
    assert (
        done.returncode == 1
        and done.stderr.startswith("The window cannot open")
        and "Traceback" not in done.stderr
    )


@posix_only
def test_the_demo_command_opens_the_sample_and_ends_cleanly(app, library):
    with subprocess.Popen(
        [sys.executable, "-m", "timemachine", "demo"], stderr=subprocess.PIPE, text=True
    ) as demo:
        try:
            (folder,) = app.wait(library.folders)
        finally:
            demo.terminate()
        assert (demo.wait(), "Traceback" in demo.stderr.read()) == (0, False)
    assert folder.history.resolve("planning v2")


def test_a_slow_list_does_not_leave_the_last_one_under_its_heading(app, desk, monkeypatch):
    desk.edit({"plan.txt": "two"}, "second")
    app.start().click_row(app.timeline, "Checkpoint, second")
    app.row(app.files, "Changed")
    go_on, view_now = threading.Event(), type(desk.folder).view_now
    monkeypatch.setattr(type(desk.folder), "view_now", lambda *given: go_on.wait(60) and view_now(*given))
    app.click_row(app.timeline, "Now")
    app.says("Looking…")
    assert not app.rows(app.files) and not app.detail.restorable()
    go_on.set()
    app.row(app.files, "notes.txt")


def test_many_changes_in_one_subfolder_are_named_after_it(app, desk):
    desk.edit({"talks/a.txt": "a", "talks/b.txt": "b", "talks/old/c.txt": "c"})
    app.start().row(app.timeline, "3 files in talks")


def test_escape_ends_a_search(app, desk, qtbot):
    field = app.start().space.timeline.search
    app.wait(lambda: field.setFocus() or field.hasFocus())
    qtbot.keyClicks(field, "notes")
    assert app.detail.page() is app.detail.search
    qtbot.keyClick(field, Qt.Key.Key_Escape)
    assert app.detail.page() is app.detail.snapshot


def test_the_sidebar_leads_to_the_second_copy_and_the_storage(app, desk):
    app.start().click("Set up…")
    app.says("There is no second copy yet.", app.dialog())
    app.dialog().reject()
    app.no_dialog()
    app.click("work")
    app.click("History uses *")
    assert "Storage" in app.dialog().windowTitle()
