"""One folder's history: its identity, settings, branches and snapshots."""

import os
import unicodedata
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TypeVar

from timemachine.errors import Ambiguous, NotFound, StorageFailed
from timemachine.folder.skip_rules import Rules
from timemachine.history.diff import FolderView, changes_between, list_skips
from timemachine.model import (
    LATEST,
    MAIN_BRANCH_NAME,
    Branch,
    Change,
    Entry,
    FolderSettings,
    OpenRun,
    Operation,
    Place,
    Skip,
    SkipReason,
    Snapshot,
)
from timemachine.store import free_space, lock_files
from timemachine.store.maintenance import relocation
from timemachine.store.records import Head, OpenRuns, Record, damaged
from timemachine.store.store import Store
from timemachine.store.writer import writing
from timemachine.system import files
from timemachine.system.clock import Clock, system_clock
from timemachine.system.display import printable
from timemachine.system.language import _
from timemachine.system.locks import Lock, is_locked
from timemachine.system.log import record_failure
from timemachine.system.path_case import are_alike
from timemachine.system.progress import Progress

T = TypeVar("T")
AlwaysSkipped = Callable[[Path], Mapping[str, SkipReason]]


def new_id() -> str:
    return os.urandom(12).hex()


def place_of(folder: Path) -> Place:
    return Place(files.encode_name(str(folder)), files.volume_id(folder), folder.stat().st_ino % 2**63)


