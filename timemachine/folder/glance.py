"""Going through a whole folder without reading a file or a tree."""

import os
from operator import itemgetter

from timemachine.folder.locations import inside
from timemachine.folder.rules import Rules
from timemachine.folder.stat_cache import StatCache, listing_mark
from timemachine.model import join
from timemachine.system import files
from timemachine.system.progress import Progress

DEEPEST = 150  # every walk of a tree recurses, and Python's stack is not endless


def changed_directories(root: str, rules: Rules, cache: StatCache, progress: Progress) -> dict[str, bool]:
    """Those that the stat cache does not vouch for, and whether what is below each went unseen.

    A full scan spends its time here.
    """
    changed, waiting, size_in = {}, [(root, "")], itemgetter(0)
    while waiting:
        location, path = waiting.pop()
        progress.stop_if_cancelled()
        try:
            signs, folders = files.signs_in(location)
        except OSError:  # the scan meets it too, and says why
            changed[path] = True
            continue
        if listing_mark(signs) == cache.listing(path):
            progress.files += len(signs) - len(folders)
            progress.bytes += sum(map(size_in, signs.values()))
        else:
            changed[path] = False
        if rules.holds_dependencies(path, signs):
            changed[path] = True
            continue
        for name in folders:
            child = join(path, name)
            if not rules.reason(child, name, True) and child.count("/") < DEEPEST:
                waiting.append((inside(location, name), child))
    return changed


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
