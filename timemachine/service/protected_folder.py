"""One protected folder: everything that a face can ask of it. Any call may be slow, and any thread may make it."""

import os
import threading
from collections.abc import Callable, Collection, Iterator
from pathlib import Path, PurePath
from typing import TypeVar

from msgspec import Struct

from timemachine.errors import BadInput, Damaged, StorageFailed
from timemachine.folder.open_files import find_open
from timemachine.history import alarms, diff, names, saving
from timemachine.history.history import AlwaysSkipped, History, without_deleted_branches
from timemachine.history.restore import execute, requests
from timemachine.history.versions import export
from timemachine.model import (
    Alarm,
    Branch,
    Change,
    Entry,
    EntryKind,
    FolderSettings,
    LoadTree,
    OpenRun,
    Outcome,
    Preview,
    Request,
    Saved,
    Skip,
    Snapshot,
    SnapshotKind,
)
from timemachine.service.events import subscribers
from timemachine.service.registry import FolderRegistration
from timemachine.service.status.failures import LastFailure, MissedRun
from timemachine.store import free_space
from timemachine.store.maintenance import relocation
from timemachine.store.store import StorageErrors
from timemachine.system.clock import Clock
from timemachine.system.display import printable
from timemachine.system.language import _
from timemachine.system.locks import Lock
from timemachine.system.progress import Progress

T = TypeVar("T")

GO_BACK = requests.GO_BACK
FINISH = requests.FINISH


class FolderView(Struct, frozen=True):
    """The whole folder at one moment: a snapshot or, with none, the folder as it is now."""

    root: Entry
    load: LoadTree
    snapshot: Snapshot | None

    def entry(self, path: str) -> Entry | None:
        return diff.lookup(self.load, self.root, path)


def changes_between(before: FolderView | None, after: FolderView, path: str = "") -> list[Change]:
    load = before.load if before and before.snapshot is None else after.load
    if path and not after.entry(path) and not (before and before.entry(path)):
        raise requests.path_not_found(path)
    return diff.within(diff.diff(load, before.root if before else None, after.root), path)


