"""Finding the directories that have changed, by comparing their listings with the stat cache.

No file and no stored tree is read.
"""

from itertools import chain
from operator import itemgetter

from timemachine.folder import environments
from timemachine.folder.safe_paths import inside
from timemachine.folder.skip_rules import Rules
from timemachine.folder.stat_cache import CROWDED, StatCache, listing_fingerprint
from timemachine.model import join
from timemachine.system import files
from timemachine.system.processes import fork_map
from timemachine.system.progress import Progress

DEEPEST = 150  # every walk of a tree recurses, and Python's stack is not endless


_Place = tuple[str, str]  # a directory on disk, and its path
_Findings = tuple[dict[str, bool], int, int]  # changed directories, and the files and bytes in the others

_WORTH_FORKING = 10_000  # files
_SUBTREES_TO_SHARE = 40


def changed_directories(
    root: str, rules: Rules, cache: StatCache, progress: Progress, expected_files: int
) -> dict[str, bool]:
    """The directories whose listing differs from the stat cache's, each with whether its subfolders went
    unchecked.

    A full scan spends its time here, so a large folder is shared with a forked process where that is allowed.
    """

    def check_subtree(place: _Place) -> _Findings:
        checker = _ListingChecker(rules, cache)
        waiting = [place]
        while waiting:
            progress.stop_if_cancelled()
            waiting += checker.check(*waiting.pop())
        return checker.changed, checker.files, checker.bytes

    top, places = _ListingChecker(rules, cache), [(root, "")]
    while 0 < len(places) < _SUBTREES_TO_SHARE:
        progress.stop_if_cancelled()
        places += top.check(*places.pop(0))
    is_shared = progress.may_fork and expected_files >= _WORTH_FORKING and fork_map.is_possible()
    found = fork_map.share(check_subtree, places) if is_shared else map(check_subtree, places)
    changed: dict[str, bool] = {}
    for directories, count, size in chain([(top.changed, top.files, top.bytes)], found):
        changed |= directories
        progress.files += count
        progress.bytes += size
    return changed


class _ListingChecker:
    """Checks directories against the stat cache, and counts the files and bytes of the unchanged ones."""

    def __init__(self, rules: Rules, cache: StatCache) -> None:
        self._rules = rules
        self._cache = cache
        self.changed: dict[str, bool] = {}
        self.files = self.bytes = 0

    def check(self, location: str, path: str) -> list[_Place]:
        """Checks one directory, and returns the subfolders to go on with."""
        if (known := self._cache.listing(path)) == CROWDED:
            self.changed[path] = True
            return []
        try:
            fields, folders = files.stat_fields_in(location)
        except OSError:  # the scan meets it too, and says why
            self.changed[path] = True
            return []
        is_marked = self._rules.skips_dependencies and not fields.keys().isdisjoint(environments.MARKERS)
        if is_marked and path and environments.marker_of_whole(fields):
            self.changed[path] = True
            return []
        if listing_fingerprint(fields) == known:
            self.files += len(fields) - len(folders)
            self.bytes += sum(map(itemgetter(0), fields.values()))
        else:
            self.changed[path] = False
        places = []
        for name in folders:
            if (child := join(path, name)).count("/") >= DEEPEST:
                continue
            if self._rules.reason(child, name, True) or (is_marked and name in environments.FOLDERS_OF_PARTS):
                if not self._rules.is_surely_skipped(child, name):  # only the scan can tell
                    self.changed[child] = True
            else:
                places.append((inside(location, name), child))
        return places
