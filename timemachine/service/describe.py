"""What happened in a snapshot, in plain words."""

import posixpath
from collections.abc import Callable

from msgspec import Struct
from msgspec.structs import replace

from timemachine.errors import Damaged
from timemachine.history.checkpoints import baseline, latest_checkpoint
from timemachine.history.diff import cleaned_up_paths, document_diff
from timemachine.history.history import History
from timemachine.history.packages import count_documents
from timemachine.history.skipped_changes import is_loss, skipped_changes
from timemachine.model import (
    Action,
    Change,
    ChangeKind,
    Operation,
    Run,
    Snapshot,
    SnapshotKind,
    name_of,
    parent_of,
)
from timemachine.service.as_json import label_of
from timemachine.system.display import printable
from timemachine.system.language import _, ngettext
from timemachine.system.progress import Progress


class Story(Struct, frozen=True):
    """The two lines that describe a snapshot, or a range of them, in the timeline."""

    title: str
    detail: str
    sole_change: Change | None = None  # its comparison can give a better detail
    lacks: str = ""  # what clean-up has taken out of it
    brief: str = ""  # stands in for `detail` where that does not fit


def count_files(count: int) -> str:
    return ngettext("{n:,} file", "{n:,} files", count).format(n=count)


def one_line(note: str | None) -> str:
    return " ".join((note or "").split())


def in_reading_order(changes: list[Change]) -> list[Change]:
    order = (ChangeKind.CHANGED, ChangeKind.ADDED, ChangeKind.REMOVED, ChangeKind.MOVED)
    return sorted(changes, key=lambda change: order.index(change.kind))


def name_files(changes: list[Change]) -> str:
    lead = next((change for change in changes if change.kind is ChangeKind.CHANGED), changes[0])
    others = len(changes) - 1
    if others > 1 and (shared := posixpath.commonpath([parent_of(change.path) for change in changes])):
        return _("{files} in {folder}").format(
            files=count_files(len(changes)), folder=printable(name_of(shared))
        )
    return _first_and_more(lead.path, others)


def _first_and_more(path: str, others: int) -> str:
    words = ngettext("{name} and {n:,} more", "{name} and {n:,} more", others) if others else "{name}"
    return words.format(name=printable(name_of(path)), n=others)


def tally(changes: list[Change]) -> str:
    count = {kind: sum(change.kind is kind for change in changes) for kind in ChangeKind}
    phrases = {
        ChangeKind.CHANGED: ngettext("{n:,} changed", "{n:,} changed", count[ChangeKind.CHANGED]),
        ChangeKind.ADDED: ngettext("{n:,} added", "{n:,} added", count[ChangeKind.ADDED]),
        ChangeKind.REMOVED: ngettext("{n:,} removed", "{n:,} removed", count[ChangeKind.REMOVED]),
        ChangeKind.MOVED: ngettext("{n:,} moved", "{n:,} moved", count[ChangeKind.MOVED]),
    }
    return ", ".join(phrase.format(n=count[kind]) for kind, phrase in phrases.items() if count[kind])


def where_moved(change: Change) -> str:
    is_edited = change.before and change.after and change.before.content != change.after.content
    return _("{moved}, and edited").format(moved=_move(change)) if is_edited else _move(change)


def _move(change: Change) -> str:
    source, folder = change.moved_from or "", parent_of(change.path)
    if parent_of(source) == folder:
        return _("renamed from {name}").format(name=printable(name_of(source)))
    if name_of(source) != name_of(change.path):
        return _("moved from {path}").format(path=printable(source))
    if folder:
        return _("moved into {folder}").format(folder=printable(name_of(folder)))
    return _("moved out of {folder}").format(folder=printable(parent_of(source)))


def story_of(
    history: History, snapshot: Snapshot, when: Callable[[int], str], since: Snapshot | None = None
) -> Story:
    """Describe a snapshot or, with `since`, a range. `when` puts a time into words."""
    story = _story(history, snapshot, when, since)
    lacking = lacked_by(history, snapshot)
    if not lacking:
        return story
    words = _("Lacks {files}, which clean-up removed to make room")
    return replace(story, lacks=words.format(files=_first_and_more(lacking[0], len(lacking) - 1)))


