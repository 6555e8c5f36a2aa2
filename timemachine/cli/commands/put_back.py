"""The command that takes single changes back inside a file."""

from collections.abc import Iterator
from contextlib import closing

import click

from timemachine.cli.context import Context, command
from timemachine.cli.output.lines import answer_outcome
from timemachine.cli.requests import carry_out, dry_run_option
from timemachine.cli.versions import compared_versions
from timemachine.compare.edit.values import Merged, Selection
from timemachine.errors import BadInput
from timemachine.history.versions.comparisons import Comparisons
from timemachine.model import Outcome, Untouched, UntouchedReason
from timemachine.service.inside.put_back import Wish, prepare
from timemachine.system.display import printable
from timemachine.system.language import _


@command("put-back")
@click.argument("first", metavar="REF")
@click.argument("second", metavar="[REF]", required=False)
@click.option("--path", "path_text", metavar="PATH", required=True, help="The file.")
@click.option("--edit", "ids", metavar="ID", multiple=True, help="An edit that “diff” lists. Repeatable.")
@click.option("--all", "every_edit", is_flag=True, help="All the edits that “diff” lists.")
@dry_run_option
def put_back(
    context: Context,
    first: str,
    second: str | None,
    path_text: str,
    ids: tuple[str, ...],
    every_edit: bool,
    dry_run: bool,
) -> int:
    """Take edits of the same “diff” back, in the file as it is now. The rest of it stays."""
    if bool(ids) == every_edit:
        raise click.UsageError(_("Give --edit with an id from “timemachine diff”, or --all; one of the two."))
    folder = context.folder()
    source, path = folder.history.resolve(first), folder.relative_path(path_text)
    at = None if second is None else folder.history.resolve(second)
    with context.progress() as progress, closing(Comparisons()) as editor:
        _changes, before, after = compared_versions(folder, source, at, path, progress)
        if not before or not after:
            message = _(
                "{name} is not a file in both versions. Use “timemachine restore” for the whole of it."
            )
            raise BadInput(message.format(name=printable(path)))
        comparison = editor.compare(before, after, progress)
        known = [edit.id for edit in comparison.edits]
        if unknown := [id for id in ids if id not in known]:
            message = _("These two versions have no edit “{id}”. “timemachine diff” lists their edits.")
            raise BadInput(message.format(id=printable(unknown[0])))
        if not known and before.entry.ref != after.entry.ref:
            message = _("These two versions have no edit that can be put back by itself. {notes}")
            raise BadInput(message.format(notes=" ".join(comparison.notes)).strip())
        prepared = prepare(
            folder, Wish(source, before, after, at, Selection(list(ids) or known)), editor, progress
        )
    if prepared.request is None:
        left = list(_obstacles(prepared.today.path, prepared.merged))
        answer_outcome(context, Outcome([], left), "", dry_run)
        return 1
    outcome = (
        carry_out(context, folder, prepared.request, dry_run)
        if prepared.merged.data is not None
        else Outcome([], [])
    )
    headline = _("Put back in {name}.") if prepared.merged.data is not None else _("{name} has this already.")
    return answer_outcome(context, outcome, headline.format(name=printable(prepared.today.path)), dry_run)


def _obstacles(path: str, merged: Merged) -> Iterator[Untouched]:
    for refusal in merged.refusals:
        yield Untouched(
            path, UntouchedReason.REFUSED, True, ": ".join(filter(None, (refusal.where, refusal.reason)))
        )
    for clash in merged.clashes:
        detail = _("{where} now has “{mine}”, and had “{theirs}”")
        yield Untouched(
            path,
            UntouchedReason.CLASH,
            True,
            detail.format(where=clash.where, mine=clash.mine, theirs=clash.theirs),
        )


COMMANDS = (put_back,)
