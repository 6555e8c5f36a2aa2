"""`timemachine run`, in real processes, with real signals and a real terminal."""

import json
import os
import select
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress

import pytest

from tests.agents.stand_in import CHANGES, SCRIPT, changes_of_runs, kinds, undo_run
from tests.support import PROGRAM, linux_only, listed, wait_until
from timemachine.errors import RunInProgress

needs_signals = pytest.mark.skipif(sys.platform == "win32", reason="needs Unix signals and terminals")
WAIT = "; print('ready', flush=True); input()"


def python(code):
    return [sys.executable, "-S", "-c", code]


def run(desk, *arguments, **options):
    return subprocess.run(
        [*PROGRAM, "run", *arguments], cwd=desk.path, capture_output=True, text=True, **options
    )


@contextmanager
def running(desk, code, **options):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(
        [*PROGRAM, "run", "--", *python(code)], cwd=desk.path, text=True, **pipes, **options
    ) as child:
        assert child.stdout.readline() == "ready\n"
        yield child


def is_alive(process):
    try:
        os.kill(process, 0)
    except ProcessLookupError:
        return False
    return True


def test_a_failing_run_shows_its_three_changes_and_is_undone(project, cli):
    project.write({"plan.txt": "my unsaved edit"})
    original = project.picture()
    code = f"{SCRIPT}; import sys; print(input(), sys.argv[1:]); sys.exit(7)"
    done = run(project, "--", *python(code), "--json", "a b", "*", input="typed\n")
    assert (done.returncode, done.stdout) == (7, "typed ['--json', 'a b', '*']\n")
    before = project.folder.history.log()[1]
    assert done.stderr.splitlines() == [
        f"Run {before.id[:8]} in project: 1 changed, 1 added, 1 removed.",
        "  changed  src/app.js",
        "  added    new.txt",
        "  removed  notes.txt",
        f"To take it back, run “timemachine undo-run {before.id[:8]}”.",
    ]
    assert changes_of_runs(project) == [CHANGES]
    assert cli("-C", project.path, "undo-run", before.id[:8]).code == 0
    assert cli("-C", project.path, "diff", before.id, "--json").json == {"changes": []}
    assert project.picture() == original


def test_with_json_and_a_named_folder(project, tmp_path):
    command = [*PROGRAM, "-C", project.path, "run", "--json", *python(f"{SCRIPT}; print('its own')")]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    answer = json.loads(done.stdout)
    assert {each["path"]: each["change"] for each in answer["changes"]} == CHANGES
    assert (answer["exit_code"], answer["run"]) == (0, project.folder.history.tip().run.id)
    assert done.stderr.startswith("its own\n")
    assert f'timemachine -C "{project.path}" undo-run' in done.stderr


def test_a_run_that_changed_nothing_shows_nothing(project):
    done = run(project, *python("pass"), "--json")
    assert (done.returncode, done.stdout) == (0, "")
    assert "changed nothing" in done.stderr
    assert project.folder.history.log_all() == [project.first]


def test_a_command_that_does_not_exist_leaves_nothing(project):
    done = run(project, "--", "no-such-program")
    assert (done.returncode, kinds(project)) == (127, ["manual"])
    assert "no-such-program could not be started" in done.stderr


def test_if_the_first_save_fails_the_command_does_not_start(project, cli):
    project.folder.close()
    packs = project.folder.registration.history / "packs"
    packs.rename(packs.with_name("away"))
    packs.touch()
    assert cli("-C", project.path, "run", "--", *python(SCRIPT)).code == 1
    assert cli("-C", project.path.parent, "run", "--", *python(SCRIPT)).code == 1
    assert (project / "notes.txt").exists()


@pytest.mark.parametrize("arguments", [[], ["--time-limit", "0", "x"], ["--time-limit", "nan", "x"]])
def test_wrong_usage(arguments, project, cli):
    assert (cli("-C", project.path, "run", *arguments).code, kinds(project)) == (2, ["manual"])


@linux_only
def test_the_time_limit_stops_even_orphans_and_those_that_will_not_listen(project, tmp_path):
    orphan = f"(trap '' TERM; setsid sleep 600 & echo $! > {tmp_path}/orphan)"
    script = f"{orphan}; echo new > new.txt; trap '' TERM; while :; do sleep 0.1; done"
    hasty = (
        "import timemachine.system.processes.command as p, timemachine.__main__ as m; "
        "p.GRACE_SECONDS = 0.2; m.main()"
    )
    command = [sys.executable, "-c", hasty, "run", "--time-limit", "1", "--", "sh", "-c", script]
    done = subprocess.run(command, cwd=project.path, capture_output=True, text=True)
    assert (done.returncode, changes_of_runs(project)) == (124, [{"new.txt": "added"}])
    assert "time limit" in done.stderr
    assert not is_alive(int((tmp_path / "orphan").read_text()))


@needs_signals
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
def test_a_cancelled_run_is_saved_and_undone(name, project):
    original, number = project.picture(), signal.Signals[name]
    with running(project, SCRIPT + WAIT, start_new_session=True, preexec_fn=heed_signals) as child:
        child.send_signal(number)
        assert child.wait() == 128 + number
    assert changes_of_runs(project) == [CHANGES]
    undo_run(project)
    assert project.picture() == original


