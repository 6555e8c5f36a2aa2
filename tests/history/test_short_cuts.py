"""A scan passes over what it can vouch for. Whatever it skips, it must find what reading everything finds."""

import errno
import io
import itertools
import os
import random
import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import Desk, listed, not_on_fat, posix_only, reasons
from timemachine.errors import StorageFailed
from timemachine.folder import stable_read
from timemachine.folder.scan import Scan, ScanSink
from timemachine.folder.stable_read import hash_file
from timemachine.folder.stat_cache import StatCache
from timemachine.history import saving
from timemachine.model import Entry, EntryKind, SkipReason
from timemachine.store import pack_folder, trees
from timemachine.store.packs import PackWriter
from timemachine.store.writer import writing
from timemachine.system import files
from timemachine.system.progress import Progress


@pytest.fixture(autouse=True)
def settled(monkeypatch):
    """As if every file had been saved long ago. Reading still waits out the clock's tick."""
    monkeypatch.setattr(stable_read, "_COARSE_TICK", 0)
    monkeypatch.setattr(stable_read, "_WRITE_BACK", 0)


@pytest.fixture
def small_pages(monkeypatch):
    monkeypatch.setattr(trees, "_SPLIT_ABOVE", 4)
    monkeypatch.setattr(trees, "_PAGE_ENTRIES", 3)
    monkeypatch.setattr("timemachine.folder.scan._WORTH_NOT_LISTING", 4)


def read_from_nothing(desk):
    history = desk.folder.history
    keeper = ScanSink(
        hash_file, history.store.scratch_trees(), StatCache(lambda key: None, lambda prefix: {})
    )
    return Scan(str(desk.path), history.rules(), keeper, Progress()).afresh(None)


def hinted(desk, *paths):
    return desk.folder.save_automatically(Progress(), set(paths), everything=False)


def meddle(desk, chooser, attic):
    """One change, and the paths that a watcher would name."""
    folder = chooser.choice(["", "", "a/", "a/b/", "c/"])
    path = folder + chooser.choice([*"0123456789", "a", "b", "c", "x.tmp", "pyvenv.cfg", "node_modules"])
    place, away = desk / path, attic / path.replace("/", "-")
    if not place.parent.is_dir() or place.parent.resolve() != place.parent:
        return []
    if not os.path.lexists(place):
        if os.path.lexists(away):
            away.rename(place)
        elif place.name in "abc":
            place.mkdir()
        elif chooser.random() < 0.1:
            place.symlink_to("nowhere")
        else:
            place.write_bytes(chooser.randbytes(3))
    elif place.is_symlink() or chooser.random() < 0.3:
        shutil.rmtree(away) if away.is_dir() else away.unlink(missing_ok=True)
        place.rename(away)
    elif place.is_dir() or chooser.random() < 0.2:
        place.chmod(chooser.choice([0o700, 0o750, 0o755]))
    else:
        place.write_bytes(chooser.randbytes(3))
    return [path]


@posix_only
@pytest.mark.parametrize("seed", range(4))
def test_any_run_of_hinted_and_full_scans_finds_what_reading_everything_finds(
    tmp_path, library, small_pages, seed
):
    names = [f"{folder}{number}" for folder in ("", "a/", "a/b/", "c/") for number in range(7)]
    desk, chooser = Desk(tmp_path / "work", library, dict.fromkeys(names, "one")), random.Random(seed)
    (attic := tmp_path / "attic").mkdir()
    for _ in range(40):
        hints = [path for _ in range(chooser.randrange(4)) for path in meddle(desk, chooser, attic)]
        hinted(desk, *hints) if chooser.random() < 0.5 else desk.save()
        assert saving.last_scan(desk.folder.history).root == read_from_nothing(desk)
    assert desk.check().ok


names = st.sampled_from([f"name{number}" for number in range(30)])
entries = st.sampled_from(
    [
        Entry(EntryKind.FILE, 0o644, 1, 0, b"one"),
        Entry(EntryKind.FILE, 0o644, 2, 0, b"two", skip=SkipReason.IN_USE),
        Entry(EntryKind.UNSAVED, skip=SkipReason.TEMPORARY),
    ]
)


@settings(max_examples=200)
@given(before=st.dictionaries(names, entries, min_size=6), edits=st.dictionaries(names, st.none() | entries))
def test_updating_a_split_directory_gives_what_saving_it_gives_and_skips_leave_its_state_alone(
    small_pages, before, edits
):
    held = {}
    space = trees.Trees(held.__getitem__, held.__setitem__)
    after = {name: entry for name, entry in (before | edits).items() if entry}
    updated = space.update(space.save(before, 0), edits, 0)
    assert updated == space.save(after, 0)
    assert dict(space.peek(updated)) == space.load(updated) == after
    assert updated.state == space.save({name: each for name, each in after.items() if each.is_saved}, 0).state


@posix_only
def test_a_full_scan_with_no_change_only_glances_at_the_files(desk, monkeypatch):
    desk.save()
    desk.folder.close()
    monkeypatch.setattr(files, "status_of_listed", lambda item: pytest.fail(f"{item.name} was looked at"))
    assert not desk.save().created


