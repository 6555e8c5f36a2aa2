""" "Protected" is said only while saving works, and no folder's watcher holds up another."""

import os
import shutil
import signal
import subprocess
import threading
import time

import pytest
from msgspec.structs import replace

from tests.service.support import QUICK, saved_since_first
from tests.support import PROGRAM, Desk, linux_only, not_under_wine, posix_only, wait_until, web_of_links
from timemachine.folder.watch import hints
from timemachine.folder.watch.listener import directories_to_watch
from timemachine.history import saving
from timemachine.service.status import liveness
from timemachine.service.status.status import status_of
from timemachine.service.watching import deafness, supervisor
from timemachine.system import places
from timemachine.system.mounts import Mount
from timemachine.system.progress import Progress


def deafen(monkeypatch, hears=lambda place: False):
    """Every watcher reports only what it `hears`. Returns a list that grows with each one started."""
    real, started = hints.hints, []

    def deaf(watched, stop):
        started.append(watched)
        for batch in real(watched, stop):
            yield [event for event in batch if hears(event[0])]

    monkeypatch.setattr(hints, "hints", deaf)
    return started


@linux_only
def test_a_web_of_links_holds_up_neither_its_folder_nor_another(desk, watching, library, tmp_path):
    """Hazard 33."""
    web_of_links(desk.path)
    desk.first, other = desk.save().snapshot, Desk(tmp_path / "other", library, {"a": "one"})
    watching(desk, other)
    desk.write({"packages/7/index.js": "new"})
    other.write({"a": "two"})
    wait_until(lambda: "packages/7/index.js" in saved_since_first(desk) and saved_since_first(other))
    watched = directories_to_watch(str(desk.path), desk.folder.history.rules(), {}, Progress())
    assert len(watched) == 33 and not any("node_modules" in each or "near" in each for each in watched)


@not_under_wine  # it loses track of a renamed subfolder
def test_new_renamed_and_remade_subfolders_are_listened_to(desk, watching):
    watching(desk, timing=replace(QUICK, calm=0))
    for change in (
        lambda: None,
        lambda: (desk / "new").rename(desk / "old"),
        lambda: shutil.rmtree(desk / "new"),
    ):
        change()
        for text in ("one", "three", "seventeen"):
            desk.write(
                {"new/inner/a.txt": text} | ({"old/inner/a.txt": text} if (desk / "old").exists() else {})
            )
            wait_until(lambda: not desk.unsaved())
    assert status_of(desk.folder).health == "protected"


@posix_only
def test_a_suspended_watcher_is_not_protecting_until_it_is_resumed(desk):
    """Hazard 34."""
    with subprocess.Popen([*PROGRAM, "watch"], stderr=subprocess.DEVNULL) as watcher:
        try:
            wait_until(lambda: status_of(desk.folder).health == "protected")
            watcher.send_signal(signal.SIGSTOP)
            os.waitpid(watcher.pid, os.WUNTRACED)
            long_ago = time.time() - liveness.STALE_SECONDS - 1
            os.utime(places.watch_lock(), (long_ago, long_ago))
            status = status_of(desk.folder)
            assert (status.health, desk.alerts()) == ("attention", ["not-saving"])
            assert "suspended" in status.alerts[0].message
            watcher.send_signal(signal.SIGCONT)
            wait_until(lambda: status_of(desk.folder).health == "protected")
        finally:
            watcher.kill()


def test_a_command_that_keeps_the_write_lock_shows_in_that_folders_status_alone(
    desk, watching, library, tmp_path
):
    """Hazard 34."""
    other = Desk(tmp_path / "other", library, {"a": "one"})
    watching(desk, other, timing=replace(QUICK, stalled=2))
    with desk.folder.history.store.lock():
        desk.write({"plan.txt": "two"})
        (alert,) = wait_until(lambda: status_of(desk.folder).alerts)
        assert alert.kind == "not-saving" and "another command" in alert.message
        wait_until(lambda: status_of(other.folder).health == "protected")
    wait_until(lambda: status_of(desk.folder).health == "protected" and saved_since_first(desk))


