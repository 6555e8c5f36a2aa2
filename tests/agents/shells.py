"""Real shells to run hooks in, and stand-ins for what a test machine lacks."""

import shlex
import shutil
import subprocess
import sys
from functools import cache

import pytest

from tests.support import posix_only
from timemachine.agents import hook_shells
from timemachine.system.processes.frozen import import_path

AWKWARD = "Zoë O'Neil & Co $HOME (1)"
needs_scripts = pytest.mark.skipif(*posix_only.args, reason="needs executable Unix shell scripts")


@cache
def powershell():
    """None if there is none. Wine has a program of that name, which does nothing."""
    for program in filter(None, map(shutil.which, ("pwsh", "powershell"))):
        if b"42" in subprocess.run([program, "-NoProfile", "-Command", "6 * 7"], capture_output=True).stdout:
            return program
    return None


@pytest.fixture(autouse=True)
def startable_hook(monkeypatch):
    """Has a hook import this checkout from any directory. On a Windows without PowerShell, cmd stands in."""
    monkeypatch.setenv("PYTHONPATH", import_path())
    if sys.platform == "win32" and not powershell():
        by_cmd = [
            sys.executable,
            "-c",
            "import subprocess, sys; sys.exit(subprocess.call(sys.argv[1], shell=True))",
        ]
        monkeypatch.setattr(hook_shells, "shell_command", lambda agent, line, event_file: [*by_cmd, line])


def install_desktop_build(monkeypatch, folder, script=None):
    """Makes the app take itself for a desktop build in `folder`, whose program is a Unix shell script."""
    program = folder / "timemachine"
    folder.mkdir(parents=True, exist_ok=True)
    script = script or f'exec {shlex.quote(sys.executable)} -P -m timemachine "$@"'
    program.write_text(f"#!/bin/sh\n{script}\n", encoding="utf-8")
    program.chmod(0o755)
    monkeypatch.setattr(sys, "frozen", True, raising=False)
    monkeypatch.setattr(sys, "executable", str(program))
    return program
