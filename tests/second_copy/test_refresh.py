import errno
import os
import random
import shutil
from contextlib import closing

import pytest

from tests.second_copy.support import (
    damage_in_copy,
    desk_of,
    pack_names,
    recovered_timeline,
    refresh,
    start_copy,
    timeline,
)
from tests.support import Desk, flip, picture, posix_only, wait_until
from timemachine.cleanup import clean_up, forget
from timemachine.errors import BadInput, Cancelled, Damaged, NotFound, StorageFailed, Unavailable
from timemachine.second_copy import locate, setup, state
from timemachine.second_copy.refresh import refresh as refresh_history
from timemachine.second_copy.refresh import refresh_if_due
from timemachine.service.library import Library
from timemachine.service.status.status import status_of
from timemachine.service.watching.supervisor import WatchSupervisor
from timemachine.service.watching.timing import Timing
from timemachine.store import pack_folder, packs
from timemachine.store.store import Store
from timemachine.system import places
from timemachine.system.clock import SECOND, system_clock
from timemachine.system.progress import Progress

DAY = 24 * 3600 * SECOND


@pytest.fixture
def drive(tmp_path):
    (tmp_path / "media/usb").mkdir(parents=True)
    return (tmp_path / "media/usb").resolve()


def noise(seed, size=2000):
    return random.Random(seed).randbytes(size)


def entry(desk, snapshot, path):
    return desk.folder.history.view(snapshot).entry(path)


def stamps(copy):
    return {pack.name: (pack.stat().st_ino, pack.stat().st_mtime_ns) for pack in (copy / "packs").iterdir()}


def holds(place, secret):
    return any(secret in file.read_bytes() for file in place.rglob("*") if file.is_file())


def days_later(desk, days):
    desk.folder.history.clock = lambda: system_clock() + days * DAY


def test_it_is_packs_and_a_manifest_and_a_refresh_adds_only_what_is_new(desk, drive):
    desk.edit({"large": noise(1, 300_000)})
    copy = start_copy(desk, drive)
    assert sorted(each.name for each in copy.iterdir()) == ["manifest.json", "packs"]
    before = stamps(copy)
    assert refresh(desk).copied_bytes == 0
    desk.edit({"plan.txt": "two"})
    assert not status_of(desk.folder).second_copies[0].is_current
    assert 0 < refresh(desk).copied_bytes < 5000
    assert stamps(copy).items() > before.items() and status_of(desk.folder).second_copies[0].is_current
    assert recovered_timeline(drive) == timeline(desk)


@pytest.mark.parametrize("leaves_mount_point", [False, True])
def test_an_unplugged_drive_is_not_recreated_and_the_copy_resumes(desk, drive, leaves_mount_point):
    """Hazard 18."""
    start_copy(desk, drive)
    away = drive.rename(drive.with_name("away"))
    if leaves_mount_point:
        drive.mkdir()
    desk.edit({"plan.txt": "two"})
    for attempt in (refresh_history, refresh_if_due):
        with pytest.raises(Unavailable, match="Connect its drive"):
            attempt(desk.folder.history, Progress())
    assert picture(drive) == {} and drive.exists() == leaves_mount_point
    assert not state.probe_states(desk.folder.history)[0].is_connected and desk.alerts() == []
    away.replace(drive.with_name("back"))
    if leaves_mount_point:
        drive.rmdir()
    drive.with_name("back").rename(drive)
    refresh_if_due(desk.folder.history, Progress())
    assert state.probe_states(desk.folder.history)[0].is_connected and recovered_timeline(drive) == timeline(
        desk
    )


def test_naming_the_unplugged_drive_again_does_not_recreate_it_either(desk, drive):
    start_copy(desk, drive)
    drive.rename(drive.with_name("away"))
    with pytest.raises(Unavailable):
        start_copy(desk, drive)
    assert not drive.exists()


def test_a_drive_pulled_out_part_way_is_only_not_connected(desk, drive, monkeypatch):
    start_copy(desk, drive)
    desk.edit({"plan.txt": "two"})

    def unplug_first(store, name):
        drive.rename(drive.with_name("away"))
        return read_pack(store, name)

    read_pack = Store.read_pack
    monkeypatch.setattr(Store, "read_pack", unplug_first)
    with pytest.raises(StorageFailed, match="drive is connected"):
        refresh(desk)
    assert not drive.exists() and desk.alerts() == []


def test_it_is_refreshed_by_itself_whenever_its_place_is_there(desk, drive):
    start_copy(desk, drive)
    away = drive.rename(drive.with_name("away"))
    desk.edit({"plan.txt": "two"})
    supervisor = WatchSupervisor(desk.library, Timing(look_around=0.05, ask_about_copy=0.02))
    supervisor.start()
    try:
        wait_until(lambda: not status_of(desk.folder).second_copies[0].is_connected)
        away.rename(drive)
        wait_until(lambda: status_of(desk.folder).second_copies[0].is_current)
    finally:
        supervisor.stop()
    assert recovered_timeline(drive) == timeline(desk)


