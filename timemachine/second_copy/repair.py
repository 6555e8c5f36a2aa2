"""Mending a history from its second copies, which are only read."""

from timemachine.check.losses import Losses
from timemachine.errors import Cancelled, TimeMachineError, Unavailable
from timemachine.history.history import History
from timemachine.second_copy.config import CopyConfig, read_copies
from timemachine.second_copy.destination.base import Destination
from timemachine.second_copy.locate import connected_copy
from timemachine.second_copy.mirror import strays
from timemachine.second_copy.storage.directory import copy_errors
from timemachine.store.maintenance.audit import Audit
from timemachine.store.maintenance.refill import Fetcher, replace_pack
from timemachine.store.store import Store
from timemachine.store.trees import scratch_trees
from timemachine.store.writer import writing
from timemachine.system.language import _
from timemachine.system.log import record_failure
from timemachine.system.progress import Progress


class CopyRepairer:
    """Second copies as a source of repairs. Trouble with one never stops a repair, and is told if damage remains."""

    def __init__(self, history: History, progress: Progress) -> None:
        self._history, self._progress = history, progress
        self._has_helped = False
        self.trouble = ""

    def mend(self, found: Audit, *, piecemeal: bool) -> bool:
        """Bring back whole packs, or single objects, and say whether anything came back."""
        try:
            configs = read_copies(self._history.path).active
        except TimeMachineError as error:
            self.trouble = str(error)
            return False
        nearest_first = sorted(configs, key=lambda each: each.server is not None)
        return sum(self._mend_from(each, found, piecemeal) for each in nearest_first) > 0

    def _mend_from(self, config: CopyConfig, found: Audit, piecemeal: bool) -> bool:
        store = self._history.store
        bring_back = _bring_back_pieces if piecemeal else _bring_back_packs
        try:
            count = bring_back(store, connected_copy(config, self._progress), found, self._progress)
        except Cancelled:
            raise
        except Unavailable as error:
            connect = _("The second copy may hold what is damaged. Connect its drive, and repair again.")
            self.trouble = str(error) if config.server else connect
            return False
        except TimeMachineError as error:
            record_failure(f"{store.path} could not be mended from its second copy", error)
            self.trouble = str(error)
            return True  # some may have, before the failure
        self._has_helped |= count > 0
        return count > 0

    def remarks(self, *, ok: bool) -> list[str]:
        helped = (
            [_("Damaged parts of the history were mended from the second copy.")] if self._has_helped else []
        )
        return helped + ([self.trouble] if self.trouble and not ok else [])


def _bring_back_packs(store: Store, copy: Destination, found: Audit, progress: Progress) -> int:
    """Swap damaged and lost packs for whole ones, and return how many."""
    with copy_errors(copy.path):
        wanted = copy.pack_sizes().keys() & _distrusted(store, found) | strays(store, copy)
    count = 0
    for name in sorted(wanted):
        progress.stop_if_cancelled()
        with copy_errors(copy.path):
            data = copy.read_pack(name)  # before the lock: saving must not wait for a server
        with writing(store, progress) as writer:
            count += replace_pack(writer, name, data)
    return count


def _distrusted(store: Store, found: Audit) -> set[str]:
    return {*(pack for pack, _start in found.bad_frames), *store.damaged_packs(), *found.broken_packs}


def _bring_back_pieces(store: Store, copy: Destination, found: Audit, progress: Progress) -> int:
    """Fetch lost objects that the copy has in other packs, or in one that is damaged elsewhere. Returns how many."""
    with copy_errors(copy.path):
        promising = copy.pack_sizes().keys() - (set(store.pack_names()) - _distrusted(store, found))
    with copy.open_objects(promising) as objects, writing(store, progress) as writer:
        fetcher = Fetcher(writer, objects, found.whole)
        losses = Losses(found, scratch_trees(fetcher.data).load, progress)
        for snapshot in losses.snapshots:
            for root in (snapshot.root, *([snapshot.operation.outcome] if snapshot.operation else [])):
                for _path, entry in losses.within(root):  # which fetches the listings on its way
                    progress.stop_if_cancelled()
                    if not entry.is_folder:
                        fetcher.file(entry.ref)
        writer.commit()
    return fetcher.count
