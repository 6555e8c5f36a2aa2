"""Estimating the size of a folder's first snapshot, without reading any file."""

import os

from timemachine.folder.skip_rules import Rules
from timemachine.model import join
from timemachine.system import files
from timemachine.system.progress import Progress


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
                    status = files.listed_status(item)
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