def test_it_is_known_by_its_id_on_a_drive_with_a_new_name(desk, drive, monkeypatch):
    renamed = drive.with_name("usb1")
    monkeypatch.setattr(os.path, "ismount", lambda path: str(path) in (str(drive), str(renamed)))
    monkeypatch.setattr(locate, "other_drives", lambda former: [renamed] if former == drive else [])
    copy = start_copy(desk, drive / "backups")
    drive.rename(renamed)
    stranger = Desk(drive.parent / "other/work", desk.library, {"other.txt": "other"})
    drive.mkdir()
    start_copy(stranger, drive / "backups").rename(copy)  # another copy, at the very same path
    untouched = picture(drive)
    desk.edit({"plan.txt": "two"})
    assert refresh(desk).path == renamed / copy.relative_to(drive)
    assert picture(drive) == untouched and recovered_timeline(renamed) == timeline(desk)


def test_a_moved_or_earlier_copy_is_taken_up_again(desk, drive):
    start_copy(desk, drive)
    moved = drive.rename(drive.with_name("moved"))
    setup.set_up(desk.folder.history, moved, desk.library.reserved_places(), Progress())
    assert refresh(desk).copied_bytes == 0
    remarks = setup.set_up(
        desk.folder.history, drive.with_name("other"), desk.library.reserved_places(), Progress()
    )
    assert "no longer refreshed" in remarks[-1] and refresh(desk).copied_bytes > 0
    setup.stop(desk.folder.history, Progress())
    assert state.probe_states(desk.folder.history) == []
    with pytest.raises(NotFound, match="copy --to"):
        refresh(desk)
    setup.set_up(desk.folder.history, moved, desk.library.reserved_places(), Progress())
    assert refresh(desk).copied_bytes == 0


def test_a_cloned_installation_leaves_the_copy_to_the_one_that_writes_it(desk, drive):
    copy = start_copy(desk, drive)
    note = desk.folder.registration.history / "second-copy.json"
    as_cloned = note.read_bytes()
    refresh(desk)
    note.write_bytes(as_cloned)
    desk.edit({"plan.txt": "two"})
    untouched = picture(copy)
    with pytest.raises(StorageFailed, match="Another computer"):
        refresh(desk)
    assert desk.alerts() == ["second-copy"]
    assert start_copy(desk, drive) != copy
    assert picture(copy) == untouched and desk.alerts() == []


@pytest.mark.parametrize(
    ("place", "cause"),
    [
        (lambda desk, drive: desk / "backup", "inside the protected folder"),
        (lambda desk, drive: desk.path, "inside the protected folder"),
        (lambda desk, drive: places.data_folder(), "its own data"),
        (lambda desk, drive: drive / "file", "is a file"),
        (lambda desk, drive: drive / "no/such", "does not exist"),
    ],
)
def test_a_bad_place_is_refused_and_nothing_is_made(desk, drive, place, cause):
    (drive / "file").touch()
    before = desk.picture(), picture(drive)
    with pytest.raises(BadInput, match=cause):
        start_copy(desk, place(desk, drive))
    assert (desk.picture(), picture(drive)) == before and state.probe_states(desk.folder.history) == []


@posix_only
def test_a_link_does_not_lead_the_copy_into_the_folder(desk, drive):
    (drive / "link").symlink_to(desk / "sub")
    with pytest.raises(BadInput, match="inside the protected folder"):
        start_copy(desk, drive / "link")


def test_damage_is_never_copied_over_good_data_and_a_repair_heals_from_the_copy(desk, drive):
    only_here = desk.edit({"plan.txt": noise(1)})
    desk.edit({"plan.txt": "three"})
    copy, whole = start_copy(desk, drive), timeline(desk)
    good = picture(copy / "packs")
    desk.damage(entry(desk, only_here, "plan.txt"))
    assert not desk.check().ok
    refresh(desk)
    assert picture(copy / "packs") == good
    report = desk.check(repair=True)
    assert report.ok and "from the second copy" in report.repaired[0]
    assert timeline(desk) == whole and desk.alerts() == []
    assert desk.folder.history.store.index.current.bad_frames() == set()


