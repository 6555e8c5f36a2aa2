import json
import sys

from PySide6.QtCore import Qt

from tests.agents.shells import startable_hook
from tests.agents.stand_in import Agent, make_changes, project
from timemachine.agents import hook_shells, install
from timemachine.ui.dialogs.agents import AgentsDialog
from timemachine.ui.dialogs.restore import RestoreDialog
from timemachine.ui.dialogs.second_copy.overview import SecondCopyDialog
from timemachine.ui.dialogs.storage import StorageDialog

__all__ = ["project", "startable_hook"]


def titles(app):
    return [row.split(", ")[0] for row in app.rows(app.timeline)[2:]]


def test_a_run_is_one_row_whatever_the_watcher_saved_and_its_undo_keeps_later_work(app, project):
    app.start()
    agent = Agent(project.path).prompt().about_to_write()
    project.write({"src/app.js": "half done"})
    app.row(app.timeline, "So far: 1 changed")
    make_changes(project)
    app.row(app.timeline, "So far: 1 changed, 1 added, 1 removed")
    agent.stop()
    app.click_row(app.timeline, "Run by Claude Code, 1 changed, 1 added, 1 removed")
    app.wait(lambda: titles(app) == ["Run by Claude Code", "First snapshot"])
    app.click_row(app.files, "app.js")
    app.marked("let a = 1", "broken")
    app.wait(lambda: len(app.rows(app.files)) == 3)

    app.qtbot.keyClick(app.timeline, Qt.Key.Key_Right)
    app.wait(lambda: len(titles(app)) >= 4)

    project.write({"plan.txt": "later work", "new.txt": "edited again"})
    app.click("Undo this run…")
    dialog = app.dialog(RestoreDialog)
    left = app.row(dialog.list, "new.txt")
    assert "changed again since" in app.rows(dialog.list)[left]
    app.confirm("Undo changes to 2 files")
    app.notice("Done only in part. 1 file has been changed again since")
    app.row(app.timeline, "Undid the run by Claude Code")
    texts = [project.read(path) for path in ("src/app.js", "notes.txt", "plan.txt", "new.txt")]
    assert texts == ["let a = 1\n", "my notes\n", "later work", "edited again"]


def test_an_interrupted_run_is_undone_and_a_read_only_one_never_shows(app, project):
    original = project.picture()
    Agent(project.path, "codex").prompt().about_to_write()
    Agent(project.path).prompt().about_to_write()
    app.start()
    app.wait(lambda: titles(app) == ["First snapshot"])
    make_changes(project)
    app.click_row(app.timeline, "Run by Claude Code, So far: 1 changed, 1 added, 1 removed")
    app.click("Undo this run…")
    app.confirm("Undo changes to 3 files")
    assert project.picture() == original


def test_settings_connects_and_disconnects_an_agent_and_names_a_file_that_it_cannot_read(app, desk):
    broken, claude = install.settings_file("codex"), install.settings_file("claude")
    broken.parent.mkdir()
    broken.write_text("{oops")
    app.start().menu("Settings…")
    app.click("Connect an AI agent…")
    dialog = app.dialog(AgentsDialog)
    app.says("hooks.json cannot be understood", dialog)
    app.click("Connect", dialog)
    app.says("Connected. Restart Claude Code", dialog)
    assert "PreToolUse" in json.loads(claude.read_text())["hooks"]
    app.click("Disconnect", dialog)
    app.wait(lambda: json.loads(claude.read_text()) == {})
    assert not dialog.switches["codex"].isEnabled()


def test_a_hook_that_fails_its_test_is_neither_installed_nor_shown_as_connected(
    app, desk, tmp_path, monkeypatch
):
    install.set_connected("cursor", True)
    (may_end := tmp_path / "may-end").touch()
    script = "import os, sys, time\nwhile not os.path.exists(sys.argv[1]): time.sleep(0.02)\nsys.exit('it is blocked')"
    monkeypatch.setattr(hook_shells, "shell_command", lambda *_: [sys.executable, "-c", script, str(may_end)])
    app.start().menu("Settings…")
    app.click("Connect an AI agent…")
    dialog = app.dialog(AgentsDialog)
    app.says("The hook for Cursor failed its test (it is blocked)", dialog)
    may_end.unlink()
    app.click("Connect", dialog)
    app.says("Testing the hook…", dialog)  # so the window goes on while the hook runs
    assert not any(switch.isEnabled() for switch in dialog.switches.values())
    may_end.touch()
    app.says("The hook for Claude Code failed its test (it is blocked)", dialog)
    assert (dialog.states["claude"].text(), install.settings_file("claude").exists()) == (
        "Not connected",
        False,
    )
    app.click("Disconnect", dialog)
    app.wait(lambda: dialog.states["cursor"].text() == "Not connected")
    assert install.connection("cursor") is install.Connection.NONE


def test_an_unprotected_run_is_a_notice_until_it_is_dismissed(app, desk):
    desk.folder.missed_run.set("It was busy.")
    app.start().click("Dismiss", app.notice("An AI run is not protected."))
    app.wait(lambda: not app.notices())


def test_the_ways_to_storage_and_the_second_copy(app, desk, monkeypatch):
    monkeypatch.setattr("timemachine.cleanup.space.Space.is_stuck_over_limit", True)
    app.start().click("Storage…", app.notice("The history is too large."))
    app.dialog(StorageDialog).reject()
    app.menu("Second copy…")
    app.dialog(SecondCopyDialog).reject()
    app.no_dialog()
    app.menu("Settings…")
    app.click("Second copy…", app.dialog())
    assert app.dialog(SecondCopyDialog)
