"""The commands that lead to the window: showing a file's history, and the entries in the desktop's menus."""

import os
from pathlib import Path

import click

from timemachine.cli.context import Context, absolute, command
from timemachine.errors import BadInput
from timemachine.system.desktop.app_menu import menu as app_menu
from timemachine.system.desktop.file_manager import menu
from timemachine.system.language import _


@command("show")
@click.argument("path")
@click.option("--home", hidden=True)  # the right-click entry's way to set TIMEMACHINE_HOME
def show(context: Context, path: str, home: str | None) -> int:
    """Open the window at a file's or a subfolder's history."""
    if not path or "\0" in path:
        raise BadInput(_("That path is empty or not valid. Name a file or subfolder, or “.” for everything."))
    if home:
        os.environ["TIMEMACHINE_HOME"] = home
    whole = absolute((context.where or Path()) / path)
    code = context.open_window(False, whole)
    context.answer(lambda: {"path": str(whole)}, list)
    return code


@command("file-manager")
@click.argument("setting", type=click.Choice(["on", "off"]), required=False)
def file_manager(context: Context, setting: str | None) -> None:
    """Show or set whether the file manager's right-click menu has “Show earlier versions”."""
    if setting:
        menu.set_enabled(setting == "on")
    enabled = menu.is_enabled()
    lines = (
        [_("“Show earlier versions” is in the right-click menu."), menu.where_to_find_it()]
        if enabled
        else [
            _(
                "“Show earlier versions” is not in the right-click menu. “timemachine file-manager on” adds it."
            )
        ]
    )
    context.answer(lambda: {"file_manager": enabled}, lambda: lines)


@command("menu-entry")
@click.argument("setting", type=click.Choice(["on", "off"]), required=False)
def menu_entry(context: Context, setting: str | None) -> None:
    """Show or set whether this copy of the app is in the system's menu."""
    if setting:
        app_menu.set_enabled(setting == "on")
    enabled = app_menu.is_enabled()
    lines = (
        [_("Folder Time Machine is in the system’s menu."), app_menu.where_to_find_it()]
        if enabled
        else [_("This copy of the app is not in the system’s menu. “timemachine menu-entry on” adds it.")]
    )
    context.answer(lambda: {"menu_entry": enabled}, lambda: lines)


COMMANDS = (show, file_manager, menu_entry)
