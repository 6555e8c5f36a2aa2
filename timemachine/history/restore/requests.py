"""From what the user asked for to the goal that a plan works towards."""

from msgspec.structs import replace

from timemachine.errors import BadInput, NotFound, NothingToUndo, PlanChanged
from timemachine.history import names
from timemachine.history.diff import lookup, path_not_found
from timemachine.history.history import History, new_id
from timemachine.history.packages import is_plain_folder
from timemachine.history.restore.plan import Goal
from timemachine.history.restore.whole_databases import with_journals
from timemachine.history.restore.whole_packages import with_packages
from timemachine.model import Action, Branch, Combining, Entry, Request, Snapshot
from timemachine.store.records import damaged
from timemachine.store.trees import Trees
from timemachine.system.display import printable
from timemachine.system.language import _

GO_BACK = Request(action=Action.UNDO, settle=True)
FINISH = Request(action=Action.RESTORE, settle=True)


def undo(history: History, snapshot: Snapshot | None = None, since: Snapshot | None = None) -> Request:
    """The request to undo a snapshot or a range or, with none, the last restore, switch or undo, finished or not."""
    if snapshot is None:
        history.store.catch_up_if_free()  # the last restore may have died before the index heard of it
        head = history.head()
        if head.intent:
            return GO_BACK
        if head.last_operation is None:
            raise NothingToUndo(
                _(
                    "There is no restore or switch to undo. To take back a snapshot’s changes, name that snapshot."
                )
            )
        snapshot = history.snapshot(head.last_operation)
    if since and since.id != snapshot.id:
        if all(earlier.id != since.id for earlier in history.lineage(snapshot)):
            raise BadInput(_("Those snapshots are on different branches. Choose snapshots from one branch."))
        return Request(action=Action.UNDO, source=snapshot.id, since=since.id)
    if snapshot.operation and snapshot.operation.action is Action.SWITCH:
        return switch(history.branch(snapshot.operation.from_branch))
    return Request(action=Action.UNDO, source=snapshot.id)


def switch(branch: Branch) -> Request:
    return Request(action=Action.SWITCH, to_branch=branch)


def start_branch(history: History, name: str, origin: Snapshot | None) -> Request:
    source = origin.id if origin else ""
    branch = Branch(new_id(), names.free_branch_name(history, name), source or None)
    return Request(action=Action.SWITCH, source=source, to_branch=branch)


def checked(history: History, request: Request) -> Request:
    """The request as things stand now: a branch may have moved on, or gone, since it was made."""
    if request.settle and not history.head().intent:
        raise NothingToUndo(
            _("That restore has already been dealt with. See the timeline for what happened.")
        )
    if not request.to_branch:
        return request
    branch = history.store.record(Branch, request.to_branch.id)
    if branch is None:
        names.free_branch_name(history, request.to_branch.name)
        return request
    if branch.deleted:
        raise NotFound(_("The branch “{name}” was deleted. Choose another branch.").format(name=branch.name))
    if branch.id == history.head().branch:
        return replace(request, source="", to_branch=branch)
    tip = history.tip(branch)
    if tip is None:
        raise damaged()
    return replace(request, source=tip.id, to_branch=branch)


def goal_of(history: History, trees: Trees, now: Entry, request: Request) -> Goal:
    target, base = ends(history, now, request)
    paths = request.paths
    if request.versions:
        versions = with_packages(trees.load, target, dict(request.versions))
        paths, target = tuple(versions), trees.edit(target, with_journals(history, target, versions))
    if request.combining:
        return _combined(trees, now, request.combining)
    for path in paths:
        if not lookup(trees.load, target, path) and not lookup(trees.load, now, path):
            raise path_not_found(path)
    for path in paths if request.keep_both else ():
        if lookup(trees.load, now, path):
            raise BadInput(
                _("{name} already exists. Rename it, then try again.").format(name=printable(path))
            )
    return Goal(
        target,
        base,
        paths,
        request.excluded,
        request.forced,
        answers_for_skipped=request.action is not Action.SWITCH,
        is_dated_now=request.action is Action.UNDO and _goes_back_to_a_run(history, request.source),
    )


def _combined(trees: Trees, now: Entry, combining: Combining) -> Goal:
    edits: dict[str, Entry | None] = {}
    for path, entry, expected in combining.edits:
        present = lookup(trees.load, now, path)
        if (present.content if present else b"") != expected:
            raise PlanChanged(
                _("{name} has just changed. Look at its changes again.").format(name=printable(path))
            )
        edits[path] = trees.save({}, entry.mode) if entry and is_plain_folder(path, entry) else entry
    return Goal(trees.edit(now, edits), paths=tuple(edits))


def _goes_back_to_a_run(history: History, snapshot_id: str) -> bool:
    """Whether undoing this snapshot undoes a run, or an undo of one."""
    snapshot = history.store.record(Snapshot, snapshot_id) if snapshot_id else None
    while snapshot and snapshot.operation and snapshot.operation.action is Action.UNDO:
        earlier = history.store.record(Snapshot, snapshot.operation.source)
        snapshot = earlier if earlier and earlier.sequence < snapshot.sequence else None
    return snapshot is not None and snapshot.ended_run is not None


def ends(history: History, now: Entry, request: Request) -> tuple[Entry, Entry | None]:
    """The tree to go to and, if later work is to be kept, the tree that the change to undo led to."""
    if request.settle:
        intent = history.head().intent
        assert intent
        before = history.snapshot(intent.safety).root
        return (before, intent.outcome) if request.action is Action.UNDO else (intent.outcome, before)
    if not request.source:
        return now, None
    snapshot = history.snapshot(request.source)
    if request.action is not Action.UNDO:
        return snapshot.root, None
    if snapshot.operation and request.since is None:
        return history.snapshot(snapshot.operation.safety).root, snapshot.operation.outcome
    oldest = history.snapshot(request.since) if request.since else snapshot
    if (start := history.before(oldest)) is None:
        raise NothingToUndo(_("The first snapshot has nothing before it to go back to. Choose a later one."))
    return start.root, snapshot.root
