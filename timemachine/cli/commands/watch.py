"""The commands that watch folders with no window, pause that, start it at login, and answer an alarm."""

import signal
import threading
import time

import click

from timemachine.cli.context import Context, command
from timemachine.cli.output.lines import iso_time, paused_line, short_id, when
from timemachine.errors import TimeMachineError
from timemachine.history import alarms
from timemachine.model import Saved
from timemachine.service.protected_folder import ProtectedFolder
from timemachine.service.status.alert_memory import Announcer, alert_key
from timemachine.service.status.alerts import AlertKind
from timemachine.service.status.monitor import StatusMonitor
from timemachine.service.watching import pause
from timemachine.system import places
from timemachine.system.desktop import autostart
from timemachine.system.language import _
from timemachine.system.locks import is_locked

_POLL_SECONDS = 3
_FOLDERS_A_POLL = 5


@command("watch")
def watch(context: Context) -> None:
    """Protect all folders with no window, until interrupted."""
    from timemachine.service.watching.supervisor import WatchSupervisor

    failures: dict[str, str] = {}

    def report(folder: ProtectedFolder, news: Saved | TimeMachineError) -> None:
        if isinstance(news, TimeMachineError):
            if failures.get(folder.id) != str(news):
                context.remark(f"{folder.name}: {news}")
            failures[folder.id] = str(news)
            return
        failures.pop(folder.id, None)
        if news.created:
            saved = _("{time}  {folder}: saved {id}")
            snapshot = news.snapshot
            context.remark(saved.format(time=when(snapshot.time), folder=folder.name, id=short_id(snapshot)))

    stopped = threading.Event()
    for stop_signal in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop_signal, lambda *ignored: stopped.set())
    if not context.library.folders():
        context.remark(
            _("No folder is protected yet. Run “timemachine protect FOLDER”; it is picked up at once.")
        )
    if is_locked(places.watch_lock()):
        context.remark(
            _("Another Folder Time Machine is already watching. This one takes over when that one stops.")
        )
    else:
        context.remark(_("Watching. Press Ctrl+C to stop."))
    supervisor = WatchSupervisor(context.library, report=report)
    alert_printer = AlertPrinter(context)
    supervisor.start()
    try:
        while not stopped.wait(1):
            if supervisor.failure and failures.get("") != supervisor.failure:
                context.remark(supervisor.failure)
            failures[""] = supervisor.failure or ""
            alert_printer.print_new()
    finally:
        supervisor.stop()
    context.answer(lambda: {"stopped": True}, list)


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
    context.answer(lambda: {"paused_until": iso_time(end)}, lambda: [paused_line(end)])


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
    count = alarms.answer(context.folder().history)
    message = (
        _("Noted. The snapshot from just before is still kept.")
        if count
        else _("There is no alarm to answer.")
    )
    context.answer(lambda: {"answered": count}, lambda: [message])


class AlertPrinter:
    """Polls the status of every folder for `watch`, and prints each new alert once."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._announcer = Announcer(None)
        self._monitor = StatusMonitor()
        self._next_poll = 0.0

    def print_new(self) -> None:
        if time.monotonic() < self._next_poll:
            return
        try:
            folders = self._context.library.folders()
        except TimeMachineError:  # the watchers meet the same error, and `watch` prints theirs
            return
        self._monitor.poll(folders, turns=_FOLDERS_A_POLL)
        lines = {
            alert_key(folder.id, alert): f"{folder.name}: {alert.message}"
            for folder, status in self._monitor.latest()
            for alert in (status.alerts if status else ())
            if alert.kind is not AlertKind.SAVE_FAILED  # printed as it happens
        }
        for key in sorted(self._announcer.news(set(lines))):
            self._context.remark(lines[key])
        self._next_poll = time.monotonic() + _POLL_SECONDS


COMMANDS = (watch, pause_saving, resume, start_at_login, that_was_me)
