"""Commands for AI agents and scripts."""

import math
import signal
import sys
from collections.abc import Iterator
from contextlib import suppress

import click

from timemachine.agents import git_export, hook, install, run_command
from timemachine.agents.hook_call import NAMES
from timemachine.cli.context import Context, Json, absolute, command
from timemachine.cli.output.lines import answer_outcome, change_line, short_id, skip_lines
from timemachine.cli.requests import carry_out, dry_run_option, inside_option
from timemachine.errors import CannotStart, Unavailable
from timemachine.history.runs.ledger import skipped_changes_of
from timemachine.model import LATEST, Change
from timemachine.service import runs
from timemachine.service.as_json import change_json
from timemachine.service.describe import in_reading_order, tally
from timemachine.service.protected_folder import ProtectedFolder
from timemachine.system.display import printable
from timemachine.system.language import _, ngettext

# As `timeout` and the shells have them.
TIMED_OUT, NOT_RUNNABLE, NO_SUCH_COMMAND = 124, 126, 127
_CHANGES_SHOWN = 20


@click.command("run", context_settings={"allow_interspersed_args": False})
@click.option(
    "--time-limit",
    type=click.FloatRange(min=0, min_open=True),
    metavar="SECONDS",
    help="Stop it, and all that it started, after this long.",
)
@click.option(
    "--json", "as_json", is_flag=True, help="Print one JSON object; its output goes to standard error."
)
@click.argument("arguments", metavar="-- COMMAND…", nargs=-1, required=True, type=click.UNPROCESSED)
@click.pass_context
def run(parser: click.Context, time_limit: float | None, as_json: bool, arguments: tuple[str, ...]) -> int:
    """Run an agent or a script, saving the folder before and after, so that it can be undone."""
    context: Context = parser.obj
    context.as_json = as_json or parser.find_root().params["as_json"]  # not one among the command's own
    if time_limit is not None and math.isnan(time_limit):
        raise click.UsageError(_("--time-limit needs a number of seconds."))
    folder = context.folder()
    try:
        finished = run_command.run_command(
            folder,
            arguments,
            context.progress,
            start_in=absolute(context.where) if context.where else None,
            time_limit=time_limit,
            output=sys.stderr.fileno() if context.as_json else None,
        )
    except CannotStart as error:
        context.fail(error.kind, str(error))
        return NO_SUCH_COMMAND if isinstance(error.__cause__, FileNotFoundError) else NOT_RUNNABLE
    code = TIMED_OUT if finished.ending.timed_out else finished.ending.code
    changes = folder.history.changes_made_by(finished.after) if finished.after else []
    skipped = [] if finished.failure else skipped_changes_of(folder.history, finished.before, finished.after)
    with suppress(OSError):  # its terminal may have been closed
        context.remark("\n".join(_summary(context, folder, finished, changes, skipped)))
    context.answer(lambda: _run_json(finished, changes, skipped, code), list)
    if finished.ending.by_keyboard:  # only so does a shell know to stop its loop or script too
        sys.stdout.flush()
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        signal.raise_signal(signal.SIGINT)
    return code


def _summary(
    context: Context,
    folder: ProtectedFolder,
    finished: run_command.FinishedRun,
    changes: list[Change],
    skipped: list[Change],
) -> Iterator[str]:
    run_id = short_id(finished.before)
    if finished.ending.timed_out:
        yield _("The command reached its time limit, and was stopped.")
    if finished.failure:
        yield _("The folder could not be saved after the run. {cause}").format(cause=finished.failure)
    elif not changes:
        yield _("The run changed nothing that is saved in {folder}.").format(folder=folder.name)
    else:
        yield _("Run {id} in {folder}: {changes}.").format(
            id=run_id, folder=folder.name, changes=tally(changes)
        )
        yield from _change_lines(changes)
    if skipped:
        yield _("It also changed these skipped files, which no undo takes back:")
        yield from _change_lines(skipped)
    unsaved = [skip for skip in folder.history.skips_of(finished.before) if skip.needs_attention]
    yield from skip_lines(_("These could not be saved first, so no undo brings them back:"), unsaved)
    if changes or finished.failure:
        undo = "restore" if isinstance(finished.failure, Unavailable) else "undo-run"
        where = f'-C "{printable(str(folder.path))}" ' if context.where else ""
        yield _("To take it back, run “{command}”.").format(command=f"timemachine {where}{undo} {run_id}")


def _change_lines(changes: list[Change]) -> Iterator[str]:
    yield from (f"  {change_line(each)}" for each in in_reading_order(changes)[:_CHANGES_SHOWN])
    if (more := len(changes) - _CHANGES_SHOWN) > 0:
        yield "  " + ngettext("and {n:,} more", "and {n:,} more", more).format(n=more)


def _run_json(
    finished: run_command.FinishedRun, changes: list[Change], skipped: list[Change], code: int
) -> Json:
    failure = finished.failure
    return {
        "run": finished.before.id if finished.after or failure else None,
        "exit_code": code,
        "timed_out": finished.ending.timed_out,
        "changes": [change_json(change) for change in changes],
        "skipped_changes": [change_json(change) for change in skipped],
        **({"error": {"kind": failure.kind, "message": str(failure)}} if failure else {}),
    }


@command("undo-run")
@click.argument("ref", required=False)
@inside_option
@dry_run_option
def undo_run(context: Context, ref: str | None, inside: bool, dry_run: bool) -> int:
    """Take back the last run, or the one that REF belongs to. Later work is kept."""
    folder = context.folder()
    with context.progress() as progress:
        request = runs.undo_request(folder, None if ref is None else folder.history.resolve(ref), progress)
    return answer_outcome(
        context, carry_out(context, folder, request, dry_run, inside=inside), _("The run is undone."), dry_run
    )


@click.command("hook", context_settings={"ignore_unknown_options": True})
@click.argument("arguments", metavar="AGENT", nargs=-1, type=click.UNPROCESSED)
def hook_command(arguments: tuple[str, ...]) -> int:
    """The entry point for an agent's hooks; “connect” installs it. Always exits 0."""
    return hook.main(list(arguments))


@command("connect")
@click.argument("agent", type=click.Choice(list(NAMES)))
@click.option("--remove", is_flag=True, help="Take the hook out again.")
def connect(context: Context, agent: str, remove: bool) -> None:
    """Have an agent's runs in protected folders saved, by a hook in its settings."""
    changed, file = install.set_connected(agent, not remove), install.settings_file(agent)
    if remove:
        message = _("{name} is disconnected, in {file}.") if changed else _("{name} was not connected.")
    else:
        message = _("{name} is connected, in {file}.") if changed else _("{name} was already connected.")
    lines = [message.format(name=NAMES[agent], file=printable(str(file)))]
    context.answer(
        lambda: {"agent": agent, "connected": not remove, "changed": changed, "file": str(file)},
        lambda: lines + ([install.next_step(agent)] if changed and not remove else []),
    )


@command("to-git")
@click.argument("ref", default=LATEST)
def to_git(context: Context, ref: str) -> None:
    """Write a snapshot to the local git ref refs/timemachine/BRANCH, and touch nothing else."""
    folder = context.folder()
    snapshot = folder.history.resolve(ref)
    with context.progress() as progress:
        exported = git_export.export(folder, snapshot, progress)
    context.answer(
        lambda: {
            "ref": exported.ref,
            "commit": exported.commit,
            "snapshot": snapshot.id,
            "created": exported.created,
        },
        lambda: [_("Snapshot {id} is at {ref}.").format(id=short_id(snapshot), ref=exported.ref)],
    )


COMMANDS = (run, undo_run, hook_command, connect, to_git)
