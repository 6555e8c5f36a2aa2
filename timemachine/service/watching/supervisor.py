"""Hosts the watchers. One process does so at a time; another stands by, and takes over when that one ends."""

import threading
import time
from collections.abc import Collection

from timemachine.errors import TimeMachineError
from timemachine.model import Saved
from timemachine.service.library import Library
from timemachine.service.protected_folder import ProtectedFolder
from timemachine.service.watching.commons import Commons
from timemachine.service.watching.folder_watcher import FolderWatcher, Report
from timemachine.service.watching.heartbeat import Heartbeat
from timemachine.service.watching.indexer import Indexer
from timemachine.service.watching.lookout import Lookout
from timemachine.service.watching.pause import paused_until
from timemachine.service.watching.timing import Timing
from timemachine.system import places
from timemachine.system.files.removal import RemovalRequests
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
        self._commons, self._lookout = Commons(self._timing), Lookout()
        self._indexer = Indexer(library)
        self._removals = RemovalRequests(self._let_go_of)
        self._left_alone: dict[str, float] = {}  # drives that are being removed, and until when
        self._in_use: set[str] = set()  # the drives on which we may have something open
        self._turn_taken = threading.Condition()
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
                self._lookout.start_round(
                    each for watcher in self._watchers.values() for each in watcher.glances
                )
                self._wake.wait(self._timing.look_around)
                self._wake.clear()
        finally:
            self._dismiss(set(self._watchers))
            self._see_off(_STOPPING_SECONDS)
            self._note_in_use(set())
            self._removals.listen_to(())
            self._lock.release()

    def _take_turn(self) -> None:
        if not self._lock.held:
            places.make_private(places.data_folder())
            self._lock.try_acquire()
        listed = {folder.id: folder for folder in self._library.folders()}
        is_paused = paused_until() is not None
        going = {drive for drive, until in list(self._left_alone.items()) if time.monotonic() < until}
        for folder in listed.values():
            folder.is_resting = is_paused or bool(going and going & _drives_of(folder))
        wanted = {key: folder for key, folder in listed.items() if not folder.is_resting}
        if self._lock.held:  # the watchers that follow a rest begin with a full scan, which catches up
            self._dismiss(self._watchers.keys() - wanted.keys())
            for folder_id in wanted.keys() - self._watchers.keys() - self._leaving.keys():
                self._watchers[folder_id] = FolderWatcher(
                    wanted[folder_id], self._timing, self._commons, self._pass_on, self._library.follow
                )
            self._see_off(_STOPPING_SECONDS / 10, still_used=listed)
            self._heartbeat.check([*self._watchers.values(), *self._leaving.values()])
            for folder in listed.values():
                if folder.is_resting and not is_paused:  # so that no status calls it protected
                    folder.stall.set(folder.stall.CATCHING_UP)
            self._heartbeat.beat()
        for folder in listed.values():
            folder.let_go_if_resting()
        busy = [*wanted.values(), *(watcher.folder for watcher in self._leaving.values())]
        self._note_in_use({drive for folder in busy for drive in _drives_of(folder)})
        self._removals.listen_to(self._in_use)

    def _let_go_of(self, drive: str) -> None:
        """Close all that we have open on a drive that is about to be removed. Any thread may call it."""
        self._left_alone[drive] = time.monotonic() + self._timing.removal
        until = time.monotonic() + _STOPPING_SECONDS
        with self._turn_taken:
            while drive in self._in_use and time.monotonic() < until:
                self._wake.set()
                self._turn_taken.wait(_STOPPING_SECONDS / 50)

    def _note_in_use(self, drives: set[str]) -> None:
        with self._turn_taken:
            self._in_use = drives
            self._turn_taken.notify_all()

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


def _drives_of(folder: ProtectedFolder) -> set[str]:
    return {folder.path.anchor, folder.registration.history.anchor}
