"""What the sweep is pointed at. To add an operation, add a function here with the `scenario` mark.

It prepares the desk, and returns a Trial. The operation must ask the desk for all that it uses, since the
disk is laid down afresh, and the app started anew, for each fault.
"""

import os
import random
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from unittest import mock

import pytest

from timemachine.folder.apply import Changer
from timemachine.service.folder import FINISH, GO_BACK

SCENARIOS = {}
FIRST_FILES = {"kept": "kept", "edited": "old", "gone/file": "gone", "swapped": "a file"}


@dataclass
class Trial:
    operation: Callable
    # The folder's picture and branch at each end of a restore: by default, before and after the operation.
    old: tuple | None = None
    new: tuple | None = None
    harm: Callable = lambda: None  # done to the history once its snapshots have been noted
    is_repair: bool = False  # so the history verifies only once the operation has been run again


def scenario(prepare):
    SCENARIOS[prepare.__name__.replace("_", " ")] = prepare
    return prepare


def standing(desk):
    return desk.picture(), desk.folder.current_branch().name


def work_on(desk):
    """One change of each kind, none of them saved."""
    shutil.rmtree(desk / "gone")
    (desk / "swapped").unlink()
    desk.write({"edited": random.Random(1).randbytes(70_000), "swapped/file": "in a folder"})
    if os.name == "posix":
        (desk / "link").symlink_to("kept")


def interrupt(desk, operation):
    """Stops it as a crash would, with some files changed and temporary ones lying about."""
    put_in_place = Changer._put_in_place

    def until_the_last_folder(changer, step):
        if step.path == "gone/file":
            raise KeyboardInterrupt
        put_in_place(changer, step)

    with (
        mock.patch.object(Changer, "_put_in_place", until_the_last_folder),
        mock.patch.object(Changer, "_discard_staged", lambda changer: None),
        pytest.raises(KeyboardInterrupt),
    ):
        operation()
    assert list(desk.path.glob(".tm-*")) and desk.alerts() == ["interrupted-restore"]


@scenario
def snapshot(desk):
    work_on(desk)
    return Trial(lambda desk: desk.save())


@scenario
def restore(desk):
    work_on(desk)
    return Trial(lambda desk: desk.restore(desk.first))


@scenario
def undo(desk):
    work_on(desk)
    desk.restore(desk.first)
    return Trial(lambda desk: desk.undo())


@scenario
def switch(desk):
    desk.branch("Idea")
    work_on(desk)
    return Trial(lambda desk: desk.switch("Main"))


@scenario
def going_back(desk):
    new = standing(desk)
    work_on(desk)
    old = standing(desk)
    interrupt(desk, lambda: desk.restore(desk.first))
    return Trial(lambda desk: desk.perform(GO_BACK), old, new)


@scenario
def finishing(desk):
    new = standing(desk)
    desk.branch("Idea")
    work_on(desk)
    old = standing(desk)
    interrupt(desk, lambda: desk.switch("Main"))
    return Trial(lambda desk: desk.perform(FINISH), old, new)


@scenario
def rebuilding_the_index(desk):
    desk.edit({"edited": "new"}, "named")
    return Trial(lambda desk: desk.save(), harm=desk.lose_index)


@scenario
def repair(desk):
    desk.edit({"edited": "only in the history"})
    pack = desk.packs()[-1]
    desk.edit({"edited": "new"})
    size = pack.stat().st_size
    return Trial(
        lambda desk: desk.check(repair=True), harm=lambda: os.truncate(pack, size - 1), is_repair=True
    )
