"""The command that says how each folder is doing."""

from collections.abc import Iterator

import click

from timemachine.cleanup import early_removal
from timemachine.cli.context import Context, Json, command
from timemachine.cli.output.lines import iso_time, paused_line, short_id, unsaved_lines, when
from timemachine.model import SkipCause, SkipReason
from timemachine.second_copy.state import CopyInfo, same_drive_warning
from timemachine.service.as_json import skip_json, snapshot_json
from timemachine.service.protected_folder import ProtectedFolder
from timemachine.service.status import alerts
from timemachine.service.status.monitor import statuses
from timemachine.service.status.status import Health, Status, cloud_only_words
from timemachine.system.clock import local_time
from timemachine.system.display import printable, size_text
from timemachine.system.language import _


@command("status")
def status(context: Context) -> None:
    """Show how every protected folder is doing, or the one named by -C."""
    folders = [context.folder(even_if_followed=True)] if context.where else context.library.folders()
    found = statuses(folders)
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
        "last_snapshot": snapshot_json(last, folder.history.every_branch()) if last else None,
        "history_path": str(folder.registration.history),
        "history_bytes": status.used_bytes,
        "skipped": [skip_json(skip) for skip in status.skipped],
        "alerts": [{"kind": alert.kind.value, "message": alert.message} for alert in status.alerts],
        "second_copy": next(map(_second_copy_json, status.second_copies), None),
        "second_copies": [_second_copy_json(info) | _place_json(info) for info in status.second_copies],
        **_watching_json(status),
    }


def _status_lines(folder: ProtectedFolder, status: Status) -> Iterator[str]:
    health = {
        Health.PROTECTED: _("protected"),
        Health.ATTENTION: _("needs attention"),
        Health.UNAVAILABLE: _("not available"),
        Health.PAUSED: _("paused"),
        Health.NOT_WATCHING: _("not being watched; open the window or run “timemachine watch”"),
    }
    if status.is_catching_up:
        health[Health.NOT_WATCHING] = _("catching up with the latest changes")
    yield f"{click.style(printable(str(folder.path)), bold=True)}: {health[status.health]}"
    if status.last_snapshot and status.branch:
        yield "  " + _("Last saved {time}, on branch {branch}. The history uses {size}.").format(
            time=when(status.last_snapshot.time),
            branch=status.branch.name,
            size=size_text(status.used_bytes),
        )
        yield from (f"  {line}" for line in _second_copy_lines(status))
    yield from (f"  {line}" for line in _watching_lines(status))
    yield from (f"  {line}" for line in unsaved_lines(status.skipped, everything=True))


def _watching_json(status: Status) -> Json:
    """The JSON fields that say when the folder was checked, and what is paused, waiting or moved."""
    notices = dict(_notices(status))
    if exposed := [info for info in status.second_copies if info.is_on_same_drive]:
        notices["same-drive"] = " ".join(map(_second_copy_line, exposed))
    return {
        "last_checked": iso_time(status.last_checked),
        "paused_until": iso_time(status.paused_until),
        "waiting": list(status.waiting),
        "cloud_only": len(status.cloud_only),
        "notices": [{"kind": kind, "message": message} for kind, message in notices.items()],
    }


def _notices(status: Status) -> Iterator[tuple[str, str]]:
    """What is worth knowing, though nothing is wrong."""
    if move := status.mass_move:
        yield "mass-move", alerts.what_moved(move, _at(move.time))
    if status.former_place:
        yield "followed", alerts.what_was_followed(status.former_place)
    if status.removed_early:
        yield "removed-early", " ".join(early_removal.in_words(status.removed_early))


def _watching_lines(status: Status) -> Iterator[str]:
    if status.last_checked:
        yield _("Last checked {time}.").format(time=when(status.last_checked))
    if status.waiting:
        yield _("Waiting to be saved: {paths}.").format(paths=printable(", ".join(status.waiting)))
    if status.paused_until:
        yield paused_line(status.paused_until)
    for alert in status.alerts:
        yield alert.message
        if alert.alarm:
            yield _(
                "“timemachine diff {id}” shows the changes, and “timemachine restore {id}” goes back. "
                "If you meant them, run “timemachine that-was-me”."
            ).format(id=short_id(alert.alarm))
    if status.bring_back_from:
        yield _(
            "“timemachine relocate NEW” says where the folder is now, and “timemachine restore {id}” brings it back."
        ).format(id=short_id(status.bring_back_from))
    yield from (message for _kind, message in _notices(status))
    if any(skip.reason is SkipReason.TOO_LARGE and not skip.cause for skip in status.skipped):
        yield _("To save a large file anyway, add it to the list in “timemachine config include”.")
    if any(skip.cause == SkipCause.LINK for skip in status.skipped):
        yield _("To protect what a link leads to, run “timemachine protect FOLDER” on that place.")
    if status.cloud_only:
        yield " ".join(cloud_only_words(status))


def _at(moment: int) -> str:
    return _("at {time}").format(time=when(moment))


def _second_copy_json(info: CopyInfo) -> Json:
    return {
        "path": str(info.path),
        "refreshed": None if info.refreshed is None else local_time(info.refreshed).isoformat(),
        "up_to_date": info.is_current,
    }


def _place_json(info: CopyInfo) -> Json:
    return {
        "encrypted": info.is_encrypted,
        "all_folders": info.is_shared,
        "connected": info.is_connected,
        "problem": info.problem or None,
    }


def _second_copy_lines(status: Status) -> list[str]:
    none = _("No second copy: the history is only on this computer. Run “timemachine copy --to DIR”.")
    return [_second_copy_line(info) for info in status.second_copies] or [none]


def _second_copy_line(info: CopyInfo) -> str:
    if info.refreshed is None:
        line = _("Second copy in {place}: not complete yet.")
    elif info.is_current:
        line = _("Second copy in {place}: up to date, refreshed {time}.")
    elif info.is_connected:
        line = _("Second copy in {place}: refreshed {time}; newer changes are not in it yet.")
    elif info.place.server:
        line = _(
            "Second copy in {place}: refreshed {time}. The server could not be reached for the newer changes."
        )
    else:
        line = _("Second copy in {place}: refreshed {time}. Connect its drive to add the newer changes.")
    place = info.place.name if info.is_encrypted else printable(str(info.path))
    said = [line.format(place=place, time=when(info.refreshed or 0))]
    said += [_("It is encrypted.")] * info.is_encrypted + [same_drive_warning()] * info.is_on_same_drive
    return " ".join(said)


COMMANDS = (status,)
