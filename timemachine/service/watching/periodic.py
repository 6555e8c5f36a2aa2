"""What a history needs now and then: checks, clean-up and its second copy. None of them holds up saving."""

import threading
from collections.abc import Callable

from timemachine.check import check
from timemachine.cleanup.space import keep_reserve, space_of
from timemachine.errors import Cancelled, Damaged, Unavailable
from timemachine.second_copy import refresh
from timemachine.service.protected_folder import ProtectedFolder
from timemachine.service.watching.background_thread import BackgroundThread
from timemachine.system.log import record_failure
from timemachine.system.power import is_battery_low
from timemachine.system.progress import Progress

_one_check_at_a_time = threading.Lock()  # histories mostly share one disk


class PeriodicTask(BackgroundThread):
    """A thread that asks at intervals whether some work is due, and does it."""

    def __init__(
        self, name: str, do_if_due: Callable[[Progress], bool | None], ask_every: float, rest_factor: int
    ) -> None:
        """It rests `rest_factor` times as long when `do_if_due` fails or says so, to give a failing disk a break."""
        super().__init__(name)
        self._do_if_due = do_if_due
        self._ask_every = ask_every
        self._rest = rest_factor * ask_every

    def _run(self) -> None:
        pause = self._ask_every
        while not self._stop.wait(pause):
            try:
                pause = self._rest if self._do_if_due(self._progress) else self._ask_every
            except (Cancelled, Unavailable):  # stopping; or the status tells of it, and we wait for the drive
                pause = self._ask_every
            except Exception as error:  # it stays due, and the status shows what comes of that
                record_failure(f"{self._thread.name} failed", error)
                pause = self._rest


def checks(folder: ProtectedFolder, every: float, ask_every: float) -> PeriodicTask:
    """The task that checks and repairs a history now and then, and soon after anything meets damage."""

    def is_due() -> bool:
        try:
            return check.is_due(folder.history, every)
        except Damaged:  # it cannot even be opened
            return True

    def check_if_due(progress: Progress) -> bool:
        if is_battery_low() or not is_due() or not _one_check_at_a_time.acquire(blocking=False):
            return False
        try:
            folder.check(progress, repair=True)
        finally:
            _one_check_at_a_time.release()
        return True

    return PeriodicTask(f"Checking {folder.path}", check_if_due, ask_every, rest_factor=60)


def clean_ups(folder: ProtectedFolder, ask_every: float) -> PeriodicTask:
    """The task that cleans up once a day, and soon after the history outgrows its limit or its disk."""

    def clean_up_if_due(progress: Progress) -> None:
        keep_reserve(folder.history)
        space = space_of(folder.history)
        # Making room cannot wait for the battery, since saving depends on it.
        if space.calls_for_cleanup or (space.routine_is_due and not is_battery_low()):
            from timemachine.cleanup import clean_up  # late: the window opens sooner

            clean_up.clean_up(folder.history, progress)

    return PeriodicTask(f"Cleaning up {folder.path}", clean_up_if_due, ask_every, rest_factor=60)


def copying(folder: ProtectedFolder, ask_every: float) -> PeriodicTask:
    """The task that refreshes each second copy when it is due."""

    def refresh_if_due(progress: Progress) -> None:
        refresh.refresh_if_due(folder.history, progress)

    return PeriodicTask(
        f"Refreshing the second copy of {folder.path}", refresh_if_due, ask_every, rest_factor=30
    )
