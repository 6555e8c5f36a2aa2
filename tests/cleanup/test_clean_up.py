import os
import random
import threading

import pytest

from tests.cleanup.support import MB, clean, held, ids, let_days_pass, noise
from tests.support import not_under_wine, wait_until
from timemachine.cleanup import clean_up, forget, thinning
from timemachine.cleanup.room_by_file import room_by_file
from timemachine.cleanup.space import space_of
from timemachine.errors import BadInput, Damaged, NotFound, NothingToUndo, StorageFailed, Unavailable
from timemachine.folder import stable_read
from timemachine.history.names import delete_branch, name_snapshot
from timemachine.history.versions.comparisons import Comparisons
from timemachine.model import Alarm
from timemachine.search import indexing, queries
from timemachine.service.library import Library
from timemachine.service.watching.supervisor import WatchSupervisor
from timemachine.service.watching.timing import Timing
from timemachine.store import free_space
from timemachine.store.maintenance import compaction
from timemachine.system import files
from timemachine.system.progress import Progress


def searched(desk, query):
    reader = Comparisons()
    try:
        indexing.read_texts(desk.folder.history, reader, Progress(), everything=True)
    finally:
        reader.close()
    return [match.path for match in queries.find(desk.folder.history, query, Progress()).matches]


@not_under_wine  # it keeps a descriptor for each look at a locked file, and runs out of them
def test_a_year_of_daily_use_stays_within_its_limit_and_every_checkpoint_restores(diary):
    diary.configure(max_history_mb=5)
    chooser, checkpoints = random.Random(7), {}
    for day in range(365):
        for hour in (9, 15):
            diary.at(day, hour)
            diary.edit(
                {f"doc{chooser.randrange(4)}.bin": chooser.randbytes(15_000), "plan.txt": f"{day} {hour}"}
            )
        if day % 30 == 0:
            checkpoints[diary.save(f"month {day // 30}").snapshot.id] = diary.picture()
        if day % 28 == 0 or space_of(diary.folder.history).calls_for_cleanup:
            clean(diary)
        assert space_of(diary.folder.history).used <= 5 * MB
    assert all(
        diary.copy_of(diary.folder.history.resolve(each)) == wanted for each, wanted in checkpoints.items()
    )
    assert diary.check().ok and diary.alerts() == [] and 100 < len(ids(diary)) < 500


def test_thinning_by_age(diary):
    diary.configure(keep=1)
    made = {}
    for day in (0, 1):
        for hour, minute in ((9, 10), (9, 20), (10, 5)):
            diary.at(day, hour, minute)
            made[day, hour, minute] = diary.edit({"plan.txt": f"{day} {hour} {minute}"}).id

    def left():
        clean(diary)
        return [moment for moment, each in made.items() if each in ids(diary)]

    let_days_pass(diary, 2, 6)
    assert len(left()) == 6
    let_days_pass(diary, 8, 1)
    assert left() == [(0, 9, 20), (0, 10, 5), (1, 9, 10), (1, 9, 20), (1, 10, 5)]
    let_days_pass(diary, 9, 30)
    assert left() == [(0, 10, 5), (1, 9, 20), (1, 10, 5)]
    log = diary.folder.history.log()
    assert [each.parent for each in log] == [each.id for each in log[1:]] + [None]


def test_a_wrong_clock_or_a_long_absence_expires_nothing(diary):
    for minute in range(5):
        diary.at(0, 9, minute)
        diary.edit({"plan.txt": str(minute)})
    diary.configure(keep=1)
    for day in (3650, 1, -400):
        let_days_pass(diary, day, 1)
    assert clean(diary).removed == []


def test_each_files_newest_versions_are_spared_through_renames_deletions_and_skips(diary):
    diary.configure(keep=3)
    for minute in range(6):
        diary.at(0, 9, minute)
        diary.edit({"draft.txt": f"draft {minute}"})
    (diary / "draft.txt").rename(diary / "final.txt")
    diary.save()
    for name in ("brief.txt", "private.txt"):
        diary.edit({name: "only ever in one snapshot"})
        (diary / name).unlink() if name == "brief.txt" else diary.configure(skip=(name,))
        diary.save()
    let_days_pass(diary, 1, 8)
    assert clean(diary).removed
    held = {
        (path, value[2]) for each in diary.folder.history.log() for path, value in diary.copy_of(each).items()
    }
    assert {content for path, content in held if content.startswith(b"draft")} == {
        b"draft 3",
        b"draft 4",
        b"draft 5",
    }
    assert {"brief.txt", "private.txt"} <= {path for path, _content in held}


