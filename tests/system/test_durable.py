import errno
import os
import sys
from contextlib import closing

import pytest

from tests.support import linux_only
from timemachine.system import durable, files, log, places


@pytest.fixture
def flushes_on_macos(monkeypatch):
    """Only the calls can be seen here, not what a Mac does with them."""
    import fcntl

    flushes = []
    monkeypatch.setattr(durable, "sys", type("MacOS", (), {"platform": "darwin"}))
    monkeypatch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", lambda descriptor, command: flushes.append("full"))
    monkeypatch.setattr(os, "fsync", lambda descriptor: flushes.append("plain"))
    return flushes


@linux_only
def test_macos_flushes_each_file_and_then_the_drive_once(tmp_path, flushes_on_macos):
    with closing(durable.FlushBatch(3)) as batch:
        for name in "abc":
            with files.create_new(tmp_path / name) as file:
                batch.add(file.fileno())
        batch.finish()
    assert flushes_on_macos == ["plain", "plain", "plain", "full"]


@linux_only
def test_macos_falls_back_on_a_disk_with_no_full_flush(tmp_path, flushes_on_macos, monkeypatch):
    def unsupported(descriptor, command):
        raise OSError(errno.ENOTSUP, os.strerror(errno.ENOTSUP))

    monkeypatch.setattr(sys.modules["fcntl"], "fcntl", unsupported)
    durable.write_atomically(tmp_path / "file", b"data")
    assert flushes_on_macos == ["plain", "plain"]


@linux_only
def test_a_failure_that_only_an_early_flush_hears_of_fails_the_batch(tmp_path, monkeypatch):
    failures = [OSError(errno.EIO, "lost")]

    def fail_once(function, *arguments):
        if function == "syncfs" and failures:
            raise failures.pop()

    monkeypatch.setattr(durable, "_call", fail_once)
    monkeypatch.setattr(durable, "_FLUSH_EARLY_EVERY", 1)
    with closing(durable.FlushBatch(1000)) as batch, files.create_new(tmp_path / "file") as file:
        for _ in range(1000):
            batch.add(file.fileno())
        with pytest.raises(OSError, match="lost"):
            batch.finish()


def test_a_small_file_is_written_over_what_a_crash_left(tmp_path):
    (tmp_path / "file.tmp").write_text("half")
    durable.write_atomically(tmp_path / "file", b"whole")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("file", "whole")]


@linux_only
def test_a_log_with_no_room_gives_one_line_and_no_traceback(capsys):
    places.make_private(places.data_folder())
    places.log_file().symlink_to("/dev/full")
    log.record_failure("Saving failed", OSError("no room"))
    assert capsys.readouterr().err == "Saving failed: no room\n"


def test_the_log_can_be_set_aside_by_another_process_between_two_failures():
    log.record_failure("first", OSError())
    places.log_file().rename(places.data_folder() / "older.log")
    log.record_failure("second", OSError())
    assert "second" in places.log_file().read_text()
