"""Ways in which clean-up, forgetting and moving could take too much, or leave too much behind."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from unittest import mock

import pytest

from tests.cleanup.support import MB, clean, ids, noise
from tests.second_copy.support import desk_of, new_computer, recover, refresh, start_copy
from tests.support import posix_only, wait_until
from timemachine.cleanup.forget import forget_file, forget_snapshot
from timemachine.cleanup.space import keep_reserve, space_of
from timemachine.errors import BadInput, StorageFailed
from timemachine.history.skip_patterns import pattern_for
from timemachine.history.versions import comparisons, temp_copies
from timemachine.second_copy import setup
from timemachine.service.status.status import status_of
from timemachine.store import free_space
from timemachine.store.maintenance import compaction, relocation
from timemachine.system import files, places
from timemachine.system.progress import Progress


def forget(desk, path, skip=False):
    return " ".join(forget_file(desk.folder.history, path, Progress(), skip=skip).remains)


def versions_of(desk, path):
    copies = map(desk.copy_of, desk.folder.history.log_all())
    return {copy[path][2] for copy in copies if path in copy}


def rename(desk, old, new):
    (desk / old).rename(desk / new)
    desk.save()


def test_forgetting_a_name_spares_the_file_that_had_it_before(desk):
    desk.edit({"Untitled.txt": "chapter one"})
    rename(desk, "Untitled.txt", "Thesis.txt")
    desk.edit({"Thesis.txt": "chapter two", "Untitled.txt": "swordfish"})
    assert "Thesis.txt" in forget(desk, "Untitled.txt", skip=True)
    assert versions_of(desk, "Thesis.txt") == {b"chapter one", b"chapter two"}
    assert desk.folder.history.settings().skip == ("/Untitled.txt",) and desk.holders_of("swordfish") == []


def test_forgetting_by_an_earlier_name_follows_the_file(desk):
    desk.edit({"draft.txt": "swordfish"})
    rename(desk, "draft.txt", "final.txt")
    assert "final.txt itself is still in the folder" in forget(desk, "draft.txt", skip=True)
    assert desk.holders_of("swordfish") == []


def test_forgetting_a_subfolder_spares_what_was_moved_out_of_it(desk):
    desk.edit({"sub/contract.txt": "signed", "outside.txt": "swordfish"})
    rename(desk, "sub/contract.txt", "contract.txt")
    rename(desk, "outside.txt", "sub/inside.txt")
    assert "contract.txt" in forget(desk, "sub", skip=True)
    assert versions_of(desk, "contract.txt") == {b"signed"} and desk.holders_of("swordfish") == []


@pytest.mark.parametrize("include", [pattern_for(".env"), ".e*"])
def test_a_file_that_was_included_anyway_is_not_saved_again(desk, include):
    desk.configure(include=(include,))
    desk.edit({".env": "swordfish", ".editor": "kept"})
    assert "skipped from now on" in forget(desk, ".env", skip=True)
    assert ".editor" in desk.copy_of(desk.save().snapshot) and desk.holders_of("swordfish") == []


def test_forgetting_names_every_second_copy_that_still_has_it(desk, tmp_path):
    desk.edit({"a": "a", "b": "b", "c": "c"})
    earlier, present = (start_copy(desk, tmp_path / name) for name in ("old drive", "new drive"))
    remains = forget_file(desk.folder.history, "a", Progress(), skip=True).remains
    assert [line for line in remains if "new drive" in line and "next refresh" in line]
    assert [line for line in remains if str(earlier) in line and "no longer refreshed" in line]
    refresh(desk)
    setup.stop(desk.folder.history, Progress())
    remains = forget_snapshot(desk.folder.history, desk.first, Progress()).remains
    assert len([line for line in remains if "no longer refreshed" in line]) == 2
    with new_computer() as (library, target):
        again = desk_of(library, recover(library, present, target).folder)
        assert str(present) in forget(again, "b")
        start_copy(again, tmp_path / "new drive")
        assert str(present) in forget(again, "c")


def test_what_a_damaged_pack_kept_goes_once_it_is_mended(desk, tmp_path):
    saved = desk.edit({"secret": "swordfish", "large": noise(1, 3 * MB)})
    pack = desk.packs()[-1]
    (desk / "secret").unlink()
    desk.edit({"large": "small"})
    start_copy(desk, tmp_path / "drive")
    with pack.open("r+b") as file:
        file.seek(MB)
        file.write(b"rot")
    assert not desk.check().ok and "may still hold" in forget(desk, "secret")
    assert desk.check(repair=True).ok and space_of(desk.folder.history).calls_for_cleanup
    clean(desk)
    assert desk.holders_of("swordfish") == [] and saved.id in ids(desk)


def test_forgetting_removes_the_copies_that_were_opened_or_says_that_one_stays(desk, monkeypatch):
    def opened(path):
        version = temp_copies.Version(
            desk.folder.history, path, desk.folder.history.view(desk.first).entry(path)
        )
        return temp_copies.copy_to_open(version, 0, Progress())

    def unless_open(path, remove=files.remove):
        if path == copy:
            raise PermissionError
        remove(path)

    copy = opened("plan.txt")
    assert "old version open" not in forget(desk, "plan.txt") and not copy.exists()
    copy = opened("notes.txt")
    monkeypatch.setattr(shutil, "rmtree", lambda *arguments, **options: None)
    monkeypatch.setattr(files, "remove", unless_open)
    assert "old version open" in forget(desk, "notes.txt")


def test_copies_that_a_killed_comparison_left_are_swept_but_not_those_in_use(desk, monkeypatch):
    version = temp_copies.Version(
        desk.folder.history, "plan.txt", desk.folder.history.view(desk.first).entry("plan.txt")
    )
    monkeypatch.setattr(temp_copies, "_SECONDS_TO_LOCK", -60)
    monkeypatch.setattr(comparisons, "Comparer", mock.Mock)
    with closing(comparisons.Comparisons()) as showing, closing(comparisons.Comparisons()) as later:
        showing.compare(version, version, Progress())
        (in_use,) = (places.cache_folder() / "compared").iterdir()
        left = shutil.copytree(
            in_use, in_use.with_name("left"), copy_function=lambda old, new: Path(new).touch()
        )
        later.compare(version, version, Progress())
        assert in_use.exists() and not left.exists()


def test_a_deletion_that_was_cut_short_says_so_and_is_finished_soon(desk, monkeypatch):
    desk.edit({"secret": "swordfish"})
    clean(desk)

    def fail(*arguments):
        raise StorageFailed("The drive is gone.")

    with monkeypatch.context() as patch, pytest.raises(StorageFailed, match=r"not erased yet.*drive is gone"):
        patch.setattr(compaction, "rewrite", fail)
        forget(desk, "secret", skip=True)
    assert space_of(desk.folder.history).calls_for_cleanup
    clean(desk)
    assert desk.holders_of("swordfish") == [] and not space_of(desk.folder.history).calls_for_cleanup


def test_a_lasting_loss_stops_neither_cleanup_nor_forgetting(desk):
    lost = desk.edit({"sub/deep.txt": "lost"}, "named")
    for number in range(5):
        desk.edit({"sub/deep.txt": "swordfish", "big": noise(number, MB)})
    desk.damage(desk.folder.history.view(lost).entry("sub"))
    assert not desk.check(repair=True).ok
    desk.configure(max_history_mb=4)
    assert clean(desk).removed
    assert "damaged" in forget(desk, "sub/deep.txt")
    assert "sub/deep.txt" not in desk.copy_of(desk.folder.history.tip())


def test_a_snapshot_during_a_cleanup_does_not_leave_the_history_over_its_limit(desk, monkeypatch):
    for number in range(6):
        desk.edit({"big": noise(number, MB)})
    desk.configure(max_history_mb=5)
    plan, pending = compaction.plan_batches, [7, 8]

    def then_save(*arguments):
        batches = plan(*arguments)
        while pending:
            desk.edit({"big": noise(pending.pop(), MB)})
        return batches

    monkeypatch.setattr(compaction, "plan_batches", then_save)
    clean(desk)
    assert space_of(desk.folder.history).used <= 5 * MB and desk.alerts() == []


def test_the_limit_is_only_called_unreachable_once_cleanup_has_tried(desk):
    for number in range(4):
        desk.edit({"big": noise(number, MB)})
    desk.configure(max_history_mb=1)
    forget(desk, "notes.txt")
    assert desk.alerts() == [] and space_of(desk.folder.history).calls_for_cleanup
    clean(desk)
    status = status_of(desk.folder)
    assert (
        "limit of 1 MB" in status.alerts[0].message
        and status.used_bytes == space_of(desk.folder.history).used
    )


def test_a_full_disk_is_freed_with_no_more_room_than_the_reserve(desk, monkeypatch):
    """Hazard 23. `tests/rigs/real_disks.py` has it on disks that are really full."""
    for number in range(20):
        desk.edit({"big": noise(number, MB)}, str(number) if number % 2 else None)
    history, remove, least_free = desk.folder.registration.history, files.remove, []

    def used():
        return sum(file.stat().st_size for file in (*history.glob("reserve"), *history.glob("packs/*")))

    def measure_first(path):
        least_free.append(capacity - used())
        remove(path)

    keep_reserve(desk.folder.history)
    capacity = used()
    monkeypatch.setattr(free_space, "free_and_total", lambda place: (capacity - used(), 100 * MB))
    monkeypatch.setattr(files, "remove", measure_first)
    clean(desk)
    assert min(least_free) > 0 and capacity - used() > 2 * MB
    assert desk.check().ok and len(desk.folder.history.store.checkpoints()) == 10


def test_a_move_never_replaces_another_computers_history(desk, tmp_path):
    """A recovered history has the id of its original."""
    theirs = tmp_path / "drive/Folder Time Machine" / desk.folder.id
    desk.folder.close()
    shutil.copytree(desk.folder.registration.history, theirs)
    (theirs / "packs/only theirs").touch()
    with pytest.raises(BadInput, match="already"):
        desk.library.move_history(desk.folder, tmp_path / "drive", Progress())
    assert (theirs / "packs/only theirs").exists() and desk.check().ok


@posix_only
def test_a_move_onto_itself_by_another_path_deletes_nothing(desk, tmp_path):
    (tmp_path / "drive").mkdir()
    os.symlink(desk.folder.registration.history.parent, tmp_path / "drive/Folder Time Machine")
    with pytest.raises(BadInput, match="already"):
        desk.library.move_history(desk.folder, tmp_path / "drive", Progress())
    assert desk.copy_of(desk.first) == desk.picture()


def test_a_move_that_is_cut_short_leaves_no_history_behind(desk, tmp_path, monkeypatch):
    old = desk.folder.registration.history
    (tmp_path / "drive").mkdir()

    def crash(history):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(relocation, "mark_leaving", crash)
        desk.library.move_history(desk.folder, tmp_path / "drive", Progress())
    clean(desk)
    assert not old.exists() and desk.copy_of(desk.first) == desk.picture()


@posix_only
def test_a_save_that_waited_for_a_history_to_move_says_so(desk, tmp_path):
    progress, history = Progress(), desk.folder.registration.history
    with ThreadPoolExecutor(1) as pool:
        with desk.folder.history.store.lock():
            waiting = pool.submit(desk.folder.save, progress)
            wait_until(lambda: progress.waiting)
            history.rename(tmp_path / "moved")
        with pytest.raises(StorageFailed, match="just been moved"):
            waiting.result()
