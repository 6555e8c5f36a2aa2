"""Keeping a history's index in agreement with its packs, which are the truth."""

import os
import sqlite3
import time
from collections.abc import Callable, Iterable
from contextlib import closing, suppress
from pathlib import Path
from typing import TypeVar

from timemachine.errors import Damaged, StorageFailed
from timemachine.store import lock_files, packs
from timemachine.store.damage_flags import DamageFlags
from timemachine.store.free_space import INDEX_FILE
from timemachine.store.index.database import IndexDamaged
from timemachine.store.index.index import Index
from timemachine.store.pack_folder import list_packs
from timemachine.store.packs import FrameId
from timemachine.system import durable, files
from timemachine.system.clock import SECOND
from timemachine.system.durable import StorageErrors
from timemachine.system.locks import Lock
from timemachine.system.log import record_failure

_SET_BACK = 60 * SECOND
_PACKS_SAMPLED = 100


T = TypeVar("T")


class SyncedIndex:
    """Owns one history's index: opens it, catches it up with the packs, and rebuilds it when it is damaged.

    `ask`, `catch_up_if_free` and `note_met_damage` serve readers. Otherwise the caller holds the write lock.
    """

    def __init__(self, history: Path, pack_folder: Path, damage: DamageFlags) -> None:
        self.current = self._on_disk = Index(history / INDEX_FILE)
        self.met_damage: set[FrameId] = set()  # by readers; the next writer puts it in the index
        self._history, self._pack_folder, self._damage = history, pack_folder, damage
        self._errors = StorageErrors(history)
        self._stamp = PackFolderStamp(pack_folder)
        self._stamped_revision = 0

    def open(self) -> None:
        """Use the index on disk or, failing that, one in memory: files must come back from a full or read-only disk."""
        try:
            is_usable = self.current.is_usable() or self.catch_up_if_free()
        except (OSError, sqlite3.Error, StorageFailed) as error:
            record_failure(f"The index in {self._history} cannot be opened", error)
            is_usable = False
        if not is_usable:
            self.current = self._from_packs()

    def close(self) -> None:
        self._on_disk.close()

    def ask(self, question: Callable[[Index], T]) -> T:
        """Answer a question from the index. A damaged one is rebuilt on the spot, unless a writer is at work."""
        with self._errors:
            try:
                return question(self.current)
            except IndexDamaged:
                if not self.catch_up_if_free():
                    raise
            return question(self.current)

    def return_to_disk(self) -> None:
        """Give up the stand-in in memory once the index on disk can be used again."""
        if self.current is not self._on_disk:
            with suppress(OSError, sqlite3.Error):  # the same failure, logged when we opened
                if self._on_disk.is_usable():
                    self.current = self._on_disk

    def note_met_damage(self, frame: FrameId) -> None:
        """Remember that a reader found this frame damaged."""
        if frame not in self.met_damage and frame not in self.ask(Index.bad_frames):
            self.met_damage.add(frame)
            self._damage.note_damage()

    def catch_up_if_free(self) -> bool:
        """Catch up if the write lock is free, and say whether it was."""
        lock = Lock(self._history / lock_files.WRITE)
        try:
            with self._errors:
                if lock.try_acquire():
                    self.catch_up()
                return lock.held
        finally:
            lock.release()

    def catch_up(self, *, routine: bool = False) -> None:
        """Make the index agree with the packs on disk. A `routine` change lists them only if some came or went."""
        try:
            is_unchanged = self._stamp.open()
            if self._on_disk.is_usable():
                if not (routine and is_unchanged and self._is_as_we_left_it()):
                    self._catch_up()
                return
        except IndexDamaged as error:
            record_failure(f"The index in {self._history} is damaged, and is rebuilt", error)
        self.rebuild()
        self._catch_up()

    def note_caught_up(self) -> None:
        """End a routine change, so that the next one can tell whether anyone else has been at the packs."""
        with suppress(OSError, sqlite3.Error, IndexDamaged):  # the change is made; the next writer meets this
            self._stamped_revision = self._on_disk.last_record_number()
            self._stamp.close()

    def rebuild(self) -> None:
        with closing(self._from_packs()) as fresh:
            if fresh.packs():
                durable.flush_folder(self._pack_folder)
                self._damage.note_unchecked()  # what the old index knew of damage is gone with it
            self._on_disk.become(fresh)
        self.current = self._on_disk

    def distrust(self, frames: Iterable[FrameId]) -> None:
        """Mark frames as damaged, so that what they hold is stored again the next time that it is seen."""
        if new := set(frames) - self.current.bad_frames():
            self.current.note_damage({}, new)

    def _is_as_we_left_it(self) -> bool:
        """Whether a sample of the packs still has the sizes that the index gives. A full scan checks them all."""
        index = self._on_disk
        return (
            self.current is index
            and not self.met_damage
            and index.last_record_number() == self._stamped_revision
            and _are_as_known(self._pack_folder, index.some_packs(_PACKS_SAMPLED))
        )

    def _catch_up(self) -> None:
        index = self.current = self._on_disk
        _sweep(self._pack_folder, index)
        known, present = index.packs(), list_packs(self._pack_folder)
        soundness = {name: present.get(name) == size for name, (size, _sound) in known.items()}
        if changed := {name: sound for name, sound in soundness.items() if sound != known[name][1]}:
            self._damage.note_damage()
            index.note_damage(changed, ())
        if met := set(self.met_damage):
            self.distrust(met)
            self.met_damage -= met
        if unknown := {name: size for name, size in present.items() if name not in known}:
            durable.flush_folder(self._pack_folder)  # their writer may have died before it did
            if read_in(self._pack_folder, index, unknown):
                self._damage.note_damage()

    def _from_packs(self) -> Index:
        index = Index(None)
        read_in(self._pack_folder, index, list_packs(self._pack_folder))
        return index


class PackFolderStamp:
    """Shows that no pack has come or gone since our own last change, without listing them all.

    We set the directory's date back. Whatever changes it next sets that to the present, however coarse the clock.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._stamp: tuple[int, ...] | None = None
        self._found = 0  # its date when our change began
        self._keeps_dates = False  # FAT, for one, never dates a directory anew

    def open(self) -> bool:
        """Begin a change, and say whether the directory is as `close` left it."""
        stamp, self._stamp = self._stamp, None
        try:
            status = os.stat(self._folder)
        except FileNotFoundError:
            return False
        self._found = status.st_mtime_ns
        return stamp == (status.st_ino, status.st_mtime_ns)

    def close(self) -> None:
        """End a change by setting the date back."""
        self._keeps_dates |= os.stat(self._folder).st_mtime_ns != self._found
        if self._keeps_dates:
            earlier = time.time_ns() - _SET_BACK - int.from_bytes(os.urandom(5))  # unlike another process's
            os.utime(self._folder, ns=(earlier, earlier))
            status = os.stat(self._folder)
            if time.time_ns() - status.st_mtime_ns > _SET_BACK // 2:
                self._stamp = status.st_ino, status.st_mtime_ns


def _are_as_known(folder: Path, known: dict[str, tuple[int, bool]]) -> bool:
    prefix = os.path.join(folder, "")
    try:
        return all(
            (os.stat(prefix + name + packs.SUFFIX).st_size == size) == sound
            for name, (size, sound) in known.items()
        )
    except FileNotFoundError:
        return False


def _sweep(folder: Path, index: Index) -> None:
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
