"""What a nearly full disk changes. `tests/rigs/real_disks.py` has the same on disks that are really full."""

import os

import pytest

from timemachine.cleanup.forget import forget_file
from timemachine.errors import StorageFailed
from timemachine.search import queries
from timemachine.store import free_space
from timemachine.store.free_space import CATALOGUE_FILE, INDEX_FILE, MB, RESERVE, keep_reserve
from timemachine.system.progress import Progress


@pytest.fixture
def leave_free(monkeypatch):
    return lambda free: monkeypatch.setattr(free_space, "free_and_total", lambda place: (free, 10**12))


@pytest.mark.parametrize(
    ("stored", "index", "free", "reserve"),
    [(3, 0, 900, 0), (10, 0, 900, 1), (200, 1, 900, 4), (10, 3, 900, 6), (10, 3, 13, 4), (10, 3, 2, 0)],
)
def test_the_reserve_covers_the_index_and_leaves_most_of_the_room(
    tmp_path, leave_free, stored, index, free, reserve
):
    (tmp_path / INDEX_FILE).write_bytes(bytes(index * MB))
    leave_free(free * MB)
    keep_reserve(tmp_path, stored * MB)
    assert sum(file.stat().st_size for file in tmp_path.glob(RESERVE)) == reserve * MB


def test_the_log_of_the_index_does_not_grow_on_a_tight_disk(desk, leave_free):
    leave_free(200 * MB)
    desk.folder.close()
    for number in range(30):
        desk.edit({"plan.txt": str(number)})
    assert os.path.getsize(desk.folder.history.path / f"{INDEX_FILE}-wal") < 100_000


def test_with_almost_no_room_files_still_come_back_and_a_save_says_why_it_fails(desk, leave_free):
    first = desk.picture()
    desk.folder.close()
    leave_free(100_000)
    assert desk.copy_of(desk.first) == first
    assert not (desk.folder.history.path / f"{INDEX_FILE}-shm").exists()
    with pytest.raises(StorageFailed, match="free space"):
        desk.edit({"plan.txt": "two"})
    leave_free(900 * MB)
    assert desk.copy_of(desk.save().snapshot) == desk.picture() and desk.check().ok


def test_forgetting_on_a_full_disk_follows_a_rename_without_building_the_catalogue(desk, leave_free):
    desk.edit({"secret.txt": "a secret of some length"})
    (desk.path / "secret.txt").rename(desk.path / "renamed.txt")
    desk.save()
    history = desk.folder.history
    assert queries.file_history(history, "renamed.txt", None, Progress())
    leave_free(5 * MB)
    assert forget_file(history, "renamed.txt", Progress(), skip=False).snapshots == 2
    assert not list(history.path.glob(f"{CATALOGUE_FILE}*"))
