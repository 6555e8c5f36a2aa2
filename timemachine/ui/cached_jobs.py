"""Caches of the words and pictures for the rows on screen, each made in the background when first asked for."""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from datetime import date
from typing import Generic, TypeVar

from PySide6.QtCore import (
    QObject,
    QTimer,
    Signal,
)
from PySide6.QtGui import QImage

from timemachine.compare.values import Gist
from timemachine.errors import TimeMachineError
from timemachine.history.versions.temp_copies import Version
from timemachine.history.versions.thumbnails import thumbnail_of
from timemachine.model import Snapshot
from timemachine.service.describe import Story, story_of, story_of_now
from timemachine.service.jobs import Queue
from timemachine.service.protected_folder import ProtectedFolder
from timemachine.system.language import _
from timemachine.system.progress import Progress
from timemachine.ui import times
from timemachine.ui.session import Session

T = TypeVar("T")
_WAITING = 80  # more than fit on a screen; older requests were scrolled past


class CachedJobs(QObject, Generic[T]):
    """A cache whose missing values are computed one at a time on a job queue. `ready` announces each."""

    ready = Signal()
    remembered = 20_000

    def __init__(self, session: Session, queue: Queue, on_failure: Callable[[TimeMachineError], T]) -> None:
        super().__init__(session)
        self._session = session
        self._queue = queue
        self._on_failure = on_failure
        self._known: OrderedDict[Hashable, T] = OrderedDict()
        self._wanted: OrderedDict[Hashable, Callable[[Progress], T]] = OrderedDict()
        self._working_on: Hashable | None = None
        self._soon = QTimer(self, singleShot=True, interval=0)
        self._soon.timeout.connect(self._work)

    def get(self, key: Hashable, compute: Callable[[Progress], T]) -> T | None:
        """Returns the cached value, or else queues `compute` and returns None."""
        if key in self._known:
            self._known.move_to_end(key)
            return self._known[key]
        if key != self._working_on:
            self._wanted[key] = compute
            if len(self._wanted) > _WAITING:
                self._wanted.popitem(last=False)
            self._soon.start()
        return None

    def _work(self) -> None:
        if self._working_on is None and self._wanted:
            self._working_on, compute = self._wanted.popitem(last=len(self._wanted) > _WAITING // 2)
            self._session.jobs.start(
                self._queue, compute, self._learn, lambda error: self._learn(self._on_failure(error))
            )

    def _learn(self, value: T) -> None:
        self._known[self._working_on] = value
        self._working_on = None
        if len(self._known) > self.remembered:
            self._known.popitem(last=False)
        self.ready.emit()
        self._work()


class Summaries(CachedJobs[Gist]):
    """The gist of each file's change.

    It is empty if the comparison fails; choosing the file says why.
    """

    def __init__(self, session: Session) -> None:
        super().__init__(session, Queue.SUMMARY, lambda error: Gist())
        self._comparisons = session.new_comparisons()

    def of(self, before: Version | None, after: Version | None) -> Gist:
        if not (present := after or before):
            return Gist()
        key = (present.path.rpartition(".")[2], before and before.entry.ref, after and after.entry.ref)
        return self.get(key, lambda progress: self._comparisons.summarise(before, after, progress)) or Gist()


class Thumbnails(CachedJobs[QImage]):
    """A small picture of each version. It is a null image if the version cannot be drawn; choosing it says why."""

    remembered = 300

    def __init__(self, session: Session) -> None:
        super().__init__(session, Queue.THUMBNAIL, lambda error: QImage())
        self._comparisons = session.new_comparisons()

    def of(self, version: Version) -> QImage | None:
        return self.get(
            version.entry.ref,
            lambda progress: QImage.fromData(thumbnail_of(self._comparisons, version, progress) or b""),
        )


class Stories(CachedJobs[Story]):
    """The title and detail that describe each snapshot, or range of snapshots, in the timeline."""

    def __init__(self, session: Session) -> None:
        super().__init__(session, Queue.READ, lambda error: Story(_("Cannot be read"), str(error)))

    def of(
        self, folder: ProtectedFolder, snapshot: Snapshot, since: Snapshot | None, names: object = None
    ) -> Story | None:
        """The story, or None until it is ready.

        `names` stands for the names of the branches and checkpoints, which some stories quote.
        """
        key = (snapshot, since, (snapshot.operation or snapshot.name) and (date.today(), names))
        return self.get(
            key, lambda progress: story_of(folder.history, snapshot, times.when_in_sentence, since)
        )

    def of_now(self, folder: ProtectedFolder, tip: Snapshot, names: object) -> Story | None:
        return self.get((tip, names), lambda progress: story_of_now(folder.history, tip))
