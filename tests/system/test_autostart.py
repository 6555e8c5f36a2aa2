import plistlib
import shlex
import sys

import pytest

from tests.support import linux_only
from timemachine.errors import StorageFailed
from timemachine.system.desktop import autostart


def test_it_is_turned_on_and_off():
    found = []
    for enabled in (False, True, True, False):
        autostart.set_enabled(enabled)
        found.append(autostart.is_enabled())
    assert found == [False, True, True, False]


def test_an_entry_for_an_app_that_has_moved_does_not_count(monkeypatch):
    autostart.set_enabled(True)
    monkeypatch.setattr(sys, "executable", "/elsewhere/python")
    assert not autostart.is_enabled()
    autostart.set_enabled(False)


@linux_only
def test_the_desktop_entry_quotes_its_arguments_and_obeys_the_desktop(private_home, monkeypatch):
    monkeypatch.setenv("TIMEMACHINE_HOME", '/my "100%" \\data')
    autostart.set_enabled(True)
    entry = private_home / ".config/autostart/timemachine.desktop"
    value = entry.read_text().partition("\nExec=")[2].splitlines()[0]
    assert shlex.split(value.replace("\\\\", "\\").replace("%%", "%"))[-2:] == [
        "--at-login",
        '/my "100%" \\data',
    ]
    assert f"TryExec={sys.executable}" in entry.read_text().splitlines()
    entry.write_text(entry.read_text() + "Hidden=true\n")
    assert not autostart.is_enabled()


def test_the_launch_agent_runs_at_load(private_home):
    agent = autostart.LaunchAgent()
    agent.write(["/Applications/R&D <x>/app", "--at-login"])
    (file,) = (private_home / "Library/LaunchAgents").iterdir()
    stored = plistlib.loads(file.read_bytes())
    assert stored["RunAtLoad"] and agent.starts(["/Applications/R&D <x>/app", "--at-login"])
    file.write_text("<?xml")
    assert not agent.starts(stored["ProgramArguments"])


@linux_only
def test_a_failure_names_the_next_step(private_home):
    (private_home / ".config").write_text("a file")
    with pytest.raises(StorageFailed, match="system’s own settings"):
        autostart.set_enabled(True)
