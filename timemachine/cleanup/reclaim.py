"""Taking snapshots out of a history, and then giving back the room of what only they held."""

from collections.abc import Collection, Iterator

from msgspec.structs import replace

from timemachine.errors import Damaged
from timemachine.history.history import History
from timemachine.history.saving import last_look
from timemachine.model import Entry, LoadTree, Snapshot, SnapshotKind, Tree
from timemachine.store.maintenance import compaction
from timemachine.store.maintenance.reachability import Reachable
from timemachine.store.records import Record, Removal
from timemachine.store.writer import writing
from timemachine.system.progress import Progress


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


def past_losses(history: History, load: LoadTree) -> LoadTree:
    """A subfolder that no repair could mend reads as empty, or it would stop all upkeep for good."""

    def load_or_empty(entry: Entry | None) -> Tree:
        try:
            return load(entry)
        except Damaged:
            if not history.store.condition.losses_are_final():
                raise
            return {}

    return load_or_empty


def as_plain_save(snapshot: Snapshot) -> Snapshot:
    return replace(snapshot, run=None, kind=SnapshotKind.MANUAL if snapshot.name else SnapshotKind.AUTO)


def roots_of(snapshot: Snapshot) -> Iterator[Entry]:
    yield snapshot.root
    if snapshot.operation:
        yield snapshot.operation.outcome


def other_roots(history: History) -> Iterator[Entry]:
    if intent := history.head().intent:
        yield intent.outcome
    if look := last_look(history):
        yield look.root


def give_room_back(history: History, tolerance: float, progress: Progress) -> bool:
    """The caller holds the upkeep lock; other writers get their turn between packs. False if any had to stay."""
    store = history.store
    with writing(store, progress):  # takes in, or sweeps away, whatever a crash left
        revision = store.revision()
    marks = Reachable(store, progress)
    for root in (
        *(root for snapshot in store.snapshots() for root in roots_of(snapshot)),
        *other_roots(history),
    ):
        marks.add(root)
    all_gone = True
    for batch in compaction.plan_batches(store, marks, tolerance, progress):
        with writing(store, progress) as writer:
            # A snapshot taken meanwhile may use what nothing needed a moment ago.
            news = [root for snapshot in store.snapshots_since(revision) for root in roots_of(snapshot)]
            revision = store.revision()
            for root in (*news, *other_roots(history)):
                marks.add(root)
            all_gone &= not compaction.rewrite(writer, batch, marks)
    return all_gone