def heed_signals():
    """The tests may have been started in the background, or under nohup."""
    for number in (signal.SIGINT, signal.SIGHUP, signal.SIGTSTP):
        signal.signal(number, signal.SIG_DFL)


@needs_signals
def test_under_nohup_a_hangup_stays_ignored(project):
    ignore = lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN)  # noqa: E731
    with running(project, "pass" + WAIT, start_new_session=True, preexec_fn=ignore) as child:
        os.killpg(child.pid, signal.SIGHUP)
        child.communicate("\n")
    assert child.returncode == 0


def test_a_run_whose_wrapper_was_killed_can_be_undone(project):
    original = project.picture()
    with running(project, SCRIPT + WAIT) as child:
        with pytest.raises(RunInProgress):
            undo_run(project)
        child.kill()
    undo_run(project)
    assert (project.picture(), changes_of_runs(project)) == (original, [CHANGES])


def test_overlapping_runs(project):
    original = project.picture()
    with running(project, SCRIPT + WAIT) as slow:
        assert run(project, "--", *python("open('quick.txt', 'w')")).returncode == 0
        assert changes_of_runs(project) == [{"quick.txt": "added"}]
        slow.communicate("\n")
    assert changes_of_runs(project)[1] == CHANGES | {"quick.txt": "added"}
    assert listed(undo_run(project, project.folder.history.log()[1]).changes) == {"quick.txt": "removed"}
    undo_run(project)
    assert project.picture() == original


def test_a_run_that_deletes_the_whole_folder_is_undone(project):
    original = project.picture()
    done = run(
        project, "--", *python("import os, shutil; d = os.getcwd(); os.chdir('..'); shutil.rmtree(d, True)")
    )
    assert "To take it back" in done.stderr
    undo_run(project)
    assert project.picture() == original


def test_inside_a_run_history_cannot_be_deleted_in_any_folder(project, desk, cli, monkeypatch):
    inside = run(project, "--", *python("import os; print(os.environ['TIMEMACHINE_RUN'])")).stdout.strip()
    monkeypatch.setenv("TIMEMACHINE_RUN", inside)
    for command in (("forget", "latest"), ("unprotect", "--delete-history")):
        assert cli("-C", desk.path, *command, "--yes", "--json").json["error"]["kind"] == "run-in-progress"
    assert desk.folder.history.log() == [desk.first]


def take_terminal():
    import fcntl
    import termios

    heed_signals()
    fcntl.ioctl(0, termios.TIOCSCTTY, 0)


@needs_signals
def test_the_terminal_is_usable_again_after_a_full_screen_program_is_killed(project):
    import termios

    ours, theirs = os.openpty()
    usual = termios.tcgetattr(theirs)
    code = "import os, tty; tty.setraw(0); os.kill(os.getpid(), 9)"
    done = run(project, "--", *python(code), stdin=theirs, start_new_session=True, preexec_fn=take_terminal)
    assert (done.returncode, termios.tcgetattr(theirs)) == (137, usual)
    os.close(ours), os.close(theirs)


AT_THE_TERMINAL = """
import os, signal, sys, time
heard = []
signal.signal(signal.SIGINT, lambda *ignored: heard.append(os.write(1, b"interrupt\\n")))
print("terminal", all(map(os.isatty, (0, 1, 2))), flush=True)
while not heard:  # a signal that came just before `input` blocks would never reach its handler
    time.sleep(0.01)
print("got", input().upper(), flush=True)
signal.signal(signal.SIGINT, signal.SIG_DFL)
open("new.txt", "w").close()
print("waiting", flush=True)
input()
"""


@needs_signals
def test_the_terminal_and_job_control_pass_through(project, tmp_path):
    def expect(text):
        def has_come():
            if select.select([ours], [], [], 0)[0]:
                screen.extend(os.read(ours, 4096))
            return text in screen

        wait_until(has_come)

    (tmp_path / "agent.py").write_text(AT_THE_TERMINAL)
    (ours, theirs), screen = os.openpty(), bytearray()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    shell = ["bash", "--norc", "--noediting", "-i"]
    with subprocess.Popen(
        shell, cwd=project.path, start_new_session=True, preexec_fn=take_terminal, **streams
    ):
        try:
            os.write(
                ours, f"'{sys.executable}' -m timemachine run -- '{sys.executable}' ../agent.py\n".encode()
            )
            for awaited, keys in (
                (b"terminal True", b"\x03"),
                (b"interrupt", b"\x1a"),
                (b"Stopped", b"fg\nhello\n"),
                (b"waiting", b"\x03"),
                (b"undo-run", b"echo code $?\n"),
                (b"code 130", b"exit\n"),
            ):
                expect(awaited)
                os.write(ours, keys)
        finally:
            for descriptor in (ours, theirs):
                with suppress(OSError):
                    os.close(descriptor)
    assert (screen.count(b"interrupt"), b"got HELLO" in screen) == (1, True)
    assert changes_of_runs(project) == [{"new.txt": "added"}]
