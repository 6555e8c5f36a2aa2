"""Finding out that a folder's watcher has gone deaf, which gives no error."""

import time
from collections.abc import Callable

from timemachine.folder.watch.listener import is_at_or_below
from timemachine.history import saving
from timemachine.service.protected_folder import ProtectedFolder
from timemachine.service.watching.timing import SCAN_SHARE, Timing
from timemachine.system.mounts import mounts_of
from timemachine.system.progress import Progress

_BATCHES_TO_WAIT = 3  # for the event of a change that a probe has seen first
_DOUBT_SECONDS = 3600


class Prober:
    """Looks now and then for changes that were not heard of, and for drives that have come or gone."""

    def __init__(self, folder: ProtectedFolder, timing: Timing, progress: Progress) -> None:
        self._folder, self._timing, self._progress = folder, timing, progress
        self._mounts = mounts_of(folder.path)
        self._mounts_at = self._probe_at = time.monotonic() + timing.probe
        self._doubt_until = 0.0
        self._suspects: set[str] = set()
        self._batches_left = 0

    def have_drives_changed(self) -> bool:
        if time.monotonic() < self._mounts_at:
            return False
        before, self._mounts = self._mounts, mounts_of(self._folder.path)
        self._mounts_at = time.monotonic() + self._timing.probe
        return self._mounts != before

    def unheard(self, heard: set[str], known: Callable[[], set[str]]) -> set[str]:
        """Call it with each batch. `known` gives the paths that are already waiting to be saved."""
        if self._suspects:
            self._suspects = {path for path in self._suspects if not is_at_or_below(path, heard)}
            self._batches_left -= 1
            if self._suspects and not self._batches_left:
                found, self._suspects = self._suspects, set()
                self._doubt_until = time.monotonic() + _DOUBT_SECONDS
                return found
        elif (began := time.monotonic()) >= self._probe_at:
            if self._is_worth_it(began):
                differing, waiting = saving.unscanned_changes(self._folder.history, self._progress), known()
                self._suspects = {path for path in differing if not is_at_or_below(path, waiting)}
                self._batches_left = _BATCHES_TO_WAIT
            self._probe_at = began + max(self._timing.probe, (time.monotonic() - began) / SCAN_SHARE)
        return set()

    def _is_worth_it(self, now: float) -> bool:
        tip = self._folder.history.tip()
        is_in_doubt = now < self._doubt_until or any(each.is_remote for each in self._mounts)
        return is_in_doubt or tip is None or tip.root.files <= self._timing.probed_up_to
