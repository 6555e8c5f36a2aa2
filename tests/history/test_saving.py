import os
import shutil
from hashlib import sha256

import pytest

from tests.support import Desk, as_ordinary_user, listed, posix_only, reasons
from timemachine.errors import Ambiguous, BadInput, Cancelled, NameTaken, NotFound, Unavailable
from timemachine.folder import stable_read
from timemachine.history import saving
from timemachine.history.names import name_snapshot
from timemachine.history.versions.export import copy_out
from timemachine.service.library import Library
from timemachine.service.status.status import status_of
from timemachine.system import files
from timemachine.system.progress import Progress


def test_an_unchanged_folder_makes_no_snapshot_and_stores_nothing(desk):
    packs = desk.packs()
    saved = desk.save()
    assert (saved.created, saved.snapshot.id, desk.packs()) == (False, desk.first.id, packs)


def test_a_new_time_or_a_skipped_file_is_no_change(desk):
    os.utime(desk / "plan.txt", (1, 1))
    desk.write({"~$plan.docx": "lock", ".env": "secret"})
    saved = desk.save()
    assert not saved.created
    assert reasons(saved.skipped) == {".env": "credentials", "~$plan.docx": "temporary"}


def test_a_name_always_makes_a_checkpoint(desk):
    saved = desk.save("planning v2")
    assert (
        saved.created and saved.snapshot.state == desk.first.state and saved.snapshot.parent == desk.first.id
    )
    assert desk.folder.history.resolve("planning v2") == saved.snapshot


def test_moves_and_renames_are_recognised(desk):
    (desk / "plan.txt").rename(desk / "sub/plan.txt")
    (desk / "notes.txt").rename(desk / "ideas.txt")
    changes = desk.folder.history.changes_made_by(desk.save().snapshot)
    assert {(change.moved_from, change.path, change.kind.value) for change in changes} == {
        ("plan.txt", "sub/plan.txt", "moved"),
        ("notes.txt", "ideas.txt", "moved"),
    }


def test_copies_keep_their_names_when_a_folder_moves_and_empty_files_are_not_moves(desk):
    desk.edit({"old/x": "same", "old/y": "same", "empty one": ""})
    (desk / "old").rename(desk / "new")
    (desk / "empty one").rename(desk / "empty two")
    changes = desk.folder.history.changes_made_by(desk.save().snapshot)
    assert {change.path: change.moved_from for change in changes} == {
        "new/x": "old/x",
        "new/y": "old/y",
        "empty one": None,
        "empty two": None,
    }


def test_saving_as_office_does_is_one_change(desk):
    desk.write({"~$plan.txt": "lock", "~WRD0001.tmp": "two"})
    assert not desk.save().created
    (desk / "plan.txt").unlink()
    (desk / "~WRD0001.tmp").rename(desk / "plan.txt")
    assert listed(desk.folder.history.changes_made_by(desk.save().snapshot)) == {"plan.txt": "changed"}


