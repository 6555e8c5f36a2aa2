"""Keeps one folder saved: listens for hints, and scans everything whenever they cannot be trusted."""

import os
import stat
import time
from collections.abc import Callable
from contextlib import closing, suppress
from itertools import islice

from timemachine.errors import Cancelled, Damaged, TimeMachineError, Unavailable
from timemachine.folder.watch import debounce
from timemachine.folder.watch import hints as watch
from timemachine.folder.watch.debounce import BusyFileThrottle
from timemachine.folder.watch.listener import Listener
from timemachine.history import availability, saving
from timemachine.history.diff import list_skips
from timemachine.history.history import place_of
from timemachine.model import Availability, Saved, Skip, ancestors
from timemachine.service.protected_folder import ProtectedFolder
from timemachine.service.status.unsaved_changes import WaitingNote
from timemachine.service.watching import periodic
from timemachine.service.watching.background_thread import BackgroundThread
from timemachine.service.watching.deafness import Prober
from timemachine.service.watching.timing import SCAN_SHARE, Timing
from timemachine.system import places
from timemachine.system.language import _
from timemachine.system.log import record_failure

_BURST = 1000  # so many hints at once may have overflowed the system's queue
_LONGEST_RETRY = 900
_REREAD_AFTER = 70  # a write through `mmap` makes no event, and may not alter the date for a minute

Report = Callable[[ProtectedFolder, Saved | TimeMachineError], None]
Follow = Callable[[ProtectedFolder], bool]  # finds a folder that has moved, and says whether it did


