"""The window's link to the service: it hosts the watchers, runs jobs, and keeps each folder's status fresh."""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from msgspec import Struct
from PySide6.QtCore import QObject, Qt, QTimer, Signal

from timemachine.errors import Cancelled, TimeMachineError
from timemachine.history.versions.comparisons import Comparisons
from timemachine.service.jobs import Job, Jobs, Queue
from timemachine.service.library import Library
from timemachine.service.protected_folder import ProtectedFolder
from timemachine.service.status.monitor import StatusMonitor
from timemachine.service.status.status import Status
from timemachine.service.watching.supervisor import WatchSupervisor
from timemachine.service.watching.timing import WINDOW_TIMING, Timing
from timemachine.system.language import _
from timemachine.system.progress import Progress
from timemachine.ui.notices.bar import Notice, Tone

T = TypeVar("T")
_POLL_MS = 700
_SLOWER_WITH_MANY = 3  # since a poll takes longer the more folders there are
_UNSEEN_POLL_MS = 2500
_TURNS, _UNSEEN_TURNS = 3, 1  # folders that each poll reads though nothing suggests a change
_LOADING_SECONDS = 2  # how long the first screen waits for a slow folder


class FolderState(Struct, frozen=True):
    """A protected folder with its status at the last poll. `saving` is true while its watcher catches up."""

    folder: ProtectedFolder
    name: str
    status: Status
    saving: bool


