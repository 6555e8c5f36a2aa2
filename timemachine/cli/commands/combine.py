"""The command that brings another branch's changes into this one."""

from contextlib import closing

import click

from timemachine.cli.context import Context, Json, command
from timemachine.cli.output.lines import answer_outcome
from timemachine.cli.requests import carry_out, dry_run_option
from timemachine.compare.edit.values import Choice
from timemachine.history.versions.comparisons import Comparisons
from timemachine.model import Outcome, Untouched, UntouchedReason
from timemachine.service.combine.combiner import Choices, Combiner
from timemachine.system.display import printable
from timemachine.system.language import _


@command("combine")
@click.argument("name", metavar="BRANCH")
@click.option(
    "--path", "path_texts", metavar="PATH", multiple=True, help="Only this file or subfolder. Repeatable."
)
@click.option(
    "--prefer",
    type=click.Choice([each.value for each in Choice]),
    help="Where both changed the same: which to keep.",
)
@dry_run_option
def combine(
    context: Context, name: str, path_texts: tuple[str, ...], prefer: str | None, dry_run: bool
) -> int:
    """Bring a branch's changes into this one, also inside documents. That branch stays."""
    folder = context.folder()
    branch, own = folder.history.branch_named(name), folder.history.current_branch()
    choices = Choices(
        prefer=Choice(prefer) if prefer else None, only=tuple(map(folder.relative_path, path_texts))
    )
    with context.progress() as progress, closing(Comparisons()) as editor:
        found = Combiner(folder, branch, editor).work_out(choices, progress)
    clashes = [(each.path or each.change.path, clash) for each in found.files for clash in each.clashes]
    extra: Json = {
        "clashes": [
            {
                "path": path,
                "where": each.where,
                "mine": each.mine,
                "theirs": each.theirs,
                "choice": each.choice and each.choice.value,
            }
            for path, each in clashes
        ]
    }
    words = _("{own} has “{mine}”, and {other} has “{theirs}”")
    left = [
        Untouched(
            path,
            UntouchedReason.CLASH,
            missed=True,
            detail=printable(
                ": ".join(
                    filter(
                        None,
                        (
                            each.where,
                            words.format(own=own.name, other=branch.name, mine=each.mine, theirs=each.theirs),
                        ),
                    )
                )
            ),
        )
        for path, each in clashes
        if not each.choice
    ]
    outcome = Outcome([], [])
    if found.request.combining and (found.files or found.request.combining.edits) and (dry_run or not left):
        outcome = carry_out(context, folder, found.request, dry_run)
    if left:
        outcome = Outcome(outcome.changes, outcome.left + left)
        context.remark(_("Add --prefer mine, theirs or both, or choose one by one in the window."))
    headline = _("Combined “{name}”.") if outcome.result else _("“{name}” has nothing new.")
    code = answer_outcome(context, outcome, headline.format(name=branch.name), dry_run, extra)
    return 1 if left and not dry_run else code


COMMANDS = (combine,)
