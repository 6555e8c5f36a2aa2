"""What the sweep is pointed at. To add an operation, add a function here with the `scenario` mark.

It prepares the desk, and returns a Trial. The operation must ask the desk for all that it uses, since the
disk is laid down afresh, and the app started anew, for each fault.
"""

import os
import random
import shutil
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass
from unittest import mock

import pytest

from timemachine.cleanup import clean_up
from timemachine.cleanup.forget import forget_file, forget_snapshot
from timemachine.errors import NotFound
from timemachine.folder.apply import PlanApplier
from timemachine.history.restore.requests import FINISH, GO_BACK
from timemachine.history.versions.comparisons import Comparisons
from timemachine.service import runs
from timemachine.service.combine.combiner import Choices, Combiner
from timemachine.system.progress import Progress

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
    is_repeated: bool = False  # its leftovers go when it is run again
    afterwards: Callable = lambda desk, answer: None  # asserts its own promises, before anything else is done
    forgets: str | None = None  # it removes something, and in the end no file of the app's holds this text


def scenario(prepare):
    SCENARIOS[prepare.__name__.replace("_", " ")] = prepare
    return prepare


def standing(desk):
    return desk.picture(), desk.folder.history.current_branch().name


def work_on(desk):
    """One change of each kind, none of them saved."""
    shutil.rmtree(desk / "gone")
    (desk / "swapped").unlink()
    desk.write({"edited": random.Random(1).randbytes(70_000), "swapped/file": "in a folder"})
    if os.name == "posix":
        (desk / "link").symlink_to("kept")


def interrupt(desk, operation):
    """Stops it as a crash would, with some files changed and temporary ones lying about."""
    put_in_place = PlanApplier._put_in_place

    def until_the_last_folder(changer, step):
        if step.path == "gone/file":
            raise KeyboardInterrupt
        put_in_place(changer, step)

    with (
        mock.patch.object(PlanApplier, "_put_in_place", until_the_last_folder),
        mock.patch.object(PlanApplier, "_discard_staged", lambda changer: None),
        pytest.raises(KeyboardInterrupt),
    ):
        operation()
    assert list(desk.path.glob(".tm-*")) and desk.alerts() == ["interrupted-restore"]


@scenario
def snapshot(desk):
    work_on(desk)
    return Trial(lambda desk: desk.save())


@scenario
def ending_a_run(desk):
    before = desk.picture()
    runs.begin(desk.folder, "agent", "owner", Progress())
    work_on(desk)

    def can_be_undone(desk, _answer):
        run = desk.folder.history.snapshot(runs.undo_request(desk.folder, None, Progress()).source).run
        assert desk.copy_of(desk.folder.history.snapshot(run.id)) == before

    return Trial(lambda desk: runs.end(desk.folder, "owner", Progress()), afterwards=can_be_undone)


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
def combining(desk):
    """Also a file that was edited inside, whose new bytes have to be stored before they are written."""
    desk.edit({"both.txt": "one\ntwo\nthree\n"})
    desk.branch("Idea")
    work_on(desk)
    desk.write({"both.txt": "one\ntwo\nthree\nfour\n"})
    desk.switch("Main")
    desk.edit({"both.txt": "nought\none\ntwo\nthree\n"})
    with closing(Comparisons()) as editor:
        found = Combiner(desk.folder, desk.folder.history.branch_named("Idea"), editor).work_out(
            Choices(), Progress()
        )
    return Trial(lambda desk: desk.perform(found.request))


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


def with_a_secret(desk):
    """The snapshot that holds it; later ones do not."""
    secret = desk.edit({"secret": "swordfish", "large": random.Random(2).randbytes(600_000)})
    (desk / "secret").unlink()
    desk.edit({"large": random.Random(3).randbytes(600_000)})
    return secret


def _clean_up(desk):
    return clean_up.clean_up(desk.folder.history, Progress())


@scenario
def cleaning_up(desk):
    """Whole snapshots go, because they held nothing else that was new."""
    desk.edit({"edited": "named"}, "kept")
    for number, start in enumerate((b"swordfish", b"previous", b"current")):
        desk.edit({"large": start + random.Random(number).randbytes(1_000_000)})
    desk.configure(max_history_mb=1)
    return Trial(_clean_up, forgets="swordfish")


@scenario
def dropping_a_large_version(desk):
    for number, start in enumerate((b"swordfish", b"previous", b"current")):
        desk.edit({"edited": str(number), "large": start + random.Random(number).randbytes(1_000_000)})
    desk.configure(max_history_mb=1)
    return Trial(_clean_up, forgets="swordfish")


@scenario
def forgetting_a_snapshot(desk):
    secret = with_a_secret(desk)

    def forget(desk):
        with suppress(NotFound):  # a second try, after the first had got that far
            return forget_snapshot(desk.folder.history, secret, Progress())

    return Trial(forget, forgets="swordfish")


@scenario
def forgetting_a_file(desk):
    with_a_secret(desk)

    def forget(desk):
        with suppress(NotFound):
            return forget_file(desk.folder.history, "secret", Progress(), skip=False)

    return Trial(forget, forgets="swordfish")


@scenario
def moving_the_history(desk):
    desk.edit({"edited": "new"}, "named")
    (desk.path.parent / "drive").mkdir()
    return Trial(
        lambda desk: desk.library.move_history(desk.folder, desk.path.parent / "drive", Progress()),
        is_repeated=True,
    )
