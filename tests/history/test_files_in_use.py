"""Files that a program is writing while they are saved."""

import mmap
import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from itertools import cycle

import pytest

from tests.support import reasons, write
from timemachine.folder import file_reader, stable_read
from timemachine.system import files
from timemachine.system.progress import Progress

_WRITER = """
import os, sqlite3, sys, time
database = sqlite3.connect(sys.argv[1], isolation_level=None)
database.execute("pragma journal_mode = " + sys.argv[2])
database.executescript("pragma wal_autocheckpoint = 40; pragma synchronous = off; create table t (n primary key, b)")
print(flush=True)
for number in range(10**6):
    database.execute("replace into t values (?, ?)", (number % 150, os.urandom(9000)))
    time.sleep(0.03 if number % 12 else 0.1)
"""


def opened(desk, snapshot, place):
    write(
        place, {path: each[2] for path, each in desk.copy_of(snapshot).items() if path.startswith("library")}
    )
    return closing(sqlite3.connect(place / "library.db"))


@pytest.mark.parametrize("mode", ["wal", "delete"])
def test_every_snapshot_of_a_live_database_opens(desk, tmp_path, mode):
    """Hazard 39. Whichever of its files the watcher hears of, they are saved together."""
    command, states = [sys.executable, "-c", _WRITER, desk / "library.db", mode], {}
    with subprocess.Popen(command, stdout=subprocess.PIPE) as writer:
        try:
            writer.stdout.readline()
            for hint in cycle(("library.db", "library.db-wal", "library.db-journal", "library.db-shm")):
                saved = desk.folder.save_automatically(Progress(), [hint], everything=hint.endswith("shm"))
                states[saved.snapshot.state] = saved.snapshot
                if len(states) == 20:
                    break
        finally:
            writer.kill()
    rows = set()
    for number, snapshot in enumerate(states.values()):
        with opened(desk, snapshot, tmp_path / f"copy {number}") as database:
            assert database.execute("pragma integrity_check").fetchall() == [("ok",)]
            rows.add(database.execute("select count(*) from t").fetchone())
    assert len(rows) > 3


@pytest.fixture
def database(desk):
    with closing(sqlite3.connect(desk / "library.db", isolation_level=None)) as connection:
        connection.executescript("pragma journal_mode = wal; create table t (n); insert into t values (1)")
        desk.save()
        yield connection


def test_news_of_the_journal_alone_brings_its_database_along(desk, database, tmp_path):
    database.executescript(
        "insert into t values (2); pragma wal_checkpoint(truncate); insert into t values (3)"
    )
    saved = desk.folder.save_automatically(Progress(), ["library.db-wal"], everything=False)
    with opened(desk, saved.snapshot, tmp_path / "copy") as copy:
        assert copy.execute("select n from t").fetchall() == [(1,), (2,), (3,)]


@pytest.mark.parametrize("is_closed", [False, True])
def test_a_database_that_cannot_be_read_keeps_its_old_journal(
    desk, database, tmp_path, monkeypatch, is_closed
):
    def held(path, real=files.open_shared):
        if str(path).endswith("library.db"):
            raise PermissionError(13, "Permission denied")
        return real(path)

    database.executescript(
        "insert into t values (2); pragma wal_checkpoint(truncate); insert into t values (3)"
    )
    if is_closed:
        database.close()
    with monkeypatch.context() as patch:
        patch.setattr(files, "open_shared", held)
        saved = desk.save("meanwhile")
    assert reasons(saved.skipped) == {"library.db": "unreadable", "library.db-wal": "unreadable"}
    before, now = (desk.folder.history.view(each) for each in desk.folder.history.log()[:2])
    assert all(before.entry(path).ref == now.entry(path).ref for path in ("library.db", "library.db-wal"))
    assert desk.copy_of(desk.save().snapshot) == desk.picture()


@pytest.mark.parametrize("size", [1000, 17_000_000])
@pytest.mark.parametrize("is_rewritten", [False, True])
def test_a_file_that_grows_during_every_read_is_saved_at_a_length_it_had(
    tmp_path, monkeypatch, size, is_rewritten
):
    """Hazard 41."""
    monkeypatch.setattr(stable_read, "_HELD_IN_MEMORY", 0)  # as a large file, stored while it is read
    file, reads = tmp_path / "mailbox", []
    file.write_bytes(bytes(size))

    def put(source, length):
        reads.append(source.read(length))
        with file.open("r+b") as opened:
            opened.write(bytes([len(reads) * is_rewritten]))
            opened.seek(0, os.SEEK_END)
            opened.write(b"more mail")
        return stable_read.hashlib.sha256(reads[-1]).digest(), length

    if is_rewritten:
        with pytest.raises(stable_read.KeepsChanging):
            stable_read.read_stable(str(file), put, Progress())
    else:
        _file_id, status = stable_read.read_stable(str(file), put, Progress())
        assert reads[-1] == file.read_bytes()[: status.st_size] and status.st_size >= size
    # With coarse dates, as on exFAT, a rewrite is noticed earlier and leads to another try.
    is_coarse = file.stat().st_mtime_ns % 10_000_000 == 0
    assert len(reads) == (3 if size == 1000 or (is_rewritten and is_coarse) else 1)


@pytest.mark.parametrize(("wary_files", "snapshots"), [(200, 3), (0, 1)])
def test_a_checkpoint_has_the_last_bytes_written_through_mmap(desk, monkeypatch, wary_files, snapshots):
    """Hazard 42."""
    monkeypatch.setattr(stable_read, "_COARSE_TICK", 0)
    monkeypatch.setattr(file_reader, "_WARY_FILES", wary_files)
    desk.write({"mapped": b"....."})
    with (desk / "mapped").open("r+b") as file, mmap.mmap(file.fileno(), 0) as mapped:
        mapped[:] = b"first"
        for _number in range(snapshots):
            desk.save()
        mapped[:] = b"later"
    assert desk.copy_of(desk.save("done").snapshot)["mapped"][2] == b"later"


def test_very_many_fresh_files_are_read_twice_and_then_trusted(desk, monkeypatch):
    monkeypatch.setattr(stable_read, "_COARSE_TICK", 0)
    monkeypatch.setattr(file_reader, "_WARY_FILES", 0)
    desk.save()
    desk.save()
    monkeypatch.setattr(file_reader.FileReader, "_read", lambda *arguments: pytest.fail("read a third time"))
    assert not desk.save().created
