import shutil
import subprocess

import pytest
from PySide6.QtWidgets import QFileDialog

from tests.support import PROGRAM, Desk, posix_only, wait_until, write
from timemachine.errors import StorageFailed
from timemachine.history import saving
from timemachine.service.jobs import Queue
from timemachine.service.status.alerts import Alert, AlertKind
from timemachine.service.status.status import status_of
from timemachine.service.watching import pause
from timemachine.system import files, places
from timemachine.system.desktop import autostart, notifications
from timemachine.system.desktop.file_manager import menu
from timemachine.system.locks import Lock, is_locked
from timemachine.ui.app.lifecycle import Lifecycle
from timemachine.ui.app.single_instance import NoAnswer, SingleInstance, StartRequest
from timemachine.ui.app.tray import Tray

MANY = {f"docs/{number}.txt": str(number) for number in range(30)}


@pytest.fixture
def start(app, monkeypatch):
    """The window with its tray. The desktop is stood in for: `app.told` has the notifications."""
    app.told, app.has_ended = [], False
    monkeypatch.setattr(
        Tray, "showMessage", lambda tray, title, text, *rest: app.told.append(f"{title} {text}")
    )
    monkeypatch.setattr(
        notifications, "notify", lambda title, text: app.told.append(f"{title} {text}") or True
    )

    def start(tray=True):
        monkeypatch.setattr(Tray, "is_available", lambda _tray: tray)
        app.lifecycle = Lifecycle(app.start().window)
        app.lifecycle.finished.connect(lambda: setattr(app, "has_ended", True))

    return start


def tray_entry(app, text):
    def find():
        actions = app.lifecycle.tray.menu.actions()
        return next((each for each in actions if text in each.text().replace("&", "")), None)

    return app.wait(find)


def told_after_another_check(app):
    with app.qtbot.waitSignal(app.lifecycle.notifier.checked, timeout=30_000):
        app.lifecycle.notifier.check()
    app.wait(lambda: not app.session.jobs.is_busy(Queue.READ))
    return app.told


def test_closing_keeps_protecting_from_the_tray(app, start, desk):
    start()
    for _time in range(2):
        assert app.window.close() and not app.has_ended
        tray_entry(app, "Open").trigger()
        assert app.window.isVisible()
    assert len(app.told) == 1 and "still running" in app.told[0]
    app.window.close()
    desk.write({"plan.txt": "two"})
    app.wait(lambda: desk.folder.history.tip() != desk.first)
    tray_entry(app, "work: Saved just now")
    tray_entry(app, "Checked today")
    tray_entry(app, "Save checkpoint").trigger()
    app.enter(app.dialog().field, "from the tray")
    app.row(app.timeline, "Checkpoint, from the tray")
    tray_entry(app, "Quit").trigger()
    app.confirm("Quit")
    assert app.has_ended


def test_quitting_says_once_that_protection_stops(app, start, desk):
    start()
    app.menu("Quit")
    app.says("Nothing is saved until", app.dialog())
    app.confirm("Cancel")
    assert not app.has_ended
    app.menu("Quit")
    app.confirm("Quit")
    app.quit()
    app.has_ended = False
    start()
    app.menu("Quit")
    assert app.has_ended


def test_the_right_click_entry_is_offered_once_and_can_be_removed(app, start, desk):
    start()
    app.lifecycle.handle_start(StartRequest.WINDOW)
    app.click("Add it", app.notice("with a right-click?"))
    app.notice("is in the right-click menu")
    assert menu.is_enabled()
    app.menu("Add to the right-click menu")
    app.notice("no longer in the right-click menu")
    assert not menu.is_enabled()
    app.quit()
    start()
    app.lifecycle.handle_start(StartRequest.WINDOW)
    app.wait(lambda: not app.session.jobs.is_busy(Queue.READ))
    assert app.notices() == []


def test_show_reaches_the_open_window_with_a_files_history(app, start, desk):
    name = "sub/100% Ann's café.txt"
    for text in ("one", "two"):
        desk.edit({name: text})
    desk.edit({"plan.txt": "newer"})
    start()
    instance = SingleInstance()
    assert instance.claim(StartRequest.WINDOW)
    try:
        instance.start_requested.connect(app.lifecycle.handle_start)
        app.window.close()
        with subprocess.Popen([*PROGRAM, "show", name.removeprefix("sub/")], cwd=desk / "sub") as second:
            app.says("version 2 of 2")
        assert second.returncode == 0 and app.window.isVisible()
        app.marked("one", "two")
    finally:
        instance.release()


