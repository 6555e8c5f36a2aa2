"""The commands that clean up a history, delete from it for good, and move it."""

from collections import Counter
from pathlib import Path

import click

from timemachine.cli.context import Context, absolute, command
from timemachine.cli.output.lines import short_id
from timemachine.system.display import printable, size_text
from timemachine.system.language import _, ngettext


@command("cleanup")
@click.option("--dry-run", is_flag=True, help="Only show what would go.")
def cleanup(context: Context, dry_run: bool) -> None:
    """Apply the keeping rules, and free the space."""
    from timemachine.cleanup import clean_up
    from timemachine.cleanup.space import space_of
    from timemachine.service.status.alerts import space_alerts

    folder = context.folder()
    with context.progress() as progress:
        cleaned = (clean_up.preview_cleanup if dry_run else clean_up.clean_up)(folder.history, progress)
    count = len(cleaned.removed)
    if dry_run:
        message = ngettext(
            "{n:,} snapshot would go, freeing about {size}.",
            "{n:,} snapshots would go, freeing about {size}.",
            count,
        )
    else:
        message = ngettext(
            "{n:,} snapshot was removed, and {size} freed.",
            "{n:,} snapshots were removed, and {size} freed.",
            count,
        )
    version_lines = [
        (
            ngettext(
                "{n:,} earlier version of {path} would go.", "{n:,} earlier versions of {path} would go.", n
            )
            if dry_run
            else ngettext(
                "{n:,} earlier version of {path} was removed.",
                "{n:,} earlier versions of {path} were removed.",
                n,
            )
        ).format(n=n, path=printable(path))
        for path, n in Counter(each.path for each in cleaned.versions).items()
    ]
    context.answer(
        lambda: {
            "removed": count,
            "freed_bytes": cleaned.freed_bytes,
            "snapshots": [each.id for each in cleaned.removed],
            "versions": [{"path": each.path, "size": each.entry.size} for each in cleaned.versions],
        },
        lambda: [message.format(n=count, size=size_text(cleaned.freed_bytes)), *version_lines],
    )
    for alert in space_alerts(space_of(folder.history)):
        context.remark(alert.message)


@command("forget")
@click.argument("ref", required=False)
@click.option(
    "--path", "path_text", metavar="PATH", help="Remove this file or subfolder from every snapshot instead."
)
@click.option("--skip", is_flag=True, help="With --path: if it is still in the folder, do not save it again.")
@click.option("--yes", is_flag=True, help="Confirm: this cannot be undone.")
def forget(context: Context, ref: str | None, path_text: str | None, skip: bool, yes: bool) -> None:
    """Delete a snapshot, or a file from all of history, for good. The folder is not touched."""
    from timemachine.cleanup.forget import forget_file, forget_snapshot
    from timemachine.service import runs

    if (ref is None) == (path_text is None) or (skip and path_text is None):
        raise click.UsageError(_("Name a snapshot (REF), or a file with --path; one of the two."))
    if not yes:
        raise click.UsageError(_("This cannot be undone. Add --yes if you mean it."))
    folder = context.folder()
    runs.refuse_inside_run(folder)
    with context.progress() as progress:
        if path_text is None:
            snapshot = folder.history.resolve(ref or "")
            forgotten = forget_snapshot(folder.history, snapshot, progress)
            headline = _("Snapshot {id} is deleted.").format(id=short_id(snapshot))
        else:
            forgotten = forget_file(folder.history, folder.relative_path(path_text), progress, skip=skip)
            headline = ngettext(
                "{path} is removed from {n:,} snapshot.",
                "{path} is removed from {n:,} snapshots.",
                forgotten.snapshots,
            ).format(path=printable(path_text), n=forgotten.snapshots)
    context.answer(
        lambda: {
            "snapshots": forgotten.snapshots,
            "freed_bytes": forgotten.freed_bytes,
            "remains": forgotten.remains,
        },
        lambda: [headline, *forgotten.remains],
    )


@command("move-history")
@click.argument("place", metavar="[DIR]", required=False)
def move_history(context: Context, place: str | None) -> None:
    """Keep the history in DIR, such as on another drive; with none, in the usual place."""
    folder = context.folder()
    with context.progress() as progress:
        context.library.move_history(folder, absolute(Path(place)) if place else None, progress)
    context.answer(
        lambda: {"history_path": str(folder.registration.history)},
        lambda: [
            _("The history is now in {place}.").format(place=printable(str(folder.registration.history)))
        ],
    )


COMMANDS = (cleanup, forget, move_history)
