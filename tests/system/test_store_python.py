"""The app's data under Python from the Microsoft Store. A link stands in for Windows' redirection."""

from types import SimpleNamespace

import pytest

from tests.support import Desk, posix_only
from timemachine.service.library import Library
from timemachine.system import places, store_python


@pytest.fixture
def windows(private_home, monkeypatch):
    local = private_home / "AppData/Local"
    private = (
        local / "Packages/PythonSoftwareFoundation.Python.3.12_qbz5n2kfra8p0/LocalCache/Local/timemachine"
    )
    found = SimpleNamespace(usual=local / "timemachine", private=private, own=private_home / ".timemachine")

    def start(from_store):
        store_python.lasting_place.cache_clear()
        places._real_path.cache_clear()
        monkeypatch.setattr(store_python, "is_store_app", lambda: from_store)

    local.mkdir(parents=True)
    monkeypatch.delenv("TIMEMACHINE_HOME")
    monkeypatch.setattr(places, "_HAS_STORE", True)
    for name, place in (("data", found.usual), ("config", found.usual), ("cache", found.usual / "Cache")):
        monkeypatch.setattr(f"appdirs.user_{name}_dir", lambda *_, place=place, **__: str(place))
    found.start = start
    return found


def test_new_data_goes_where_removing_python_leaves_it(windows):
    windows.start(from_store=False)
    assert places.data_folder() == windows.usual
    windows.start(from_store=True)
    assert places.own_folders() == [windows.own, windows.own, windows.own / "Cache"]
    windows.own.mkdir()
    windows.start(from_store=False)
    assert places.data_folder() == windows.own


def test_data_that_is_really_in_appdata_stays(windows):
    windows.usual.mkdir()
    windows.start(from_store=True)
    assert places.data_folder() == windows.usual


@pytest.mark.parametrize("from_store", [False, pytest.param(True, marks=posix_only)])
def test_a_history_among_pythons_files_is_moved_and_opens_whole(windows, tmp_path, monkeypatch, from_store):
    with monkeypatch.context() as as_released:
        as_released.setattr(store_python, "lasting_place", lambda usual, own: windows.private)
        desk = Desk(tmp_path / "work", library := Library(print), {"plan.txt": "one"})
        library.close()
    if from_store:
        windows.usual.symlink_to(windows.private)
    windows.start(from_store)
    (folder,) = (library := Library(print)).folders()
    assert folder.history.path.is_relative_to(windows.own) and not windows.private.exists()
    assert folder.history.tip().id == desk.first.id
    library.close()


def test_data_that_cannot_be_moved_yet_is_used_where_it_is(windows, monkeypatch):
    def in_use(*_):
        raise PermissionError

    windows.private.mkdir(parents=True)
    monkeypatch.setattr("pathlib.Path.rename", in_use)
    windows.start(from_store=False)
    assert places.data_folder() == windows.private
