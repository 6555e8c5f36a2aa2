"""Faults that are real, not injected. Not collected with the rest: `packaging/rigs.py disks` runs them."""

import os
import shutil
import subprocess
import threading

import pytest

from tests.rigs.drives import Drive
from tests.second_copy.support import recovered_timeline, refresh, start_copy, timeline
from tests.support import PROGRAM, Desk, listed, picture, wait_until
from timemachine.errors import NoRoom, StorageFailed, Unavailable
from timemachine.folder.watch import hints as watch
from timemachine.service.library import Library
from timemachine.service.status.status import status_of
from timemachine.service.watching.supervisor import WatchSupervisor
from timemachine.service.watching.timing import Timing

FILES = {"plan.txt": "one", "sub/deep.txt": "deep"}
on_ext4 = pytest.mark.parametrize("drive", ["ext4"], indirect=True)


def small_files(size):
    """They fill the disk part-way through a snapshot. One large file would be skipped beforehand."""
    return {f"new {number}": os.urandom(50_000) for number in range(size // 50_000)}


@pytest.fixture(params=["ext4", "exfat"])
def drive(request, tmp_path):
    with Drive(tmp_path, request.param) as drive:
        yield drive


@pytest.fixture
def library_on_drive(drive, monkeypatch):
    monkeypatch.setenv("TIMEMACHINE_HOME", str(drive.path / "app"))
    library = Library(pytest.fail)
    yield library
    library.close()


@pytest.mark.parametrize("room", [0, 9_216, 16_384, 40_960, 65_536, 140_000, 180_000, 500_000])
def test_a_full_history_disk_loses_nothing(drive, library_on_drive, tmp_path, room):
    desk = Desk(tmp_path / "work", library_on_drive, FILES)
    first = desk.picture()
    desk.write({"plan.txt": "two"} | small_files(2_000_000))
    edited = desk.picture()
    library_on_drive.close()
    filler = drive.fill(leaving=room)
    for attempt in (desk.save, lambda: desk.restore(desk.first)):
        with pytest.raises(StorageFailed, match=r"[Ff]ree (some )?space"):
            attempt()
    library_on_drive.close()
    assert desk.picture() == edited and desk.alerts() == ["save-failed", "low-space"]
    assert desk.check().ok and desk.copy_of(desk.first) == first
    filler.unlink()
    assert desk.copy_of(desk.save().snapshot) == edited and desk.alerts() == [] and desk.check().ok


def test_the_command_line_on_a_full_disk_explains_and_still_copies_out(drive, library_on_drive, tmp_path):
    desk = Desk(tmp_path / "work", library_on_drive, FILES)
    first = desk.picture()
    desk.write({"plan.txt": os.urandom(2_000_000)})
    library_on_drive.close()
    drive.fill()
    for arguments, code in [(["snapshot"], 1), (["restore", "latest", "--to", tmp_path / "copy"], 0)]:
        done = subprocess.run([*PROGRAM, "-C", desk.path, *arguments], capture_output=True, text=True)
        assert done.returncode == code and "Traceback" not in done.stderr, done.stderr
    assert picture(tmp_path / "copy") == first and desk.alerts() == ["save-failed", "low-space"]


def test_a_full_disk_can_be_freed_by_deleting_a_history(drive, library_on_drive, tmp_path):
    desk = Desk(tmp_path / "work", library_on_drive, FILES | {"large": os.urandom(2_000_000)})
    drive.fill()
    library_on_drive.unprotect(desk.folder, delete_history=True)
    assert library_on_drive.folders() == [] and shutil.disk_usage(drive.path).free > 1_000_000


@pytest.mark.parametrize(("size", "saves"), [(3_000_000, 5), (300_000, 50)])
@pytest.mark.parametrize("way", ["cleanup", "limit", "forget"])
def test_a_disk_that_fills_during_a_snapshot_can_still_be_freed(
    drive, library_on_drive, tmp_path, way, size, saves
):
    """Hazard 23."""
    desk, checkpoints = Desk(tmp_path / "work", library_on_drive, FILES), {}
    for number in range(saves):
        saved = desk.edit({"large": os.urandom(size)}, f"kept {number}" if number % 4 == 0 else None)
        if saved.name:
            checkpoints[saved.name] = desk.picture()

    def run(*arguments):
        return subprocess.run([*PROGRAM, "-C", desk.path, *arguments], capture_output=True, text=True)

    library_on_drive.close()
    assert run("snapshot").returncode == 0
    desk.write(small_files(2_000_000))
    drive.fill(leaving=200_000)
    assert run("snapshot").returncode == 1 and run("check").returncode == 0
    drive.fill(name="more")
    assert way != "limit" or run("config", "max_history_mb", "10").returncode == 0
    done = run("forget", "--path", "large", "--yes") if way == "forget" else run("cleanup")
    assert done.returncode == 0, done.stderr
    assert desk.check().ok
    if way == "forget" or size > 1_000_000:
        assert shutil.disk_usage(drive.path).free > 2_000_000
    else:  # the last week's versions of a small file are never the price of room
        assert len(desk.folder.history.log()) == saves + 1
    for name, wanted in checkpoints.items():
        if way == "forget":
            del wanted["large"]
        assert desk.copy_of(desk.folder.history.resolve(name)) == wanted


@on_ext4
def test_a_full_disk_can_be_freed_when_the_index_is_much_of_the_history(drive, library_on_drive, tmp_path):
    tiny = {f"{name}/{n // 100}/{n}": os.urandom(100) for name in ("kept", "gone") for n in range(20_000)}
    desk = Desk(tmp_path / "work", library_on_drive, tiny)
    library_on_drive.close()
    command = [*PROGRAM, "-C", desk.path]
    subprocess.run([*command, "snapshot"], check=True)
    drive.fill()
    subprocess.run([*command, "forget", "--path", "gone", "--yes"], check=True)
    assert shutil.disk_usage(drive.path).free > 2_000_000 and desk.check().ok


def test_an_unplugged_second_copy_is_not_made_again_on_the_computers_own_disk(drive, library, tmp_path):
    """Hazard 18."""
    desk = Desk(tmp_path / "work", library, FILES)
    start_copy(desk, drive.path)
    drive.unplug()
    desk.edit({"plan.txt": "two"})
    for attempt in (lambda: refresh(desk), lambda: start_copy(desk, drive.path)):
        with pytest.raises(Unavailable, match="Connect its drive"):
            attempt()
    assert picture(drive.path) == {}
    drive.plug_in()
    refresh(desk)
    assert recovered_timeline(drive.path) == timeline(desk)


def test_a_first_snapshot_that_does_not_fit_gives_the_room_back(drive, library_on_drive, tmp_path):
    with pytest.raises(StorageFailed, match=r"[Ff]ree (some )?space"):
        Desk(tmp_path / "work", library_on_drive, small_files(40_000_000))
    assert library_on_drive.folders() == [] and shutil.disk_usage(drive.path).free > 20_000_000


@on_ext4
def test_files_come_back_from_a_history_on_a_read_only_disk(drive, library_on_drive, tmp_path):
    desk = Desk(tmp_path / "work", library_on_drive, FILES)
    library_on_drive.close()
    drive.make_read_only()
    assert desk.copy_of(desk.folder.history.resolve("latest")) == desk.picture() and desk.check().ok


def test_a_full_folder_disk_leaves_each_file_whole(drive, library):
    desk = Desk(drive.path / "work", library, FILES | {"large": os.urandom(2_000_000)})
    first = desk.picture()
    desk.write({"large": "small now", "plan.txt": "two"})
    edited, filler = desk.picture(), drive.fill(leaving=500_000)
    with pytest.raises(NoRoom):
        desk.restore(desk.first)
    assert desk.picture() == edited
    filler.unlink()
    assert desk.restore(desk.first).exact and desk.picture() == first


def test_an_unplugged_drive_is_not_available_and_watching_resumes(drive, library, monkeypatch):
    desk = Desk(drive.path / "work", library, FILES)
    hints, noticed = watch.hints, threading.Event()

    def until_given_up(folder, stop):
        try:
            yield from hints(folder, stop)
        finally:
            noticed.set()

    monkeypatch.setattr(watch, "hints", until_given_up)
    supervisor = WatchSupervisor(library, Timing(quiet=0.1, look_around=0.05, deaf_scan=0.1, retry=0.3))
    supervisor.start()
    try:
        wait_until(lambda: status_of(desk.folder).watching and not supervisor.is_catching_up(desk.folder))
        drive.unplug()
        assert status_of(desk.folder).availability == "disconnected"
        for attempt in (desk.save, lambda: desk.restore(desk.first)):
            with pytest.raises(Unavailable):
                attempt()
        assert os.listdir(drive.path) == []
        wait_until(noticed.is_set)
        drive.plug_in()
        desk.write({"plan.txt": "two"})
        wait_until(lambda: desk.folder.history.tip() != desk.first)
    finally:
        supervisor.stop()
    assert listed(desk.folder.history.changes_made_by(desk.folder.history.tip())) == {"plan.txt": "changed"}
    assert len(desk.folder.history.log()) == 2


@on_ext4
def test_an_empty_mount_point_is_not_an_emptied_folder(drive, library):
    desk = Desk(drive.path, library, FILES)
    drive.unplug()
    with pytest.raises(Unavailable, match="not connected"):
        desk.save()
    drive.plug_in()
    assert not desk.save().created


@on_ext4
def test_an_acknowledged_snapshot_survives_a_power_cut(drive, library_on_drive, tmp_path):
    desk = Desk(tmp_path / "work", library_on_drive, FILES)
    named = desk.edit({"large": os.urandom(2_000_000)}, "acknowledged")
    (drive.path / "never flushed").write_text("shows that the cut is real")
    drive.cut_power(library_on_drive.close)
    assert not (drive.path / "never flushed").exists()
    assert library_on_drive.find(desk.path).history.resolve("acknowledged") == named
    assert desk.check().ok and desk.copy_of(named) == desk.picture()


@on_ext4
@pytest.mark.parametrize("count", [3, 300], ids=["flushed one by one", "flushed together"])
def test_an_acknowledged_restore_survives_a_power_cut(drive, library, count):
    desk = Desk(drive.path / "work", library, {f"{number % 3}/{number}": "one" for number in range(count)})
    wanted = desk.picture()
    desk.write({path: "two" for path, value in wanted.items() if value[0] == "file"} | {"added": "new"})
    os.sync()
    assert desk.restore(desk.first).exact
    drive.cut_power(library.close)
    assert desk.picture() == wanted