class FolderWatcher(BackgroundThread):
    """The thread that saves one folder whenever it changes. It also starts and stops the folder's periodic tasks."""

    def __init__(self, folder: ProtectedFolder, timing: Timing, report: Report, follow: Follow) -> None:
        super().__init__(f"watcher {folder.id}")
        self.folder = folder
        self.is_behind = True  # with what changed while it was not at work
        self._is_catch_up_wanted = self._has_saved = False
        self._timing = timing
        self._report, self._follow = report, follow
        self._rounds, self._is_resting = 0, False
        self._skipped: list[Skip] | None = None
        self._pending = debounce.Debouncer(timing.quiet, timing.longest_wait)
        self._restless = BusyFileThrottle(timing.calm, timing.longest_hold, timing.longest_hold_of_large)
        self._note = WaitingNote(folder)
        self._ignored: set[str] = set()
        self._to_retry: set[str] = set()
        self._reread: tuple[set[str], float] | None = None  # changes that went unheard, and when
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

    @property
    def pulse(self) -> object:
        """A value that keeps changing for as long as the thread gets anywhere, or has nothing to do."""
        return time.monotonic() if self._is_resting else (self._rounds, self._progress.pulse)

    @property
    def is_waiting_for_lock(self) -> bool:
        return self._progress.waiting

    def catch_up(self) -> None:
        """Scan everything as soon as possible, and count as behind until then."""
        self._is_catch_up_wanted = self.is_behind = True

    def ask_to_stop(self) -> None:
        super().ask_to_stop()
        for task in self._tasks:
            task.ask_to_stop()

    def has_ended(self, within_seconds: float = 0) -> bool:
        until = time.monotonic() + within_seconds
        return super().has_ended(within_seconds) and all(
            task.has_ended(max(0, until - time.monotonic())) for task in self._tasks
        )

    def _run(self) -> None:
        deaf_for = self._timing.retry
        while not self._stop.is_set():
            try:
                if not self._wait_for_folder():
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
                self._rest(self._timing.retry)
        self._note.set(())

    def _rest(self, seconds: float) -> None:
        self._is_resting = True
        self._stop.wait(seconds)
        self._rounds, self._is_resting = self._rounds + 1, False

    def _wait_for_folder(self) -> bool:
        """Wait until the folder is there, at its old place or a new one. False means that we are to stop."""
        look_at = time.monotonic() + self._timing.follow
        while availability.availability(self.folder.history) is not Availability.PRESENT:
            if self._stop.is_set():
                return False
            self.is_behind = False  # the status says why nothing is saved
            if time.monotonic() >= look_at and not self._follow(self.folder):
                look_at = time.monotonic() + self._timing.retry
            self._rest(self._timing.look_around)
        self._follow(self.folder)  # it may be there only through a link
        return True

    def _listen(self) -> None:
        """Save as hints come in, until everything has to be started and scanned anew."""
        timing, history, surroundings = self._timing, self.folder.history, self._surroundings()
        self._full_scan_at = looked_around = 0.0
        self._was_away = False
        awake, prober = time.time(), Prober(self.folder, timing, self._progress)
        listener = Listener(
            self.folder.path,
            history.rules(),
            self._last_skipped(),
            places.watch_lock(),
            timing.apart_from,
            self._stop,
            self._progress,
        )
        with closing(listener):
            while True:
                heard = {path for path in listener.next_batch() if not self._is_ignored(path)}
                now, self._rounds = time.monotonic(), self._rounds + 1
                self._pending.add(self._restless.let_through(heard, now), now)
                self._note_waiting()
                if self._stop.is_set() or (self._full_scan_at and abs(time.time() - awake) > timing.asleep):
                    return
                if now - looked_around >= timing.look_around:
                    looked_around = now
                    if self._surroundings() != surroundings or prober.have_drives_changed():
                        return
                if self._full_scan_at:  # otherwise one is about to catch up with everything
                    if now - listener.canary_heard_at > timing.silent:
                        return
                    if unheard := prober.unheard(heard, self._known_changes):
                        listener.renew()
                        self._pending.add(self._restless.let_through(unheard, now), now)
                        self._reread = self._reread or (unheard, now + _REREAD_AFTER)
                    # News of the folder itself may mean that it was deleted and made again, under the same file id.
                    may_be_deaf = len(self._pending.paths) > _BURST or "" in self._pending.paths
                    if may_be_deaf and self._pending.is_due(now):
                        return
                if self._reread and now >= self._reread[1]:
                    self._pending.add(self._restless.let_through(self._reread[0], now), now)
                    self._reread = None
                skipped = self._skipped
                self._save_if_due(now)
                if self._was_away:
                    return
                if self._skipped is not skipped:
                    listener.note_skipped(self._skipped or ())
                awake = time.time()

    def _last_skipped(self) -> list[Skip]:
        """What the last scan skipped, unless that was under other rules."""
        history = self.folder.history
        last = saving.last_scan(history)
        try:
            is_current = last and last.rules == history.rules().fingerprint
            return list_skips(history.store.trees.peek, last.root) if last and is_current else []
        except Damaged:  # the next scan stores it again
            return []

    def _known_changes(self) -> set[str]:
        return self._pending.paths | self._restless.held | self._to_retry

    def _scan_on_a_timer(self, seconds: float) -> None:
        until = time.monotonic() + seconds
        while not self._stop.is_set() and time.monotonic() < until:
            self._full_scan_at = 0.0
            self._save_if_due(time.monotonic())
            self._rest(max(self._timing.deaf_scan, self._scan_took / SCAN_SHARE))

    def _save_if_due(self, now: float) -> None:
        if self._is_catch_up_wanted and now >= self._not_before:
            self._is_catch_up_wanted, self._full_scan_at = False, 0.0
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
            self._scan_took = finished - now if self._has_saved else 0.0
            self._full_scan_at = finished + self._timing.between_full_scans(self._scan_took)
        if now >= self._retry_at:
            self._retry_at = finished + self._timing.retry
        self._skipped = saved.skipped
        self._to_retry = {skip.path for skip in saved.skipped if skip.is_failure}
        self._ignored = {skip.path for skip in saved.skipped if skip.is_ignorable}
        if len(hints) <= _BURST:
            self._restless.note_saved(self._sizes_of_files(hints), finished)
        self._pending.paths = set()
        self._note_waiting()
        self._has_saved = True
        self.is_behind = self._is_catch_up_wanted
        self._report(self.folder, saved)

    def _note_waiting(self) -> None:
        self._note.set(self._restless.held.union(islice(self._pending.paths, _BURST)))

    def _sizes_of_files(self, paths: set[str]) -> dict[str, int]:
        sizes = {}
        for path in paths:
            with suppress(OSError):  # it is gone
                if stat.S_ISREG((status := os.lstat(self.folder.path / path)).st_mode):
                    sizes[path] = status.st_size
        return sizes

    def _is_ignored(self, path: str) -> bool:
        """Whether a hint is about something skipped. Activity there must not keep the folder from going quiet."""
        if path in self._ignored:
            return os.path.lexists(self.folder.path / path)
        return any(folder in self._ignored for folder in ancestors(path))

    def _surroundings(self) -> object:
        try:
            return (
                place_of(self.folder.path),
                os.path.realpath(self.folder.path),
                self.folder.history.rules().fingerprint,
            )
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
        self.is_behind = False
        self._report(self.folder, error)
