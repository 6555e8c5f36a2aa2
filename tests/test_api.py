import inspect
import subprocess
import sys

import pytest

import timemachine
from tests.agents.stand_in import CHANGES, changes_of_runs, kinds, make_changes, project
from timemachine.system import places
from timemachine.system.locks import is_locked

__all__ = ["project"]


@pytest.fixture
def folder(project):
    with timemachine.open_folder(project / "src") as folder:
        yield folder


def listed(changes):
    return {each.path: each.change for each in changes}


def test_the_names_that_are_kept_for_good():
    names = ["Change", "Folder", "Restored", "Snapshot", "TimeMachineError", "open_folder", "protect"]
    assert [getattr(timemachine, name).__name__ for name in timemachine.__all__] == names
    assert {name for name, _member in inspect.getmembers(timemachine.Folder) if name[0] != "_"} == {
        *("path", "snapshot", "snapshots", "diff", "restore", "undo", "branch", "switch"),
        *("guard", "on_snapshot", "on_restore", "close"),
    }


def test_it_loads_lazily_and_never_loads_qt():
    code = "import sys, timemachine as t; assert 'timemachine.api' not in sys.modules; t.Folder; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], check=True, capture_output=True).stdout
    assert b"timemachine.service" in loaded and b"PySide6" not in loaded


def test_saving_comparing_restoring_undoing_and_branching(project, folder):
    original, first = project.picture(), folder.snapshot()
    make_changes(project)
    assert listed(folder.diff()) == CHANGES
    second = folder.snapshot("second")
    assert (folder.snapshots(), listed(folder.diff(first, "second"))) == ([second, first], CHANGES)
    assert listed(folder.restore(first, project / "notes.txt").changes) == {"notes.txt": "added"}
    assert folder.undo().verified and folder.diff(second) == []
    folder.branch("idea", first.id[:8])
    assert (project.picture(), folder.snapshot().branch) == (original, "idea")
    folder.switch("Main")
    project.write({"new.txt": "edited"})
    assert folder.undo(second).left == {"new.txt": "edited-since"}


def test_errors_have_a_kind(folder, tmp_path):
    for kind, mistake in (
        ("not-protected", lambda: timemachine.open_folder(tmp_path)),
        ("bad-input", lambda: timemachine.protect("")),
        ("bad-input", lambda: timemachine.protect(tmp_path / "nowhere")),
        ("not-found", lambda: folder.restore("nothing")),
        ("bad-input", lambda: folder.restore("latest", "../outside")),
    ):
        with pytest.raises(timemachine.TimeMachineError) as raised:
            mistake()
        assert raised.value.kind == kind


@pytest.mark.parametrize(
    ("rollback", "error", "is_rolled_back"),
    [
        (True, KeyError(), True),
        (True, KeyboardInterrupt(), True),
        (True, SystemExit(0), False),
        (False, KeyError(), False),
    ],
)
def test_a_guard_rolls_back_only_when_asked_and_lets_the_exception_through(
    rollback, error, is_rolled_back, project, folder
):
    project.write({"plan.txt": "unsaved"})
    original = project.picture()
    with pytest.raises(type(error)), folder.guard(rollback=rollback):
        make_changes(project)
        raise error
    assert (project.picture() == original, changes_of_runs(project)) == (is_rolled_back, [CHANGES])


def test_a_guard_decorates_and_nests(project, folder):
    @folder.guard("outer", rollback=True)
    def write(depth):
        project.write({f"{depth}.txt": "x"})
        if depth == 2:
            raise KeyError
        with pytest.raises(KeyError):
            write(2)
        return "result"

    assert (write(1), write.__name__) == ("result", "write")
    assert changes_of_runs(project) == [{"2.txt": "added"}, {"1.txt": "added"}]
    assert not (project / "2.txt").exists()


def test_a_guard_refuses_what_it_could_not_protect(project, folder):
    async def later():
        pass

    for mistake in (lambda: folder.guard()(later), lambda: folder.guard(later)):
        with pytest.raises(TypeError):
            mistake()
    with pytest.raises(KeyError) as raised, folder.guard(rollback=True):
        project.path.rename(project.path.with_name("away"))
        raise KeyError
    assert "changes are still there" in raised.value.__notes__[0]
    with pytest.raises(timemachine.TimeMachineError), folder.guard():
        pytest.fail("the step ran with no snapshot")


def test_subscribers_run_with_the_lock_released_and_a_failing_one_harms_nothing(project, folder, desk):
    heard = []

    def listen(news):
        heard.append((news, is_locked(project.folder.registration.history / "write.lock")))

    stops = [folder.on_snapshot(lambda news: 1 / 0), folder.on_snapshot(listen), folder.on_restore(listen)]
    make_changes(project)
    desk.edit({"another folder": "x"})
    saved, _unchanged, restored = folder.snapshot(), folder.snapshot(), folder.restore(project.first.id)
    assert heard == [(saved, False), (restored, False)]
    assert "ZeroDivisionError" in places.log_file().read_text()
    for stop in stops:
        stop()
    folder.undo()
    assert (len(heard), kinds(project)[-1]) == (2, "restore")
