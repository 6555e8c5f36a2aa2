"""A file that was being saved never stops being saved without the user's say or an alert."""

import os
import random
import venv

import pytest

from tests.support import Desk, not_on_fat, posix_only, reasons
from timemachine.model import SkipCause
from timemachine.service.status.status import status_of
from timemachine.store import free_space
from timemachine.store.history_room import HistoryRoom
from timemachine.system.progress import Progress

MB = 1_000_000


@pytest.fixture(params=["hinted", "full"])
def saved_files(request, desk):
    """Saves as the watcher or as a person would, and gives the files that the snapshot has."""

    def save(*hints):
        saved = desk.folder.save_automatically(Progress(), hints, everything=request.param == "full")
        return {path for path, (kind, *_) in desk.copy_of(saved.snapshot).items() if kind != "folder"}

    return save


def not_protected(desk):
    return {skip.path: skip.cause for skip in status_of(desk.folder).not_protected}


@not_on_fat
@pytest.mark.parametrize("place", ["sub", ""])
def test_an_environment_among_the_users_files_is_skipped_part_by_part(desk, saved_files, place):
    """Hazard 38."""
    own = [
        f"{place}/{path}".lstrip("/") for path in ("lib/mine.py", "bin/run.sh", "later.txt", "lib/later.py")
    ]
    desk.write(dict.fromkeys(own[:2], "mine"))
    before = saved_files(place)
    venv.create(desk / place, symlinks=os.name == "posix")
    (next((desk / place).rglob("site-packages")) / "fetched.py").write_text("theirs")
    assert saved_files(place) - {f"{place}/.gitignore".lstrip("/")} == before
    desk.write(dict.fromkeys(own, "edited"))
    (next((desk / place).rglob("site-packages")) / "more.py").write_text("theirs")
    assert saved_files(*own) - {f"{place}/.gitignore".lstrip("/")} == before | set(own)
    assert not desk.unsaved() and not not_protected(desk)


def test_a_file_put_into_an_environment_is_saved(desk, saved_files):
    desk.write({"env/pyvenv.cfg": "", "env/lib/python3.11/site-packages/a.py": ""})
    before = saved_files("env")
    desk.write({"env/notes.txt": "mine"})
    assert saved_files("env/notes.txt") == before | {"env/notes.txt"}


def test_a_cache_marker_skips_a_new_folder_but_not_one_that_is_being_saved(desk, saved_files):
    before = saved_files()
    desk.write({"sub/CACHEDIR.TAG": "", "cache/CACHEDIR.TAG": "", "cache/a": ""})
    assert saved_files("sub/CACHEDIR.TAG", "cache") == before
    desk.write({"sub/later.txt": "mine"})
    assert saved_files("sub/later.txt") == before | {"sub/later.txt"}


def test_turning_the_rule_on_is_the_users_say(desk):
    desk.configure(skip_dependencies=False)
    desk.edit({"env/pyvenv.cfg": "", "env/lib/a.py": ""})
    desk.configure(skip_dependencies=True)
    assert reasons(desk.save().skipped) == {"env": "dependencies"}


@pytest.mark.parametrize(("old", "new"), [("plan.txt", "plan.tmp"), ("sub", "node_modules")])
def test_a_rename_to_a_skipped_name_is_told_until_the_user_decides(desk, saved_files, old, new):
    (desk / old).rename(desk / new)
    desk.write({"other.tmp": "never saved"})
    saved_files(old, new, "other.tmp")
    desk.edit({"notes.txt": "later"})
    assert not_protected(desk) == {new: SkipCause.WAS_SAVED}
    desk.configure(skip=(new,))
    desk.save()
    assert not not_protected(desk)


