import os
import shutil

import pytest
from msgspec.structs import replace

from tests.support import (
    ODD_BYTE,
    Desk,
    as_ordinary_user,
    linux_only,
    listed,
    picture,
    posix_only,
    reasons,
    write,
)
from timemachine.errors import BadInput, NotFound, NothingToUndo, PlanChanged, StorageFailed
from timemachine.folder import stable_read
from timemachine.folder.apply import PlanApplier
from timemachine.history.restore import requests
from timemachine.history.versions.export import copy_out, copy_version
from timemachine.system.progress import Progress


def test_a_restore_is_exact_and_leaves_matching_files_untouched(desk):
    os.utime(desk / "plan.txt", ns=(1, 1_600_000_000_123_456_700))
    date = (desk / "plan.txt").stat().st_mtime_ns  # as finely as this disk keeps it
    wanted_snapshot = desk.edit({"empty": None, "gone/for/good.txt": "x"})
    wanted, untouched = desk.picture(), (desk / "notes.txt").stat()
    desk.write({"plan.txt": "two", "added/new.txt": "new"})
    shutil.rmtree(desk / "gone")
    (desk / "empty").rmdir()
    outcome = desk.restore(wanted_snapshot)
    assert desk.picture() == wanted and outcome.verified and outcome.exact
    assert listed(outcome.changes) == {
        "added/new.txt": "removed",
        "empty": "added",
        "gone/for/good.txt": "added",
        "plan.txt": "changed",
    }
    assert (desk / "plan.txt").stat().st_mtime_ns == date
    after = (desk / "notes.txt").stat()
    assert (after.st_ino, after.st_ctime_ns) == (untouched.st_ino, untouched.st_ctime_ns)


def test_an_unsaved_edit_returns_with_undo_and_history_only_grows(desk):
    second = desk.edit({"plan.txt": "two"})
    desk.write({"plan.txt": "never saved by the watcher"})
    desk.restore(desk.first)
    desk.undo()
    assert desk.read("plan.txt") == "never saved by the watcher"
    log = desk.folder.history.log()
    assert [each.kind.value for each in log] == ["restore", "safety", "restore", "safety", "manual", "manual"]
    assert second in log
    desk.undo()
    assert desk.read("plan.txt") == "one"


def test_the_safety_snapshot_is_a_record_of_its_own_even_with_no_change(desk):
    outcome = desk.restore(desk.first)
    assert outcome.safety.id != desk.first.id and outcome.safety.state == desk.first.state


@posix_only
def test_permissions_links_and_odd_names_return(desk):
    names = [
        "日本語 🎉.txt",
        "<b>R&D.txt",
        f"caf{ODD_BYTE}",
        "line\nbreak",
        "-x",
        "back\\slash",
        "n" * 255,
    ]
    desk.write(dict.fromkeys(names, "content") | {"d" * 200 + "/" + "e" * 200: "long"})
    (desk / "plan.txt").chmod(0o751)
    (desk / "sub").chmod(0o710)
    (desk / "link").symlink_to(f"nowhere{ODD_BYTE}")
    snapshot, wanted = desk.save().snapshot, desk.picture()
    for name in [*names, "link"]:
        (desk / name).unlink()
    shutil.rmtree(desk / ("d" * 200))
    (desk / "plan.txt").chmod(0o600)
    (desk / "sub").chmod(0o777)
    assert desk.restore(snapshot).exact and desk.picture() == wanted


@posix_only
def test_kinds_return_and_nothing_is_written_through_a_link(desk, tmp_path):
    snapshot, wanted = desk.edit({"other/a.txt": "a"}), desk.picture()
    write(tmp_path / "outside", {"deep.txt": "not ours", "more.txt": "nor this"})
    outside = picture(tmp_path / "outside")
    (desk / "plan.txt").unlink()
    shutil.rmtree(desk / "other")
    shutil.rmtree(desk / "sub")
    desk.write({"plan.txt/inner.txt": "now a folder", "other": "now a file"})
    (desk / "sub").symlink_to(tmp_path / "outside")
    swapped = desk.picture()
    desk.restore(snapshot, "sub/deep.txt")
    assert not (desk / "sub").is_symlink()
    desk.undo()
    assert desk.restore(snapshot).verified and desk.picture() == wanted
    assert desk.undo().verified and desk.picture() == swapped
    assert picture(tmp_path / "outside") == outside


