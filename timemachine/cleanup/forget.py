"""Deleting a snapshot, or a file from every snapshot, because the user asked. The caller holds the lock."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cache

from msgspec.structs import replace

from timemachine.cleanup.reclaim import past_losses, removal_records
from timemachine.errors import BadInput
from timemachine.history.diff import lookup
from timemachine.history.history import History
from timemachine.model import Entry, Snapshot, ancestors
from timemachine.search.file_events import MOVED_AWAY, Event, Events
from timemachine.store.index.index import Index
from timemachine.store.records import Record
from timemachine.store.writer import Writer
from timemachine.system import files
from timemachine.system.language import _


@dataclass(frozen=True)
class FileAliases:
    """Where a file, or all that was in a subfolder, has been."""

    path: str
    other_names: dict[str, set[bytes]]  # and what it held there: other files may have had those names too
    copies: list[str]  # other files with the same bytes, which stay


def trail_of(events: Events, path: str) -> FileAliases:
    start = files.encode_name(path)
    within = "paths.path = ? OR (paths.path > ? AND paths.path < ?) ORDER BY sequence"
    here = events.select(within, start, start + b"/", start + b"0")
    # A file that left a subfolder, or left its name to another file, is not what the user means.
    followed = {
        event.file for event in {event.file: event for event in here}.values() if event.kind != MOVED_AWAY
    }
    followed.update(event.file for event in here[-1:] if event.path == path)
    own: list[Event] = [event for number in followed for event in events.select("file = ?", number)]
    other_names = defaultdict(set)
    for event in own:
        if not _is_within(event.path, path):
            other_names[event.path].add(event.entry.content)
    same_bytes = "content = (SELECT id FROM contents WHERE ref = ?)"
    copies = {
        event.path
        for ref in {event.entry.ref for event in (*own, *here) if event.entry.size}
        for event in events.select(same_bytes, ref)
        if event.file not in followed and not _is_within(event.path, path)
    }
    return FileAliases(path, dict(other_names), sorted(copies))


def without_file(history: History, writer: Writer, trail: FileAliases) -> list[Record]:
    """The snapshots that held it, as they will be."""
    _refuse_while_interrupted(history)
    trees, load = writer.trees, past_losses(history, writer.trees.load)

    @cache
    def cleared(root: Entry) -> Entry:
        gone = [
            path
            for path, held in trail.other_names.items()
            if (e := lookup(load, root, path)) and e.content in held
        ]
        folder, _slash, name = trail.path.rpartition("/")
        if name in load(lookup(load, root, folder)):
            gone.append(trail.path)
        return trees.edit(root, dict.fromkeys(gone)) if gone else root

    changes: list[Record] = []
    for snapshot in history.store.snapshots():
        operation = snapshot.operation and replace(
            snapshot.operation, outcome=cleared(snapshot.operation.outcome)
        )
        if (without := replace(snapshot, root=cleared(snapshot.root), operation=operation)) != snapshot:
            changes.append(without)
    return changes


def without_snapshot(history: History, snapshot: Snapshot) -> list[Record]:
    _refuse_while_interrupted(history)
    snapshot = history.snapshot(snapshot.id)
    for branch in history.branches() if snapshot.parent is None else ():
        if branch.id != history.head().branch and history.lineage(history.tip(branch)) == [snapshot]:
            message = _("That snapshot is all that the branch “{name}” has. Delete the branch first.")
            raise BadInput(message.format(name=branch.name))
    return removal_records(history, {snapshot.id})


def drop_caches(writer: Writer) -> None:
    """They hold names, and would keep the folder's last look alive."""
    for key in writer.store.ask(Index.cache_keys):
        writer.cache(key, None)


def _is_within(path: str, top: str) -> bool:
    return top in (path, *ancestors(path))


def _refuse_while_interrupted(history: History) -> None:
    if history.head().intent:
        raise BadInput(
            _("A restore was interrupted, and still needs its snapshots. Finish it or undo it first.")
        )
