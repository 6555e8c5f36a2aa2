"""From snapshots to the timeline's rows and lanes. No Qt here, so it can run in the background."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from datetime import date, datetime, time, timedelta
from enum import Enum

from msgspec import Struct

from timemachine.model import Action, Branch, Run, Snapshot, SnapshotKind
from timemachine.system.clock import SECOND, local_time
from timemachine.ui.timeline.runs import gather_runs, is_automatic

NOW = "now"
MOST_COLUMNS = 4
_SHORTEST_FOLD = 3
_LONGEST_PAUSE = 20 * 60 * SECOND


class RowKind(Enum):
    """What a row of the timeline stands for."""

    DAY = "day"
    NOW = "now"
    SNAPSHOT = "snapshot"
    FOLD = "fold"  # automatic saves, folded into one row
    RUN = "run"  # an agent's or a script's: its end, then the automatic saves that led up to it
    OPERATION = "operation"  # a restore, undo, switch or combining, then its safety snapshot


class Row(Struct, frozen=True, gc=False):
    """One row of the timeline, with the snapshots that it stands for."""

    kind: RowKind
    key: str
    snapshots: Sequence[Snapshot] = ()  # newest first
    day: date | None = None
    unfolded: bool = False  # a row whose earlier snapshots follow it, or one of those

    @property
    def can_unfold(self) -> bool:
        return len(self.snapshots) > 1

    @property
    def is_one_event(self) -> bool:
        """Whether its newest snapshot stands for it, and the others only led up to that."""
        return self.kind in (RowKind.RUN, RowKind.OPERATION)


class Lane(Struct, frozen=True):
    """The vertical line that shows one branch, from its `top` row to its `bottom` row."""

    branch: str
    column: int
    colour: int
    top: int  # rows
    bottom: int
    grows_from: str | None
    newest: int  # the row of its newest snapshot; the lane goes on above that to where it was combined
    joins: Mapping[int, str] = {}  # the rows in which it was combined, each with the branch that took it in


class Options(Struct, frozen=True):
    """What decides which snapshots get a row of their own: the filter, the open folds and the selection."""

    checkpoints_only: bool = False
    unfolded: frozenset[str] = frozenset()  # the keys of the rows that are open
    pinned: frozenset[str] = frozenset()  # snapshots that must keep a row of their own, being selected
    unfinished: Mapping[Run, int] = {}  # as `runs.unfinished` gives them


class Layout(Struct, frozen=True):
    """A timeline that is ready to paint: its rows, its lanes, and the row number of each key."""

    rows: list[Row] = []
    lanes: dict[str, Lane] = {}
    positions: dict[str, int] = {}  # by key
    headings: list[int] = []
    branches: Mapping[str, Branch] = {}
    current: str = ""
    tip: Snapshot | None = None
    names: int = 0  # differs when the name of a branch or a checkpoint does

    def row_holding(self, snapshot_id: str) -> int | None:
        if snapshot_id in self.positions:
            return self.positions[snapshot_id]
        holders = (
            n for n, row in enumerate(self.rows) if any(each.id == snapshot_id for each in row.snapshots)
        )
        return next(holders, None)

    def days(self) -> set[date]:
        """The days that have snapshots."""
        return {day for n in self.headings if (day := self.rows[n].day) and (n or self._has_rows_today())}

    def _has_rows_today(self) -> bool:
        return len(self.rows) > 2 and self.rows[2].kind is not RowKind.DAY

    def row_for_day(self, day: date) -> int:
        """The newest row of that day, or failing that of the nearest day before it."""
        found = next((n for n in self.headings if (self.rows[n].day or day) <= day), None)
        return len(self.rows) - 1 if found is None else found + 1


def lay_out(
    snapshots: Sequence[Snapshot], branches: Mapping[str, Branch], current: str, options: Options, today: date
) -> Layout:
    """Arranges snapshots, given newest first, in rows under day headings, and their branches in lanes."""
    rows = [Row(RowKind.DAY, "day", day=today), Row(RowKind.NOW, NOW)]
    origins = {branch.origin for branch in branches.values()}
    needed = {*options.pinned, *origins}
    if options.checkpoints_only:
        shown, earlier = [each for each in snapshots if each.name], dict[str, list[Snapshot]]()
    else:
        outside_runs, earlier = gather_runs(snapshots, options.unfinished, origins)
        shown = _without_redundant(_gather_safety(outside_runs, earlier), snapshots, needed)
    # The newest stands alone, so that a save is seen to happen.
    apart = needed | {each.id for each in shown[:1]}
    for day, of_day in _by_day(shown):
        if day != today or len(rows) > 2:
            rows.append(Row(RowKind.DAY, f"day {of_day[-1].id}", day=day))
        rows.extend(_rows_of(of_day, apart, options, earlier))
    positions = {row.snapshots[0].id: number for number, row in enumerate(rows) if row.is_one_event}
    positions |= {row.key: number for number, row in enumerate(rows)}
    headings = [number for number, row in enumerate(rows) if row.kind is RowKind.DAY]
    tip = next((each for each in snapshots if each.branch == current), None)
    names = hash((*branches.values(), *((each.id, each.name) for each in snapshots if each.name)))
    lanes = _lanes(rows, snapshots, branches, current)
    return Layout(rows, lanes, positions, headings, branches, current, tip, names)


def fold_key(saves: Sequence[Snapshot]) -> str:
    """A fold's key. It comes from the oldest save, since a fold grows at the other end."""
    return f"fold {saves[-1].id}"