@posix_only
def test_both_names_of_a_hard_link_are_restored(desk):
    (desk / "notes.txt").unlink()
    desk.write({"plan.txt": "two"})
    os.link(desk / "plan.txt", desk / "notes.txt")
    assert desk.restore(desk.first).exact


@linux_only
def test_a_replaced_file_keeps_its_attributes(desk):
    desk.write({"plan.txt": "two"})
    try:
        os.setxattr(desk / "plan.txt", "user.tag", b"red")
    except OSError:
        pytest.skip("this disk has no extended attributes")
    desk.restore(desk.first)
    assert os.getxattr(desk / "plan.txt", "user.tag") == b"red"


def test_what_is_skipped_now_survives(desk):
    desk.configure(skip=("private/",))
    desk.write({"private/a.txt": "mine"})
    outcome = desk.restore(desk.first)
    assert desk.read("private/a.txt") == "mine"
    assert outcome.verified and reasons(outcome.left) == {"private": "pattern"}


@pytest.mark.parametrize("name", [None, "named"])
def test_what_was_skipped_then_survives(desk, name):
    desk.configure(skip=("private/",))
    then = desk.edit({"private/a.txt": "mine"}, name)
    desk.configure(skip=())
    desk.save()
    outcome = desk.restore(then)
    assert desk.read("private/a.txt") == "mine" and reasons(outcome.left) == {"private": "skipped-then"}


def test_a_file_over_the_limit_is_named_and_left(desk):
    desk.configure(max_file_mb=1)
    desk.write({"small.txt": "small", "film.mov": b"x" * 1_100_000})
    preview = desk.preview(desk.request(desk.first))
    assert listed(preview.changes) == {"small.txt": "removed"} and reasons(preview.left) == {
        "film.mov": "too-large"
    }
    assert desk.perform(preview.request, preview).verified
    assert (desk / "film.mov").exists() and not (desk / "small.txt").exists()
    desk.undo()
    assert desk.read("small.txt") == "small"


def test_a_folder_stays_for_its_repository(desk):
    desk.write({"code/.git/HEAD": "ref", "code/main.py": "print()"})
    outcome = desk.restore(desk.first)
    assert desk.read("code/.git/HEAD") == "ref" and not (desk / "code/main.py").exists()
    assert outcome.verified and reasons(outcome.left) == {
        "code": "holds-skipped",
        "code/.git": "version-control",
    }


def test_a_folder_that_stays_where_a_file_belongs_is_not_verified(desk):
    (desk / "plan.txt").unlink()
    desk.write({"plan.txt/.git/HEAD": "ref"})
    assert not desk.restore(desk.first).verified and desk.read("plan.txt/.git/HEAD") == "ref"


def test_an_edit_while_the_preview_is_open_shows_the_preview_again(desk):
    desk.write({"plan.txt": "two"})
    preview = desk.preview(desk.request(desk.first))
    desk.write({"notes.txt": "typed meanwhile"})
    with pytest.raises(PlanChanged):
        desk.perform(preview.request, preview)
    assert (desk.read("plan.txt"), desk.folder.history.log()) == ("two", [desk.first])


def test_an_edit_during_the_restore_is_left_and_reported(desk, monkeypatch):
    desk.write({"plan.txt": "two", "extra.txt": "extra", "sub/deep.txt": "changed"})
    (desk / "notes.txt").unlink()
    meanwhile, stage = {"plan.txt": "3rd", "extra.txt": "EXTRA", "notes.txt": "new"}, PlanApplier._stage
    monkeypatch.setattr(PlanApplier, "_stage", lambda *arguments: (stage(*arguments), desk.write(meanwhile)))
    outcome = desk.restore(desk.first)
    assert {path: desk.read(path) for path in meanwhile} == meanwhile and not outcome.verified
    assert set(reasons(outcome.left)) == set(meanwhile) and listed(outcome.changes) == {
        "sub/deep.txt": "changed"
    }
    assert not list(desk.path.rglob(".tm-*"))


