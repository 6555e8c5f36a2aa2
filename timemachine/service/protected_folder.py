"""One protected folder: opening its history, saving, checking and restoring."""

import os
import threading
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePath
from typing import TYPE_CHECKING, TypeVar

from msgspec.structs import replace

from timemachine.errors import BadInput, Damaged, StorageFailed, TimeMachineError
from timemachine.folder.open_files import find_open
from timemachine.history import saving
from timemachine.history.diff import FolderView
from timemachine.history.history import AlwaysSkipped, History
from timemachine.history.packages import document_of, has_package_name
from timemachine.history.restore import execute
from timemachine.history.spelling import composed, stored_spelling
from timemachine.model import (
    EntryKind,
    Outcome,
    Place,
    Preview,
    Request,
    Saved,
    Snapshot,
    SnapshotKind,
)
from timemachine.service.events import subscribers
from timemachine.service.registry import FolderRegistration
from timemachine.service.signs import HistorySigns
from timemachine.service.status.failures import FormerPlace, LastFailure, MissedRun, Stall
from timemachine.system import files
from timemachine.system.clock import Clock
from timemachine.system.display import printable
from timemachine.system.language import _
from timemachine.system.progress import Progress

if TYPE_CHECKING:
    from timemachine.check.check import CheckReport

T = TypeVar("T")


