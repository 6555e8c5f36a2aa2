"""Many folders cost little while nothing happens, and none of them is the worse for what they share."""

import os
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing

import psutil
import pytest
from msgspec.structs import replace

from tests.service.support import QUICK, saved_since_first
from tests.support import PROGRAM, Desk, linux_only, posix_only, wait_until
from timemachine.folder.watch import hints
from timemachine.history import saving
from timemachine.history.history import History
from timemachine.service import library as library_module
from timemachine.service import signs
from timemachine.service.library import Library
from timemachine.service.status import monitor
from timemachine.service.status.status import status_of
from timemachine.service.watching import folder_watcher, pause
from timemachine.service.watching.periodic import PeriodicTask
from timemachine.store.index.database import Database
from timemachine.system import places

_UNDER_LIMIT = (
    "import os, resource, sys; resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256)); "
    "os.execv(sys.argv[1], sys.argv[1:])"
)


@pytest.fixture
def desks(tmp_path, library, monkeypatch):
    """Four folders, which count as many."""
    monkeypatch.setattr(library_module, "_MANY", 2)
    monkeypatch.setattr(signs, "_SETTLING_SECONDS", 0.2)
    return [Desk(tmp_path / f"folder {n}", library, {"a": "one", "sub/b": "one"}) for n in range(4)]


@pytest.fixture
def listening(monkeypatch):
    """The places of each of the system's watchers that is running."""
    real, running = hints.hints, []

    def noted(watched, stop):
        running.append(watched)
        try:
            yield from real(watched, stop)
        finally:
            running.remove(watched)

    monkeypatch.setattr(hints, "hints", noted)
    return running


def calls_of(monkeypatch, owner, name):
    real, calls = getattr(owner, name), []
    monkeypatch.setattr(owner, name, lambda *given, **named: calls.append(given) or real(*given, **named))
    return calls


def are_saved(desks, text):
    for desk in desks:
        desk.write({"sub/b": text})
    return wait_until(lambda: not any(desk.unsaved() for desk in desks))


def open_indexes():
    return [each.path for each in psutil.Process().open_files() if "index.sqlite" in each.path]


