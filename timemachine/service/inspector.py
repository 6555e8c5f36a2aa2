"""Checks and repairs one history in the background: now and then, and soon after anything meets damage."""

import threading

from timemachine.errors import Cancelled
from timemachine.service import checking
from timemachine.service.folder import ProtectedFolder
from timemachine.system.log import record_failure
from timemachine.system.progress import Progress

_one_at_a_time = threading.Lock()  # histories mostly share one disk
_REST_FACTOR = 60  # after a check, however it ended, so that a failing disk is not read without a break


class Inspector:
    """Has a thread of its own, since reading a large history must not hold up saving."""

    def __init__(self, folder: ProtectedFolder, every: float, ask_every: float) -> None:
        self._folder = folder
        self._every = every
        self._ask_every = ask_every
        self._progress = Progress()
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._run, name=f"inspector {folder.id}", daemon=True)
        self._thread.start()

    def ask_to_stop(self) -> None:
        self._progress.cancelled = True
        self._stop.set()

    def join(self) -> None:
        self._thread.join()

    def _run(self) -> None:
        pause = self._ask_every
        while not self._stop.wait(pause):
            pause = _REST_FACTOR * self._ask_every
            try:
                if not self._check_if_due():
                    pause = self._ask_every
            except Cancelled:
                return
            except Exception as error:  # it stays due, and damage that was met stays in the status
                record_failure(f"Checking {self._folder.path} failed", error)

    def _check_if_due(self) -> bool:
        if not checking.is_due(self._folder, self._every) or not _one_at_a_time.acquire(blocking=False):
            return False
        try:
            checking.check(self._folder, self._progress, repair=True)
        finally:
            _one_at_a_time.release()
        return True
