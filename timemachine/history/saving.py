"""Taking a snapshot, and looking at the folder without taking one."""

from collections.abc import Collection

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from timemachine.errors import BadInput, Damaged, Unavailable
from timemachine.folder import listing
from timemachine.folder.scan import Scan, ScanSink
from timemachine.folder.skip_rules import Rules
from timemachine.folder.stable_read import Stamp, hash_file
from timemachine.folder.stat_cache import StatCache
from timemachine.folder.watch import probe
from timemachine.history import alarms, availability, names
from timemachine.history.diff import list_skips, lookup, skipped_entries
from timemachine.history.history import History, new_id, place_of
from timemachine.history.reading import pool
from timemachine.model import Availability, Branch, Entry, Saved, Snapshot, SnapshotKind, Tree, same
from timemachine.store.history_room import HistoryRoom
from timemachine.store.records import Record
from timemachine.store.trees import Trees
from timemachine.store.writer import Writer, writing
from timemachine.system.display import printable
from timemachine.system.language import _
from timemachine.system.log import record_failure
from timemachine.system.processes.pipe_worker import WorkerFailed
from timemachine.system.progress import Progress

_LAST_SCAN = b"last-look"


class LastScan(Struct, frozen=True):
    """The folder as last scanned. Its times and skips may be newer than the latest snapshot's."""

    root: Entry
    rules: bytes
    time: int


class ScanResult(Struct, frozen=True):
    """The tree that a scan found, and the stamps of the files whose bytes it has just read."""

    root: Entry
    trusted_stamps: dict[str, Stamp]
    is_afresh: bool = True  # otherwise some trees were taken over unread


def last_scan(history: History) -> LastScan | None:
    return _decode_scan(history.store.cached(_LAST_SCAN))


def _decode_scan(stored: bytes | None) -> LastScan | None:
    try:
        return msgspec.msgpack.decode(stored, type=LastScan) if stored else None
    except msgspec.DecodeError:  # only a cache: the next scan is a full one
        return None


def folder_mode(history: History) -> int:
    """The permissions of the folder itself as last seen, or 0 if they are not known."""
    latest = last_scan(history) or history.tip()
    return latest.root.mode if latest else 0


def scan_only(history: History, trees: Trees, progress: Progress) -> Entry:
    """The folder as it is now, in `trees` alone. Stores nothing, and waits for no one."""
    store = history.store
    room = HistoryRoom(store, spares_disk=False)  # as for the restore that this may be the preview of
    sink = ScanSink(hash_file, trees, StatCache(store.cached, store.cached_under), room)
    return _scan(history, history.rules(), sink, progress, (), None, hints_suffice=False).root


def unscanned_changes(history: History, progress: Progress) -> set[str]:
    """The paths that differ from the last scan in name, size or date. Reads no file, and waits for no one."""
    store, last = history.store, last_scan(history)
    if last is None:
        return {""}

    def tree_at(path: str) -> Tree | None:
        entry = lookup(store.trees.peek, last.root, path)
        return store.trees.load(entry) if entry and entry.is_folder and not entry.skip else None

    cache = StatCache(store.cached, store.cached_under)
    return probe.differing_paths(str(history.folder()), history.rules(), cache, tree_at, progress)


def scan_and_store(
    history: History,
    writer: Writer,
    progress: Progress,
    reread: Collection[str] = (),
    *,
    hints_suffice: bool = False,
    last: Entry | None = None,
    afresh: bool = False,
) -> ScanResult:
    """Store the folder's contents; they count from the writer's next commit."""
    room = HistoryRoom(history.store, spares_disk=writer.spares_disk)

    rules = history.rules()

    def scan(readers: pool.ReaderPool | None) -> tuple[ScanResult, StatCache]:
        cache = StatCache(writer.cached, writer.cached_under)
        sink = ScanSink(writer.put_file, writer.trees, cache, room, readers)
        return _scan(history, rules, sink, progress, reread, last, hints_suffice, afresh), cache

    scanned, counted = None, (progress.files, progress.bytes)
    if pool.would_help() and not writer.store_again:
        try:
            with pool.reading_for(writer, rules.max_file_bytes) as readers:
                scanned = scan(readers)
        except WorkerFailed as error:
            record_failure("A worker that read files has failed, so they are read again without", error)
            scanned, (progress.files, progress.bytes) = None, counted
    found, cache = scanned or scan(None)
    for key, value in cache.changes.items():
        writer.cache(key, value)
    writer.cache(_LAST_SCAN, msgspec.msgpack.encode(LastScan(found.root, rules.fingerprint, history.clock())))
    return found


