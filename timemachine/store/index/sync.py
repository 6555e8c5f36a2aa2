"""Making the index agree with the packs on disk."""

import os
import time
from pathlib import Path

from timemachine.errors import Damaged
from timemachine.store import packs
from timemachine.store.index.index import Index
from timemachine.system import durable, files
from timemachine.system.clock import SECOND

_SET_BACK = 60 * SECOND


def list_packs(folder: Path) -> dict[str, int]:
    """Each pack's name and size."""
    try:
        with os.scandir(folder) as listing:
            names = {item: item.name.removesuffix(packs.SUFFIX) for item in listing}
    except FileNotFoundError:
        return {}
    return {
        name: item.stat().st_size for item, name in names.items() if name != item.name and packs.is_name(name)
    }


class PackFolderStamp:
    """Shows that no pack has come or gone since our own last change, without listing them all.

    We set the directory's date back. Whatever changes it next sets that to the present, however coarse the clock.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._sealed: tuple[int, ...] | None = None
        self._found = 0  # its date when our change began
        self._keeps_dates = False  # FAT, for one, never dates a directory anew

    def open(self) -> bool:
        """Whether it was unbroken. The caller holds the lock, as for the next."""
        sealed, self._sealed = self._sealed, None
        try:
            status = os.stat(self._folder)
        except FileNotFoundError:
            return False
        self._found = status.st_mtime_ns
        return sealed == (status.st_ino, status.st_mtime_ns)

    def close(self) -> None:
        self._keeps_dates |= os.stat(self._folder).st_mtime_ns != self._found
        if self._keeps_dates:
            earlier = time.time_ns() - _SET_BACK - int.from_bytes(os.urandom(5))  # unlike another process's
            os.utime(self._folder, ns=(earlier, earlier))
            status = os.stat(self._folder)
            if time.time_ns() - status.st_mtime_ns > _SET_BACK // 2:
                self._sealed = status.st_ino, status.st_mtime_ns


def are_as_known(folder: Path, known: dict[str, tuple[int, bool]]) -> bool:
    prefix = os.path.join(folder, "")
    try:
        return all(
            (os.stat(prefix + name + packs.SUFFIX).st_size == size) == sound
            for name, (size, sound) in known.items()
        )
    except FileNotFoundError:
        return False


def sweep(folder: Path, index: Index) -> None:
    """Remove what a writer that died left half-written. The caller holds the lock."""
    if not folder.is_dir():
        folder.mkdir(0o700)
        durable.flush_folder(folder.parent)
    for name in os.listdir(folder):
        if name.endswith(packs.UNFINISHED_SUFFIX):
            pack = name.removesuffix(packs.UNFINISHED_SUFFIX)
            if pack in index.packs():  # finished after all: a disk that cannot flush a folder lost the rename
                files.replace(folder / name, packs.path_of(folder, pack))
            else:
                os.unlink(folder / name)


def read_in(folder: Path, index: Index, sizes: dict[str, int]) -> list[str]:
    """Add these packs to the index. Returns those that cannot be read."""
    unreadable = []
    for name, size in sorted(sizes.items()):
        try:
            index.add([(name, size, packs.read_table(packs.path_of(folder, name)))], {})
        except Damaged:
            unreadable.append(name)
    return unreadable
