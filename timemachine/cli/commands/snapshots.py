"""Commands that save, name, list and compare snapshots."""

from collections.abc import Iterator
from contextlib import closing
from typing import TYPE_CHECKING

import click

from timemachine.cleanup.space import keep_within_bounds
from timemachine.cli.context import DONE, INCOMPLETE, Context, Json, command
from timemachine.cli.output import lines
from timemachine.model import Change, Saved, Snapshot
from timemachine.service.describe import count_files, story_of
from timemachine.service.protected_folder import FolderView, ProtectedFolder, changes_between
from timemachine.system.language import _
from timemachine.system.progress import Progress

if TYPE_CHECKING:
    from timemachine.compare.values import Comparison


def answer_saved(context: Context, folder: ProtectedFolder, saved: Saved) -> int:
    snapshot = saved.snapshot
    if not saved.created:
        message = _("Nothing has changed since snapshot {id} ({files}).")
    else:
        message = (
            _("Saved checkpoint “{name}” ({id}, {files}).")
            if snapshot.name
            else _("Saved snapshot {id} ({files}).")
        )
    headline = message.format(
        name=snapshot.name, id=lines.short_id(snapshot), files=count_files(snapshot.root.files)
    )
    context.answer(
        lambda: {
            "snapshot": lines.snapshot_json(snapshot, folder.every_branch()),
            "created": saved.created,
            "skipped": [lines.skip_json(skip) for skip in saved.skipped],
        },
        lambda: [headline, *lines.unsaved_lines(saved.skipped)],
    )
    return INCOMPLETE if any(skip.reason.is_failure for skip in saved.skipped) else DONE


@command("snapshot")
@click.option("--name", metavar="TEXT", help="Make it a checkpoint with this name.")
def snapshot(context: Context, name: str | None) -> int:
    """Save the folder now."""
    folder = context.folder()
    with context.progress() as progress:
        saved = folder.save(progress, name)
        if problem := keep_within_bounds(folder, progress):
            context.remark(str(problem))
    code = answer_saved(context, folder, saved)
    if not context.as_json and any(alarm.sequence == saved.snapshot.sequence for alarm in folder.alarms()):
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
    named = folder.name_snapshot(folder.resolve(ref), text)
    message = (
        _("Snapshot {id} is now the checkpoint “{name}”.")
        if named.name
        else _("Snapshot {id} has no name now.")
    )
    context.answer(
        lambda: {"snapshot": lines.snapshot_json(named, folder.every_branch())},
        lambda: [message.format(id=lines.short_id(named), name=named.name)],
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
        from timemachine.cli.commands.search import list_deleted, list_versions

        return (
            list_deleted(context, folder, path)
            if deleted
            else list_versions(context, folder, path, every_branch)
        )
    snapshots = folder.log_all() if every_branch else folder.log()
    branches = folder.every_branch()

    def line(snapshot: Snapshot) -> str:
        story = story_of(folder, snapshot, lines.when)
        title = click.style(f"★ {story.title}", bold=True) if snapshot.name else story.title
        branch = f"[{branches[snapshot.branch].name}] " if every_branch and len(branches) > 1 else ""
        detail = f" — {story.detail}" if story.detail else ""
        return lines.log_line(snapshot, f"{branch}{title}{detail}")

    context.answer(
        lambda: {"snapshots": [lines.snapshot_json(each, branches) for each in snapshots]},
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
    before = folder.view(folder.resolve(first))
    with context.progress() as progress:
        after = folder.view_now(progress) if second is None else folder.view(folder.resolve(second))
        changes = changes_between(before, after, path)
        comparison = _compare_file(folder, before, after, path, changes, progress) if path else None

    def as_json() -> Json:
        from timemachine.cli.output.comparison import content_json

        content = {"content": content_json(comparison)} if comparison else {}
        return {"changes": [lines.change_json(change) for change in changes], **content}

    def as_lines() -> Iterator[str]:
        from timemachine.cli.output.comparison import content_lines

        yield from map(lines.change_line, changes) if changes else [_("No changes.")]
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
    from timemachine.history.versions.temp_copies import Comparisons, version_of

    moved = next((change for change in changes if change.moved_from and path in change.paths), None)
    new_path, old_path = moved.paths if moved else (path, path)
    new_entry = after.entry(new_path)
    old = version_of(folder, old_path, before.entry(old_path))
    # What is merely skipped now has not been removed.
    new = (
        version_of(folder, new_path, new_entry, after.snapshot is None)
        if not new_entry or new_entry.is_saved
        else old
    )
    if not old and not new:
        return None
    with closing(Comparisons()) as comparisons:
        return comparisons.compare(old, new, progress)


COMMANDS = (snapshot, name, log, diff)
