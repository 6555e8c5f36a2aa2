import os
import shutil

import pytest

from tests.support import Desk, listed, posix_only, reasons, write
from timemachine.errors import AlreadyProtected, BadInput, Cancelled, NotProtected
from timemachine.history import skip_patterns
from timemachine.service.status.status import status_of
from timemachine.store.store import Store
from timemachine.system import places
from timemachine.system.progress import Progress


def test_unsuitable_folders_are_refused(desk, library, tmp_path):
    for path, error, words in [
        (tmp_path / "missing", BadInput, "does not exist"),
        (desk / "plan.txt", BadInput, "is a file"),
        (desk / "sub", AlreadyProtected, "as part of"),
        (desk.folder.registration.history, BadInput, "own data"),
    ]:
        with pytest.raises(error, match=words):
            library.protect(path, Progress())
    assert library.folders() == [desk.folder]


def test_a_folder_around_a_protected_one_leaves_it_its_own_history(tmp_path, library):
    inner = Desk(tmp_path / "outer/inner", library, {"a.txt": "one"})
    outer = Desk(tmp_path / "outer", library, {"b.txt": "one"})
    assert reasons(outer.save().skipped) == {"inner": "own-history"}
    assert (library.find(inner / "x"), library.find(outer / "x")) == (inner.folder, outer.folder)
    inner.write({"a.txt": "two"})
    outer.restore(outer.first)
    assert inner.read("a.txt") == "two"
    library.unprotect(inner.folder)
    assert outer.unsaved() == {"inner/a.txt": "added"}


def test_the_apps_own_data_is_never_saved(private_home, library):
    home = Desk(private_home, library, {"a.txt": "a"})
    saved = home.save()
    assert not saved.created and set(reasons(saved.skipped).values()) == {"app-data"}


def test_the_history_outlasts_unprotect_unless_it_is_deleted(desk, library):
    library.unprotect(desk.folder)
    with pytest.raises(NotProtected, match="history was kept"):
        library.find(desk.path)
    folder, saved = library.protect(desk.path, Progress())
    assert saved.snapshot == desk.first
    library.unprotect(folder, delete_history=True)
    assert list(folder.registration.history.parent.iterdir()) == [] and desk.read("plan.txt") == "one"


def test_cancelling_the_first_snapshot_leaves_nothing(tmp_path, library):
    write(tmp_path / "work", {"a": "a"})
    progress = Progress()
    progress.cancelled = True
    with pytest.raises(Cancelled):
        library.protect(tmp_path / "work", progress)
    assert library.folders() == [] and list((places.data_folder() / "histories").iterdir()) == []


def test_a_moved_folder_keeps_its_history_and_takes_inner_ones_along(tmp_path, library):
    inner = Desk(tmp_path / "old/inner", library, {"a.txt": "one"})
    outer = Desk(tmp_path / "old", library, {"b.txt": "one"})
    outer.path.rename(tmp_path / "new")
    assert status_of(outer.folder).health == "unavailable"
    library.relocate(outer.folder, tmp_path / "new")
    assert not outer.save().created and library.find(tmp_path / "new/inner").history.log() == [inner.first]
    with pytest.raises(AlreadyProtected):
        library.relocate(outer.folder, tmp_path / "new/inner")


@pytest.mark.parametrize(
    "damage",
    [b"", b"{", b"[]", b"\xff\xfe\x00", b'{"format": 1, "folders": [{"path": 3}]}', b"[" * 100_000],
    ids=range(6),
)
def test_damaged_settings_are_rebuilt_from_the_histories(desk, library, warnings, tmp_path, damage):
    write(tmp_path, {"far/a": "a", "former/a": "a", "drive": None})
    far, _ = library.protect(tmp_path / "far", Progress(), keep_in=tmp_path / "drive")
    library.unprotect(library.protect(tmp_path / "former", Progress())[0])
    (places.config_folder() / "settings.json").write_bytes(damage)
    assert set(library.folders()) == {desk.folder, far}
    assert len(warnings) == 1 and "damaged" in warnings[0]
    assert [kept.read_bytes() for kept in places.config_folder().glob("settings.damaged*")] == [damage]


def test_one_missing_history_does_not_hide_the_other_folders(desk, library, tmp_path):
    other = Desk(tmp_path / "other", library, {"a": "a"})
    library.close()
    shutil.rmtree(other.folder.registration.history)
    assert [status_of(folder).health for folder in library.folders()] == ["not-watching", "attention"]
    library.unprotect(other.folder)
    folder, saved = library.protect(other.path, Progress())
    assert saved.created and library.folders() == [desk.folder, folder]


def test_paths_as_people_type_them(desk):
    typed = ["plan.txt", "./sub/", "sub/../plan.txt", ".", str(desk / "sub/deep.txt"), "*"]
    assert list(map(desk.folder.relative_path, typed)) == [
        "plan.txt",
        "sub",
        "plan.txt",
        "",
        "sub/deep.txt",
        "*",
    ]
    for outside in ("..", "../work2", os.path.abspath("/etc/hosts"), ""):
        with pytest.raises(BadInput):
            desk.folder.relative_path(outside)


@posix_only
def test_a_folder_is_found_through_a_link(desk, library, tmp_path):
    (tmp_path / "shortcut").symlink_to(desk.path)
    assert library.find(tmp_path / "shortcut/sub") == desk.folder
    assert desk.folder.relative_path(str(tmp_path / "shortcut/plan.txt")) == "plan.txt"


def test_the_estimate_and_leaving_out_subfolders(tmp_path, library):
    write(tmp_path / "work", {"a": "12345", "big [1]/x/y": "123", "node_modules/z": "1"})
    assert library.estimate(tmp_path / "work", Progress()).parts == {"": (1, 5), "big [1]": (1, 3)}
    folder, saved = library.protect(
        tmp_path / "work", Progress(), skip=(skip_patterns.pattern_for_subfolder("big [1]"),)
    )
    assert listed(folder.history.changes_made_by(saved.snapshot)) == {"a": "added"}


def test_a_history_on_a_disconnected_drive_stays_listed_when_the_settings_are_rebuilt(tmp_path, library):
    write(tmp_path, {"far/a": "a", "drive": None})
    far, saved = library.protect(tmp_path / "far", Progress(), keep_in=tmp_path / "drive")
    library.close()
    (tmp_path / "drive").rename(tmp_path / "unplugged")
    (places.config_folder() / "settings.json").unlink()
    assert library.folders() == [far] and status_of(far).health == "attention"
    assert not (tmp_path / "drive").exists()
    (tmp_path / "unplugged").rename(tmp_path / "drive")
    assert far.history.log() == [saved.snapshot]


def test_looking_at_the_list_while_the_very_first_history_is_made_raises_no_alarm(
    tmp_path, library, warnings, monkeypatch
):
    create, seen = Store.create, []

    def create_and_look(path):
        store = create(path)
        seen.append(library.folders())
        return store

    monkeypatch.setattr(Store, "create", create_and_look)
    Desk(tmp_path / "work", library, {"a": "a"})
    assert (seen, warnings) == ([[]], [])
