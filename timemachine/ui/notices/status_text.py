"""The status lines of a folder and of its second copy, for the sidebar, the tray and the timeline."""

from collections.abc import Sequence

from timemachine.model import Availability
from timemachine.second_copy.state import CopyInfo, same_drive_warning
from timemachine.service.status.alerts import AlertKind
from timemachine.service.status.status import Health
from timemachine.system.language import _, ngettext
from timemachine.ui import times
from timemachine.ui.session import FolderState


def copy_age(copies: Sequence[CopyInfo]) -> str:
    """How well the folder would survive its computer: the age of the newest copy that is elsewhere."""
    if not copies:
        return _("No second copy")
    if not (complete := [each for each in copies if each.refreshed is not None]):
        return _("Second copy not complete")
    if not (elsewhere := [each.refreshed or 0 for each in complete if not each.is_on_same_drive]):
        return _("Second copy on the same drive")
    return _("Second copy from {time}").format(time=times.when_in_sentence(max(elsewhere)))


def copy_state_text(info: CopyInfo) -> str:
    """Whether a second copy is up to date, and what it waits for."""
    if info.refreshed is None:
        said = [_("It is not complete yet.")]
    else:
        said = [_("Up to date.") if info.is_current else _("Newer changes are not in it yet.")]
    if server := info.place.server:
        if not info.is_connected:
            said.append(_("The server could not be reached; it is tried again by itself."))
        elif info.refreshed is not None and not (info.is_current or info.problem):
            message = ngettext(
                "Changes are sent every {n:,} minute.",
                "Changes are sent every {n:,} minutes.",
                server.minutes,
            )
            said.append(message.format(n=server.minutes))
    elif not info.is_connected:
        said.append(
            _("Its drive is not connected.")
            if info.is_current
            else _("Connect its drive, and it carries on.")
        )
    if info.refreshed is not None:
        said.append(_("Refreshed {time}.").format(time=times.when_in_sentence(info.refreshed)))
    return " ".join(said + [same_drive_warning()] * info.is_on_same_drive)


def status_line(state: FolderState) -> str:
    """The most important thing to say about a folder, in a few words."""
    status = state.status
    if status.health is Health.UNAVAILABLE:
        lines = {
            Availability.DISCONNECTED: _("Drive not connected"),
            Availability.UNREADABLE: _("Cannot be opened"),
        }
        return lines.get(status.availability, _("Folder not found"))
    if status.alerts:
        alerts = {
            AlertKind.INTERRUPTED_RESTORE: _("Restore interrupted"),
            AlertKind.NOT_ANSWERING: _("Not answering"),
            AlertKind.NOT_SAVING: _("Not saving"),
            AlertKind.SAVE_FAILED: _("Saving failed"),
            AlertKind.MASS_CHANGE: _("Many files changed"),
        }
        if status.bring_back_from:
            return _("Folder was emptied")
        named = (alerts[alert.kind] for alert in status.alerts if alert.kind in alerts)
        return next(named, _("Needs attention"))
    if status.paused_until:
        return _("Paused until {time}").format(time=times.clock_time(status.paused_until))
    if count := len(status.not_protected):
        return ngettext("{n:,} file not protected", "{n:,} files not protected", count).format(n=count)
    if status.is_catching_up:
        return _("Saving…")
    if status.health is Health.NOT_WATCHING:
        return _("Not being watched")
    if state.saving or not status.last_snapshot:
        return _("Saving…")
    if count := len(status.waiting):
        return ngettext("{n:,} change waiting", "{n:,} changes waiting", count).format(n=count)
    return times.saved_ago(status.last_snapshot.time)


def headline(state: FolderState) -> str:
    """The status line under the folder's name, which says “Everything is saved” only when that is so."""
    status = state.status
    is_busy = state.saving or status.is_catching_up or status.waiting or not status.last_snapshot
    return (
        _("Everything is saved") if status.health is Health.PROTECTED and not is_busy else status_line(state)
    )


def checked_line(state: FolderState) -> str:
    """The times from `last_times` and the age of the second copy, on one line."""
    copy = [copy_age(state.status.second_copies)] if state.status.last_snapshot else []
    return " · ".join(last_times(state) + copy)


def last_times(state: FolderState) -> list[str]:
    """When the folder was last checked, and when it was last saved unless the status line says so."""
    status, said = state.status, []
    if status.last_snapshot and (saved := times.saved_ago(status.last_snapshot.time)) != status_line(state):
        said.append(saved)
    if status.last_checked:
        said.append(_("Checked {time}").format(time=times.when_in_sentence(status.last_checked)))
    return said
