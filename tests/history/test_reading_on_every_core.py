"""Worker processes read many new files. The history must be just what a scan on its own makes."""

import os
import random
import sqlite3
from collections import Counter
from concurrent.futures import Future
from contextlib import closing
from functools import partial
from hashlib import sha256
from types import SimpleNamespace

import pytest

from tests.support import Desk, posix_only, reasons, write
from timemachine.errors import Cancelled
from timemachine.folder import lookahead
from timemachine.folder.file_reader import FileReader
from timemachine.history.reading import pool, worker
from timemachine.store import packs
from timemachine.system import files
from timemachine.system.processes.pipe_worker import PipeWorker
from timemachine.system.progress import Progress


@pytest.fixture
def workers(monkeypatch):
    """Those that were started. Three start for as few as 20 new files."""
    started = []
    monkeypatch.setattr(lookahead, "WORTH_FILES", 20)
    monkeypatch.setattr(pool, "usable_cores", lambda: 3)
    monkeypatch.setattr(pool, "PipeWorker", lambda flag: started.append(PipeWorker(flag)) or started[-1])
    yield started
    assert all(each._process.poll() is not None for each in started)


def many(prefix="", count=300):
    chance = random.Random(count)
    sizes = [0, 1, 700, 700, 700, 9000] * 10 + [100_000, 300_000, 2_500_000]
    made = {
        f"{prefix}d{n % 7}/e{n % 3}/f{n} é.txt": chance.randbytes(chance.choice(sizes)) for n in range(count)
    }
    return made | {f"{prefix}twins/{n}": b"the same in all" * 4000 for n in range(40)}


def stored(desk):
    tables = map(packs.read_table, desk.folder.history.store.pack_folder.glob("*.pack"))
    return Counter(
        (each.id, each.kind) for table in tables for frame in table.frames for each in frame.members
    )


def test_the_result_is_that_of_a_scan_on_its_own(tmp_path, library, workers, monkeypatch):
    read_here, read = [], FileReader._read
    monkeypatch.setattr(FileReader, "_read", lambda *all: read_here.append(all[1]) or read(*all))
    shared = Desk(tmp_path / "shared", library, many())
    assert len(workers) == 3
    assert sorted(map(os.path.getsize, read_here)) == sorted(
        n for n in map(len, many().values()) if n >= 300_000
    )
    monkeypatch.setattr(pool, "usable_cores", lambda: 1)
    alone = Desk(tmp_path / "alone", library, many())
    assert len(workers) == 3 and shared.first.state == alone.first.state
    assert shared.copy_of(shared.first) == shared.picture()
    assert set(stored(shared).values()) == {1} and len(stored(shared)) == len(stored(alone))
    assert shared.folder.check(Progress(), repair=False).ok and not shared.save().created


def test_a_small_folder_and_an_edit_start_none(desk, workers):
    desk.write({"plan.txt": "two", "new/one.txt": "1"})
    assert desk.save().created and workers == []


def test_a_renamed_folder_stores_no_file_again(desk, workers):
    desk.write(many("old/"))
    desk.save()
    before = desk.folder.history.store.stored_bytes()
    (desk / "old").rename(desk / "new")
    assert desk.copy_of(desk.save().snapshot) == desk.picture() and len(workers) == 6
    assert desk.folder.history.store.stored_bytes() - before < 20_000


def test_an_always_saved_folder_is_read_and_counted_once(desk, workers):
    desk.folder.history.change_settings(lambda settings: type(settings)(include=("new/kept/",)))
    desk.write({f"new/{folder}/{n}": f"{folder} {n}" for folder in ("all", "kept") for n in range(30)})
    saved = desk.folder.save(progress := Progress())
    assert workers and progress.files == saved.snapshot.root.files


