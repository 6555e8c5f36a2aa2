"""One folder's history: its identity, settings, branches and snapshots, for reading."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from timemachine.errors import Ambiguous, NotFound, StorageFailed
from timemachine.folder.skip_rules import Rules
from timemachine.model import (
    LATEST,
    MAIN_BRANCH_NAME,
    Branch,
    FolderSettings,
    OpenRun,
    Operation,
    SkipReason,
    Snapshot,
)
from timemachine.store.records import Head, OpenRuns, Place, Record, damaged
from timemachine.store.store import Store
from timemachine.store.writer import writing
from timemachine.system import files
from timemachine.system.clock import Clock, system_clock
from timemachine.system.display import printable
from timemachine.system.language import _
from timemachine.system.locks import Lock, is_locked
from timemachine.system.log import record_failure
from timemachine.system.progress import Progress

T = TypeVar("T")
AlwaysSkipped = Callable[[Path], Mapping[str, SkipReason]]


def new_id() -> str:
    return os.urandom(12).hex()


def place_of(folder: Path) -> Place:
    return Place(files.encode_name(str(folder)), files.volume_id(folder), folder.stat().st_ino % 2**63)


class History:
    def __init__(
        self, path: Path, always_skipped: AlwaysSkipped = lambda folder: {}, clock: Clock = system_clock
    ) -> None:
        self.id = path.name
        self.store = Store(path)
        self.clock = clock
        self._always_skipped = always_skipped

    @staticmethod
    def create(path: Path, place: Place, settings: FolderSettings) -> None:
        """`path` ends with the history's id."""
        store = Store.create(path)
        try:
            with writing(store, Progress()) as writer:
                main = Branch(new_id(), MAIN_BRANCH_NAME)
                writer.commit(place, settings, main, Head(main.id))
            store.condition.note_check(ok=True, repaired=False)
        finally:
            store.close()

    def update(self, change: Callable[[], Record]) -> None:
        """Store the record that `change` works out while no one else can write."""
        with writing(self.store, Progress()) as writer:
            writer.commit(change())

    def place(self) -> Place:
        return _required(self.store.record(Place))

    def folder(self) -> Path:
        return Path(files.decode_name(self.place().path))

    def settings(self) -> FolderSettings:
        return self.store.record(FolderSettings) or FolderSettings()

    def rules(self) -> Rules:
        return Rules(self.settings(), self._always_skipped(self.folder()))

    def head(self) -> Head:
        return _required(self.store.record(Head))

    def open_runs(self) -> tuple[OpenRun, ...]:
        return (self.store.record(OpenRuns) or OpenRuns()).runs

    def restore_lock(self) -> Lock:
        return Lock(self.store.path / "restore.lock")

    @contextmanager
    def in_upkeep(self, progress: Progress) -> Iterator[None]:
        """For whatever deletes or moves packs; and for a check, which would take that for damage."""
        lock = Lock(self.store.path / "upkeep.lock")
        try:
            with self.store.errors:
                lock.acquire(progress.stop_if_cancelled)
            yield
        finally:
            lock.release()

    def interrupted(self) -> Operation | None:
        """The restore that began and is no longer running, if there is one."""
        intent = self.head().intent
        with self.store.errors:
            if intent is None or is_locked(self.store.path / "restore.lock"):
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
        return sorted(live, key=lambda branch: (branch.origin is not None, branch.name.casefold()))

    def branch(self, branch_id: str) -> Branch:
        return _required(self.store.record(Branch, branch_id))

    def current_branch(self) -> Branch:
        return self.branch(self.head().branch)

    def branch_named(self, name: str) -> Branch:
        branches = self.branches()
        for branch in branches:
            if branch.name.casefold() == name.strip().casefold():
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
        """If damage has taken it, the nearest snapshot before it on the branch."""
        if snapshot.parent is None:
            return None
        return self.store.record(Snapshot, snapshot.parent) or next(
            iter(self.store.snapshots_on(snapshot.branch, up_to=snapshot.sequence - 1, limit=1)), None
        )

    def before(self, snapshot: Snapshot) -> Snapshot | None:
        """What its changes start from. The end of a run stands for the whole run."""
        start = self.store.record(Snapshot, snapshot.ended_run.id) if snapshot.ended_run else None
        return start or self.parent(snapshot)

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

    def resolve(self, reference: str) -> Snapshot:
        if reference == LATEST:
            if tip := self.tip():
                return tip
            raise NotFound(_("There is no snapshot yet. Run “timemachine snapshot” to save one."))
        for checkpoint in self.store.checkpoints():
            if checkpoint.name == reference:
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


def without_deleted_branches(snapshots: list[Snapshot], branches: Mapping[str, Branch]) -> list[Snapshot]:
    """Of a deleted branch, only checkpoints and what a living branch grew from still show. Newest first."""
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
