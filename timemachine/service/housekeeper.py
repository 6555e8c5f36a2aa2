"""Cleans up one history by itself: once a day, and soon after it outgrows its limit or its disk."""

import threading

from timemachine.errors import Cancelled, Unavailable
from timemachine.service import upkeep
from timemachine.service.folder import ProtectedFolder
from timemachine.service.space import keep_reserve, space_of
from timemachine.system.log import record_failure
from timemachine.system.progress import Progress

_REST_FACTOR = 60  # after a failure


class Housekeeper:
    """Has a thread of its own, so that saving goes on meanwhile."""

    def __init__(self, folder: ProtectedFolder, ask_every: float) -> None:
        self._folder = folder
        self._ask_every = ask_every
        self._progress = Progress()
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._run, name=f"housekeeper {folder.id}", daemon=True)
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
                keep_reserve(self._folder)
                space = space_of(self._folder)
                if space.routine_is_due or space.calls_for_cleanup:
                    upkeep.clean_up(self._folder, self._progress)
            except (
                Cancelled,
                Unavailable,
            ):  # stopping; or the status tells of it, and we wait for the folder
                continue
            except Exception as error:  # it stays due; a history that outgrows its room shows in the status
                record_failure(f"Cleaning up {self._folder.path} failed", error)
                pause *= _REST_FACTOR
