import os
import random
import sys

import pytest

from tests.support import IS_WINE, not_under_wine
from timemachine.history.diff import lookup
from timemachine.history.versions.export import copies_to_drag
from timemachine.history.versions.temp_copies import Version, copy_to_open
from timemachine.system.files import holes, tags
from timemachine.system.progress import Progress

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's attributes")


def read(path):
    return tags.read(str(path), os.lstat(path))


@on_linux
def test_small_user_attributes_are_read_and_another_systems_are_passed_over(tmp_path):
    (file := tmp_path / "a").touch()
    wanted = ((b"user.empty", b""), (b"user.xdg.tags", b"red,\xff"))
    if tags.write(str(file), wanted):
        pytest.skip("this disk keeps no attributes")
    os.setxattr(file, "user.com.dropbox.attrs", b"id")
    foreign = [
        (tags.HIDDEN, b""),
        (tags.QUARANTINE, b"0081"),
        (b"security.capability", b"x"),
        (b"user.\0", b""),
    ]
    assert tags.write(str(file), foreign) == [name for name, _ in foreign]
    assert read(file) == wanted


@pytest.mark.skipif(sys.platform == "linux", reason="Linux has neither")
def test_the_hidden_flag_and_a_downloads_mark_return(tmp_path):
    (file := tmp_path / "a").touch()
    assert read(file) == ()
    mark = (tags.MARK_OF_THE_WEB, b"[ZoneTransfer]\r\nZoneId=3\r\n")
    wanted = (mark if sys.platform == "win32" else (tags.QUARANTINE, b"0081;0;Safari;"), (tags.HIDDEN, b""))
    assert tags.write(str(file), wanted) == []
    assert read(file) == wanted


@pytest.mark.parametrize("seed", range(8))
def test_a_file_written_with_holes_has_the_same_bytes_in_less_room(tmp_path, seed):
    chance = random.Random(seed)
    parts = [bytes(chance.randrange(20_000)) + chance.randbytes(chance.randrange(5000)) for _ in range(5)]
    parts.insert(chance.randrange(6), bytes(40_000_000))
    data = b"".join(parts) + bytes(seed % 2 * 9000)
    with open(tmp_path / "a", "wb") as file:
        writer = holes.SparseWriter(file)
        for start in range(0, len(data), step := chance.randrange(3000, 900_000)):
            writer.write(data[start : start + step])
        writer.finish()
    assert (tmp_path / "a").read_bytes() == data
    assert holes.is_sparse(os.lstat(tmp_path / "a")) or IS_WINE  # which has no such attribute


@not_under_wine  # there, a stream stays behind when its file is renamed
def test_a_downloads_mark_survives_opening_dragging_and_restoring(desk, monkeypatch):
    name = {"win32": tags.MARK_OF_THE_WEB, "darwin": tags.QUARANTINE}.get(sys.platform, b"user.stand-in")
    if sys.platform == "linux":
        monkeypatch.setattr(tags, "OF_A_DOWNLOAD", (name,))
    mark = (name, b"0081;0;Safari;")
    desk.write({"macros.docm": "downloaded"})
    if tags.write(str(desk / "macros.docm"), [mark]):
        pytest.skip("this disk keeps no tags")
    snapshot, history = desk.save().snapshot, desk.folder.history
    entry = lookup(history.store.trees.load, snapshot.root, "macros.docm")
    (desk / "macros.docm").unlink()
    opened = copy_to_open(Version(history, "macros.docm", entry), snapshot.time, Progress())
    (dragged,) = copies_to_drag(history, [("macros.docm", entry, snapshot)], Progress())
    assert desk.restore(snapshot).exact
    assert [read(each) for each in (opened, dragged, desk / "macros.docm")] == [(mark,)] * 3