class Session(QObject):
    """Owns the library, the watchers and the job queues for one window, and polls each folder's status.

    Every callback that it is given runs on the GUI thread. `changed` is emitted when `states` is different.
    """

    changed = Signal()
    notice_posted = Signal(object)
    notice_withdrawn = Signal(object)  # its topic
    protection_wanted = Signal(object)  # for what a link leads to
    _from_worker = Signal(object)

    def __init__(self, timing: Timing | None = None) -> None:
        super().__init__()
        self.states: dict[str, FolderState] = {}
        self.is_loaded = False
        self.trouble: Notice | None = None  # why no folder at all is being protected
        self._from_worker.connect(self._run_here, Qt.ConnectionType.QueuedConnection)
        self.jobs = Jobs(self._from_worker.emit)
        self.library = Library(self._warn)
        self._timing = timing or WINDOW_TIMING
        self._supervisor = WatchSupervisor(
            self.library,
            self._timing,
            lambda folder, news: self._from_worker.emit(lambda: self.refresh(folder)),
        )
        self._comparisons: list[Comparisons] = []
        self._monitor = StatusMonitor(lambda: self._from_worker.emit(self._show_states))
        self._polling = self._is_listed = False
        self._named: set[str] = set()  # the folders that the next poll must read
        self._turns, self._is_seen = _UNSEEN_TURNS, False
        self._opened = time.monotonic()
        self._timer = QTimer(self, interval=_UNSEEN_POLL_MS)
        self._timer.timeout.connect(self.refresh)

    def start(self) -> None:
        self._supervisor.start()
        self._timer.start()
        self._opened = time.monotonic()
        self.refresh()

    def close(self) -> None:
        self._timer.stop()
        self.jobs.abandon_all()
        for comparisons in self._comparisons:
            comparisons.cancel()
        self._supervisor.stop()
        self._monitor.close()
        self.jobs.close()
        for comparisons in self._comparisons:
            comparisons.close()
        self.library.close()

    def hurry_indexing(self) -> None:
        self._supervisor.hurry_indexing()

    def set_seen(self, seen: bool) -> None:
        """Says whether the window is visible. While it is not, the status is polled less often."""
        self._is_seen = seen
        self._set_pace()

    def _set_pace(self) -> None:
        slower = _SLOWER_WITH_MANY if any(each.folder.is_one_of_many for each in self.states.values()) else 1
        interval = _POLL_MS * slower if self._is_seen else _UNSEEN_POLL_MS
        self._turns = _TURNS * slower if self._is_seen else _UNSEEN_TURNS
        if interval != self._timer.interval():
            self._timer.setInterval(interval)

    def new_comparisons(self) -> Comparisons:
        self._comparisons.append(Comparisons())
        return self._comparisons[-1]

    def post(self, notice: Notice) -> None:
        self.notice_posted.emit(notice)

    def report(self, what_failed: str, error: TimeMachineError) -> None:
        """Shows an error as a notice titled `what_failed`, unless the user cancelled."""
        if not isinstance(error, Cancelled):
            self.post(Notice("problem", Tone.PROBLEM, what_failed, str(error)))

    def read(self, what_failed: str, work: Callable[[Progress], T], done: Callable[[T], object]) -> Job:
        """Runs a job that changes nothing. A failure becomes a notice titled `what_failed`."""
        return self.jobs.start(Queue.READ, work, done, lambda error: self.report(what_failed, error))

    def write(
        self,
        work: Callable[[Progress], T],
        done: Callable[[T], object],
        failed: Callable[[TimeMachineError], object],
        folder: ProtectedFolder | None = None,
        queue: Queue = Queue.WRITE,
    ) -> Job:
        """Runs a job that changes `folder` or, with None, the app itself. It waits for no other folder's jobs.

        Work that takes as long as the history is large goes in `Queue.LONG`. `done` or `failed` is called once
        `states` shows the effect.
        """
        named = [folder.id] if folder else []

        def work_and_poll(progress: Progress) -> T:
            try:
                return work(progress)
            finally:
                self._supervisor.refresh()
                with suppress(TimeMachineError):  # the next poll tells of an unreadable list of folders
                    self._monitor.poll(self.library.folders(), named=named)
                    self._monitor.wait(named)

        def answer(call: Callable[[], object]) -> None:
            self._show_states()
            call()

        return self.jobs.start(
            queue,
            work_and_poll,
            lambda result: answer(lambda: done(result)),
            lambda error: answer(lambda: failed(error)),
            folder.id if folder else None,
        )

    def write_or_report(
        self, what_failed: str, work: Callable[[Progress], object], folder: ProtectedFolder | None = None
    ) -> None:
        """Runs a write whose result nobody needs. A failure becomes a notice titled `what_failed`."""
        self.write(work, lambda result: None, lambda error: self.report(what_failed, error), folder)

    def refresh(self, folder: ProtectedFolder | None = None) -> None:
        """Polls in the background: `folder`, those that show signs of a change, and some others in turn."""
        self.jobs.tend()
        self._named |= {folder.id} if folder else set()
        if self._polling:
            return
        self._polling = True
        named, self._named = self._named, set()
        turns = 0 if named else self._turns

        def finish(trouble: str) -> None:
            self._polling, self._is_listed = False, True
            title = _("Your folders are not being protected.")
            notice = Notice("watching", Tone.PROBLEM, title, trouble, closable=False) if trouble else None
            if is_news := notice != self.trouble:
                self.trouble = notice
                self.post(notice) if notice else self.notice_withdrawn.emit("watching")
            self._show_states(is_news)
            if self._named:
                self.refresh()

        self.jobs.start(
            Queue.STATUS,
            lambda progress: self._monitor.poll(self.library.folders(), turns, named),
            lambda nothing: finish(self._supervisor.failure or ""),
            lambda error: finish(str(error)),
        )

    def _show_states(self, is_news: bool = False) -> None:
        latest = self._monitor.latest()
        states = {
            folder.id: FolderState(folder, folder.name, status, self._supervisor.is_catching_up(folder))
            for folder, status in latest
            if status
        }
        if not self.is_loaded:
            has_waited = bool(states) and time.monotonic() - self._opened > _LOADING_SECONDS
            if not self._is_listed or (len(states) < len(latest) and not has_waited):
                return
        if is_news or not self.is_loaded or states != self.states:
            has_other_folders = states.keys() != self.states.keys()
            self.states, self.is_loaded = states, True
            if has_other_folders:
                self._set_pace()
            self.changed.emit()

    def _warn(self, message: str) -> None:
        notice = Notice("settings", Tone.WARNING, _("Something had to be mended."), message)
        self._from_worker.emit(lambda: self.post(notice))

    def _run_here(self, call: Callable[[], None]) -> None:
        call()


class LatestJob:
    """Runs jobs of which only the newest matters: starting one abandons the one before."""

    def __init__(self, session: Session, queue: Queue = Queue.READ) -> None:
        self._session = session
        self._queue = queue
        self._job: Job | None = None

    def start(
        self,
        work: Callable[[Progress], T],
        done: Callable[[T], object],
        failed: Callable[[TimeMachineError], object],
    ) -> None:
        self.abandon()
        self._job = self._session.jobs.start(self._queue, work, done, failed)

    def abandon(self) -> None:
        if self._job:
            self._job.abandon()