@pytest.mark.parametrize(
    ("skip", "include"),
    [
        ("Videos/", "Videos/Wedding/"),
        ("/videos", "/videos/wedding"),
        ("Videos/", "Wedding/"),
        ("Videos/", "Videos/**/kiss.mp4"),
        ("Videos/", "*/Wedding/*.mp4"),
    ],
)
def test_an_include_reaches_into_a_skipped_folder(desk, saved_files, skip, include):
    """Hazard 48."""
    desk.configure(skip=(skip,), include=(include,))
    before, state = saved_files(), desk.first.state
    desk.write({"Videos/cat.mp4": "", "Videos/Trip/sea.mp4": ""})
    assert saved_files("Videos") == before and desk.folder.history.tip().state == state
    desk.write({"Videos/Wedding/kiss.mp4": "one"})
    assert saved_files("Videos/Wedding") == before | {"Videos/Wedding/kiss.mp4"}
    desk.write({"Videos/Wedding/kiss.mp4": "three", "Videos/dog.mp4": ""})
    assert saved_files("Videos/Wedding/kiss.mp4", "Videos/dog.mp4") == before | {"Videos/Wedding/kiss.mp4"}
    assert not desk.unsaved()


def test_only_an_include_that_names_it_reaches_into_what_a_default_skips(desk, saved_files):
    desk.configure(include=("*.md", "node_modules/mine/"))
    before = saved_files()
    desk.write({"node_modules/mine/a.js": "", "node_modules/theirs/a.js": "", ".git/README.md": ""})
    assert saved_files("node_modules", ".git") == before | {"node_modules/mine/a.js"}


def test_a_pattern_matches_any_case_but_drops_nothing_that_way(desk, saved_files):
    """Hazard 48."""
    desk.edit({"OLD.MOV": "one", "Clips/a": "", "old.mov2": ""})
    before = saved_files()
    desk.configure(skip=("*.mov", "clips/", "*.mov2", "cafe\u0301*"))
    desk.write({"A.MOV": "", "OLD.MOV": "three", "CAF\u00c9.txt": ""})
    assert saved_files("A.MOV", "OLD.MOV") == before - {"old.mov2"}
    desk.write({"Clips/a": "edited"})
    saved_files("Clips/a")
    assert not desk.unsaved()


@pytest.fixture
def small_disk(desk, monkeypatch):
    """The history's disk has 12 MB free at first."""

    def used():
        return sum(each.stat().st_size for each in (desk.folder.registration.history / "packs").iterdir())

    desk.capacity = used() + 12 * MB
    monkeypatch.setattr(free_space, "free_and_total", lambda place: (desk.capacity - used(), 50 * MB))
    return used


def test_a_file_too_large_for_the_disk_blocks_no_other_and_leaves_nothing(desk, small_disk, monkeypatch):
    """Hazard 43."""
    desk.write({"film": random.Random(1).randbytes(14 * MB), "plan.txt": "two", "zeros": bytes(20 * MB)})
    assert {"plan.txt", "zeros"} <= desk.copy_of(desk.save().snapshot).keys()
    assert not_protected(desk) == {"film": SkipCause.NO_ROOM} and small_disk() < MB
    with monkeypatch.context() as patch:
        (desk / "zeros").unlink()
        patch.setattr(HistoryRoom, "fits", lambda *arguments: pytest.fail("it was read again"))
        desk.folder.save_automatically(Progress(), ["film"], everything=False)
        desk.save()
    request = desk.request(desk.first)
    desk.perform(request, desk.preview(request))
    assert desk.read("plan.txt") == "one" and (desk / "film").exists()
    desk.capacity += 20 * MB
    assert not desk.save().skipped


def test_a_small_edit_to_a_large_file_needs_little_room(desk, small_disk):
    start = random.Random(1).randbytes(6 * MB)
    desk.edit({"mailbox": start})
    assert desk.copy_of(desk.edit({"mailbox": start + b"more"})) == desk.picture()


@posix_only
def test_a_link_to_somewhere_else_is_listed_until_that_is_protected(desk, library, tmp_path):
    """Hazard 47."""
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "elsewhere/letter.docx").write_text("")
    links = {"Scans": tmp_path / "elsewhere", "sub/letter.docx": "../../elsewhere/letter.docx"}
    for name, target in (links | {"inside": "sub", "whole": desk / "sub", "broken": "../nothing"}).items():
        (desk / name).symlink_to(target)
    assert desk.save().skipped == [] and not_protected(desk) == dict.fromkeys(links, SkipCause.LINK)
    (desk / "Scans").unlink()
    assert desk.restore(desk.folder.history.tip()).verified and (desk / "Scans").is_symlink()
    Desk(tmp_path / "elsewhere", library, {})
    assert not not_protected(desk)
