"""The command that recovers folders from a second copy."""

from collections.abc import Iterator
from pathlib import Path

import click

from timemachine.cli.context import DONE, INCOMPLETE, Context, Json, command
from timemachine.cli.copy_places import (
    given_login,
    given_secret,
    parse_path,
    parse_place,
    server_options,
    with_secret,
)
from timemachine.cli.output.lines import left_lines, when
from timemachine.errors import Cancelled, Locked, TimeMachineError
from timemachine.second_copy import discovery
from timemachine.second_copy.discovery import FoundCopy
from timemachine.second_copy.storage.server import Server
from timemachine.service import recover
from timemachine.service.as_json import skip_json, snapshot_json
from timemachine.service.describe import count_files
from timemachine.service.recover import Recovered
from timemachine.system.display import printable
from timemachine.system.language import _, ngettext


@command("recover")
@click.argument("place", metavar="PLACE")
@click.option("--to", "target", metavar="FOLDER", required=True, help="A new or empty folder for the files.")
@click.option("--folder", "name", metavar="NAME", help="Which folder, if PLACE has copies of several.")
@click.option("--all-folders", is_flag=True, help="Recover every folder, each under its name in FOLDER.")
@server_options
def recover_folder(
    context: Context,
    place: str,
    target: str,
    name: str | None,
    all_folders: bool,
    endpoint: str,
    region: str,
    allow_http: bool,
) -> int:
    """Rebuild a folder and its history from the second copy in PLACE, and protect it."""
    if all_folders and name is not None:
        raise click.UsageError(_("Give --folder or --all-folders, not both."))
    destination = parse_path(target)
    copies = _find(context, parse_place(place, endpoint, region, allow_http))
    if all_folders:
        return _recover_all(context, discovery.newest_of_each(copies), destination)
    chosen = discovery.choose(copies, name)
    with context.progress() as progress:
        done = recover.recover(context.library, chosen, destination, progress)
    advice = _("It has no second copy on this computer yet. Run “timemachine copy --to DIR” in it.")
    context.answer(lambda: _json(done), lambda: [*_lines(done), advice])
    return DONE if _is_complete(done) else INCOMPLETE


def _find(context: Context, place: Path | Server) -> list[FoundCopy]:
    login = given_login(place)
    plain = discovery.plain_copies(place) if isinstance(place, Path) else []
    if plain and not given_secret():
        try:
            return discovery.find_copies(place)
        except Locked:
            message = _(
                "There are encrypted copies too, which may be newer. Set TIMEMACHINE_PASSPHRASE to use them."
            )
            context.remark(message)
            return plain
    found = with_secret(lambda secret: discovery.find_copies(place, secret, login))
    if remark := discovery.left_out(plain, found):
        context.remark(remark)
    return found


def _recover_all(context: Context, copies: list[FoundCopy], parent: Path) -> int:
    library, done, failed = context.library, [], []
    here = [copy for copy in copies if recover.is_here(library, copy)]
    for copy in (each for each in copies if each not in here):
        try:
            with context.progress() as progress:
                done.append(
                    recover.recover(library, copy, recover.suggest_target(library, copy, parent), progress)
                )
        except Cancelled:
            raise
        except TimeMachineError as error:  # one folder's trouble must not keep the others away
            failed.append((copy, error))
    if failed and not (done or here):
        raise failed[0][1]

    def lines() -> Iterator[str]:
        for each in done:
            yield from _lines(each)
        yield from (_("{name} is on this computer already.").format(name=copy.name) for copy in here)
        for copy, error in failed:
            yield _("{name} was not recovered. {reason}").format(name=copy.name, reason=error)
        if done:
            yield _(
                "To carry on, run “timemachine copy --to PLACE --all-folders” and “timemachine autostart on”."
            )

    context.answer(
        lambda: {
            "folders": [_json(each) for each in done],
            "already_here": [copy.name for copy in here],
            "failed": [
                {"name": copy.name, "kind": error.kind, "message": str(error)} for copy, error in failed
            ],
        },
        lines,
    )
    return DONE if all(map(_is_complete, done)) and not failed else INCOMPLETE


def _is_complete(done: Recovered) -> bool:
    return done.verified and not done.problems


def _json(done: Recovered) -> Json:
    return {
        "path": str(done.folder.path),
        "snapshot": snapshot_json(done.snapshot, done.folder.history.every_branch()),
        "snapshots": done.snapshots,
        "verified": done.verified,
        "left": [skip_json(left) for left in done.left],
        "problems": [{"message": problem.message} for problem in done.problems],
    }


def _lines(done: Recovered) -> Iterator[str]:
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


COMMANDS = (recover_folder,)
