import pytest

from tests.support import listed
from timemachine.errors import BadInput, NameTaken, NotFound, StorageFailed, SwitchRefused
from timemachine.history.checkpoints import Line
from timemachine.history.names import delete_branch, name_snapshot, rename_branch
from timemachine.history.restore.requests import FINISH
from timemachine.service.status.status import status_of
from timemachine.system import files


def fail_replacing(monkeypatch, name, error):
    replace = files.replace

    def failing(source, destination, *rest):
        if str(destination).endswith(name):
            raise error
        replace(source, destination, *rest)

    monkeypatch.setattr(files, "replace", failing)


@pytest.fixture
def two_branches(desk):
    """On Main, which differs from the branch "Other" in two files."""
    desk.branch("Other")
    desk.write({"notes.txt": "other", "plan.txt": "other"})
    desk.other = desk.picture()
    desk.switch("Main")
    desk.main = desk.picture()
    return desk


def test_each_branch_keeps_its_own_unsaved_work(desk):
    desk.write({"plan.txt": "main's work"})
    desk.branch("Idea", desk.first)
    assert desk.read("plan.txt") == "one"
    desk.write({"idea.txt": "idea", ".env": "belongs to no branch"})
    assert listed(desk.switch("Main").changes) == {"idea.txt": "removed", "plan.txt": "changed"}
    assert (desk.read("plan.txt"), desk.read(".env")) == ("main's work", "belongs to no branch")
    desk.undo()
    assert (desk.folder.history.current_branch().name, desk.read("idea.txt")) == ("Idea", "idea")


def test_a_branchs_log_runs_through_its_origin(desk):
    later = desk.edit({"plan.txt": "two"})
    desk.branch("Idea", desk.first)
    assert desk.folder.history.log()[1:] == [desk.first] and later in desk.folder.history.log_all()


def test_switching_to_the_present_branch_changes_nothing(desk):
    desk.write({"plan.txt": "unsaved"})
    assert desk.switch("main").changes == [] and desk.read("plan.txt") == "unsaved"


def test_a_switch_that_cannot_replace_a_file_goes_back_and_names_it(two_branches, monkeypatch):
    fail_replacing(monkeypatch, "plan.txt", PermissionError(13, "Permission denied"))
    with pytest.raises(SwitchRefused, match=r"plan\.txt"):
        two_branches.switch("Other")
    assert two_branches.picture() == two_branches.main
    assert (
        two_branches.folder.history.current_branch().name == "Main"
        and not status_of(two_branches.folder).alerts
    )


def test_renaming_and_deleting(two_branches):
    folder = two_branches.folder
    other = folder.history.branch_named("Other")
    kept = name_snapshot(folder.history, folder.history.tip(other).id, "keep me")
    with pytest.raises(NameTaken):
        rename_branch(folder.history, other.id, "main")
    with pytest.raises(BadInput):
        delete_branch(folder.history, folder.history.current_branch().id)
    rename_branch(folder.history, other.id, "Else")
    delete_branch(folder.history, folder.history.branch_named("Else").id)
    assert [branch.name for branch in folder.history.branches()] == ["Main"]
    assert [each for each in folder.history.log_all() if each.branch == other.id] == [kept]
    with pytest.raises(NotFound):
        two_branches.undo()
    assert two_branches.restore(kept).exact


@pytest.fixture
def interrupted(two_branches, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises((KeyboardInterrupt, StorageFailed)):
        fail_replacing(patch, "plan.txt", KeyboardInterrupt())
        two_branches.switch("Other")
    assert (two_branches.read("notes.txt"), two_branches.read("plan.txt")) == ("other", "one")
    assert [alert.kind for alert in status_of(two_branches.folder).alerts] == ["interrupted-restore"]
    two_branches.save()
    return two_branches


def test_an_interrupted_switch_goes_back_with_undo_and_keeps_later_work(interrupted):
    interrupted.write({"later.txt": "later"})
    interrupted.undo()
    assert (
        interrupted.picture().items() > interrupted.main.items() and not status_of(interrupted.folder).alerts
    )


@pytest.mark.parametrize("finish", [lambda desk: desk.perform(FINISH), lambda desk: desk.switch("Other")])
def test_the_half_switched_folder_is_never_what_a_switch_returns_to(interrupted, finish):
    finish(interrupted)
    assert (
        interrupted.picture() == interrupted.other
        and interrupted.folder.history.current_branch().name == "Other"
    )
    interrupted.switch("Main")
    assert interrupted.picture() == interrupted.main


def test_undo_after_a_refused_switch_does_not_lead_to_the_half_switched_folder(two_branches, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(SwitchRefused):
        fail_replacing(patch, "plan.txt", PermissionError(13, "Permission denied"))
        two_branches.switch("Other")
    two_branches.undo()
    assert (two_branches.picture(), two_branches.folder.history.current_branch().name) == (
        two_branches.other,
        "Other",
    )


def test_going_back_stays_on_offer_until_it_is_complete(interrupted, monkeypatch):
    with monkeypatch.context() as patch:
        fail_replacing(patch, "notes.txt", PermissionError(13, "Permission denied"))
        assert not interrupted.undo().verified and interrupted.alerts() == ["interrupted-restore"]
        with pytest.raises(SwitchRefused, match=r"notes\.txt"):
            interrupted.switch("Other")
    assert interrupted.undo().verified and interrupted.picture() == interrupted.main
    assert interrupted.alerts() == []


def test_a_switch_is_not_finished_around_a_file_that_cannot_be_read(interrupted, monkeypatch):
    open_shared = files.open_shared

    def failing(path):
        if str(path).endswith("plan.txt"):
            raise PermissionError(13, "Permission denied")
        return open_shared(path)

    monkeypatch.setattr(files, "open_shared", failing)
    with pytest.raises(SwitchRefused, match=r"plan\.txt"):
        interrupted.perform(FINISH)
    assert interrupted.folder.history.current_branch().name == "Main"


def test_any_other_restore_settles_an_interrupted_one(interrupted):
    assert interrupted.restore(interrupted.first).exact and interrupted.alerts() == []


def test_a_snapshots_child_is_the_next_on_the_line_whichever_branches_it_takes(desk):
    history, start = desk.folder.history, desk.edit({"a.txt": "start"})
    desk.edit({"a.txt": "main"})
    desk.branch("one", start)
    fork = desk.edit({"a.txt": "one"})
    desk.edit({"a.txt": "one, later"})
    desk.branch("two", fork)
    desk.edit({"a.txt": "two"})
    everything = history.every_snapshot()
    for newest in everything:
        children = {each.parent: each for each in history.lineage(newest)}
        assert [Line(history, newest).child_of(each) for each in everything] == [
            children.get(each.id) for each in everything
        ]
