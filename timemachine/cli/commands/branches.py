"""The commands that list, start, rename, delete and switch branches."""

import click

from timemachine.cli.context import Context, Json, command
from timemachine.cli.output.lines import answer_outcome, short_id, when
from timemachine.cli.requests import carry_out, dry_run_option
from timemachine.history.branch_losses import only_on
from timemachine.history.names import delete_branch, rename_branch
from timemachine.history.restore import requests
from timemachine.model import Branch
from timemachine.service.protected_folder import ProtectedFolder
from timemachine.system.display import printable
from timemachine.system.language import _, ngettext
from timemachine.system.path_case import are_alike

_MOST_NAMED = 20


@command("branch")
@click.argument("name", required=False)
@click.option("--from", "origin", metavar="REF", help="Start from this snapshot. [default: the folder now]")
@click.option("--rename", nargs=2, metavar="OLD NEW", help="Rename a branch.")
@click.option("--delete", metavar="NAME", help="Delete a branch; its checkpoints stay. Needs --yes.")
@click.option("--yes", is_flag=True, help="Confirm --delete.")
def branch(
    context: Context,
    name: str | None,
    origin: str | None,
    rename: tuple[str, str] | None,
    delete: str | None,
    yes: bool,
) -> int | None:
    """List the branches, or start one named NAME and switch to it."""
    if sum(choice is not None for choice in (name, rename, delete)) > 1:
        raise click.UsageError(_("Give only one of NAME, --rename and --delete."))
    if origin is not None and name is None:
        raise click.UsageError(_("--from needs a NAME for the new branch."))
    folder = context.folder()
    if delete is not None and not yes:
        named = [each for each in folder.history.branches() if are_alike(each.name, delete.strip())]
        losses = only_on(folder.history, named[0]) if named else []
        warning = _("Deleting a branch cannot be undone. Add --yes if you mean it.")
        paths = ", ".join(printable(each.path) for each in losses[:_MOST_NAMED])
        lost = ngettext(
            "The work in {paths} is only on this branch.",
            "The work in {n:,} files is only on this branch, including {paths}.",
            len(losses),
        ).format(n=len(losses), paths=paths)
        raise click.UsageError(f"{lost} {warning}" if losses else warning)
    if name is not None:
        request = requests.start_branch(
            folder.history, name, None if origin is None else folder.history.resolve(origin)
        )
        outcome = carry_out(context, folder, request, dry_run=False)
        headline = _("Started branch “{name}”.").format(name=folder.history.current_branch().name)
        return answer_outcome(context, outcome, headline, extra=_branches_json(folder))
    if rename:
        rename_branch(folder.history, folder.history.branch_named(rename[0]).id, rename[1])
    elif delete is not None:
        delete_branch(folder.history, folder.history.branch_named(delete).id)
    current = folder.history.current_branch()

    def line(each: Branch) -> str:
        tip = folder.history.tip(each)
        latest = f"  {short_id(tip)}  {when(tip.time)}" if tip else ""
        return f"{'*' if each == current else ' '} {each.name}{latest}"

    context.answer(lambda: _branches_json(folder), lambda: map(line, folder.history.branches()))
    return None


@command("switch")
@click.argument("name")
@dry_run_option
def switch(context: Context, name: str, dry_run: bool) -> int:
    """Save the folder, then move it to another branch."""
    folder = context.folder()
    wanted = folder.history.branch_named(name)
    outcome = carry_out(context, folder, requests.switch(wanted), dry_run)
    return answer_outcome(
        context, outcome, _("The folder is on branch “{name}”.").format(name=wanted.name), dry_run
    )


def _branches_json(folder: ProtectedFolder) -> Json:
    tips = [(each, folder.history.tip(each)) for each in folder.history.branches()]
    return {
        "current": folder.history.current_branch().name,
        "branches": [{"name": each.name, "tip": tip.id if tip else None} for each, tip in tips],
    }


COMMANDS = (branch, switch)
