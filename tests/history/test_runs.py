"""What runs leave in a history, and how the rest of the app treats it."""

import os
import random
import time
from contextlib import suppress

import pytest

from tests.agents.stand_in import CHANGES, changes_of_runs, kinds, make_changes, project, undo_run
from tests.support import listed, reasons
from timemachine.cleanup import forget, retention, thinning
from timemachine.errors import NotFound, NothingToUndo
from timemachine.history.names import name_snapshot
from timemachine.history.restore import requests
from timemachine.search import file_events, queries
from timemachine.service import runs
from timemachine.system.progress import Progress

__all__ = ["project"]


def begin(desk, owner="one"):
    return runs.begin(desk.folder, "agent", owner, Progress())


def end(desk, owner="one"):
    return runs.end(desk.folder, owner, Progress())


def watcher_saves(desk):
    return desk.folder.save_automatically(Progress(), (), everything=True).snapshot


def test_automatic_saves_in_the_middle_belong_to_the_run_and_later_work_is_kept(project):
    begin(project)
    project.write({"src/app.js": "half", "scratch": "gone again"})
    middle = watcher_saves(project)
    (project / "scratch").unlink()
    make_changes(project)
    watcher_saves(project)
    after = end(project)
    assert changes_of_runs(project) == [CHANGES]
    assert runs.undo_request(project.folder, middle, Progress()) == requests.undo(
        project.folder.history, after
    )
    project.write({"plan.txt": "later", "new.txt": "edited again"})
    later = project.picture()
    outcome = undo_run(project)
    assert listed(outcome.changes) == {"src/app.js": "changed", "notes.txt": "added"}
    assert (reasons(outcome.left), project.read("plan.txt")) == ({"new.txt": "edited-since"}, "later")
    project.undo()
    assert project.picture() == later


def test_with_no_run_there_is_nothing_to_undo(project):
    with pytest.raises(NothingToUndo):
        undo_run(project)
    begin(project)
    make_changes(project)
    end(project)
    for outside in (project.first, project.edit({"later.txt": "x"})):
        with pytest.raises(NotFound):
            undo_run(project, outside)


@pytest.mark.parametrize("use", ["save", "name", "restore", "branch"])
def test_the_start_of_a_run_that_changed_nothing_stays_if_anything_refers_to_it(use, project):
    before = begin(project)
    {
        "save": lambda: project.save(),
        "name": lambda: name_snapshot(project.folder.history, before.id, "mine"),
        "restore": lambda: project.restore(before),
        "branch": lambda: project.branch("other", before),
    }[use]()
    assert end(project) is None
    assert project.folder.history.snapshot(before.id).run is None
    assert project.check().ok


def test_a_run_that_puts_all_back_leaves_the_watchers_saves_in_line(project, monkeypatch):
    begin(project)
    project.write({"plan.txt": "for a while"})
    middle = watcher_saves(project)
    assert len(queries.history_of(project.folder.history, "plan.txt", Progress(), every_branch=False)) == 2
    monkeypatch.setattr(
        file_events, "drop_unused", pytest.fail
    )  # file histories must not be made anew for this
    project.write({"plan.txt": "my plan\n"})
    end(project)
    assert project.folder.history.snapshot(middle.id).parent == project.first.id
    watcher_saves(project)
    assert len(queries.history_of(project.folder.history, "plan.txt", Progress(), every_branch=False)) == 3
    assert (kinds(project), project.check().ok) == (["manual", "auto", "auto"], True)


def test_a_switch_of_branch_is_not_the_runs_work(project):
    project.branch("other")
    project.edit({"only there.txt": "x"})
    project.switch("Main")
    begin(project)
    make_changes(project)
    project.switch("other")
    assert listed(project.folder.history.changes_made_by(end(project))) == CHANGES
    project.switch("Main")
    assert len(undo_run(project).changes) == 3


def test_a_run_that_deletes_everything_raises_the_alarm_and_its_undo_ends_it(project):
    project.edit({f"{number}.txt": str(number) for number in range(20)})
    begin(project)
    for file in project.path.glob("*.txt"):
        file.unlink()
    end(project)
    assert project.alerts() == ["mass-change"]
    undo_run(project)
    assert project.alerts() == []


def test_an_open_run_outlives_the_index(project):
    begin(project)
    make_changes(project)
    project.lose_index()
    end(project)
    assert changes_of_runs(project) == [CHANGES]


