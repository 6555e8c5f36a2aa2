"""Finding out that a folder's watcher has gone deaf, which gives no error."""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import lru_cache
from pathlib import Path

from timemachine.folder.watch.listener import Listener, is_at_or_below
from timemachine.history import saving
from timemachine.service.protected_folder import ProtectedFolder
from timemachine.service.watching.timing import SCAN_SHARE, Timing
from timemachine.system.mounts import mounts_of
from timemachine.system.progress import Progress

_SECONDS_TO_WAIT = 1.5  # for the event of a change that a probe has seen first
_DOUBT_SECONDS = 3600
_TABLES_A_PROBE = 8  # readings of the system's whole table of mounts, which all folders share


class Prober:
    """Looks now and then for changes that were not heard of, and for drives that have come or gone."""

    def __init__(
        self,
        folder: ProtectedFolder,
        timing: Timing,
        progress: Progress,
        turn: Callable[[], AbstractContextManager[None]],
        *,
        is_large: bool,
    ) -> None:
        """The history is read only within a `turn`. A large folder is probed only once there is a reason for doubt."""
        self.mounts = mounts_of(folder.path)
        self._folder, self._timing, self._progress, self._turn = folder, timing, progress, turn
        self._is_large = is_large
        self._mounts_at = self._probe_at = time.monotonic() + timing.probe
        self._table: object = None
        self._doubt_until = 0.0
        self._suspects: set[str] = set()
        self._verdict_at = 0.0
        self._waited = 0.0  # for its turn, which says nothing of what a probe costs
        self._when_level: object = None  # the signs of folder and history when they last agreed

    @property
    def due_at(self) -> float:
        """When it next has something to do."""
        return min(self._mounts_at, self._verdict_at if self._suspects else self._probe_at)

    def have_drives_changed(self, now: float) -> bool:
        if now < self._mounts_at:
            return False
        self._mounts_at = now + self._timing.probe
        table = _all_mounts(self._folder.path.anchor, now * _TABLES_A_PROBE // self._timing.probe)
        if table == self._table:
            return False
        before, self.mounts, self._table = self.mounts, mounts_of(self._folder.path), table
        return self.mounts != before

    def unheard(
        self, now: float, listener: Listener, heard: set[str], known: Callable[[], set[str]]
    ) -> set[str]:
        """Call it with each batch. `known` gives the paths that are already waiting to be saved."""
        if self._suspects:
            self._suspects = {path for path in self._suspects if not is_at_or_below(path, heard)}
            if self._suspects and now >= self._verdict_at:
                found, self._suspects = self._suspects, set()
                self._doubt_until = now + _DOUBT_SECONDS
                return found
        elif now >= self._probe_at:
            if not self._is_large or now < self._doubt_until or any(each.is_remote for each in self.mounts):
                differing, waiting = self._differing(listener), known()
                self._suspects = {path for path in differing if not is_at_or_below(path, waiting)}
                self._verdict_at = time.monotonic() + _SECONDS_TO_WAIT
            took = time.monotonic() - now - self._waited
            self._probe_at, self._waited = now + max(self._timing.probe, took / SCAN_SHARE), 0.0
        return set()

    def _differing(self, listener: Listener) -> set[str]:
        signs = self._folder.signs.of_scans(), listener.listings_digest()
        if signs == self._when_level:
            return set()
        asked = time.monotonic()
        with self._turn():
            self._waited = time.monotonic() - asked
            differing = saving.unscanned_changes(self._folder.history, self._progress)
        self._when_level = None if differing else signs
        return differing


@lru_cache(maxsize=1)
def _all_mounts(anchor: str, _moment: float) -> object:
    return mounts_of(Path(anchor))
