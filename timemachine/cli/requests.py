"""What the commands that change the folder share: the `--dry-run` option, and running a request."""

import click

from timemachine.cli.context import Context
from timemachine.model import Outcome, Request
from timemachine.service.protected_folder import ProtectedFolder

dry_run_option = click.option("--dry-run", is_flag=True, help="Only show what would change.")
inside_option = click.option(
    "--inside", is_flag=True, help="In a file that was edited since, take the changes back inside it."
)


def carry_out(
    context: Context, folder: ProtectedFolder, request: Request, dry_run: bool, *, inside: bool = False
) -> Outcome:
    """Performs a request while showing progress. With `dry_run`, returns what it would do instead."""
    with context.progress() as progress:
        if inside:
            from timemachine.service.inside.undo import with_inside

            request = with_inside(folder, request, progress)
        if not dry_run:
            return folder.perform(request, progress)
        preview = folder.preview(request, progress)
    return Outcome(preview.changes, preview.left)
