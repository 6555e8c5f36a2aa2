"""Making room by taking superseded versions of large files out of snapshots, which keep their other files."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from statistics import fmean

from msgspec.structs import replace

from timemachine.cleanup import retention
from timemachine.cleanup.reclaim import past_losses
from timemachine.history.history import History
from timemachine.model import Entry, EntryKind, SkipCause, SkipReason, Snapshot
from timemachine.store.trees import Trees


@dataclass(frozen=True)
class LargeVersion:
    """A version that no rule spares."""

    path: str
    entry: Entry
    room: float  # what it frees once the file's older versions have gone


def in_order_of_removal(newest_first: Iterable[LargeVersion], large: int) -> Iterator[LargeVersion]:
    """The file whose versions free the most comes first, each from its old end. What frees little is left out."""
    by_path = defaultdict(list)
    for version in newest_first:
        by_path[version.path].append(version)
    yields = {path: fmean(each.room for each in versions) for path, versions in by_path.items()}
    for path in sorted(yields, key=lambda path: -yields[path]):
        if yields[path] >= large * retention.WORTHWHILE_SHARE:
            yield from reversed(by_path[path])


def without_versions(
    history: History, trees: Trees, snapshots: Iterable[Snapshot], versions: Collection[LargeVersion]
) -> list[Snapshot]:
    """Those of the snapshots that hold any of the versions, as they will be with a marker in each one's place."""
    doomed = {each.entry.ref for each in versions}
    least = min((each.entry.size for each in versions), default=0)
    load = past_losses(history, trees.load)

    @cache
    def cleared(entry: Entry) -> Entry:
        if entry.kind is EntryKind.FILE and entry.ref in doomed:
            # The size stays out: a folder's size is that of the files it can restore.
            return Entry(
                EntryKind.UNSAVED, ref=entry.ref, skip=SkipReason.TOO_LARGE, cause=SkipCause.CLEANED_UP
            )
        edits = {
            name: without
            for name, child in load(entry).items()
            if child.size >= least and (without := cleared(child)) != child
        }
        return trees.edit(entry, edits) if edits else entry

    changed = []
    for snapshot in snapshots if doomed else ():
        operation = snapshot.operation and replace(
            snapshot.operation, outcome=cleared(snapshot.operation.outcome)
        )
        if (without := replace(snapshot, root=cleared(snapshot.root), operation=operation)) != snapshot:
            changed.append(without)
    return changed
