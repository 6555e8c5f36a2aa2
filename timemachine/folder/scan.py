"""Scanning the folder into a tree: all of it, or only where the watcher hints that something changed."""

import os
import stat
import time
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Protocol

from msgspec import Struct
from msgspec.structs import replace

from timemachine.errors import Damaged
from timemachine.folder import database_reader, databases, environments, listing, stable_read
from timemachine.folder.changed_directories import DEEPEST, changed_directories
from timemachine.folder.file_reader import DoesNotFit, FileReader, Room
from timemachine.folder.lookahead import FileRead, Lookahead, Readers
from timemachine.folder.outward_links import leads_out
from timemachine.folder.skip_rules import OUR_TEMPORARY_FILE, Rules
from timemachine.folder.skipping import Skipping, is_being_saved, renamed_out_of_saving
from timemachine.folder.stable_read import PutFile, Stamp
from timemachine.folder.stat_cache import CROWDED, StatCache, listing_fingerprint
from timemachine.model import Entry, EntryKind, SkipCause, SkipReason, Tree, join
from timemachine.system import files
from timemachine.system.files import tags
from timemachine.system.files.dir_entry import Listed, StatFields
from timemachine.system.progress import Progress

_FILE = EntryKind.FILE  # looking a member up is slow
_WORTH_NOT_LISTING = 512  # files in and below a directory


class TreeSpace(Protocol):
    """Where a scan loads earlier trees from and saves new ones."""

    def load(self, entry: Entry | None) -> Tree: ...
    def peek(self, entry: Entry | None) -> Tree: ...
    def save(self, tree: Tree, mode: int) -> Entry: ...
    def update(self, folder: Entry | None, edits: Mapping[str, Entry | None], mode: int) -> Entry: ...


class ScanSink(Struct, frozen=True):
    """Where a scan puts what it finds: a history, or nowhere when we are only looking."""

    put_file: PutFile
    trees: TreeSpace
    cache: StatCache
    room: Room | None = None
    readers: Readers | None = None


@dataclass
class _Directory:
    """The working state of one directory while it is being scanned."""

    location: str
    path: str
    earlier: Tree
    thorough: bool  # nothing below it is taken as it was
    trusted: Collection[bytes] = ()
    fingerprints: list[bytes] = field(default_factory=list)
    # The stat fields of the names whose entries follow from those fields alone.
    fields: dict[str, StatFields] = field(default_factory=dict)
    names: set[str] | None = None  # listed again, once something could not be found
    # The files that may be part of a database, and whose bytes are new to us.
    maybe_databases: dict[str, tuple[Stamp | None, Entry]] = field(default_factory=dict)


