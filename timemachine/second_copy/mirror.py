"""Bringing a second copy level with its history.

The order is what keeps the copy whole through any crash: add packs, flush, write the manifest, and only then
remove packs, and only those that a record has retired and whose own records the history still has.
"""

from collections.abc import Callable, Container

from msgspec import Struct

from timemachine.errors import Damaged
from timemachine.second_copy.destination.base import Destination, Stamp
from timemachine.store.soundness import Soundness
from timemachine.store.store import Store
from timemachine.store.writer import writing
from timemachine.system.language import _
from timemachine.system.progress import Progress


class MirrorTarget(Struct, frozen=True):
    """The history at one moment between two writers."""

    packs: list[str]  # oldest first
    retired: set[str]
    flawed: set[str]  # a repair has done what it can for these, and they stay as they are
    revision: int


def leaving(store: Store, copy: Destination) -> set[str]:
    """Packs that the copy has, and that the history has replaced."""
    return (copy.pack_sizes().keys() - set(store.pack_names())) & store.retired_packs()


def strays(store: Store, copy: Destination) -> set[str]:
    """Packs that the copy has, and that the history has lost, or whose replacement it has lost."""
    # In this order, since compaction records a retirement before the index lets the pack go.
    absent, retired = copy.pack_sizes().keys() - set(store.pack_names()), store.retired_packs()
    # What no refresh of ours has listed may be another computer's, brought here by a synced folder.
    ours = absent.intersection(copy.manifest.packs) if copy.manifest else absent
    return (ours - retired) | {name for name in absent & retired if _has_lost_records(store, copy, name)}


def _has_lost_records(store: Store, copy: Destination, name: str) -> bool:
    return not all(store.has_record(*numbered) for numbered in copy.records_in(name))


class Mirror:
    """One refresh of a copy: `add_packs`, then the caller writes the manifest, then `remove_retired`."""

    def __init__(
        self,
        store: Store,
        copy: Destination,
        progress: Progress,
        reread: Container[str],
        pause: Callable[[], None],
    ) -> None:
        """Packs that were verified before are read again if they look changed, or are in `reread`.

        `pause` is called after each pack that is copied, and may raise to end the refresh there.
        """
        self.copied_bytes = 0
        self.mended = 0
        self.verified: dict[str, Stamp] = {}
        self._store, self._copy, self._progress = store, copy, progress
        self._listed = copy.manifest.packs if copy.manifest else {}
        self._reread, self._pause = reread, pause

    def add_packs(self) -> MirrorTarget:
        """Copy what is missing, and return the state of the history that the copy now holds in full."""
        target = self._target()
        while failed := [name for name in target.packs if not self._secure(name, name in target.flawed)]:
            target = self._target()  # compaction may have replaced them meanwhile
            if set(failed) & set(target.packs):
                self._store.damage.note_damage()
                message = _(
                    "The second copy was not brought up to date, because part of the history is damaged. "
                    "What it already holds is safe. Check and repair the history, then try again."
                )
                raise Damaged(message)
        self._copy.flush()
        self.verified = {name: self.verified[name] for name in target.packs}
        return target

    def remove_retired(self, target: MirrorTarget) -> None:
        # A pack that outlives its retirement is simply a pack again.
        gone = self._copy.pack_sizes().keys() & target.retired.difference(target.packs)
        for name in sorted(gone - strays(self._store, self._copy)):
            self._copy.remove_pack(name)
        self._copy.flush()

    def _target(self) -> MirrorTarget:
        store = self._store
        with writing(store, self._progress):
            is_settled = not store.damage.needs_repair()
            flawed = store.damaged_packs() if is_settled else set()
            names = store.pack_names()
            return MirrorTarget(names, store.retired_packs(), flawed, store.revision())

    def _secure(self, name: str, is_flawed: bool) -> bool:
        """See that the copy has this pack in good order. False if neither it nor the history has."""
        if name in self.verified:
            return True
        self._progress.stop_if_cancelled()
        there = self._copy.soundness(name, self._listed.get(name), thorough=name in self._reread)
        good_enough = Soundness.FLAWED if is_flawed else Soundness.WHOLE
        if there < good_enough:
            data = self._store.read_pack(name)
            if self._copy.write_pack(name, data, good_enough) < good_enough:
                return False
            self.copied_bytes += len(data)
            self.mended += name in self._listed
            self._pause()
        self.verified[name] = self._copy.stamp(name)
        self._progress.files += 1
        self._progress.bytes += self.verified[name][0]
        return True