@pytest.mark.parametrize("harm", ["truncated", "deleted", "deleted with the index", "all deleted"])
def test_a_repair_brings_back_lost_packs(desk, drive, harm):
    desk.edit({"plan.txt": noise(1)}, "named")
    pack = desk.packs()[-1]
    desk.edit({"plan.txt": "three"})
    start_copy(desk, drive)
    whole = timeline(desk)
    if harm == "truncated":
        os.truncate(pack, 100)
    else:
        for each in desk.packs() if harm == "all deleted" else [pack]:
            each.unlink()
    if harm in ("deleted with the index", "all deleted"):
        desk.lose_index()
    assert desk.check(repair=True).ok and timeline(desk) == whole


def test_what_was_lost_while_the_drive_was_away_returns_with_it(desk, drive):
    desk.edit({"plan.txt": noise(1)})
    pack = desk.packs()[-1]
    desk.edit({"plan.txt": "three"})
    start_copy(desk, drive)
    whole = timeline(desk)
    away = drive.rename(drive.with_name("away"))
    os.truncate(pack, 100)
    report = desk.check(repair=True)
    assert not report.ok and "Connect its drive" in report.repaired[0]
    away.rename(drive)
    refresh(desk)
    assert desk.alerts() == [] and timeline(desk) == whole == recovered_timeline(drive)


def test_a_pack_that_is_damaged_on_both_sides_is_mended_piece_by_piece(desk, drive):
    snapshot = desk.edit({"large": noise(1, 3_000_000)})
    pack = desk.packs()[-1]
    desk.edit({"large": "gone"})
    copy, whole = start_copy(desk, drive), timeline(desk)
    flip(pack, 100)
    desk.damage(snapshot.root)
    flip(copy / "packs" / pack.name, 2_000_000)
    assert desk.check(repair=True).ok and timeline(desk) == whole
    refresh(desk)
    assert pack.read_bytes() != (copy / "packs" / pack.name).read_bytes()


def test_a_retired_pack_stays_until_the_history_has_taken_back_what_only_it_holds(desk, drive):
    only_here = desk.edit({"plan.txt": noise(1)})
    desk.edit({"plan.txt": "three"})
    start_copy(desk, drive)
    whole = timeline(desk)
    away = drive.rename(drive.with_name("away"))
    clean_up.clean_up(desk.folder.history, Progress())
    desk.damage(entry(desk, only_here, "plan.txt"))
    assert not desk.check(repair=True).ok
    away.rename(drive)
    copy = refresh(desk).path
    assert pack_names(copy) == pack_names(desk.folder.registration.history)
    assert desk.check().ok and timeline(desk) == whole


def test_new_damage_stops_the_refresh_until_it_is_repaired(desk, drive):
    start_copy(desk, drive)
    earlier = timeline(desk)
    desk.damage(entry(desk, desk.edit({"plan.txt": noise(1)}), "plan.txt"))
    with pytest.raises(Damaged, match="repair the history"):
        refresh(desk)
    assert set(desk.alerts()) == {"damaged", "second-copy"} and recovered_timeline(drive) == earlier
    assert desk.check(repair=True).ok
    refresh(desk)
    assert desk.alerts() == [] and recovered_timeline(drive) == timeline(desk)


@pytest.mark.parametrize("harm", ["flipped", "deleted", "manifest", "emptied"])
def test_damage_in_the_copy_is_mended_by_a_refresh(desk, drive, harm):
    copy = start_copy(desk, drive)
    if harm == "flipped":
        damage_in_copy(desk, copy, entry(desk, desk.first, "plan.txt").ref)
    elif harm == "deleted":
        next((copy / "packs").iterdir()).unlink()
    elif harm == "manifest":
        flip(copy / "manifest.json", 150)
    else:
        shutil.rmtree(copy / "packs")
    assert bool(refresh(desk).remarks) == (harm != "manifest")
    assert recovered_timeline(drive) == timeline(desk)


def test_silent_rot_in_the_copy_is_found_within_a_month(desk, drive):
    copy = start_copy(desk, drive)
    good = picture(copy / "packs")
    pack = next((copy / "packs").iterdir())
    modified = pack.stat().st_mtime_ns
    flip(pack, pack.stat().st_size - 60)
    os.utime(pack, ns=(modified, modified))
    refresh_if_due(desk.folder.history, Progress())
    assert picture(copy / "packs") != good
    days_later(desk, 31)
    refresh_if_due(desk.folder.history, Progress())
    assert picture(copy / "packs") == good


def test_a_drive_that_does_not_keep_what_is_written_is_noticed(desk, drive, monkeypatch):
    start_copy(desk, drive)
    earlier = timeline(desk)
    desk.edit({"plan.txt": "two"})
    with monkeypatch.context() as patched:
        patched.setattr(
            pack_folder.durable, "drop_from_memory", lambda descriptor: os.ftruncate(descriptor, 9)
        )
        with pytest.raises(StorageFailed, match="did not read back"):
            refresh(desk)
    assert desk.alerts() == ["second-copy"] and recovered_timeline(drive) == earlier


