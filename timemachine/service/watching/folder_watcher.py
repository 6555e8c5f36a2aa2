"""Keeps one folder saved: listens for hints, and scans everything whenever they cannot be trusted."""

import os
import time
from collections.abc import Callable
from contextlib import closing
from itertools import islice

from msgspec import Struct

from timemachine.errors import Cancelled, TimeMachineError, Unavailable
from timemachine.folder.watch import debounce, subprocess_hints
from timemachine.folder.watch import hints as watch
from timemachine.folder.watch.debounce import BusyFileThrottle
from timemachine.history import availability
from timemachine.history.history import place_of
from timemachine.model import Availability, Saved, SkipReason, ancestors
from timemachine.service.protected_folder import ProtectedFolder
from timemachine.service.status.unsaved_changes import WaitingNote
from timemachine.service.watching import periodic
from timemachine.service.watching.background_thread import BackgroundThread
from timemachine.system.language import _
from timemachine.system.log import record_failure


class Timing(Struct, frozen=True):
    """The intervals of watching, in seconds."""

    head_start: float = 0  # for a window that is opening
    quiet: float = 2
    longest_wait: float = 30
    calm: float = 20  # a file that is saved again and again without such a break is held back
    longest_hold: float = 240  # with `longest_wait` and the save itself, under five minutes
    look_around: float = 2  # how often to ask whether the folder and its rules are still the same
    full_scan: float = 600
    deaf_scan: float = 3  # between scans while there is no watcher
    retry: float = 15  # for a failed save, a file that could not be read, and (doubling) a dead watcher
    asleep: float = 30  # a gap this long means that the computer slept
    check: float = 7 * 24 * 3600  # between checks of the whole history
    ask_about_check: float = 60
    ask_about_space: float = 20
    ask_about_copy: float = 10
    apart_from: int | None = None  # a folder of this many files is listened to by another process

    def between_full_scans(self, scan_took: float) -> float:
        """The wait before the next full scan. It only backs the watcher up, so a very large folder waits longer."""
        unfelt = min(scan_took / _UNFELT_SHARE, 3 * self.full_scan)
        return max(self.full_scan, unfelt, scan_took / _SCAN_SHARE)


WINDOW_TIMING = Timing(head_start=0.3, apart_from=subprocess_hints.SUBPROCESS_FROM_FILES)


_BURST = 1000  # so many hints at once may have overflowed the system's queue
_SCAN_SHARE = 0.05  # timed scans take at most this share of the time
_UNFELT_SHARE = 0.001
_LONGEST_RETRY = 900

Report = Callable[[ProtectedFolder, Saved | TimeMachineError], None]


