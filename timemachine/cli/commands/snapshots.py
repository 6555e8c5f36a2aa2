"""Commands that save, name, list and compare snapshots."""

from collections.abc import Iterator
from contextlib import closing

import click

from timemachine.cleanup.bounds import keep_within_bounds
from timemachine.cli.context import Context, Json, command
from timemachine.cli.exports import destination_of, export_json, export_lines, export_option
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
from timemachine.history.names import name_snapshot
from timemachine.model import Snapshot, name_of
from timemachine.service.as_json import change_json, snapshot_json
from timemachine.service.describe import lacked_by, one_line, story_of
from timemachine.service.protected_folder import ProtectedFolder
from timemachine.system.language import _


@command("snapshot")
@click.option("--name", metavar="TEXT", help="Make it a checkpoint with this name.")
@click.option("--note", metavar="TEXT", help="With --name: a few words on what it holds.")
def snapshot(context: Context, name: str | None, note: str | None) -> int:
    """Save the folder now."""
    folder = context.folder()
    with context.progress() as progress:
        saved = folder.save(progress, name, note)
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
@click.option("--note", metavar="TEXT", help="Set its note. Empty TEXT removes the note.")
def name(context: Context, ref: str, text: str, note: str | None) -> None:
    """Name or rename a snapshot. Empty TEXT removes its name."""
    folder = context.folder()
    named = name_snapshot(folder.history, folder.history.resolve(ref).id, text, note)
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
@click.option(
    "--path", "path_text", metavar="PATH", help="Only the snapshots in which this file or subfolder changed."
)
@click.option("--deleted", is_flag=True, help="List the files that are gone instead.")
@click.option(
    "--text", "words", metavar="WORDS", help="With --path: only where the paragraph with these words changed."
)
@click.option("--cell", metavar="SHEET!B4", help="With --path: only where this cell changed.")
def log(
    context: Context,
    every_branch: bool,
    path_text: str | None,
    deleted: bool,
    words: str | None,
    cell: str | None,
) -> None:
    """List this branch's snapshots, newest first."""
    folder = context.folder()
    path = "" if path_text is None else folder.relative_path(path_text)
    if words is not None or cell is not None:
        if not path or deleted or every_branch or None not in (words, cell):
            raise click.UsageError(_("Give either --text or --cell, with --path and no other option."))
        return _list_moments(context, folder, path, words, cell)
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
        rest = "".join(f". {each}" for each in (one_line(snapshot.note), story.lacks) if each)
        return log_line(snapshot, f"{branch}{title}{detail}{rest}")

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
@export_option
def diff(context: Context, first: str, second: str | None, path_text: str | None, export: str | None) -> None:
    """Show what changed from one snapshot (latest) to another (the folder now)."""
    from timemachine.cli.versions import compared_versions
    from timemachine.history.versions.comparisons import Comparisons

    folder = context.folder()
    path = "" if path_text is None else folder.relative_path(path_text)
    earlier, later = folder.history.resolve(first), None if second is None else folder.history.resolve(second)
    comparison, unmarked, destination = None, None, destination_of(export)
    with context.progress() as progress:
        changes, before, after = compared_versions(folder, earlier, later, path, progress)
        with closing(Comparisons()) as comparisons:
            if before or after:
                comparison = comparisons.compare(before, after, progress)
            if destination:
                from timemachine.service import send

                labels = send.label_of(earlier), send.label_of(later)
                unmarked = (
                    send.send_file(comparisons, comparison, name_of(path), labels, destination)
                    if comparison
                    else send.send_report(
                        folder, changes, labels, destination, progress, is_live=later is None
                    )
                )

    def as_json() -> Json:
        from timemachine.cli.output.comparison import content_json

        content = {"content": content_json(comparison)} if comparison else {}
        return {"changes": [change_json(change) for change in changes], **content, **export_json(unmarked)}

    def as_lines() -> Iterator[str]:
        from timemachine.cli.output.comparison import content_lines

        yield from map(change_line, changes) if changes else [_("No changes.")]
        if comparison and changes:
            yield from content_lines(comparison)
        yield from export_lines(destination, unmarked)

    context.answer(as_json, as_lines)


def _list_moments(
    context: Context, folder: ProtectedFolder, path: str, words: str | None, cell: str | None
) -> None:
    from timemachine.service.inside.passages import of_cell, of_words

    with context.progress() as progress:
        found = (
            of_words(folder, path, words or "", progress)
            if cell is None
            else of_cell(folder, path, cell, progress)
        )
    branches = folder.history.every_branch()
    context.answer(
        lambda: {
            "snapshots": [
                snapshot_json(each.version.snapshot, branches)
                | {
                    "path": each.version.path,
                    "change": each.kind.value,
                    "text": each.text,
                    "formula": each.formula or None,
                }
                for each in found
            ]
        },
        lambda: (
            [
                file_line(each.version.snapshot, f"{change_word(each.kind):<8} {each.formula or each.text}")
                for each in found
            ]
            or [_("It has not been saved yet.")]
        ),
    )


def _list_versions(context: Context, folder: ProtectedFolder, path: str, every_branch: bool) -> None:
    from timemachine.search import queries
    from timemachine.search.file_history import FileVersion

    def line(version: FileVersion) -> str:
        names = "".join(f"  ★ {name}" for name in version.checkpoints)
        return file_line(version.snapshot, f"{change_word(version.kind):<8} {version.path}{names}")

    with context.progress() as progress:
        versions = queries.history_of(folder.history, path, progress, every_branch=every_branch)
    branches = folder.history.every_branch()
    context.answer(
        lambda: {
            "snapshots": [
                snapshot_json(each.snapshot, branches)
                | {"path": each.path, "change": each.kind.value, "checkpoints": list(each.checkpoints)}
                for each in versions
            ]
        },
        lambda: list(map(line, versions)) or [_("It has not been saved yet.")],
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
