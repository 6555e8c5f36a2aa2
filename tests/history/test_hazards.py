"""Awkward files and awkward moments, beyond those in the tests of saving and restoring."""

import errno
import hashlib
import os
import shutil
from datetime import UTC, datetime

import pytest

from tests.support import Desk, ignoring_case, listed, picture, posix_only, reasons, write
from timemachine.errors import Cancelled, Unavailable
from timemachine.folder import stable_read
from timemachine.folder.apply import PlanApplier
from timemachine.history import saving
from timemachine.service.library import Library
from timemachine.store import packs
from timemachine.system import files
from timemachine.system.progress import Progress


@pytest.fixture
def trusting_stamps(desk, monkeypatch):
    """As if every file had been saved long ago."""
    monkeypatch.setattr(stable_read, "is_past_racy_window", lambda stamp, read_at: True)
    desk.save()


def rewrite_keeping_size_and_date(file, text):
    before = file.stat()
    file.write_text(text)
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))


def test_the_change_time_gives_away_an_edit_that_keeps_size_and_date(desk, trusting_stamps):
    before = stable_read.stamp_of(files.status_of(str(desk / "plan.txt")))
    rewrite_keeping_size_and_date(desk / "plan.txt", "two")
    if os.name == "posix" and (desk / "plan.txt").stat().st_ctime_ns == before[2]:
        pytest.skip("this disk keeps no change time")
    assert listed(desk.folder.history.changes_made_by(desk.save().snapshot)) == {"plan.txt": "changed"}


def test_such_an_edit_is_saved_on_any_disk_when_the_watcher_hears_of_it(desk, trusting_stamps):
    rewrite_keeping_size_and_date(desk / "plan.txt", "two")
    saved = desk.folder.save_automatically(Progress(), {"plan.txt"}, everything=True)
    assert saved.created and desk.copy_of(saved.snapshot) == desk.picture()


