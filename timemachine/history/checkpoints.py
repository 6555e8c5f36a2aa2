"""Which snapshots led to which, and so what a checkpoint or the folder now is compared with."""

from timemachine.history.history import History
from timemachine.model import Snapshot


class Line:
    """A snapshot and all that led to it. It reads one snapshot for each branch on the way."""

    def __init__(self, history: History, newest: Snapshot) -> None:
        self._ends: dict[str, int] = {}  # by branch, the last sequence that belongs to the line
        self._store = history.store
        self._by_origin: dict[str | None, Snapshot] = {}  # each branch's oldest snapshot, by its parent
        self.first = newest
        end: Snapshot | None = newest
        while end and end.branch not in self._ends:
            self._ends[end.branch] = end.sequence
            self.first = history.store.oldest_on(end.branch) or end
            self._by_origin[self.first.parent] = self.first
            end = history.store.record(Snapshot, self.first.parent) if self.first.parent else None

    def __contains__(self, snapshot: Snapshot) -> bool:
        return snapshot.sequence <= self._ends.get(snapshot.branch, -1)

    def child_of(self, parent: Snapshot) -> Snapshot | None:
        """The snapshot that follows one of the line's own."""
        child = self._by_origin.get(parent.id) or self._store.oldest_on(parent.branch, after=parent.sequence)
        return child if child and child in self and child.parent == parent.id else None


def latest_checkpoint(history: History, snapshot: Snapshot, *, itself: bool) -> Snapshot | None:
    """The newest checkpoint that led to a snapshot. With `itself`, that may be the snapshot."""
    line = Line(history, snapshot)
    found = (each for each in history.store.checkpoints() if itself or each.id != snapshot.id)
    return max((each for each in found if each in line), key=lambda each: each.sequence, default=None)


def baseline(history: History, snapshot: Snapshot, since: Snapshot | None = None) -> Snapshot | None:
    """What the changes of a snapshot, or of the range from `since`, are counted from.

    For a checkpoint that is the checkpoint before it or, failing one, the first snapshot.
    """
    if snapshot.name and since is None and snapshot.parent:
        return latest_checkpoint(history, snapshot, itself=False) or Line(history, snapshot).first
    return history.compared_with(snapshot, since)


def range_start(history: History, before: Snapshot, after: Snapshot) -> Snapshot | None:
    """The oldest snapshot of the range whose changes lead from `before` to `after`, if there is such a range."""
    if (start := history.compared_with(after)) and start.id == before.id:
        return after
    child = Line(history, after).child_of(before)
    start = history.compared_with(after, child) if child else None
    return child if start and start.id == before.id else None