def test_a_watcher_that_hangs_is_told_of_and_does_not_keep_the_app_from_ending(desk, watching, monkeypatch):
    host, released = watching(desk, timing=replace(QUICK, stalled=2)), threading.Event()
    real = saving.save
    monkeypatch.setattr(saving, "save", lambda *arguments: released.wait() and real(*arguments))
    monkeypatch.setattr(supervisor, "_STOPPING_SECONDS", 0.1)
    try:
        desk.write({"plan.txt": "two"})
        assert "no progress" in wait_until(lambda: status_of(desk.folder).alerts)[0].message
        host.stop()
        assert status_of(desk.folder).health == "not-watching"
    finally:
        released.set()


def test_a_probe_finds_what_went_unheard_and_the_watcher_is_replaced(desk, watching, monkeypatch):
    """Hazard 35."""
    started = deafen(monkeypatch, hears=lambda place: place.endswith(".lock"))
    watching(desk, timing=replace(QUICK, probe=0.2))
    desk.write({"sub/deep.txt": "two", "new/a.txt": "new"})
    (desk / "notes.txt").unlink()
    wanted = {"sub/deep.txt": "changed", "new/a.txt": "added", "notes.txt": "removed"}
    wait_until(lambda: saved_since_first(desk) == wanted and len(started) > 1)


def test_a_probe_finds_nothing_in_a_folder_that_is_saved(desk):
    desk.edit({"node_modules/a": "", "env/pyvenv.cfg": "", "a.tmp": "", "empty": None})
    assert saving.unscanned_changes(desk.folder.history, Progress()) == set()
    desk.write({"node_modules/b": "", "env/lib/b": "", "b.tmp": "", "empty/b": ""})
    assert saving.unscanned_changes(desk.folder.history, Progress()) == {"empty/b"}


@pytest.mark.parametrize("is_deaf", [True, False])
def test_in_a_large_folder_the_heartbeat_shows_whether_the_watcher_hears(
    desk, watching, monkeypatch, is_deaf
):
    """Hazard 35."""
    heard = []
    started = deafen(monkeypatch, hears=lambda place: heard.append(place) or not is_deaf)
    watching(desk, timing=replace(QUICK, probed_up_to=0, beat=0.2, silent=2))
    desk.write({"plan.txt": "two"})
    wait_until(lambda: saved_since_first(desk) and sum(each.endswith(".lock") for each in heard) > 5)
    assert (len(started) > 1) is is_deaf


def test_a_drive_that_is_mounted_inside_a_large_folder_is_noticed(desk, watching, monkeypatch):
    """Hazard 35. Mounting needs rights that tests do not have, so the system's table is stood in for."""
    mounts = set()
    monkeypatch.setattr(deafness, "mounts_of", lambda folder: frozenset(mounts))
    deafen(monkeypatch, hears=lambda place: place.endswith(".lock"))
    watching(desk, timing=replace(QUICK, probed_up_to=0, probe=0.1))
    desk.write({"sub/deep.txt": "on the drive"})
    mounts.add(Mount(str(desk / "sub"), "usb", False))
    wait_until(lambda: saved_since_first(desk) == {"sub/deep.txt": "changed"})


@pytest.mark.parametrize("leaves_link", [False, pytest.param(True, marks=posix_only)])
def test_the_watcher_follows_a_folder(desk, watching, tmp_path, leaves_link):
    """Hazard 37."""
    watching(desk, timing=replace(QUICK, follow=0.2))
    old, desk.path = desk.path, desk.path.parent / ("far/away/work" if leaves_link else "renamed")
    desk.path.parent.mkdir(parents=True, exist_ok=True)
    old.rename(desk.path)
    if leaves_link:
        old.symlink_to(desk.path)
    wait_until(lambda: status_of(desk.folder).former_place == str(old))
    desk.write({"plan.txt": "two"})
    wait_until(lambda: saved_since_first(desk) == {"plan.txt": "changed"})
    assert desk.folder.path == desk.path and status_of(desk.folder).health == "protected"


def test_a_folder_is_protected_only_once_its_watcher_has_caught_up(desk, watching):
    desk.write({"plan.txt": "while nothing watched"})
    with desk.folder.history.store.lock():
        watching()
        wait_until(lambda: status_of(desk.folder).is_catching_up)
        assert (status_of(desk.folder).health, desk.alerts()) == ("not-watching", [])
    wait_until(lambda: status_of(desk.folder).health == "protected")
    assert saved_since_first(desk) == {"plan.txt": "changed"}