class Scan:
    """One pass over the folder, which gives the entry of its root.

    `afresh`, `hinted` and `everything` are the three ways to run it. Each raises OSError or Crowded if the folder
    itself cannot be listed; trouble with anything inside becomes a skipped entry.
    """

    def __init__(
        self, root: str, rules: Rules, sink: ScanSink, progress: Progress, reread: Iterable[str] = ()
    ) -> None:
        """The files in `reread` are read whatever the stat cache says."""
        self._root = files.long_path(root)
        self._rules = rules
        self._real_root = os.path.realpath(root)
        self._skipping = Skipping(rules)
        self._reader = FileReader(sink.put_file, sink.room, progress)
        self._ahead = Lookahead(rules, sink.readers, progress) if sink.readers else None
        self._trees, self._cache = sink.trees, sink.cache
        self._progress = progress
        self._hinted = set(reread)
        self._changed: dict[str, bool] = {}  # directories in which every name is to be looked at
        self._leads: dict[str, set[str]] = {}  # the names in each that are hinted or changed, or lead there
        self._lead_to(self._hinted)
        self._is_afresh = False
        self.trusted_stamps: dict[str, Stamp] = {}  # of the hinted files: an equal stamp means equal bytes

    def afresh(self, last: Entry | None) -> Entry:
        """Visits every name, taking no directory over from `last`, the root of the previous scan."""
        self._is_afresh = True
        return self._from_the_top(last, thorough=True)

    def hinted(self, last: Entry) -> Entry:
        """Visits only the hinted paths. `last` is the root of the previous scan, made under the same rules."""
        return self._from_the_top(last, thorough="" in self._hinted)

    def everything(self, last: Entry) -> Entry:
        """Finds the changed directories, then visits those and the hinted paths. `last` is as for `hinted`."""
        self._changed = changed_directories(self._root, self._rules, self._cache, self._progress, last.files)
        self._lead_to(self._changed)
        return self.hinted(last)

    def _from_the_top(self, last: Entry | None, thorough: bool) -> Entry:
        return self._folder(self._root, "", files.permission_bits(os.stat(self._root)), last, thorough)

    def _lead_to(self, paths: Iterable[str]) -> None:
        for path in paths:
            while path:
                path, _, name = path.rpartition("/")
                self._leads.setdefault(path, set()).add(name)

    def _folder(self, location: str, path: str, mode: int, last: Entry | None, thorough: bool) -> Entry:
        if last is None or last.skip or not last.is_folder:
            return self._scan_whole(location, path, mode, last, thorough=True)
        if thorough or path in self._changed:
            return self._scan_whole(location, path, mode, last, thorough or self._changed[path])
        if path and path not in self._leads:
            return replace(last, mode=mode)
        if self._skipping.is_searched(path):
            return self._scan_whole(location, path, mode, last, thorough=False)
        try:
            return self._scan_part(location, path, mode, last)
        except Damaged:
            return self._scan_whole(location, path, mode, None, thorough=True)

    def _scan_whole(self, location: str, path: str, mode: int, last: Entry | None, thorough: bool) -> Entry:
        self._cache.set_listing(path, None)
        items, read = self._listing_and_files(location, path, last)
        try:
            earlier = self._trees.load(last)
        except Damaged:  # look at everything afresh, which stores it again
            earlier = {}
        if skipped := self._skipping.enter(path, items, earlier, is_being_saved(last)):
            return skipped
        # A marker that has come or gone changes what is skipped further down.
        thorough = thorough or any((name in items) != (name in earlier) for name in environments.MARKERS)
        here = _Directory(location, path, earlier, thorough, self._cache.files_in(path) if earlier else ())
        stubs = files.cloud_stubs(items)
        tree = {name: _stale(earlier.get(name), SkipReason.CLOUD_ONLY) for name in stubs.values()}
        tree |= (unchanged := {} if stubs else self._unchanged_files(here, items))
        for name in sorted(items.keys() - unchanged.keys()):
            if name in read:
                tree[name] = _taken_in(here, name, read.pop(name))
            elif name not in stubs and (entry := self._child(here, items[name])):
                tree[name] = entry
        for name, entry in (
            corrections := self._corrections(here, tree, earlier.keys() - tree.keys())
        ).items():
            tree.pop(name, None)
            tree |= {name: entry} if entry else {}
        for name in earlier.keys() - tree.keys():
            self._forget(join(path, name), earlier[name])
        if set(here.fingerprints) != set(here.trusted):
            self._cache.set_files(path, here.fingerprints)
        if self._skipping.is_searched(path) and (skipped := self._skipping.instead_of(path, tree)):
            return skipped
        if not corrections and here.fields.keys() == items.keys():
            self._cache.set_listing(path, listing_fingerprint({name: here.fields[name] for name in items}))
        if unchanged:
            edits = {name: tree.get(name) for name in (earlier.keys() | tree.keys()) - unchanged.keys()}
            return self._trees.update(last, edits | corrections, mode)
        return self._trees.save(tree, mode)

    def _unchanged_files(self, here: _Directory, items: Mapping[str, Listed]) -> dict[str, Entry]:
        """A short cut through a large directory in which a few names changed: the files that plainly did not."""
        if here.thorough or len(here.trusted) <= _WORTH_NOT_LISTING or self._skipping.is_searched(here.path):
            return {}
        if not self._skipping.is_plain(here.path) or any(name in items for name in environments.MARKERS):
            return {}
        found, hinted = {}, self._leads.get(here.path, ())
        for name, known in here.earlier.items():
            if known.kind is _FILE and not known.skip and name in items and name not in hinted:
                self._progress.stop_if_cancelled()
                try:
                    status = files.status_of_listed(items[name])
                except OSError:  # met again, and explained
                    continue
                if self._reader.is_as_known(status, known, here.trusted, here.fingerprints):
                    found[name], here.fields[name] = known, files.stat_fields_of(status)
        return found

    def _listing_and_files(
        self, location: str, path: str, last: Entry | None
    ) -> tuple[Mapping[str, Listed], dict[str, FileRead]]:
        """A directory's names, and those of its files that other processes have read."""
        unlimited = self._is_unlimited(path, last)
        if self._ahead and last is None and self._skipping.is_plain(path) and not unlimited:
            ahead = self._ahead.listing(location, path)
            return ahead.items, ahead.read
        return listing.names_in(location, unlimited=unlimited), {}

    def _is_unlimited(self, path: str, last: Entry | None) -> bool:
        """Whether a directory is saved however many names it has: it was, or the user has asked for it."""
        was_saved = last is not None and last.files > listing.MOST_NAMES
        return was_saved or (bool(path) and self._rules.is_included(path, True))

    def _scan_part(self, location: str, path: str, mode: int, last: Entry) -> Entry:
        """Looks at the names that we have a reason to, and at any that have come or gone."""
        earlier, names = self._trees.peek(last), self._leads.get(path, set())
        edits: dict[str, Entry | None] = {}
        # A name that we know and that is still there tells of an edit. Only the listing can tell how a new one
        # is spelled, and what became of one that is gone.
        items = None
        if any(name in earlier for name in environments.MARKERS):
            return self._scan_whole(location, path, mode, last, thorough=False)
        if last.files > _WORTH_NOT_LISTING and all(name in earlier for name in names):
            items = files.look_up(location, names)
        if items is None:
            items, earlier = (
                listing.names_in(location, unlimited=self._is_unlimited(path, last)),
                self._trees.load(last),
            )
            if any(name in items for name in environments.MARKERS) or files.cloud_stubs(items):
                return self._scan_whole(location, path, mode, last, thorough=False)
            names = (names & items.keys()) | (items.keys() - earlier.keys())
            edits = dict.fromkeys(earlier.keys() - items.keys())
        here = _Directory(location, path, earlier, thorough=False)
        if any(name in earlier and earlier[name].cause == SkipCause.NO_ROOM for name in names):
            here.trusted = self._cache.files_in(path)
        for name in sorted(names):
            edits[name] = self._child(here, items[name])
        gone = [name for name, entry in edits.items() if entry is None and name in earlier]
        edits |= self._corrections(here, edits, gone)
        if added := [each for each in here.fingerprints if each not in here.trusted]:
            self._cache.add_files(path, added)
        for name, entry in edits.items():
            if not (_is_open_folder(entry) and _is_open_folder(earlier.get(name))):
                self._cache.set_listing(path, None)
            if entry is None and name in earlier:
                self._forget(join(path, name), earlier[name])
        return self._trees.update(last, edits, mode)

    def _corrections(
        self, here: _Directory, found: Mapping[str, Entry | None], gone: Collection[str]
    ) -> dict[str, Entry | None]:
        """The entries that have to differ from those `found`, because of what other names in the directory did."""
        fixed: dict[str, Entry | None] = {}
        with suppress(Damaged):  # the rename then shows as a removal
            fixed |= renamed_out_of_saving(here.location, here.earlier, found, gone, self._trees.load)
        journals = (name for name in gone if name.endswith(databases.JOURNAL_SUFFIXES))
        for database in sorted(set(map(databases.database_of, (*here.maybe_databases, *journals)))):
            if databases.is_database_at(os.path.join(here.location, database)):
                here.trusted = here.trusted or self._cache.files_in(here.path)
                as_one = database_reader.read_as_one(
                    here.location, database, here.earlier, lambda name: self._member(here, name)
                )
                for name, entry in as_one.items():
                    if entry != found.get(name, None if name in gone else here.earlier.get(name)):
                        fixed[name] = entry
        return fixed

    def _member(self, here: _Directory, name: str) -> Entry | None:
        """The entry of a database's file as it is now. One that this scan has just read is not read again."""
        stamp, entry = here.maybe_databases.get(name, (None, None))
        if stamp and stamp == database_reader.stamp_at(os.path.join(here.location, name)):
            return entry
        items = files.look_up(here.location, [name])
        return self._child(here, items[name]) if items else None

    def _forget(self, path: str, gone: Entry) -> None:
        """Drops a removed directory from the stat cache. This only saves room: a leftover misleads no one."""
        if gone.is_folder:
            self._cache.forget(path)
            with suppress(Damaged):
                for name, entry in self._trees.load(gone).items():
                    self._forget(join(path, name), entry)

    def _child(self, here: _Directory, item: Listed) -> Entry | None:
        self._progress.stop_if_cancelled()
        name = item.name
        known = here.earlier.get(name)
        entry = self._entry_or_failure(here, item, known)
        if entry and entry.skip and entry.skip.needs_attention and entry.skip is not SkipReason.CLOUD_ONLY:
            here.maybe_databases[name] = None, entry  # the others of its database must wait for it
        return entry

    def _entry_or_failure(self, here: _Directory, item: Listed, known: Entry | None) -> Entry | None:
        name = item.name
        try:
            return self._entry(here, item, join(here.path, name), known)
        except (FileNotFoundError, NotADirectoryError):
            # Gone since the listing, unless it is still listed: a name that cannot be opened is not deleted.
            if here.names is None or name in here.names:
                here.names = _names_left_in(here.location)
            return _stale(known, SkipReason.CHANGING) if name in here.names else None
        except DoesNotFit:
            return replace(_stale(known, SkipReason.TOO_LARGE, outdated=True), cause=SkipCause.NO_ROOM)
        except listing.Crowded:
            self._cache.set_listing(join(here.path, name), CROWDED)
            return replace(_stale(known, SkipReason.TOO_LARGE, outdated=True), cause=SkipCause.CROWDED)
        except stable_read.KeepsChanging:
            return _stale(known, SkipReason.CHANGING, outdated=True)
        except OSError as error:
            reason = SkipReason.IN_USE if files.is_in_use_error(error) else SkipReason.UNREADABLE
            return _stale(known, reason, _differs_from_saved(item, known))

    def _entry(self, here: _Directory, item: Listed, path: str, known: Entry | None) -> Entry:
        name = item.name
        if skipped := self._skipping.entry(path, name, item.is_dir(follow_symlinks=False), known):
            if not OUR_TEMPORARY_FILE.fullmatch(name):  # a restore leaves those out of the tree
                with suppress(OSError):  # it is skipped all the same
                    here.fields[name] = files.stat_fields_of(files.status_of_listed(item))
            return skipped
        status = files.status_of_listed(item)
        if files.is_link(status):
            is_settled = stable_read.is_past_racy_window(stable_read.stamp_of(status), time.time_ns())
            target = os.readlink(item.path)
            cause = SkipCause.LINK if leads_out(self._real_root, path, target) else ""
            entry = Entry(EntryKind.LINK, ref=files.encode_name(target), cause=cause)
            if not is_settled:
                return entry
        elif files.is_cloud_only(status):
            entry = _stale(known, SkipReason.CLOUD_ONLY, _differs_from_saved(item, known))
        elif stat.S_ISDIR(status.st_mode):
            if path.count("/") >= DEEPEST:
                return _stale(known, SkipReason.UNREADABLE)
            thorough = here.thorough or path in self._hinted
            entry = self._folder(item.path, path, files.permission_bits(status), known, thorough)
            if entry.skip:
                return entry
            entry = replace(entry, mtime=stable_read.modified_time(status), tags=tags.read(item.path, status))
        elif not stat.S_ISREG(status.st_mode):
            entry = Entry(EntryKind.UNSAVED, skip=SkipReason.SPECIAL)
        elif self._rules.is_too_large(path, status.st_size):
            entry = _stale(known, SkipReason.TOO_LARGE, _differs_from_saved(item, known))
        else:
            return self._file(here, item, path, known, status)
        here.fields[name] = files.stat_fields_of(status)
        return entry

    def _file(
        self, here: _Directory, item: Listed, path: str, known: Entry | None, status: os.stat_result
    ) -> Entry:
        is_hinted = path in self._hinted
        entry, status, is_final = self._reader.entry(
            item.path,
            status,
            known,
            here.trusted,
            here.fingerprints,
            must_read=is_hinted,
            must_read_tags=self._is_afresh,
        )
        if is_final:
            here.fields[item.name] = files.stat_fields_of(status)
            if is_hinted:
                self.trusted_stamps[path] = stable_read.stamp_of(status)
        if (not known or known.ref != entry.ref or known.skip) and databases.may_be_part(
            item.name, entry.size
        ):
            here.maybe_databases[item.name] = stable_read.stamp_of(status), entry
        return entry


