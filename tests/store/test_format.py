"""The format is a promise: histories that were written in it keep opening, and docs/format.md is enough to read one."""

import json
import shutil
from types import SimpleNamespace

import pytest

from tests.second_copy.support import desk_of, recover
from tests.store.old_history import FIXTURES, summary, tell_story
from tests.store.plain_reader import PlainReader, entry_of
from tests.support import posix_only
from timemachine.cleanup import clean_up
from timemachine.history.alarms import unanswered
from timemachine.service.registry import FolderRegistration
from timemachine.store.store import FORMAT
from timemachine.system.progress import Progress


@pytest.fixture(params=range(1, FORMAT + 1), ids="format {}".format)
def old(request, tmp_path):
    shutil.unpack_archive(FIXTURES / f"format-{request.param}.zip", tmp_path / "old")
    (history,) = (tmp_path / "old/history").iterdir()
    expected = json.loads((tmp_path / "old/expected.json").read_text())
    return SimpleNamespace(history=history, drive=tmp_path / "old/drive", **expected)


def opened(old, library, place):
    place.mkdir()
    folder = library.enlist(FolderRegistration(place, old.history, protected=True))
    library.relocate(folder, place)
    return desk_of(library, folder)


def timeline_of(desk):
    return [[each.id, each.kind, each.name, each.state] for each in desk.folder.history.log_all()]


def checkpoints_read_plainly(directory):
    reader = PlainReader(directory)
    pictures = {
        each.get("name"): reader.picture(entry_of(each["root"])) for each in reader.records("snapshot")
    }
    return {name: summary(picture) for name, picture in pictures.items() if name}


@pytest.mark.parametrize("with_index", [True, False])
def test_an_old_history_opens_as_it_was(old, library, tmp_path, with_index):
    if not with_index:
        (old.history / "index.sqlite").unlink()
    desk = opened(old, library, tmp_path / "work")
    assert timeline_of(desk) == old.timeline and desk.check().ok
    assert [branch.name for branch in desk.folder.history.branches()] == ["Main", "Shorter"]
    assert (desk.folder.history.settings().skip, desk.folder.history.settings().keep) == (("*.bak",), 30)
    assert [
        alarm.removed
        for alarm in unanswered(
            desk.folder.history,
        )
    ] == [60]


@posix_only
def test_an_old_history_restores_and_carries_on(old, library, tmp_path):
    desk = opened(old, library, tmp_path / "work")
    for name, wanted in old.checkpoints.items():
        assert desk.restore(desk.folder.history.resolve(name)).exact and summary(desk.picture()) == wanted
    clean_up.clean_up(desk.folder.history, Progress())
    assert desk.switch("Shorter").verified and summary(desk.picture()) == old.checkpoints["shorter"]
    assert desk.check().ok


@posix_only
def test_an_old_second_copy_recovers_its_folder(old, library, tmp_path):
    done = recover(library, old.drive, tmp_path / "recovered")
    desk = desk_of(library, done.folder)
    assert done.verified and done.problems == [] and summary(desk.picture()) == old.checkpoints["first draft"]
    assert timeline_of(desk)[-len(old.timeline) :] == old.timeline


def test_the_description_is_enough_to_read_an_old_history_and_its_second_copy(old):
    (copy,) = old.drive.glob("*/*")
    assert checkpoints_read_plainly(old.history) == checkpoints_read_plainly(copy) == old.checkpoints
    reader = PlainReader(old.history)
    in_order = sorted(reader.records("snapshot"), key=lambda each: -each["sequence"])
    assert [each["id"] for each in in_order] == [each[0] for each in old.timeline]
    kinds = {"branch", "head", "place", "settings", "alarm", "open-runs", "removal", "retirement"}
    assert all(map(reader.records, kinds)) and any(kind == 1 for _id, kind in reader.objects)


@posix_only
def test_the_description_is_enough_to_read_what_is_written_today(library, tmp_path):
    desk, held = tell_story(tmp_path / "work", library)
    wanted = {name: summary(picture) for name, picture in held.items()}
    assert checkpoints_read_plainly(desk.folder.registration.history) == wanted
