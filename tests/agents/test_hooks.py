import json
import os
import subprocess
import sys
import threading
import time

import pytest

from tests.agents.stand_in import CHANGES, Agent, call_hook, changes_of_runs, kinds, make_changes, undo_run
from tests.support import PROGRAM, Desk, listed, wait_until
from timemachine.agents import hook_runs
from timemachine.agents.hook_call import NAMES
from timemachine.service import runs
from timemachine.service.status.status import status_of
from timemachine.system import places
from timemachine.system.progress import Progress


@pytest.mark.parametrize("name", NAMES)
def test_each_format_shows_the_three_changes_and_undoes_them(name, project, cli):
    project.write({"plan.txt": "my unsaved edit"})
    original = project.picture()
    agent = Agent(project / "src", name).prompt().read().about_to_write()
    before = project.folder.history.tip()
    assert project.copy_of(before) == original
    make_changes(project)
    agent.about_to_write().stop()

    after_json, before_json, _first = cli("-C", project.path, "log", "--json").json["snapshots"]
    assert (before_json["kind"], before_json["name"], after_json["kind"]) == ("before-run", None, "after-run")
    assert before_json["label"] == f"Before AI run {before.id[:8]}"
    assert after_json["run"] == {"id": before.id, "by": NAMES[name]}
    assert changes_of_runs(project) == [CHANGES]
    assert set(agent.answers) == {{"gemini": b"{}\n", "cursor": b'{"continue": true}\n'}.get(name, b"")}

    assert cli("-C", project.path, "undo-run", "--json").json["verified"]
    assert cli("-C", project.path, "diff", before.id, "--json").json == {"changes": []}
    assert project.picture() == original


@pytest.mark.parametrize("name", NAMES)
def test_a_read_only_run_shows_nothing(name, project):
    Agent(project.path, name).prompt().read().stop()
    Agent(project.path, name).prompt().about_to_write().stop()
    assert project.folder.history.log_all() == [project.first]
    assert project.check().ok


def test_a_read_only_run_keeps_the_edits_that_its_first_save_found(project):
    project.write({"plan.txt": "mine"})
    Agent(project.path).prompt().about_to_write().stop()
    assert (kinds(project), project.unsaved()) == (["manual", "auto"], {})


@pytest.mark.parametrize("next_session", ["one", "another"])
def test_a_run_that_never_reports_its_end_is_closed_by_the_next(next_session, project):
    Agent(project.path).prompt().about_to_write()
    make_changes(project)
    second = Agent(project.path, session=next_session).prompt().about_to_write()
    project.write({"second.txt": "2"})
    second.stop()
    assert changes_of_runs(project) == [CHANGES, {"second.txt": "added"}]
    assert kinds(project) == ["manual", *["before-run", "after-run"] * 2]
    assert listed(undo_run(project).changes) == {"second.txt": "removed"}


def test_an_interrupted_read_only_run_shows_nothing_after_the_next(project):
    Agent(project.path).prompt().about_to_write()
    Agent(project.path, session="another").prompt().about_to_write().stop()
    assert kinds(project) == ["manual"]


def test_an_interrupted_run_can_be_undone_with_no_next_one(project):
    original = project.picture()
    Agent(project.path).prompt().about_to_write()
    make_changes(project)
    assert undo_run(project).verified
    assert project.picture() == original


def test_closing_the_session_ends_its_run(project):
    agent = Agent(project.path).prompt().about_to_write()
    make_changes(project)
    agent.tell("SessionEnd")
    assert (changes_of_runs(project), project.folder.history.open_runs()) == ([CHANGES], ())


