"""Commands about the watching itself: pausing it, starting it at login, and answering an alarm."""

import time
from collections.abc import Iterator

import click

from timemachine.cli.context import Context, Json, command
from timemachine.cli.output import lines as shapes
from timemachine.errors import TimeMachineError
from timemachine.model import SkipReason
from timemachine.service import alarms
from timemachine.service.status.alert_memory import Announcer, alert_key
from timemachine.service.status.status import AlertKind, Status, cloud_only_words, status_of
from timemachine.service.watching import pause
from timemachine.system.clock import local_time
from timemachine.system.desktop import autostart
from timemachine.system.display import printable
from timemachine.system.language import _

_LOOK_SECONDS = 3


@command("pause")
@click.option(
    "--minutes",
    type=click.IntRange(1, pause.LONGEST_MINUTES),
    default=pause.USUAL_MINUTES,
    show_default=True,
    help="For how long.",
)
def pause_saving(context: Context, minutes: int) -> None:
    """Stop saving all folders automatically for a while."""
    end = pause.pause(minutes)
    context.answer(lambda: {"paused_until": _iso(end)}, lambda: [_paused(end)])


@command("resume")
def resume(context: Context) -> None:
    """End a pause. What changed meanwhile is saved."""
    pause.resume()
    context.answer(lambda: {"paused_until": None}, lambda: [_("Saving is not paused any more.")])


@command("autostart")
@click.argument("setting", type=click.Choice(["on", "off"]), required=False)
def start_at_login(context: Context, setting: str | None) -> None:
    """Show or set whether protection starts when you log in to the desktop."""
    if setting:
        autostart.set_enabled(setting == "on")
    enabled = autostart.is_enabled()
    message = (
        _("Folder Time Machine starts when you log in.")
        if enabled
        else _("Folder Time Machine does not start when you log in. “timemachine autostart on” makes it.")
    )
    context.answer(lambda: {"autostart": enabled}, lambda: [message])


@command("that-was-me")
def that_was_me(context: Context) -> None:
    """Answer the folder's alarms about many deleted or rewritten files."""
    count = alarms.answer(context.folder())
    message = (
        _("Noted. The snapshot from just before is still kept.")
        if count
        else _("There is no alarm to answer.")
    )
    context.answer(lambda: {"answered": count}, lambda: [message])


class AlertPrinter:
    """Has `watch` print each new alert once."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._announcer = Announcer(None)
        self._next_look = 0.0

    def tell(self) -> None:
        if time.monotonic() < self._next_look:
            return
        try:
            folders = self._context.library.folders()
        except TimeMachineError:  # the watchers meet the same error, and `watch` prints theirs
            return
        lines = {
            alert_key(folder.id, alert): f"{folder.name}: {alert.message}"
            for folder in folders
            for alert in status_of(folder).alerts
            if alert.kind is not AlertKind.SAVE_FAILED  # printed as it happens
        }
        for key in sorted(self._announcer.news(set(lines))):
            self._context.remark(lines[key])
        self._next_look = time.monotonic() + _LOOK_SECONDS


def status_json(status: Status) -> Json:
    """This part of `status`."""
    move = status.mass_move
    return {
        "last_checked": _iso(status.last_checked),
        "paused_until": _iso(status.paused_until),
        "waiting": list(status.waiting),
        "cloud_only": len(status.cloud_only),
        "notices": [{"kind": "mass-move", "message": alarms.what_moved(move, _at(move.time))}]
        if move
        else [],
    }


def status_lines(status: Status) -> Iterator[str]:
    if status.last_checked:
        yield _("Last checked {time}.").format(time=shapes.when(status.last_checked))
    if status.waiting:
        yield _("Waiting to be saved: {paths}.").format(paths=printable(", ".join(status.waiting)))
    if status.paused_until:
        yield _paused(status.paused_until)
    for alert in status.alerts:
        yield alert.message
        if alert.alarm:
            yield _(
                "“timemachine diff {id}” shows the changes, and “timemachine restore {id}” goes back. "
                "If you meant them, run “timemachine that-was-me”."
            ).format(id=shapes.short_id(alert.alarm))
    if status.bring_back_from:
        yield _(
            "“timemachine relocate NEW” says where the folder is now, and “timemachine restore {id}” brings it back."
        ).format(id=shapes.short_id(status.bring_back_from))
    if status.mass_move:
        yield alarms.what_moved(status.mass_move, _at(status.mass_move.time))
    if any(skip.reason is SkipReason.TOO_LARGE for skip in status.skipped):
        yield _("To save a large file anyway, add it to the list in “timemachine config include”.")
    if status.cloud_only:
        yield " ".join(cloud_only_words(status))


def _paused(end: int) -> str:
    return _("Saving is paused until {time}. “timemachine resume” ends the pause.").format(
        time=shapes.when(end)
    )


def _at(moment: int) -> str:
    return _("at {time}").format(time=shapes.when(moment))


def _iso(moment: int | None) -> str | None:
    return None if moment is None else local_time(moment).isoformat()


COMMANDS = (pause_saving, resume, start_at_login, that_was_me)
