"""How a folder is doing. The window and the command line show this same value."""

from enum import StrEnum
from functools import lru_cache

from msgspec import Struct
from msgspec.structs import replace

from timemachine.cleanup import early_removal
from timemachine.cleanup.space import space_of
from timemachine.errors import Damaged, TimeMachineError
from timemachine.history import alarms, saving
from timemachine.history.alarms import MassMove
from timemachine.history.availability import availability, explain
from timemachine.history.diff import list_skips
from timemachine.model import Availability, Branch, EarlyRemoval, Skip, SkipReason, Snapshot
from timemachine.second_copy import state
from timemachine.second_copy.state import CopyInfo
from timemachine.service.protected_folder import ProtectedFolder
from timemachine.service.status import liveness
from timemachine.service.status.alerts import (
    Alert,
    AlertKind,
    alarm_alert,
    damage_alerts,
    needs_repair_alert,
    space_alerts,
)
from timemachine.service.status.links import unprotected_links
from timemachine.service.status.unsaved_changes import waiting_changes
from timemachine.service.watching.pause import paused_until
from timemachine.system import places
from timemachine.system.desktop.cloud_sync import sync_service
from timemachine.system.language import _, ngettext
from timemachine.system.locks import is_locked


class Health(StrEnum):
    """A folder's status in one word. Scripts see these values."""

    PROTECTED = "protected"
    ATTENTION = "attention"
    UNAVAILABLE = "unavailable"
    PAUSED = "paused"
    NOT_WATCHING = "not-watching"


class Status(Struct, frozen=True):
    """All that is shown of how one folder is doing."""

    watching: bool
    availability: Availability = Availability.PRESENT
    branch: Branch | None = None
    last_snapshot: Snapshot | None = None
    skipped: tuple[Skip, ...] = ()
    alerts: tuple[Alert, ...] = ()
    stored_bytes: int = 0  # what a second copy takes
    used_bytes: int = 0  # with the index and the rest, as a size limit counts it
    revision: int = 0
    last_checked: int | None = None
    paused_until: int | None = None
    second_copies: tuple[CopyInfo, ...] = ()  # as last seen
    bring_back_from: Snapshot | None = None  # for a folder that is gone or was emptied
    mass_move: MassMove | None = None
    removed_early: EarlyRemoval | None = None
    is_catching_up: bool = False  # with what changed while nothing watched
    is_restoring: bool = False  # or a restore was interrupted
    former_place: str | None = None  # before protection followed it
    waiting: tuple[str, ...] = ()  # changed, and soon to be saved
    synced_by: str | None = None  # only looked for when some files are cloud-only

    @property
    def cloud_only(self) -> list[Skip]:
        return [skip for skip in self.skipped if skip.reason is SkipReason.CLOUD_ONLY]

    @property
    def not_protected(self) -> list[Skip]:
        return [skip for skip in self.skipped if skip.needs_attention]

    @property
    def health(self) -> Health:
        if self.availability is not Availability.PRESENT:
            return Health.UNAVAILABLE
        if self.paused_until and not self.alerts:
            return Health.PAUSED
        if self.alerts or self.not_protected:
            return Health.ATTENTION
        return Health.PROTECTED if self.watching else Health.NOT_WATCHING


def status_of(folder: ProtectedFolder) -> Status:
    status = Status(watching=False)
    try:
        status = Status(watching=is_locked(places.watch_lock()), paused_until=paused_until())
        with folder.briefly_open():
            return _with_details(folder, status)
    except Damaged:
        return replace(status, alerts=(needs_repair_alert(),))
    except (TimeMachineError, OSError) as error:
        return replace(status, alerts=(Alert(AlertKind.HISTORY_UNREADABLE, str(error)),))


