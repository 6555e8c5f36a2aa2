"""The command that says how each folder is doing."""

from collections.abc import Iterator

import click

from timemachine.cli.commands import second_copy, watch
from timemachine.cli.context import Context, Json, command
from timemachine.cli.output import lines
from timemachine.service.protected_folder import ProtectedFolder
from timemachine.service.status.status import Health, Status, status_of
from timemachine.system.display import printable, size_text
from timemachine.system.language import _


@command("status")
def status(context: Context) -> None:
    """Show how every protected folder is doing, or the one named by -C."""
    folders = [context.folder()] if context.where else context.library.folders()
    found = [(folder, status_of(folder)) for folder in folders]
    context.answer(
        lambda: {"folders": [_status_json(*pair) for pair in found]},
        lambda: (
            [line for pair in found for line in _status_lines(*pair)]
            or [_("No folder is protected yet. Run “timemachine protect FOLDER”.")]
        ),
    )


def _status_json(folder: ProtectedFolder, status: Status) -> Json:
    last = status.last_snapshot
    return {
        "path": str(folder.path),
        "health": status.health.value,
        "watching": status.watching,
        "branch": status.branch.name if status.branch else None,
        "last_snapshot": lines.snapshot_json(last, folder.every_branch()) if last else None,
        "history_path": str(folder.listing.history),
        "history_bytes": status.used_bytes,
        "skipped": [lines.skip_json(skip) for skip in status.skipped],
        "alerts": [{"kind": alert.kind.value, "message": alert.message} for alert in status.alerts],
        "second_copy": second_copy.status_json(status),
        **watch.status_json(status),
    }


def _status_lines(folder: ProtectedFolder, status: Status) -> Iterator[str]:
    health = {
        Health.PROTECTED: _("protected"),
        Health.ATTENTION: _("needs attention"),
        Health.UNAVAILABLE: _("not available"),
        Health.PAUSED: _("paused"),
        Health.NOT_WATCHING: _("not being watched; open the window or run “timemachine watch”"),
    }
    yield f"{click.style(printable(str(folder.path)), bold=True)}: {health[status.health]}"
    if status.last_snapshot and status.branch:
        yield "  " + _("Last saved {time}, on branch {branch}. The history uses {size}.").format(
            time=lines.when(status.last_snapshot.time),
            branch=status.branch.name,
            size=size_text(status.used_bytes),
        )
        yield "  " + second_copy.status_line(status)
    yield from (f"  {line}" for line in watch.status_lines(status))
    yield from (f"  {line}" for line in lines.unsaved_lines(status.skipped, everything=True))


COMMANDS = (status,)
