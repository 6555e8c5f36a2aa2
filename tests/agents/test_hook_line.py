import json
import os
import shutil
import subprocess
import sys

import pytest

from tests.agents.shells import AWKWARD, install_desktop_build, needs_scripts, powershell
from tests.agents.stand_in import CHANGES, Agent, call_hook, changes_of_runs, make_changes
from tests.agents.test_install import commands, put
from tests.support import Desk, write
from timemachine.agents import hook_call, hook_line, hook_shells
from timemachine.agents.install import Connection, connection, set_connected, settings_file

PLAIN_TO_CMD = ["Folder Time Machine", "O'Neil", "R&D", "Zoë", "a(1);b,c#d@e{f}", "it’s – here"]
NAMES = [*PLAIN_TO_CMD, "$HOME", "a`b$", "„a“ ”", AWKWARD]


def test_no_path_makes_a_windows_line_start_with_a_quote_or_an_operator():
    def spelled(program):
        return hook_line.for_windows([program, "hook", "claude"]).removesuffix(" hook claude")

    assert spelled(r"C:\Zoë\timemachine.exe") == "C:/Zoë/timemachine.exe"
    assert spelled(r"C:\Program Files\timemachine.exe") == 'C:/"Program Files/timemachine.exe"'
    assert spelled(r"\\nas\apps$\O'Neil\timemachine.exe") == """//nas/"apps"'$'"/O'Neil/timemachine.exe\""""


@pytest.mark.parametrize("name", NAMES)
def test_a_windows_line_is_recognised_by_any_installation(name):
    command = [rf"C:\{name}\timemachine.exe", "hook", "codex", "--home", rf"D:\{name}"]
    assert hook_line.is_ours("codex", hook_line.for_windows(command))
    assert not hook_line.is_ours("codex", hook_line.for_windows(command) + " && mine")


@pytest.mark.parametrize("shell", ["bash", "powershell", "cmd"])
def test_a_windows_line_means_the_same_in_every_shell(shell, tmp_path):
    is_windows = sys.platform == "win32"
    program = {
        "bash": hook_shells._git_bash() if is_windows else shutil.which("bash"),
        "powershell": powershell(),
        "cmd": is_windows,
    }[shell]
    if not program:
        pytest.skip(f"needs {shell}")
    folders = [tmp_path / name for name in (PLAIN_TO_CMD if shell == "cmd" else NAMES)]
    show = tmp_path / "show.py"
    show.write_text("import json, sys; print(json.dumps(sys.argv[1:]))")
    lines = []
    for folder in folders:
        folder.mkdir()
        if is_windows:
            python = shutil.copy(sys._base_executable, folder)
        else:
            (python := folder / "python").symlink_to(sys.executable)
        lines.append(hook_line.for_windows([str(python), str(show), "--home", str(folder)]))
    # A copy of python.exe finds its libraries by these.
    home = {"PYTHONHOME": sys.base_prefix, "PATH": f"{sys.base_prefix};{os.environ['PATH']}"}
    options = {"env": os.environ | (home if is_windows else {}), "capture_output": True, "check": True}
    if shell == "cmd":
        printed = [subprocess.run(line, shell=True, **options).stdout for line in lines]
    else:
        flags = ["-c"] if shell == "bash" else ["-NoProfile", "-Command"]
        printed = subprocess.run([program, *flags, "; ".join(lines)], **options).stdout.splitlines()
    assert list(map(json.loads, printed)) == [["--home", folder.as_posix()] for folder in folders]


@needs_scripts
@pytest.mark.parametrize("agent", ["claude", "codex", "gemini", "cursor"])
def test_a_run_is_saved_through_powershell_as_each_agent_starts_it(agent, library, tmp_path, monkeypatch):
    if not powershell():
        pytest.skip("needs PowerShell")
    project = Desk(tmp_path / "Thèse", library, {"src/app.js": "a", "notes.txt": "b"})
    monkeypatch.setattr(hook_shells, "_powershell", lambda agent: powershell())
    program = install_desktop_build(monkeypatch, tmp_path / AWKWARD)
    line, event_file = hook_line.for_windows(hook_line.words(agent)), program.with_name("event.json")

    def send(event, data):
        event_file.write_bytes(data := json.dumps(json.loads(data), ensure_ascii=False).encode())
        command = hook_shells.on_windows(agent, line, event_file)
        return subprocess.run(command, input=data, capture_output=True, check=True).stdout

    stand_in = Agent(project.path, agent, send=send).prompt().about_to_write()
    make_changes(project)
    stand_in.stop()
    assert changes_of_runs(project) == [CHANGES]
    assert set(stand_in.answers) == {hook_call.answer(agent)}


@pytest.mark.parametrize("read_as", ["cp1252", "utf-8"])
def test_accents_from_cursor_survive_either_powershell(read_as, library, tmp_path, monkeypatch):
    def send(event, data):
        read = json.dumps(json.loads(data), ensure_ascii=False).encode().decode(read_as)
        call_hook(f"{read}\r\n".encode("utf-8-sig"), "cursor")

    monkeypatch.setattr(hook_call, "_WINDOWS_CODE_PAGE", "cp1252")
    project = Desk(tmp_path / "Thèse größer", library, {"src/app.js": "a", "notes.txt": "b"})
    agent = Agent(project.path, "cursor", send=send).prompt()
    make_changes(project)
    agent.stop()
    assert changes_of_runs(project) == [CHANGES]


def test_on_windows_only_claude_code_uses_bash_and_only_gits(tmp_path, monkeypatch):
    def shells():
        agents = ("claude", "codex", "gemini", "cursor")
        return [os.path.basename(hook_shells.on_windows(each, "line", tmp_path)[0]) for each in agents]

    write(tmp_path, {"system/bash.exe": "", "system/powershell.exe": "", "here/pwsh.exe": ""})
    monkeypatch.chdir(tmp_path / "here")
    monkeypatch.setenv("PATH", os.pathsep.join([".", str(tmp_path / "system"), str(tmp_path / "Git/cmd")]))
    monkeypatch.setenv("PROGRAMFILES", str(tmp_path / "none"))
    monkeypatch.delenv("CLAUDE_CODE_GIT_BASH_PATH", raising=False)
    assert shells() == ["powershell.exe"] * 4
    write(tmp_path, {"Git/cmd/git.exe": "", "Git/bin/bash.exe": "", "system/pwsh.exe": ""})
    assert shells() == ["bash.exe", "pwsh.exe", "powershell.exe", "pwsh.exe"]


@pytest.mark.parametrize(
    ("agent", "event", "old"),
    [
        ("claude", "Stop", '"C:/Users/O\'Neil/Folder Time Machine/timemachine.exe" hook claude'),
        ("codex", "Stop", '& "C:/a $b/python.exe" -P -m timemachine hook codex --home "D:/R&D"'),
        ("cursor", "stop", '& "C:/Program Files/Folder Time Machine/timemachine.exe" hook cursor'),
    ],
)
def test_an_earlier_builds_line_is_outdated_and_is_replaced_or_removed(agent, event, old):
    entry = {"command": old} if agent == "cursor" else {"hooks": [{"type": "command", "command": old}]}
    put(agent, settings := json.dumps({"hooks": {event: [entry]}}))
    assert connection(agent) is Connection.OUTDATED
    assert set_connected(agent, True)
    assert commands(agent, event) == [hook_line.line(agent)]
    put(agent, settings)
    assert set_connected(agent, False)
    assert "timemachine" not in settings_file(agent).read_text()