def test_the_stat_cache_is_not_trusted_for_a_file_that_will_be_replaced(desk, monkeypatch):
    monkeypatch.setattr(stable_read, "stamp_of", lambda status: (status.st_size, 0, 0, 0))
    monkeypatch.setattr("timemachine.folder.scan.changed_directories", lambda *arguments: {})
    desk.edit({"plan.txt": "two!"})
    desk.write({"plan.txt": "2nd!"})
    assert not desk.save().created
    desk.restore(desk.first)
    desk.undo()
    assert desk.read("plan.txt") == "2nd!"


def test_bytes_that_do_not_read_back_are_stored_again_before_they_are_replaced(desk):
    precious = os.urandom(200_000)
    desk.edit({"plan.txt": precious})
    pack = desk.packs()[-1]
    data = bytearray(pack.read_bytes())
    data[1000] ^= 0xFF
    pack.write_bytes(data)
    desk.restore(desk.first)
    assert desk.undo().verified and (desk / "plan.txt").read_bytes() == precious


def test_wrong_bytes_are_never_written(desk):
    damaged = desk.edit({"plan.txt": os.urandom(300_000), "notes.txt": "fine"})
    pack = desk.packs()[-1]
    desk.edit({"plan.txt": "present", "notes.txt": "changed"})
    data = bytearray(pack.read_bytes())
    data[150_000] ^= 0xFF
    pack.write_bytes(data)
    outcome = desk.restore(damaged)
    assert reasons(outcome.left) == {"plan.txt": "damaged"}
    assert (desk.read("plan.txt"), desk.read("notes.txt")) == ("present", "fine")


def refused_when_the_history_cannot_be_written(path, library):
    desk = Desk(path, library, {"plan.txt": "one"})
    desk.write({"plan.txt": "two"})
    (desk.folder.registration.history / "packs").chmod(0o500)
    with pytest.raises(StorageFailed):
        desk.restore(desk.first)
    assert desk.read("plan.txt") == "two"


def read_only_files_and_folders_return(path, library):
    write(path, {"shelf/book.txt": "one", "locked.txt": "one"})
    (path / "shelf").chmod(0o555)
    (path / "locked.txt").chmod(0o444)
    desk, wanted = Desk(path, library, {}), picture(path)
    (path / "shelf").chmod(0o755)
    shutil.rmtree(path / "shelf")
    (path / "locked.txt").unlink()
    desk.write({"locked.txt": "two"})
    before = desk.picture()
    assert desk.restore(desk.first).exact and desk.picture() == wanted
    assert desk.undo().verified and desk.picture() == before


def a_file_that_cannot_be_replaced_is_reported(path, library):
    write(path, {"shelf/book.txt": "one", "plan.txt": "one"})
    (path / "shelf").chmod(0o555)
    desk = Desk(path, library, {})
    desk.write({"shelf/book.txt": "two", "plan.txt": "two"})
    outcome = desk.restore(desk.first)
    assert reasons(outcome.left) == {"shelf/book.txt": "cannot-change"} and not outcome.verified
    assert (desk.read("shelf/book.txt"), desk.read("plan.txt")) == ("two", "one")


@posix_only
@pytest.mark.parametrize(
    "scenario",
    [
        refused_when_the_history_cannot_be_written,
        read_only_files_and_folders_return,
        a_file_that_cannot_be_replaced_is_reported,
    ],
)
def test_permissions(scenario):
    as_ordinary_user(scenario)


def test_a_deleted_folder_is_brought_back(desk):
    wanted = desk.picture()
    shutil.rmtree(desk.path)
    preview = desk.preview(desk.request(desk.first))
    outcome = desk.perform(preview.request, preview)
    assert desk.picture() == wanted and outcome.safety.root.files == 0 and not desk.save().created


def test_only_the_chosen_paths_go_back(desk):
    desk.write({"plan.txt": "two", "sub/deep.txt": "two", "sub/new.txt": "new"})
    assert listed(desk.restore(desk.first, "sub").changes) == {
        "sub/deep.txt": "changed",
        "sub/new.txt": "removed",
    }
    assert desk.read("plan.txt") == "two"
    with pytest.raises(NotFound):
        desk.restore(desk.first, "no such file")


