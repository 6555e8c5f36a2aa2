"""Several programs on one history at once."""

import json
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

from tests.support import PROGRAM, not_under_wine, wait_until, write
from timemachine.service.status.status import status_of
from timemachine.service.watching.supervisor import WatchSupervisor
from timemachine.service.watching.timing import Timing
from timemachine.system.progress import Progress

_HOLD_THE_LOCKS = """
import sys
from pathlib import Path
from timemachine.service.library import Library
from timemachine.store.writer import writing
from timemachine.system.progress import Progress

history = Library(print).find(Path(sys.argv[1])).history
with writing(history.store, Progress()) as writer, history.restore_lock(), open(sys.argv[2], "rb") as file:
    writer.put_file(file, 5)
    print("holding", flush=True)
    sys.stdin.read()
"""


def command(*arguments):
    done = subprocess.run([*PROGRAM, *map(str, arguments), "--json"], capture_output=True, text=True)
    assert done.returncode in (0, 3), done.stderr  # 3: a file was being written just then
    return json.loads(done.stdout)


def test_a_program_killed_while_it_holds_the_lock_blocks_no_one(desk):
    desk.write({"plan.txt": "later"})
    arguments = [sys.executable, "-c", _HOLD_THE_LOCKS, desk.path, desk / "plan.txt"]
    with (
        ThreadPoolExecutor() as pool,
        subprocess.Popen(arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder,
    ):
        assert holder.stdout.readline().strip() == b"holding"
        progress = Progress()
        window = pool.submit(desk.folder.save, progress, "window")
        terminal = pool.submit(command, "-C", desk.path, "snapshot", "--name", "terminal")
        wait_until(lambda: progress.waiting)
        assert desk.folder.history.log() == [desk.first]  # readers never wait
        holder.kill()
        assert window.result().created and terminal.result()["created"]
    assert {each.name for each in desk.folder.history.log()} == {None, "window", "terminal"}
    assert desk.check().ok and not list(desk.folder.registration.history.rglob("*.unfinished"))


def test_protecting_one_folder_twice_at_once_starts_one_history(tmp_path, library):
    write(tmp_path / "work", {"a": "a"})
    with ThreadPoolExecutor() as pool:
        saves = list(pool.map(lambda _: library.protect(tmp_path / "work", Progress()), range(4)))
    assert {folder for folder, _saved in saves} == set(library.folders()) and len(library.folders()) == 1


@not_under_wine  # it keeps a descriptor for each look at a locked file, and runs out of them
def test_the_window_the_watcher_and_command_lines_lose_nothing_while_files_are_written(desk, library):
    finished, typed, failures = threading.Event(), {}, []

    def type_away():
        """Each file is written once and never touched again, so each must end up somewhere."""
        while not finished.wait(0.03):
            name = f"typed/{len(typed)}.txt"
            try:
                desk.write({name: name * 200})
            except FileNotFoundError:  # a restore has just taken the empty subfolder away
                continue
            typed[name] = (name * 200).encode()

    def terminal(name):
        named = command("-C", desk.path, "snapshot", "--name", name)["snapshot"]["id"]
        safety = command("-C", desk.path, "restore", desk.first.id, "--path", "plan.txt")["safety"]
        assert command("-C", desk.path, "check")["ok"]
        return [named, safety]

    def window():
        answers = []
        for number in range(4):
            count = len(typed)
            wait_until(lambda count=count: len(typed) > count + 2)
            answers.append(desk.edit({"notes.txt": f"note {number}"}, f"window {number}").id)
            answers.append(desk.restore(desk.first).safety.id)
            assert not status_of(desk.folder).alerts
        return answers

    def report(folder, news):
        if isinstance(news, Exception):
            failures.append(news)

    supervisor = WatchSupervisor(library, Timing(quiet=0.05, longest_wait=0.2, look_around=0.05), report)
    supervisor.start()
    with ThreadPoolExecutor(5) as pool:
        typist = pool.submit(type_away)
        try:
            jobs = [
                pool.submit(window),
                *(pool.submit(terminal, f"terminal {number}") for number in range(3)),
            ]
            acknowledged = [each for job in jobs for each in job.result()]
        finally:
            finished.set()
            supervisor.stop()
        typist.result()

    desk.save()
    log = desk.folder.history.log()
    assert failures == [] and set(acknowledged) <= {each.id for each in log}
    assert [each.parent for each in log] == [*(each.id for each in log[1:]), None]
    desk.lose_index()
    assert desk.check().ok and desk.folder.history.log() == log
    views, read = map(desk.folder.history.view, log), desk.folder.history.store.read
    versions = {
        (f"typed/{name}", entry.ref)
        for view in views
        for name, entry in view.load(view.entry("typed")).items()
        if entry.is_saved
    }
    assert {(path, b"".join(read(ref))) for path, ref in versions} >= typed.items()


def test_the_command_line_deletes_a_history_that_is_being_watched(desk, library):
    reports = []
    supervisor = WatchSupervisor(library, Timing(), lambda folder, news: reports.append(news))
    supervisor.start()
    try:
        wait_until(lambda: reports)
        command("-C", desk.path, "unprotect", "--delete-history", "--yes")
    finally:
        supervisor.stop()
    assert list(desk.folder.registration.history.parent.iterdir()) == [] and desk.read("plan.txt") == "one"
