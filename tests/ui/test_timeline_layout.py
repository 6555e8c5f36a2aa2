from datetime import date, datetime

from hypothesis import given
from hypothesis import strategies as st

from timemachine.model import Action, Branch, Entry, EntryKind, Operation, Snapshot, SnapshotKind
from timemachine.ui.timeline.layout import Options, RowKind, lay_out

TODAY = date(2026, 6, 12)
NOON = int(datetime(2026, 6, 12, 12).timestamp())
MAIN = {"main": Branch("main", "Main")}


def snapshot(number, minute, parent="previous", branch="main", kind=SnapshotKind.AUTO, state=None, **more):
    parent = (str(number - 1) if number > 1 else None) if parent == "previous" else parent
    root = Entry(EntryKind.FOLDER, state=state or bytes([number]))
    return Snapshot(str(number), number, parent, branch, (NOON + 60 * minute) * 10**9, kind, root, **more)


def keys(oldest_first, branches=MAIN, **options):
    layout = lay_out(oldest_first[::-1], branches, "main", Options(**options), TODAY)
    return [row.day.day if row.day else row.key for row in layout.rows]


def test_saves_fold_but_not_the_newest_a_checkpoint_or_across_a_pause():
    minutes = [0, 1, 2, 3, 4, 5, 6, 7, 60, 61, 62, 63]
    history = [snapshot(n, minute, name="kept" if n == 5 else None) for n, minute in enumerate(minutes, 1)]
    assert keys(history) == [12, "now", "12", "fold 9", "fold 6", "5", "fold 2", "1"]
    assert keys(history, unfolded=frozenset({"fold 2"}))[-5:] == ["fold 2", "4", "3", "2", "1"]
    assert keys(history, pinned=frozenset({"7"}))[4:7] == ["8", "7", "6"]
    assert keys(history, checkpoints_only=True) == [12, "now", "5"]


def test_days_follow_the_sequence_even_when_the_clock_went_back():
    history = [snapshot(1, -24 * 60), snapshot(2, 0), snapshot(3, -48 * 60)]
    assert keys(history) == [12, "now", 10, "3", 12, "2", 11, "1"]


def test_a_switchs_safety_snapshot_shows_only_if_it_holds_something_new():
    safety = {"kind": SnapshotKind.SAFETY, "precedes": Action.SWITCH}
    history = [
        snapshot(1, 0, state=b"a"),
        snapshot(2, 1, state=b"a", **safety),
        snapshot(3, 2, state=b"b", **safety),
    ]
    assert keys(history) == [12, "now", "3", "1"]


def test_a_restore_and_its_safety_snapshot_are_one_row_that_opens():
    operation = Operation(Action.RESTORE, "1", "3", Entry(EntryKind.FOLDER), "main")
    history = [
        snapshot(1, 0),
        snapshot(2, 1),
        snapshot(3, 2, kind=SnapshotKind.SAFETY, precedes=Action.RESTORE),
        snapshot(4, 2, kind=SnapshotKind.RESTORE, operation=operation),
    ]
    assert keys(history) == [12, "now", "operation 4", "2", "1"]
    for options in ({"unfolded": frozenset({"operation 4"})}, {"pinned": frozenset({"3"})}):
        assert keys(history, **options) == [12, "now", "operation 4", "3", "2", "1"]
    history[2] = snapshot(3, 2, kind=SnapshotKind.SAFETY, name="kept")
    assert keys(history) == [12, "now", "4", "3", "2", "1"]


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 50), st.booleans()), max_size=25), st.booleans())
def test_every_snapshot_has_one_row_on_a_lane_that_reaches_it(script, checkpoints_only):
    branches, history, tips, current = dict(MAIN), [snapshot(1, 0)], {"main": "1"}, "main"
    for number, (choice, origin, named) in enumerate(script, 2):
        current = "main" if choice < 2 else f"b{choice}"
        if current not in branches:
            tips[current] = history[origin % len(history)].id
            branches[current] = Branch(current, current, tips[current])
        history.append(snapshot(number, number, tips[current], current, name=str(number) if named else None))
        tips[current] = str(number)
    layout = lay_out(history[::-1], branches, current, Options(checkpoints_only), TODAY)
    assert [each for row in layout.rows for each in row.snapshots] == [
        each for each in history[::-1] if each.name or not checkpoints_only
    ]
    for number, row in enumerate(layout.rows):
        if row.kind is not RowKind.DAY:
            lane = layout.lanes[row.snapshots[0].branch if row.snapshots else current]
            assert lane.top <= number <= lane.bottom