def test_a_limit_thins_the_oldest_first_but_never_what_is_kept_on_purpose(desk):
    def big(number, name=None, file="big"):
        return desk.edit({file: noise(number, MB)}, name)

    checkpoint, origin, alarmed = big(1, "kept"), big(2), big(3)
    desk.folder.history.update(lambda: Alarm(alarmed.id, 0, answered=True))
    desk.branch("Idea", origin)
    other_tip = desk.switch("Main").safety
    last_of_deleted = big(4, file="gone")
    (desk / "gone").unlink()
    plain = [big(number) for number in range(5, 13)]
    desk.configure(max_history_mb=11)
    preview = clean_up.preview_cleanup(desk.folder.history, Progress())
    cleaned = clean(desk)
    assert (
        (cleaned.removed, cleaned.versions) == (preview.removed, preview.versions)
        and cleaned.freed_bytes > 2 * MB
        and space_of(desk.folder.history).used <= 11 * MB
    )
    survivors = [noise(number, MB) in held(desk, "big") for number in range(5, 13)]
    assert survivors == sorted(survivors) and 1 < sum(survivors) < 8
    desk.configure(max_history_mb=1)
    clean(desk)
    assert {each.id for each in (checkpoint, origin, alarmed, other_tip, last_of_deleted, plain[-1])} <= ids(
        desk
    )
    assert desk.alerts() == ["over-limit"] and not space_of(desk.folder.history).calls_for_cleanup
    assert desk.check().ok and desk.undo().verified and (desk / "big").read_bytes() == noise(2, MB)


def test_a_full_disk_takes_back_only_this_historys_own_growth(desk, monkeypatch):
    old = [desk.edit({"big": noise(number, MB)}) for number in range(6)]
    clean(desk)
    monkeypatch.setattr(free_space, "free_and_total", lambda place: (20 * MB, 400 * MB))
    assert clean(desk).removed == [] and desk.alerts() == ["low-space"]
    desk.edit({"big": noise(9, MB)})
    assert space_of(desk.folder.history).calls_for_cleanup
    clean(desk)
    assert noise(0, MB) not in held(desk, "big") and {each.id for each in old[2:]} <= ids(desk)
    assert {noise(number, MB) for number in range(2, 6)} <= held(desk, "big")


def test_saving_stops_before_the_disk_is_full_but_a_restore_may_use_the_margin(desk, monkeypatch):
    monkeypatch.setattr(free_space, "free_and_total", lambda place: (50 * MB, 10**12))
    desk.write({f"page {number}": noise(number, 400_000) for number in range(5)})
    with pytest.raises(StorageFailed, match="almost full"):
        desk.save()
    assert desk.restore(desk.first).verified


def test_small_packs_are_merged_once_and_nothing_changes(desk, monkeypatch):
    pictures = {desk.edit({"plan.txt": str(number)}): desk.picture() for number in range(10)}
    monkeypatch.setattr(stable_read, "_COARSE_TICK", 0)
    monkeypatch.setattr(stable_read, "_WRITE_BACK", 0)
    desk.save()
    assert clean(desk).removed == [] and len(desk.packs()) == 2
    merged = desk.packs()
    clean(desk)
    for way in ("read_stable", "read_settled"):
        monkeypatch.setattr(stable_read, way, lambda *arguments: pytest.fail("the stat cache was lost"))
    assert desk.packs() == merged and not desk.save().created
    desk.lose_index()
    assert all(
        desk.copy_of(desk.folder.history.resolve(each.id)) == wanted for each, wanted in pictures.items()
    )


def test_a_file_that_returns_unchanged_after_its_content_was_removed_is_stored_again(
    desk, monkeypatch, tmp_path
):
    monkeypatch.setattr(stable_read, "_COARSE_TICK", 0)
    monkeypatch.setattr(stable_read, "_WRITE_BACK", 0)
    only = desk.edit({"box/photo": noise(1, 50_000)})
    (desk / "box").rename(tmp_path / "box")
    desk.save()
    forget.forget_snapshot(desk.folder.history, only, Progress())
    (tmp_path / "box").rename(desk / "box")
    assert desk.copy_of(desk.save().snapshot) == desk.picture()


