"""The command that sets up, refreshes and stops second copies."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import click

from timemachine.cli.context import DONE, INCOMPLETE, Context, Json, command
from timemachine.cli.copy_places import (
    given_login,
    new_passphrase,
    parse_path,
    parse_place,
    server_options,
    with_secret,
)
from timemachine.errors import Ambiguous, Cancelled, NotFound, TimeMachineError
from timemachine.second_copy import prepare, refresh, setup, shared, sheet
from timemachine.second_copy.config import ConfigDamaged, CopyConfig, read_copies, required_config
from timemachine.second_copy.encryption.key_files import Secret
from timemachine.second_copy.place import CopyPlace
from timemachine.second_copy.refresh import Refreshed
from timemachine.second_copy.storage.server import Server, is_address
from timemachine.service import second_copies
from timemachine.service.protected_folder import ProtectedFolder
from timemachine.service.second_copies import PlaceReady, PlaceRequest
from timemachine.system.clock import local_time
from timemachine.system.display import printable, size_text
from timemachine.system.language import _
from timemachine.system.path_case import real_path
from timemachine.system.progress import Progress

# The options that choose what the command does, each with the others that it takes.
_SERVER = ("--endpoint", "--region", "--allow-http")
_GOES_WITH = {
    "--stop": ("--place", "--all-folders"),
    "--change-passphrase": ("--place",),
    "--sheet": ("--place",),
    "--test": ("--to", *_SERVER),
    "--to": ("--encrypt", "--add", "--all-folders", "--every", "--verify", *_SERVER),
    "": ("--verify", "--place", "--all-folders"),
}


@dataclass(frozen=True)
class _Outcome:
    """How the refresh of one folder's copy in one place went."""

    folder: ProtectedFolder
    config: CopyConfig | None
    result: Refreshed | TimeMachineError


@command("copy")
@click.option(
    "--to", "to", metavar="PLACE", help="Keep it in a directory, s3://BUCKET/PREFIX or a WebDAV address."
)
@click.option(
    "--encrypt", is_flag=True, help="Encrypt it, with TIMEMACHINE_PASSPHRASE. On a server it always is."
)
@click.option("--add", is_flag=True, help="Keep the places that it has, too.")
@click.option("--all-folders", is_flag=True, help="For every folder, and those added later.")
@server_options
@click.option(
    "--every", type=click.IntRange(1, 24 * 60), metavar="MINUTES", help="Between uploads. [default: 15]"
)
@click.option("--test", is_flag=True, help="Only try the connection to PLACE.")
@click.option("--verify", is_flag=True, help="Also read all of it again, and replace what is damaged.")
@click.option("--place", "only", metavar="PLACE", help="Which of several places is meant.")
@click.option("--sheet", "sheet_file", metavar="FILE", help="Save the recovery sheet, as .pdf or .html.")
@click.option("--change-passphrase", is_flag=True, help="Make TIMEMACHINE_PASSPHRASE the passphrase.")
@click.option("--stop", is_flag=True, help="Stop refreshing it. What is there stays.")
def copy(
    context: Context,
    to: str | None,
    encrypt: bool,
    add: bool,
    all_folders: bool,
    endpoint: str,
    region: str,
    allow_http: bool,
    every: int | None,
    test: bool,
    verify: bool,
    only: str | None,
    sheet_file: str | None,
    change_passphrase: bool,
    stop: bool,
) -> int:
    """Set up or refresh the second copies of the history."""
    _check_options()
    where = None if to is None else parse_place(to, endpoint, region, allow_http, every)
    if test:
        return _test(context, where)
    folder, is_meant = None if all_folders else context.folder(), _matcher(only)
    if stop:
        second_copies.stop(context.library, folder, is_meant, Progress())
        message = _("The second copy is no longer refreshed. What it holds stays until you delete it.")
        context.answer(lambda: {"stopped": True}, lambda: [message])
        return DONE
    if folder and (change_passphrase or sheet_file is not None):
        config = _encrypted_copy(folder, is_meant)
        return _change(context, folder, config) if sheet_file is None else _sheet(context, config, sheet_file)
    ready = None if where is None else _set_up(context, folder, where, encrypt, add)
    folders = [folder] if folder else second_copies.all_folders(context.library)
    return _report(
        context, _refresh_all(context, folders, is_meant, verify, newest_first=where is not None), ready
    )


def _check_options() -> None:
    parser = click.get_current_context()
    given = {
        option.opts[0]
        for option in parser.command.params
        if option.name in parser.params
        and parser.get_parameter_source(option.name) is click.core.ParameterSource.COMMANDLINE
    }
    action = next((each for each in _GOES_WITH if each in given), "")
    if extra := sorted(given - {action, *_GOES_WITH[action]}):
        message = _("{option} does not go with {action}.") if action else _("{option} goes only with --to.")
        raise click.UsageError(message.format(option=extra[0], action=action))


def _matcher(named: str | None) -> Callable[[CopyPlace], bool]:
    if named is None:
        return lambda place: True
    if is_address(named):
        return lambda place: bool(place.server and named.rstrip("/") in (place.server.address, place.name))
    path = real_path(parse_path(named))
    return lambda place: not place.server and (path == place.shelf.parent or path.is_relative_to(place.shelf))


def _test(context: Context, where: Path | Server | None) -> int:
    if not isinstance(where, Server):
        raise click.UsageError(_("--test needs --to with a server’s address."))
    prepare.check_connection(where, given_login(where), Progress())
    context.answer(lambda: {"connected": True}, lambda: [_("The connection works.")])
    return DONE


