"""The app keeps nothing open that would stop a drive from being removed, or a file from being saved."""

import io
import threading
from types import SimpleNamespace

import psutil
import pytest
import watchfiles
from msgspec.structs import replace

from tests.service.support import QUICK
from tests.support import linux_only, wait_until
from timemachine.folder import stable_read
from timemachine.folder.watch import hints
from timemachine.service.status.status import Health, status_of
from timemachine.service.watching import pause
from timemachine.system import files
from timemachine.system.files import removal
from timemachine.system.progress import Progress


def held(desk):
    return [each.path for each in psutil.Process().open_files() if desk.folder.id in each.path]


@linux_only
def test_a_pause_closes_the_history_and_the_status_does_not_keep_it_open(desk, watching):
    supervisor = watching(desk)
    assert held(desk)
    pause.pause()
    wait_until(lambda: not supervisor._watchers and not supervisor._leaving and not held(desk))
    assert status_of(desk.folder).health is Health.PAUSED and not held(desk)
    desk.write({"plan.txt": "two"})
    pause.resume()
    wait_until(lambda: not desk.unsaved())


@linux_only
def test_a_request_to_remove_the_drive_is_answered_once_all_is_closed(desk, watching, monkeypatch):
    asked = {}

    def notify(drive, let_go):
        asked[drive] = let_go
        return SimpleNamespace(is_spent=False, close=lambda: asked.pop(drive))

    monkeypatch.setattr(removal, "notify_of_removal", notify)
    supervisor = watching(desk, timing=replace(QUICK, removal=1000))
    wait_until(lambda: "/" in asked)
    asked["/"]("/")
    assert not held(desk) and not [each for each in threading.enumerate() if desk.folder.id in each.name]
    assert status_of(desk.folder).health is Health.NOT_WATCHING
    desk.write({"plan.txt": "two"})
    supervisor._left_alone.clear()  # the removal was called off, and the time has passed
    wait_until(
        lambda: not desk.unsaved() and "/" in asked and status_of(desk.folder).health is Health.PROTECTED
    )


@pytest.mark.parametrize("size", [10, 3_000_000])
def test_a_document_is_closed_before_it_is_stored(tmp_path, monkeypatch, size):
    (tmp_path / "plan").write_bytes(b"x" * size)
    opened, open_shared = [], files.open_shared
    monkeypatch.setattr(files, "open_shared", lambda path: opened.append(open_shared(path)) or opened[-1])

    def put(file, size):
        assert opened and all(each.closed for each in opened)
        return stable_read.hash_file(file, size)

    file_id, _status = stable_read.read_stable(str(tmp_path / "plan"), put, Progress())
    assert file_id == stable_read.hash_file(io.BytesIO(b"x" * size), size)[0]


def test_windows_calling_the_parent_modified_is_no_hint(tmp_path, monkeypatch):
    (tmp_path / "sub/new").mkdir(parents=True)
    sub, change = tmp_path / "sub", watchfiles.Change
    events = [(change.modified, sub), (change.modified, sub / "a"), (change.added, sub / "new")]
    monkeypatch.setattr(watchfiles, "watch", lambda *_, **__: [[(kind, str(at)) for kind, at in events]])
    monkeypatch.setattr(hints, "REPORTS_PARENTS", True)
    assert list(hints.hints([], threading.Event())) == [[(str(sub / "a"), False), (str(sub / "new"), True)]]