def test_a_snapshot_taken_during_a_cleanup_keeps_what_it_needs(desk, monkeypatch):
    doomed = desk.edit({"big": noise(1, 3 * MB)})
    desk.edit({"big": "small"})
    plan, meanwhile = compaction.plan_batches, []

    def then_save(*arguments):
        batches = plan(*arguments)
        meanwhile.append(desk.edit({"again": noise(1, 3 * MB)}))
        return batches

    monkeypatch.setattr(compaction, "plan_batches", then_save)
    forget.forget_snapshot(desk.folder.history, doomed, Progress())
    assert desk.copy_of(meanwhile[0]) == desk.picture() and desk.check().ok


def test_a_snapshot_named_during_a_cleanup_is_spared_with_all_its_files(desk):
    named = [desk.edit({"big": noise(number, MB)}) for number in range(5)][2]
    plan = thinning.plan_thinning(
        desk.folder.history, 20, thinning.Pressure(MB, over_limit=9 * MB), Progress()
    )
    name_snapshot(desk.folder.history, named.id, "just in time")
    thinning.thin(desk.folder.history, plan, Progress())
    assert named in plan.removed and named.id in ids(desk)
    assert noise(2, MB) in held(desk, "big") and noise(0, MB) not in held(desk, "big")


def test_readers_writers_and_cleanups_at_once(desk, library):
    wanted, stop, failures = noise(1, 2 * MB), threading.Event(), []
    checkpoint = desk.edit({"big": wanted}, "kept")
    desk.configure(max_history_mb=1)

    def keep_doing(work):
        other = Library(print)
        try:
            while not stop.is_set():
                work(other.find(desk.path))
        except Exception as error:
            failures.append(error)
        finally:
            other.close()

    def read(folder):
        folder.history.store.forget_frames()
        assert b"".join(folder.history.store.read(folder.history.view(checkpoint).entry("big").ref)) == wanted

    threads = [
        threading.Thread(target=keep_doing, args=(work,))
        for work in (read, lambda f: clean_up.clean_up(f.history, Progress()))
    ]
    for thread in threads:
        thread.start()
    try:
        named = {
            desk.edit({"big": noise(n % 3, 200_000)}, str(n) if n % 5 == 0 else None).name: desk.picture()
            for n in range(2, 22)
        }
    finally:
        stop.set()
        for thread in threads:
            thread.join()
    assert failures == [] and not desk.folder.history.store.damage.needs_repair() and desk.check().ok
    assert all(
        desk.copy_of(desk.folder.history.resolve(name)) == wanted for name, wanted in named.items() if name
    )


def test_a_pack_that_cannot_be_deleted_yet_brings_nothing_back_and_goes_later(desk, monkeypatch):
    doomed = desk.edit({"secret.txt": "swordfish"})
    (desk / "secret.txt").unlink()
    desk.save()
    with monkeypatch.context() as patch:
        patch.setattr(files, "remove", lambda path: os.rmdir(path))
        assert "may still hold" in forget.forget_snapshot(desk.folder.history, doomed, Progress()).remains[-1]
    desk.lose_index()
    assert doomed.id not in ids(desk)
    clean(desk)
    assert desk.holders_of("swordfish") == []


def test_nothing_is_swept_while_damage_hides_what_is_needed_or_the_folder_is_away(desk):
    for number in range(5):
        desk.edit({"plan.txt": str(number)})
    desk.path.rename(desk.path.with_name("away"))
    with pytest.raises(Unavailable):
        clean(desk)
    desk.path.with_name("away").rename(desk.path)
    desk.damage(desk.folder.history.view(desk.first).entry("sub"))
    before = desk.packs()
    with pytest.raises(Damaged):
        clean(desk)
    assert desk.packs() == before


def test_the_watcher_cleans_up_by_itself(desk, library):
    for number in range(5):
        desk.edit({"big": noise(number, MB)})
    desk.configure(max_history_mb=4)
    supervisor = WatchSupervisor(library, Timing(ask_about_space=0.05))
    supervisor.start()
    try:
        wait_until(lambda: space_of(desk.folder.history).used <= 4 * MB)
    finally:
        supervisor.stop()
    assert desk.copy_of(desk.folder.history.tip()) == desk.picture()


def test_a_deleted_branch_goes_but_for_its_checkpoints(diary):
    diary.branch("Idea")
    plain, named = diary.edit({"plan.txt": "plain"}), diary.edit({"plan.txt": "named"}, "keep me")
    diary.switch("Main")
    delete_branch(diary.folder.history, diary.folder.history.branch_named("Idea").id)
    let_days_pass(diary, 1, 8)
    assert plain in clean(diary).removed and diary.restore(diary.folder.history.resolve("keep me")).verified
    assert diary.check().ok and named.id in ids(diary)


