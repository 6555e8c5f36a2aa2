"""How a second copy stands, in values and in words for the user."""

from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from timemachine.errors import TimeMachineError, Unavailable
from timemachine.history.history import History
from timemachine.second_copy.config import (
    ConfigDamaged,
    CopyConfig,
    active_config,
    locate,
    located_at,
    read_config,
)
from timemachine.second_copy.destination import (
    chosen_place,
)
from timemachine.system import files
from timemachine.system.clock import SECOND, local_time
from timemachine.system.desktop.cloud_sync import sync_service
from timemachine.system.display import printable
from timemachine.system.language import _
from timemachine.system.log import record_failure

_OVERDUE_AFTER = 14 * 24 * 3600 * SECOND


class CopyInfo(Struct, frozen=True):
    """Where a second copy is, and whether it is reachable and up to date."""

    path: Path
    refreshed: int | None
    is_connected: bool
    is_current: bool  # it holds everything that the history does
    problem: str = ""  # what the user has to act on
    is_on_same_drive: bool = False

    @property
    def place(self) -> Path:
        return chosen_place(self.path)


def probe_state(history: History) -> CopyInfo | None:
    """The copy as it is now. This looks for its drive, which may be slow."""
    try:
        config = active_config(history.path)
    except ConfigDamaged as error:  # the status tells of it
        record_failure(f"The second copy of {history.path} is not known", error)
        return None
    if config is None:
        return None
    try:
        return _info(history, replace(located_at(config, locate(config)), was_connected=True))
    except Unavailable:
        return _info(history, replace(config, was_connected=False))
    except TimeMachineError as error:
        return _info(history, replace(config, problem=str(error)))


def last_known_state(history: History) -> tuple[CopyInfo | None, str]:
    """The copy as last seen, and its problem. For the status, which must never wait for a sleeping drive."""
    try:
        config = active_config(history.path)
    except ConfigDamaged as error:
        return None, str(error)
    info = _info(history, config) if config else None
    return info, info.problem if info else ""


def where_deleted_bytes_remain(history: History) -> list[str]:
    """Sentences that say which copies still hold what is deleted from the history. It asks no drive."""
    try:
        config = read_config(history.path)
    except ConfigDamaged:  # the status tells of it
        return [
            _("The second copy keeps it too, and is not being refreshed. Delete that copy to be rid of it.")
        ]
    if config is None:
        return []
    remains = []
    if not config.stopped:
        message = _("The second copy in {place} keeps it until its next refresh.")
        remains.append(message.format(place=printable(str(chosen_place(config.path)))))
        if service := sync_service(config.path):
            remains.append(
                _("After that, {service} may keep it among its deleted files.").format(service=service)
            )
    message = _(
        "The second copy in {place} is no longer refreshed, and may keep it until you delete that copy."
    )
    earlier = config.known if config.stopped else config.former
    return remains + [message.format(place=printable(str(each.path))) for each in earlier]


def _info(history: History, config: CopyConfig) -> CopyInfo:
    is_current, problem = config.revision == history.revision(), config.problem
    is_overdue = config.refreshed is None or history.clock() - config.refreshed > _OVERDUE_AFTER
    if is_overdue and not (is_current or config.was_connected):
        if config.refreshed is None:
            problem = _(
                "The second copy in {place} is not complete yet. Connect its drive, and it carries on."
            )
        else:
            problem = _(
                "The second copy in {place} has no changes since {date}. Connect its drive to refresh it."
            )
        date = f"{local_time(config.refreshed or 0):%Y-%m-%d}"
        problem = problem.format(place=printable(str(config.path)), date=date)
    return CopyInfo(
        config.path,
        config.refreshed,
        config.was_connected,
        is_current,
        problem,
        is_on_same_drive(history, config),
    )


def is_on_same_drive(history: History, config: CopyConfig) -> bool:
    """Whether the copy would be lost with the folder's or the history's drive. It does not ask the copy's drive."""
    is_same = config.volume in (history.place().volume, files.volume_id(history.path))
    return is_same and not sync_service(config.path)


def same_drive_warning() -> str:
    return _(
        "It is on the same drive as the folder or its history, so it will not survive the loss of "
        "that drive. Another drive is safer."
    )