@posix_only
def test_fifty_folders_are_saved_under_a_limit_of_256_descriptors(tmp_path, library):
    desks = [Desk(tmp_path / f"folder {n}", library, {"sub/a": "one"}) for n in range(50)]

    def holds(desk, text):
        with closing(desk.folder):  # this process may have the same limit
            history = desk.folder.history
            return b"".join(history.read(history.view(history.tip()).entry("sub/a"))) == text

    for desk in desks:
        desk.write({"sub/a": "while nothing watched"})
    library.close()
    command = [sys.executable, "-c", _UNDER_LIMIT, *PROGRAM, "watch"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as watcher:
        try:
            wait_until(lambda: all(holds(desk, b"while nothing watched") for desk in desks), 120)
            for desk in desks:
                desk.write({"sub/a": "all at once"})
            wait_until(lambda: all(holds(desk, b"all at once") for desk in desks), 120)
            wait_until(lambda: all(status_of(each).health == "protected" for each in library.folders()))
            wait_until(lambda: psutil.Process(watcher.pid).num_fds() < 50)
        finally:
            watcher.terminate()
        said = watcher.communicate()[1].splitlines()
    assert len(said) == 101 and all(": saved " in line for line in said[1:])
    assert not places.log_file().exists() or not places.log_file().read_text()


def test_small_folders_share_one_watcher_and_a_pause_ends_it(desks, watching, listening):
    supervisor = watching(*desks)
    wait_until(lambda: len(listening) == 1)
    desks[0].write({"new/inner/c": "one"})
    assert are_saved(desks, "two")
    desks[0].write({"new/inner/c": "seventeen"})
    assert are_saved(desks, "three")
    pause.pause()
    wait_until(lambda: not supervisor._watchers and not supervisor._leaving)
    assert not listening


def test_a_folder_that_is_no_longer_protected_is_no_longer_listened_to(desks, watching, listening, library):
    watching(*desks)
    library.unprotect(desks[0].folder)
    wait_until(lambda: len(listening) == 1 and str(desks[0].path) not in listening[0])
    assert are_saved(desks[1:], "two")


@linux_only
def test_a_folder_that_outgrows_the_shared_watcher_gets_its_own(desks, watching, listening):
    watching(*desks, timing=replace(QUICK, apart_from=12))
    desks[0].write({f"new {n}/c": "one" for n in range(6)})
    wait_until(lambda: sorted(map(len, listening)) == [7, 9])  # each with the heartbeat
    desks[0].write({"new 5/c": "seventeen"})
    assert are_saved(desks, "two")


def test_a_folder_that_is_not_probed_shares_no_watcher(desks, watching, listening):
    watching(*desks, timing=replace(QUICK, probed_up_to=2))
    desks[0].write({"third": "file"})
    wait_until(lambda: sorted(str(desks[1].path) in each for each in listening) == [False, True])
    assert are_saved(desks, "two")


def test_a_folder_that_kills_its_watcher_is_left_alone_with_it(desks, watching, listening, monkeypatch):
    sound = hints.hints

    def picky(watched, stop):
        if str(desks[0].path) in watched:
            raise hints.WatcherFailed("it cannot be watched")
        return sound(watched, stop)

    monkeypatch.setattr(hints, "hints", picky)
    watching(*desks, timing=replace(QUICK, retry=1000))
    wait_until(lambda: all(any(str(desk.path) in each for each in listening) for desk in desks[1:]))
    assert are_saved(desks, "two")


def test_a_folder_that_vanishes_does_not_disturb_the_others_and_is_taken_up_again(desks, watching, tmp_path):
    watching(*desks, timing=replace(QUICK, follow=1000))
    desks[0].path.rename(tmp_path / "away")
    desks[1].write({"new/c": "one"})
    assert are_saved(desks[1:], "two")
    (tmp_path / "away").rename(desks[0].path)
    assert are_saved(desks, "three")


def test_a_drive_that_hangs_is_told_of_and_holds_up_no_other_folder(desks, watching, monkeypatch):
    watching(*desks, timing=replace(QUICK, stalled=2))
    released, place_of = threading.Event(), folder_watcher.place_of
    hanging = {desk.path for desk in desks[:3]}
    for looker in (folder_watcher, saving):  # the scan that tries to catch up must hang too
        monkeypatch.setattr(
            looker, "place_of", lambda path: (path not in hanging or released.wait()) and place_of(path)
        )
    try:
        wait_until(lambda: all(desk.alerts() == ["not-saving"] for desk in desks[:3]))
        desks[3].write({".env": "secret"})
        assert are_saved(desks[3:], "two")
        desks[3].configure(skip_credentials=False)
        wait_until(lambda: ".env" in saved_since_first(desks[3]) and not desks[3].alerts())
    finally:
        released.set()
    wait_until(lambda: all(status_of(desk.folder).health == "protected" for desk in desks))


@linux_only
def test_idle_histories_are_closed_and_stay_so_until_a_setting_changes(desks, watching, monkeypatch):
    desks[0].write({".env": "secret"})
    supervisor = watching(*desks, timing=replace(QUICK, probe=0.2))
    wait_until(lambda: len(supervisor._indexer._done) == len(desks))
    opened = calls_of(monkeypatch, Database, "_connect")
    probes = calls_of(monkeypatch, folder_watcher.Listener, "listings_digest")

    def is_quiet_for_some_probes():
        opened.clear()
        probes.clear()
        wait_until(lambda: len(probes) > 5 * len(desks))
        return not opened and not open_indexes()

    wait_until(is_quiet_for_some_probes)
    with closing(Library(print)) as of_another_process:
        history = of_another_process.find(desks[0].path).history
        history.change_settings(lambda settings: replace(settings, skip_credentials=False))
    wait_until(lambda: saved_since_first(desks[0]) == {".env": "added"})


def test_a_probe_that_has_found_nothing_still_finds_a_later_change(desks, watching, monkeypatch):
    monkeypatch.setattr(folder_watcher.Listener, "_paths", lambda listener, events: set())
    probes = calls_of(monkeypatch, folder_watcher.Listener, "listings_digest")
    watching(*desks, timing=replace(QUICK, probe=0.2))
    wait_until(lambda: len(probes) > 5 * len(desks))
    assert are_saved(desks, "unheard")


def test_upkeep_is_spared_until_the_history_changes(desks, watching, monkeypatch):
    glances = calls_of(monkeypatch, PeriodicTask, "start_unless_spared")
    monkeypatch.setattr("timemachine.service.watching.periodic._ASKINGS_SPARED", 10**6)
    watching(*desks, timing=replace(QUICK, ask_about_check=0.05))
    asked = calls_of(monkeypatch, PeriodicTask, "_run")

    def is_spared_for_some_rounds():
        asked.clear()
        glances.clear()
        wait_until(lambda: len(glances) > 10 * len(desks))
        return not asked

    wait_until(is_spared_for_some_rounds)
    damage = desks[2].folder.history.store.damage
    damage.note_damage()
    wait_until(lambda: not damage.needs_repair())


def test_a_closed_history_can_be_read_after_its_disk_has_filled_up(desks, library, monkeypatch):
    library.folders()
    assert status_of(desks[0].folder).last_snapshot == desks[0].first
    connect = Database._connect

    def with_no_room(database):
        if database._path:
            error = sqlite3.OperationalError("database or disk is full")
            error.sqlite_errorcode, error.sqlite_errorname = sqlite3.SQLITE_FULL, "SQLITE_FULL"
            raise error
        return connect(database)

    monkeypatch.setattr(Database, "_connect", with_no_room)
    assert status_of(desks[0].folder).last_snapshot == desks[0].first
    assert desks[0].copy_of(desks[0].first) == desks[0].picture()


@pytest.mark.parametrize("is_coarse", [False, True])
def test_the_signs_of_a_history_change_with_a_save_or_a_scan_and_not_with_reading(
    desk, monkeypatch, is_coarse
):
    monkeypatch.setattr(signs, "_SETTLING_SECONDS", 0)
    desk.folder.close()
    monkeypatch.setattr(signs, "_COARSE_NS", 1 if is_coarse else 10**18)

    def read():
        return desk.folder.signs.of_everything(), desk.folder.signs.of_scans()

    before = read()
    with closing(History(desk.folder.registration.history)) as history:
        assert saving.last_scan(history) and read() == before
    assert read() == before
    desk.save()
    scanned = read()
    assert scanned[1] != before[1] and (scanned[0] != before[0]) is is_coarse
    desk.edit({"plan.txt": "two"})
    assert read()[0] != scanned[0]


def test_the_status_of_one_of_many_is_read_again_only_on_a_sign(desks, library, monkeypatch, tmp_path):
    monkeypatch.setattr(signs, "_SETTLING_SECONDS", 0)
    library.close()
    read = calls_of(monkeypatch, monitor, "status_of")
    with closing(monitor.StatusMonitor()) as statuses:

        def poll():
            read.clear()
            statuses.poll(library.folders(), turns=len(desks))
            statuses.wait([desk.folder.id for desk in desks])
            return [status for _folder, status in statuses.latest()]

        poll()
        poll()
        assert not read
        saved = desks[0].edit({"sub/b": "two"})
        desks[1].folder.last_failure.set("It failed.")
        os.rename(desks[2].path, tmp_path / "away")
        first, second, third, _fourth = poll()
    assert (first.last_snapshot, second.health, third.health) == (saved, "attention", "unavailable")
    assert len(read) == 3
