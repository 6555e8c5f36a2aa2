"""A stand-in for an AI agent: what it does to a folder, and what each real agent would send to a hook."""

import io
import json
import sys
from contextlib import redirect_stdout
from unittest.mock import patch

import pytest

from tests.support import Desk, listed
from timemachine.agents import hook
from timemachine.service import runs
from timemachine.system.progress import Progress

FILES = {"src/app.js": "let a = 1\n", "notes.txt": "my notes\n", "plan.txt": "my plan\n"}
CHANGES = {"src/app.js": "changed", "notes.txt": "removed", "new.txt": "added"}
SCRIPT = "import os; open('src/app.js', 'w').write('broken'); os.remove('notes.txt'); open('new.txt', 'w').write('new')"
_EVENTS = {
    "claude": ("UserPromptSubmit", "PreToolUse", "Stop", "Read", "Bash"),
    "codex": ("UserPromptSubmit", "PreToolUse", "Stop", "view_image", "apply_patch"),
    "gemini": ("BeforeAgent", "BeforeTool", "AfterAgent", "read_file", "run_shell_command"),
    "cursor": ("beforeSubmitPrompt", None, "stop", None, None),
    "opencode": ("UserPromptSubmit", "PreToolUse", "Stop", "read", "bash"),
}


@pytest.fixture
def project(tmp_path, library):
    return Desk(tmp_path / "project", library, FILES)


def make_changes(desk):
    desk.write({"src/app.js": "broken", "new.txt": "new"})
    (desk / "notes.txt").unlink()


def kinds(desk):
    """Oldest first."""
    return [each.kind.value for each in reversed(desk.folder.history.log())]


def changes_of_runs(desk):
    return [
        listed(desk.folder.history.changes_made_by(each))
        for each in reversed(desk.folder.history.log())
        if each.ended_run
    ]


def undo_run(desk, snapshot=None):
    return desk.perform(runs.undo_request(desk.folder, snapshot, Progress()))


def call_hook(data, *arguments):
    """In this process, for speed. Gives what it printed."""
    output = io.TextIOWrapper(io.BytesIO())
    with patch.object(sys, "stdin", io.TextIOWrapper(io.BytesIO(data))), redirect_stdout(output):
        assert hook.main(list(arguments)) == 0
    return output.buffer.getvalue()


class Agent:
    def __init__(self, folder, name="claude", session="one", send=None):
        self._folder, self._name, self._session = str(folder), name, session
        self._send = send or (lambda event, data: call_hook(data, name))
        self.answers = []

    def prompt(self):
        self.tell(_EVENTS[self._name][0], prompt="Tidy up")
        return self

    def read(self):
        self.tell(_EVENTS[self._name][1], tool_name=_EVENTS[self._name][3], tool_input={})
        return self

    def about_to_write(self, **tool_input):
        self.tell(_EVENTS[self._name][1], tool_name=_EVENTS[self._name][4], tool_input=tool_input)
        return self

    def stop(self):
        self.tell(_EVENTS[self._name][2])

    def tell(self, event, **more):
        if self._name == "cursor":
            common = {"conversation_id": self._session, "workspace_roots": [self._folder]}
        else:
            common = {"session_id": self._session, "cwd": self._folder}
        if event:
            self.answers.append(
                self._send(event, json.dumps({"hook_event_name": event} | common | more).encode())
            )
