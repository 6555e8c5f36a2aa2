"""Commands that save, name, list and compare snapshots."""

from collections.abc import Iterator
from contextlib import closing
from typing import TYPE_CHECKING

import click

from timemachine.cleanup.bounds import keep_within_bounds
from timemachine.cli.context import Context, Json, command
from timemachine.cli.output.lines import (
    answer_saved,
    change_line,
    change_word,
    file_line,
    log_line,
    short_id,
    when,
)
from timemachine.history.alarms import unanswered
from timemachine.history.diff import FolderView, changes_between, within
from timemachine.history.names import name_snapshot
from timemachine.history.reasons import cleaned_up
from timemachine.history.versions.origins import with_renames
from timemachine.model import Change, ChangeKind, Snapshot
from timemachine.service.as_json import change_json, snapshot_json
from timemachine.service.describe import lacked_by, story_of
from timemachine.service.protected_folder import ProtectedFolder
from timemachine.system.language import _
from timemachine.system.progress import Progress

if TYPE_CHECKING:
    from timemachine.compare.values import Comparison


@command("snapshot")
@click.option("--name", metavar="TEXT", help="Make it a checkpoint with this name.")
def snapshot(context: Context, name: str | None) -> int:
    """Save the folder now."""
    folder = context.folder()
    with context.progress() as progress:
        saved = folder.save(progress, name)
        if problem := keep_within_bounds(folder.history, progress):
            context.remark(str(problem))
    code = answer_saved(context, folder, saved)
    if not context.as_json and any(
        alarm.sequence == saved.snapshot.sequence
        for alarm in unanswered(
            folder.history,
        )
    ):
        from timemachine.service.status.status import status_of

        for alert in status_of(folder).alerts:
            if alert.alarm and alert.alarm.sequence == saved.snapshot.sequence:
                context.remark(_("{alarm} Run “timemachine status” to review.").format(alarm=alert.message))
    return code


@command("name")
@click.argument("ref")
@click.argument("text")
def name(context: Context, ref: str, text: str) -> None:
    """Name or rename a snapshot. Empty TEXT removes its name."""
    folder = context.folder()
    named = name_snapshot(folder.history, folder.history.resolve(ref).id, text)
    message = (
        _("Snapshot {id} is now the checkpoint “{name}”.")
        if named.name
        else _("Snapshot {id} has no name now.")
    )
    context.answer(
        lambda: {"snapshot": snapshot_json(named, folder.history.every_branch())},
        lambda: [message.format(id=short_id(named), name=named.name)],
    )


@command("log")
@click.option("--all", "every_branch", is_flag=True, help="Show all branches.")
@click.option("--path", "path_text", metavar="PATH", help="Only the snapshots in which this file changed.")
@click.option("--deleted", is_flag=True, help="List the files that are gone instead.")
def log(context: Context, every_branch: bool, path_text: str | None, deleted: bool) -> None:
    """List this branch's snapshots, newest first."""
    folder = context.folder()
    path = "" if path_text is None else folder.relative_path(path_text)
    if deleted or path:
        return (
            _list_deleted(context, folder, path)
            if deleted
            else _list_versions(context, folder, path, every_branch)
        )
    snapshots = folder.history.log_all() if every_branch else folder.history.log()
    branches = folder.history.every_branch()

    def line(snapshot: Snapshot) -> str:
        story = story_of(folder.history, snapshot, when)
        title = click.style(f"★ {story.title}", bold=True) if snapshot.name else story.title
        branch = f"[{branches[snapshot.branch].name}] " if every_branch and len(branches) > 1 else ""
        detail = f" — {story.detail}" if story.detail else ""
        lacks = f". {story.lacks}" if story.lacks else ""
        return log_line(snapshot, f"{branch}{title}{detail}{lacks}")

    def as_json(snapshot: Snapshot) -> Json:
        lacking = lacked_by(folder.history, snapshot)
        return snapshot_json(snapshot, branches) | ({"lacks": lacking} if lacking else {})

    context.answer(
        lambda: {"snapshots": list(map(as_json, snapshots))},
        lambda: map(line, snapshots),
    )
    return None