def lacked_by(history: History, snapshot: Snapshot) -> list[str]:
    """The paths whose versions clean-up has taken out of a snapshot."""
    try:
        return cleaned_up_paths(history.store.trees.peek, snapshot.root)
    except Damaged:  # reading it has noted the damage, which the status tells of
        return []


def _story(history: History, snapshot: Snapshot, when: Callable[[int], str], since: Snapshot | None) -> Story:
    if (since or snapshot).parent is None:
        story = Story(_("First snapshot"), _files_in(history, snapshot))
        return (
            Story(snapshot.name, _("First snapshot, {files}").format(files=story.detail))
            if snapshot.name
            else story
        )
    try:
        return _later_story(history, snapshot, when, since)
    except Damaged:  # the rest of the timeline must still be listed
        return Story(snapshot.name or _("Snapshot"), _("Its changes cannot be shown: the history is damaged"))


def _later_story(
    history: History, snapshot: Snapshot, when: Callable[[int], str], since: Snapshot | None
) -> Story:
    if snapshot.name and since is None:
        return _story_since(history, snapshot.name, baseline(history, snapshot), snapshot)
    changes = _changes(history, history.before(since or snapshot), snapshot)
    if snapshot.run and since is None:
        story = _run_story(history, snapshot, snapshot.run, changes)
    elif snapshot.operation:
        story = _operation_story(history, snapshot.operation, changes, when)
    elif snapshot.kind is SnapshotKind.SAFETY:
        titles = {Action.UNDO: _("Before undo"), Action.SWITCH: _("Before switching branch")}
        detail = (
            _("Safety snapshot, with {files}").format(files=name_files(changes))
            if changes
            else _("Safety snapshot")
        )
        story = Story(titles.get(snapshot.precedes or Action.RESTORE, _("Before restore")), detail)
    else:
        story = _edit_story(changes)
    return story


def story_of_now(history: History, tip: Snapshot) -> Story:
    """Describe the folder as it was last saved: by its changes since the latest checkpoint, if there is one."""
    if start := latest_checkpoint(history, tip, itself=True):
        return _story_since(history, _("Now"), start, tip)
    return Story(_("Now"), _files_in(history, tip))


def _story_since(history: History, title: str, start: Snapshot | None, end: Snapshot) -> Story:
    """How many files differ from a checkpoint, or from the first snapshot."""
    count = len(_changes(history, start, end))
    brief = _files_changed(count) if count else _("No changes")
    words = _("{changes} since “{name}”") if start and start.name else _("{changes} since the start")
    return Story(title, words.format(changes=brief, name=start and start.name), brief=brief)


def _changes(history: History, start: Snapshot | None, end: Snapshot) -> list[Change]:
    from timemachine.history.versions.origins import with_renames  # late: saving needs none of comparing

    changes = document_diff(history.store.trees.load, start.root if start else None, end.root)
    return with_renames(history, changes, Progress())


def _files_in(history: History, snapshot: Snapshot) -> str:
    return count_files(count_documents(history.store.trees.load, snapshot.root))


def _files_changed(count: int) -> str:
    return ngettext("{n:,} file changed", "{n:,} files changed", count).format(n=count)


def _run_story(history: History, snapshot: Snapshot, run: Run, changes: list[Change]) -> Story:
    if not snapshot.ended_run:
        detail = _("Saved first, with {files}").format(files=name_files(changes)) if changes else ""
        return Story(label_of(snapshot) or "", detail)
    start, load = history.before(snapshot), history.store.trees.peek
    losses = list(filter(is_loss, skipped_changes(load, start.root, snapshot.root))) if start else []
    unsaved = _("cannot be undone: {files}").format(files=name_files(losses)) if losses else ""
    detail = "; ".join(filter(None, (tally(changes), unsaved))) or _("No changes")
    detail = detail[:1].upper() + detail[1:]
    if snapshot.kind is not SnapshotKind.AFTER_RUN:
        detail = _("So far: {changes}").format(changes=detail)
    is_plain = changes and not losses and snapshot.kind is SnapshotKind.AFTER_RUN
    return Story(
        _("Run by {name}").format(name=run.by), detail, brief=_files_changed(len(changes)) if is_plain else ""
    )