class History:
    """Everything stored for one folder, read as branches and snapshots. Safe to share between threads."""

    def __init__(
        self,
        path: Path,
        always_skipped: AlwaysSkipped = lambda folder: {},
        clock: Clock = system_clock,
        registered_place: Callable[[], Place] | None = None,
    ) -> None:
        """`registered_place` says where the list of folders has this one, should the history lose its record."""
        self.path = path
        self.registered_place = registered_place or self.place
        self.id = path.name
        self.store = Store(path)
        self.clock = clock
        self._always_skipped = always_skipped

    @staticmethod
    def create(path: Path, place: Place, settings: FolderSettings) -> None:
        """Make an empty history. The last part of `path` is its id."""
        store = Store.create(path)
        try:
            with writing(store, Progress()) as writer:
                main = Branch(new_id(), MAIN_BRANCH_NAME)
                writer.commit(place, settings, main, Head(main.id))
            store.damage.note_check(ok=True, repaired=False)
        finally:
            store.close()

    @staticmethod
    def mend_marker(path: Path) -> None:
        """Write the file that states the format again, so that a history which has lost it can be opened."""
        Store.create(path).close()

    @staticmethod
    def erase(path: Path, close: Callable[[], None]) -> None:
        """Delete a whole history, even one that cannot be opened. `close` lets go of this process's own handles."""
        relocation.erase(path, close)

    def move(self, destination: Path, switch: Callable[[], None], progress: Progress) -> None:
        """Move the history to another place. `switch` is called once the copy there is whole, and puts it in use."""
        relocation.move(self.store, destination, switch, progress)

    def finish_move(self) -> None:
        """Delete what an interrupted move left at the old place."""
        with self.store.errors:
            relocation.finish(self.path)

    def close(self) -> None:
        self.store.close()

    def revision(self) -> int:
        """A number that grows with every change to the history."""
        return self.store.revision()

    def update(self, change: Callable[[], Record]) -> None:
        """Store the record that `change` works out while no one else can write."""
        with writing(self.store, Progress()) as writer:
            writer.commit(change())

    def place(self) -> Place:
        return _required(self.store.record(Place))

    def folder(self) -> Path:
        return Path(files.decode_name(self.place().path))

    def registered_folder(self) -> Path:
        """The folder's path as the list of folders has it, which is known even when the history is damaged."""
        return Path(files.decode_name(self.registered_place().path))

    def folder_name(self) -> str:
        folder = self.registered_folder()
        return printable(folder.name or str(folder))

    def settings(self) -> FolderSettings:
        return self.store.record(FolderSettings) or FolderSettings()

    def change_settings(self, change: Callable[[FolderSettings], FolderSettings]) -> None:
        with self.store.errors:  # setting a limit is one way out of a full disk
            free_space.use_reserve_if_needed(self.path)
        self.update(lambda: change(self.settings()))

    def rules(self) -> Rules:
        return Rules(self.settings(), self._always_skipped(self.folder()))

    def head(self) -> Head:
        return _required(self.store.record(Head))

    def open_runs(self) -> tuple[OpenRun, ...]:
        return (self.store.record(OpenRuns) or OpenRuns()).runs

    def restore_lock(self) -> Lock:
        return Lock(self.path / lock_files.RESTORE)

    def in_upkeep(self, progress: Progress) -> AbstractContextManager[None]:
        """Hold the lock that keeps clean-up, moving and checking from running at the same time."""
        return lock_files.holding(self.path, lock_files.UPKEEP, progress)

    def interrupted(self) -> Operation | None:
        """The restore that began and is no longer running, if there is one."""
        intent = self.head().intent
        with self.store.errors:
            if intent is None or is_locked(self.path / lock_files.RESTORE):
                return None
        try:  # it may have finished, and died just before the index heard of it
            self.store.catch_up_if_free()
        except StorageFailed as error:
            record_failure(f"The index in {self.store.path} could not be brought up to date", error)
        return intent if self.head().intent == intent else None

    # Branches

    def branches(self) -> list[Branch]:
        """The first branch, then the others by name."""
        live = [branch for branch in self.store.branches() if not branch.deleted]
        return sorted(
            live,
            key=lambda branch: (
                branch.name != MAIN_BRANCH_NAME,
                branch.origin is not None,
                branch.name.casefold(),
            ),
        )

    def every_branch(self) -> dict[str, Branch]:
        """The branches by id, deleted ones too."""
        return {branch.id: branch for branch in self.store.branches()}

    def branch(self, branch_id: str) -> Branch:
        return _required(self.store.record(Branch, branch_id))

    def current_branch(self) -> Branch:
        return self.branch(self.head().branch)

    def branch_named(self, name: str) -> Branch:
        branches = self.branches()
        for branch in branches:
            if are_alike(branch.name, name.strip()):
                return branch
        raise NotFound(
            _("There is no branch named “{name}”. Choose one of: {names}.").format(
                name=printable(name), names=", ".join(branch.name for branch in branches)
            )
        )

    def tip(self, branch: Branch | None = None) -> Snapshot | None:
        branch = branch or self.current_branch()
        if newest := self.store.snapshots_on(branch.id, limit=1):
            return newest[0]
        return self.snapshot(branch.origin) if branch.origin else None

    # Snapshots

    def snapshot(self, snapshot_id: str) -> Snapshot:
        found = self.store.record(Snapshot, snapshot_id)
        if found is None and self.store.was_removed(snapshot_id):
            raise NotFound(_("That snapshot has been removed from the history. Choose another."))
        return _required(found)

    def parent(self, snapshot: Snapshot) -> Snapshot | None:
        """The snapshot's parent or, if damage has taken that, the nearest one before it on the branch."""
        if snapshot.parent is None:
            return None
        return self.store.record(Snapshot, snapshot.parent) or next(
            iter(self.store.snapshots_on(snapshot.branch, up_to=snapshot.sequence - 1, limit=1)), None
        )

    def before(self, snapshot: Snapshot) -> Snapshot | None:
        """The snapshot that its changes start from. The end of a run stands for the whole run."""
        start = self.store.record(Snapshot, snapshot.ended_run.id) if snapshot.ended_run else None
        return start or self.parent(snapshot)

    def compared_with(self, snapshot: Snapshot, since: Snapshot | None = None) -> Snapshot | None:
        """What the folder held just before the snapshot, or the range from `since`. A switch left another branch."""
        if snapshot.operation and snapshot.operation.to_branch and since is None:
            return self.snapshot(snapshot.operation.safety)
        return self.before(since or snapshot)

    def lineage(self, newest: Snapshot | None) -> list[Snapshot]:
        """The snapshot and all that led to it, newest first."""
        line: list[Snapshot] = []
        while newest:
            line += self.store.snapshots_on(newest.branch, up_to=newest.sequence)
            # Only a damaged history lacks a parent, and what is left of it should still be listed.
            newest = self.store.record(Snapshot, line[-1].parent) if line[-1].parent else None
            if newest and newest.sequence >= line[-1].sequence:
                raise damaged()
        return line

    def log(self) -> list[Snapshot]:
        """The snapshots of the current branch that the user sees, newest first."""
        return self._without_idle_runs(self.lineage(self.tip()))

    def log_all(self) -> list[Snapshot]:
        """The snapshots of every branch that the user sees, newest first."""
        return self._without_idle_runs(without_deleted_branches(self.every_snapshot(), self.every_branch()))

    def every_snapshot(self, limit: int = -1) -> list[Snapshot]:
        """Every stored snapshot, those of deleted branches too, newest first."""
        return self.store.snapshots(limit)

    def changed_since(self, revision: int) -> tuple[list[Snapshot], set[str]]:
        """The snapshots made or altered after that revision, and the ids of those removed."""
        return self.store.snapshots_since(revision), self.store.removed_since(revision)

    def _without_idle_runs(self, snapshots: list[Snapshot]) -> list[Snapshot]:
        """Hide the start of a run that fell silent with nothing changed. It is kept in case the run goes on."""
        idle = {
            each.run.id
            for each in self.open_runs()
            if each.is_presumed_over and not (each.end or each.is_cited)
        }
        return [each for each in snapshots if each.id not in idle or each.name or self.changes_made_by(each)]

    def resolve(self, reference: str) -> Snapshot:
        """The snapshot that the user means by “latest”, a checkpoint's name, or the start of an id."""
        if reference == LATEST:
            if tip := self.tip():
                return tip
            raise NotFound(_("There is no snapshot yet. Run “timemachine snapshot” to save one."))
        name = unicodedata.normalize("NFC", reference.strip())  # as names are stored
        for checkpoint in self.store.checkpoints():
            if checkpoint.name == name:
                return checkpoint
        could_be_id = reference.isascii() and reference.isalnum()
        matches = self.store.snapshots_starting(reference.lower(), limit=2) if could_be_id else []
        if len(matches) > 1:
            raise Ambiguous(
                _("More than one snapshot’s id starts with “{start}”. Type more of the id.").format(
                    start=reference
                )
            )
        if not matches:
            raise NotFound(
                _("No snapshot has the name or id “{name}”. Run “timemachine log --all” to see them.").format(
                    name=printable(reference)
                )
            )
        return matches[0]

    # Contents

    def view(self, snapshot: Snapshot) -> FolderView:
        return FolderView(snapshot.root, self.store.trees.load, snapshot)

    def changes_made_by(self, snapshot: Snapshot, since: Snapshot | None = None) -> list[Change]:
        """What a snapshot changed or, with `since`, the net change of the range that starts there."""
        before = self.before(since or snapshot)
        return changes_between(self.view(before) if before else None, self.view(snapshot))

    def skips_of(self, snapshot: Snapshot) -> list[Skip]:
        return list_skips(self.store.trees.load, snapshot.root)

    def read(self, version: Entry) -> Iterator[bytes]:
        """A version's bytes, in pieces. They are only known to be right once the iteration ends without an error."""
        return self.store.read(version.ref)


def without_deleted_branches(snapshots: list[Snapshot], branches: Mapping[str, Branch]) -> list[Snapshot]:
    """Drop the snapshots of deleted branches, except checkpoints and what a living branch grew from. Newest first."""
    deleted = {branch.id for branch in branches.values() if branch.deleted}
    if not deleted:
        return snapshots
    needed: set[str | None] = set()
    shown = []
    for snapshot in snapshots:
        if snapshot.branch not in deleted or snapshot.id in needed:
            needed.add(snapshot.parent)
        elif not snapshot.name:
            continue
        shown.append(snapshot)
    return shown


def _required(record: T | None) -> T:
    if record is None:
        raise damaged()
    return record