def test_a_rewrite_within_one_tick_of_a_coarse_clock_is_not_stored_torn(tmp_path, monkeypatch):
    monkeypatch.setattr(stable_read, "_HELD_IN_MEMORY", 0)  # as a large file, stored while it is read
    file = tmp_path / "file"
    file.write_bytes(b"a" * 100_000)
    tick = int(file.stat().st_mtime)
    monkeypatch.setattr(stable_read, "stamp_of", lambda status: (status.st_size, status.st_mtime_ns, 0, 0))
    monkeypatch.setattr(stable_read, "is_past_racy_window", lambda stamp, read_at: False)
    os.utime(file, (tick, tick))
    rewrites, versions = [b"b" * 100_000], {}

    def put(source, size):
        start = source.read(size // 2)
        if rewrites:
            with file.open("r+b") as rewriting:
                rewriting.write(rewrites.pop())
            os.utime(file, (tick, tick))
        data = start + source.read()
        versions[file_id := hashlib.sha256(data).digest()] = data
        return file_id, size

    assert versions[stable_read.read_stable(str(file), put, Progress())[0]] == b"b" * 100_000


def test_a_repository_keeps_its_later_commit_whichever_snapshot_is_restored(desk):
    early = desk.edit({"code/.git/HEAD": "first", "code/main.py": "one"})
    desk.edit({"code/.git/HEAD": "second", "code/.git/objects/second": "commit", "code/main.py": "two"})
    repository = picture(desk / "code/.git")
    for snapshot in (early, desk.first):
        assert desk.restore(snapshot).verified and picture(desk / "code/.git") == repository


def test_names_in_any_script_are_saved_and_restored(desk):
    snapshot = desk.edit({"日本語/Ελληνικά 🎉.txt": "one", "R&D é.txt": "one"})
    wanted = desk.picture()
    desk.write({"日本語/Ελληνικά 🎉.txt": "two"})
    (desk / "R&D é.txt").unlink()
    assert desk.save().skipped == [] and desk.restore(snapshot).exact and desk.picture() == wanted


def test_a_path_over_260_characters_is_saved_and_restored(desk):
    deep = "/".join(["a long folder name " + "x" * 40] * 6) + "/file.txt"
    root = files.long_path(desk.path)
    write(root, {deep: "deep"})
    snapshot, wanted = desk.save().snapshot, picture(root)
    shutil.rmtree(os.path.join(root, deep.partition("/")[0]))
    assert desk.restore(snapshot).exact and picture(root) == wanted


def test_a_name_that_this_disk_refuses_is_left_and_reported(desk):
    name = "n" * 300
    outcome = desk.restore(desk.plant({name: "too long", f"{name}!/inner": "too", "fine.txt": "fine"}))
    assert set(reasons(outcome.left)) == {name, f"{name}!", f"{name}!/inner"} and not outcome.verified
    assert desk.read("fine.txt") == "fine" and not list(desk.path.glob(".tm-*"))


@ignoring_case
@pytest.mark.parametrize("skipped", [None, ".env", ".DS_Store"])
def test_an_old_spelling_returns_with_its_contents(desk, skipped):
    snapshot = desk.edit({"test/inner/a.txt": "a", "readme": "one"})
    for old, new in [("test", "Test"), ("Test/inner", "Test/Inner"), ("readme", "README")]:
        (desk / old).rename(desk / new)
    desk.write({"README": "two"} | {f"{each}/{skipped}": "x" for each in ("Test", "Test/Inner") if skipped})

    def picture():
        """Without a file manager's clutter, which may go with its folder."""
        return {path: held for path, held in desk.picture().items() if not path.endswith(".DS_Store")}

    before = picture()
    assert desk.restore(snapshot).exact and os.listdir(desk / "test").count("inner") == 1
    assert {"test", "readme"} <= set(os.listdir(desk.path)) and desk.read("test/inner/a.txt") == "a"
    assert desk.undo().verified and picture() == before


@ignoring_case
def test_two_spellings_of_one_name_clash_and_neither_is_lost(desk):
    both = desk.plant({"A": "upper", "a": "lower", "D/x": "upper", "d/x": "lower", "d/y": "lower"})
    before = desk.picture()
    outcome = desk.restore(both)
    assert reasons(outcome.left) == dict.fromkeys(["a", "d", "d/x", "d/y"], "in-the-way")
    assert (desk.read("A"), desk.read("D/x"), os.listdir(desk / "D")) == ("upper", "upper", ["x"])
    assert desk.undo().verified and desk.picture() == before
    desk.restore(both, "a")
    assert desk.read("a") == "lower"


@ignoring_case
def test_a_folder_is_the_same_however_it_is_typed(desk, library):
    typed = desk.path.with_name(desk.path.name.upper())
    assert library.find(typed / "SUB") == library.protect(typed, Progress())[0] == desk.folder


def test_the_users_save_succeeds_while_we_read_and_no_torn_version_is_stored(desk, monkeypatch):
    old, new = os.urandom(3_000_000), os.urandom(3_000_000)
    desk.write({"film": old, "film.new.tmp": new})
    readinto = stable_read._Metered.readinto

    def saving_meanwhile(source, buffer):
        if (desk / "film.new.tmp").exists():  # as Word does it
            (desk / "film").rename(desk / "film.old.tmp")
            (desk / "film.new.tmp").rename(desk / "film")
        return readinto(source, buffer)

    monkeypatch.setattr(stable_read._Metered, "readinto", saving_meanwhile)
    saved = desk.save()
    assert desk.copy_of(saved.snapshot)["film"][2] in (old, new) and (desk / "film").read_bytes() == new
    assert desk.copy_of(desk.save().snapshot)["film"][2] == new


def test_a_file_that_is_listed_but_cannot_be_opened_is_not_deleted(desk, monkeypatch):
    status_of_listed = files.status_of_listed

    def not_found(item):
        if item.name == "plan.txt":
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT))
        return status_of_listed(item)

    monkeypatch.setattr(files, "status_of_listed", not_found)
    saved = desk.save()
    assert not saved.created and list(reasons(saved.skipped)) == ["plan.txt"]


def test_a_zip_whose_directory_points_before_its_start_is_saved_like_any_file(desk):
    locator = b"PK\x06\x07" + bytes(12) + b"\x01\0\0\0"
    end = b"PK\x06\x06" + bytes(36) + b"\xff" * 16 + locator + b"PK\x05\x06" + bytes(18)
    saved = desk.edit({"broken.docx": b"PK\x03\x04" + os.urandom(70_000) + end})
    assert desk.copy_of(saved) == desk.picture()


