"""Going through a whole folder without reading a file or a tree."""

import os
from itertools import chain
from operator import itemgetter

from timemachine.folder.safe_paths import inside
from timemachine.folder.skip_rules import Rules
from timemachine.folder.stat_cache import StatCache, listing_mark
from timemachine.model import join
from timemachine.system import files
from timemachine.system.processes import fork_map
from timemachine.system.progress import Progress

DEEPEST = 150  # every walk of a tree recurses, and Python's stack is not endless


_Place = tuple[str, str]  # a directory on disk, and its path
_Findings = tuple[dict[str, bool], int, int]  # changed directories, and the files and bytes in the others

_WORTH_A_TWIN = 10_000  # files
_SHARES = 40


def changed_directories(
    root: str, rules: Rules, cache: StatCache, progress: Progress, expected_files: int
) -> dict[str, bool]:
    """Those that the stat cache does not vouch for, and whether what is below each went unseen.

    A full scan spends its time here.
    """

    def look_below(place: _Place) -> _Findings:
        glance = _Glance(rules, cache)
        waiting = [place]
        while waiting:
            progress.stop_if_cancelled()
            waiting += glance.at(*waiting.pop())
        return glance.changed, glance.files, glance.bytes

    top, places = _Glance(rules, cache), [(root, "")]
    while 0 < len(places) < _SHARES:
        progress.stop_if_cancelled()
        places += top.at(*places.pop(0))
    is_shared = progress.may_fork and expected_files >= _WORTH_A_TWIN and fork_map.is_possible()
    found = fork_map.share(look_below, places) if is_shared else map(look_below, places)
    changed: dict[str, bool] = {}
    for directories, count, size in chain([(top.changed, top.files, top.bytes)], found):
        changed |= directories
        progress.files += count
        progress.bytes += size
    return changed


class _Glance:
    def __init__(self, rules: Rules, cache: StatCache) -> None:
        self._rules = rules
        self._cache = cache
        self.changed: dict[str, bool] = {}
        self.files = self.bytes = 0

    def at(self, location: str, path: str) -> list[_Place]:
        """Returns the subfolders to go on with."""
        try:
            signs, folders = files.signs_in(location)
        except OSError:  # the scan meets it too, and says why
            self.changed[path] = True
            return []
        if self._rules.holds_dependencies(path, signs):
            self.changed[path] = True
            return []
        if listing_mark(signs) == self._cache.listing(path):
            self.files += len(signs) - len(folders)
            self.bytes += sum(map(itemgetter(0), signs.values()))
        else:
            self.changed[path] = False
        return [
            (inside(location, name), child)
            for name in folders
            if not self._rules.reason(child := join(path, name), name, True) and child.count("/") < DEEPEST
        ]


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
