import os
import shlex
import sys
import time

import psutil
import pytest

from tests.agents.shells import AWKWARD, install_desktop_build, needs_scripts
from tests.agents.stand_in import kinds
from tests.agents.test_install import THEIRS, put
from tests.support import write
from timemachine.agents import hook_check, hook_line, hook_shells
from timemachine.agents.hook_call import NAMES
from timemachine.agents.install import settings_file
from timemachine.system import places


def refusal(cli, agent="claude"):
    answer = cli("connect", agent, "--json")
    assert (answer.code, answer.json["error"]["kind"]) == (1, "cannot-start")
    assert "connect again" in answer.json["error"]["message"]
    return answer.json["error"]["message"]


@pytest.mark.parametrize("agent", NAMES)
def test_the_test_starts_no_run_and_leaves_no_sign_of_life(agent, project, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(project.path))  # so it runs inside a protected folder
    before = project.picture(), sorted(places.data_folder().rglob("*"))
    hook_check.check(agent)
    assert (project.picture(), sorted(places.data_folder().rglob("*"))) == before
    assert kinds(project) == ["manual"]


@needs_scripts
@pytest.mark.parametrize("agent", NAMES)
def test_awkward_paths_pass(agent, cli, tmp_path, monkeypatch):
    install_desktop_build(monkeypatch, tmp_path / AWKWARD)
    monkeypatch.setenv("TIMEMACHINE_HOME", str(tmp_path / AWKWARD / "home"))
    assert cli("connect", agent, "--json").json["connected"]


@needs_scripts
@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("echo 'blocked by policy' >&2; exit 2", "blocked by policy"),
        ("exit 3", "it ended with code 3"),
        ("cat", "did not reach"),
        (f'{shlex.quote(sys.executable)} -m timemachine "$@"; exit 2', "it ended with code 2"),
    ],
)
def test_a_hook_that_fails_is_not_installed(script, cause, cli, tmp_path, monkeypatch):
    install_desktop_build(monkeypatch, tmp_path, script)
    file = put("claude", THEIRS)
    assert cause in refusal(cli)
    assert cause in refusal(cli, "opencode")
    assert (file.read_bytes(), settings_file("opencode").parent.exists()) == (THEIRS.encode(), False)


def test_a_hook_that_would_look_at_other_histories_fails(cli, tmp_path, monkeypatch):
    words = hook_line.words("claude")
    monkeypatch.setattr(hook_line, "words", lambda agent: [*words[:-1], str(tmp_path)])
    assert "did not reach" in refusal(cli)


def test_a_missing_shell_is_named(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(hook_shells, "shell_command", lambda *_: [str(tmp_path / "no-shell")])
    assert "no-shell" in refusal(cli)


def test_a_hook_that_stopped_working_is_not_called_connected_but_can_be_removed(cli, tmp_path, monkeypatch):
    assert cli("connect", "claude").code == 0
    before = settings_file("claude").read_bytes()
    write(tmp_path, {"zstandard.py": "raise ImportError('a library is damaged')"})
    monkeypatch.setenv("PYTHONPATH", f"{tmp_path}{os.pathsep}{os.environ['PYTHONPATH']}")
    assert "a library is damaged" in refusal(cli)
    assert settings_file("claude").read_bytes() == before
    assert cli("connect", "claude", "--remove", "--json").json["changed"]


@needs_scripts
def test_a_hook_that_hangs_is_ended_with_what_it_started(cli, tmp_path, monkeypatch):
    def is_alive(pid):
        try:
            return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    install_desktop_build(
        monkeypatch, tmp_path, f"sleep 60 & echo $! > {shlex.quote(str(tmp_path))}/pid; wait"
    )
    monkeypatch.setattr(hook_check, "SECONDS", 2)
    assert "did not answer in time" in refusal(cli)
    deadline = time.monotonic() + 10
    while is_alive(int((tmp_path / "pid").read_text())):
        assert time.monotonic() < deadline
        time.sleep(0.05)
