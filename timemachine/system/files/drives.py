"""Where removable drives turn up. The same one may get another letter or name each time it is plugged in."""

import glob
import os
import string
import sys
from pathlib import Path

_MOUNT_POINTS = ("/Volumes/*", "/media/*", "/run/media/*/*", "/mnt/*")


def drive_of(path: Path) -> Path:
    return next((each for each in (path, *path.parents) if os.path.ismount(each)), Path(path.anchor))


def other_drives(former: Path) -> list[Path]:
    """Where the drive that was at `former` could be now."""
    if sys.platform == "win32":
        found = [f"{letter}:\\" for letter in string.ascii_uppercase[2:]]
    else:
        beside = os.path.join(glob.escape(str(former.parent)), "*")
        patterns = (*_MOUNT_POINTS, beside) if former != former.parent else _MOUNT_POINTS
        found = sorted({each for pattern in patterns for each in glob.glob(pattern) if os.path.ismount(each)})
    return [Path(each) for each in found if Path(each) != former]


def drop_from_memory(descriptor: int) -> None:
    """Makes the next read of a flushed file come from the drive, where the system allows that."""
    if sys.platform == "linux":
        os.posix_fadvise(descriptor, 0, 0, os.POSIX_FADV_DONTNEED)