def test_clean_up_keeps_a_run_as_it_does_a_safety_snapshot_and_not_for_good(project, monkeypatch):
    def days_pass(count):
        for _ in range(count):
            now[0] += 24 * 3600 * 10**9
            project.edit({"diary.txt": str(now[0])})
        hard = thinning.Pressure(1, over_limit=1)
        history = project.folder.history
        thinning.thin(history, thinning.plan_thinning(history, 1, hard, Progress()), Progress())

    now = [time.time_ns()]
    monkeypatch.setattr(project.folder.history, "clock", lambda: now[0])
    monkeypatch.setattr(retention, "SAFETY_DAYS", 3)
    monkeypatch.setattr(retention, "EVERYTHING_DAYS", 1)
    monkeypatch.setattr(retention, "PREVIOUS_VERSION_DAYS", 1)
    begin(project)
    project.write({"plan.txt": "by the run"})
    end(project)
    still_open = begin(project, "two")
    days_pass(2)
    assert changes_of_runs(project) == [{"plan.txt": "changed"}]
    days_pass(2)
    assert [each.id for each in project.folder.history.log() if each.run] == [still_open.id]


def test_with_no_watcher_the_end_of_a_run_keeps_the_history_within_its_limit(project):
    for _ in range(4):
        project.edit({"large": os.urandom(1_000_000)})
    project.configure(max_history_mb=3)
    begin(project)
    make_changes(project)
    end(project)
    assert project.folder.history.store.stored_bytes() < 3_000_000
    assert len(undo_run(project).changes) == 3


@pytest.mark.parametrize("has_ended", [True, False])
def test_without_its_start_a_run_is_no_run(has_ended, project):
    project.write({"plan.txt": "mine"})
    before = begin(project)
    make_changes(project)
    end(project) if has_ended else watcher_saves(project)
    forget.forget_snapshot(project.folder.history, before, Progress())
    end(project)
    assert (kinds(project), project.folder.history.open_runs()) == (["manual", "auto"], ())
    with pytest.raises(NothingToUndo):
        undo_run(project)


def test_a_run_that_is_presumed_over_is_over_a_day_later(project, monkeypatch):
    idle = begin(project, "silent")
    begin(project), end(project)
    assert [each.run for each in project.folder.history.open_runs()] == [idle.run]
    monkeypatch.setattr(project.folder.history, "clock", lambda: idle.time + 25 * 3600 * 10**9)
    begin(project), end(project)
    assert (project.folder.history.open_runs(), project.folder.history.every_snapshot()) == (
        (),
        [project.first],
    )


@pytest.mark.parametrize("seed", range(2))
def test_in_any_order_of_events_nothing_saved_is_lost_and_the_history_stays_whole(seed, project):
    def versions():
        found = queries.history_of(project.folder.history, "plan.txt", Progress(), every_branch=True)
        return [(each.snapshot.id, each.kind) for each in found]

    def undo():
        with suppress(NothingToUndo):
            assert undo_run(project).verified

    chance, folder, reported, states = random.Random(seed), project.folder, set(), set()
    steps = [
        lambda: begin(project, chance.choice("abc")),
        lambda: runs.resume(folder, chance.choice("abc"), Progress()),
        lambda: runs.end(folder, chance.choice("abc"), Progress(), reported=chance.random() < 0.5),
        lambda: project.write({"plan.txt": chance.choice("xyz")}),
        lambda: watcher_saves(project),
        lambda: reported.add(project.save().snapshot.id),
        lambda: project.branch(str(chance.random()), chance.choice(folder.history.log())),
        undo,
        versions,
    ]
    for step in chance.choices(steps, [5, 2, 4, 5, 2, 1, 0.5, 1, 2], k=40):
        step()
        stored = {each.id: each for each in folder.history.every_snapshot()}
        needed = {each.parent for each in stored.values()} | {
            each.run.id for each in stored.values() if each.run
        }
        needed |= {each.operation.source for each in stored.values() if each.operation}
        assert (needed | reported) - {None} <= stored.keys()
        assert states <= (states := {each.state for each in stored.values()})
    for owner in "abc":
        end(project, owner)
    marks = [each.run for each in folder.history.every_snapshot() if each.run]
    assert all(marks.count(run) == 2 for run in marks)
    kept_up = versions()
    queries.rebuild(folder.history)
    assert (versions(), project.check().ok) == (kept_up, True)
