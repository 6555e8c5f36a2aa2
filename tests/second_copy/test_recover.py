import json
import os
import random
import shutil
from unittest import mock

import pytest

from tests.second_copy.support import (
    damage_in_copy,
    desk_of,
    new_computer,
    recover,
    start_copy,
    timeline,
)
from tests.support import Desk, flip, picture, posix_only, reasons, write
from timemachine.errors import (
    AlreadyProtected,
    Ambiguous,
    BadInput,
    Cancelled,
    Damaged,
    NewerFormat,
    NotFound,
    StorageFailed,
)
from timemachine.folder.apply import PlanApplier
from timemachine.second_copy import discovery, rebuild
from timemachine.service.recover import recover as recover_copy
from timemachine.service.recover import suggest_target
from timemachine.system import places
from timemachine.system.progress import Progress


@pytest.fixture
def drive(tmp_path):
    return tmp_path.resolve() / "usb"


@pytest.fixture
def new(desk, drive):
    """Use it last: from the call on, the app's folders are those of another computer."""
    stack = []

    def move_in():
        stack.append(new_computer())
        return stack[-1].__enter__()

    yield move_in
    while stack:
        stack.pop().__exit__(None, None, None)


def test_folder_and_timeline_return_with_the_first_computer_gone(desk, drive, new, private_home):
    desk.edit({"plan.txt": "two", "empty": None, "große 📷.bin": random.Random(1).randbytes(700_000)}, "v2")
    desk.branch("Idea")
    desk.edit({"plan.txt": "an idea"})
    desk.configure(keep=7)
    start_copy(desk, drive)
    whole, files, modified = timeline(desk), desk.picture(), (desk / "plan.txt").stat().st_mtime_ns
    desk.library.close()
    shutil.rmtree(private_home / "app")
    shutil.rmtree(desk.path)
    untouched = picture(drive)

    library, target = new()
    done = recover(library, drive, target)
    again = desk_of(library, done.folder)
    assert done.verified and done.problems == [] and library.folders() == [done.folder]
    assert again.picture() == files and (target / "plan.txt").stat().st_mtime_ns == modified
    assert timeline(again) == whole and done.folder.id == desk.folder.id
    assert (done.folder.history.current_branch().name, done.folder.history.settings().keep) == ("Idea", 7)
    assert again.alerts() == [] and again.check().ok
    assert again.switch("Main").verified and again.read("plan.txt") == "two"
    assert picture(drive) == untouched


def test_the_new_computer_writes_a_copy_of_its_own_and_the_newest_is_chosen(desk, drive, new):
    first = start_copy(desk, drive)
    untouched = picture(first)
    library, target = new()
    again = desk_of(library, recover(library, drive, target).folder)
    again.edit({"plan.txt": "later"})
    second = start_copy(again, drive)
    assert second != first and picture(first) == untouched
    assert discovery.choose(discovery.find_copies(drive), None).path == second


def test_it_takes_the_place_of_a_history_that_was_deleted_here(desk, drive):
    start_copy(desk, drive)
    whole = timeline(desk)
    desk.library.close()
    shutil.rmtree(places.data_folder())
    shutil.rmtree(desk.path)
    recover(desk.library, drive, desk.path)
    assert desk.library.folders() == [desk.folder] and timeline(desk) == whole


def test_beside_the_original_it_is_a_history_of_its_own(desk, drive, tmp_path):
    start_copy(desk, drive)
    again = desk_of(desk.library, recover(desk.library, drive, tmp_path / "again").folder)
    again.edit({"plan.txt": "apart"})
    assert len(desk.library.folders()) == 2
    assert (len(desk.folder.history.log()), len(again.folder.history.log())) == (1, 2)


def test_a_file_that_had_grown_too_large_returns_as_last_saved(desk, drive, new):
    desk.configure(max_file_mb=1)
    desk.edit({"plan.txt": bytes(2_000_000), "notes.txt": "more", "film": bytes(2_000_000)})
    start_copy(desk, drive)
    library, target = new()
    done = recover(library, drive, target)
    assert (target / "plan.txt").read_text() == "one" and not done.verified
    assert reasons(done.left) == {"film": "skipped-then", "plan.txt": "older-version"}


def test_several_folders_share_a_place_and_are_chosen_by_name(desk, drive, tmp_path, new):
    copy = start_copy(desk, drive)
    start_copy(Desk(tmp_path / "Thesis", desk.library, {"thesis.txt": "words"}), drive)
    assert len(discovery.find_copies(tmp_path)) == len(discovery.find_copies(copy.parent)) == 2
    assert [each.name for each in discovery.find_copies(copy / "packs")] == ["work"]
    library, target = new()
    with pytest.raises(Ambiguous, match=r"Thesis.*work.*--folder"):
        recover(library, drive, target)
    with pytest.raises(NotFound, match="Choose one of"):
        recover(library, drive, target, "Novel")
    recover(library, drive, target, "thesis")
    assert os.listdir(target) == ["thesis.txt"]


@posix_only
def test_a_folder_with_an_awkward_name_gets_a_copy_that_any_disk_takes(library, drive, tmp_path):
    awkward = Desk(tmp_path / "<b>R&D: why?", library, {"a": "a"})
    assert start_copy(awkward, drive).name.startswith("_b_R&D_ why_ (")
    assert discovery.find_copies(drive)[0].name == "<b>R&D: why?"


