import os
import random
import sys

import pytest

from timemachine.system.files import holes, tags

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
    assert holes.is_sparse(os.lstat(tmp_path / "a"))
