"""What the timeline's selection is compared with, and the changes that follow from that. No Qt here."""

from msgspec import Struct

from timemachine.history.checkpoints import Line, baseline, latest_checkpoint, range_start
from timemachine.history.diff import FolderView, diff, document_diff, within
from timemachine.history.history import History
from timemachine.history.packages import package_around
from timemachine.history.versions.origins import with_renames
from timemachine.model import Snapshot
from timemachine.service.describe import in_reading_order
from timemachine.service.protected_folder import ProtectedFolder
from timemachine.system.display import natural_order
from timemachine.system.progress import Progress
from timemachine.ui.files.listings import ChangeListing
from timemachine.ui.sides import branch_names
from timemachine.ui.timeline.selection import Selection


class Against(Struct, frozen=True):
    """What the changes are counted from. By default it is the snapshot before, or the checkpoint before."""

    now: bool = False
    parent: bool = False  # the snapshot before, even for a checkpoint
    snapshot: Snapshot | None = None


DEFAULT = Against()


def ends(history: History, selection: Selection, against: Against) -> tuple[Snapshot | None, Snapshot | None]:
    """The earlier and the later of the two moments. The later is None for the folder now."""
    snapshot = selection.snapshot
    if snapshot is None:
        tip = history.tip()
        checkpoint = latest_checkpoint(history, tip, itself=True) if tip and not against.parent else None
        return against.snapshot or checkpoint or tip, None
    if against.now:
        return snapshot, None
    if other := against.snapshot:
        return (snapshot, other) if other.sequence > snapshot.sequence else (other, snapshot)
    if against.parent:
        return history.compared_with(snapshot, selection.since), snapshot
    return baseline(history, snapshot, selection.since), snapshot


def list_changes(
    folder: ProtectedFolder, before: Snapshot | None, after: FolderView, progress: Progress, path: str = ""
) -> ChangeListing:
    """The changes at or below `path`. A package is one change, unless the path leads inside it."""
    history = folder.history
    changes = (diff if package_around(path) else document_diff)(
        after.load, before.root if before else None, after.root
    )
    tip = history.tip()  # a folder that is all saved gets the same guesses as its row in the timeline
    is_live = after.snapshot is None and not (tip and tip.root.state == after.root.state)
    changes = within(with_renames(history, changes, progress, is_live=is_live), path)
    changes.sort(key=lambda change: natural_order(change.path))
    branches = branch_names(history, before, after.snapshot)
    return ChangeListing(
        folder,
        before,
        after.snapshot,
        in_reading_order(changes),
        branches,
        None if after.snapshot else after.load,
    )


def what_to_undo(history: History, changes: ChangeListing) -> Selection | Snapshot | None:
    """The range whose undoing takes back exactly these changes or, if they lead to now, the snapshot to restore."""
    before, after = changes.before, changes.after
    if before is None or not (changes.rows or (after and after.operation)):
        return None
    if after is None:
        tip = history.tip()
        return before if tip and before in Line(history, tip) else None
    start = range_start(history, before, after)
    return start and Selection(after, None if start.id == after.id else start)