def test_unticked_files_stay_as_they_are(desk):
    shutil.rmtree(desk / "sub")
    desk.write({"plan.txt": "two", "notes.txt": "two", "new/keep.txt": "keep", "new/drop.txt": "drop"})
    preview = desk.preview(desk.request(desk.first))
    request = replace(preview.request, excluded=frozenset({"plan.txt", "new/keep.txt", "sub/deep.txt"}))
    outcome = desk.perform(request, preview)
    assert listed(outcome.changes) == {"new/drop.txt": "removed", "notes.txt": "changed"}
    assert outcome.verified and not outcome.exact and not (desk / "sub").exists()


def test_keep_both(desk):
    desk.write({"sub/deep.txt": "today"})
    old = desk.folder.history.view(desk.first).entry("sub/deep.txt")
    desk.restore(desk.first, versions=(("sub/deep (old).txt", old),), keep_both=True)
    assert (desk.read("sub/deep.txt"), desk.read("sub/deep (old).txt")) == ("today", "deep")
    with pytest.raises(BadInput):
        desk.restore(desk.first, versions=(("notes.txt", old),), keep_both=True)
    assert listed(desk.undo().changes) == {"sub/deep (old).txt": "removed"}


def test_undo_keeps_later_work_unless_the_user_chooses(desk):
    mistake = desk.edit({"plan.txt": "oops", "notes.txt": "oops", "junk.txt": "oops"})
    desk.write({"notes.txt": "later work", "other.txt": "later work"})
    outcome = desk.undo(mistake)
    assert listed(outcome.changes) == {"junk.txt": "removed", "plan.txt": "changed"}
    assert reasons(outcome.left) == {"notes.txt": "edited-since"}
    desk.perform(replace(requests.undo(desk.folder.history, mistake), forced=frozenset({"notes.txt"})))
    assert (desk.read("notes.txt"), desk.read("other.txt")) == ("notes", "later work")


def test_undo_of_a_range(desk):
    start, end = desk.edit({"plan.txt": "two"}), desk.edit({"plan.txt": "three", "new.txt": "new"})
    desk.edit({"notes.txt": "later"})
    assert listed(desk.undo(end, since=start).changes) == {"new.txt": "removed", "plan.txt": "changed"}
    assert (desk.read("plan.txt"), desk.read("notes.txt")) == ("one", "later")


def test_nothing_to_undo(desk):
    for snapshot in (None, desk.first):
        with pytest.raises(NothingToUndo):
            desk.undo(snapshot)
    assert desk.read("plan.txt") == "one"


def test_a_copy_never_overwrites(desk, tmp_path):
    write(tmp_path / "full", {"plan.txt": "theirs"})
    with pytest.raises(BadInput):
        copy_out(desk.folder.history, desk.first.root, ("",), tmp_path / "full", Progress())
    with pytest.raises(StorageFailed):
        version = desk.folder.history.view(desk.first).entry("plan.txt")
        copy_version(desk.folder.history, version, tmp_path / "full/plan.txt", Progress())
    assert (
        picture(tmp_path / "full").keys() == {"plan.txt"}
        and (tmp_path / "full/plan.txt").read_text() == "theirs"
    )


@pytest.mark.parametrize(
    ("file", "lock"),
    [("Chapter one.docx", "~$apter one.docx"), ("a.xlsx", "~$a.xlsx"), ("a.odt", ".~lock.a.odt#")],
)
def test_an_editors_lock_file_counts_as_open(desk, file, lock):
    desk.write({file: "draft", lock: "", "plan.txt": "two"})
    assert desk.folder.open_files(desk.preview(desk.request(desk.first))) == [file]


@linux_only
def test_a_file_held_for_writing_counts_as_open(desk):
    desk.write({"plan.txt": "two", "notes.txt": "two"})
    with open(desk / "plan.txt", "a"), open(desk / "notes.txt"):
        assert desk.folder.open_files(desk.preview(desk.request(desk.first))) == ["plan.txt"]
