"""Windows' Controlled folder access, with a stand-in that refuses as it does."""

import errno
import os

import pytest

from timemachine.errors import StorageFailed
from timemachine.history.reasons import why_left
from timemachine.history.versions.export import copy_out
from timemachine.system import files
from timemachine.system.files import blocked
from timemachine.system.progress import Progress


@pytest.fixture
def block(monkeypatch):
    def start(name):
        def guarded(call, writes):
            def guard(path, *arguments, **options):
                if f"{os.sep}{name}{os.sep}" in str(path) and writes(*arguments):
                    raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT))
                return call(path, *arguments, **options)

            return guard

        monkeypatch.setattr(os, "open", guarded(os.open, lambda flags, *_: flags & os.O_CREAT))
        monkeypatch.setattr(os, "mkdir", guarded(os.mkdir, lambda *_: True))

    monkeypatch.setattr(blocked, "MAY_BLOCK", True)
    return start


def test_a_blocked_restore_names_the_cause_and_the_remedy(desk, block):
    desk.write({"plan.txt": "two"})
    block("work")
    (left,) = desk.restore(desk.first).left
    assert "allow" in why_left(left) and "Controlled folder access" in why_left(left)
    assert desk.read("plan.txt") == "two"


def test_so_does_a_blocked_copy(desk, block):
    block("work")
    with pytest.raises(StorageFailed, match="Controlled folder access"):
        copy_out(desk.folder.history, desk.first.root, ("",), desk / "new/copy", Progress())


def test_a_directory_that_is_really_missing_is_not_blamed_on_it(tmp_path, block):
    with pytest.raises(FileNotFoundError):
        files.create_new(tmp_path / "missing/file")
