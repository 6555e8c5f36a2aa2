"""Making the index agree with the packs on disk."""

import os
from pathlib import Path

from timemachine.errors import Damaged
from timemachine.store import packs
from timemachine.store.index import Index
from timemachine.system import durable, files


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