def _gather_safety(snapshots: list[Snapshot], earlier: dict[str, list[Snapshot]]) -> list[Snapshot]:
    """Takes out each operation's safety snapshot, unless it has a name, and notes it in `earlier`."""
    safety = {each.id: each for each in snapshots if each.kind is SnapshotKind.SAFETY and not each.name}
    gathered = set()
    for each in snapshots:
        if each.operation and each.operation.safety in safety:
            gathered.add(each.operation.safety)
            earlier[each.id] = [safety.pop(each.operation.safety)]
    return [each for each in snapshots if each.id not in gathered]


def _without_redundant(
    snapshots: Sequence[Snapshot], everything: Sequence[Snapshot], needed: set[str | None]
) -> list[Snapshot]:
    """Drops the snapshot taken before a run, or before a switch that did not happen, if it holds nothing new."""
    preludes = {
        e.id: e.parent for e in snapshots if e.precedes is Action.SWITCH or e.kind is SnapshotKind.BEFORE_RUN
    }
    doubtful = set(preludes.values())
    states = {each.id: each.root.state for each in everything if each.id in doubtful}
    return [
        each
        for each in snapshots
        if each.id not in preludes
        or each.name
        or each.id in needed
        or states.get(each.parent or "") != each.root.state
    ]


def _by_day(snapshots: Sequence[Snapshot]) -> Iterator[tuple[date, list[Snapshot]]]:
    day, of_day, start, end = date.min, list[Snapshot](), 0.0, 0.0
    for snapshot in snapshots:
        if not start <= snapshot.time // SECOND < end:
            if of_day:
                yield day, of_day
            day, of_day = local_time(snapshot.time).date(), []
            start, end = (
                datetime.combine(each, time.min).timestamp() for each in (day, day + timedelta(days=1))
            )
        of_day.append(snapshot)
    if of_day:
        yield day, of_day


def _rows_of(
    snapshots: list[Snapshot],
    apart: set[str | None],
    options: Options,
    earlier: Mapping[str, list[Snapshot]],
) -> Iterator[Row]:
    def folds(snapshot: Snapshot) -> bool:
        return is_automatic(snapshot) and not snapshot.run

    stretches: list[list[Snapshot]] = []
    for snapshot in snapshots:
        newer = stretches[-1][-1] if stretches else None
        if newer and folds(newer) and folds(snapshot) and _follows(newer, snapshot):
            stretches[-1].append(snapshot)
        else:
            stretches.append([snapshot])
    for stretch in stretches:
        if (end := stretch[0]).id in earlier:
            yield from _event_rows(end, earlier[end.id], options)
        else:
            yield from _split(stretch, apart, options.unfolded)


def _event_rows(end: Snapshot, saves: list[Snapshot], options: Options) -> Iterator[Row]:
    kind, key = (RowKind.RUN, f"run {end.run.id}") if end.run else (RowKind.OPERATION, f"operation {end.id}")
    rest = [each for each in saves if each.id != end.id]
    is_open = bool(rest) and (key in options.unfolded or any(each.id in options.pinned for each in rest))
    yield Row(kind, key, (end, *rest), unfolded=is_open)
    yield from (Row(RowKind.SNAPSHOT, each.id, (each,), unfolded=True) for each in saves if is_open)


