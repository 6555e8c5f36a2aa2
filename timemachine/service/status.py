"""How a folder is doing. The window and the command line show this same value."""

from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path

from timemachine.errors import Damaged, TimeMachineError
from timemachine.history import presence, saving
from timemachine.history.differences import list_skips
from timemachine.model import Availability, Branch, Skip, Snapshot
from timemachine.service.folder import ProtectedFolder
from timemachine.store.condition import Condition
from timemachine.system import places
from timemachine.system.language import _
from timemachine.system.locks import is_locked


class Health(StrEnum):
    PROTECTED = "protected"
    ATTENTION = "attention"
    UNAVAILABLE = "unavailable"
    NOT_WATCHING = "not-watching"


class AlertKind(StrEnum):
    UNAVAILABLE = "unavailable"
    INTERRUPTED_RESTORE = "interrupted-restore"
    SAVE_FAILED = "save-failed"
    HISTORY_UNREADABLE = "history-unreadable"
    DAMAGED = "damaged"


@dataclass(frozen=True)
class Alert:
    kind: AlertKind
    message: str


@dataclass(frozen=True)
class Status:
    watching: bool
    availability: Availability = Availability.PRESENT
    branch: Branch | None = None
    last_snapshot: Snapshot | None = None
    skipped: tuple[Skip, ...] = ()
    alerts: tuple[Alert, ...] = ()
    stored_bytes: int = 0
    revision: int = 0

    @property
    def not_protected(self) -> list[Skip]:
        return [skip for skip in self.skipped if skip.reason.needs_attention]

    @property
    def health(self) -> Health:
        if self.availability is not Availability.PRESENT:
            return Health.UNAVAILABLE
        if self.alerts or self.not_protected:
            return Health.ATTENTION
        return Health.PROTECTED if self.watching else Health.NOT_WATCHING


def watch_lock_path() -> Path:
    return places.data_folder() / "watch.lock"


def status_of(folder: ProtectedFolder) -> Status:
    status = Status(watching=False)
    try:
        status = Status(watching=is_locked(watch_lock_path()))
        return _with_details(folder, status)
    except Damaged:
        return replace(status, alerts=(_needs_repair(),))
    except (TimeMachineError, OSError) as error:
        return replace(status, alerts=(Alert(AlertKind.HISTORY_UNREADABLE, str(error)),))


def _with_details(folder: ProtectedFolder, status: Status) -> Status:
    history = folder.history
    revision = history.store.revision()
    availability = presence.availability(history)
    alerts = []
    if availability is not Availability.PRESENT:
        alerts.append(Alert(AlertKind.UNAVAILABLE, presence.explain(availability, folder.path)))
    if history.interrupted():
        message = _(
            "A restore was interrupted, and nothing was lost. Run it again to finish, or undo to go back."
        )
        alerts.append(Alert(AlertKind.INTERRUPTED_RESTORE, message))
    if failure := folder.last_failure.get():
        alerts.append(Alert(AlertKind.SAVE_FAILED, failure))
    tip = history.tip()
    latest = saving.last_look(history) or tip
    try:
        skipped = tuple(list_skips(history.store.trees.load, latest.root)) if latest else ()
    except Damaged:
        skipped = ()
        alerts.append(_needs_repair())
    else:
        alerts += _damage_alerts(history.store.condition)
    return replace(
        status,
        availability=availability,
        branch=history.current_branch(),
        last_snapshot=tip,
        skipped=skipped,
        alerts=tuple(alerts),
        stored_bytes=history.store.stored_bytes(),
        revision=revision,
    )


def _damage_alerts(condition: Condition) -> list[Alert]:
    if condition.has_losses():
        message = _(
            "Some earlier versions are damaged and cannot be restored; the rest of the history is safe. "
            "Check the history to see which."
        )
        return [Alert(AlertKind.DAMAGED, message)]
    return [_needs_repair()] if condition.needs_repair() else []


def _needs_repair() -> Alert:
    message = _(
        "Part of the history is damaged; the folder itself is not affected. Check and repair the history."
    )
    return Alert(AlertKind.DAMAGED, message)