def _with_details(folder: ProtectedFolder, status: Status) -> Status:
    history = folder.history
    revision = history.store.revision()
    found = availability(history)
    alerts = []
    if found is not Availability.PRESENT:
        alerts.append(Alert(AlertKind.UNAVAILABLE, explain(found, folder.path)))
    is_restoring = history.head().intent is not None
    if is_restoring and history.interrupted():
        message = _(
            "A restore was interrupted, and nothing was lost. Run it again to finish, or undo to go back."
        )
        alerts.append(Alert(AlertKind.INTERRUPTED_RESTORE, message))
    stall = liveness.why_not_saving(folder) if status.watching else None
    if stall == folder.stall.CATCHING_UP:
        status = replace(status, watching=False, is_catching_up=True)
    elif stall:
        alerts.append(Alert(AlertKind.NOT_SAVING, stall))
    if failure := folder.last_failure.get():
        alerts.append(Alert(AlertKind.SAVE_FAILED, failure))
    if missed := folder.missed_run.get():
        alerts.append(Alert(AlertKind.UNPROTECTED_RUN, missed))
    space = space_of(history)
    alerts += space_alerts(space)
    tip = history.tip()
    alarm_alerts = [alarm_alert(alarm) for alarm in alarms.unanswered(history)]
    alerts += alarm_alerts
    is_emptied = alarm_alerts and tip and not tip.root.files and found is Availability.PRESENT
    is_gone = is_emptied or found is Availability.MISSING
    latest = saving.last_scan(history) or tip
    try:
        peek = history.store.trees.peek
        skipped = (*list_skips(peek, latest.root), *unprotected_links(folder, latest.root)) if latest else ()
        waiting = waiting_changes(folder, latest.root) if latest and status.watching else ()
    except Damaged:
        skipped = waiting = ()
        alerts.append(needs_repair_alert())
    else:
        alerts += damage_alerts(history)
    copies, copy_problems = state.last_known_states(history)
    if copy_problems:
        alerts.append(Alert(AlertKind.SECOND_COPY, " ".join(copy_problems)))
    return replace(
        status,
        second_copies=tuple(copies),
        availability=found,
        branch=history.current_branch(),
        last_snapshot=tip,
        skipped=skipped,
        alerts=tuple(alerts),
        stored_bytes=history.store.stored_bytes(),
        used_bytes=space.used,
        revision=revision,
        last_checked=latest.time if latest else None,
        bring_back_from=_way_back(folder, tip, revision) if is_gone else None,
        waiting=waiting,
        is_restoring=is_restoring,
        removed_early=early_removal.current(history),
        former_place=folder.former_place.get(),
        mass_move=alarms.recent_move(history),
        synced_by=sync_service(folder.path)
        if any(s.reason is SkipReason.CLOUD_ONLY for s in skipped)
        else None,
    )


def cloud_only_words(status: Status) -> tuple[str, str]:
    """Two sentences: how many files are only in the cloud, and how to keep them on this computer."""
    count = len(status.cloud_only)
    title = ngettext(
        "{n:,} file is only in the cloud, so it is not protected.",
        "{n:,} files are only in the cloud, so they are not protected.",
        count,
    )
    choices = {
        "OneDrive": _("“Always keep on this device”"),
        "iCloud": _("“Keep Downloaded”"),
        "Dropbox": _("“Make available offline”"),
        "Google Drive": _("“Available offline”"),
    }
    choice = choices.get(status.synced_by or "", _("the option that keeps it on this computer"))
    advice = _("In your file manager, right-click the folder and choose {choice}.")
    return title.format(n=count), advice.format(choice=choice)


@lru_cache(maxsize=16)
def _way_back(folder: ProtectedFolder, tip: Snapshot | None, _revision: int) -> Snapshot | None:
    """The snapshot to bring a vanished folder back from. It is cached, since the window asks every second."""
    try:
        last = saving.last_scan(folder.history)
        return alarms.before_deletions(folder.history, last.time if last else None)
    except Damaged:  # reading it has noted the damage, which gets an alert of its own
        return tip
