"""What a history needs now and then: checks, clean-up and its second copy. None of them holds up saving."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from enum import Enum, auto

from msgspec import Struct

from timemachine.check import check
from timemachine.cleanup.space import keep_reserve, space_of
from timemachine.errors import Cancelled, Damaged, Unavailable
from timemachine.second_copy import refresh, schedule
from timemachine.service.protected_folder import ProtectedFolder
from timemachine.service.signs import stamp
from timemachine.service.watching.commons import Commons
from timemachine.service.watching.gate import Gate
from timemachine.service.watching.timing import Timing
from timemachine.system import places
from timemachine.system.log import record_failure
from timemachine.system.power import is_battery_low
from timemachine.system.processes import priority
from timemachine.system.progress import Progress

_ASKINGS_SPARED = 90  # in a row, while the signs stay the same; some work falls due through time alone


class Next(Enum):
    """When to ask again whether some work is due."""

    SOON = auto()
    ON_A_CHANGE = auto()  # of its signs, or else after a long while
    AFTER_A_REST = auto()  # to give a failing disk a break


class Work(Struct, frozen=True):
    """One kind of periodic work for one folder."""

    name: str
    do_if_due: Callable[[Progress], Next]
    gate: Gate
    ask_every: float
    rest_factor: int
    other_signs: Callable[[], object] = lambda: None  # besides the history's


class PeriodicTask:
    """Asks at intervals whether some work is due, and does it. It has a thread only meanwhile."""

    def __init__(self, folder: ProtectedFolder, work: Work) -> None:
        self._folder, self._work = folder, work
        self._progress = Progress()
        self.ask_at = time.monotonic() + work.ask_every
        self._signs: object = None
        self._spared_until = 0.0
        self._thread: threading.Thread | None = None
        self._starting = threading.Lock()

    def start_unless_spared(self, now: float, history_signs: object) -> None:
        if not self.has_ended():
            return
        self.ask_at = _next_multiple(self._work.ask_every, now)
        signs = history_signs, self._work.other_signs()
        if signs == self._signs and now < self._spared_until:
            return
        with self._starting:
            if not self._progress.cancelled:
                self._signs, self._spared_until = signs, 0.0
                thread = threading.Thread(target=self._run, name=self._work.name, daemon=True)
                thread.start()
                self._thread = thread

    def ask_to_stop(self) -> None:
        with self._starting:
            self._progress.cancelled = True

    def has_ended(self, within_seconds: float = 0) -> bool:
        if thread := self._thread:
            thread.join(within_seconds)
        return not (thread and thread.is_alive())

    def _run(self) -> None:
        priority.give_way()
        work = self._work
        try:
            with work.gate.turn(self._progress), self._folder.briefly_open():
                then = work.do_if_due(self._progress)
        except (Cancelled, Unavailable):  # stopping; or the status tells of it, and we wait for the drive
            then = Next.SOON
        except Exception as error:  # it stays due, and the status shows what comes of that
            record_failure(f"{work.name} failed", error)
            then = Next.AFTER_A_REST
        now = time.monotonic()
        self.ask_at = now + work.ask_every * (work.rest_factor if then is Next.AFTER_A_REST else 1)
        if then is Next.ON_A_CHANGE:
            self._spared_until = now + _ASKINGS_SPARED * work.ask_every


def _next_multiple(step: float, now: float) -> float:
    """So that a folder's tasks fall due together, and share one reading of its signs."""
    return (now // step + 1) * step


class Upkeep:
    """The periodic tasks of one folder. Nothing happens unless `glance` is called now and then."""

    def __init__(self, folder: ProtectedFolder, timing: Timing, commons: Commons) -> None:
        self._folder, self._timing = folder, timing
        self._tasks = [
            PeriodicTask(folder, kind(folder, timing, commons)) for kind in (_checks, _clean_ups, _copying)
        ]

    def glance(self) -> None:
        """Start what may be due."""
        now = time.monotonic()
        if due := [task for task in self._tasks if now >= task.ask_at]:
            history_signs = self._folder.signs.of_everything(self._timing.look_around)
            for task in due:
                task.start_unless_spared(now, history_signs)

    def ask_to_stop(self) -> None:
        for task in self._tasks:
            task.ask_to_stop()

    def has_ended(self, within_seconds: float = 0) -> bool:
        until = time.monotonic() + within_seconds
        return all(task.has_ended(max(0, until - time.monotonic())) for task in self._tasks)


def _checks(folder: ProtectedFolder, timing: Timing, commons: Commons) -> Work:
    """Checking and repairing a history now and then, and soon after anything meets damage."""

    def check_if_due(progress: Progress) -> Next:
        if is_battery_low():
            return Next.SOON
        with suppress(Damaged):  # it cannot even be opened, so it is due
            if not check.is_due(folder.history, timing.check):
                return Next.ON_A_CHANGE
        folder.check(progress, repair=True)
        return Next.AFTER_A_REST

    return Work(f"Checking {folder.path}", check_if_due, commons.checking, timing.ask_about_check, 60)


def _clean_ups(folder: ProtectedFolder, timing: Timing, commons: Commons) -> Work:
    """Cleaning up once a day, and soon after the history outgrows its limit or its disk."""

    def clean_up_if_due(progress: Progress) -> Next:
        keep_reserve(folder.history)
        space = space_of(folder.history)
        # Making room cannot wait for the battery, since saving depends on it.
        if space.calls_for_cleanup or (space.routine_is_due and not is_battery_low()):
            from timemachine.cleanup import clean_up  # late: the window opens sooner

            clean_up.clean_up(folder.history, progress)
        return Next.SOON if space.calls_for_cleanup else Next.ON_A_CHANGE

    name = f"Cleaning up {folder.path}"
    return Work(
        name, clean_up_if_due, commons.cleaning, timing.ask_about_space, 60, lambda: folder.signs.of_room()
    )


def _copying(folder: ProtectedFolder, timing: Timing, commons: Commons) -> Work:
    """Refreshing each second copy when it is due."""
    shared_places = str(places.config_folder())

    def refresh_if_due(progress: Progress) -> Next:
        refresh.refresh_if_due(folder.history, progress)
        return Next.ON_A_CHANGE if schedule.are_all_level(folder.history) else Next.SOON

    name = f"Refreshing the second copy of {folder.path}"
    return Work(
        name, refresh_if_due, commons.copying, timing.ask_about_copy, 30, lambda: stamp(shared_places)
    )
