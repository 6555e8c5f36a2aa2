"""Taking a snapshot, and looking at the folder without taking one."""

from collections.abc import Collection
from dataclasses import dataclass

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from timemachine.errors import Damaged, Unavailable
from timemachine.folder.reading import Stamp, hash_file
from timemachine.folder.scan import Keeper, Scan
from timemachine.history import alarms, names, presence
from timemachine.history.differences import list_skips, lookup, skipped_entries
from timemachine.history.history import History, new_id, place_of
from timemachine.model import Availability, Branch, Entry, Saved, Snapshot, SnapshotKind, same
from timemachine.store.records import Record
from timemachine.store.trees import Trees
from timemachine.store.writer import Writer, writing
from timemachine.system.progress import Progress

_LAST_LOOK = b"last-look"


class LastLook(Struct, frozen=True):
    """The folder as last scanned. Its times and skips may be newer than the latest snapshot's."""

    root: Entry
    rules: bytes
    time: int


@dataclass(frozen=True)
class Survey:
    root: Entry
    vouched: dict[str, Stamp]


def last_look(history: History) -> LastLook | None:
    stored = history.store.cached(_LAST_LOOK)
    try:
        return msgspec.msgpack.decode(stored, type=LastLook) if stored else None
    except msgspec.DecodeError:  # only a cache: the next scan is a full one
        return None


def look(history: History, trees: Trees, progress: Progress) -> Entry:
    """The folder as it is now, in `trees` alone. Stores nothing, and waits for no one."""
    keeper = Keeper(hash_file, trees, history.store.cached, lambda key, value: None)
    return _scan(history, keeper, progress, (), None, hints_suffice=False)[0].root


def survey(
    history: History,
    writer: Writer,
    progress: Progress,
    reread: Collection[str] = (),
    *,
    hints_suffice: bool = False,
    last: Entry | None = None,
) -> Survey:
    """Store the folder's contents; they count from the writer's next commit."""
    keeper = Keeper(writer.put_file, writer.trees, writer.cached, writer.cache)
    found, rules = _scan(history, keeper, progress, reread, last, hints_suffice)
    writer.cache(_LAST_LOOK, msgspec.msgpack.encode(LastLook(found.root, rules, history.clock())))
    return found


def _scan(
    history: History,
    keeper: Keeper,
    progress: Progress,
    reread: Collection[str],
    last: Entry | None,
    hints_suffice: bool,
) -> tuple[Survey, bytes]:
    presence.require_present(history)
    rules, folder = history.rules(), history.folder()
    if last is None and (earlier := last_look(history)):
        last, hints_suffice = earlier.root, hints_suffice and earlier.rules == rules.fingerprint
    elif last is None:
        tip = history.tip()
        last, hints_suffice = tip.root if tip else None, False
    scan = Scan(str(folder), rules, keeper, progress, reread)
    try:
        place = place_of(folder)
        root = scan.hinted(last) if last and hints_suffice else scan.everything(last)
        still_there = place_of(folder) == place
    except OSError as error:
        presence.require_present(history)
        raise Unavailable(presence.explain(Availability.UNREADABLE, folder)) from error
    if not still_there:  # unplugged or swapped while we looked: what seemed deleted may not be
        raise Unavailable(presence.explain(Availability.DISCONNECTED, folder))
    return Survey(root, scan.vouched), rules.fingerprint


def new_snapshot(history: History, kind: SnapshotKind, root: Entry, branch: Branch | None = None) -> Snapshot:
    """The next snapshot on the branch, not yet stored. The caller holds the lock."""
    branch = branch or history.current_branch()
    parent = history.tip(branch)
    sequence = history.store.revision() + 1
    return Snapshot(new_id(), sequence, parent.id if parent else None, branch.id, history.clock(), kind, root)


def place_news(history: History) -> list[Record]:
    """A record of the folder's volume and file id, if they are no longer the stored ones."""
    stored = history.place()
    try:
        found = replace(place_of(history.folder()), protected=stored.protected)
    except OSError:  # gone just now; the next look reports it
        return []
    return [] if found == stored else [found]


def save(
    history: History,
    kind: SnapshotKind,
    progress: Progress,
    name: str | None = None,
    hints: Collection[str] = (),
    hints_suffice: bool = False,
) -> Saved:
    with writing(history.store, progress) as writer:
        writer.spares_disk = True
        if name is not None:
            name = names.free_checkpoint_name(history, name)
        root = survey(history, writer, progress, hints, hints_suffice=hints_suffice).root
        progress.stop_if_cancelled()
        tip = history.tip()
        if tip and name is None and tip.root.state == root.state:
            snapshot = replace(tip, root=_brought_up_to_date(writer.trees, tip.root, root, kind))
        else:
            snapshot = replace(new_snapshot(history, kind, root), name=name)
        created = tip is None or snapshot.id != tip.id
        raised = alarms.after_save(history, writer, snapshot) if created else []
        writer.commit(*([snapshot] if snapshot != tip else []), *raised, *place_news(history))
        return Saved(snapshot, created, list_skips(writer.trees.load, root))


def _brought_up_to_date(trees: Trees, tip: Entry, now: Entry, kind: SnapshotKind) -> Entry:
    """The latest snapshot stands in for the one that was not needed, so it learns what that one would know.

    A stale file that has now been read is stale no more. And for someone who asked to save, what is skipped
    now must be left alone when that snapshot is restored. Neither alters the state.
    """
    if tip.ref == now.ref:
        return tip
    edits: dict[str, Entry | None] = {}
    try:
        for path, entry in skipped_entries(trees.load, tip):
            fresh = lookup(trees.load, now, path)
            if fresh and not fresh.skip and same(entry, fresh):
                edits[path] = fresh
        for path, entry in skipped_entries(trees.load, now) if kind is SnapshotKind.MANUAL else ():
            if entry.skip and not entry.skip.is_clutter and lookup(trees.load, tip, path) is None:
                edits[path] = entry
        return trees.edit(tip, edits) if edits else tip
    except Damaged:  # the same state, freshly stored, mends it
        return now