def test_with_no_tray_closing_explains_itself_once(app, start, desk):
    start(tray=False)
    assert not app.window.close()
    app.says("no tray", app.dialog())
    app.confirm("Keep protecting")
    app.wait(lambda: not app.window.isVisible())
    app.lifecycle.handle_start(StartRequest.WINDOW)
    assert app.window.isVisible() and app.window.close() and not app.has_ended


def test_with_no_tray_one_can_quit_instead(app, start, desk):
    start(tray=False)
    app.window.close()
    app.click("Quit and stop saving", app.dialog())
    assert app.has_ended


def test_with_nothing_to_protect_closing_quits(app, start):
    start()
    assert app.window.close() and app.has_ended


def test_a_pause_shows_everywhere_and_resuming_catches_up(app, start, desk):
    start()
    tray_entry(app, "Pause for an hour").trigger()
    app.row(app.space.sidebar.folders, "Paused until")
    tray_entry(app, "work: Paused until")
    tray_entry(app, "Resume saving")
    assert (status_of(desk.folder).health, app.lifecycle.tray.badge) == ("paused", "pause")
    desk.write({"plan.txt": "two"})
    app.click("Resume", app.notice("Saving is paused"))
    app.wait(lambda: not pause.paused_until() and not desk.unsaved())


def test_start_at_login_is_offered_with_the_first_folder(app, start, tmp_path):
    write(tmp_path / "work", {"a.txt": "a"})
    start()
    app.drop(tmp_path / "work")
    offer = app.notice("Keep protecting after a restart?")
    assert not autostart.is_enabled()
    app.click("Start at login", offer)
    app.notice("now starts when you log in")
    assert autostart.is_enabled()
    app.menu("Start at login")
    app.notice("no longer starts at login")
    assert not autostart.is_enabled()


def test_an_alarm_is_announced_and_reviewed(app, start, desk):
    desk.edit(MANY)
    wanted = desk.picture()
    start()
    shutil.rmtree(desk / "docs")
    notice = app.notice("30 files were deleted at")
    tray_entry(app, "work: Many files changed")
    assert app.lifecycle.tray.badge == "!"
    app.click("Review", notice)
    app.row(app.dialog().list, "Will be brought back, 7.txt")
    app.confirm("Undo changes to 30 files")
    app.row(app.space.sidebar.folders, "Saved just now")
    assert desk.picture() == wanted and len(told_after_another_check(app)) == 1
    assert app.told[0].endswith("The snapshot from just before is being kept.")


def test_that_was_me_and_a_quiet_move(app, start, desk):
    desk.edit(MANY)
    desk.edit(dict.fromkeys(MANY, "converted"))
    start()
    app.click("That was me", app.notice("30 files were rewritten"))
    app.wait(lambda: app.notices() == [])
    (desk / "docs").rename(desk / "papers")
    app.notice("30 files were moved or renamed")
    assert len(told_after_another_check(app)) == 1 and desk.alerts() == []


def test_an_emptied_folder_is_brought_back_from_before_the_deletions(app, start, desk):
    wanted = desk.picture()
    for names in (["plan.txt"], ["notes.txt", "sub/deep.txt"]):
        for name in names:
            (desk / name).unlink()
        desk.save()
    start()
    notice = app.notice("work was emptied")
    app.button("Find folder…", notice)
    app.click("Bring it back…", notice)
    app.confirm("Restore 3 files")
    app.row(app.space.sidebar.folders, "Saved just now")
    assert desk.picture() == wanted


@pytest.mark.parametrize("tray", [True, False])
def test_a_moved_folder_gets_a_lasting_notice_and_keeps_its_history(app, start, desk, tmp_path, tray):
    """Hazard 17."""
    start(tray)
    desk.path.rename(tmp_path / "moved")
    notice = app.notice("work was moved or deleted")
    assert list(notice.buttons) == ["Find folder…", "Bring it back…"] and not notice.notice.closable
    assert app.wait(lambda: app.told) == ["work was moved or deleted. Its history is safe."]
    app.click("Find folder…", notice)
    app.choose_path(tmp_path / "moved")
    tray_entry(app, "moved: Saved")
    assert app.space.state.folder.history.log() == [desk.first]


def test_failing_saves_show_from_the_first_and_are_announced_once(app, start, desk, monkeypatch):
    """Hazard 19. Each failure has other words, and a restart falls between them."""
    failures = []

    def fail(*arguments, **options):
        failures.append(arguments)
        raise StorageFailed(f"Failure {len(failures)}.")

    monkeypatch.setattr(saving, "save", fail)
    for first in (1, 7):
        start()
        app.notice(f"Failure {first}.")
        tray_entry(app, "work: Saving failed")
        assert desk.alerts() == ["save-failed"]
        for number in range(first + 1, first + 6):
            app.click("Try again")
            app.notice(f"Failure {number}.")
        assert len(told_after_another_check(app)) == 1 and "not being saved" in app.told[0]
        app.lifecycle.quit()
        app.quit()