def test_a_frame_with_no_bytes_is_waited_for_like_any_other(tmp_path):
    class Lazy(Future):
        """Work on a thread that gets its turn only when someone waits for it."""

        def result(self):
            if not self.done():
                self.set_result(self.work())
            return super().result()

    def submit(*call):
        (future := Lazy()).work = partial(*call)
        return future

    pack = packs.PackWriter(tmp_path, SimpleNamespace(submit=submit))
    members = [packs.Member(sha256(data).digest(), packs.ObjectKind.DATA, len(data)) for data in (b"a", b"")]
    pack.add_frame(b"a", members[:1])
    pack.add_frame(b"", members[1:])
    pack.seal([])
    table = packs.read_table(packs.path_of(tmp_path, pack.name))
    assert [member for frame in table.frames for member in frame.members] == members


def test_nothing_that_is_skipped_is_read(desk, workers):
    secret = {"new/.env", "new/.git/config", "new/tools/pyvenv.cfg", "new/tools/lib/a.py", "new/large"}
    desk.folder.history.change_settings(lambda settings: type(settings)(max_file_mb=1))
    desk.write({path: path * (200_000 if "large" in path else 1) for path in secret})
    desk.write({f"new/{n}": str(n) for n in range(30)})
    saved = desk.save()
    assert workers and set(reasons(saved.skipped)) == {"new/.env", "new/.git", "new/tools", "new/large"}
    store = desk.folder.history.store
    held = [store.data(object_id) for object_id, _kind in stored(desk)]
    assert not any(path.encode() in data for path in secret for data in held)


@posix_only
def test_links_pipes_and_a_database_are_left_to_the_scan(desk, workers):
    desk.write({f"new/{n}": str(n) for n in range(30)})
    (desk / "new/link").symlink_to("1")
    os.mkfifo(desk / "new/pipe")
    with closing(sqlite3.connect(desk / "new/library.db")) as database:
        database.executescript("PRAGMA journal_mode = WAL; CREATE TABLE books (title)")
        saved = desk.save()
        assert workers and reasons(saved.skipped) == {"new/pipe": "special"}
        (desk / "new/pipe").unlink()
        assert desk.copy_of(saved.snapshot) == desk.picture()


@pytest.mark.parametrize("answers", [0, 2, 6])
def test_a_worker_that_dies_loses_nothing(desk, workers, monkeypatch, answers):
    receive, left = PipeWorker.receive, [answers]

    def die_in_time(worker):
        left[0] -= 1
        if left[0] == -1:
            worker._process.kill()
            worker._process.wait()
        return receive(worker)

    monkeypatch.setattr(PipeWorker, "receive", die_in_time)
    desk.write(many("new/"))
    snapshot = desk.save().snapshot
    assert left[0] < 0 and desk.copy_of(snapshot) == desk.picture()
    assert desk.folder.check(Progress(), repair=False).ok


def test_one_that_cannot_start_is_done_without(desk, workers, monkeypatch, tmp_path):
    monkeypatch.setattr(
        "timemachine.system.processes.pipe_worker.own_command", lambda: [str(tmp_path / "gone")]
    )
    desk.write(many("new/", 30))
    assert desk.copy_of(desk.save().snapshot) == desk.picture()


def test_cancelling_ends_them_and_saves_nothing(desk, workers, monkeypatch):
    progress, receive = Progress(), PipeWorker.receive
    monkeypatch.setattr(
        PipeWorker, "receive", lambda worker: setattr(progress, "cancelled", True) or receive(worker)
    )
    write(desk.path, many("new/"))
    with pytest.raises(Cancelled):
        desk.folder.save(progress)
    assert workers and desk.folder.history.tip() == desk.first


def test_one_that_prints_something_else_is_done_without(desk, workers, monkeypatch, tmp_path):
    write(tmp_path / "site", {"sitecustomize.py": "print('Welcome to this computer', flush=True)"})
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"), prepend=os.pathsep)
    desk.write(many("new/", 30))
    assert desk.copy_of(desk.save().snapshot) == desk.picture() and workers


def test_a_file_that_grows_large_as_it_is_opened_is_left_to_the_scan(tmp_path, monkeypatch):
    (file := tmp_path / "download").write_bytes(b"small")
    status = files.status_of(str(file))
    file.write_bytes(bytes(5000))
    monkeypatch.setattr(files, "status_of", lambda location: status)
    assert worker._Worker().answer(([str(file)], 1000, [], False)) == ([None], [], [])
