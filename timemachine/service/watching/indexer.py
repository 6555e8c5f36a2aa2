"""Keeps the search up to date in the background. It takes no lock that a snapshot needs."""

import threading
import time

from timemachine.cleanup.space import space_of
from timemachine.errors import Cancelled
from timemachine.history.versions.comparisons import Comparisons
from timemachine.search import indexing
from timemachine.service.library import Library
from timemachine.service.protected_folder import ProtectedFolder
from timemachine.service.watching.background_thread import BackgroundThread
from timemachine.system.log import record_failure
from timemachine.system.power import is_battery_low

_REST_SECONDS = 2
_STOPPING_SECONDS = 5  # it may be on a drive that hangs
_AFTER_FAILURE_SECONDS = 300
_SLOWER_WITH_MANY = 6  # to look again for versions that could not be read


class Indexer(BackgroundThread):
    """The thread that reads the text of new versions, in every folder, for the search."""

    def __init__(self, library: Library) -> None:
        super().__init__("indexer")
        self._library = library
        self._reader = Comparisons()
        self._done: dict[str, int] = {}  # each folder's revision when nothing was left to read
        self._signs: dict[str, object] = {}  # of each history, when its revision was last read
        self._done_until: dict[str, float] = {}
        self._not_before: dict[str, float] = {}
        self._is_hurried = False
        self._wake = threading.Event()

    def hurry(self) -> None:
        """Look for unread versions now, because someone is searching."""
        self._is_hurried = True
        self._done.clear()
        self._not_before.clear()
        self._wake.set()

    def stop(self) -> None:
        self.ask_to_stop()
        self._wake.set()
        until = time.monotonic() + _STOPPING_SECONDS
        while self._thread.is_alive() and time.monotonic() < until:
            self._reader.cancel()
            self._thread.join(0.05)
        self._reader.close()

    def _run(self) -> None:
        self._wake.wait(_REST_SECONDS)  # the window comes first
        while not self._progress.cancelled:
            started = time.monotonic()
            try:
                busy = self._take_turns()
            except Cancelled:
                return
            except Exception as error:  # the status tells of an unreadable list of folders
                record_failure("The folders could not be indexed", error)
                self._wake.wait(_AFTER_FAILURE_SECONDS)
                busy = False
            # Resting as long as it worked leaves the computer to the user.
            self._wake.wait(time.monotonic() - started if busy else _REST_SECONDS)
            self._wake.clear()

    def _take_turns(self) -> bool:
        if is_battery_low() and not self._is_hurried:
            return False
        busy = False
        for folder in self._library.folders():
            if time.monotonic() < self._not_before.get(folder.id, 0) or (
                folder.is_resting and not self._is_hurried
            ):
                continue
            if time.monotonic() > self._done_until.get(folder.id, 0):  # a failed version may be due again
                self._done.pop(folder.id, None)
            try:
                signs = folder.signs.of_records(seconds_old=_REST_SECONDS)
                if folder.id not in self._done or signs != self._signs.get(folder.id):
                    self._signs[folder.id] = signs
                    with folder.briefly_open():
                        busy |= self._read_some(folder)
            except Cancelled:
                raise
            except (
                Exception
            ) as error:  # a search meanwhile says that it is incomplete, or meets the same error
                record_failure(f"{folder.path} could not be indexed", error)
                self._not_before[folder.id] = time.monotonic() + _AFTER_FAILURE_SECONDS
        self._is_hurried &= busy
        return busy

    def _read_some(self, folder: ProtectedFolder) -> bool:
        """True if there may be more to do."""
        revision = folder.history.revision()
        if self._done.get(folder.id) == revision:
            return False
        self._done.pop(folder.id, None)
        if space_of(folder.history).shortfall and not self._is_hurried:  # caches are the first to go
            self._not_before[folder.id] = time.monotonic() + _AFTER_FAILURE_SECONDS
            return False
        if indexing.read_texts(folder.history, self._reader, self._progress, everything=False):
            return True
        self._done[folder.id] = revision
        slower = _SLOWER_WITH_MANY if folder.is_one_of_many else 1
        self._done_until[folder.id] = time.monotonic() + slower * _AFTER_FAILURE_SECONDS
        return False
