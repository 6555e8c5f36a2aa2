"""Clean-up under a size limit or on a full disk never trades recent work for room."""

import json
import os
import tempfile
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.cleanup.support import MB, clean, diary_at, held, ids, let_days_pass, noise
from timemachine.cleanup import early_removal, retention
from timemachine.cleanup.space import space_of
from timemachine.cli.main import run
from timemachine.folder import stable_read
from timemachine.model import UntouchedReason
from timemachine.service.describe import story_of
from timemachine.service.status.status import status_of
from timemachine.store import free_space

DRAFTS = {f"draft {number}".encode() for number in range(13)}


@pytest.fixture
def thesis(desk):
    for draft in sorted(DRAFTS):
        desk.edit({"thesis.txt": draft})
    clean(desk)
    return desk


def test_a_disk_that_another_program_filled_costs_no_version_of_a_small_file(thesis, monkeypatch):
    """Hazard 29."""
    monkeypatch.setattr(free_space, "free_and_total", lambda place: (490 * MB, 10**12))
    thesis.edit({"photo.jpg": noise(1, 2 * MB)})
    assert space_of(thesis.folder.history).calls_for_cleanup
    assert clean(thesis).removed == [] and held(thesis, "thesis.txt") == DRAFTS
    assert thesis.alerts() == ["low-space"] and status_of(thesis.folder).removed_early is None


def test_a_deleted_video_over_the_limit_is_named_and_costs_no_draft(thesis):
    """Hazard 30."""
    thesis.configure(max_history_mb=4)
    thesis.edit({"video.mov": noise(1, 5 * MB)})
    (thesis / "video.mov").unlink()
    later = {f"later {number}".encode() for number in range(3)}
    for draft in later:
        thesis.edit({"thesis.txt": draft})
        clean(thesis)
    assert held(thesis, "thesis.txt") == DRAFTS | later and len(held(thesis, "video.mov")) == 1
    (alert,) = status_of(thesis.folder).alerts
    assert alert.kind == "over-limit" and "video.mov (5" in alert.message


def test_the_catalogue_counts_against_no_limit_and_goes_first_on_a_full_disk(thesis, monkeypatch):
    """Hazard 31."""
    catalogue = thesis.folder.registration.history / free_space.CATALOGUE_FILE
    catalogue.write_bytes(bytes(3 * MB))
    thesis.configure(max_history_mb=2)
    before = ids(thesis)
    assert not space_of(thesis.folder.history).is_over_limit
    assert clean(thesis).removed == [] and catalogue.exists()
    monkeypatch.setattr(free_space, "free_and_total", lambda place: (490 * MB, 10**12))
    assert clean(thesis).freed_bytes >= 3 * MB and not catalogue.exists() and ids(thesis) == before


@pytest.fixture
def thinned(desk):
    """A desk whose snapshot `desk.early` has lost its film and kept its text."""
    desk.early, *_later = (desk.edit({"film": noise(n, 2 * MB), "plan.txt": str(n)}) for n in range(4))
    desk.configure(max_history_mb=6)
    clean(desk)
    desk.early = desk.folder.history.resolve(desk.early.id)
    return desk


def test_a_large_version_goes_and_the_small_files_of_its_snapshot_stay(thinned):
    assert held(thinned, "film") == {noise(n, 2 * MB) for n in (2, 3)}
    assert held(thinned, "plan.txt") == {b"one", b"0", b"1", b"2", b"3"}
    assert space_of(thinned.folder.history).used <= 6 * MB and thinned.alerts() == [] and thinned.check().ok
    thinned.lose_index()
    assert "Lacks film" in story_of(thinned.folder.history, thinned.early, str).lacks


def test_restoring_such_a_snapshot_leaves_todays_file_and_says_so(thinned):
    outcome = thinned.restore(thinned.early)
    assert [(each.path, each.reason) for each in outcome.left] == [("film", UntouchedReason.CLEANED_UP)]
    assert not outcome.verified and thinned.read("plan.txt") == "0"
    assert (thinned / "film").read_bytes() == noise(3, 2 * MB)


def test_the_command_line_says_what_a_snapshot_lacks(thinned, capsys):
    def command(*arguments):
        code = run(["-C", str(thinned.path), *arguments], None)
        return code, "".join(capsys.readouterr())

    listed = json.loads(command("--json", "log")[1])["snapshots"]
    assert [each.get("lacks") for each in listed] == [None, None, ["film"], ["film"], None]
    code, said = command("diff", thinned.early.id, "--path", "film")
    assert code and "Clean-up removed that version of film" in said
    assert "It removed 2 earlier versions of film." in command("status")[1]


