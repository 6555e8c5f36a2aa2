"""Looking at the folder: all of it, or only where the watcher hints that something changed."""

import os
import stat
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Protocol

import msgspec
from msgspec.structs import replace

from timemachine.errors import Damaged
from timemachine.folder import reading
from timemachine.folder.reading import PutFile, Stamp
from timemachine.folder.rules import Rules
from timemachine.model import Entry, EntryKind, SkipReason, Tree, ancestors, join
from timemachine.system import files
from timemachine.system.progress import Progress

_DEEPEST = 150  # every walk of a tree recurses, and Python's stack is not endless

Seen = dict[bytes, tuple[Stamp, bytes]]  # one directory's stat cache: name, stamp, file id
SEEN_PREFIX = b"seen/"
_decode_seen = msgspec.msgpack.Decoder(Seen).decode


class TreeSpace(Protocol):
    def load(self, entry: Entry | None) -> Tree: ...
    def save(self, tree: Tree, mode: int) -> Entry: ...


@dataclass(frozen=True)
class Keeper:
    """Where a scan puts what it finds: a history, or nowhere when we are only looking."""

    put_file: PutFile
    trees: TreeSpace
    cached: Callable[[bytes], bytes | None]
    cache: Callable[[bytes, bytes | None], None]


class Scan:
    def __init__(
        self, root: str, rules: Rules, keeper: Keeper, progress: Progress, reread: Iterable[str] = ()
    ) -> None:
        """The files in `reread` are read whatever the stat cache says."""
        self._root = files.long_path(root)
        self._rules = rules
        self._keeper = keeper
        self._progress = progress
        self._hinted = set(reread)
        self._above_hints = {folder for path in self._hinted for folder in ancestors(path)}
        self.vouched: dict[str, Stamp] = {}  # of the hinted files: an equal stamp means equal bytes

    def everything(self, last: Entry | None) -> Entry:
        """An OSError means that the folder itself cannot be listed."""
        return self._folder(self._root, "", 0, last, thorough=True)

    def hinted(self, last: Entry) -> Entry:
        return self._folder(self._root, "", 0, last, thorough="" in self._hinted)

    def _folder(self, location: str, path: str, mode: int, last: Entry | None, thorough: bool) -> Entry:
        with os.scandir(location) as listing:
            items = {item.name: item for item in listing}
        if self._rules.holds_dependencies(path, items):
            return Entry(EntryKind.UNSAVED, skip=SkipReason.DEPENDENCIES)
        try:
            earlier = self._keeper.trees.load(last)
        except Damaged:  # look at everything afresh, which stores it again
            earlier = {}
        key = SEEN_PREFIX + files.encode_name(path)
        stored = self._keeper.cached(key)
        seen = read_seen(stored)
        still_seen: Seen = {}
        tree, listed = {}, set(items)
        thorough = thorough or not last or last.skip is not None
        for stub, name in files.cloud_stubs(items).items():
            del items[stub]
            tree[name] = _stale(earlier.get(name), SkipReason.CLOUD_ONLY)
        for name in sorted(items):
            child, known = join(path, name), earlier.get(name)
            raw_name = files.encode_name(name)
            if known and not (thorough or child in self._hinted or child in self._above_hints):
                tree[name] = known
                if raw_name in seen:
                    still_seen[raw_name] = seen[raw_name]
                continue
            self._progress.stop_if_cancelled()
            try:
                entry = self._entry(items[name], child, known, thorough, seen.get(raw_name), still_seen)
            except (FileNotFoundError, NotADirectoryError):
                # Gone since the listing, unless it is still listed: a name that cannot be opened is not deleted.
                listed = _names_in(location) if name in listed else listed
                if name not in listed:
                    continue
                entry = _stale(known, SkipReason.CHANGING)
            except reading.KeepsChanging:
                entry = _stale(known, SkipReason.CHANGING, outdated=True)
            except OSError as error:
                reason = SkipReason.IN_USE if files.is_in_use_error(error) else SkipReason.UNREADABLE
                entry = _stale(known, reason, _has_moved_on(items[name], known))
            tree[name] = entry
        if still_seen != seen:
            self._keeper.cache(key, msgspec.msgpack.encode(still_seen) if still_seen else None)
        return self._keeper.trees.save(tree, mode)

    def _entry(
        self,
        item: os.DirEntry[str],
        path: str,
        known: Entry | None,
        thorough: bool,
        seen: tuple[Stamp, bytes] | None,
        still_seen: Seen,
    ) -> Entry:
        if reason := self._rules.reason(path, item.name, item.is_dir(follow_symlinks=False)):
            return Entry(EntryKind.UNSAVED, skip=reason)
        status = files.status_of_listed(item)
        if files.is_link(status):
            return Entry(EntryKind.LINK, ref=files.encode_name(os.readlink(item.path)))
        if files.is_cloud_only(status):
            return _stale(known, SkipReason.CLOUD_ONLY, _has_moved_on(item, known))
        if stat.S_ISDIR(status.st_mode):
            if path.count("/") >= _DEEPEST:
                return _stale(known, SkipReason.UNREADABLE)
            thorough = thorough or path in self._hinted
            return self._folder(item.path, path, files.permission_bits(status), known, thorough)
        if not stat.S_ISREG(status.st_mode):
            return Entry(EntryKind.UNSAVED, skip=SkipReason.SPECIAL)
        if self._rules.is_too_large(path, status.st_size):
            return _stale(known, SkipReason.TOO_LARGE, _has_moved_on(item, known))

        if seen and seen[0] == reading.stamp_of(status) and path not in self._hinted:
            file_id = seen[1]
            still_seen[files.encode_name(item.name)] = seen
        else:
            started = time.time_ns()
            file_id, status = reading.read_stable(item.path, self._keeper.put_file, self._progress)
            if reading.can_vouch(stamp := reading.stamp_of(status), started):
                still_seen[files.encode_name(item.name)] = stamp, file_id
                if path in self._hinted:
                    self.vouched[path] = stamp
        self._progress.files += 1
        self._progress.bytes += status.st_size
        mode = files.permission_bits(status)
        return Entry(EntryKind.FILE, mode, status.st_size, reading.modified_time(status), file_id)