def _edit_story(changes: list[Change]) -> Story:
    if not changes:
        return Story(_("No visible changes"), "")
    first = changes[0]
    if len(changes) == 1:
        if first.kind is ChangeKind.MOVED:
            detail = where_moved(first)
            return Story(name_files(changes), detail[:1].upper() + detail[1:])
        if first.kind is ChangeKind.CHANGED:
            is_comparable = not (first.before and first.before.was_cleaned_up)
            return Story(name_files(changes), _("Changed"), first if is_comparable else None)
        return Story(name_files(changes), _("Added") if first.kind is ChangeKind.ADDED else _("Removed"))
    if all(
        change.kind is ChangeKind.MOVED and where_moved(change) == where_moved(first) for change in changes
    ):
        together = _("{files} {moved}").format(files=count_files(len(changes)), moved=where_moved(first))
        return Story(name_files(changes), together)
    return _pictures_story(changes) or Story(
        name_files(changes), tally(changes), brief=_files_changed(len(changes))
    )


def _pictures_story(changes: list[Change]) -> Story | None:
    """The story of pictures that all came, all went or all changed."""
    from timemachine.compare.formats import kind_by_name
    from timemachine.compare.values import Kind

    kind, count = changes[0].kind, len(changes)
    if not all(each.kind is kind and kind_by_name(each.path) is Kind.IMAGE for each in changes):
        return None
    titles = {
        ChangeKind.ADDED: ngettext("{n:,} picture added", "{n:,} pictures added", count),
        ChangeKind.REMOVED: ngettext("{n:,} picture removed", "{n:,} pictures removed", count),
        ChangeKind.CHANGED: ngettext("{n:,} picture changed", "{n:,} pictures changed", count),
    }
    shared = printable(name_of(posixpath.commonpath([parent_of(each.path) for each in changes])))
    detail = _("in {folder}").format(folder=shared) if shared else name_files(changes)
    return Story(titles[kind].format(n=count), detail) if kind in titles else None


def _operation_story(
    history: History, operation: Operation, changes: list[Change], when: Callable[[int], str]
) -> Story:
    if operation.to_branch:
        branches = history.every_branch()
        branch, left = (
            branches.get(operation.to_branch.id, operation.to_branch),
            branches[operation.from_branch],
        )
        is_new = operation.source and history.snapshot(operation.source).branch != branch.id
        title = _("Started “{name}”") if is_new else _("Switched to “{name}”")
        return Story(title.format(name=branch.name), _("from “{name}”").format(name=left.name))
    if not operation.source:  # clean-up has removed it
        title = _("Undid changes") if operation.action is Action.UNDO else _("Restored")
        return Story(title, name_files(changes) if changes else "")
    source = history.snapshot(operation.source)
    if operation.action is Action.UNDO:
        title = _("Undid a restore") if source.operation or source.precedes else _("Undid changes")
        if source.operation and source.operation.combines:
            title = _("Undid the combining")
        if source.ended_run:
            title = _("Undid the run by {name}").format(name=source.ended_run.by)
        return Story(title, name_files(changes) if changes else _("Nothing had to change"))
    if operation.combines:
        title = _("Combined “{name}”").format(name=history.every_branch()[source.branch].name)
        return Story(title, name_files(changes) if changes else _("Nothing had to change"))
    origin = (
        _("from “{name}”").format(name=source.name)
        if source.name
        else _("from {time}").format(time=when(source.time))
    )
    files = name_files(changes) if len(changes) == 1 else count_files(len(changes))
    title = _("Put back in {files}") if operation.inside else _("Restored {files}")
    return Story(title.format(files=files), origin)