@pytest.mark.parametrize("first_reports_its_end", [True, False])
def test_overlapping_runs_each_hold_all_that_happened_during_them(first_reports_its_end, project):
    original = project.picture()
    first = Agent(project.path).prompt().about_to_write()
    project.write({"a.txt": "a"})
    second = Agent(project.path, "codex").prompt().about_to_write()
    project.write({"b.txt": "b"})
    second.stop()
    first.about_to_write()
    project.write({"c.txt": "c"})
    first.stop() if first_reports_its_end else first.prompt()
    assert changes_of_runs(project) == [
        {"b.txt": "added"},
        dict.fromkeys(("a.txt", "b.txt", "c.txt"), "added"),
    ]
    undo_run(project)
    assert project.picture() == original


def test_runs_that_both_begin_before_either_writes(project):
    agents = [Agent(project.path, session=name).prompt().about_to_write() for name in "ab"]
    make_changes(project)
    for agent in agents:
        agent.stop()
    assert changes_of_runs(project) == [CHANGES, CHANGES]
    assert kinds(project) == ["manual", "before-run", "before-run", "after-run", "after-run"]


def test_cursor_calling_both_its_own_hook_and_claude_codes_makes_one_run(project):
    agent = Agent(
        project.path, "cursor", send=lambda event, data: [call_hook(data, n) for n in ("cursor", "claude")]
    )
    agent.prompt().tell("preToolUse", tool_name="Write")
    make_changes(project)
    agent.stop()
    assert kinds(project) == ["manual", "before-run", "after-run"]


def test_a_file_named_in_another_protected_folder_is_saved_first_too(project, tmp_path, library):
    inner = Desk(tmp_path / "outer/inner", library, {"a.txt": "a"})
    outer = Desk(tmp_path / "outer", library, {"b.txt": "b"})
    agent = Agent(outer.path).prompt().about_to_write()
    agent.about_to_write(file_path="inner/a.txt").about_to_write(file_path=str(project / "new/file.txt"))
    for desk in (inner, outer, project):
        desk.write({"x.txt": "x"})
    agent.stop()
    assert [changes_of_runs(desk) for desk in (inner, outer, project)] == [[{"x.txt": "added"}]] * 3


