"""What must hold when the app starts again after any fault."""

import re
from dataclasses import dataclass

from tests.faults.scenarios import Trial, standing
from timemachine.cleanup import clean_up
from timemachine.history.restore import requests
from timemachine.history.restore.requests import FINISH
from timemachine.model import Outcome, Saved
from timemachine.system.progress import Progress

_TEMPORARY = re.compile(r"(.*/)?\.tm-.*\.tmp")


@dataclass
class Expectations:
    trial: Trial
    saved: dict  # the picture of each snapshot that was acknowledged beforehand
    start: tuple  # the folder's picture and branch, like the next three
    end: tuple  # when nothing fails
    old: tuple
    new: tuple
    saved_at_end: dict | None = None  # if the operation removes something


def pictures_of(desk):
    return {each.id: desk.copy_of(each) for each in desk.folder.history.log_all()}


def judge(desk, expected, answer, go_back):
    """`answer` is what the operation returned, if it got that far."""
    _each_file_is_wholly_old_or_wholly_new(desk, expected)
    expected.trial.afterwards(desk, answer)
    if expected.trial.is_repair and not (answer and answer.ok):
        expected.trial.operation(desk)
    _the_answer_was_true(desk, expected, answer)
    _the_app_carries_on(desk, expected, answer, go_back)
    assert desk.check().problems == []
    if expected.trial.forgets:
        _removal_is_all_or_nothing_and_gets_finished(desk, expected, answer)
    else:
        _acknowledged_snapshots_restore(desk, expected)
    if expected.trial.is_repeated:
        expected.trial.operation(desk)
        _acknowledged_snapshots_restore(desk, expected)
    assert [path for path in desk.path.parent.rglob("*") if path.suffix in (".tmp", ".unfinished")] == []


def _each_file_is_wholly_old_or_wholly_new(desk, expected):
    now, old, new = desk.picture(), expected.old[0], expected.new[0]
    for path in now.keys() | old.keys():
        if path in now:
            assert _TEMPORARY.fullmatch(path) or now[path] in (old.get(path), new.get(path)), path
        else:
            assert path not in new or new[path][0] != old[path][0], f"{path} is gone"


def _the_answer_was_true(desk, expected, answer):
    if isinstance(answer, Saved) and not answer.skipped:
        assert desk.copy_of(desk.folder.history.resolve(answer.snapshot.id)) == desk.picture()
    if isinstance(answer, Outcome):
        assert {answer.safety, answer.result} <= set(desk.folder.history.log_all())
        if answer.verified:
            assert standing(desk) == expected.end and "interrupted-restore" not in desk.alerts()


def _the_app_carries_on(desk, expected, answer, go_back):
    desk.save()  # as the watcher does, before anyone has answered the question
    if "interrupted-restore" in desk.alerts():
        assert (desk.undo() if go_back else desk.perform(FINISH)).verified
        assert standing(desk) == (expected.old if go_back else expected.new)
    elif isinstance(answer, Outcome) and not answer.verified:
        assert desk.undo().verified and standing(desk) == expected.old
    else:
        assert standing(desk) in (expected.old, expected.new), "half-changed, and not noticed"
    if standing(desk) != expected.old:  # the work that was never saved by hand is not lost
        assert _is_one_step_away(desk, expected.old)


def _is_one_step_away(desk, wanted):
    request = requests.undo(
        desk.folder.history,
    )
    if request.to_branch:
        return (
            request.to_branch.name == wanted[1]
            and desk.copy_of(desk.folder.history.tip(request.to_branch)) == wanted[0]
        )
    return desk.perform(request).verified and standing(desk) == wanted


def _removal_is_all_or_nothing_and_gets_finished(desk, expected, answer):
    found = pictures_of(desk)
    assert found == expected.saved_at_end or (found == expected.saved and not answer)
    if found == expected.saved:
        expected.trial.operation(desk)
    clean_up.clean_up(desk.folder.history, Progress())
    assert desk.holders_of(expected.trial.forgets) == []
    desk.lose_index()
    assert pictures_of(desk) == expected.saved_at_end


def _acknowledged_snapshots_restore(desk, expected):
    copies = {}
    for snapshot_id, wanted in expected.saved.items():
        snapshot = desk.folder.history.resolve(snapshot_id)
        if snapshot.root.ref not in copies:
            copies[snapshot.root.ref] = desk.copy_of(snapshot)
        assert copies[snapshot.root.ref] == wanted
