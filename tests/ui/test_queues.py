"""One folder's slow job or hung drive holds up no other folder, and no dialog."""

import threading

import pytest

from tests.support import Desk
from timemachine.check import check
from timemachine.history import availability
from timemachine.service.status import monitor


@pytest.fixture
def other(tmp_path, library):
    return Desk(tmp_path / "other", library, {"a.txt": "one"})


@pytest.fixture
def gate():
    gate = threading.Event()
    yield gate
    gate.set()


def begin_checkpoint(app, desk, name):
    app.space.snapshot_actions.save_checkpoint(app.session.states[desk.folder.id])
    dialog = app.dialog()
    app.enter(dialog.field, name)
    return dialog


def test_a_check_holds_up_no_checkpoint_and_can_be_stopped(app, desk, other, monkeypatch, gate):
    def endless(history, progress, **options):
        while not gate.wait(0.01):
            progress.stop_if_cancelled()

    monkeypatch.setattr(check, "check", endless)
    app.start().space.show_folder(desk.folder.id)
    app.space.check_actions.check_history(app.session.states[desk.folder.id])
    for each in (other, desk):
        begin_checkpoint(app, each, "during the check")
        app.no_dialog()
        assert each.folder.history.tip().name == "during the check"
    app.click("Stop")
    app.notice("The check did not finish.")


def test_a_hung_drive_is_not_answering_and_holds_up_nothing_else(app, desk, other, monkeypatch, gate):
    is_folder = availability._is_folder

    def hanging(path):
        if path == desk.path:
            gate.wait()
        return is_folder(path)

    app.start().space.show_folder(desk.folder.id)
    monkeypatch.setattr(monitor, "ANSWER_SECONDS", 0.5)
    monkeypatch.setattr(availability, "_is_folder", hanging)
    app.notice("work is not answering.")
    app.click("Cancel", begin_checkpoint(app, desk, "cancelled"))
    app.no_dialog()
    begin_checkpoint(app, other, "elsewhere")
    app.no_dialog()
    assert other.folder.history.tip().name == "elsewhere"
    other.write({"a.txt": "two"})
    app.wait(lambda: not other.unsaved())
    gate.set()
    app.wait(lambda: app.session.states[desk.folder.id].status.health == "protected")
    assert desk.folder.history.store.checkpoints() == []