def _taken_in(here: _Directory, name: str, read: FileRead) -> Entry:
    mode, size, modified, file_id, found_tags, is_sparse, fields, fingerprints = read
    entry = Entry(_FILE, mode, size, modified, file_id, tags=found_tags, sparse=is_sparse)
    here.fingerprints += fingerprints
    if fields:
        here.fields[name] = fields
    if databases.may_be_part(name, size):
        here.maybe_databases[name] = None, entry  # with no stamp, a database is read again with its journals
    return entry


def _names_left_in(folder: str) -> set[str]:
    try:
        return set(os.listdir(folder))
    except (FileNotFoundError, NotADirectoryError):
        return set()


def _is_open_folder(entry: Entry | None) -> bool:
    return entry is not None and entry.is_folder and not entry.skip


def _stale(known: Entry | None, reason: SkipReason, outdated: bool = False) -> Entry:
    if known and known.is_saved:
        return replace(known, skip=reason, outdated=outdated, cause="")
    return Entry(EntryKind.UNSAVED, skip=reason)


def _differs_from_saved(item: Listed, known: Entry | None) -> bool:
    """Whether a file that we cannot read is, going by its size and date, no longer the version that we have."""
    try:
        status = files.status_of_listed(item)
    except OSError:
        return True
    if known is None or known.is_folder:
        return not stat.S_ISDIR(status.st_mode)
    return (status.st_size, stable_read.modified_time(status)) != (known.size, known.mtime)