@command("diff")
@click.argument("first", metavar="[REF", default="latest")
@click.argument("second", metavar="[REF]]", required=False)
@click.option(
    "--path", "path_text", metavar="PATH", help="Only this subfolder; or this file, with its contents."
)
def diff(context: Context, first: str, second: str | None, path_text: str | None) -> None:
    """Show what changed from one snapshot (latest) to another (the folder now)."""
    folder = context.folder()
    path = "" if path_text is None else folder.relative_path(path_text)
    before = folder.history.view(folder.history.resolve(first))
    with context.progress() as progress:
        after = (
            folder.view_now(progress)
            if second is None
            else folder.history.view(folder.history.resolve(second))
        )
        changes = changes_between(before, after, path)
        if any(each.kind in (ChangeKind.ADDED, ChangeKind.REMOVED) for each in changes):
            everything = changes_between(before, after) if path else changes
            changes = within(with_renames(folder.history, everything, progress, is_live=second is None), path)
        comparison = _compare_file(folder, before, after, path, changes, progress) if path else None

    def as_json() -> Json:
        from timemachine.cli.output.comparison import content_json

        content = {"content": content_json(comparison)} if comparison else {}
        return {"changes": [change_json(change) for change in changes], **content}

    def as_lines() -> Iterator[str]:
        from timemachine.cli.output.comparison import content_lines

        yield from map(change_line, changes) if changes else [_("No changes.")]
        if comparison and changes:
            yield from content_lines(comparison)

    context.answer(as_json, as_lines)


def _compare_file(
    folder: ProtectedFolder,
    before: FolderView,
    after: FolderView,
    path: str,
    changes: list[Change],
    progress: Progress,
) -> "Comparison | None":
    from timemachine.history.versions.comparisons import Comparisons
    from timemachine.history.versions.temp_copies import version_of

    moved = next((change for change in changes if change.moved_from and path in change.paths), None)
    new_path, old_path = moved.paths if moved else (path, path)
    new_entry = after.entry(new_path)
    if any(entry and entry.was_cleaned_up for entry in (before.entry(old_path), new_entry)):
        raise cleaned_up(path)
    old = version_of(folder.history, old_path, before.entry(old_path))
    # What is merely skipped now has not been removed.
    new = (
        version_of(folder.history, new_path, new_entry, after.snapshot is None)
        if not new_entry or new_entry.is_saved
        else old
    )
    if not old and not new:
        return None
    with closing(Comparisons()) as comparisons:
        return comparisons.compare(old, new, progress)


def _list_versions(context: Context, folder: ProtectedFolder, path: str, every_branch: bool) -> None:
    from timemachine.search import queries

    with context.progress() as progress:
        versions = queries.history_of(folder.history, path, progress, every_branch=every_branch)
    branches = folder.history.every_branch()
    context.answer(
        lambda: {
            "snapshots": [
                snapshot_json(each.snapshot, branches) | {"path": each.path, "change": each.kind.value}
                for each in versions
            ]
        },
        lambda: (
            [file_line(each.snapshot, f"{change_word(each.kind):<8} {each.path}") for each in versions]
            or [_("It has not been saved yet.")]
        ),
    )


def _list_deleted(context: Context, folder: ProtectedFolder, within: str) -> None:
    from timemachine.search import queries

    with context.progress() as progress:
        deleted = [
            each
            for each in queries.deleted_files(folder.history, progress)
            if not each.lives_on and (not within or (each.path + "/").startswith(within + "/"))
        ]

    def lines() -> Iterator[str]:
        yield from (file_line(each.last, each.path, each.deleted_at) for each in deleted)
        yield (
            _("Bring one back with “timemachine restore ID --path PATH”.")
            if deleted
            else _("Nothing has been deleted.")
        )

    context.answer(
        lambda: {"files": [{"path": each.path, "snapshot": each.last.id} for each in deleted]}, lines
    )


COMMANDS = (snapshot, name, log, diff)