def test_what_went_early_is_told_until_it_is_dismissed(thinned):
    thinned.restore(thinned.first)
    thinned.lose_index()
    assert status_of(thinned.folder).removed_early.versions == 2
    early_removal.dismiss(thinned.folder.history)
    assert status_of(thinned.folder).removed_early is None


def test_old_snapshots_go_only_if_that_reaches_the_limit(diary):
    for day in range(12):
        diary.at(day, 9)
        diary.edit({"log.bin": noise(day, 400_000)})
    let_days_pass(diary, 12, 9)
    diary.edit({"video.mov": noise(99, 3 * MB)})
    diary.configure(max_history_mb=3)
    assert clean(diary).removed == [] and diary.alerts() == ["over-limit"]
    diary.configure(max_history_mb=6)
    assert clean(diary).removed and diary.alerts() == []
    assert {noise(day, 400_000) for day in (10, 11)} <= held(diary, "log.bin")


_LARGE = 100_000
_STEPS = st.one_of(
    st.tuples(st.just("write"), st.sampled_from(["a.txt", "b.txt", "film", "scan"])),
    st.tuples(st.just("write"), st.sampled_from(["a.txt", "film"])),
    st.tuples(st.just("delete"), st.sampled_from(["a.txt", "film", "scan"])),
    st.tuples(st.just("days"), st.sampled_from([1, 8])),
    st.tuples(st.just("limit"), st.sampled_from([0, 1])),
    st.tuples(st.just("disk"), st.sampled_from([30 * MB, 400 * MB])),
    st.tuples(st.sampled_from(["checkpoint", "clean"]), st.none()),
)


class _Model:
    """What the rules spare, worked out with none of the product's code."""

    def __init__(self):
        self.day = 0
        self.current = {}
        self.ended = {}  # by path, oldest first: the bytes, and the day on which they were replaced
        self.checkpoints = {}

    def change(self, path, data):
        if path in self.current:
            self.ended.setdefault(path, []).append((self.current.pop(path), self.day))
        if data is not None:
            self.current[path] = data

    def spared(self, path):
        ended = self.ended.get(path, [])
        kept = {data for data, day in ended if len(data) < _LARGE and self.day - day <= 7}
        if path in self.current:
            return kept | {self.current[path]} | {data for data, day in ended[-1:] if self.day - day <= 30}
        return kept | {data for data, _day in ended[-1:]}


@settings(max_examples=20)
@given(st.lists(_STEPS, min_size=12, max_size=30))
def test_no_sequence_of_edits_limits_and_full_disks_removes_what_the_rules_spare(steps):
    free = [400 * MB]
    with (
        tempfile.TemporaryDirectory() as scratch,
        mock.patch.dict(os.environ, TIMEMACHINE_HOME=scratch + "/app"),
        mock.patch.object(stable_read, "_FINE_TICK", 0),
        mock.patch.multiple(retention, _LEAST_LARGE=_LARGE, _MOST_LARGE=_LARGE),
        mock.patch.object(free_space, "free_and_total", lambda place: (free[0], 500 * MB)),
    ):
        desk, model = diary_at(Path(scratch, "work")), _Model()
        desk.configure(keep=1, max_history_mb=1)
        for number, (step, value) in enumerate([*steps, ("clean", None)]):
            if step == "write":
                model.change(value, noise(number, 500 if value.endswith(".txt") else 4 * _LARGE))
                desk.edit({value: model.current[value]})
            elif step == "delete" and value in model.current:
                model.change(value, None)
                (desk / value).unlink()
                desk.save()
            elif step == "days":
                let_days_pass(desk, model.day + 1, value)
                model.day += value
            elif step == "limit":
                desk.configure(max_history_mb=value)
            elif step == "disk":
                free[0] = value
            elif step == "checkpoint":
                model.checkpoints[desk.save(str(number)).snapshot.id] = desk.picture()
            elif step == "clean":
                clean(desk)
                assert all(model.spared(path) <= held(desk, path) for path in {*model.current, *model.ended})
        history = desk.folder.history
        assert all(desk.copy_of(history.resolve(each)) == was for each, was in model.checkpoints.items())
        assert desk.check().ok
        desk.library.close()
