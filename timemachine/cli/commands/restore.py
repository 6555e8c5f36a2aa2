"""Commands that change the folder."""

from collections.abc import Iterator
from pathlib import Path

import click

from timemachine.cli.context import DONE, INCOMPLETE, Context, Json, absolute, command
from timemachine.cli.output import lines as shapes
from timemachine.model import Action, Outcome, Request, SkipReason
from timemachine.service.protected_folder import ProtectedFolder
from timemachine.system.display import printable
from timemachine.system.language import _, ngettext

dry_run_option = click.option("--dry-run", is_flag=True, help="Only show what would change.")


def carry_out(context: Context, folder: ProtectedFolder, request: Request, dry_run: bool) -> Outcome:
    with context.progress() as progress:
        if not dry_run:
            return folder.perform(request, progress)
        preview = folder.preview(request, progress)
    return Outcome(preview.changes, preview.left)


def answer_outcome(
    context: Context, outcome: Outcome, headline: str, dry_run: bool = False, extra: Json | None = None
) -> int:
    def lines() -> Iterator[str]:
        yield from map(shapes.change_line, outcome.changes)
        yield from shapes.skip_lines(_("Left as it is:"), outcome.left, everything=not outcome.verified)
        if any(left.reason is SkipReason.CLOUD_ONLY for left in outcome.left):
            yield _(
                "A file that is only in the cloud is never replaced. Add --to DIR for a copy of its saved version."
            )
        if dry_run:
            yield (
                _("This was a preview; nothing was changed.")
                if outcome.changes
                else _("Nothing would change.")
            )
            return
        missed = sum(left.missed for left in outcome.left)
        if missed:
            check = ngettext(
                "{n:,} file could not be put back; deal with the reason above, then run this again.",
                "{n:,} files could not be put back; deal with the reasons above, then run this again.",
                missed,
            ).format(n=missed)
        else:
            check = (
                _("Checked: everything that was to change now matches.")
                if outcome.changes
                else _("No file had to change.")
            )
        yield f"{headline} {check}"
        if outcome.safety:
            yield _("The folder was saved first, as {id}. “timemachine undo” takes this back.").format(
                id=shapes.short_id(outcome.safety)
            )

    context.answer(
        lambda: {
            **shapes.outcome_json(outcome),
            "verified": outcome.verified and not (dry_run and outcome.changes),
            **(extra or {}),
        },
        lines,
    )
    unsaved = any(isinstance(left.reason, SkipReason) and left.reason.is_failure for left in outcome.left)
    return DONE if dry_run or (outcome.verified and not unsaved) else INCOMPLETE


@command("restore")
@click.argument("ref", required=False)
@click.option(
    "--path", "path_texts", metavar="PATH", multiple=True, help="Only this file or subfolder. Repeatable."
)
@click.option(
    "--version",
    type=click.IntRange(min=1),
    metavar="N",
    help="For one file, in place of REF: its Nth newest version.",
)
@click.option("--to", metavar="DIR", help="Write a copy into this new or empty folder instead.")
@dry_run_option
def restore(
    context: Context,
    ref: str | None,
    path_texts: tuple[str, ...],
    version: int | None,
    to: str | None,
    dry_run: bool,
) -> int:
    """Put the folder, or part of it, back as it was. The present state is saved first."""
    if (ref is None) == (version is None):
        raise click.UsageError(_("Name a snapshot (REF), or give --path with --version; one of the two."))
    if version is not None and len(path_texts) != 1:
        raise click.UsageError(_("--version needs exactly one --path."))
    folder = context.folder()
    paths = tuple(map(folder.relative_path, path_texts)) or ("",)
    if version is None:
        snapshot = folder.resolve(ref or "")
        request = Request(action=Action.RESTORE, source=snapshot.id, paths=paths)
    else:
        from timemachine.search.queries import nth_version

        with context.progress() as progress:
            found = nth_version(folder, paths[0], version, progress)
        assert found.entry
        snapshot = found.snapshot
        request = Request(action=Action.RESTORE, source=snapshot.id, versions=((paths[0], found.entry),))
        paths = (found.path,)
    if to is not None:
        destination = absolute(Path(to))
        with context.progress() as progress:
            outcome = folder.copy_out(snapshot, paths, destination, progress, dry_run=dry_run)
        return answer_outcome(
            context, outcome, _("Copied to {place}.").format(place=printable(str(destination))), dry_run
        )
    outcome = carry_out(context, folder, request, dry_run)
    label = f"“{snapshot.name}”" if snapshot.name else shapes.when(snapshot.time)
    return answer_outcome(context, outcome, _("Restored to {snapshot}.").format(snapshot=label), dry_run)


@command("undo")
@click.argument("ref", required=False)
@dry_run_option
def undo(context: Context, ref: str | None, dry_run: bool) -> int:
    """Take back the last restore, switch or undo; or the changes that REF made. Later work is kept."""
    folder = context.folder()
    request = folder.undo_request(None if ref is None else folder.resolve(ref))
    outcome = carry_out(context, folder, request, dry_run)
    headline = (
        _("Back on branch “{name}”.").format(name=request.to_branch.name)
        if request.to_branch
        else _("Undone.")
    )
    return answer_outcome(context, outcome, headline, dry_run)


COMMANDS = (restore, undo)
