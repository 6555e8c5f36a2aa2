import json
import os
import shutil
import signal
import subprocess
import threading

import pytest
from msgspec.structs import replace

from tests.service.support import QUICK, saved_since_first
from tests.support import PROGRAM, Desk, linux_only, wait_until
from timemachine.errors import StorageFailed
from timemachine.folder.watch import hints
from timemachine.folder.watch.listener import Listener
from timemachine.history import saving
from timemachine.service.status.status import status_of
from timemachine.service.watching import folder_watcher
from timemachine.service.watching.timing import Timing
from timemachine.system import files


def test_changes_are_saved_by_themselves(desk, watching):
    watching(desk)
    assert status_of(desk.folder).health == "protected"
    desk.write({"plan.txt": "two", "new/inner/film.swf": "made right after its folder"})
    (desk / "notes.txt").unlink()
    wanted = {"plan.txt": "changed", "new/inner/film.swf": "added", "notes.txt": "removed"}
    wait_until(lambda: saved_since_first(desk) == wanted)
    assert desk.folder.history.tip().kind == "auto"


def test_changes_made_while_nothing_watched_are_caught_up(desk, watching):
    desk.write({"plan.txt": "two"})
    watching(desk)
    assert saved_since_first(desk) == {"plan.txt": "changed"}


def test_a_folder_protected_later_is_picked_up(desk, watching, library, tmp_path):
    watching(desk)
    other = Desk(tmp_path / "other", library, {"a": "one"})
    other.write({"a": "two"})
    wait_until(lambda: saved_since_first(other) == {"a": "changed"})


def test_watching_resumes_when_the_folder_returns(desk, watching, tmp_path):
    supervisor = watching(desk)
    shutil.move(desk.path, tmp_path / "away")
    assert status_of(desk.folder).health == "unavailable"
    supervisor.reports.clear()
    shutil.copytree(tmp_path / "away", tmp_path / "back")
    (tmp_path / "back").rename(desk.path)
    wait_until(lambda: supervisor.reports)
    desk.write({"sub/deep.txt": "two"})
    wait_until(lambda: saved_since_first(desk) == {"sub/deep.txt": "changed"})
    assert len(desk.folder.history.log()) == 2


@linux_only
def test_a_name_that_is_not_utf8_does_not_end_protection(desk, watching):
    watching(desk)
    name = os.fsdecode(b"caf\xe9.txt")
    desk.write({name: "one"})
    wait_until(lambda: name in saved_since_first(desk))
    desk.write({"plan.txt": "two"})
    wait_until(lambda: "plan.txt" in saved_since_first(desk))


def test_timed_scans_take_over_from_a_dead_watcher(desk, watching, monkeypatch):
    def no_watches(folder, stop):
        raise hints.WatcherFailed("the system's limit")

    monkeypatch.setattr(hints, "hints", no_watches)
    watching(desk)
    desk.write({"plan.txt": "two"})
    wait_until(lambda: saved_since_first(desk) == {"plan.txt": "changed"})


def test_a_burst_is_saved_whole(desk, watching):
    watching(desk)
    burst = {f"burst/{number % 40}/{number}": "x" for number in range(1500)}
    desk.write(burst)
    wait_until(lambda: saved_since_first(desk).keys() == burst.keys())
    desk.write({"burst/39/late": "late"})
    wait_until(lambda: "burst/39/late" in saved_since_first(desk))


def test_new_rules_apply_without_an_edit(desk, watching):
    desk.write({".env": "secret"})
    watching(desk)
    desk.configure(skip_credentials=False)
    wait_until(lambda: saved_since_first(desk) == {".env": "added"})


def test_a_failed_save_shows_until_one_succeeds(desk, watching, monkeypatch):
    def full(*arguments):
        raise StorageFailed("The disk is full.")

    watching(desk)
    with monkeypatch.context() as patch:
        patch.setattr(saving, "save", full)
        desk.write({"plan.txt": "two"})
        alerts = wait_until(lambda: status_of(desk.folder).alerts)
        assert [(alert.kind, alert.message) for alert in alerts] == [("save-failed", "The disk is full.")]
    wait_until(lambda: status_of(desk.folder).health == "protected")
    assert saved_since_first(desk) == {"plan.txt": "changed"}


def test_a_second_host_takes_over_from_the_first(desk, watching):
    first, second = watching(desk), watching()
    desk.write({"plan.txt": "two"})
    wait_until(lambda: saved_since_first(desk))
    assert second.reports == []
    first.stop()
    desk.write({"notes.txt": "two"})
    wait_until(lambda: "notes.txt" in saved_since_first(desk))


def test_a_timed_scan_catches_an_edit_that_the_watcher_never_heard_of(desk, watching, monkeypatch):
    monkeypatch.setattr(Listener, "_paths", lambda listener, events: set())
    watching(desk, timing=replace(QUICK, full_scan=0.2))
    desk.write({"plan.txt": "two"})
    wait_until(lambda: saved_since_first(desk) == {"plan.txt": "changed"})


