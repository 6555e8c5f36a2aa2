"""Whole packs in a directory, a history's or a second copy's: listing, reading, verifying and placing them."""

import errno
import os
from io import BufferedReader
from itertools import groupby
from pathlib import Path

from timemachine.errors import Damaged
from timemachine.store import packs
from timemachine.store.soundness import Soundness
from timemachine.system import durable, files
from timemachine.system.language import _

_LARGEST_PACK = 8 * packs.MAX_FRAME_BYTES  # far above any that we write; bounds what damage can make us read
_BLOCK = 32 * 1024


def read_pack(path: Path) -> bytes:
    """A pack's bytes, or none if it is gone. Bad sectors read as zeros, and so spoil only their own part."""
    try:
        try:
            return _read(path, 0, _LARGEST_PACK)
        except OSError as error:
            if not files.is_media_error(error):
                raise
        size = min(os.lstat(path).st_size, _LARGEST_PACK)
        return b"".join(_read_or_zeros(path, at, min(_BLOCK, size - at)) for at in range(0, size, _BLOCK))
    except FileNotFoundError:
        return b""


def soundness_of(path: Path) -> Soundness:
    return soundness_in(read_pack(path))


def place_pack(data: bytes, folder: Path, name: str, at_least: Soundness) -> Soundness:
    """Write a pack, and name it only once it is flushed and reads back that sound. The caller flushes the folder."""
    if not data:
        return Soundness.BROKEN
    # Not under its own name: a history's sweep would take that for a pack that was finished.
    unfinished = folder / (os.urandom(16).hex() + packs.UNFINISHED_SUFFIX)
    try:
        durable.write_for_reading_back(unfinished, data)
        if read_pack(unfinished) != data:
            raise OSError(errno.EIO, _("what was written did not read back right"))
        found = soundness_in(data)
        if found >= at_least:
            files.replace(unfinished, packs.path_of(folder, name))
        return found
    finally:
        unfinished.unlink(missing_ok=True)


def soundness_in(data: bytes) -> Soundness:
    try:
        table = packs.table_in(data)
    except Damaged:
        return Soundness.BROKEN
    # An empty file's frame may have no length, and then starts where the next one does.
    copies = packs.contents("", table)
    for _frame, group in groupby(copies, lambda copy: (copy[2].frame_start, copy[2].stored_size)):
        members = list(group)
        first = members[0][2]
        try:
            stored = data[first.frame_start : first.frame_start + first.stored_size]
            frame = packs.decompress(stored, first.plain_size)
        except Damaged:
            return Soundness.FLAWED
        if not all(
            packs.is_right(object_id, kind, where.cut_from(frame)) for object_id, kind, where in members
        ):
            return Soundness.FLAWED
    return Soundness.WHOLE


def _read(path: Path, start: int, most: int) -> bytes:
    with BufferedReader(files.open_shared(path)) as file:
        file.seek(start)
        return file.read(max(0, min(most, os.fstat(file.fileno()).st_size - start)))


def _read_or_zeros(path: Path, start: int, size: int) -> bytes:
    try:
        return _read(path, start, size)
    except OSError as error:
        if not files.is_media_error(error):
            raise
        return bytes(size)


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


def records_in(path: Path) -> list[tuple[int, bytes]]:
    """A pack's records with their numbers, or none if its table cannot be read."""
    try:
        return packs.read_table(path).records
    except Damaged:  # a check names the damage; here it only means that the pack has nothing to give
        return []