class FolderWatcher(BackgroundThread):
    """The thread that saves one folder whenever it changes. It also starts and stops the folder's periodic tasks."""

    def __init__(self, folder: ProtectedFolder, timing: Timing, report: Report) -> None:
        super().__init__(f"watcher {folder.id}")
        self.folder = folder
        self.has_caught_up = False
        self._timing = timing
        self._report = report
        self._pending = debounce.Debouncer(timing.quiet, timing.longest_wait)
        self._restless = BusyFileThrottle(timing.calm, timing.longest_hold)
        self._note = WaitingNote(folder)
        self._ignored: set[str] = set()
        self._to_retry: set[str] = set()
        self._retry_at = self._full_scan_at = self._not_before = self._scan_took = 0.0
        self._was_away = False  # a watcher does not hear of a folder that has come back
        self._tasks = (
            periodic.checks(folder, timing.check, timing.ask_about_check),
            periodic.clean_ups(folder, timing.ask_about_space),
            periodic.copying(folder, timing.ask_about_copy),
        )
        for each in (self, *self._tasks):
            each.start(timing.head_start)

    @property
    def has_unsaved_changes(self) -> bool:
        return bool(self._pending.paths)

    def ask_to_stop(self) -> None:
        super().ask_to_stop()
        for task in self._tasks:
            task.ask_to_stop()

    def join(self) -> None:
        super().join()
        for task in self._tasks:
            task.join()
        self._note.set(())

    def _run(self) -> None:
        deaf_for = self._timing.retry
        while not self._stop.is_set():
            try:
                if availability.availability(self.folder.history) is not Availability.PRESENT:
                    self._stop.wait(self._timing.look_around)
                    continue
                try:
                    self._listen()
                    deaf_for = self._timing.retry
                except watch.WatcherFailed as error:
                    record_failure(f"Watching {self.folder.path} failed; timed scans take over", error)
                    self._scan_on_a_timer(deaf_for)
                    deaf_for = min(2 * deaf_for, _LONGEST_RETRY)
            except Exception as error:  # whatever it is, protection must not end unnoticed
                self._fail(error)
                self.folder.close()
                self._stop.wait(self._timing.retry)

    def _listen(self) -> None:
        """Save as hints come in, until the system's watcher has to be made anew."""
        surroundings = self._surroundings()
        self._full_scan_at = looked_around = 0.0
        self._was_away = False
        awake = time.time()
        tip, apart_from = self.folder.history.tip(), self._timing.apart_from
        is_large = tip is not None and apart_from is not None and tip.root.files >= apart_from
        with closing(
            (subprocess_hints.hints_from_subprocess if is_large else watch.hints)(
                self.folder.path, self._stop
            )
        ) as batches:
            for batch in batches:
                now = time.monotonic()
                heard = {path for path in batch if not self._is_ignored(path)}
                self._pending.add(self._restless.let_through(heard, now), now)
                self._note_waiting()
                if abs(time.time() - awake) > self._timing.asleep:
                    return
                if now - looked_around >= self._timing.look_around:
                    looked_around = now
                    if self._surroundings() != surroundings:
                        return
                # News of the folder itself may mean that it was deleted and made again, under the same file id.
                may_be_deaf = len(self._pending.paths) > _BURST or "" in self._pending.paths
                if self._full_scan_at and may_be_deaf and self._pending.is_due(now):
                    return
                self._save_if_due(now)
                if self._was_away:
                    return
                awake = time.time()

    def _scan_on_a_timer(self, seconds: float) -> None:
        until = time.monotonic() + seconds
        while not self._stop.is_set() and time.monotonic() < until:
            self._full_scan_at = 0.0
            self._save_if_due(time.monotonic())
            self._stop.wait(max(self._timing.deaf_scan, self._scan_took / _SCAN_SHARE))

    def _save_if_due(self, now: float) -> None:
        everything = now >= self._full_scan_at and (not self._pending.paths or not self._full_scan_at)
        retrying = now >= self._retry_at and not self._pending.paths and self._to_retry - self._restless.held
        if now < self._not_before or not (everything or retrying or self._pending.is_due(now)):
            return
        everything = now >= self._full_scan_at
        held = self._restless.held
        hints = self._pending.paths | (self._to_retry - held if now >= self._retry_at else set())
        try:
            saved = self.folder.save_automatically(self._progress, hints, everything=everything)
        except (Cancelled, Unavailable):  # stopping; or the status tells of it, and we wait for the folder
            self._full_scan_at, self._not_before = 0.0, time.monotonic() + self._timing.look_around
            self._was_away = True
            return
        except TimeMachineError as error:
            self._full_scan_at, self._not_before = 0.0, time.monotonic() + self._timing.retry
            self._fail(error)
            return
        finished = time.monotonic()
        if everything:
            self._scan_took = finished - now if self.has_caught_up else 0.0
            self._full_scan_at = finished + self._timing.between_full_scans(self._scan_took)
        if now >= self._retry_at:
            self._retry_at = finished + self._timing.retry
        self._to_retry = {skip.path for skip in saved.skipped if skip.reason.is_failure}
        self._ignored = {
            skip.path
            for skip in saved.skipped
            if skip.reason.is_rule and skip.reason is not SkipReason.TOO_LARGE
        }
        if len(hints) <= _BURST:
            self._restless.note_saved(filter(self._is_file, hints), finished)
        self._pending.paths = set()
        self._note_waiting()
        self.has_caught_up = True
        self._report(self.folder, saved)

    def _note_waiting(self) -> None:
        self._note.set(self._restless.held.union(islice(self._pending.paths, _BURST)))

    def _is_file(self, path: str) -> bool:
        return os.path.isfile(self.folder.path / path)

    def _is_ignored(self, path: str) -> bool:
        """Whether a hint is about something skipped. Activity there must not keep the folder from going quiet."""
        if path in self._ignored:
            return os.path.lexists(self.folder.path / path)
        return any(folder in self._ignored for folder in ancestors(path))

    def _surroundings(self) -> object:
        try:
            return place_of(self.folder.path), self.folder.history.rules().fingerprint
        except OSError:  # the folder is gone
            return None

    def _fail(self, error: Exception) -> None:
        if self._stop.is_set():
            return
        record_failure(f"Saving {self.folder.path} failed", error)
        if not isinstance(error, TimeMachineError):
            message = _("Saving stopped because of a fault in this app ({cause}). It will be tried again.")
            error = TimeMachineError(message.format(cause=type(error).__name__))
        self.folder.last_failure.set(str(error))
        self._report(self.folder, error)