def test_a_bad_sector_costs_only_its_own_part_of_a_pack(tmp_path, monkeypatch):
    data, read = noise(1, 100_000), pack_folder._read
    (tmp_path / "pack").write_bytes(data)

    def failing(path, start, most):
        if start <= 40_000 < start + most:
            raise OSError(errno.EIO, "Input/output error")
        return read(path, start, most)

    monkeypatch.setattr(pack_folder, "_read", failing)
    monkeypatch.setattr(pack_folder.files, "is_media_error", lambda error: error.errno == errno.EIO)
    assert pack_folder.read_pack(tmp_path / "pack") == data[:32768] + bytes(32768) + data[65536:]


def test_the_copy_never_fills_its_drive(desk, drive, monkeypatch):
    start_copy(desk, drive)
    desk.edit({"plan.txt": "two"})
    usage = shutil.disk_usage(drive)._replace(total=10**10, free=10**6)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: usage)
    with pytest.raises(StorageFailed, match="almost full"):
        refresh(desk)


def test_forgetting_reaches_the_copy_at_its_next_refresh(desk, drive):
    secret = noise(1, 300_000)
    desk.edit({"secret": secret})
    (desk / "secret").unlink()
    desk.save()
    start_copy(desk, drive)
    forget.forget_file(desk.folder.history, "secret", Progress(), skip=False)
    assert holds(drive, secret[1000:1040])
    assert desk.check(repair=True).ok and not holds(desk.folder.registration.history, secret[1000:1040])
    refresh_if_due(desk.folder.history, Progress())
    assert not holds(drive, secret[1000:1040]) and recovered_timeline(drive) == timeline(desk)


def test_a_pack_that_returns_after_forgetting_is_purged_again(desk, drive):
    secret = noise(1, 20_000)
    desk.edit({"secret": secret, "large": noise(2, 2_500_000)})
    pack = desk.packs()[-1]
    (desk / "secret").unlink()
    desk.save()
    start_copy(desk, drive)
    away = drive.rename(drive.with_name("away"))
    pack.unlink()
    desk.check(repair=True)
    forget.forget_snapshot(desk.folder.history, desk.folder.history.log()[1], Progress())
    away.rename(drive)
    refresh(desk)
    clean_up.clean_up(desk.folder.history, Progress())
    refresh(desk)
    assert not holds(drive, secret[1000:1040]) and not holds(
        desk.folder.registration.history, secret[1000:1040]
    )


def test_compaction_during_a_refresh_is_followed(desk, drive, monkeypatch):
    start_copy(desk, drive)
    for number in range(3):
        desk.edit({"plan.txt": f"draft {number}"})
    pending = [lambda: clean_up.clean_up(desk.folder.history, Progress())]

    def compact_first(store, name):
        while pending:
            pending.pop()()
            assert not packs.path_of(store.pack_folder, name).exists()
        return read_pack(store, name)

    read_pack = Store.read_pack
    monkeypatch.setattr(Store, "read_pack", compact_first)
    assert pack_names(refresh(desk).path) == pack_names(desk.folder.registration.history)
    assert desk.alerts() == [] and recovered_timeline(drive) == timeline(desk)


def test_a_cancelled_refresh_is_no_problem(desk, drive):
    setup.set_up(desk.folder.history, drive, desk.library.reserved_places(), Progress())
    cancelled = Progress()
    cancelled.cancelled = True
    with pytest.raises(Cancelled):
        refresh_history(desk.folder.history, cancelled)
    assert desk.alerts() == [] and status_of(desk.folder).second_copies[0].refreshed is None


def test_a_drive_that_stays_away_is_asked_for_only_if_there_are_changes(desk, drive):
    start_copy(desk, drive)
    drive.rename(drive.with_name("away"))
    with pytest.raises(Unavailable):
        refresh(desk)
    days_later(desk, 15)
    assert desk.alerts() == []
    desk.edit({"plan.txt": "two"})
    assert desk.alerts() == ["second-copy"]


def test_a_damaged_note_of_the_place_is_told_and_mended_by_setting_up(desk, drive):
    start_copy(desk, drive)
    (desk.folder.registration.history / "second-copy.json").write_text("{")
    assert desk.alerts() == ["second-copy"] and desk.check(repair=True).ok
    start_copy(desk, drive)
    assert desk.alerts() == []


def test_the_copy_carries_on_after_the_history_is_moved(desk, drive, warnings):
    start_copy(desk, drive)
    drive.with_name("internal").mkdir()
    desk.library.move_history(desk.folder, drive.with_name("internal"), Progress())
    with closing(Library(warnings.append)) as library:
        assert refresh(desk_of(library, library.find(desk.path))).copied_bytes == 0
