"""The commands that keep a second copy of a history, and recover a folder from one."""

from collections.abc import Iterator
from pathlib import Path

import click

from timemachine.cli.context import DONE, INCOMPLETE, Context, absolute, command
from timemachine.cli.output.lines import left_lines, when
from timemachine.errors import BadInput
from timemachine.service.as_json import skip_json, snapshot_json
from timemachine.service.describe import count_files
from timemachine.system.clock import local_time
from timemachine.system.display import printable, size_text
from timemachine.system.language import _, ngettext


@command("copy")
@click.option("--to", "place", metavar="DIR", help="Keep it in DIR: another drive, a NAS or a synced folder.")
@click.option("--verify", is_flag=True, help="Also read all of it again, and replace what is damaged.")
@click.option("--stop", is_flag=True, help="Stop refreshing it. What is there stays.")
def copy(context: Context, place: str | None, verify: bool, stop: bool) -> None:
    """Set up or refresh the second copy of the history. It is not encrypted."""
    from timemachine.second_copy import refresh, setup

    if stop and (verify or place is not None):
        raise click.UsageError(_("--stop goes with no other option."))
    folder = context.folder()
    with context.progress() as progress:
        if stop:
            setup.stop(folder.history, progress)
            message = _("The second copy is no longer refreshed. What it holds stays until you delete it.")
            context.answer(lambda: {"stopped": True}, lambda: [message])
            return
        remarks = (
            []
            if place is None
            else setup.set_up(folder.history, _path(place), context.library.reserved_places(), progress)
        )
        for remark in remarks:  # at once: the first refresh may be long, or fail
            context.remark(remark)
        done = refresh.refresh(folder.history, progress, verify=verify)
    headline = _("The second copy in {place} is up to date and verified; {size} copied.")
    context.answer(
        lambda: {
            "path": str(done.path),
            "refreshed": local_time(done.time).isoformat(),
            "copied_bytes": done.copied_bytes,
            "remarks": remarks + done.remarks,
        },
        lambda: [
            *done.remarks,
            headline.format(place=printable(str(done.path)), size=size_text(done.copied_bytes)),
        ],
    )


@command("recover")
@click.argument("place", metavar="DIR")
@click.option("--to", "target", metavar="FOLDER", required=True, help="A new or empty folder for the files.")
@click.option("--folder", "name", metavar="NAME", help="Which folder, if DIR has copies of several.")
def recover_folder(context: Context, place: str, target: str, name: str | None) -> int:
    """Rebuild a folder and its history from the second copy in DIR, and protect it."""
    from timemachine.second_copy.discovery import choose, find_copies
    from timemachine.service.recover import recover

    chosen = choose(find_copies(_path(place)), name)
    with context.progress() as progress:
        done = recover(context.library, chosen, _path(target), progress)

    def lines() -> Iterator[str]:
        yield from (problem.message for problem in done.problems)
        yield from left_lines(_("Not recovered:"), done.left)
        yield ngettext(
            "{folder} is recovered as it was on {time} ({files}), with {n:,} snapshot, and is protected.",
            "{folder} is recovered as it was on {time} ({files}), with {n:,} snapshots, and is protected.",
            done.snapshots,
        ).format(
            folder=printable(str(done.folder.path)),
            time=when(done.snapshot.time),
            files=count_files(done.files),
            n=done.snapshots,
        )
        yield _("It has no second copy on this computer yet. Run “timemachine copy --to DIR” in it.")

    context.answer(
        lambda: {
            "path": str(done.folder.path),
            "snapshot": snapshot_json(done.snapshot, done.folder.history.every_branch()),
            "snapshots": done.snapshots,
            "verified": done.verified,
            "left": [skip_json(left) for left in done.left],
            "problems": [{"message": problem.message} for problem in done.problems],
        },
        lines,
    )
    return DONE if done.verified and not done.problems else INCOMPLETE


def _path(text: str) -> Path:
    if not text or "\0" in text:
        raise BadInput(_("The folder’s name is empty. Name a folder, or “.” for this one."))
    return absolute(Path(text))


COMMANDS = (copy, recover_folder)
