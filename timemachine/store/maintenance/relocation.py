"""Moving and deleting a whole history."""

import filecmp
import os
import shutil
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from timemachine.errors import BadInput, StorageFailed
from timemachine.store import free_space, lock_files
from timemachine.store.store import LEAVING, Store
from timemachine.store.writer import writing
from timemachine.system import durable, files, places
from timemachine.system.display import printable
from timemachine.system.durable import StorageErrors
from timemachine.system.language import _
from timemachine.system.locks import Lock
from timemachine.system.progress import Progress

_ORIGIN = "moved-from"
_BLOCK = 1024 * 1024
_MADE_ANEW = (".sqlite", ".sqlite-wal", ".sqlite-shm", ".lock", ".probe", ".unfinished", ".tmp")


def move(store: Store, destination: Path, switch: Callable[[], None], progress: Progress) -> None:
    """Copy a history, call `switch` to put the copy in use, and only then delete the original."""
    old = store.path
    with lock_files.holding(old, lock_files.UPKEEP, progress), writing(store, progress):
        with StorageErrors(destination):
            _duplicate(store, destination, progress)
        switch()
        with StorageErrors(old):
            mark_leaving(old)
    store.close()
    with StorageErrors(old):
        finish(destination)


def erase(history: Path, close: Callable[[], None]) -> None:
    """Delete a history once no one is writing to it. `close` lets go of this process's own handles."""
    if history.exists():
        with StorageErrors(history):
            with Lock(history / lock_files.WRITE):
                close()
                mark_leaving(history)
            _delete(history)


def _duplicate(store: Store, destination: Path, progress: Progress) -> None:
    """Copy a locked history. `destination` appears only once it is whole, flushed and compared."""
    unfinished = destination.with_suffix(".moving")
    # A recovered history has its original's id, and two paths may lead to one place.
    if destination.exists() and not _is_leftover(destination, store.path):
        message = _(
            "There is already a history of this folder in {place}, perhaps another computer’s. Choose another place."
        )
        raise BadInput(message.format(place=printable(str(destination))))
    for leftover in (unfinished, destination):
        if leftover.exists():
            shutil.rmtree(leftover)
    try:
        for folder in (store.pack_folder, store.path):  # inner first, so that its name is flushed too
            copy = places.make_private(places.make_private(unfinished) / folder.relative_to(store.path))
            for file in sorted(folder.iterdir()):
                if file.is_file() and file.suffix not in _MADE_ANEW and file.name != free_space.RESERVE:
                    _copy(file, copy / file.name, progress)
            durable.flush_folder(copy)
        # It counts only once the new place is the one in use, and then `finish` can be left to later.
        durable.write_atomically(unfinished / _ORIGIN, files.encode_name(str(store.path)))
        with closing(Store(unfinished)) as moved:
            if moved.index.current.numbered_records() != store.index.current.numbered_records():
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
    """Keep everyone from opening this history or writing to it. The caller holds the lock."""
    (history / LEAVING).touch(0o600)
    (history / "format").unlink(missing_ok=True)


def finish(history: Path) -> None:
    """Delete what a move left at the old place."""
    if old := _origin(history):
        if old.name == history.name and not (old.exists() and old.samefile(history)):
            _delete(old)
        (history / _ORIGIN).unlink(missing_ok=True)


def _origin(history: Path) -> Path | None:
    note = history / _ORIGIN
    return Path(files.decode_name(note.read_bytes())) if note.exists() else None


def _is_leftover(place: Path, history: Path) -> bool:
    """Whether `place` is what an earlier try to move that history left behind."""
    return not place.samefile(history) and (_origin(place) == history or (place / LEAVING).exists())


def _delete(history: Path) -> None:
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
