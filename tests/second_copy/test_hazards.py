"""Ways in which a refresh could drop the last copy of something, or mix two histories."""

import errno
import shutil

import pytest

from tests.cleanup.support import clean, noise
from tests.second_copy.support import recovered_timeline, refresh, start_copy, timeline
from tests.support import picture
from timemachine.cleanup import forget
from timemachine.errors import Cancelled, StorageFailed
from timemachine.second_copy.refresh import refresh as refresh_history
from timemachine.store import packs
from timemachine.store.writer import writing
from timemachine.system import files
from timemachine.system.progress import Progress


@pytest.fixture
def drive(tmp_path):
    return tmp_path.resolve() / "drive"


@pytest.mark.parametrize("is_repaired_first", [False, True])
def test_a_retired_pack_stays_if_its_replacement_never_reached_the_copy(desk, drive, is_repaired_first):
    for number in range(4):
        desk.edit({"plan.txt": f"draft {number}"}, f"checkpoint {number}")
    start_copy(desk, drive)
    whole = timeline(desk)
    away = drive.rename(drive.with_name("away"))
    clean(desk)
    merged, _retirement = desk.packs()
    merged.unlink()
    desk.lose_index()
    if is_repaired_first:
        desk.check(repair=True)
    away.rename(drive)
    refresh(desk)
    assert whole == timeline(desk) and whole.items() <= recovered_timeline(drive).items()


def test_a_retired_pack_stays_if_content_was_lost_unnoticed(desk, drive):
    doomed = desk.edit({"large": noise(1, 2_500_000), "waste": noise(2, 500_000)})
    (desk / "waste").unlink()
    desk.save("named")
    desk.edit({"large": "small"})
    start_copy(desk, drive)
    forget.forget_snapshot(desk.folder.history, doomed, Progress())
    whole, store = timeline(desk), desk.folder.history.store
    with writing(store, Progress()) as writer:  # so that no record goes with the content
        writer.commit_again(store.index.current.numbered_records())
    max(desk.packs(), key=lambda pack: pack.stat().st_size).unlink()
    desk.lose_index()
    refresh(desk)
    assert timeline(desk) == whole == recovered_timeline(drive)


def test_a_retired_pack_stays_if_it_could_not_be_read_for_a_repair(desk, drive, monkeypatch):
    only_here = desk.edit({"plan.txt": noise(1, 2000)})
    desk.edit({"plan.txt": "three"})
    start_copy(desk, drive)
    whole = timeline(desk)
    away = drive.rename(drive.with_name("away"))
    clean(desk)
    desk.damage(desk.folder.history.view(only_here).entry("plan.txt"))
    assert not desk.check(repair=True).ok
    away.rename(drive)

    def hiccup(folder, where, read_frame=packs.read_frame):
        if folder.is_relative_to(drive):
            raise OSError(errno.ETIMEDOUT, "Connection timed out")
        return read_frame(folder, where)

    with monkeypatch.context() as patch, pytest.raises(StorageFailed):
        patch.setattr(packs, "read_frame", hiccup)
        refresh(desk)
    refresh(desk)
    assert timeline(desk) == whole


def test_a_retired_pack_that_the_history_still_has_stays_in_the_copy(desk, drive, monkeypatch):
    for number in range(4):
        desk.edit({"plan.txt": f"draft {number}"})
    copy, before = start_copy(desk, drive), {pack.name for pack in desk.packs()}

    def in_use(path):
        raise PermissionError(errno.EACCES, "in use")

    with monkeypatch.context() as patch:
        patch.setattr(files, "remove", in_use)
        clean(desk)
    refresh(desk)
    assert before < {pack.name for pack in (copy / "packs").iterdir()}


def test_an_empty_file_is_not_taken_for_damage(desk, drive):
    """Saved by itself, it gets a frame of no length, which starts where the next one does."""
    desk.edit({"plan.txt": ""})
    start_copy(desk, drive)
    assert desk.alerts() == [] and recovered_timeline(drive) == timeline(desk)


class Twin:
    """The same installation on a second computer, as after cloning a disk. `swap` changes which one runs."""

    def __init__(self, desk, scratch):
        self._desk, self._resting = desk, scratch / "twin"
        desk.folder.close()
        shutil.copytree(desk.folder.registration.history, self._resting)

    def swap(self):
        self._desk.folder.close()
        history = self._desk.folder.registration.history
        passing = history.rename(self._resting.with_name("passing"))
        self._resting.rename(history)
        passing.rename(self._resting)


def test_failed_refreshes_do_not_make_another_computers_copy_ours(desk, drive, tmp_path):
    copy = start_copy(desk, drive)
    twin, cancelled = Twin(desk, tmp_path), Progress()
    cancelled.cancelled = True
    for _ in range(3):
        with pytest.raises(Cancelled):
            refresh_history(desk.folder.history, cancelled)
    twin.swap()
    theirs = desk.edit({"plan.txt": "theirs"})
    refresh(desk)
    twin.swap()
    untouched = picture(copy)
    with pytest.raises(StorageFailed, match="Another computer"):
        refresh(desk)
    assert picture(copy) == untouched and theirs not in desk.folder.history.log_all()


def test_two_computers_that_wrote_before_a_synced_folder_caught_up_are_not_mixed(desk, drive, tmp_path):
    copy = start_copy(desk, drive)
    twin, as_synced = Twin(desk, tmp_path), shutil.copytree(copy, tmp_path / "as synced")
    desk.edit({"plan.txt": "theirs"})
    refresh(desk)
    their_side = copy.rename(tmp_path / "their side")
    as_synced.rename(copy)
    twin.swap()
    desk.edit({"plan.txt": "ours"})
    refresh(desk)
    ours = timeline(desk)
    shutil.copytree(their_side / "packs", copy / "packs", dirs_exist_ok=True)
    refresh(desk)
    assert timeline(desk) == ours == recovered_timeline(drive)
    twin.swap()
    with pytest.raises(StorageFailed, match="Another computer"):
        refresh(desk)


def test_a_copy_that_was_put_back_from_a_backup_is_caught_up(desk, drive, tmp_path):
    copy = start_copy(desk, drive)
    backup = shutil.copytree(copy, tmp_path / "backup")
    for number in range(3):
        desk.edit({"plan.txt": f"draft {number}"})
        refresh(desk)
    shutil.rmtree(copy)
    backup.rename(copy)
    refresh(desk)
    assert recovered_timeline(drive) == timeline(desk)
