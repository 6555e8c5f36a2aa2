"""Commands about which folders are protected, and how."""

from pathlib import Path

import click

from timemachine.cli.context import Context, absolute, command
from timemachine.cli.output.lines import answer_saved
from timemachine.errors import BadInput
from timemachine.service import settings
from timemachine.service.events import commands
from timemachine.system import places
from timemachine.system.display import printable
from timemachine.system.language import _
from timemachine.system.locks import is_locked


@command("demo")
def demo(context: Context) -> int:
    """Open the window on a sample folder with a history."""
    return context.open_window(True, None)


@command("protect")
@click.argument("path", metavar="FOLDER")
def protect(context: Context, path: str) -> int:
    """Add a folder and take its first snapshot."""
    with context.progress() as progress:
        folder, saved = context.library.protect(_named_folder(path), progress)
    code = answer_saved(context, folder, saved)
    if not context.as_json and not is_locked(places.watch_lock()):
        click.echo(_("Changes are saved by themselves while the window is open or “timemachine watch” runs."))
        click.echo(_("To start protecting whenever you log in, run “timemachine autostart on”."))
    return code


@command("unprotect")
@click.option("--delete-history", is_flag=True, help="Also delete every snapshot, for good. Needs --yes.")
@click.option("--yes", is_flag=True, help="Confirm --delete-history.")
def unprotect(context: Context, delete_history: bool, yes: bool) -> None:
    """Stop protecting the folder. Its history stays unless you ask."""
    if delete_history and not yes:
        raise click.UsageError(_("Deleting the history cannot be undone. Add --yes if you mean it."))
    folder = context.folder(even_unprotected=delete_history)
    if delete_history:
        from timemachine.service.runs import refuse_inside_run

        refuse_inside_run(folder)
    context.library.unprotect(folder, delete_history=delete_history)
    message = (
        _("{folder} is no longer protected, and its history is deleted. Its files were not touched.")
        if delete_history
        else _("{folder} is no longer protected. Its history is kept, and returns if you protect it again.")
    )
    context.answer(
        lambda: {"path": str(folder.path), "history_deleted": delete_history},
        lambda: [message.format(folder=printable(str(folder.path)))],
    )


@command("relocate")
@click.argument("new")
def relocate(context: Context, new: str) -> None:
    """Say where a moved folder now is. Name its old place with -C."""
    folder = context.folder(even_if_followed=True)
    context.library.relocate(folder, _named_folder(new))
    context.answer(
        lambda: {"path": str(folder.path)},
        lambda: [_("The history now belongs to {folder}.").format(folder=printable(str(folder.path)))],
    )


@command("config")
@click.argument("key", required=False)
@click.argument("value", required=False)
def config(context: Context, key: str | None, value: str | None) -> None:
    """Show the folder's settings, or set one. on_snapshot and on_restore are for all folders."""
    shown: dict[str, settings.Value]
    if key in commands.KEYS:
        if value is not None:
            commands.set_command(key, value)
        shown = {key: commands.commands()[key]}
    elif key is None:
        shown = {**settings.values(context.folder().history.settings()), **commands.commands()}
    else:
        folder = context.folder()
        if value is not None:
            folder.history.change_settings(lambda current: settings.with_text(current, key, value))
        shown = {key: settings.value_of(folder.history.settings(), key)}
    context.answer(
        lambda: {"settings": shown},
        lambda: [
            settings.as_text(each) if key and value is None else f"{name} = {settings.as_text(each)}"
            for name, each in shown.items()
        ],
    )


def _named_folder(text: str) -> Path:
    if not text:
        raise BadInput(_("The folder’s name is empty. Name a folder, or “.” for this one."))
    return absolute(Path(text))


COMMANDS = (demo, protect, unprotect, relocate, config)