def _names_in(folder: str) -> set[str]:
    try:
        return set(os.listdir(folder))
    except (FileNotFoundError, NotADirectoryError):
        return set()


def _stale(known: Entry | None, reason: SkipReason, outdated: bool = False) -> Entry:
    if known and known.is_saved:
        return replace(known, skip=reason, outdated=outdated)
    return Entry(EntryKind.UNSAVED, skip=reason)


def _has_moved_on(item: os.DirEntry[str], known: Entry | None) -> bool:
    """Whether a file that we cannot read is, going by its size and date, no longer the version that we have."""
    try:
        status = files.status_of_listed(item)
    except OSError:
        return True
    if known is None or known.is_folder:
        return not stat.S_ISDIR(status.st_mode)
    return (status.st_size, reading.modified_time(status)) != (known.size, known.mtime)


def read_seen(stored: bytes | None) -> Seen:
    try:
        return _decode_seen(stored) if stored else {}
    except msgspec.DecodeError:  # only a cache: the files are read again
        return {}


def measure(root: str, rules: Rules, progress: Progress) -> dict[str, tuple[int, int]]:
    """Roughly how many files and bytes a first snapshot takes in, by subfolder ("" for the rest)."""
    totals: dict[str, tuple[int, int]] = {}
    waiting = [(files.long_path(root), "")]
    while waiting:
        location, path = waiting.pop()
        progress.stop_if_cancelled()
        count = size = 0
        try:
            with os.scandir(location) as listing:
                for item in listing:
                    child, is_folder = join(path, item.name), item.is_dir(follow_symlinks=False)
                    if rules.reason(child, item.name, is_folder):
                        continue
                    status = item.stat(follow_symlinks=False)
                    if files.is_cloud_only(status) or files.is_link(status):
                        continue
                    if is_folder:
                        waiting.append((item.path, child))
                    elif not rules.is_too_large(child, status.st_size):
                        count, size = count + 1, size + status.st_size
        except OSError:  # an estimate can do without it; the snapshot will list it as not protected
            pass
        top = path.partition("/")[0]
        so_far = totals.get(top, (0, 0))
        totals[top] = so_far[0] + count, so_far[1] + size
    return totals
