"""Giving back the room of what no snapshot needs any more, for clean-up and for forgetting."""

from collections.abc import Iterator
from contextlib import contextmanager

from timemachine.cleanup.space import keep_reserve
from timemachine.errors import Damaged
from timemachine.history.history import History
from timemachine.history.saving import last_scan
from timemachine.history.versions import temp_copies
from timemachine.model import Entry, LoadTree, Snapshot, Tree
from timemachine.search import queries
from timemachine.store import free_space
from timemachine.store.maintenance import compaction
from timemachine.store.maintenance.reachability import Reachable
from timemachine.store.writer import writing
from timemachine.system.progress import Progress


def past_losses(history: History, load: LoadTree) -> LoadTree:
    """A loader for which a subfolder that no repair could mend is empty, or it would stop all upkeep for good."""

    def load_or_empty(entry: Entry | None) -> Tree:
        try:
            return load(entry)
        except Damaged:
            if not history.store.damage.losses_are_final():
                raise
            return {}

    return load_or_empty


def roots_of(snapshot: Snapshot) -> Iterator[Entry]:
    yield snapshot.root
    if snapshot.operation:
        yield snapshot.operation.outcome


def other_roots(history: History) -> Iterator[Entry]:
    if intent := history.head().intent:
        yield intent.outcome
    if scan := last_scan(history):
        yield scan.root


def give_room_back(history: History, tolerance: float, progress: Progress) -> bool:
    """Compact the packs, and say whether all that should go has gone.

    The caller holds the upkeep lock. Other writers get their turn between packs.
    """
    store = history.store
    with writing(store, progress):  # takes in, or sweeps away, whatever a crash left
        revision = store.revision()
    reachable = Reachable(store, progress)
    for root in (
        *(root for snapshot in store.snapshots() for root in roots_of(snapshot)),
        *other_roots(history),
    ):
        reachable.add(root)
    all_gone = True
    for batch in compaction.plan_batches(store, reachable, tolerance, progress):
        with writing(store, progress) as writer:
            # A snapshot taken meanwhile may use what nothing needed a moment ago.
            news = [root for snapshot in store.snapshots_since(revision) for root in roots_of(snapshot)]
            revision = store.revision()
            for root in (*news, *other_roots(history)):
                reachable.add(root)
            all_gone &= not compaction.rewrite(writer, batch, reachable)
    return all_gone


def reclaim(history: History, progress: Progress, *, shrink: bool, tolerance: float) -> None:
    """Give back the room of what was removed. This also completes a deletion that a crash cut short."""
    purging = history.store.damage.unfinished_purge.is_set()
    all_gone = give_room_back(history, 0 if purging else tolerance, progress)
    if shrink or purging:
        queries.drop_what_was_removed(history, progress)
        with writing(history.store, progress) as writer:
            writer.shrink_index()
    if purging:
        temp_copies.discard_copies()
        if all_gone and not history.store.damage.needs_repair():
            history.store.damage.unfinished_purge.clear()
    keep_reserve(history)


@contextmanager
def upkeep(history: History, progress: Progress) -> Iterator[None]:
    """Hold the upkeep lock, with enough room to write down what is removed."""
    with history.store.errors:
        free_space.use_reserve_if_needed(history.path)
    with history.in_upkeep(progress):
        history.finish_move()
        yield