class ProtectedFolder:
    """One folder in the list, with its history.

    Saving and restoring go through it, because it raises their events and notes their failures. Reading goes
    straight to `history`. Any call may be slow, and any thread may make it.
    """

    def __init__(
        self,
        registration: FolderRegistration,
        always_skipped: AlwaysSkipped,
        protected_places: Callable[[], list[Path]],
        clock: Clock,
    ) -> None:
        self.registration = registration
        self.protected_places = protected_places
        self.last_failure = LastFailure(registration.id)
        self.missed_run = MissedRun(registration.id)
        self.stall = Stall(registration.id)
        self.former_place = FormerPlace(registration.id)
        # Nothing on its drives is to stay open: saving is paused, or one is being removed.
        self.is_resting = False
        self.is_one_of_many = False  # too many for each to keep its history open
        self.list_changes = 0  # counts changes to the list of folders, which can alter what is skipped
        self._signs = HistorySigns(registration.history)
        self._was_let_go = False
        self._always_skipped, self._clock = always_skipped, clock
        self._history: History | None = None
        self._opening = threading.Lock()

    @property
    def id(self) -> str:
        return self.registration.id

    @property
    def path(self) -> Path:
        return self.registration.folder

    @property
    def name(self) -> str:
        return printable(self.path.name or str(self.path))

    @property
    def history(self) -> History:
        """Its history, opened at first use so that one bad history does not hide the other folders."""
        with self._opening:
            if self._history and self._history.path != self.registration.history:  # it was moved
                self._history.close()
                self._history = None
            self._history = self._history or History(
                self.registration.history, self._always_skipped, self._clock, self._registered_place
            )
            return self._history

    @property
    def signs(self) -> HistorySigns:
        if str(self._signs.history) != str(self.registration.history):  # it was moved
            self._signs = HistorySigns(self.registration.history)
        return self._signs

    def _registered_place(self) -> Place:
        return Place(files.encode_name(str(self.path)), 0, 0, self.registration.protected)

    def close(self) -> None:
        with self._opening:
            if self._history:
                self._history.close()
            self._history = None

    def let_go_if_resting(self) -> None:
        """Close the files that no one is using this moment. Any later call opens them again."""
        if self.is_resting:
            self._let_go()

    def let_go_if_one_of_many(self) -> None:
        if self.is_one_of_many:
            self._let_go()

    @contextmanager
    def briefly_open(self) -> Iterator[None]:
        """Encloses background work on the history, which must leave no file open if the folder is one of many."""
        try:
            if self._was_let_go and (history := self._history):
                self._was_let_go = False
                try:
                    history.revision()
                except TimeMachineError:  # the disk may have filled up, which only a fresh start copes with
                    self.close()
            yield
        finally:
            if self.is_resting or self.is_one_of_many:
                self._let_go()

    def _let_go(self) -> None:
        if history := self._history:
            history.close()
            self._was_let_go = True

    def relative_path(self, text: str, *snapshots: Snapshot) -> str:
        """A typed path, from the folder or absolute inside it, with its accents as stored: in `snapshots` above all."""
        if not text or "\0" in text:
            raise BadInput(
                _("That path is empty or not valid. Name a file or subfolder, or “.” for everything.")
            )
        whole = PurePath(os.path.normpath(self.path / text))
        if not whole.is_relative_to(self.path):  # it may be spelled through a link to the folder
            whole = next(
                (
                    self.path / whole.relative_to(start)
                    for start in (whole, *whole.parents)
                    if composed(os.path.realpath(start)) == composed(str(self.path))
                ),
                whole,
            )
        if not whole.is_relative_to(self.path):
            message = _("{path} is outside the protected folder. Give a path inside {folder}.")
            raise BadInput(message.format(path=printable(text), folder=printable(str(self.path))))
        return stored_spelling(self.history, "/".join(whole.relative_to(self.path).parts), snapshots)

    # Saving

    def save(self, progress: Progress, name: str | None = None, note: str | None = None) -> Saved:
        saved = self._save(lambda: saving.save(self.history, SnapshotKind.MANUAL, progress, name, note=note))
        if saved.snapshot.run:
            from timemachine.history.runs.ledger import cite

            cite(self.history, saved.snapshot.run)
        return saved

    def save_automatically(self, progress: Progress, hints: Collection[str], *, everything: bool) -> Saved:
        return self._save(
            lambda: saving.save(self.history, SnapshotKind.AUTO, progress, None, hints, not everything)
        )

    def _save(self, save: Callable[[], Saved]) -> Saved:
        saved = self.noting_failure(save)
        if saved.created:
            subscribers.tell_of_snapshot(self.history, saved.snapshot)
        return saved

    def noting_failure(self, save: Callable[[], T]) -> T:
        """Run a save, and keep its failure, or the end of one, for the status."""
        try:
            saved = save()
        except (StorageFailed, Damaged) as error:
            self.last_failure.set(str(error))
            raise
        self.last_failure.clear()
        return saved

    def view_now(self, progress: Progress) -> FolderView:
        """The folder as it is now. Nothing is stored."""
        trees = self.history.store.scratch_trees()
        return FolderView(saving.scan_only(self.history, trees, progress), trees.load, None)

    # Checking

    def check(self, progress: Progress, *, repair: bool) -> "CheckReport":
        """Read the whole history, and with `repair` mend it from the second copy and the folder."""
        from timemachine.check.check import CheckReport, check
        from timemachine.check.losses import Problem
        from timemachine.second_copy.repair import CopyRepairer

        remarks = []
        try:
            history = self.history
        except Damaged as error:
            if not repair:
                return CheckReport([Problem(str(error))], 0)
            History.mend_marker(self.registration.history)
            history, remarks = self.history, [_("The history can be opened again.")]
        report = check(history, progress, repair=repair, source=CopyRepairer(history, progress))
        return replace(report, repaired=remarks + report.repaired)

    # Changing the folder

    def preview(self, request: Request, progress: Progress) -> Preview:
        return execute.preview(self.history, request, progress)

    def open_files(self, preview: Preview, chosen: Request | None = None) -> list[str]:
        """Those of the affected files that another program has open. `chosen` has the user's ticks."""
        chosen = chosen or preview.request
        affected = {step.path for step in preview.steps if step.before and step.before.kind is EntryKind.FILE}
        for package in filter(has_package_name, chosen.forced):
            for parent, _folders, names in os.walk(self.path / package):
                affected.update(Path(parent, name).relative_to(self.path).as_posix() for name in names)
        affected = {
            path for path in affected | chosen.forced if chosen.excluded.isdisjoint((path, document_of(path)))
        }
        found = find_open(str(self.path), sorted(affected)) if affected else []
        return list(dict.fromkeys(map(document_of, found)))

    def perform(self, request: Request, progress: Progress, seen: Preview | None = None) -> Outcome:
        outcome = execute.perform(self.history, request, progress, seen)
        subscribers.tell_of_restore(self.history, outcome)
        return outcome

    def delete_history(self) -> None:
        from timemachine.history.versions.temp_copies import discard_parsed, discard_thumbnails

        History.erase(self.registration.history, self.close)
        discard_thumbnails()
        discard_parsed()
        for note in (self.missed_run, self.last_failure, self.stall, self.former_place):
            note.clear()
