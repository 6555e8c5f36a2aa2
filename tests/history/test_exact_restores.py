"""What comes back beside the bytes, who can see it meanwhile, and what happens on a drive that is too small."""

import os
import random
import shutil
import stat
from types import SimpleNamespace

import pytest

from tests.faults.disk import intercepting
from tests.support import Desk, linux_only, posix_only, reasons
from timemachine.errors import NoRoom
from timemachine.folder import room
from timemachine.history.versions.export import copy_out
from timemachine.system.progress import Progress

LONG_AGO = 10**18


def readable_by_others(top):
    found = []
    for item in os.scandir(top):
        mode = item.stat().st_mode
        if item.is_dir():
            found += readable_by_others(item.path) if mode & 0o011 else []
        elif mode & 0o044:
            with open(item.path, "rb") as file:
                found.append(file.read())
    return found


@posix_only
@pytest.mark.parametrize("loss", ["subfolder", "opened", "folder", "copy"])
def test_no_one_else_can_read_a_private_folder_at_any_moment_of_its_return(tmp_path, library, loss):
    (top := tmp_path / "top").mkdir()
    desk = Desk(top / "work", library, {"diary/2020/june.txt": "secret"})
    private = desk / "diary" if loss in ("subfolder", "opened") else desk.path
    private.chmod(0o700)
    before, wanted = desk.save("private").snapshot, desk.picture()
    shutil.rmtree(private)
    if loss == "opened":
        private.mkdir(0o755)
    seen = []
    with intercepting(top, lambda operation: seen.extend(readable_by_others(top))):
        if loss == "copy":
            outcome = copy_out(desk.folder.history, before.root, ("",), desk.path, Progress())
        else:
            outcome = desk.restore(before)
    assert not any(b"sec" in content for content in seen)
    assert outcome.verified and desk.picture() == wanted and stat.S_IMODE(private.stat().st_mode) == 0o700


@linux_only
def test_dates_of_folders_tags_and_holes_return(tmp_path, library):
    (trip := tmp_path / "work/trip/day").mkdir(parents=True)
    with open(trip / "disk.img", "wb") as image:
        image.write(b"start")
        image.truncate(20_000_000)
    (trip / "photo").write_text("sea")
    try:
        for tagged in (trip, trip / "photo"):
            os.setxattr(tagged, "user.xdg.tags", b"red")
    except OSError:
        pytest.skip("this disk keeps no attributes")
    (trip / "photo").chmod(0o444)
    for folder in (trip, trip.parent):
        os.utime(folder, ns=(LONG_AGO, LONG_AGO))
    desk = Desk(tmp_path / "work", library, {"other": "x"})
    wanted = desk.picture()
    shutil.rmtree(trip.parent)
    assert desk.restore(desk.first).verified and desk.picture() == wanted
    assert trip.stat().st_mtime_ns == trip.parent.stat().st_mtime_ns == LONG_AGO
    assert os.getxattr(trip, "user.xdg.tags") == os.getxattr(trip / "photo", "user.xdg.tags") == b"red"
    assert (trip / "disk.img").stat().st_blocks * 512 < 100_000


@pytest.mark.parametrize("clutter", [".DS_Store", "inner/Thumbs.db"])
def test_a_renamed_folder_goes_with_its_file_managers_clutter(desk, clutter):
    wanted = desk.picture()
    (desk / "sub").rename(desk / "new")
    desk.write({f"new/{clutter}": "view"})
    outcome = desk.restore(desk.first)
    assert (desk.picture(), outcome.left) == (wanted, [])


def test_clutter_stays_in_a_folder_that_stays(desk):
    desk.write({"new/.DS_Store": "view", "new/.env": "key", "new/a": "a"})
    assert reasons(desk.restore(desk.first).left) == {"new": "holds-skipped", "new/.env": "credentials"}
    assert sorted(os.listdir(desk / "new")) == [".DS_Store", ".env"]


def on_a_drive_of(desk, size, monkeypatch):
    """Makes the folder seem to fill a drive of its own. Returns a function that gives the free space."""

    def free():
        return size - sum(each.stat().st_size for each in desk.path.rglob("*") if each.is_file())

    usage = SimpleNamespace(disk_usage=lambda place: SimpleNamespace(free=free(), total=size))
    monkeypatch.setattr(room, "shutil", usage)
    return free


def test_a_restore_that_cannot_fit_is_refused_before_it_starts(desk, monkeypatch):
    old = desk.edit({"film": b"a" * 3_000_000})
    tip = desk.edit({"film": b"b" * 3_000_000, "plan.txt": "two"})
    on_a_drive_of(desk, 5_000_000, monkeypatch)
    with pytest.raises(NoRoom, match=r"needs 3.3 MB .* has 2 MB.*Free 1.3 MB"):
        desk.restore(old)
    assert (desk.read("plan.txt"), desk.folder.history.tip(), desk.alerts()) == ("two", tip, [])


@pytest.mark.parametrize("seed", range(2))
def test_many_files_go_in_batches_that_never_fill_the_drive(desk, monkeypatch, seed):
    chance = random.Random(seed)
    sizes = {f"d{number % 3}/{number}": chance.randrange(200_000, 400_000) for number in range(9)}
    old, wanted = desk.edit({path: b"a" * size for path, size in sizes.items()}), desk.picture()
    shutil.rmtree(desk / "d0")
    desk.edit(dict.fromkeys((*list(sizes)[1::3], "e/1", "e/2", "d0"), b"b" * 300000))
    free, lowest = on_a_drive_of(desk, sum(sizes.values()) + 750_000, monkeypatch), []
    with intercepting(desk.path, lambda operation: operation.changes and lowest.append(free())):
        assert desk.restore(old).verified
    assert desk.picture() == wanted and min(lowest) > 0
