import shutil

from tests.second_copy.support import start_copy
from tests.support import picture
from timemachine.ui.dialogs.recover import RecoverDialog
from timemachine.ui.dialogs.second_copy import SecondCopyDialog


def test_a_second_copy_is_set_up_missed_and_stopped(app, desk, tmp_path):
    (tmp_path / "usb").mkdir()
    app.start()
    app.space.folder_actions.open_second_copy(app.space.state)
    dialog = app.dialog(SecondCopyDialog)
    app.says("not encrypted", dialog)
    app.click("Choose a place…", dialog)
    app.choose_path(desk / "sub")
    app.says("inside the protected folder", dialog)
    app.click("Choose a place…", dialog)
    app.choose_path(tmp_path / "usb")
    app.says("Up to date.", dialog)
    app.click("Close", dialog)
    app.says("Second copy on the same drive")
    app.click("Details")
    dialog = app.dialog(SecondCopyDialog)
    app.says("will not survive the loss of that drive", dialog)
    (tmp_path / "usb").rename(tmp_path / "away")
    desk.edit({"plan.txt": "two"})
    app.click("Refresh now", dialog)
    app.says("Newer changes are not in it yet. Connect its drive", dialog)
    assert not (tmp_path / "usb").exists()
    app.click("Stop copying…", dialog)
    app.click("Stop copying")
    app.says("There is no second copy yet.", dialog)


def test_the_welcome_screen_recovers_a_folder_with_the_first_computer_gone(app, desk, tmp_path, private_home):
    desk.edit({"plan.txt": "two"}, "planning v2")
    start_copy(desk, tmp_path / "usb")
    files = desk.picture()
    desk.library.close()
    for gone in (desk.path, private_home / "app"):
        shutil.rmtree(gone)
    (tmp_path / "new").mkdir()
    app.start()
    added = []
    app.window.add_folder_actions.added.connect(lambda: added.append("Start at login is offered on this"))
    app.click("Recover from a second copy")
    app.choose_path(tmp_path / "usb")
    dialog = app.dialog(RecoverDialog)
    app.click("Change…", dialog)
    app.choose_path(tmp_path / "new")
    app.wait(lambda: dialog.target == tmp_path.resolve() / "new/work")
    app.confirm("Recover")
    app.notice("work is recovered: 3 files and 2 snapshots")
    app.row(app.timeline, "planning v2")
    assert picture(tmp_path / "new/work") == files and added