@pytest.mark.parametrize(
    ("target", "error", "cause"),
    [
        (lambda desk, copy: desk.path.parent / "full", BadInput, "not an empty folder"),
        (lambda desk, copy: desk.path.parent / "full/mine", BadInput, "not an empty folder"),
        (lambda desk, copy: desk.path.parent / "full/mine/in", BadInput, "inside a file"),
        (lambda desk, copy: copy / "here", BadInput, "inside a second copy"),
        (lambda desk, copy: places.data_folder() / "here", BadInput, "own data"),
        (lambda desk, copy: desk / "here", AlreadyProtected, "already has a history"),
    ],
)
def test_a_bad_target_is_refused_and_nothing_is_made(desk, drive, tmp_path, target, error, cause):
    copy = start_copy(desk, drive)
    write(tmp_path, {"full/mine": "mine"})
    before = picture(tmp_path)
    with pytest.raises(error, match=cause):
        recover(desk.library, drive, target(desk, copy))
    assert picture(tmp_path) == before and len(desk.library.registrations()) == 1


def test_a_place_with_no_copy_or_a_newer_one_is_named(desk, drive):
    with pytest.raises(NotFound, match="connect its drive"):
        discovery.find_copies(drive)
    write(drive, {"app/manifest.json": "{}", "app/packs/x.pack": "someone else's"})
    with pytest.raises(NotFound, match="no second copy in"):
        discovery.find_copies(drive)
    manifest = start_copy(desk, drive) / "manifest.json"
    assert json.loads(manifest.read_bytes())["format"] == 1
    manifest.write_bytes(manifest.read_bytes().replace(b'"format":1', b'"format":2'))
    with pytest.raises(NewerFormat):
        discovery.find_copies(drive)


def test_a_damaged_file_is_named_and_the_rest_returns(desk, drive, new):
    tip = desk.edit({"photo": random.Random(1).randbytes(5000)})
    copy = start_copy(desk, drive)
    damage_in_copy(desk, copy, desk.folder.history.view(tip).entry("photo").ref)
    wanted = {path: value for path, value in desk.picture().items() if path != "photo"}
    library, target = new()
    done = recover(library, drive, target)
    assert picture(target) == wanted and reasons(done.left) == {"photo": "damaged"} and not done.verified
    assert "photo" in [problem.path for problem in done.problems]


@pytest.mark.parametrize("harm", ["newest pack", "newest listing", "first pack", "manifest"])
def test_a_damaged_copy_gives_the_newest_that_it_can_and_says_so(desk, drive, new, harm):
    earlier = desk.picture()
    tip = desk.edit({"plan.txt": "two"})
    copy = start_copy(desk, drive)
    if harm == "manifest":
        flip(copy / "manifest.json", 150)
    elif harm == "newest listing":
        damage_in_copy(desk, copy, tip.root.ref)
    else:
        (copy / "packs" / desk.packs()[0 if harm == "first pack" else -1].name).unlink()
    wanted = earlier if harm.startswith("newest") else desk.picture()
    library, target = new()
    done = recover(library, drive, target)
    said = "cannot be opened" if harm == "newest listing" else "damaged or missing"
    assert picture(target) == wanted and said in done.problems[0].message


def test_a_copy_with_nothing_readable_leaves_nothing_behind(desk, drive, new):
    for pack in (start_copy(desk, drive) / "packs").iterdir():
        os.truncate(pack, 20)
    library, target = new()
    with pytest.raises(Damaged, match="no snapshot that can be read"):
        recover(library, drive, target)
    assert not target.exists() and os.listdir(library.usual_home) == [] == library.registrations()


def test_it_does_not_start_without_room_or_once_cancelled(desk, drive, new):
    desk.edit({"text": bytes(1_000_000)})
    start_copy(desk, drive)
    library, target = new()
    with (
        mock.patch.object(rebuild, "free_space", lambda place: 500_000),
        pytest.raises(StorageFailed, match="not enough room"),
    ):
        recover(library, drive, target)
    cancelled = Progress()
    cancelled.cancelled = True
    with pytest.raises(Cancelled):
        recover_copy(library, discovery.find_copies(drive)[0], target, cancelled)
    assert not target.exists() and library.registrations() == []


def test_an_interrupted_recovery_carries_on_and_keeps_what_was_edited_meanwhile(desk, drive, new):
    start_copy(desk, drive)
    library, target = new()
    copy, put_in_place = discovery.find_copies(drive)[0], PlanApplier._put_in_place
    target = suggest_target(library, copy, target.parent)

    def until_the_plan(changer, step):
        if step.path == "plan.txt":
            raise KeyboardInterrupt
        put_in_place(changer, step)

    with mock.patch.object(PlanApplier, "_put_in_place", until_the_plan), pytest.raises(KeyboardInterrupt):
        recover(library, drive, target)
    assert os.listdir(target) == ["notes.txt"] and library.folders() == []
    (target / "notes.txt").write_text("edited meanwhile")
    assert suggest_target(library, copy, target.parent) == target
    again = desk_of(library, recover(library, drive, target).folder)
    assert [again.read(path) for path in ("notes.txt", "plan.txt")] == ["edited meanwhile", "one"]
    assert suggest_target(library, copy, target.parent).name == "work 2"
