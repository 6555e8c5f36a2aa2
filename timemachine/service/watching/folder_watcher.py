"""Keeps one folder saved: listens for hints, and scans everything whenever they cannot be trusted."""

import math
import os
import stat
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from itertools import islice
from pathlib import Path

from timemachine.errors import Cancelled, Damaged, TimeMachineError, Unavailable
from timemachine.folder.watch import debounce
from timemachine.folder.watch import hints as watch
from timemachine.folder.watch.debounce import BusyFileThrottle
from timemachine.folder.watch.listener import Listener
from timemachine.folder.watch.probe import is_still_forbidden
from timemachine.folder.watch.shared_watchers import SharedWatcherFailed
from timemachine.history import availability, saving
from timemachine.history.diff import list_skips
from timemachine.history.history import place_of
from timemachine.model import Availability, Saved, Skip, SkipReason, ancestors
from timemachine.service.protected_folder import ProtectedFolder
from timemachine.service.status.unsaved_changes import WaitingNote
from timemachine.service.watching.background_thread import BackgroundThread
from timemachine.service.watching.commons import Commons
from timemachine.service.watching.deafness import Prober
from timemachine.service.watching.periodic import Upkeep
from timemachine.service.watching.timing import SCAN_SHARE, Timing
from timemachine.system.language import _
from timemachine.system.log import record_failure

_BURST = 1000  # so many hints at once may have overflowed the system's queue
_LONGEST_RETRY = 900
_GLANCES_FOR_PLACE = 5  # a link or a drive above the folder is slower to look at, and seldom changes
_TICK = 0.2  # the shortest doze, unless something is heard
_REREAD_AFTER = 70  # a write through `mmap` makes no event, and may not alter the date for a minute

Report = Callable[[ProtectedFolder, Saved | TimeMachineError], None]
Follow = Callable[[ProtectedFolder], bool]  # finds a folder that has moved, and says whether it did


