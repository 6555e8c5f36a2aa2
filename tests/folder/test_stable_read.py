"""A document is read into memory, and stored once it is closed. Its owner may write during the reading."""

import io
import os

import pytest

from timemachine.folder import stable_read
from timemachine.system import files
from timemachine.system.progress import Progress


@pytest.fixture
def read(tmp_path, monkeypatch):
    """Reads a file of 1,000 a's, calling `meanwhile` in the middle of each reading. Gives all that was stored."""
    file = tmp_path / "plan"
    file.write_bytes(b"a" * 1000)

    def run(meanwhile):
        class Interrupted(io.FileIO):
            def read(self, size):
                start = super().read(size // 2)
                with file.open("r+b") as owner:
                    meanwhile(owner)
                return start + super().read(size - len(start))

        stored = []
        monkeypatch.setattr(files, "open_shared", Interrupted)
        stable_read.read_stable(
            str(file), lambda source, size: (stored.append(source.read()), size), Progress()
        )
        return stored

    return run


def test_a_torn_reading_is_never_stored(read):
    rewrites = [b"b" * 1000]
    assert read(lambda owner: rewrites and owner.write(rewrites.pop())) == [b"b" * 1000]
    with pytest.raises(stable_read.KeepsChanging):
        read(lambda owner: owner.write(os.urandom(1000)))


def test_nor_is_it_where_the_clock_is_too_coarse_to_tell(read, monkeypatch):
    monkeypatch.setattr(stable_read, "stamp_of", lambda status: (status.st_size, 0, 0, 0))
    monkeypatch.setattr(stable_read, "_may_hide_a_write", lambda status, now: True)
    rewrites = [b"b" * 1000]
    assert read(lambda owner: rewrites and owner.write(rewrites.pop())) == [b"b" * 1000]


def test_a_file_that_keeps_growing_is_stored_once_at_a_length_it_had(read):
    assert read(lambda owner: (owner.seek(0, os.SEEK_END), owner.write(b"+"))) == [b"a" * 1000 + b"++"]
