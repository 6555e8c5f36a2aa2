import shutil

import pytest

from tests.support import Desk
from timemachine.errors import BadInput
from timemachine.folder.apply import PlanApplier
from timemachine.history import alarms
from timemachine.model import Alarm
from timemachine.service.library import Library
from timemachine.service.status.status import status_of
from timemachine.system.clock import SECOND

NAMES = [f"docs/{number}.txt" for number in range(40)]


class Clock:
    now = 1_800_000_000 * SECOND

    def __call__(self):
        return self.now

    def skip(self, minutes):
        self.now += minutes * 60 * SECOND


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def full(tmp_path, clock):
    library = Library(pytest.fail, clock)
    yield Desk(tmp_path / "full", library, {name: name for name in NAMES} | {"plan.txt": "one"})
    library.close()


def delete(desk, names):
    for name in names:
        (desk / name).unlink()
    return desk.save().snapshot


def raised(desk):
    found = [alert.alarm for alert in status_of(desk.folder).alerts if alert.kind == "mass-change"]
    return [(alarm.id, alarm.removed, alarm.rewritten) for alarm in found]


def test_many_deletions_name_the_snapshot_from_just_before(full):
    before = full.edit({"plan.txt": "two"})
    delete(full, NAMES[:20])
    assert raised(full) == [(before.id, 20, 0)]
    status = status_of(full.folder)
    assert status.health == "attention" and "20 files were deleted" in status.alerts[0].message
    full.lose_index()
    assert raised(full) == [(before.id, 20, 0)]


def test_rewriting_in_place_or_under_new_names_raises_it(full, clock):
    middle = full.edit(dict.fromkeys(NAMES[:20], "scrambled"))
    clock.skip(60)
    full.write({f"{name}.locked": f"scrambled {name}" for name in NAMES[20:]})
    delete(full, NAMES[20:])
    assert raised(full) == [(full.first.id, 0, 20), (middle.id, 20, 0)]


def test_deletions_over_several_quick_snapshots_are_one_alarm(full, clock):
    for start in range(0, 30, 3):
        delete(full, NAMES[start : start + 3])
        clock.skip(1)
    assert raised(full) == [(full.first.id, 30, 0)]


def test_the_first_few_deletions_count_as_the_start(full):
    delete(full, NAMES[:2])
    delete(full, NAMES[2:30])
    assert raised(full) == [(full.first.id, 30, 0)]


def test_files_that_were_only_just_added_count_too(full):
    delete(full, NAMES[:1])
    added = {f"new/{number}": str(number) for number in range(60)}
    before = full.edit(added)
    delete(full, added)
    assert raised(full) == [(before.id, 60, 0)]


def test_tidying_over_days_raises_none(full, clock):
    for start in range(0, 30, 3):
        delete(full, NAMES[start : start + 3])
        clock.skip(24 * 60)
    assert full.alerts() == []


def test_ordinary_work_raises_none(full):
    full.edit({f"new/{number}": str(number) for number in range(100)})
    for number in range(20):
        full.edit(dict.fromkeys(NAMES[:3], f"draft {number}"))
    for name in NAMES:
        (full / name).chmod(0o400)
    full.save()
    full.configure(skip=("docs/", "new/", "plan.txt"))
    full.save()
    assert full.alerts() == [] and status_of(full.folder).mass_move is None


def test_editing_files_one_by_one_raises_none(full):
    for name in NAMES[:15]:
        full.edit({name: "edited"})
    assert full.alerts() == []


def test_a_mass_move_is_only_a_quiet_notice(full, clock):
    (full / "docs").rename(full / "papers")
    full.save()
    status = status_of(full.folder)
    assert (status.alerts, status.mass_move.files) == ((), 40)
    clock.skip(25 * 60)
    assert status_of(full.folder).mass_move is None


def test_that_was_me_ends_the_alert_and_keeps_the_record(full):
    delete(full, NAMES[:20])
    assert alarms.answer(full.folder.history) == 1
    later = delete(full, NAMES[20:21])
    assert full.alerts() == []
    assert [alarm.id for alarm in full.folder.history.store.records_of(Alarm)] == [full.first.id]
    delete(full, NAMES[21:])
    assert [each[0] for each in raised(full)] == [later.parent]


def test_our_own_restores_undos_and_switches_raise_none(full):
    full.edit({f"new/{number}": str(number) for number in range(60)})
    full.restore(full.first)
    full.undo()
    full.branch("Other", full.first)
    full.edit({"plan.txt": "two"})
    delete(full, NAMES[:1])
    assert full.folder.history.store.records_of(Alarm) == []


def test_a_half_done_restore_raises_none(full, monkeypatch):
    full.edit({f"new/{number}": str(number) for number in range(60)} | {"plan.txt": "two"})
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(PlanApplier, "_put_in_place", lambda *arguments: exit())
        full.restore(full.first)
    assert full.save().snapshot.root.files == 41
    full.restore(full.first)
    assert full.folder.history.store.records_of(Alarm) == []


def test_deletions_that_only_a_safety_snapshot_saw_raise_it(full):
    shutil.rmtree(full / "docs")
    full.restore(full.first, NAMES[0])
    assert raised(full) == [(full.first.id, 40, 0)]


def test_review_takes_back_just_the_harm_and_ends_the_alarm(full):
    delete(full, NAMES[:8])
    delete(full, NAMES[8:20])
    full.edit({"plan.txt": "later work"})
    assert full.perform(alarms.undo_request(full.folder.history, full.first.id)).verified
    assert [full.read(name) for name in NAMES] == NAMES and full.read("plan.txt") == "later work"
    assert full.alerts() == []


def test_review_on_another_branch_says_where_it_happened(full):
    delete(full, NAMES[:20])
    full.branch("Other", full.first)
    with pytest.raises(BadInput, match="on the branch “Main”"):
        alarms.undo_request(full.folder.history, raised(full)[0][0])


def test_files_that_return_by_themselves_end_the_alarm(full):
    full.edit(dict.fromkeys(NAMES, "bad sync"))
    assert raised(full)
    full.edit({name: name for name in NAMES})
    assert full.alerts() == []


def test_even_a_small_folder_that_was_emptied_is_offered_back(desk):
    delete(desk, ["plan.txt"])
    delete(desk, ["notes.txt", "sub/deep.txt"])
    assert desk.alerts() == ["emptied"] and status_of(desk.folder).bring_back_from == desk.first
    alarms.answer(desk.folder.history)
    assert status_of(desk.folder).bring_back_from is None


@pytest.mark.parametrize("gone_first", [2, 25])
def test_a_deleted_folder_comes_back_from_before_the_deletions_began(full, gone_first):
    """Hazard 17: it was saved while it was going."""
    before, wanted = full.edit({"plan.txt": "two"}), full.picture()
    delete(full, NAMES[:1])
    delete(full, NAMES[1:gone_first])
    shutil.rmtree(full.path)
    status = status_of(full.folder)
    assert (status.health, status.bring_back_from) == ("unavailable", before)
    full.restore(before)
    assert full.picture() == wanted and full.alerts() == []


def test_what_was_deleted_long_before_the_folder_does_not_come_back_with_it(full, clock):
    tidied = delete(full, NAMES[:2])
    clock.skip(120)
    full.save()
    shutil.rmtree(full.path)
    assert status_of(full.folder).bring_back_from == tidied
