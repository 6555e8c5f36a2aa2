"""Proving that the hook works, by starting it as an agent would, with an event that saves nothing."""

import json
import os
import re
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import psutil

from timemachine.agents import hook, hook_line, hook_shells
from timemachine.agents.hook_call import CHECK_EVENT, NAMES
from timemachine.errors import CannotStart
from timemachine.system import files
from timemachine.system.display import printable
from timemachine.system.language import _
from timemachine.system.processes.limits import NO_CONSOLE_FLAGS

SECONDS = 60  # a virus scanner can hold up a program's first start for long
_EVENT = json.dumps({"hook_event_name": CHECK_EVENT}).encode()
_COLOURS = re.compile(r"\x1b\[[0-9;]*m")
_LONGEST_CAUSE = 300


def check(agent: str) -> None:
    """Raises CannotStart unless the agent's way of starting the hook reaches this app and its histories."""
    command: list[str] = []
    try:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            event_file = Path(folder, "event.json")
            event_file.write_bytes(_EVENT)
            if agent == "opencode":  # its plugin uses no shell
                command = hook_line.words(agent)
            else:
                command = hook_shells.shell_command(agent, hook_line.line(agent), event_file)
            done = _run(command, folder)
    except subprocess.TimeoutExpired as error:
        raise _failure(agent, _("it did not answer in time")) from error
    except OSError as error:
        raise _failure(agent, ": ".join([*command[:1], files.explain(error)])) from error
    if done.returncode or hook.receipt() not in done.stdout:
        raise _failure(agent, _cause(done))


def _run(command: list[str], folder: str) -> subprocess.CompletedProcess[bytes]:
    # An agent is started without our variables.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("TIMEMACHINE_")}
    pipe = subprocess.PIPE
    with subprocess.Popen(
        command,
        stdin=pipe,
        stdout=pipe,
        stderr=pipe,
        cwd=folder,
        env=environment,
        creationflags=NO_CONSOLE_FLAGS,
    ) as child:
        try:
            output, errors = child.communicate(_EVENT, SECONDS)
        except BaseException:
            _kill_with_descendants(child.pid)
            raise
    return subprocess.CompletedProcess(command, child.returncode, output, errors)


def _kill_with_descendants(pid: int) -> None:
    with suppress(psutil.Error):
        shell = psutil.Process(pid)
        for process in (*shell.children(recursive=True), shell):
            with suppress(psutil.Error):
                process.kill()


def _cause(done: subprocess.CompletedProcess[bytes]) -> str:
    said = _COLOURS.sub("", done.stderr.decode(errors="replace")).strip()
    if "Traceback (most recent call last)" in said:
        said = said.splitlines()[-1]
    if said:
        return " ".join(said.split())[:_LONGEST_CAUSE]
    if done.returncode:
        return _("it ended with code {code}").format(code=done.returncode)
    return _("it did not reach this app’s histories")


def _failure(agent: str, cause: str) -> CannotStart:
    message = _(
        "The hook for {name} failed its test ({cause}), so it would save no runs. The agent’s settings were "
        "not changed. Check that no security software blocks {program}, or install this app again, then connect again."
    )
    program = printable(hook_line.words(agent)[0])
    return CannotStart(message.format(name=NAMES[agent], cause=printable(cause), program=program))