def test_a_file_in_the_folders_place_is_not_the_folder_and_is_left_alone(desk):
    shutil.rmtree(desk.path)
    desk.path.write_text("mine")
    with pytest.raises(Unavailable):
        desk.restore(desk.first)
    assert desk.path.read_text() == "mine" and desk.alerts() == ["unavailable"]


def test_a_failure_shows_even_when_the_disk_had_no_room_for_its_words(desk):
    desk.folder.last_failure.set("")
    assert desk.alerts() == ["save-failed"]
    desk.save()
    assert desk.alerts() == []


def test_protecting_again_never_deletes_the_old_history(desk, library):
    library.unprotect(desk.folder)
    pack = desk.packs()[1]
    desk.lose_index()
    assert desk.first.id.encode() in packs.read_table(pack).records[0][1]
    pack.write_bytes(pack.read_bytes()[:-1])
    progress = Progress()
    progress.cancelled = True
    with pytest.raises(Cancelled):
        library.protect(desk.path, progress)
    assert pack.exists()


def test_the_order_holds_through_a_clock_change_and_a_wrong_year(tmp_path):
    # Both 01:30s in New York, a year ahead, and back again.
    moments = [(2026, 11, 1, 5, 30), (2026, 11, 1, 6, 30), (2027, 11, 1, 6, 31), (2026, 11, 1, 6, 32)]
    now = [0]
    library = Library(print, clock=lambda: now[0])
    desk, made = Desk(tmp_path / "work", library, {"a": "a"}), []
    for moment in moments:
        now[0] = int(datetime(*moment, tzinfo=UTC).timestamp()) * 10**9
        made.insert(0, desk.edit({"a": str(moment)}))
    desk.lose_index()
    assert (
        desk.folder.history.log() == [*made, desk.first] and desk.folder.history.resolve("latest") == made[0]
    )
    library.close()


@posix_only
def test_a_folder_swapped_for_a_link_during_the_restore_is_not_written_through(desk, tmp_path, monkeypatch):
    desk.write({"sub/deep.txt": "two", "sub/extra.txt": "extra"})
    write(tmp_path / "outside", {"deep.txt": "two", "extra.txt": "extra"})
    outside, apply = picture(tmp_path / "outside"), PlanApplier.apply

    def after_a_swap(*arguments):
        (desk / "sub").rename(tmp_path / "moved")
        (desk / "sub").symlink_to(tmp_path / "outside")
        apply(*arguments)

    monkeypatch.setattr(PlanApplier, "apply", after_a_swap)
    assert not desk.restore(desk.first).verified and picture(tmp_path / "outside") == outside


def test_a_program_that_keeps_adding_files_does_not_hold_up_a_restore(desk, monkeypatch):
    scan_and_store, added = saving.scan_and_store, {}

    def after_one_more_file(*arguments, **options):
        added[f"output/{len(added)}.log"] = f"line {len(added)}"
        desk.write(dict([*added.items()][-1:]))
        return scan_and_store(*arguments, **options)

    desk.write({"plan.txt": "two"})
    monkeypatch.setattr(saving, "scan_and_store", after_one_more_file)
    outcome = desk.restore(desk.first)
    assert desk.read("plan.txt") == "one" and set(reasons(outcome.left).values()) == {"changed-meanwhile"}
    monkeypatch.setattr(saving, "scan_and_store", scan_and_store)
    assert desk.undo().verified and {path: desk.read(path) for path in added} == added


@posix_only
def test_an_icloud_stub_is_the_file_it_stands_for_and_is_left_alone(desk, monkeypatch):
    monkeypatch.setattr("timemachine.system.files.posix._HAS_ICLOUD", True)
    (desk / "plan.txt").unlink()
    desk.write({".plan.txt.icloud": "stub", "notes.txt": "two"})
    saved = desk.save()
    assert reasons(saved.skipped) == {"plan.txt": "cloud-only"}
    assert desk.copy_of(saved.snapshot)["plan.txt"][2] == b"one"
    assert reasons(desk.restore(desk.first).left) == {"plan.txt": "cloud-only"}
    assert desk.read(".plan.txt.icloud") == "stub" and not (desk / "plan.txt").exists()
