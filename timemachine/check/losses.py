"""What a damaged history has really lost, by file and date."""

from collections.abc import Iterator

from msgspec import Struct

from timemachine.errors import Damaged
from timemachine.model import Entry, EntryKind, LoadTree, Snapshot, join
from timemachine.store.maintenance.audit import Audit
from timemachine.system.clock import local_time
from timemachine.system.display import printable
from timemachine.system.language import _
from timemachine.system.progress import Progress

Lost = list[tuple[str, Entry]]


class Problem(Struct, frozen=True):
    """One thing that a check found wrong, in words for the user."""

    message: str
    path: str | None = None  # of the file or subfolder that is lost, if that is the problem
    snapshot: str | None = None  # the oldest that it affects


class Losses:
    """Works out from an audit which versions and subfolders of which snapshots no longer read back."""

    def __init__(self, found: Audit, load: LoadTree, progress: Progress) -> None:
        self._whole = found.whole
        self._load = load
        self._progress = progress
        self._by_tree: dict[bytes, Lost] = {}
        snapshots = [record for record in found.records if isinstance(record, Snapshot)]
        self.snapshots = sorted(snapshots, key=lambda snapshot: snapshot.sequence)

    def problems(self) -> Iterator[Problem]:
        """Each lost version once, under the date when it was first saved."""
        told: set[tuple[str, bytes]] = set()
        known = {snapshot.id for snapshot in self.snapshots}
        for snapshot in self.snapshots:
            self._progress.stop_if_cancelled()
            date = f"{local_time(snapshot.time):%Y-%m-%d %H:%M}"
            if snapshot.parent and snapshot.parent not in known:
                message = _("One or more snapshots from just before {date} are lost.")
                yield Problem(message.format(date=date), snapshot=snapshot.id)
            lost = self.within(snapshot.root)
            for path, entry in lost:
                if not path or (path, entry.ref) not in told:
                    told.add((path, entry.ref))
                    yield Problem(
                        _wording(path, entry).format(path=printable(path), date=date), path, snapshot.id
                    )
            operation = snapshot.operation
            if (
                operation
                and not lost
                and any(entry.is_folder for _path, entry in self.within(operation.outcome))
            ):
                message = _("The restore of {date} cannot be undone. Restore the snapshot before it instead.")
                yield Problem(message.format(date=date), snapshot=snapshot.id)

    def within(self, entry: Entry) -> Lost:
        """What does not read back, with paths that start from `entry`."""
        if not entry.is_folder:
            return [("", entry)] if entry.kind is EntryKind.FILE and entry.ref not in self._whole else []
        if entry.ref not in self._by_tree:
            try:
                tree = self._load(entry)
            except Damaged:
                self._by_tree[entry.ref] = [("", entry)]
            else:
                self._by_tree[entry.ref] = [
                    (join(name, path) if path else name, lost)
                    for name, child in tree.items()
                    if child.is_folder or child.ref not in self._whole
                    for path, lost in self.within(child)
                ]
        return self._by_tree[entry.ref]


def _wording(path: str, entry: Entry) -> str:
    if not path:
        return _("The snapshot of {date} is damaged and cannot be opened.")
    if entry.is_folder:
        return _("The subfolder “{path}” as it was on {date} is damaged and cannot be restored.")
    return _("The version of “{path}” saved on {date} is damaged and cannot be restored.")
