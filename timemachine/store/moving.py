"""Moving and deleting a whole history."""

import filecmp
import os
import shutil
from contextlib import closing
from pathlib import Path

from timemachine.errors import StorageFailed
from timemachine.store.store import LEAVING, Store
from timemachine.system import durable, files, places
from timemachine.system.language import _
from timemachine.system.progress import Progress

_ORIGIN = "moved-from"
_BLOCK = 1024 * 1024
_MADE_ANEW = (".sqlite", ".sqlite-wal", ".sqlite-shm", ".lock", ".probe", ".unfinished", ".tmp")


def duplicate(store: Store, destination: Path, progress: Progress) -> None:
    """The caller holds the lock. `destination` appears only once it is whole, flushed and compared."""
    unfinished = destination.with_suffix(".moving")
    for leftover in (unfinished, destination):  # of an earlier try: a history's id is its own
        if leftover.exists():
            shutil.rmtree(leftover)
    try:
        for folder in (store.pack_folder, store.path):  # inner first, so that its name is flushed too
            copy = places.make_private(places.make_private(unfinished) / folder.relative_to(store.path))
            for file in sorted(folder.iterdir()):
                if file.is_file() and file.suffix not in _MADE_ANEW:
                    _copy(file, copy / file.name, progress)
            durable.flush_folder(copy)
        with closing(Store(unfinished)) as moved:
            if moved.index.numbered_records() != store.index.numbered_records():
                raise StorageFailed(
                    _("The history was not moved, because part of it is damaged. Repair it first.")
                )
        os.rename(unfinished, destination)
    except BaseException:
        shutil.rmtree(unfinished, ignore_errors=True)  # must not hide why; the next try removes what stays
        raise
    for folder in (destination.parent, destination.parent.parent):
        durable.flush_folder(folder)


def mark_leaving(history: Path) -> None:
    """The caller holds the lock. From here on, no one opens this history or writes to it."""
    (history / LEAVING).touch(0o600)
    (history / "format").unlink(missing_ok=True)


def note_origin(new: Path, old: Path) -> None:
    """Once the new place is the one in use, so that `finish` can be left to later."""
    durable.write_atomically(new / _ORIGIN, files.encode_name(str(old)))


def finish(history: Path) -> None:
    """Delete what a move left at the old place."""
    note = history / _ORIGIN
    note.with_suffix(".tmp").unlink(missing_ok=True)
    if note.exists():
        old = Path(files.decode_name(note.read_bytes()))
        if old.name == history.name and not (old.exists() and old.samefile(history)):
            delete(old)
        note.unlink()


def delete(history: Path) -> None:
    doomed = history.with_suffix(".deleting")
    if doomed.exists():
        shutil.rmtree(doomed)
    if history.exists():
        files.rename_folder(history, doomed)
        files.remove_tree(doomed)


def _copy(source: Path, destination: Path, progress: Progress) -> None:
    with source.open("rb") as original, files.create_new(destination) as copy:
        while block := original.read(_BLOCK):
            progress.stop_if_cancelled()
            copy.write(block)
            progress.bytes += len(block)
        copy.flush()
        durable.flush_file(copy.fileno())
    if not filecmp.cmp(source, destination, shallow=False):
        raise StorageFailed(
            _("The history was not moved, because its copy did not read back right. Try another drive.")
        )
