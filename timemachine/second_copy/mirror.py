"""Bringing a second copy level with its history.

The order is what keeps the copy whole through any crash: add packs, flush, write the manifest, and only then
remove packs, and only those that a record has retired and whose own records the history still has.
"""

import os
import shutil

from msgspec import Struct

from timemachine.errors import Damaged, StorageFailed
from timemachine.second_copy.destination import CopyDirectory, Stamp
from timemachine.store import packs, records
from timemachine.store.index.index import Index
from timemachine.store.pack_folder import Soundness, place_pack, read_pack, soundness_of
from timemachine.store.records import Retirement
from timemachine.store.store import Store
from timemachine.store.writer import writing
from timemachine.system import durable, files
from timemachine.system.display import printable
from timemachine.system.language import _
from timemachine.system.progress import Progress

_SPARE_BYTES = 100 * 1024 * 1024


class MirrorTarget(Struct, frozen=True):
    """The history at one moment between two writers."""

    packs: list[str]  # oldest first
    retired: set[str]
    flawed: set[str]  # a repair has done what it can for these, and they stay as they are
    revision: int


def leaving(store: Store, copy: CopyDirectory) -> set[str]:
    """Packs that the copy has, and that the history has replaced."""
    return (copy.pack_sizes().keys() - store.ask(Index.packs).keys()) & _retired(store)


def strays(store: Store, copy: CopyDirectory) -> set[str]:
    """Packs that the copy has, and that the history has lost, or whose replacement it has lost."""
    # In this order, since compaction records a retirement before the index lets the pack go.
    absent, retired = copy.pack_sizes().keys() - store.ask(Index.packs).keys(), _retired(store)
    # What no refresh of ours has listed may be another computer's, brought here by a synced folder.
    ours = absent.intersection(copy.manifest.packs) if copy.manifest else absent
    return (ours - retired) | {name for name in absent & retired if _has_lost_records(store, copy, name)}


def _retired(store: Store) -> set[str]:
    return {name for retirement in store.records_of(Retirement) for name in retirement.packs}


def _has_lost_records(store: Store, copy: CopyDirectory, name: str) -> bool:
    def is_known(number: int, data: bytes) -> bool:
        key = records.key_of(records.decode(data))
        return bool(
            store.ask(lambda index: index.select("type = ? AND key = ? AND number >= ?", *key, number))
        )

    try:
        table = packs.read_table(copy.pack(name))
    except Damaged:  # then it has nothing to give
        return False
    return not all(is_known(*numbered) for numbered in table.records)


class Mirror:
    def __init__(self, store: Store, copy: CopyDirectory, progress: Progress, *, thorough: bool) -> None:
        """Packs that were verified before are read again if they look changed or, with `thorough`, in any case."""
        self.copied_bytes = 0
        self.mended = 0
        self.verified: dict[str, Stamp] = {}
        self._store, self._copy, self._progress = store, copy, progress
        self._listed = copy.manifest.packs if copy.manifest else {}
        self._thorough = thorough

    def add_packs(self) -> MirrorTarget:
        """Returns the state of the history that the copy now holds in full."""
        self._sweep()
        level = self._level()
        while failed := [name for name in level.packs if not self._secure(name, name in level.flawed)]:
            level = self._level()  # compaction may have replaced them meanwhile
            if set(failed) & set(level.packs):
                self._store.condition.note_damage()
                message = _(
                    "The second copy was not brought up to date, because part of the history is damaged. "
                    "What it already holds is safe. Check and repair the history, then try again."
                )
                raise Damaged(message)
        durable.flush_folder(self._copy.pack_folder)
        self.verified = {name: self.verified[name] for name in level.packs}
        return level

    def remove_retired(self, level: MirrorTarget) -> None:
        # A pack that outlives its retirement is simply a pack again.
        gone = self._copy.pack_sizes().keys() & level.retired.difference(level.packs)
        for name in sorted(gone - strays(self._store, self._copy)):
            files.remove(self._copy.pack(name))
        durable.flush_folder(self._copy.pack_folder)

    def _sweep(self) -> None:
        folder = self._copy.pack_folder
        if not folder.is_dir():
            folder.mkdir(0o700)
            durable.flush_folder(folder.parent)
        for name in os.listdir(folder):
            if name.endswith(packs.UNFINISHED_SUFFIX):
                files.remove(folder / name)

    def _level(self) -> MirrorTarget:
        store = self._store
        with writing(store, self._progress):
            is_settled = not store.condition.needs_repair()
            flawed = {pack for pack, _start in store.ask(Index.bad_frames) if is_settled}
            names = list(store.ask(Index.packs))
            return MirrorTarget(names, _retired(store), flawed, store.revision())

    def _secure(self, name: str, is_flawed: bool) -> bool:
        """False if neither the copy nor the history has it in good order."""
        if name in self.verified:
            return True
        self._progress.stop_if_cancelled()
        there = self._state_in_copy(name)
        good_enough = Soundness.FLAWED if is_flawed else Soundness.WHOLE
        if there < good_enough:
            with self._store.errors:
                data = read_pack(packs.path_of(self._store.pack_folder, name))
            self._require_room(len(data))
            if place_pack(data, self._copy.pack_folder, name, good_enough) < good_enough:
                return False
            self.copied_bytes += len(data)
            self.mended += name in self._listed
        self.verified[name] = _stamp(os.lstat(self._copy.pack(name)))
        self._progress.files += 1
        self._progress.bytes += self.verified[name][0]
        return True

    def _state_in_copy(self, name: str) -> Soundness:
        try:
            status = os.lstat(self._copy.pack(name))
        except FileNotFoundError:
            return Soundness.BROKEN
        # Reading what a synced folder keeps only in the cloud would download it.
        if self._listed.get(name) == _stamp(status) and (not self._thorough or files.is_cloud_only(status)):
            return Soundness.WHOLE
        return soundness_of(self._copy.pack(name))

    def _require_room(self, size: int) -> None:
        usage = shutil.disk_usage(self._copy.path)
        if size and usage.free < size + min(_SPARE_BYTES, usage.total // 50):
            message = _(
                "The drive with the second copy in {place} is almost full. What the copy already holds is safe. "
                "Free some space there, or choose another place."
            )
            raise StorageFailed(message.format(place=printable(str(self._copy.path))))


def _stamp(status: os.stat_result) -> Stamp:
    return status.st_size, status.st_mtime_ns