def test_a_cloud_only_file_is_explained_and_restored_as_a_copy(app, start, library, tmp_path, monkeypatch):
    """Hazard 15."""
    desk = Desk(tmp_path / "OneDrive/work", library, {"plan.txt": "one"})
    desk.edit({"plan.txt": "two"})
    inode, open_shared, downloads = (desk / "plan.txt").stat().st_ino, files.open_shared, []

    def watched(path):
        downloads.extend([path] if str(path).endswith("plan.txt") else [])
        return open_shared(path)

    monkeypatch.setattr(files, "is_cloud_only", lambda status: status.st_ino == inode)
    monkeypatch.setattr(files, "open_shared", watched)
    start()
    assert "Always keep on this device" in app.notice("1 file is only in the cloud").accessibleName()
    app.marked("one", "two")
    app.click("Restore this version")
    app.click("Save a copy…", app.dialog())
    app.dialog(QFileDialog)
    app.choose_path(tmp_path / "copy.txt")
    app.notice("Saved a copy")
    assert (tmp_path / "copy.txt").read_text() == "one" and desk.read("plan.txt") == "two"
    assert desk.copy_of(desk.folder.history.tip())["plan.txt"][2] == b"two"
    assert downloads == [] and len(told_after_another_check(app)) == 1


def test_the_tray_leads_to_what_is_not_protected(app, start, desk):
    desk.configure(max_file_mb=1)
    desk.write({"film.mov": b"x" * 1_100_000})
    start()
    tray_entry(app, "work: 1 file not protected")
    tray_entry(app, "Show what is not protected").trigger()
    app.row(app.dialog().list, "larger than the size limit")
    desk.write({"other.mov": b"x" * 1_100_000})
    tray_entry(app, "work: 2 files not protected")
    assert len(told_after_another_check(app)) == 2


def test_an_unplugged_drive_is_asked_for_and_caught_up_with(app, start, desk, tmp_path, monkeypatch):
    away = tmp_path / "away"
    volume_id = files.volume_id
    monkeypatch.setattr(files, "volume_id", lambda path: volume_id(path) + away.exists())
    start()
    desk.path.rename(away)
    app.notice("Connect the drive")
    tray_entry(app, "work: Connect the drive")
    (away / "plan.txt").write_text("edited elsewhere")
    away.rename(desk.path)
    app.wait(lambda: desk.folder.history.tip() != desk.first)
    assert desk.unsaved() == {} and len(desk.folder.history.log()) == 2


def test_every_kind_of_alert_has_a_title_and_words(app, start, desk):
    start()
    for kind in AlertKind:
        notice = app.space.alert_notices.of_alert(app.space.state, Alert(kind, "The cause."))
        assert notice.title and notice.text, kind


def test_a_second_start_raises_the_first_and_demo_opens_the_sample_there(app, start, desk):
    start()
    first = SingleInstance()
    assert first.claim(StartRequest.WINDOW)
    first.start_requested.connect(app.lifecycle.handle_start)
    try:
        for arguments, is_shown in ((["--at-login"], False), ([], True), (["demo"], True)):
            app.window.close()
            with subprocess.Popen([*PROGRAM, *arguments]) as second:
                app.wait(lambda: second.poll() is not None)
            assert (second.returncode, app.window.isVisible()) == (0, is_shown)
        app.row(app.timeline, "planning v2")
    finally:
        first.release()


def test_the_lock_decides_who_is_first_and_not_the_socket(qapp):
    with Lock(places.make_private(places.data_folder()) / "window.lock"), pytest.raises(NoAnswer):
        SingleInstance().claim(StartRequest.WINDOW, timeout=0)


@posix_only
def test_the_login_command_protects_even_after_a_crash(desk, monkeypatch):
    command, lock = autostart.command(), places.data_folder() / "window.lock"
    for text in ("before the crash", "after it"):
        desk.write({"plan.txt": text})
        with monkeypatch.context() as patch:
            patch.delenv("TIMEMACHINE_HOME")
            process = subprocess.Popen(command)
        with process:
            try:
                wait_until(lambda: not desk.unsaved())
                assert is_locked(lock)
            finally:
                process.kill() if "before" in text else process.terminate()
    assert process.returncode == 0