@posix_only
def test_an_edit_in_a_large_directory_lists_no_directory_and_no_pack(tmp_path, library, monkeypatch):
    desk = Desk(tmp_path / "work", library, {f"inbox/{number}": "one" for number in range(600)})
    desk.write({"inbox/1": "two", "inbox/2": "two"})
    hinted(desk, "inbox/1")
    monkeypatch.setattr("timemachine.folder.listing.names_in", pytest.fail)
    monkeypatch.setattr(pack_folder, "list_packs", pytest.fail)
    assert listed(desk.folder.history.changes_made_by(hinted(desk, "inbox/2").snapshot)) == {
        "inbox/2": "changed"
    }


@pytest.mark.parametrize("damage", [os.unlink, lambda pack: os.truncate(pack, 20)])
def test_a_watchers_snapshot_does_not_point_at_a_lost_pack(desk, damage):
    desk.write({"large": os.urandom(900_000)})
    hinted(desk, "large")
    damage(desk.packs()[-1])
    desk.write({"plan.txt": "two"})
    assert desk.copy_of(hinted(desk, "plan.txt").snapshot) == desk.picture()


def test_a_watchers_snapshot_reads_in_the_pack_of_a_writer_that_died(desk, monkeypatch):
    desk.write({"plan.txt": "two"})
    second = hinted(desk, "plan.txt").snapshot
    with monkeypatch.context() as dying:
        dying.setattr("timemachine.store.index.index.Index.add", lambda *arguments: None)
        other = type(desk.folder.history)(desk.folder.registration.history)
        saving.save(other, second.kind, Progress(), "from another process")
        other.store.close()
    desk.write({"plan.txt": "three"})
    assert hinted(desk, "plan.txt").snapshot.parent == desk.folder.history.resolve("from another process").id


def test_a_checkpoint_does_not_lean_on_a_damaged_listing_that_no_one_has_read(desk):
    desk.edit({"sub/inner/file": os.urandom(50)})
    desk.damage(desk.folder.history.view(desk.folder.history.tip()).entry("sub/inner"))
    assert desk.copy_of(desk.save("sure").snapshot) == desk.picture()


def test_a_subfolder_that_was_unreadable_is_saved_again_though_nothing_in_it_changed(desk, monkeypatch):
    def refuse(location):
        if str(location).endswith("sub"):
            raise PermissionError
        return scandir(location)

    desk.save()
    scandir = os.scandir
    with monkeypatch.context() as patches:
        patches.setattr(os, "scandir", refuse)
        assert reasons(hinted(desk, "sub").skipped) == {"sub": "unreadable"}
    assert desk.save().skipped == []


def test_among_very_many_new_objects_those_already_stored_are_still_stored_once(desk):
    store, pieces = desk.folder.history.store, [random.Random(seed).randbytes(2000) for seed in range(1000)]
    for wanted in (pieces[::2], pieces + pieces):
        with writing(store, Progress()) as writer:
            for number, piece in enumerate(wanted):
                writer.put_file(io.BytesIO(piece), len(piece))
                if number % 250 == 0:
                    writer.commit()
            writer.commit()
    assert 2_000_000 < store.stored_bytes() < 2_060_000


def test_a_settled_file_that_is_rewritten_as_it_is_read_is_not_stored_torn(desk, monkeypatch):
    def torn(path, size):
        desk.write({"plan.txt": "new"})
        return (b"onw", read_start(path, size)[1]) if path.endswith("plan.txt") else read_start(path, size)

    os.utime(desk / "plan.txt", (10**9, 10**9))  # really settled, on a disk with coarse times too
    read_start = files.read_start
    monkeypatch.setattr(files, "read_start", torn)
    assert desk.copy_of(hinted(desk, "plan.txt").snapshot)["plan.txt"][2] == b"new"


@pytest.mark.parametrize("failing", [1, 5, 14])
def test_a_write_that_fails_on_a_helpers_thread_fails_the_snapshot_and_leaves_nothing(
    desk, monkeypatch, failing
):
    def write(pack, data):
        if next(writes) == failing:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        really_write(pack, data)

    before, writes, really_write = desk.packs(), itertools.count(), PackWriter._write
    desk.write({"film": random.Random(0).randbytes(12_000_000)})
    monkeypatch.setattr(PackWriter, "_write", write)
    with pytest.raises(StorageFailed, match="free space"):
        desk.save()
    assert desk.packs() == before
    assert desk.copy_of(desk.save().snapshot) == desk.picture()


@not_on_fat
def test_a_full_scan_of_a_large_directory_looks_closely_only_at_what_changed(desk, small_pages, monkeypatch):
    desk.edit({f"big/{number}.txt": str(number) for number in range(30)})
    desk.write({"big/3.txt": "x", "big/new.txt": "new", "big/new.tmp": "skipped"})
    (desk / "big/4.txt").unlink()
    (desk / "big/5.txt").chmod(0o444)
    os.utime(desk / "big/6.txt", (0, 1_000_000_000))
    entry, seen = Scan._entry, []
    with monkeypatch.context() as patch:
        patch.setattr(Scan, "_entry", lambda *arguments: seen.append(arguments[3]) or entry(*arguments))
        root = desk.save().snapshot.root
    in_it = [path.removeprefix("big/") for path in seen if path.startswith("big/")]
    assert in_it == ["3.txt", "5.txt", "6.txt", "new.tmp", "new.txt"]
    assert root == read_from_nothing(desk)
