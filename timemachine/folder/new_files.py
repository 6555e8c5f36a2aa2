"""Giving a new file or folder its bytes, tags, date and permissions, as far as its disk can hold them."""

import errno
import os
import stat
from collections.abc import Iterable
from pathlib import Path
from typing import BinaryIO

from timemachine.folder.safe_paths import Refused
from timemachine.model import Entry, UntouchedReason
from timemachine.system import durable, files
from timemachine.system.files.holes import SparseWriter
from timemachine.system.progress import Progress

OTHERS = stat.S_IRWXG | stat.S_IRWXO
_CANNOT_HOLD = (errno.EPERM, errno.ENOTSUP, errno.ENOSYS, errno.EINVAL)


def fill(file: BinaryIO, version: Entry, pieces: Iterable[bytes], progress: Progress) -> None:
    sparse = SparseWriter(file) if version.sparse else None
    remaining = version.size
    for piece in pieces:
        if (remaining := remaining - len(piece)) < 0:
            raise Refused(UntouchedReason.DAMAGED)
        (sparse or file).write(piece)
        progress.bytes += len(piece)
    if sparse:
        sparse.finish()
    file.flush()


def ask_for_mode(location: str | int, mode: int, *, is_ours: bool) -> None:
    try:
        os.chmod(location, mode)
    except OSError as error:
        if error.errno not in _CANNOT_HOLD or (error.errno == errno.EPERM and not is_ours):
            raise


def set_time(location: str | int, modified: int) -> None:
    try:
        os.utime(location, ns=(modified, modified))
    except OSError as error:  # a date that the disk cannot hold is no reason to withhold the file
        if error.errno not in _CANNOT_HOLD:
            raise


def make_root(folder: Path, mode: int) -> None:
    """Makes the folder that a snapshot is written into, no more open to others than `mode`, the original's.

    Where that is not known it is 0, and the folder is private.
    """
    if not folder.exists():
        durable.make_folders(folder, mode | stat.S_IRWXU)
    elif mode and (present := files.permission_bits(folder.stat())) & OTHERS & ~mode:
        ask_for_mode(str(folder), present & (mode | ~OTHERS), is_ours=True)
