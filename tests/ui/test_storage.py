import random

from tests.second_copy.support import start_copy
from timemachine.cleanup.space import space_of
from timemachine.ui.dialogs.basic import ListDialog
from timemachine.ui.dialogs.storage import StorageDialog


def test_storage_shows_the_room_and_asks_before_a_limit_removes_anything(app, desk):
    for number in range(6):
        desk.edit({"film.mov": random.Random(number).randbytes(1_000_000)})
    app.start()
    app.menu("Storage…")
    storage = app.dialog(StorageDialog)
    assert app.row(storage.list, "film.mov, 6 versions · 6 MB") == 0
    app.says("would remove no snapshot", storage)
    app.enter(storage.fields["max_history_mb"], "4")
    app.says("for good. Checkpoints stay.")
    assert desk.folder.history.settings().max_history_mb == 0
    app.click("Keep less")
    app.says("A clean-up would remove", storage)
    assert "Current files 1 MB, Earlier versions 5 MB" in storage.bar.accessibleName()
    app.click("Show which", storage)
    assert app.dialog(ListDialog).list.values[0].path == "film.mov"
    app.click("Close", app.dialog(ListDialog))
    app.click("Clean up now", storage)
    app.says("Cleaned up", storage)
    app.wait(lambda: app.timeline.row_count() - 2 == len(desk.folder.history.log()) < 7)
    assert space_of(desk.folder.history).used < 4_000_000


def test_a_history_is_moved(app, desk, tmp_path):
    (tmp_path / "drive").mkdir()
    desk.library.close()
    app.start()
    app.menu("Storage…")
    storage = app.dialog(StorageDialog)
    app.click("Move…", storage)
    app.choose_path(tmp_path / "drive")
    app.click("Move history")
    app.says("was moved and checked", storage)
    assert desk.library.find(desk.path).registration.history.is_relative_to(tmp_path.resolve() / "drive")
    app.click("Move back", storage)
    app.wait(lambda: not storage.back_button.isVisible())
    assert desk.library.find(desk.path).registration.history.parent == desk.library.usual_home
    app.confirm("Close")
    desk.write({"plan.txt": "two"})
    app.row(app.timeline, "plan.txt, 1 word added")


def test_removing_a_file_first_shows_what_goes_and_what_stays(app, desk, tmp_path):
    (desk / "plan.txt").rename(desk / "final.txt")
    desk.save()
    (desk / "final.txt").unlink()
    desk.save()
    start_copy(desk, tmp_path / "usb")
    app.start()
    app.space.snapshot_actions.forget_file(app.space.state, "final.txt")
    dialog = app.dialog()
    app.says("other names: plan.txt", dialog)
    app.says("usb keeps it until its next refresh", dialog)
    assert not dialog.skip.isVisible()
    app.confirm("Remove for good")
    app.notice("usb keeps it until its next refresh")


def test_deleting_a_snapshot_and_a_file(app, desk):
    desk.edit({"plan.txt": "two"}, "regret")
    desk.edit({"plan.txt": "three"})
    app.start()
    app.click_row(app.timeline, "regret")
    app.menu("Delete this snapshot…")
    app.confirm("Delete snapshot")
    app.marked("one", "three")
    assert not any("regret" in words for words in app.rows(app.timeline))
    app.menu("Remove from all history…")
    app.confirm("Remove for good")
    app.notice("plan.txt itself is still in the folder, and is skipped from now on")
    app.row(app.timeline, "First snapshot, 2 files")
    assert desk.read("plan.txt") == "three"
