"""Refreshes one folder's second copy by itself, whenever it is behind and its place is there."""

import threading

from timemachine.errors import Cancelled, Unavailable
from timemachine.service import second_copy
from timemachine.service.folder import ProtectedFolder
from timemachine.system.log import record_failure
from timemachine.system.progress import Progress

_REST_FACTOR = 30  # after a failure, so that a failing drive is not written to without a break


class CopyKeeper:
    """Has a thread of its own, since a slow drive must not hold up saving."""

    def __init__(self, folder: ProtectedFolder, ask_every: float) -> None:
        self._folder = folder
        self._ask_every = ask_every
        self._progress = Progress()
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._run, name=f"second copy {folder.id}", daemon=True)
        self._thread.start()

    def ask_to_stop(self) -> None:
        self._progress.cancelled = True
        self._stop.set()

    def join(self) -> None:
        self._thread.join()

    def _run(self) -> None:
        pause = self._ask_every
        while not self._stop.wait(pause):
            pause = self._ask_every
            try:
                second_copy.refresh_if_due(self._folder, self._progress)
            except (Cancelled, Unavailable):  # stopping; or the status tells of it, and we wait for the drive
                continue
            except Exception as error:  # it stays due, and the status says why
                record_failure(f"The second copy of {self._folder.path} was not refreshed", error)
                pause *= _REST_FACTOR
