"""Which files take the room in a history."""

from collections import defaultdict
from dataclasses import dataclass

from timemachine.cleanup.reclaim import past_losses
from timemachine.history.diff import lookup
from timemachine.history.history import History
from timemachine.store.maintenance.reachability import Reachable
from timemachine.system.progress import Progress


@dataclass(frozen=True)
class FileRoom:
    """The room that one file's versions take in the history."""

    path: str
    size: int  # of all its versions together, as stored
    current_size: int  # of the version that the folder has now
    versions: int
    is_deleted: bool


def room_by_file(history: History, progress: Progress) -> list[FileRoom]:
    """The room that each file takes, largest first. Shared content is charged to the newest file that has it."""
    store = history.store
    sizes: defaultdict[str, list[float]] = defaultdict(list)
    reachable, tip = Reachable(store, progress), history.tip()
    if tip:
        reachable.add(tip.root, lambda path, _entry, size: sizes[path].append(size))
    current = {path: round(each[0]) for path, each in sizes.items()}
    for snapshot in store.snapshots():
        reachable.add(snapshot.root, lambda path, _entry, size: sizes[path].append(size))
    load, now = past_losses(history, store.trees.load), tip.root if tip else None
    rooms = [
        FileRoom(path, round(sum(each)), current.get(path, 0), len(each), lookup(load, now, path) is None)
        for path, each in sizes.items()
    ]
    return sorted(rooms, key=lambda room: -room.size)
