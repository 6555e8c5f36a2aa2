import json
import shlex
import subprocess
import sys

from tests.support import wait_until
from timemachine.service.events import commands
from timemachine.system import places
from timemachine.system.progress import Progress

RECORD = "import sys; open(sys.argv[1], 'a').write(sys.stdin.read()); print('noise'); assert sys.argv[2] == '$HOME;*'"


def python(code, *arguments):
    join = subprocess.list2cmdline if sys.platform == "win32" else shlex.join
    return join([sys.executable, "-c", code, *map(str, arguments)])


def test_each_event_comes_as_json_with_no_shell_and_is_stored_in_no_history(
    desk, tm, cli, tmp_path, monkeypatch
):
    monkeypatch.setattr(commands, "_WAIT_SECONDS", 60)
    record = python(RECORD, tmp_path / "events", "$HOME;*")
    for key in ("on_snapshot", "on_restore"):
        assert cli("-C", tmp_path, "config", key, record).code == 0  # no protected folder is needed
    assert tm("config")["settings"]["on_restore"] == record
    desk.write({"plan.txt": "two"})
    saved = desk.folder.save_automatically(Progress(), (), everything=True)
    tm("snapshot")
    restored = tm("restore", desk.first.id)
    tm("config", "on_snapshot", "")
    desk.edit({"plan.txt": "three"})
    snapshot, restore = map(json.loads, (tmp_path / "events").read_text().splitlines())
    assert (snapshot["event"], snapshot["folder"]) == ("snapshot", str(desk.path))
    assert snapshot["snapshot"]["id"] == saved.snapshot.id
    assert (restore["event"], restore["action"]) == ("restore", "restore")
    assert {key: restore[key] for key in restored} == restored
    assert (desk.holders_of("$HOME;*"), places.log_file().exists()) == (["commands.json"], False)


def test_a_command_may_use_the_history_and_does_not_call_itself(desk, tm, monkeypatch):
    monkeypatch.setattr(commands, "_WAIT_SECONDS", 60)
    code = "import os, sys, timemachine; timemachine.open_folder(sys.argv[1]).snapshot(str(os.getpid()))"
    tm("config", "on_snapshot", python(code, desk.path))
    tm("snapshot", "--name", "mine")
    assert len(desk.folder.history.log()) == 3


def test_a_command_that_fails_is_missing_or_hangs_harms_nothing(desk, tm, monkeypatch):
    monkeypatch.setattr(commands, "_WAIT_SECONDS", 0)
    for command, patience, logged in (
        (python("raise SystemExit('its last words')"), 60, "its last words"),
        ("no-such-program", 60, "FileNotFoundError"),
        (python("import time; time.sleep(600)"), 0.1, "ended with"),
    ):
        places.log_file().write_text("")
        monkeypatch.setattr(commands, "_LONGEST_SECONDS", patience)
        tm("config", "on_snapshot", command)
        assert tm("snapshot", "--name", logged)["created"]
        wait_until(lambda logged=logged: logged in places.log_file().read_text(errors="replace"))


def test_a_setting_that_cannot_be_read_is_refused_and_stops_no_save(desk, cli, tm):
    assert cli("config", "on_restore", "two\nlines").code == 1
    (places.config_folder() / "commands.json").write_text("{")
    assert tm("snapshot", "--name", "still saved")["created"]
    assert "Delete it" in cli("config", "on_restore").err