def test_deleting_a_snapshot_leaves_no_trace_and_mends_what_pointed_to_it(desk):
    doomed = desk.edit({"plan.txt": "swordfish"}, "codename")
    desk.branch("Idea", doomed)
    desk.write({"plan.txt": "fine"})
    started = desk.folder.history.tip()
    desk.switch("Main")
    restore = desk.restore(desk.first)
    assert searched(desk, "swordfish") == ["plan.txt"]
    for each in desk.folder.history.log_all():
        if each.state == doomed.state:
            forget.forget_snapshot(desk.folder.history, each, Progress())
    assert desk.holders_of("swordfish") == desk.holders_of("codename") == searched(desk, "swordfish") == []
    with pytest.raises(NothingToUndo):
        desk.undo()
    with pytest.raises(NotFound, match="removed"):
        desk.restore(started)
    assert (
        desk.folder.history.branch_named("Idea").origin
        == desk.first.id
        == desk.folder.history.resolve(restore.result.id).parent
    )
    assert desk.switch("Idea").verified and desk.read("plan.txt") == "fine" and desk.check().ok


def test_forgetting_a_file_follows_its_renames_and_spares_others(desk):
    desk.edit({"diary.txt": "swordfish one"})
    desk.branch("Idea")
    desk.edit({"diary.txt": "swordfish two"})
    (desk / "diary.txt").rename(desk / "sub/hush-hush.txt")
    desk.save()
    desk.edit({"diary.txt": "another file with the old name"})
    (desk / "sub/hush-hush.txt").unlink()
    desk.restore(desk.save().snapshot)
    assert searched(desk, "swordfish") and desk.holders_of("swordfish") and desk.holders_of("hush")
    forgotten = forget.forget_file(desk.folder.history, "sub/hush-hush.txt", Progress(), skip=True)
    assert forgotten.remains == [] and desk.folder.history.settings().skip == ()
    assert desk.holders_of("swordfish") == desk.holders_of("hush") == searched(desk, "swordfish") == []
    assert desk.copy_of(desk.folder.history.tip()) == desk.picture() and searched(desk, "another") == [
        "diary.txt"
    ]
    assert desk.check().ok and desk.switch("Main").verified and not (desk / "diary.txt").exists()


@pytest.mark.parametrize("skip", [True, False])
def test_forgetting_says_where_the_bytes_remain(desk, skip):
    desk.edit({"copy.txt": "one"})
    remains = forget.forget_file(desk.folder.history, "plan.txt", Progress(), skip=skip).remains
    assert "still in the folder" in remains[0] and "copy.txt" in remains[1] and desk.read("plan.txt") == "one"
    assert ("plan.txt" in desk.copy_of(desk.save().snapshot)) != skip
    for path, error in (("typo", NotFound), ("", BadInput)):
        with pytest.raises(error):
            forget.forget_file(desk.folder.history, path, Progress(), skip=skip)


def test_what_takes_the_room(desk):
    for number in range(3):
        desk.edit({"film": noise(number, 100_000), "gone": noise(9, 150_000)})
    (desk / "gone").unlink()
    desk.save()
    rooms = room_by_file(desk.folder.history, Progress())[:2]
    assert [(each.path, each.versions, each.is_deleted, each.size // 10_000) for each in rooms] == [
        ("film", 3, False, 30),
        ("gone", 1, True, 15),
    ]


def test_a_history_moves_to_another_drive_and_back(desk, library, tmp_path):
    desk.edit({"plan.txt": "two"}, "named")
    log, old = desk.folder.history.log_all(), desk.folder.registration.history
    other = Library(print)
    elsewhere = other.find(desk.path)
    assert elsewhere.history.log_all() == log
    elsewhere.close()
    (tmp_path / "drive").mkdir()
    with pytest.raises(BadInput, match="inside its own folder"):
        library.move_history(desk.folder, desk / "sub", Progress())
    library.move_history(desk.folder, tmp_path / "drive", Progress())
    assert not old.exists() and desk.folder.registration.history.is_relative_to(tmp_path / "drive")
    assert other.find(desk.path).history.log_all() == log and desk.check().ok
    other.close()
    library.move_history(desk.folder, None, Progress())
    assert desk.folder.registration.history == old and desk.restore(desk.first).verified
