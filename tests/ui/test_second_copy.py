import shutil

import pytest

from tests.second_copy.servers import LOGIN, RunningServer
from tests.second_copy.support import PASSPHRASE, refresh, set_up_encrypted, start_copy, stock_key
from tests.support import Desk, picture
from timemachine.second_copy.storage.server import Server
from timemachine.ui.dialogs.second_copy.add_place import AddPlaceDialog
from timemachine.ui.dialogs.second_copy.find import FindCopiesDialog
from timemachine.ui.dialogs.second_copy.overview import SecondCopyDialog
from timemachine.ui.dialogs.second_copy.passphrase import NewPassphraseDialog, UnlockDialog
from timemachine.ui.dialogs.second_copy.recover import RecoverDialog
from timemachine.ui.dialogs.second_copy.sheet import SheetDialog


def choose(dialog, text):
    (card,) = dialog.cards.values()
    next(each for each in card.more.choices.actions() if each.text() == text).trigger()


def test_a_second_copy_is_set_up_missed_and_stopped(app, desk, tmp_path):
    (tmp_path / "usb").mkdir()
    app.start()
    app.space.folder_actions.open_second_copy(app.space.state)
    dialog = app.dialog(SecondCopyDialog)
    app.click("Choose a place…", dialog)
    adding = app.dialog(AddPlaceDialog)
    adding.encrypt.click()
    app.says("not encrypted", adding)
    app.click("Continue…", adding)
    app.choose_path(desk / "sub")
    app.says("inside the protected folder", adding)
    app.click("Continue…", adding)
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
    choose(dialog, "Stop copying…")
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
    app.click("Continue…", app.dialog(FindCopiesDialog))
    app.choose_path(tmp_path / "usb")
    dialog = app.dialog(RecoverDialog)
    app.click("Change…", dialog)
    app.choose_path(tmp_path / "new")
    app.wait(lambda: dialog.target == tmp_path.resolve() / "new/work")
    app.confirm("Recover")
    app.notice("work is recovered: 3 files and 2 snapshots")
    app.row(app.timeline, "planning v2")
    assert picture(tmp_path / "new/work") == files and added


def test_a_cloud_folder_is_offered_by_name_and_gets_every_folder_encrypted(app, desk, tmp_path, private_home):
    (private_home / "Dropbox").mkdir()
    other = Desk(tmp_path / "taxes", desk.library, {"2026.txt": "sums"})
    app.start()
    app.space.folder_actions.open_second_copy(app.session.states[desk.folder.id])
    dialog = app.dialog(SecondCopyDialog)
    app.says("Other folders with no second copy: taxes.", dialog)
    app.click("Choose a place…", dialog)
    app.click("Continue…", app.dialog(AddPlaceDialog))
    asking = app.dialog(NewPassphraseDialog)
    for first, again, said in (("short", "short", "easy to guess"), (PASSPHRASE, "other", "not the same")):
        asking.field.setText(first)
        asking.again.setText(again)
        app.click("Start copying", asking)
        app.says(said, asking)
    asking.again.setText(PASSPHRASE)
    app.click("Start copying", asking)
    sheet = app.dialog(SheetDialog)
    app.says("AGE-SECRET-KEY-1", sheet)
    app.click("Save as PDF…", sheet)
    app.choose_path(tmp_path / "sheet.pdf")
    app.click("Done", sheet)
    app.says("Up to date.", dialog)
    app.says("Encrypted · For all folders", dialog)
    assert (tmp_path / "sheet.pdf").read_bytes().startswith(b"%PDF")
    assert refresh(other).path.is_relative_to(private_home.resolve() / "Dropbox")


@pytest.mark.parametrize(
    "known",
    [Server("http://nas.example/dav", minutes=60), Server("s3://bucket/a", "http://nas.example", "home", 60)],
)
def test_signing_in_again_keeps_what_the_command_line_set_for_that_address_only(app, desk, known):
    app.start()
    dialog = AddPlaceDialog(app.window, app.session, desk.folder, [], pytest.fail)
    dialog.open()
    form, read = dialog.form, []
    form.fill_in(known)
    for field in (form.user, form.password, form.key_id, form.key):
        field.setText("anna")
    form.read(lambda place, login: read.append(place))
    (form.endpoint if known.is_s3 else form.address).setText("http://other.example")
    form.read(lambda place, login: read.append(place))
    app.says("others on the network could read", dialog)
    assert read == [known]


def test_all_folders_are_recovered_from_a_server_with_the_recovery_key(app, desk, tmp_path, private_home):
    server, other = (
        RunningServer("wsgidav", tmp_path / "served"),
        Desk(tmp_path / "taxes", desk.library, {"a": "b"}),
    )
    try:
        set_up_encrypted(desk, server.place(), LOGIN, all_folders=True)
        files = {each.path.name: refresh(each) and each.picture() for each in (desk, other)}
        desk.library.close()
        shutil.rmtree(private_home / "app")
        app.start()
        app.click("Recover from a second copy")
        finding = app.dialog(FindCopiesDialog)
        finding.form.fill_in(server.place())
        finding.form.user.setText(LOGIN.user)
        for password, said in (("", "“Password” is empty"), ("wrong", "did not accept")):
            finding.form.password.setText(password)
            app.click("Continue…", finding)
            app.says(said, finding)
        finding.form.password.setText(LOGIN.secret)
        app.click("Continue…", finding)
        unlocking = app.dialog(UnlockDialog)
        app.click("Use the recovery key", unlocking)
        unlocking.field.setText(stock_key().identity.lower())
        app.click("Unlock", unlocking)
        dialog = app.dialog(RecoverDialog)
        parent = dialog.target
        app.click("Recover 2 folders", dialog)
        app.notice("2 folders are recovered: 4 files")
        assert (
            parent.is_relative_to(private_home) and {name: picture(parent / name) for name in files} == files
        )
    finally:
        server.kill()
