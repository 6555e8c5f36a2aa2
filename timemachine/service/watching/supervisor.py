"""Hosts the watchers. One process does so at a time; another stands by, and takes over when that one ends."""

import threading
import time
from collections.abc import Collection

from timemachine.errors import TimeMachineError
from timemachine.model import Saved
from timemachine.service.library import Library
from timemachine.service.protected_folder import ProtectedFolder
from timemachine.service.watching.folder_watcher import FolderWatcher, Report
from timemachine.service.watching.heartbeat import Heartbeat
from timemachine.service.watching.indexer import Indexer
from timemachine.service.watching.pause import paused_until
from timemachine.service.watching.timing import Timing
from timemachine.system import places
from timemachine.system.locks import Lock
from timemachine.system.log import record_failure

_STOPPING_SECONDS = 5  # a watcher on a drive that hangs is left behind, which a history survives like a crash


class WatchSupervisor:
    """Starts and stops a watcher for each protected folder, and the indexer, as the list of folders changes."""

    def __init__(
        self, library: Library, timing: Timing | None = None, report: Report = lambda *news: None
    ) -> None:
        """`report` is called on the watchers' threads."""
        self.failure: str | None = None  # why nothing is being watched, when it is not another's turn
        self._library = library
        self._timing = timing or Timing()
        self._report = report
        self._lock = Lock(places.watch_lock())
        self._watchers: dict[str, FolderWatcher] = {}
        self._leaving: dict[str, FolderWatcher] = {}
        self._heartbeat = Heartbeat(self._timing)
        self._indexer = Indexer(library)
        self._stopping = False
        self._wake = threading.Event()
        self._thread = threading.Thread(target=self._run, name="supervisor", daemon=True)

    def start(self) -> None:
        self._thread.start()
        self._indexer.start(self._timing.head_start)

    def refresh(self) -> None:
        """Look at the list of folders now rather than in a moment."""
        self._wake.set()

    def hurry_indexing(self) -> None:
        """Index without resting, because someone is searching."""
        self._indexer.hurry()

    def stop(self) -> None:
        self._indexer.stop()
        self._stopping = True
        self._wake.set()
        if self._thread.is_alive():
            self._thread.join()

    def is_catching_up(self, folder: ProtectedFolder) -> bool:
        """Whether this process knows of changes that are not saved yet, or has still to look."""
        watcher = self._watchers.get(folder.id)
        return watcher is not None and (watcher.has_unsaved_changes or watcher.is_behind)

    def _run(self) -> None:
        try:
            while not self._stopping:
                try:
                    self._take_turn()
                    self.failure = None
                except (TimeMachineError, OSError) as error:
                    if self.failure != str(error):
                        record_failure("The folders could not be watched", error)
                    self.failure = str(error)
                self._wake.wait(self._timing.look_around)
                self._wake.clear()
        finally:
            self._dismiss(set(self._watchers))
            self._see_off(_STOPPING_SECONDS)
            self._lock.release()

    def _take_turn(self) -> None:
        if not self._lock.held:
            places.make_private(places.data_folder())
            if not self._lock.try_acquire():
                return
        wanted = {folder.id: folder for folder in self._library.folders()}
        if paused_until():  # the watchers that follow begin with a full scan, which catches up
            self._dismiss(set(self._watchers))
        else:
            self._dismiss(self._watchers.keys() - wanted.keys())
            for folder_id in wanted.keys() - self._watchers.keys() - self._leaving.keys():
                self._watchers[folder_id] = FolderWatcher(
                    wanted[folder_id], self._timing, self._pass_on, self._library.follow
                )
        self._see_off(_STOPPING_SECONDS / 10, still_used=wanted)
        self._heartbeat.check([*self._watchers.values(), *self._leaving.values()])
        self._heartbeat.beat()

    def _pass_on(self, folder: ProtectedFolder, news: Saved | TimeMachineError) -> None:
        watcher = self._watchers.get(folder.id)
        if watcher is None or not watcher.is_behind:  # at once, for whoever hears of it and asks the status
            folder.stall.clear()
        self._report(folder, news)

    def _dismiss(self, folder_ids: set[str]) -> None:
        for folder_id in folder_ids:
            self._leaving[folder_id] = self._watchers.pop(folder_id)
            self._leaving[folder_id].ask_to_stop()

    def _see_off(self, seconds: float, still_used: Collection[str] = ()) -> None:
        until = time.monotonic() + seconds
        for folder_id, watcher in list(self._leaving.items()):
            if watcher.has_ended(max(0, until - time.monotonic())):
                del self._leaving[folder_id]
                watcher.folder.stall.clear()
                if folder_id not in still_used:
                    watcher.folder.close()