def test_a_file_that_could_not_be_read_is_tried_again_by_itself(desk, watching, monkeypatch):
    open_shared = files.open_shared

    def held(path):
        if str(path).endswith("plan.txt"):
            raise PermissionError(13, "Permission denied")
        return open_shared(path)

    desk.write({"plan.txt": "two"})
    with monkeypatch.context() as patch:
        patch.setattr(files, "open_shared", held)
        watching(desk)
        assert [skip.path for skip in status_of(desk.folder).not_protected] == ["plan.txt"]
    wait_until(lambda: status_of(desk.folder).health == "protected")
    assert saved_since_first(desk) == {"plan.txt": "changed"}


def test_a_folder_that_holds_our_own_data_goes_quiet(private_home, library, watching):
    home = Desk(private_home, library, {"a.txt": "one"})
    supervisor = watching(home)
    home.write({"a.txt": "two"})
    wait_until(lambda: saved_since_first(home) == {"a.txt": "changed"})
    wait_until(lambda: not supervisor.is_catching_up(home.folder))
    assert not home.save().created and len(home.folder.history.log()) == 2


@linux_only
def test_a_folder_that_is_deleted_and_made_again_under_the_same_file_id_is_still_watched(
    desk, watching, monkeypatch
):
    place = folder_watcher.place_of(desk.path)
    monkeypatch.setattr(folder_watcher, "place_of", lambda folder: place)
    watching(desk)
    shutil.rmtree(desk.path)
    desk.write({"plan.txt": "one"})
    wait_until(lambda: saved_since_first(desk) == {"notes.txt": "removed", "sub/deep.txt": "removed"})
    desk.write({"plan.txt": "two"})
    wait_until(lambda: "plan.txt" in saved_since_first(desk))


def test_a_restless_file_waits_and_the_status_says_so_until_it_is_saved(desk, watching):
    watching(desk, timing=replace(QUICK, calm=3600, longest_hold=3600))
    for number in range(5):
        desk.write({"mailbox": f"mail {number}"})
        wait_until(lambda number=number: len(desk.folder.history.log()) == number + 2)
    desk.write({"mailbox": "more mail", "plan.txt": "two", "lock.tmp": ""})
    wait_until(lambda: "plan.txt" in saved_since_first(desk))
    assert desk.unsaved() == {"mailbox": "changed"} and status_of(desk.folder).waiting == ("mailbox",)
    assert desk.save().created and status_of(desk.folder).waiting == ()


@linux_only
def test_watching_gives_way_to_other_programs_and_the_callers_thread_does_not(desk, watching):
    def niceness(thread):
        return os.getpriority(os.PRIO_PROCESS, thread.native_id)

    before, usual = set(threading.enumerate()), niceness(threading.current_thread())
    watching(desk)
    workers = [each for each in set(threading.enumerate()) - before if each.name != "supervisor"]
    assert len(workers) >= 4 and niceness(threading.current_thread()) == usual
    wait_until(lambda: all(niceness(each) >= 10 for each in workers))


@linux_only
def test_a_watcher_in_its_own_process_hears_odd_names_and_is_replaced_when_it_dies(
    desk, watching, monkeypatch
):
    workers, popen = [], subprocess.Popen

    def start(*arguments, **options):
        workers.append(popen(*arguments, **options))
        return workers[-1]

    monkeypatch.setattr(subprocess, "Popen", start)
    supervisor = watching(desk, timing=replace(QUICK, apart_from=2))
    desk.write({"sub/line\nbreak é.txt": "new"})
    wait_until(lambda: not desk.unsaved())
    workers[0].kill()
    wait_until(lambda: len(workers) == 2)
    desk.write({"plan.txt": "after it died"})
    wait_until(lambda: not desk.unsaved())
    supervisor.stop()
    assert [worker.poll() for worker in workers] == [-9, -9]


@linux_only
@pytest.mark.parametrize("apart_from", [2, 1000])
def test_a_name_that_is_not_utf_8_stops_the_watcher_and_timed_scans_save_all(desk, watching, apart_from):
    watching(desk, timing=replace(QUICK, apart_from=apart_from))
    for name in ("sub/caf\udce9.txt", "plan.txt", "sub/caf\udce9.txt"):
        desk.write({name: os.urandom(8)})
        wait_until(lambda: not desk.unsaved())
    assert desk.copy_of(desk.folder.history.tip()) == desk.picture()


@linux_only
def test_a_watcher_in_its_own_process_ends_when_no_one_listens(desk):
    with subprocess.Popen([*PROGRAM, "--watch-worker", desk.path], stdout=subprocess.PIPE) as worker:
        assert json.loads(worker.stdout.readline())["events"] == []
        worker.stdout.close()
        assert worker.wait(60) == -signal.SIGPIPE


@pytest.mark.parametrize(("scan_took", "minutes"), [(0.01, 10), (1.2, 20), (30, 30), (180, 60)])
def test_the_longer_a_full_scan_takes_the_rarer_it_is(scan_took, minutes):
    assert Timing().between_full_scans(scan_took) == pytest.approx(60 * minutes)