def test_new_bytes_with_the_same_size_and_time_are_saved(desk):
    before = (desk / "plan.txt").stat()
    desk.write({"plan.txt": "two"})
    os.utime(desk / "plan.txt", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert listed(desk.folder.history.changes_made_by(desk.save().snapshot)) == {"plan.txt": "changed"}


def test_settled_files_are_not_read_again_and_fresh_ones_are(desk, monkeypatch):
    opened, open_shared = [], stable_read.read_stable
    monkeypatch.setattr(
        stable_read, "read_stable", lambda path, *rest: opened.append(path) or open_shared(path, *rest)
    )
    monkeypatch.setattr(stable_read, "_COARSE_TICK", 3600 * 10**9)
    desk.save()
    assert len(opened) == 3
    monkeypatch.setattr(stable_read, "_COARSE_TICK", 0)
    monkeypatch.setattr(stable_read, "_WRITE_BACK", 0)
    desk.save()
    opened.clear()
    monkeypatch.setattr(files, "read_start", lambda path, size: opened.append(path))
    assert not desk.save().created and opened == []


def test_a_file_rewritten_while_it_is_read_is_never_stored_torn(tmp_path, monkeypatch):
    monkeypatch.setattr(stable_read, "_HELD_IN_MEMORY", 0)  # as a large file, stored while it is read
    file = tmp_path / "big"
    file.write_bytes(b"a" * 100_000)
    rewrites = [b"b" * 100_000]

    def put(source, size):
        start = source.read(size // 2)
        if rewrites:
            file.write_bytes(rewrites.pop())
        data = start + source.read(size - len(start))
        return sha256(data).digest(), len(data)

    assert stable_read.read_stable(str(file), put, Progress())[0] == sha256(b"b" * 100_000).digest()
    rewrites += [b"c" * 100_000, b"d" * 100_000] * 5
    with pytest.raises(stable_read.KeepsChanging):
        stable_read.read_stable(str(file), put, Progress())


def test_hints_find_what_a_full_scan_finds(desk):
    desk.write({"sub/deep.txt": "deeper", "new/a/b.txt": "b"})
    (desk / "notes.txt").unlink()
    hinted = desk.folder.save_automatically(
        Progress(), {"sub/deep.txt", "new", "notes.txt"}, everything=False
    )
    assert listed(desk.folder.history.changes_made_by(hinted.snapshot)) == {
        "new/a/b.txt": "added",
        "notes.txt": "removed",
        "sub/deep.txt": "changed",
    }
    assert not desk.save().created


def test_a_file_that_grows_too_large_keeps_its_last_version(desk, tmp_path):
    desk.configure(max_file_mb=1)
    desk.write({"plan.txt": b"x" * 1_100_000, "notes.txt": "more"})
    saved = desk.save()
    assert reasons(saved.skipped) == {"plan.txt": "too-large"}
    assert listed(desk.folder.history.changes_made_by(saved.snapshot)) == {"notes.txt": "changed"}
    assert status_of(desk.folder).health == "attention"
    copy_out(desk.folder.history, saved.snapshot.root, ("",), tmp_path / "copy", Progress())
    assert (tmp_path / "copy/plan.txt").read_text() == "one"


def test_a_cloud_only_file_is_not_opened_and_a_restore_leaves_it(desk, monkeypatch):
    inode, open_shared = (desk / "plan.txt").stat().st_ino, files.open_shared
    monkeypatch.setattr(files, "is_cloud_only", lambda status: status.st_ino == inode)
    monkeypatch.setattr(
        files, "open_shared", lambda path: open_shared(path) if "plan" not in str(path) else 1 / 0
    )
    assert reasons(desk.save().skipped) == {"plan.txt": "cloud-only"}
    outcome = desk.restore(desk.first)
    assert outcome.verified and reasons(outcome.left) == {"plan.txt": "cloud-only"}


def unreadable_is_not_deleted(path, library):
    desk = Desk(path, library, {"secret.txt": "one", "closed/a.txt": "a", "open.txt": "one"})
    modes = {name: (desk / name).stat().st_mode for name in ("secret.txt", "closed")}
    for name in modes:
        (desk / name).chmod(0)
    desk.write({"open.txt": "two"})
    saved = desk.save()
    assert reasons(saved.skipped) == {"secret.txt": "unreadable", "closed": "unreadable"}
    assert listed(desk.folder.history.changes_made_by(saved.snapshot)) == {"open.txt": "changed"}
    for name, mode in modes.items():
        (desk / name).chmod(mode)
    assert desk.save().skipped == [] and status_of(desk.folder).skipped == ()
    desk.write({"secret.txt": "two"})
    desk.restore(saved.snapshot)
    assert desk.read("secret.txt") == "one"


@posix_only
def test_unreadable_is_not_deleted():
    as_ordinary_user(unreadable_is_not_deleted)


@posix_only
def test_a_pipe_is_skipped_and_a_link_is_not_followed(desk, tmp_path):
    os.mkfifo(desk / "pipe")
    (desk / "loop").symlink_to(tmp_path)
    saved = desk.save()
    assert reasons(saved.skipped) == {"pipe": "special"}
    assert listed(desk.folder.history.changes_made_by(saved.snapshot)) == {"loop": "added"}


def test_saving_writes_nothing_in_the_folder(desk):
    stamps = {path: path.stat().st_mtime_ns for path in [desk.path, *desk.path.rglob("*")]}
    desk.save("again")
    assert {path: path.stat().st_mtime_ns for path in [desk.path, *desk.path.rglob("*")]} == stamps


def test_a_missing_folder_is_not_available_and_not_all_deleted(desk):
    shutil.rmtree(desk.path)
    with pytest.raises(Unavailable, match="moved or deleted"):
        desk.save()
    assert status_of(desk.folder).health == "unavailable" and desk.folder.history.log() == [desk.first]


def test_an_empty_folder_was_emptied_only_on_the_same_volume(desk, monkeypatch):
    shutil.rmtree(desk.path)
    desk.path.mkdir()
    with monkeypatch.context() as patch:
        patch.setattr(files, "volume_id", lambda path: 12345)
        with pytest.raises(Unavailable, match="not connected"):
            desk.save()
        desk.write({"someone else's": "file"})
        with pytest.raises(Unavailable, match="different folder"):
            desk.save()
        (desk / "someone else's").unlink()
    assert desk.save().snapshot.root.files == 0


def test_a_folder_is_known_by_its_contents_when_the_volume_id_changes(desk, monkeypatch):
    monkeypatch.setattr(files, "volume_id", lambda path: 12345)
    assert not desk.save().created
    assert desk.folder.history.place().volume == 12345


def test_order_does_not_depend_on_the_clock(tmp_path):
    now = [2 * 10**18]
    library = Library(print, clock=lambda: now[0])
    desk = Desk(tmp_path / "work", library, {"a": "1"})
    now[0] -= 3600 * 10**9
    second = desk.edit({"a": "2"})
    assert second.time < desk.first.time and desk.folder.history.log() == [second, desk.first]
    library.close()


def test_a_cancelled_save_leaves_no_snapshot(desk):
    desk.write({"plan.txt": "two"})
    progress = Progress()
    progress.cancelled = True
    with pytest.raises(Cancelled):
        desk.folder.save(progress)
    assert desk.folder.history.log() == [desk.first] and desk.save().created


@pytest.mark.parametrize(
    ("name", "error"),
    [
        ("taken", NameTaken),
        (" taken ", NameTaken),
        ("Latest", NameTaken),
        (" ", BadInput),
        ("a\nb", BadInput),
        ("x" * 201, BadInput),
    ],
)
def test_bad_names_are_refused_before_anything_is_saved(desk, name, error):
    taken = desk.save("taken").snapshot
    with pytest.raises(error):
        desk.save(name)
    assert desk.folder.history.tip() == taken


def test_references(desk, monkeypatch):
    ids = iter(["abc111", "abc222"])
    monkeypatch.setattr(saving, "new_id", lambda: next(ids))
    one, two = desk.edit({"a": "1"}), desk.edit({"a": "2"})
    assert [desk.folder.history.resolve(ref) for ref in ("abc1", "abc222", "latest")] == [one, two, two]
    with pytest.raises(Ambiguous):
        desk.folder.history.resolve("abc")
    for unknown in ("", "%", "zzz", "\udcff"):
        with pytest.raises(NotFound):
            desk.folder.history.resolve(unknown)
    assert name_snapshot(desk.folder.history, two.id, "abc1") == desk.folder.history.resolve("abc1")
    assert name_snapshot(desk.folder.history, two.id, "").name is None
