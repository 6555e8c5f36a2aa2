"""The window's link to the service: it hosts the watchers, runs jobs, and keeps each folder's status fresh."""

from collections.abc import Callable
from typing import TypeVar

from msgspec import Struct
from PySide6.QtCore import QObject, Qt, QTimer, Signal

from timemachine.errors import Cancelled, TimeMachineError
from timemachine.history.versions.comparisons import Comparisons
from timemachine.service.jobs import Job, Jobs, Queue
from timemachine.service.library import Library
from timemachine.service.protected_folder import ProtectedFolder
from timemachine.service.status.status import Status, status_of
from timemachine.service.watching.folder_watcher import WINDOW_TIMING, Timing
from timemachine.service.watching.supervisor import WatchSupervisor
from timemachine.system.language import _
from timemachine.system.progress import Progress
from timemachine.ui.notices.bar import Notice, Tone

T = TypeVar("T")
_POLL_MS = 700
_UNSEEN_POLL_MS = 2500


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
            self.library, self._timing, lambda *news: self._from_worker.emit(self.refresh)
        )
        self._comparisons: list[Comparisons] = []
        self._polling = False
        self._after_poll: list[Callable[[], object]] = []
        self._timer = QTimer(self, interval=_UNSEEN_POLL_MS)
        self._timer.timeout.connect(self.refresh)

    def start(self) -> None:
        self._supervisor.start()
        self._timer.start()
        self.refresh()

    def close(self) -> None:
        self._timer.stop()
        self.jobs.abandon_all()
        for comparisons in self._comparisons:
            comparisons.cancel()
        self._supervisor.stop()
        self.jobs.close()
        for comparisons in self._comparisons:
            comparisons.close()
        self.library.close()

    def hurry_indexing(self) -> None:
        self._supervisor.hurry_indexing()

    def set_seen(self, seen: bool) -> None:
        """Says whether the window is visible. While it is not, the status is polled less often."""
        self._timer.setInterval(_POLL_MS if seen else _UNSEEN_POLL_MS)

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
    ) -> Job:
        """Runs a job that changes something. `done` or `failed` is called once `states` shows the effect."""
        return self.jobs.start(
            Queue.WRITE,
            work,
            lambda result: self._after_change(lambda: done(result)),
            lambda error: self._after_change(lambda: failed(error)),
        )

    def write_or_report(self, what_failed: str, work: Callable[[Progress], object]) -> None:
        """Runs a write whose result nobody needs. A failure becomes a notice titled `what_failed`."""
        self.write(work, lambda result: None, lambda error: self.report(what_failed, error))

    def refresh(self) -> None:
        """Polls every folder's status in the background, unless a poll is already running."""
        if self._polling:
            return
        self._polling = True
        waiting, self._after_poll = self._after_poll, []

        def finish(states: dict[str, FolderState] | None, trouble: str) -> None:
            self._polling = False
            title = _("Your folders are not being protected.")
            notice = Notice("watching", Tone.PROBLEM, title, trouble, closable=False) if trouble else None
            if is_news := notice != self.trouble:
                self.trouble = notice
                self.post(notice) if notice else self.notice_withdrawn.emit("watching")
            states = self.states if states is None else states
            if is_news or not self.is_loaded or states != self.states:
                self.states, self.is_loaded = states, True
                self.changed.emit()
            for call in waiting:
                call()
            if self._after_poll:
                self.refresh()

        self.jobs.start(
            Queue.STATUS,
            self._read_states,
            lambda states: finish(states, self._supervisor.failure or ""),
            lambda error: finish(None, str(error)),
        )

    def _read_states(self, _progress: Progress) -> dict[str, FolderState]:
        return {
            folder.id: FolderState(
                folder, folder.name, status_of(folder), self._supervisor.is_catching_up(folder)
            )
            for folder in self.library.folders()
        }

    def _after_change(self, call: Callable[[], object]) -> None:
        self._after_poll.append(call)
        self._supervisor.refresh()
        self.refresh()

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
