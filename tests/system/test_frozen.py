import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import linux_only
from timemachine.system.desktop import autostart
from timemachine.system.processes import frozen


def seen_by_a_child(users, from_the_launcher, from_the_hooks):
    """The environment of a program that a desktop build starts."""
    code = f"""
import os, subprocess, sys
from timemachine.system.processes import frozen
at_start = dict(os.environ)
os.environ.pop("VIRTUAL_ENV", None)
os.environ.update({from_the_hooks!r})
frozen.restore_environment(at_start)
subprocess.run([sys.executable, "-c", "import json, os; print(json.dumps(dict(os.environ)))"])
"""
    environment = {name: value for name, value in os.environ.items() if name != "QT_PLUGIN_PATH"}
    output = subprocess.check_output(
        [sys.executable, "-c", code], env=environment | users | from_the_launcher
    )
    return json.loads(output)


def test_programs_that_the_app_starts_get_the_users_environment():
    seen = seen_by_a_child(
        {"VIRTUAL_ENV": "mine"},
        {"_PYI_ARCHIVE_FILE": "app"},
        {"QT_PLUGIN_PATH": "bundle", "PATH": "bundle" + os.pathsep + os.environ["PATH"]},
    )
    assert seen["VIRTUAL_ENV"] == "mine" and seen["PATH"] == os.environ["PATH"]
    assert not {"QT_PLUGIN_PATH", "_PYI_ARCHIVE_FILE"} & seen.keys()


@linux_only
@pytest.mark.parametrize("own", [None, "/mine"])
def test_they_get_the_users_library_path_or_none(own):
    changed = {"LD_LIBRARY_PATH": "/bundle"} | ({"LD_LIBRARY_PATH_ORIG": own} if own else {})
    seen = seen_by_a_child({}, changed, {})
    assert seen.get("LD_LIBRARY_PATH") == own and "LD_LIBRARY_PATH_ORIG" not in seen


@pytest.mark.parametrize(
    ("system", "running", "console", "windowed"),
    [
        ("linux", "timemachine", "timemachine", "timemachine"),
        ("win32", "timemachine.exe", "timemachine.exe", "Folder Time Machine.exe"),
        ("win32", "Folder Time Machine.exe", "timemachine.exe", "Folder Time Machine.exe"),
    ],
)
def test_a_desktop_build_starts_its_own_programs(tmp_path, monkeypatch, system, running, console, windowed):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "frozen", True, raising=False)
        patch.setattr(sys, "platform", system)
        patch.setattr(sys, "executable", str(tmp_path / running))
        command, at_login = frozen.own_command(), autostart.command()
    assert command == [str(tmp_path / console)]
    assert at_login[:2] == [str(tmp_path / windowed), "--at-login"]


def test_a_program_with_no_standard_streams_ends_well():
    code = "import sys; sys.stdout = sys.stderr = None; from timemachine.__main__ import main; main()"
    project = Path(frozen.__file__).parents[3]
    assert subprocess.call([sys.executable, "-c", code, "status", "--json"], cwd=project) == 0
