"""The `timemachine` command: its options, and how every outcome becomes an exit code."""

import os
import sys
from importlib import import_module
from pathlib import Path

import click

from timemachine.cli.context import FAILED, WRONG_USAGE, Context, OpenWindow
from timemachine.errors import Cancelled, TimeMachineError
from timemachine.system.language import _

# The commands in each module's COMMANDS. Only the module that is asked for is loaded.
MODULES = {
    "agents": ("run", "undo-run", "hook", "connect", "to-git"),
    "watch": ("watch", "pause", "resume", "autostart", "that-was-me"),
    "branches": ("branch", "switch"),
    "check": ("check",),
    "combine": ("combine",),
    "compare": ("compare",),
    "search": ("search",),
    "folders": ("demo", "protect", "unprotect", "relocate", "config"),
    "language": ("language",),
    "put_back": ("put-back",),
    "restore": ("restore", "undo"),
    "recover": ("recover",),
    "second_copy": ("copy",),
    "snapshots": ("snapshot", "name", "log", "diff"),
    "status": ("status",),
    "window": ("show", "file-manager", "menu-entry"),
    "cleanup": ("cleanup", "forget", "move-history"),
}


class _LazyGroup(click.Group):
    """A click group that imports a command's module only when that command is asked for."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(name for names in MODULES.values() for name in names)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        # For a name that is not known all are loaded, so that click can suggest one.
        for module in [each for each, names in MODULES.items() if cmd_name in names] or MODULES:
            for command in import_module(f"timemachine.cli.commands.{module}").COMMANDS:
                self.add_command(command)
        return self.commands.get(cmd_name)


@click.group(
    cls=_LazyGroup, invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]}
)
@click.option("-C", "where", metavar="FOLDER", help="A protected folder, or a place in one. [default: here]")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@click.version_option(package_name="timemachine", prog_name="Folder Time Machine")
@click.pass_context
def command_line(parser: click.Context, where: str | None, as_json: bool) -> int | None:
    """Go back to any earlier version of a folder. With no command, opens the window."""
    context: Context = parser.obj
    context.where = Path(where) if where is not None else None
    return None if parser.invoked_subcommand else context.open_window(False, None)


def run(arguments: list[str], open_window: OpenWindow) -> int:
    """Runs one command line, reports any error, and returns the exit code."""
    # Known before parsing, so that wrong usage is answered in JSON too.
    options = arguments[: arguments.index("--")] if "--" in arguments else arguments
    context = Context("--json" in options, open_window)
    try:
        code = command_line.main(
            arguments, "timemachine", obj=context, standalone_mode=False, windows_expand_args=False
        )
        sys.stdout.flush()
        return int(code or 0)
    except click.UsageError as error:
        name = error.ctx.command_path if error.ctx else "timemachine"
        hint = _("Run “{command} --help” to see how it is used.").format(command=name)
        context.fail("usage", f"{error.format_message()} {hint}")
        return WRONG_USAGE
    except (click.Abort, KeyboardInterrupt):
        context.fail(
            Cancelled.kind,
            _("Stopped, and nothing was lost. Run “timemachine status” to see how things stand."),
        )
    except BrokenPipeError:  # whoever was reading has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except TimeMachineError as error:
        context.fail(error.kind, str(error))
    except Exception as error:
        from timemachine.system.log import as_user_error
        from timemachine.system.places import log_file

        context.fail("internal", f"{as_user_error(error)} ({log_file()})")
    finally:
        context.close()
    return FAILED
