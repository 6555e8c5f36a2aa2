"""Restores that are done in batches, with the size of a batch lowered."""

import errno
import os
import shutil

import pytest

from tests.support import posix_only, reasons
from timemachine.errors import Cancelled
from timemachine.folder import new_files, room
from timemachine.history.versions.export import copy_out
from timemachine.system.progress import Progress

MANY = {f"d{n % 5}/e{n % 3}/{n}.txt": f"text {n % 150}" for n in range(200)} | {
    "large": os.urandom(2_000_000)
}


@pytest.fixture(autouse=True)
def lowered(monkeypatch):
    monkeypatch.setattr(room, "_ADDED_AT_ONCE", 70)


@posix_only
def test_all_comes_back_exactly_into_a_copy_and_over_changed_files(desk):
    desk.write(MANY)
    (desk / "d4").chmod(0o700)
    (desk / "d0").chmod(0o555)
    snapshot, wanted = desk.save().snapshot, desk.picture()
    assert desk.copy_of(snapshot) == wanted
    desk.write(dict.fromkeys(MANY, "changed"))
    shutil.rmtree(desk / "d4")
    assert desk.restore(snapshot).exact and desk.picture() == wanted


def test_a_copy_that_is_stopped_part_way_says_that_it_is_incomplete(desk, tmp_path, monkeypatch):
    snapshot, fill, progress = desk.edit(MANY), new_files.fill, Progress()

    def until_ctrl_c(*arguments):
        if progress.files == 100:
            raise KeyboardInterrupt
        fill(*arguments)

    monkeypatch.setattr(new_files, "fill", until_ctrl_c)
    with pytest.raises(Cancelled, match="is incomplete"):
        copy_out(desk.folder.history, snapshot.root, ("",), tmp_path / "copy", progress)
    assert list((tmp_path / "copy").rglob("*.txt")) and not list((tmp_path / "copy").rglob(".tm-*"))


def test_a_file_that_fails_is_named_and_the_rest_arrive(desk, monkeypatch):
    snapshot, fill = desk.edit(MANY), new_files.fill
    desk.restore(desk.first)

    def full_for_one(file, version, *rest):
        if version.size > 1000:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        fill(file, version, *rest)

    monkeypatch.setattr(new_files, "fill", full_for_one)
    outcome = desk.restore(snapshot)
    assert reasons(outcome.left) == {"large": "no-room"} and len(outcome.changes) == 200
    assert not list(desk.path.rglob(".tm-*"))


def test_a_fault_is_raised_and_leaves_no_temporary_file(desk, monkeypatch):
    snapshot, fill = desk.edit(MANY), new_files.fill
    desk.restore(desk.first)
    monkeypatch.setattr(new_files, "fill", lambda *all: fill(*all) or 1 / (all[1].size - 8))
    with pytest.raises(ZeroDivisionError):
        desk.restore(snapshot)
    assert not list(desk.path.rglob(".tm-*"))
