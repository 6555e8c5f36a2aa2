import random

import pytest

from tests.support import picture, reasons
from timemachine.history.versions.export import copy_out
from timemachine.store import packs, read_ahead
from timemachine.system.progress import Progress


@pytest.fixture
def scattered(desk, monkeypatch):
    """Neighbouring names are in different packs, some files are alike, and one is in pieces."""
    monkeypatch.setattr(read_ahead, "_UNPACKED_TOGETHER", 3000)
    for turn in range(20):
        desk.edit(
            {f"{number}/{turn}": random.Random(f"{number % 2} {turn}").randbytes(1000) for number in range(3)}
        )
    return desk.edit({"empty": b"", "long": random.Random(0).randbytes(900_000)})


@pytest.mark.parametrize("sorted_together", [7, 1000])
def test_every_file_gets_its_own_bytes(desk, scattered, monkeypatch, sorted_together):
    monkeypatch.setattr(read_ahead, "_SORTED_TOGETHER", sorted_together)
    assert desk.copy_of(scattered) == desk.picture()


def test_files_from_all_over_the_history_unpack_each_frame_once(desk, scattered, monkeypatch):
    def counted(folder, where):
        unpacked.append(where.frame)
        return read_frame(folder, where)

    store, view = desk.folder.history.store, desk.folder.history.view(scattered)
    ids = [view.entry(f"{number}/{turn}").ref for number in range(3) for turn in range(20)]
    unpacked, read_frame = [], packs.read_frame
    monkeypatch.setattr(read_ahead, "read_frame", counted)
    assert sorted(place for place, _pieces in read_ahead.read_files(store, ids)) == list(range(60))
    assert len(unpacked) == 20


def test_a_damaged_version_among_them_is_named_and_the_rest_are_written(desk, scattered, tmp_path):
    desk.damage(desk.folder.history.view(scattered).entry("1/12"))
    outcome = copy_out(desk.folder.history, scattered.root, ("",), tmp_path / "copy", Progress())
    assert reasons(outcome.left) == {"1/12": "damaged"}
    assert picture(tmp_path / "copy") == {
        path: each for path, each in desk.picture().items() if path != "1/12"
    }
    assert [change.path for change in outcome.changes] == sorted(
        path for path, each in picture(tmp_path / "copy").items() if each[0] == "file"
    )
