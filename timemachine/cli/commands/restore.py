"""The commands that restore a folder or its files, and that undo a change."""

from pathlib import Path

import click

from timemachine.cli.context import Context, absolute, command
from timemachine.cli.output.lines import answer_outcome, when
from timemachine.cli.requests import carry_out, dry_run_option, inside_option
from timemachine.history.restore import requests
from timemachine.history.versions.export import copy_out
from timemachine.model import Action, Request
from timemachine.system.display import printable
from timemachine.system.language import _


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
    if version is None:
        snapshot = folder.history.resolve(ref or "")
        paths = tuple(folder.relative_path(text, snapshot) for text in path_texts) or ("",)
        request = Request(action=Action.RESTORE, source=snapshot.id, paths=paths)
    else:
        from timemachine.search.queries import nth_version

        paths = (folder.relative_path(path_texts[0]),)
        with context.progress() as progress:
            found = nth_version(folder.history, paths[0], version, progress)
        assert found.entry
        snapshot = found.snapshot
        request = Request(action=Action.RESTORE, source=snapshot.id, versions=((paths[0], found.entry),))
        paths = (found.path,)
    if to is not None:
        destination = absolute(Path(to))
        with context.progress() as progress:
            outcome = copy_out(folder.history, snapshot.root, paths, destination, progress, dry_run=dry_run)
        return answer_outcome(
            context, outcome, _("Copied to {place}.").format(place=printable(str(destination))), dry_run
        )
    outcome = carry_out(context, folder, request, dry_run)
    label = f"“{snapshot.name}”" if snapshot.name else when(snapshot.time)
    return answer_outcome(context, outcome, _("Restored to {snapshot}.").format(snapshot=label), dry_run)


@command("undo")
@click.argument("ref", required=False)
@inside_option
@dry_run_option
def undo(context: Context, ref: str | None, inside: bool, dry_run: bool) -> int:
    """Take back the last restore, switch or undo; or the changes that REF made. Later work is kept."""
    folder = context.folder()
    request = requests.undo(folder.history, None if ref is None else folder.history.resolve(ref))
    outcome = carry_out(context, folder, request, dry_run, inside=inside)
    headline = (
        _("Back on branch “{name}”.").format(name=request.to_branch.name)
        if request.to_branch
        else _("Undone.")
    )
    return answer_outcome(context, outcome, headline, dry_run)


COMMANDS = (restore, undo)