def verify_trees(history: History, writer: Writer, progress: Progress, found: ScanResult) -> ScanResult:
    """Read back the trees that a scan took over unread, and scan afresh if a damaged one hides a subfolder."""
    try:
        if not found.is_afresh:
            writer.read_through(found.root)
    except Damaged:
        return scan_and_store(history, writer, progress, afresh=True)
    return found


def _scan(
    history: History,
    rules: Rules,
    sink: ScanSink,
    progress: Progress,
    reread: Collection[str],
    last: Entry | None,
    hints_suffice: bool,
    afresh: bool = False,
) -> ScanResult:
    availability.require_present(history)
    folder = history.folder()
    is_recent = last is not None
    if last is None and (earlier := _decode_scan(sink.cache.stored(_LAST_SCAN))):
        last, is_recent = earlier.root, earlier.rules == rules.fingerprint and not afresh
        if is_recent and not hints_suffice:
            sink.cache.load_listings()
            # A writer may have marked them for a newer look just now.
            is_recent = _decode_scan(sink.cache.stored(_LAST_SCAN)) == earlier
    elif last is None and (tip := history.tip()):
        last = tip.root
    scan = Scan(str(folder), rules, sink, progress, reread)
    try:
        place = place_of(folder)
        if last and is_recent:
            root = scan.hinted(last) if hints_suffice else scan.everything(last)
        else:
            root = scan.afresh(last)
        still_there = place_of(folder) == place
    except listing.Crowded:
        message = _(
            "{folder} has more than {n:,} files and folders directly in it, so it cannot be saved. "
            "Move some of them into subfolders."
        )
        raise BadInput(message.format(folder=printable(str(folder)), n=listing.MOST_NAMES)) from None
    except OSError as error:
        availability.require_present(history)
        raise Unavailable(availability.explain(Availability.UNREADABLE, folder)) from error
    if not still_there:  # unplugged or swapped while we looked: what seemed deleted may not be
        raise Unavailable(availability.explain(Availability.DISCONNECTED, folder))
    return ScanResult(root, scan.trusted_stamps, not is_recent)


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
    note: str | None = None,
) -> Saved:
    with writing(history.store, progress, routine=hints_suffice) as writer:
        writer.spares_disk = True
        if name is None:
            names.require_no_note(note)
        else:
            name = names.free_checkpoint_name(history, name)
        note = names.tidy_note(note or "")
        found = scan_and_store(history, writer, progress, hints, hints_suffice=hints_suffice)
        tip = history.tip()
        if not hints_suffice and not (tip and name is None and tip.root.state == found.root.state):
            found = verify_trees(history, writer, progress, found)
        root = found.root
        progress.stop_if_cancelled()
        if tip and name is None and tip.root.state == root.state:
            snapshot = replace(tip, root=_brought_up_to_date(writer.trees, tip.root, root, kind))
        else:
            snapshot = replace(new_snapshot(history, kind, root), name=name, note=note)
        created = tip is None or snapshot.id != tip.id
        raised = alarms.after_save(history, writer, snapshot) if created else []
        writer.commit(*([snapshot] if snapshot != tip else []), *raised, *place_news(history))
        return Saved(snapshot, created, list_skips(writer.trees.peek, root))


def _brought_up_to_date(trees: Trees, tip: Entry, now: Entry, kind: SnapshotKind) -> Entry:
    """The latest snapshot's tree, updated with what a scan that found no change has learned.

    A stale file that has now been read is stale no more. And for someone who asked to save, what is skipped
    now must be left alone when that snapshot is restored. Neither alters the state.
    """
    if tip.ref == now.ref:
        return tip
    edits: dict[str, Entry | None] = {}
    try:
        for path, entry in skipped_entries(trees.peek, tip):
            fresh = lookup(trees.peek, now, path)
            if fresh and not fresh.skip and same(entry, fresh):
                edits[path] = fresh
        for path, entry in skipped_entries(trees.peek, now) if kind is SnapshotKind.MANUAL else ():
            if entry.skip and not entry.skip.is_clutter and lookup(trees.peek, tip, path) is None:
                edits[path] = entry
        return trees.edit(tip, edits) if edits else tip
    except Damaged:  # the same state, freshly stored, mends it
        return now
