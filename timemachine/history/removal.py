"""Taking snapshots out of a history without leaving a record that points at one of them."""

from collections.abc import Collection

from msgspec.structs import replace

from timemachine.history.history import History
from timemachine.model import Snapshot, SnapshotKind
from timemachine.store.records import Record, Removal


def removal_records(history: History, doomed: Collection[str]) -> list[Record]:
    """The removals, and all that must change with them. The caller holds the lock, and commits them at once."""
    snapshots = history.store.snapshots()
    heir: dict[str | None, str | None] = {}  # a removed snapshot's children take its parent
    for snapshot in reversed(snapshots):
        if snapshot.id in doomed:
            heir[snapshot.id] = heir.get(snapshot.parent, snapshot.parent)
    changes: list[Record] = [Removal(snapshot.id) for snapshot in snapshots if snapshot.id in heir]
    undoable = set()
    for snapshot in (snapshot for snapshot in snapshots if snapshot.id not in heir):
        mended = replace(snapshot, parent=heir.get(snapshot.parent, snapshot.parent))
        if (operation := snapshot.operation) and operation.safety in heir:
            mended = replace(mended, operation=None)
        elif operation:
            undoable.add(snapshot.id)
            mended = (
                replace(mended, operation=replace(operation, source=""))
                if operation.source in heir
                else mended
            )
        if snapshot.run and snapshot.run.id in heir:  # without its start it is no run
            mended = as_plain_save(mended)
        if mended != snapshot:
            changes.append(mended)
    changes += [
        replace(each, origin=heir[each.origin]) for each in history.store.branches() if each.origin in heir
    ]
    head = history.head()
    if head.last_operation and head.last_operation not in undoable:
        changes.append(replace(head, last_operation=None))
    return changes


def as_plain_save(snapshot: Snapshot) -> Snapshot:
    return replace(snapshot, run=None, kind=SnapshotKind.MANUAL if snapshot.name else SnapshotKind.AUTO)