@pytest.mark.parametrize(
    "data",
    [
        b"",
        b"[]",
        b"\xff\xfe{",
        b"{}",
        b'{"hook_event_name": "PreToolUse", "cwd": 7, "tool_input": [], "session_id": {}}',
    ],
)
def test_bad_input_exits_0_and_changes_nothing(data, project, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert (call_hook(data, "claude"), call_hook(data, "gemini")) == (b"", b"{}\n")
    assert kinds(project) == ["manual"]


def test_input_may_start_with_a_byte_order_mark_and_name_any_session(project):
    Agent(
        project.path,
        session="../../x\ud800",
        send=lambda e, data: call_hook(b"\xef\xbb\xbf" + data, "claude"),
    ).about_to_write()
    assert kinds(project) == ["manual", "before-run"]


def test_no_usage_error_and_no_unprotected_folder_refuses_the_agent(cli, tmp_path, project):
    assert [cli("hook", *arguments).code for arguments in ([], ["nobody"], ["nobody", "--what"])] == [0, 0, 0]
    Agent(tmp_path).prompt().about_to_write().stop()
    assert not places.log_file().exists()


def test_a_busy_history_lets_the_agent_go_on_and_shows_the_run_as_unprotected(project, monkeypatch):
    monkeypatch.setattr(hook_runs, "LOCK_SECONDS", 0.05)
    with project.folder.history.store.lock():
        agent = Agent(project.path).prompt().about_to_write()
    agent.about_to_write().stop()  # by now it may have written, so a snapshot would not be from before
    status = status_of(project.folder)
    assert (status.health, project.alerts(), kinds(project)) == ("attention", ["unprotected-run"], ["manual"])
    assert "Claude Code" in status.alerts[0].message
    agent.prompt().about_to_write().stop()
    assert project.alerts() == []


def test_a_hook_that_is_killed_while_saving_leaves_the_run_marked_unprotected(project):
    def send(event, data):
        with subprocess.Popen([*PROGRAM, "hook", "claude"], stdin=subprocess.PIPE) as child:
            child.stdin.write(data)
            child.stdin.close()
            wait_until(lambda: list((places.data_folder() / "runs").glob("*.json")))
            child.kill()

    with project.folder.history.store.lock():
        Agent(project.path, send=send).about_to_write()
    Agent(project.path).about_to_write()
    assert project.alerts() == ["unprotected-run"]


def in_a_process(event, data, *flags):
    child = subprocess.run(
        [sys.executable, *flags, *PROGRAM[1:], "hook", "claude"], input=data, capture_output=True
    )
    assert (child.returncode, child.stdout) == (0, b"")
    return child.stderr.decode()


def test_tools_that_start_together_all_wait_for_one_snapshot(project):
    seen = []

    def tool():
        Agent(project.path, send=in_a_process).about_to_write()
        seen.append(kinds(project))

    tools = [threading.Thread(target=tool) for _ in range(3)]
    for step in (threading.Thread.start, threading.Thread.join):
        list(map(step, tools))
    assert seen == [["manual", "before-run"]] * 3


def test_later_calls_load_no_engine_and_need_no_lock(project):
    Agent(project.path).about_to_write()
    later = Agent(project / "src", send=lambda event, data: in_a_process(event, data, "-X", "importtime"))
    with project.folder.history.store.lock():
        later.about_to_write(file_path="other/new.js")
    assert "timemachine.agents.hook_state" in later.answers[0]
    assert not any(name in later.answers[0] for name in ("timemachine.service", "click", "msgspec"))


def test_the_agent_cannot_delete_history_during_its_run(project, cli):
    agent = Agent(project.path).prompt().about_to_write()
    for command in (("forget", "--path", "notes.txt"), ("unprotect", "--delete-history")):
        answer = cli("-C", project.path, *command, "--yes", "--json")
        assert (answer.code, answer.json["error"]["kind"]) == (1, "run-in-progress")
    agent.stop()
    assert cli("-C", project.path, "forget", "--path", "notes.txt", "--yes").code == 0


@pytest.mark.parametrize("was_watched", [True, False])
def test_work_long_after_an_interrupted_run_is_the_persons(was_watched, project, monkeypatch):
    def later(hours):
        moment = time.time_ns() + hours * 3600 * 10**9
        monkeypatch.setattr(project.folder.history, "clock", lambda: moment)
        return moment

    Agent(project.path).prompt().about_to_write()
    make_changes(project)
    later(0 if was_watched else 2)
    project.folder.save_automatically(Progress(), (), everything=True)
    project.write({"plan.txt": "hours of my work"})
    os.utime(project / "plan.txt", ns=(later(5),) * 2)
    project.folder.save_automatically(Progress(), (), everything=True)
    undo_run(project)
    assert changes_of_runs(project) == [CHANGES]
    assert (project.read("plan.txt"), project.read("notes.txt")) == ("hours of my work", "my notes\n")


def test_an_end_that_could_not_be_saved_is_made_up_for(project, monkeypatch):
    monkeypatch.setattr(hook_runs, "LOCK_SECONDS", 0.05)
    agent = Agent(project.path).prompt().about_to_write()
    make_changes(project)
    with project.folder.history.store.lock():
        agent.stop()
    agent.prompt().about_to_write().stop()
    assert (changes_of_runs(project), project.folder.history.open_runs()) == ([CHANGES], ())


def test_what_dead_sessions_left_is_swept(project):
    Agent(project.path, session="old").about_to_write()
    left = list((places.data_folder() / "runs").iterdir())
    with runs.overseeing() as living:
        for file in (*left, living.life):
            os.utime(file, (0, 0))
        Agent(project.path).about_to_write()
        assert living.is_overseen()
    assert left and not any(file.exists() for file in left)
    assert json.loads(next((places.data_folder() / "runs").glob("*.json")).read_text())["saved"]
