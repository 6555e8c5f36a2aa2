"""How a second copy stands, in values and in words for the user."""

from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from timemachine.errors import TimeMachineError, Unavailable
from timemachine.history.history import History
from timemachine.second_copy import shared
from timemachine.second_copy.config import ConfigDamaged, CopyConfig, placed, read_copies
from timemachine.second_copy.place import CopyPlace
from timemachine.second_copy.schedule import DAY
from timemachine.system import files
from timemachine.system.clock import local_time
from timemachine.system.desktop.cloud_sync import sync_service
from timemachine.system.language import _
from timemachine.system.log import record_failure
from timemachine.system.progress import Progress

_OVERDUE_AFTER = 14 * DAY
_TELL_OF_MENDING_FOR = 7 * DAY
# A server that cannot be reached raises an alert after this long, or this many tries: a laptop is often offline.
_UNREACHABLE_FOR, _UNREACHABLE_TRIES = DAY, 10


class CopyInfo(Struct, frozen=True):
    """Where a second copy is, and whether it is reachable and up to date."""

    id: str
    path: Path | str  # its directory, or its server's address
    place: CopyPlace
    refreshed: int | None
    is_connected: bool
    is_current: bool  # it holds everything that the history does
    problem: str = ""  # what the user has to act on
    is_on_same_drive: bool = False
    is_shared: bool = False  # its place is one for all folders

    @property
    def is_encrypted(self) -> bool:
        return bool(self.place.key_id)


def probe_states(history: History) -> list[CopyInfo]:
    """The copies as they are now. This looks for their drives, which may be slow, but asks no server."""
    try:
        return [_probe(history, config) for config in read_copies(history.path).active]
    except ConfigDamaged as error:  # the status tells of it
        record_failure(f"The second copy of {history.path} is not known", error)
        return []


def _probe(history: History, config: CopyConfig) -> CopyInfo:
    from timemachine.second_copy.locate import locate, place_of  # late: the window opens sooner

    if config.server:
        return _info(history, config)
    try:
        copy = locate(config, Progress())
        return _info(
            history, replace(config, was_connected=True, **placed(place_of(config, copy), copy.path))
        )
    except Unavailable:
        return _info(history, replace(config, was_connected=False))
    except TimeMachineError as error:
        return _info(history, replace(config, problem=str(error)))


def last_known_states(history: History) -> tuple[list[CopyInfo], list[str]]:
    """The copies as last seen, and their problems. For the status, which must never wait for a sleeping drive."""
    infos: list[CopyInfo] = []
    try:
        infos = [_info(history, config) for config in read_copies(history.path).active]
        shared.shared_places()
    except ConfigDamaged as error:
        return infos, [str(error)]
    return infos, [info.problem for info in infos if info.problem]


def where_deleted_bytes_remain(history: History) -> list[str]:
    """Sentences that say which copies still hold what is deleted from the history. It asks no drive."""
    try:
        copies = read_copies(history.path)
    except ConfigDamaged:  # the status tells of it
        return [
            _("The second copy keeps it too, and is not being refreshed. Delete that copy to be rid of it.")
        ]
    remains = []
    for config in copies.active:
        message = _("The second copy in {place} keeps it until its next refresh.")
        remains.append(message.format(place=config.place.name))
        if service := config.server.name if config.server else sync_service(config.path):
            remains.append(
                _("After that, {service} may keep it among its deleted files.").format(service=service)
            )
    message = _(
        "The second copy in {place} is no longer refreshed, and may keep it until you delete that copy."
    )
    return remains + [message.format(place=each.location) for each in copies.former]


def _info(history: History, config: CopyConfig) -> CopyInfo:
    is_current = config.refreshed is not None and config.revision == history.revision()
    return CopyInfo(
        config.id,
        config.server.address if config.server else config.path,
        config.place,
        config.refreshed,
        config.was_connected,
        is_current,
        _problem(config, history.clock(), is_current),
        is_on_same_drive(history, config),
        bool(config.shared_id),
    )


def _problem(config: CopyConfig, now: int, is_current: bool) -> str:
    is_overdue = config.refreshed is None or now - config.refreshed > _OVERDUE_AFTER
    if not config.server and is_overdue and not (is_current or config.was_connected):
        if config.refreshed is None:
            problem = _(
                "The second copy in {place} is not complete yet. Connect its drive, and it carries on."
            )
        else:
            problem = _(
                "The second copy in {place} has no changes since {date}. Connect its drive to refresh it."
            )
        return problem.format(place=config.name, date=f"{local_time(config.refreshed or 0):%Y-%m-%d}")
    if config.problem:
        return config.problem
    is_lasting = now - config.failing_since > _UNREACHABLE_FOR or config.failures >= _UNREACHABLE_TRIES
    if config.unreachable and (is_lasting or config.refreshed is None):
        return config.unreachable
    return config.mended if now - config.mended_at < _TELL_OF_MENDING_FOR else ""


def is_on_same_drive(history: History, config: CopyConfig) -> bool:
    """Whether the copy would be lost with the folder's or the history's drive. It does not ask the copy's drive."""
    if config.server:
        return False
    is_same = config.volume in (history.place().volume, files.volume_id(history.path))
    return is_same and not sync_service(config.path)


def same_drive_warning() -> str:
    return _(
        "It is on the same drive as the folder or its history, so it will not survive the loss of "
        "that drive. Another drive is safer."
    )