class ProtectedFolder:
    def __init__(self, listing: FolderRegistration, always_skipped: AlwaysSkipped, clock: Clock) -> None:
        self.listing = listing
        self.last_failure = LastFailure(listing.id)
        self.missed_run = MissedRun(listing.id)
        self._open: Callable[[], History] = lambda: History(self.listing.history, always_skipped, clock)
        self._history: History | None = None
        self._opening = threading.Lock()

    @property
    def id(self) -> str:
        return self.listing.id

    @property
    def path(self) -> Path:
        return self.listing.folder

    @property
    def name(self) -> str:
        return printable(self.path.name or str(self.path))

    @property
    def history(self) -> History:
        """For the service's own use. Opened late, so that one bad history does not hide the other folders."""
        with self._opening:
            if self._history and self._history.store.path != self.listing.history:  # it was moved
                self._history.store.close()
                self._history = None
            self._history = self._history or self._open()
            return self._history

    def close(self) -> None:
        with self._opening:
            if self._history:
                self._history.store.close()
            self._history = None

    def relative_path(self, text: str) -> str:
        """A path as the user typed it: from the protected folder, or absolute inside it."""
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
                    if Path(os.path.realpath(start)) == self.path
                ),
                whole,
            )
        if not whole.is_relative_to(self.path):
            message = _("{path} is outside the protected folder. Give a path inside {folder}.")
            raise BadInput(message.format(path=printable(text), folder=printable(str(self.path))))
        return "/".join(whole.relative_to(self.path).parts)

    # Saving

    def save(self, progress: Progress, name: str | None = None) -> Saved:
        saved = self._save(lambda: saving.save(self.history, SnapshotKind.MANUAL, progress, name))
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
            subscribers.tell_of_snapshot(self, saved.snapshot)
        return saved

    def noting_failure(self, save: Callable[[], T]) -> T:
        try:
            saved = save()
        except (StorageFailed, Damaged) as error:
            self.last_failure.set(str(error))
            raise
        self.last_failure.clear()
        return saved

    def name_snapshot(self, snapshot: Snapshot, name: str) -> Snapshot:
        return names.name_snapshot(self.history, snapshot.id, name)

    def settings(self) -> FolderSettings:
        return self.history.settings()

    def change_settings(self, change: Callable[[FolderSettings], FolderSettings]) -> None:
        with StorageErrors(self.listing.history):  # setting a limit is one way out of a full disk
            free_space.use_reserve_if_needed(self.listing.history)
        self.history.update(lambda: change(self.history.settings()))

    # Reading

    def revision(self) -> int:
        return self.history.store.revision()

    def alarms(self) -> list[Alarm]:
        """Those that the user has not answered."""
        return alarms.unanswered(self.history)

    def resolve(self, reference: str) -> Snapshot:
        return self.history.resolve(reference)

    def snapshot(self, snapshot_id: str) -> Snapshot:
        return self.history.snapshot(snapshot_id)

    def parent(self, snapshot: Snapshot) -> Snapshot | None:
        return self.history.parent(snapshot)

    def before(self, snapshot: Snapshot) -> Snapshot | None:
        return self.history.before(snapshot)

    def open_runs(self) -> tuple[OpenRun, ...]:
        return self.history.open_runs()

    def tip(self, branch: Branch | None = None) -> Snapshot | None:
        return self.history.tip(branch)

    def log(self) -> list[Snapshot]:
        """This branch, newest first."""
        return self._without_idle_runs(self.history.lineage(self.history.tip()))

    def log_all(self) -> list[Snapshot]:
        return self._without_idle_runs(self.visible(self.every_snapshot(), self.every_branch()))

    def _without_idle_runs(self, snapshots: list[Snapshot]) -> list[Snapshot]:
        """A run that fell silent with nothing changed keeps its start for a while, in case it goes on."""
        idle = {
            each.run.id
            for each in self.open_runs()
            if each.is_presumed_over and not (each.end or each.is_cited)
        }
        return [each for each in snapshots if each.id not in idle or each.name or self.changes_made_by(each)]

    def every_snapshot(self, limit: int = -1) -> list[Snapshot]:
        """Newest first, those of deleted branches too."""
        return self.history.store.snapshots(limit)

    visible = staticmethod(without_deleted_branches)

    def snapshots_since(self, revision: int) -> list[Snapshot]:
        return self.history.store.snapshots_since(revision)

    def removed_since(self, revision: int) -> set[str]:
        return self.history.store.removed_since(revision)

    def skips_of(self, snapshot: Snapshot) -> list[Skip]:
        return diff.list_skips(self.history.store.trees.load, snapshot.root)

    def read(self, version: Entry) -> Iterator[bytes]:
        return self.history.store.read(version.ref)

    def view(self, snapshot: Snapshot) -> FolderView:
        return FolderView(snapshot.root, self.history.store.trees.load, snapshot)

    def view_now(self, progress: Progress) -> FolderView:
        trees = self.history.store.scratch_trees()
        return FolderView(saving.scan_only(self.history, trees, progress), trees.load, None)

    def changes_made_by(self, snapshot: Snapshot, since: Snapshot | None = None) -> list[Change]:
        """With `since`, the net change of the range that starts there."""
        before = self.before(since or snapshot)
        return changes_between(self.view(before) if before else None, self.view(snapshot))

    # Branches

    def branches(self) -> list[Branch]:
        return self.history.branches()

    def every_branch(self) -> dict[str, Branch]:
        """By id, deleted ones too."""
        return {branch.id: branch for branch in self.history.store.branches()}

    def current_branch(self) -> Branch:
        return self.history.current_branch()

    def branch_named(self, name: str) -> Branch:
        return self.history.branch_named(name)

    def rename_branch(self, branch: Branch, name: str) -> None:
        names.rename_branch(self.history, branch.id, name)

    def delete_branch(self, branch: Branch) -> None:
        names.delete_branch(self.history, branch.id)

    # Changing the folder

    def undo_request(self, snapshot: Snapshot | None = None, since: Snapshot | None = None) -> Request:
        return requests.undo(self.history, snapshot, since)

    def switch_request(self, branch: Branch) -> Request:
        return requests.switch(branch)

    def branch_request(self, name: str, origin: Snapshot | None) -> Request:
        return requests.start_branch(self.history, name, origin)

    def preview(self, request: Request, progress: Progress) -> Preview:
        return execute.preview(self.history, request, progress)

    def open_files(self, preview: Preview, chosen: Request | None = None) -> list[str]:
        """Those of the affected files that another program has open. `chosen` has the user's ticks."""
        chosen = chosen or preview.request
        affected = {step.path for step in preview.steps if step.before and step.before.kind is EntryKind.FILE}
        affected = (affected | chosen.forced) - chosen.excluded
        return find_open(str(self.path), sorted(affected)) if affected else []

    def perform(self, request: Request, progress: Progress, seen: Preview | None = None) -> Outcome:
        outcome = execute.perform(self.history, request, progress, seen)
        subscribers.tell_of_restore(self, outcome)
        return outcome

    def copy_out(
        self,
        snapshot: Snapshot,
        paths: tuple[str, ...],
        destination: Path,
        progress: Progress,
        *,
        dry_run: bool = False,
    ) -> Outcome:
        return export.copy_out(self.history, snapshot.root, paths, destination, progress, dry_run=dry_run)

    def copy_version(self, version: Entry, destination: Path, progress: Progress) -> None:
        export.copy_version(self.history, version, destination, progress)

    def delete_history(self) -> None:
        place = self.listing.history
        if place.exists():
            with StorageErrors(place):
                with Lock(place / "write.lock"):
                    self.close()
                    relocation.mark_leaving(place)
                relocation.delete(place)
        self.missed_run.clear()
        self.last_failure.clear()