def _follows(newer: Snapshot, older: Snapshot) -> bool:
    return (
        newer.parent == older.id
        and newer.branch == older.branch
        and abs(newer.time - older.time) <= _LONGEST_PAUSE
    )


def _split(stretch: list[Snapshot], apart: set[str | None], unfolded: frozenset[str]) -> Iterator[Row]:
    """Splits consecutive saves into folds and single rows, at the snapshots in `apart`.

    It works from the oldest up, since that end names a fold, and an unfolded one need not be split.
    """
    pieces: list[list[Snapshot]] = []
    open_ended = False
    for snapshot in reversed(stretch):
        joins = open_ended and (snapshot.id not in apart or f"fold {pieces[-1][0].id}" in unfolded)
        if joins:
            pieces[-1].append(snapshot)
        else:
            pieces.append([snapshot])
            open_ended = snapshot.id not in apart or fold_key([snapshot]) in unfolded
    for piece in reversed(pieces):
        saves = piece[::-1]
        is_fold = len(saves) >= _SHORTEST_FOLD
        is_open = is_fold and fold_key(saves) in unfolded
        if is_fold:
            yield Row(RowKind.FOLD, fold_key(saves), saves, unfolded=is_open)
        if is_open or not is_fold:
            yield from (Row(RowKind.SNAPSHOT, each.id, (each,), unfolded=is_open) for each in saves)


def _oldest(row: Row) -> Snapshot:
    """Of the snapshots that are on the row's own lane. A switch's safety snapshot is on the branch that was left."""
    return row.snapshots[0 if row.kind is RowKind.OPERATION else -1]


def _lanes(
    rows: list[Row], snapshots: Sequence[Snapshot], branches: Mapping[str, Branch], current: str
) -> dict[str, Lane]:
    dotted = [number for number, row in enumerate(rows) if row.snapshots]
    tops = {rows[number].snapshots[0].branch: number for number in reversed(dotted)} | {current: 1}
    newest, joins = tops.copy(), dict[str, dict[int, str]]()
    combined = {
        n: each for n in dotted if (each := rows[n].snapshots[0]).operation and each.operation.combines
    }
    homes = {each.id: each.branch for each in snapshots} if combined else {}
    for number, snapshot in combined.items():
        if snapshot.operation and (other := homes.get(snapshot.operation.source)) in tops:
            assert other
            joins.setdefault(other, {})[number] = snapshot.branch
            tops[other] = min(tops[other], number)
    wanted = {branch.origin for branch in branches.values()}
    origins = {snapshot.id: snapshot for snapshot in snapshots if snapshot.id in wanted}
    bottoms: dict[str, tuple[int, str | None]] = {}
    oldest_first = sorted(
        branches.values(), key=lambda b: origins[b.origin].sequence if b.origin in origins else 0
    )
    for branch in reversed(oldest_first):
        if branch.id in tops:
            origin = origins.get(branch.origin or "")
            place = (
                bisect_left(dotted, -origin.sequence, key=lambda n: -_oldest(rows[n]).sequence)
                if origin
                else len(dotted)
            )
            bottoms[branch.id] = (
                (dotted[place], origin.branch) if origin and place < len(dotted) else (len(rows) - 1, None)
            )
            if parent := bottoms[branch.id][1]:
                tops[parent] = min(tops.get(parent, len(rows)), bottoms[branch.id][0])
    lanes: dict[str, Lane] = {}
    for colour, branch in enumerate(oldest_first):
        if branch.id in bottoms:
            top, (bottom, parent) = tops[branch.id], bottoms[branch.id]
            taken = {lane.column for lane in lanes.values() if lane.top <= bottom and top <= lane.bottom}
            columns = range(0 if branch.origin is None else 1, MOST_COLUMNS)
            column = next((each for each in columns if each not in taken), MOST_COLUMNS - 1)
            lanes[branch.id] = Lane(
                branch.id,
                column,
                colour,
                top,
                bottom,
                parent,
                newest.get(branch.id, top),
                joins.get(branch.id, {}),
            )
    return lanes
