"""Where the rows, or the columns, of today's sheet and of the other version lie in the merged one."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from typing import NamedTuple

from timemachine.compare.tables.alignment import Axis
from timemachine.compare.values import Op, Span


class Slot(NamedTuple):
    """One row or column of the merged sheet: today's, or else the other version's, or else an empty one."""

    today: int | None = None
    other: int | None = None


class Follower:
    """Follows an index from one version to another. One that the comparison skips goes with the one before."""

    def __init__(self, axis: Axis, *, backwards: bool = False) -> None:
        pairs = [(p.after, p.before, p.op) if backwards else (p.before, p.after, p.op) for p in axis.pairs]
        self._listed = {old: new for old, new, _op in pairs if old is not None}
        self._steady = sorted(
            (old, new) for old, new, op in pairs if op is Op.SAME and old is not None and new is not None
        )
        self._end = max(self._listed, default=-1)

    def __call__(self, index: int | None) -> int | None:
        if index is None or index in self._listed:
            return None if index is None else self._listed[index]
        if index > self._end:  # what was typed below the end of either version pushed nothing down
            return index + (self._steady[-1][1] - self._steady[-1][0] if self._steady else 0)
        old, new = self._steady[at - 1] if (at := bisect_left(self._steady, (index, 0))) else (0, 0)
        return index + new - old


class Order:
    """Collects which of today's rows go and which come, and then says where each lies. The same serves columns."""

    def __init__(self, theirs: Axis, mine: Axis) -> None:
        """`theirs` leads from the other version to the base, and `mine` from the base to today's."""
        self._theirs = theirs
        self.to_base, self.to_today = Follower(theirs), Follower(mine)
        self.removed: set[int] = set()
        self.moving: dict[int, int] = {}  # today's, by the other's
        self.wanted: set[int] = set()  # the other's that are to come
        self.found: dict[int, int] = {}  # today's, by the other's, for those that were typed again
        self.slots: list[Slot] = []  # up to the last one that stays in use
        self.restored: dict[int, int] = {}  # the merged index, by the other's
        self.cleared: list[int] = []  # the merged indexes of those that go from the very end
        self._places: dict[int, int] = {}
        self._tail = 0

    def finish(self, used: list[int], *, keeps_tail: bool, mine_first: bool) -> None:
        """`used` are today's that hold something. With `keeps_tail`, nothing shifts for what comes or goes last."""
        arriving = self._arrivals(set(used) if mine_first else set())
        leaving = self.removed | set(self.moving.values())
        kept = [n + 1 for n in used if n not in self.removed]
        moves = [at for at, slots in arriving.items() if any(slot.today is not None for slot in slots)]
        ends = [] if keeps_tail else [*(n + 1 for n in leaving), *arriving]
        self._tail = max(0, *kept[-1:], *moves, *ends, 0)
        for n in range(self._tail):
            self.slots += arriving.pop(n, [])
            self.slots += [] if n in leaving else [Slot(n)]
        if not keeps_tail or self._tail in moves:
            self.slots += arriving.pop(self._tail, [])
        self._places = {slot.today: at for at, slot in enumerate(self.slots) if slot.today is not None}
        self.restored = {slot.other: at for at, slot in enumerate(self.slots) if slot.other is not None}
        self.cleared = [self._beyond(n) for n in sorted(self.removed) if n >= self._tail]
        at = len(self.slots)
        for n in range(self._tail, max(arriving, default=-1) + 1):
            for slot in arriving.get(n, ()):
                self.restored |= {} if slot.other is None else {slot.other: at}
                at += 1
            at += n not in self.removed
        self._inserted = {at for at in self.restored.values() if at < len(self.slots)}
        self._gone = sorted(n for n in self.removed if n < self._tail)
        self._moved = sorted(self.moving.values())
        self.shifts = self.slots != [Slot(n) for n in range(self._tail)]

    def source(self, index: int) -> int | None:
        """Today's index for a merged one; None if it is new."""
        return self.slots[index].today if index < len(self.slots) else index - len(self.slots) + self._tail

    def of_today(self, index: int | None) -> int | None:
        return (
            None if index is None else self._places.get(index) if index < self._tail else self._beyond(index)
        )

    def of_other(self, index: int) -> int | None:
        if index in self.restored:
            return self.restored[index]
        return self.of_today(self.found.get(index, self.to_today(self.to_base(index))))

    def span_of_today(self, span: Span) -> Span | None:
        """Where a range lies, with both ends included. It shrinks if an end is gone, and ignores sorting."""
        if span[0] == span[1]:
            return _single(self.of_today(span[0]))
        moved = self._moved[bisect_left(self._moved, span[0]) : bisect_right(self._moved, span[1])]
        steady = range(span[0], span[1] + 1)
        gone = self.removed.union(moved) if moved else self.removed
        ends = [
            next((n for n in each if n not in gone or n >= self._tail), None)
            for each in (steady, steady[::-1])
        ]
        places = [at for n in (*ends, *moved) if (at := self.of_today(n)) is not None]
        return (min(places), max(places)) if places else None

    def span_of_other(self, span: Span) -> Span | None:
        indexes = range(span[0], span[1] + 1)
        ends = [
            next((at for n in each if (at := self.of_other(n)) is not None), None)
            for each in (indexes, indexes[::-1])
        ]
        return None if ends[0] is None or ends[1] is None else (min(ends[0], ends[1]), max(ends[0], ends[1]))

    def _beyond(self, index: int) -> int:
        return index - self._tail + len(self.slots)

    def _arrivals(self, used: set[int]) -> dict[int, list[Slot]]:
        """What comes in front of each of today's. Each follows the one that it followed in the other version."""
        arriving: defaultdict[int, list[Slot]] = defaultdict(list)
        if not self.wanted and not self.moving:
            return {}
        ops = {pair.before: pair.op for pair in self._theirs.pairs if pair.before is not None}
        shared = {self.to_today(self.to_base(n)) for n in ops}
        at, last = 0, -1
        for n in sorted(ops):
            place = self.found.get(n, self.to_today(self.to_base(n)))
            if n in self.wanted:
                while at in used and at not in shared:
                    at += 1
                arriving[at] += [Slot()] * (n - last - 1) + [Slot(other=n)]
            elif n in self.moving:
                arriving[at].append(Slot(self.moving[n]))
            elif place is not None and ops[n] is not Op.MOVED:
                at = place + 1
            last = n
        return dict(arriving)


def _single(index: int | None) -> Span | None:
    return None if index is None else (index, index)
