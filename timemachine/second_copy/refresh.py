"""Refreshing a second copy: when it is due, the order of its steps, and noting how it went."""

from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from timemachine.check.check import check
from timemachine.errors import Cancelled, StorageFailed, TimeMachineError, Unavailable
from timemachine.history.history import History
from timemachine.second_copy.config import (
    CopyConfig,
    active_config,
    connected_copy,
    inside_folder,
    located_at,
    required_config,
    with_new_mark,
    write_config,
)
from timemachine.second_copy.destination import (
    CopyDirectory,
    Manifest,
    copy_errors,
    is_copy,
)
from timemachine.second_copy.mirror import Mirror, leaving, strays
from timemachine.second_copy.repair import CopyRepairer
from timemachine.store import lock_files
from timemachine.store.soundness import Soundness
from timemachine.store.store import Store
from timemachine.system.clock import SECOND
from timemachine.system.display import printable
from timemachine.system.language import _
from timemachine.system.locks import is_locked
from timemachine.system.log import record_failure
from timemachine.system.progress import Progress

_DAY = 24 * 3600 * SECOND
_VERIFY_EVERY = 30 * _DAY
_READ_IN_A_MOMENT = 200 * 1024 * 1024


class Refreshed(Struct, frozen=True):
    """The result of a refresh."""

    path: Path
    time: int
    copied_bytes: int
    remarks: list[str]


def refresh(history: History, progress: Progress, *, verify: bool = False) -> Refreshed:
    """Refresh the copy now. With `verify`, or if it is small, all of it is read back too."""
    return _refresh(history, progress, verify or history.store.stored_bytes() < _READ_IN_A_MOMENT)


def refresh_if_due(history: History, progress: Progress) -> None:
    """Refresh the copy if it is behind or due to be verified. Otherwise its drive is left asleep."""
    config = active_config(history.path)
    if config is None or is_locked(history.path / lock_files.SECOND_COPY):
        return
    is_level = config.revision == history.revision() and config.was_connected and not config.problem
    if not is_level or _is_verifying_due(history, config):
        _refresh(history, progress, thorough=False)


def _refresh(history: History, progress: Progress, thorough: bool) -> Refreshed:
    with lock_files.holding(history.path, lock_files.SECOND_COPY, progress):
        config = required_config(history)
        try:
            copy = connected_copy(config)
            with copy_errors(copy.path):
                return _mirror(
                    history,
                    located_at(config, copy),
                    copy,
                    progress,
                    thorough or _is_verifying_due(history, config),
                )
        except Cancelled:
            raise
        except TimeMachineError as error:
            # A drive that is pulled out part-way is no more of a problem than one that was never there.
            is_away = isinstance(error, Unavailable) or not is_copy(required_config(history).path)
            _note(history, was_connected=not is_away, problem="" if is_away else str(error))
            raise


def _mirror(
    history: History, config: CopyConfig, copy: CopyDirectory, progress: Progress, thorough: bool
) -> Refreshed:
    folder, remarks = history.registered_folder(), []
    if copy.path.is_relative_to(folder):  # the folder has moved around it
        raise inside_folder(copy.path, folder)
    # Noted before the manifest has it, so that a crash never makes our own refresh look like another's.
    config = replace(config, marks=with_new_mark(config.marks, copy), was_connected=True)
    write_config(history.path, config)
    if _may_hold_what_is_lost(history.store, copy):
        repairer = CopyRepairer(history, progress)
        report = check(history, progress, repair=True, source=repairer)
        if repairer.trouble and not report.ok:
            raise StorageFailed(repairer.trouble)
        remarks += report.repaired
    mirror = Mirror(history.store, copy, progress, thorough=thorough)
    target, now = mirror.add_packs(), history.clock()
    shown = printable(str(folder))
    copy.write_manifest(
        Manifest(config.id, config.marks[-1], history.id, history.folder_name(), shown, now, mirror.verified)
    )
    mirror.remove_retired(target)
    verified = now if thorough else config.verified
    write_config(
        history.path,
        replace(config, refreshed=now, verified=verified, revision=target.revision, problem=""),
    )
    if mirror.mended:
        remarks.append(
            _("Part of the second copy was damaged or missing, and was copied again. Check its drive.")
        )
    return Refreshed(copy.path, now, mirror.copied_bytes, remarks)


def _may_hold_what_is_lost(store: Store, copy: CopyDirectory) -> bool:
    """Whether the history should be repaired first: a pack that is leaving the copy may hold what it has lost."""
    if any(copy.soundness(name) is Soundness.WHOLE for name in strays(store, copy)):
        return True
    damage = store.damage
    is_in_doubt = damage.has_losses() or damage.needs_repair() or damage.last_checked() is None
    return is_in_doubt and bool(leaving(store, copy))


def _note(history: History, *, was_connected: bool, problem: str) -> None:
    try:
        config = required_config(history)
        if (config.was_connected, config.problem) != (was_connected, problem):
            write_config(history.path, replace(config, was_connected=was_connected, problem=problem))
    except TimeMachineError as error:  # must not hide the failure that was to be noted
        record_failure(f"A failure of the second copy of {history.path} could not be noted", error)


def _is_verifying_due(history: History, config: CopyConfig) -> bool:
    return abs(history.clock() - config.verified) > _VERIFY_EVERY