class FolderWatcher(BackgroundThread):
    """The thread that saves one folder whenever it changes. It also stops the folder's periodic tasks.

    With nothing to do, it dozes. Someone else has to call its `glances` every moment, which wake it if need be.
    """

    def __init__(
        self, folder: ProtectedFolder, timing: Timing, commons: Commons, report: Report, follow: Follow
    ) -> None:
        super().__init__(f"watcher {folder.id}")
        self.folder = folder
        self.is_behind = True  # with what changed while it was not at work
        self._is_catch_up_wanted = self._has_saved = False
        self._timing, self._commons = timing, commons
        self._report, self._follow = report, follow
        self._rounds, self._is_resting, self._is_dozing = 0, False, False
        self._wake = threading.Event()
        self._signs: object = None
        self._last_place: object = None
        self._glance_count = 0
        self._have_signs_changed = False
        self._awake_at = time.time()
        self._listener: Listener | None = None
        self._skipped: list[Skip] | None = None
        self._pending = debounce.Debouncer(timing.quiet, timing.longest_wait)
        self._restless = BusyFileThrottle(timing.calm, timing.longest_hold, timing.longest_hold_of_large)
        self._note = WaitingNote(folder)
        self._ignored: set[str] = set()
        self._to_retry: set[str] = set()
        self._unreadable: set[str] = set()  # those of them that could not be opened
        self._reread: tuple[set[str], float] | None = None  # changes that went unheard, and when
        self._retry_at = self._full_scan_at = self._not_before = self._scan_took = 0.0
        self._was_away = False  # a watcher does not hear of a folder that has come back
        self._upkeep = Upkeep(folder, timing, commons)
        self.glances = self._glance, self._upkeep.glance
        self.start(timing.head_start)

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
        self._wake.set()

    def ask_to_stop(self) -> None:
        super().ask_to_stop()
        self._wake.set()
        self._upkeep.ask_to_stop()

    def has_ended(self, within_seconds: float = 0) -> bool:
        until = time.monotonic() + within_seconds
        return super().has_ended(within_seconds) and self._upkeep.has_ended(max(0, until - time.monotonic()))

    def _glance(self) -> None:
        """Wake the thread if the folder, its rules or its watcher may have changed, or the computer has slept.

        On a drive that hangs, this hangs in the thread's stead, and so the pulse stands still.
        """
        folder = self.folder
        if self._glance_count % _GLANCES_FOR_PLACE == 0:
            self._last_place = self._place()
        self._glance_count += 1
        signs = _identity(folder.path), self._last_place, folder.list_changes, folder.signs.of_records()
        if signs != self._signs:
            self._signs, self._have_signs_changed = signs, True
            self._wake.set()
        if self._is_dozing:
            self._rounds += 1
            if self._has_slept() or self._is_deaf():
                self._wake.set()
            else:
                self._awake_at = time.time()

    def _has_slept(self) -> bool:
        return abs(time.time() - self._awake_at) > self._timing.asleep

    def _is_deaf(self) -> bool:
        listener = self._listener
        return listener is not None and time.monotonic() - listener.canary_heard_at > self._timing.silent

    def _run(self) -> None:
        deaf_for = self._timing.retry
        while not self._stop.is_set():
            try:
                if not self._wait_for_folder():
                    continue
                try:
                    self._listen()
                    deaf_for = self._timing.retry
                except SharedWatcherFailed as error:
                    record_failure(f"The watcher that {self.folder.path} shared has failed", error)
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

    def _doze(self, seconds: float) -> None:
        """Wait until something wakes the thread, and no longer than `seconds`."""
        self._awake_at, self._is_dozing = time.time(), True
        if not self._stop.is_set():
            self._wake.wait(seconds)
        self._is_dozing = False
        self._wake.clear()

    @contextmanager
    def _turn(self) -> Iterator[None]:
        """Encloses each use of the history, so that only so many are open at once."""
        self._is_resting = self.is_behind and not self._has_saved  # the status says that it is catching up
        with self._commons.saving.turn(self._progress), self.folder.briefly_open():
            self._is_resting = False
            yield

    def _wait_for_folder(self) -> bool:
        """Wait until the folder is there, at its old place or a new one. False means that we are to stop."""
        timing = self._timing
        look_at = time.monotonic() + timing.follow
        while not self._stop.is_set():
            with self._turn():
                if availability.availability(self.folder.history) is Availability.PRESENT:
                    self._follow(self.folder)  # it may be there only through a link
                    return True
                self.is_behind = False  # the status says why nothing is saved
                if time.monotonic() >= look_at and not self._follow(self.folder):
                    look_at = time.monotonic() + timing.retry
            # A glance wakes us when something comes to the folder's place.
            self._doze(
                max(timing.look_around, look_at - time.monotonic() if self.folder.is_one_of_many else 0)
            )
        return False

    def _listen(self) -> None:
        """Save as hints come in, until everything has to be started and scanned anew."""
        with self._turn():
            surroundings, is_large = self._surroundings(), self._is_large()
            rules, skipped = self.folder.history.rules(), self._last_skipped()
        self._full_scan_at, self._was_away = 0.0, False
        prober = Prober(self.folder, self._timing, self._progress, self._turn, is_large=is_large)
        # One folder's burst can cost the others of its watcher their events, which only a probe makes up for.
        group = self.folder.id if is_large else prober.mounts
        listener = Listener(
            self.folder.path, rules, skipped, self._commons.watchers, group, self._wake.set, self._progress
        )
        with closing(listener):
            self._listener = listener
            try:
                while self._take_round(listener, prober, surroundings):
                    self._rounds += 1
                    due_at = min(listener.due_at, self._due_at(prober))
                    self._doze(max(_TICK, due_at - time.monotonic()))
            finally:
                self._listener = None

    def _take_round(self, listener: Listener, prober: Prober, surroundings: object) -> bool:
        """Take in what was heard, and save if it is time. False if everything has to be started anew."""
        heard = {path for path in listener.next_batch() if not self._is_ignored(path)}
        now = time.monotonic()
        self._hear(set(), now)  # so that files which have calmed down meanwhile start afresh
        self._hear(heard, now)
        self._note_waiting()
        if (
            self._stop.is_set()
            or (self._full_scan_at and self._has_slept())
            or prober.have_drives_changed(now)
        ):
            return False
        if self._have_signs_changed:
            self._have_signs_changed = False
            with self._turn():
                if self._surroundings() != surroundings:
                    return False
        if self._full_scan_at:  # otherwise one is about to catch up with everything
            if self._is_deaf():
                return False
            if unheard := prober.unheard(now, listener, heard, self._known_changes):
                listener.renew()
                self._hear(unheard, now)
                self._reread = self._reread or (unheard, now + _REREAD_AFTER)
            # News of the folder itself may mean that it was deleted and made again, under the same file id.
            may_be_deaf = len(self._pending.paths) > _BURST or "" in self._pending.paths
            if may_be_deaf and self._pending.is_due(now):
                return False
        if self._reread and now >= self._reread[1]:
            self._hear(self._reread[0], now)
            self._reread = None
        skipped = self._skipped
        self._save_if_due(now)
        if self._skipped is not skipped:
            listener.note_skipped(self._skipped or ())
        return not self._was_away

    def _hear(self, paths: set[str], now: float) -> None:
        self._pending.add(self._restless.let_through(paths, now), now)

    def _due_at(self, prober: Prober) -> float:
        """When there may be something to do, even if nothing more is heard."""
        if self._restless.held or self._is_catch_up_wanted or not self._full_scan_at:
            return self._not_before
        if self._pending.paths:
            return self._pending.due_at
        reread_at = self._reread[1] if self._reread else math.inf
        retry_at = self._retry_at if self._to_retry else math.inf
        return min(self._full_scan_at, prober.due_at, reread_at, retry_at)

    def _is_large(self) -> bool:
        tip = self.folder.history.tip()
        return tip is not None and tip.root.files > self._timing.probed_up_to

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
        if retrying and self._to_retry <= self._unreadable and self._are_all_forbidden():
            retrying, self._retry_at = False, now + self._timing.retry
        if now < self._not_before or not (everything or retrying or self._pending.is_due(now)):
            return
        everything = now >= self._full_scan_at
        held = self._restless.held
        hints = self._pending.paths | (self._to_retry - held if now >= self._retry_at else set())
        try:
            with self._turn():
                started = time.monotonic()  # waiting for the turn says nothing of what a scan costs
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
            self._scan_took = finished - started if self._has_saved else 0.0
            self._full_scan_at = finished + self._timing.between_full_scans(self._scan_took)
        if now >= self._retry_at:
            self._retry_at = finished + self._timing.retry
        self._skipped = saved.skipped
        self._to_retry = {skip.path for skip in saved.skipped if skip.is_failure}
        self._unreadable = {skip.path for skip in saved.skipped if skip.reason is SkipReason.UNREADABLE}
        self._ignored = {skip.path for skip in saved.skipped if skip.is_ignorable}
        if len(hints) <= _BURST:
            self._restless.note_saved(self._sizes_of_files(hints), finished)
        self._pending.paths = set()
        self._note_waiting()
        self._has_saved = True
        self.is_behind = self._is_catch_up_wanted
        self._report(self.folder, saved)

    def _are_all_forbidden(self) -> bool:
        return all(is_still_forbidden(os.path.join(self.folder.path, path)) for path in self._to_retry)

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

    def _place(self) -> object:
        try:
            return place_of(self.folder.path), os.path.realpath(self.folder.path)
        except OSError:  # the folder is gone
            return None

    def _surroundings(self) -> object:
        return self._place(), self.folder.history.rules().fingerprint, self._is_large()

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


def _identity(place: Path) -> object:
    try:
        status = os.lstat(place)
    except OSError as error:
        return error.errno
    return status.st_dev, status.st_ino, status.st_mode
