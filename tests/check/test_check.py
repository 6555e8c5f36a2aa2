import errno
import os
import random
import shutil
import sqlite3
from contextlib import closing

import pytest

from tests.support import Desk, flip, posix_only, reasons, wait_until
from timemachine.errors import Cancelled
from timemachine.folder import stable_read
from timemachine.history.names import name_snapshot
from timemachine.service.library import Library
from timemachine.service.watching.supervisor import WatchSupervisor
from timemachine.service.watching.timing import Timing
from timemachine.store import chunking
from timemachine.system import files
from timemachine.system.clock import local_time
from timemachine.system.progress import Progress

HARMS = {
    "deleted": os.unlink,
    "emptied": lambda pack: os.truncate(pack, 0),
    "cut in half": lambda pack: os.truncate(pack, pack.stat().st_size // 2),
    "cut at the end": lambda pack: os.truncate(pack, pack.stat().st_size - 1),
    "content flipped": lambda pack: flip(pack, 100),
    "end flipped": lambda pack: flip(pack, -60),
}


def noise(seed, size=3000):
    return random.Random(seed).randbytes(size)


def lost_paths(report):
    return [problem.path for problem in report.problems if problem.path is not None]


def test_a_sound_history_is_found_sound_and_left_alone(desk):
    desk.edit({"large": noise(1, 900_000), "empty": ""})
    desk.branch("Idea", desk.first)
    packs = desk.packs()
    report = desk.check(repair=True)
    assert (report.ok, report.repaired, report.snapshots) == (True, [], 4)
    assert desk.packs() == packs and desk.alerts() == []


@pytest.mark.parametrize("harm", HARMS)
def test_what_the_folder_still_has_is_stored_again(desk, harm):
    named = desk.edit({"large": noise(1, 900_000), "sub/small": noise(2)}, "draft")
    wanted, pack = desk.picture(), desk.packs()[-1]
    desk.folder.close()
    HARMS[harm](pack)
    assert not desk.check().ok and desk.alerts() == ["damaged"]
    report = desk.check(repair=True)
    assert report.ok and report.repaired and desk.alerts() == [] and desk.picture() == wanted
    desk.lose_index()
    assert (
        desk.check().ok and desk.folder.history.log() == [named, desk.first] and desk.copy_of(named) == wanted
    )


def test_a_real_loss_is_named_by_file_and_date_and_the_rest_restores(desk):
    hurt = desk.edit({"thesis.txt": noise(1), "notes.txt": noise(2)})
    desk.edit({"plan.txt": "two"})
    desk.edit({"thesis.txt": "later", "notes.txt": "later"})
    desk.damage(desk.folder.history.view(hurt).entry("thesis.txt"))
    (problem,) = desk.check(repair=True).problems
    assert "thesis.txt" in problem.message and f"{local_time(hurt.time):%Y-%m-%d %H:%M}" in problem.message
    assert problem.snapshot == hurt.id and desk.alerts() == ["damaged"]
    assert reasons(desk.restore(hurt).left) == {"thesis.txt": "damaged"}
    assert ((desk / "notes.txt").read_bytes(), desk.read("thesis.txt")) == (noise(2), "later")

    desk.write({"found on an old disk": noise(1)})
    assert desk.check(repair=True).ok and desk.alerts() == []
    assert desk.restore(hurt).exact


def test_a_lost_subfolder_does_not_stop_the_rest_from_restoring(desk):
    wanted = desk.edit({"plan.txt": "two"})
    desk.edit({"plan.txt": "three", "sub/deep.txt": "later"})
    desk.damage(desk.folder.history.view(wanted).entry("sub"))
    assert "sub" in lost_paths(desk.check(repair=True))
    outcome = desk.restore(wanted)
    assert reasons(outcome.left) == {"sub": "damaged"} and not outcome.verified
    assert (desk.read("plan.txt"), desk.read("sub/deep.txt")) == ("two", "later")


def test_a_snapshot_never_leans_on_a_damaged_listing(desk):
    desk.damage(desk.folder.history.view(desk.first).entry("sub"))
    snapshot = desk.edit({"plan.txt": "two"})
    desk.folder.close()
    assert desk.copy_of(snapshot) == desk.picture() and desk.alerts() == ["damaged"]


def test_a_lost_listing_is_mended_from_an_equal_folder_with_other_times(desk):
    desk.damage(desk.first.root)
    os.utime(desk / "plan.txt", (10**9, 10**9))
    assert desk.check(repair=True).ok and desk.copy_of(desk.folder.history.tip()) == desk.picture()


def test_content_that_outlived_the_end_of_its_pack_is_rescued(desk):
    old, wanted = desk.edit({"plan.txt": noise(1)}, "old"), desk.picture()
    pack = desk.packs()[-1]
    desk.edit({"plan.txt": "no longer in the folder"})
    HARMS["cut at the end"](pack)
    assert desk.check(repair=True).ok
    desk.lose_index()
    assert desk.folder.history.resolve("old") == old and desk.copy_of(old) == wanted


def test_a_rescued_name_does_not_replace_a_later_one(desk):
    snapshot = desk.edit({"plan.txt": "two"}, "draft")
    pack = desk.packs()[-1]
    name_snapshot(desk.folder.history, snapshot.id, "final")
    pack.unlink()
    assert desk.check(repair=True).ok
    desk.lose_index()
    assert desk.folder.history.tip().name == "final"


def test_a_file_stored_again_with_other_cuts_reads_whichever_copy_is_listed_first(desk, monkeypatch):
    snapshot = desk.edit({"large": noise(1, 2_000_000)})
    flip(desk.packs()[-1], 100)
    monkeypatch.setattr(chunking, "_LARGE_CHUNK", 64 * 1024)
    assert desk.check(repair=True).ok
    pair = desk.packs()[-2:]
    for digits in ("01", "10"):
        desk.lose_index()
        pair = [
            pack.rename(pack.with_stem(digit + pack.stem[1:]))
            for pack, digit in zip(pair, digits, strict=True)
        ]
        assert desk.copy_of(snapshot) == desk.picture()


@pytest.mark.parametrize("number", range(7))
def test_the_history_works_again_after_losing_any_pack_together_with_the_index(tmp_path, library, number):
    desk = Desk(tmp_path / "work", library, {"a": "one"})
    desk.branch("Idea")
    desk.edit({"a": "two"})
    desk.edit({"b": "new"})
    packs = desk.packs()
    assert len(packs) == 7
    desk.lose_index()
    packs[number].unlink()
    desk.check(repair=True)
    checkpoint, wanted = desk.edit({"a": "three"}, "after"), desk.picture()
    desk.write({"a": "four"})
    assert desk.restore(checkpoint).exact and desk.picture() == wanted
    assert all(each.branch in desk.folder.history.every_branch() for each in desk.folder.history.log_all())
    assert desk.folder.path == desk.path == desk.folder.history.folder()


def test_a_lost_snapshot_is_named_and_the_timeline_closes_over_it(desk):
    desk.edit({"plan.txt": "two"})
    pack, last = desk.packs()[-1], desk.edit({"plan.txt": "three"})
    desk.lose_index()
    pack.unlink()
    assert [problem.snapshot for problem in desk.check(repair=True).problems] == [last.id]
    assert desk.folder.history.log() == [last, desk.first] and desk.folder.history.parent(last) == desk.first


def test_a_bad_sector_loses_only_what_is_on_it(desk, monkeypatch):
    hurt = desk.edit({"plan.txt": "two"})
    pack, open_shared = desk.packs()[-1], files.open_shared
    desk.edit({"plan.txt": "three"})

    def failing(path):
        if path == pack:
            raise OSError(errno.EIO, os.strerror(errno.EIO))
        return open_shared(path)

    monkeypatch.setattr(files, "open_shared", failing)
    assert {problem.snapshot for problem in desk.check(repair=True).problems} == {hurt.id}
    assert desk.restore(desk.first).exact and pack.with_suffix(".damaged").exists()


@pytest.mark.parametrize(
    "statement",
    [
        "DELETE FROM objects",
        "UPDATE objects SET start = start + 1",
        "UPDATE objects SET size = 'text'",
        "DELETE FROM records WHERE name = 'draft'",
        "UPDATE records SET data = CAST(replace(data, 'draft', 'daft!') AS BLOB)",
        "UPDATE records SET sequence = 99 WHERE name IS NULL AND sequence",
        "UPDATE cache SET value = zeroblob(50)",
        "DROP TABLE packs",
    ],
)
def test_an_index_that_lies_is_made_anew(desk, statement):
    named = desk.edit({"plan.txt": "two"}, "draft")
    with closing(sqlite3.connect(desk.folder.registration.history / "index.sqlite")) as index, index:
        index.execute(statement)
    assert desk.check(repair=True).ok and not desk.save().created
    assert desk.folder.history.log() == [named, desk.first] and desk.copy_of(named) == desk.picture()


@posix_only
def test_an_open_window_follows_an_index_that_another_process_rebuilt(desk):
    assert desk.folder.history.log() == [desk.first]
    for file in desk.folder.registration.history.glob("index.sqlite*"):
        file.unlink()
    with closing(Library(print)) as other:
        named = other.find(desk.path).save(Progress(), "elsewhere").snapshot
    assert desk.folder.history.log() == [named, desk.first]


@pytest.mark.parametrize("part", ["format", "packs"])
def test_a_history_that_lost_a_part_of_its_frame_is_repaired(desk, part):
    desk.folder.close()
    lost = desk.folder.registration.history / part
    shutil.rmtree(lost) if lost.is_dir() else lost.unlink()
    assert not desk.check().ok and desk.alerts() == ["damaged"]
    assert desk.check(repair=True).ok and desk.copy_of(desk.first) == desk.picture()


def test_a_repair_without_the_folder_says_so_and_can_be_run_again(desk, tmp_path):
    desk.damage(desk.folder.history.view(desk.first).entry("plan.txt"))
    desk.path.rename(tmp_path / "away")
    report = desk.check(repair=True)
    assert not report.ok and "not available" in report.repaired[-1] and not desk.path.exists()
    (tmp_path / "away").rename(desk.path)
    assert desk.check(repair=True).ok


def test_a_check_can_be_cancelled(desk):
    progress = Progress()
    progress.cancelled = True
    with pytest.raises(Cancelled):
        desk.folder.check(progress, repair=True)


@pytest.mark.parametrize(("harm", "every"), [("content flipped", 0), ("deleted", 10**9)])
def test_damage_is_repaired_in_the_background_when_it_is_time_or_when_it_is_met(desk, library, harm, every):
    desk.edit({"plan.txt": noise(1)})
    pack = desk.packs()[-1]
    desk.folder.close()
    HARMS[harm](pack)
    supervisor = WatchSupervisor(library, Timing(check=every, ask_about_check=0.02))
    checked = desk.folder.registration.history / "checked"
    os.utime(checked, (checked.stat().st_mtime - 100,) * 2)
    last = checked.stat().st_mtime_ns
    supervisor.start()
    try:
        wait_until(lambda: checked.stat().st_mtime_ns != last)
    finally:
        supervisor.stop()
    assert desk.check().ok


def test_no_snapshot_leans_on_damage_that_a_check_has_found(desk, monkeypatch):
    monkeypatch.setattr(stable_read, "is_past_racy_window", lambda stamp, read_at: True)
    desk.damage(desk.folder.history.view(desk.edit({"plan.txt": noise(1)})).entry("plan.txt"))
    assert not desk.check().ok
    assert desk.copy_of(desk.edit({"notes.txt": "two"})) == desk.picture()


def test_a_reader_does_not_wait_for_a_writer_even_to_rebuild_the_index(desk):
    lock = desk.folder.history.store.lock()
    desk.lose_index()
    with lock:
        assert desk.copy_of(desk.folder.history.resolve("latest")) == desk.picture()
    with closing(Library(print)) as other:
        named = other.find(desk.path).save(Progress(), "elsewhere").snapshot
    assert desk.folder.history.tip() == named