def _encrypted_copy(folder: ProtectedFolder, is_meant: Callable[[CopyPlace], bool]) -> CopyConfig:
    found = [each for each in read_copies(folder.history.path).active if each.key_id and is_meant(each.place)]
    if len(found) > 1:
        message = _("There are several encrypted places: {places}. Name one with --place.")
        raise Ambiguous(message.format(places=", ".join(each.name for each in found)))
    if not found:
        raise NotFound(_("There is no such encrypted copy. “timemachine status” lists the places."))
    return found[0]


def _change(context: Context, folder: ProtectedFolder, config: CopyConfig) -> int:
    second_copies.change_passphrase(folder, config.id, new_passphrase(), Progress())
    message = _("The passphrase is changed. The recovery key stays the same.")
    context.answer(lambda: {"changed": True}, lambda: [message])
    return DONE


def _sheet(context: Context, config: CopyConfig, file: str) -> int:
    saved = second_copies.save_sheet(config.place, parse_path(file))
    message = _("The recovery sheet is saved as {file}. Print it, and keep it away from this computer.")
    context.answer(lambda: {"path": str(saved)}, lambda: [message.format(file=printable(str(saved)))])
    return DONE


def _set_up(
    context: Context, folder: ProtectedFolder | None, where: Path | Server, encrypt: bool, add: bool
) -> PlaceReady:
    login = given_login(where)

    def set_up(secret: Secret) -> PlaceReady:
        request = PlaceRequest(where, encrypt, add, secret, login)
        return second_copies.set_up(context.library, folder, request, Progress())

    try:
        ready = with_secret(set_up)
    except prepare.NeedsPassphrase:
        ready = set_up(Secret(new_passphrase()))
    for remark in ready.remarks:  # at once: the first refresh may be long, or fail
        context.remark(remark)
    if ready.place.key_id and not context.as_json:
        message = _(
            "The recovery key opens this copy if you forget the passphrase. Keep it away from this computer; "
            "“timemachine copy --sheet FILE.pdf” saves a page to print."
        )
        click.echo(f"{message}\n{sheet.recovery_key(ready.place)}")
    return ready


def _refresh_all(
    context: Context,
    folders: list[ProtectedFolder],
    is_meant: Callable[[CopyPlace], bool],
    verify: bool,
    *,
    newest_first: bool,
) -> list[_Outcome]:
    outcomes: list[_Outcome] = []
    every: list[CopyConfig] = []
    for folder in folders:
        try:
            with suppress(ConfigDamaged):  # the status tells of it
                shared.join(folder.history)
            required_config(folder.history)
            every += (active := read_copies(folder.history.path).active)
        except TimeMachineError as error:  # its history is away, or it has no copy
            outcomes.append(_Outcome(folder, None, error))
            continue
        for config in (each for each in (active[::-1] if newest_first else active) if is_meant(each.place)):
            try:
                with context.progress() as progress:
                    done = refresh.refresh(folder.history, progress, verify=verify, copy_id=config.id)
                outcomes.append(_Outcome(folder, config, done))
            except Cancelled:
                raise
            except TimeMachineError as error:  # one place's trouble must not stop another
                outcomes.append(_Outcome(folder, config, error))
    if every and not any(each.config for each in outcomes):
        raise setup.no_copy_there(every)
    return outcomes


def _report(context: Context, outcomes: list[_Outcome], ready: PlaceReady | None) -> int:
    errors = [each.result for each in outcomes if isinstance(each.result, TimeMachineError)]
    done = [each.result for each in outcomes if isinstance(each.result, Refreshed)]
    for error in errors if done else errors[1:]:
        context.remark(str(error))
    if errors and not done:
        raise errors[0]

    def as_json() -> Json:
        return {
            "path": str(done[0].path) if done else None,
            "refreshed": local_time(done[0].time).isoformat() if done else None,
            "copied_bytes": sum(each.copied_bytes for each in done),
            "remarks": (ready.remarks if ready else [])
            + [remark for each in done for remark in each.remarks],
            "copies": [_outcome_json(each) for each in outcomes],
            **({"recovery_key": sheet.recovery_key(ready.place)} if ready and ready.place.key_id else {}),
        }

    context.answer(as_json, lambda: _lines(outcomes))
    return INCOMPLETE if errors else DONE


def _outcome_json(outcome: _Outcome) -> Json:
    result = outcome.result
    about = {
        "folder": str(outcome.folder.path),
        "place": outcome.config.place.name if outcome.config else None,
    }
    if isinstance(result, Refreshed):
        return about | {"copied_bytes": result.copied_bytes, "error": None}
    return about | {"copied_bytes": 0, "error": {"kind": result.kind, "message": str(result)}}


def _lines(outcomes: list[_Outcome]) -> Iterator[str]:
    if not outcomes:
        yield _("No folder is protected yet. Those that you add get a second copy there.")
    has_several = len({each.folder.id for each in outcomes}) > 1
    for each in outcomes:
        if each.config and isinstance(done := each.result, Refreshed):
            yield from done.remarks
            if each.config.server:
                line = _("The second copy in {place} is up to date; {size} copied.")
            else:
                line = _("The second copy in {place} is up to date and verified; {size} copied.")
            place = each.config.name if each.config.key_id else printable(str(done.path))
            line = line.format(place=place, size=size_text(done.copied_bytes))
            yield f"{each.folder.name}: {line}" if has_several else line


COMMANDS = (copy,)
