"""Builds long histories for the benchmarks: through the real store, but without touching a file for each snapshot."""

import io
import time

from timemachine.history.history import new_id
from timemachine.model import Entry, EntryKind, Snapshot, SnapshotKind
from timemachine.store.writer import writing
from timemachine.system.progress import Progress

_MINUTES_APART = 7


def extend(folder, edits, count):
    """Adds `count` snapshots that end now. Each of `edits` maps paths to bytes, or to None for a deletion."""
    history = folder.history
    tip, start = history.tip(), time.time_ns() - count * _MINUTES_APART * 60 * 10**9
    with writing(history.store, Progress()) as writer:
        sequence, waiting = history.store.revision(), []
        for number, files in zip(range(count), edits, strict=False):
            moment = start + number * _MINUTES_APART * 60 * 10**9
            entries = {path: data and _stored(writer, data, moment) for path, data in files.items()}
            root = writer.trees.edit(tip.root, entries)
            sequence += 1
            tip = Snapshot(new_id(), sequence, tip.id, tip.branch, moment, SnapshotKind.AUTO, root)
            waiting.append(tip)
            if len(waiting) == 1000 or number == count - 1:
                writer.commit(*waiting)
                waiting = []


def _stored(writer, data, moment):
    file_id, size = writer.put_file(io.BytesIO(data), len(data))
    return Entry(EntryKind.FILE, 0o644, size, moment, file_id)
