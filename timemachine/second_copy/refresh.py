"""Refreshing a second copy: the order of its steps, and noting how it went."""

import math
import threading
import time
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from timemachine.check.check import check
from timemachine.errors import Cancelled, StorageFailed, TimeMachineError, Unavailable
from timemachine.history.history import History
from timemachine.second_copy import schedule, shared
from timemachine.second_copy.config import (
    ConfigDamaged,
    CopyConfig,
    note,
    placed,
    read_copies,
    required_config,
    with_new_mark,
)
from timemachine.second_copy.destination.base import Destination, Manifest
from timemachine.second_copy.locate import connected_copy, place_of
from timemachine.second_copy.mirror import Mirror, leaving, strays
from timemachine.second_copy.repair import CopyRepairer
from timemachine.second_copy.storage.directory import copy_errors
from timemachine.second_copy.suitable import inside_folder
from timemachine.store import lock_files
from timemachine.store.soundness import Soundness
from timemachine.store.store import Store
from timemachine.system.display import printable
from timemachine.system.language import _
from timemachine.system.locks import is_locked
from timemachine.system.log import record_failure
from timemachine.system.progress import Progress

_TURN_SECONDS = 300  # after which a long upload lets other places and folders have theirs
_uploads = threading.Semaphore(2)  # each holds a pack in memory


class Refreshed(Struct, frozen=True):
    """The result of a refresh."""

    path: Path | str  # the copy's directory, or its address
    time: int
    copied_bytes: int
    remarks: list[str]


class _TurnIsOver(Cancelled):
    """The refresh ends here, and the next carries on."""


def refresh(
    history: History, progress: Progress, *, verify: bool = False, copy_id: str | None = None
) -> Refreshed:
    """Refresh one copy now, by default the first. With `verify`, all of it is read back too."""
    config = required_config(history, copy_id)
    return _Refresh(history, progress, is_asked_for=True, reads_all=verify).run(config.id)


def refresh_if_due(history: History, progress: Progress) -> None:
    """Refresh each copy that is due. One place's trouble is noted for the status, and never stops another."""
    with suppress(ConfigDamaged):  # the status tells of it
        shared.join(history)
    away = []
    for config in sorted(read_copies(history.path).active, key=lambda each: each.server is not None):
        is_busy = is_locked(history.path / lock_files.REFRESH.format(id=config.id))
        if is_busy or not schedule.is_due(history, config):
            continue
        if config.server and not _uploads.acquire(blocking=False):
            continue
        try:
            _Refresh(history, progress, is_asked_for=False, reads_all=False).run(config.id)
        except _TurnIsOver:  # it stays due
            continue
        except Unavailable as error:
            away.append(error)
        except Cancelled:
            raise
        except TimeMachineError as error:
            record_failure(f"The second copy in {config.name} was not refreshed", error)
        finally:
            if config.server:
                _uploads.release()
    if away:
        raise away[0]


class _Refresh:
    """One refresh of one copy."""

    def __init__(self, history: History, progress: Progress, *, is_asked_for: bool, reads_all: bool) -> None:
        self._history, self._progress = history, progress
        self._is_asked_for, self._reads_all = is_asked_for, reads_all
        self._started = time.monotonic()

    def run(self, copy_id: str) -> Refreshed:
        history = self._history
        with lock_files.holding(history.path, lock_files.REFRESH.format(id=copy_id), self._progress):
            config = required_config(history, copy_id)
            try:
                copy = connected_copy(config, self._progress)
                with copy_errors(copy.path):
                    return self._mirror(config, copy)
            except Cancelled:
                raise
            except TimeMachineError as error:
                self._note_failure(copy_id, error)
                raise

    def _mirror(self, config: CopyConfig, copy: Destination) -> Refreshed:
        history, folder = self._history, self._history.registered_folder()
        if isinstance(copy.path, Path) and copy.path.is_relative_to(folder):  # the folder has moved around it
            raise inside_folder(copy.path, folder)
        # Noted before the manifest has it, so that a crash never makes our own refresh look like another's.
        marks = with_new_mark(config.marks, copy)
        note(
            history.path,
            config.id,
            marks=marks,
            was_connected=True,
            **placed(place_of(config, copy), copy.path),
        )
        remarks = self._repair_if_needed(copy)
        copy.prepare()
        is_verifying = self._is_verifying(config)
        reread = self._to_read_again(config, copy) if is_verifying else ()
        checkpoints = schedule.checkpoints_checksum(history)
        mirror = Mirror(history.store, copy, self._progress, reread, lambda: self._pause(config))
        target, now = mirror.add_packs(), history.clock()
        shown = printable(str(folder))
        copy.write_manifest(
            Manifest(config.id, marks[-1], history.id, history.folder_name(), shown, now, mirror.verified)
        )
        mirror.remove_retired(target)
        found = copy.findings(mirror.mended)
        if found and config.key_id:
            found = [" ".join([*found, _("It is whole again now. If this comes back, check that storage.")])]
        untold = found[0] if found and config.key_id else config.mended
        note(
            history.path,
            config.id,
            number=copy.number,
            refreshed=now,
            tried=now,
            verified=now if is_verifying else config.verified,
            revision=target.revision,
            checkpoints=checkpoints,
            failures=0,
            problem="",
            unreachable="",
            mended="" if self._is_asked_for else untold,
            mended_at=now if found else config.mended_at,
        )
        earlier = [config.mended] if config.mended and config.mended not in found else []
        return Refreshed(copy.path, now, mirror.copied_bytes, remarks + earlier + found)

    def _repair_if_needed(self, copy: Destination) -> list[str]:
        if not _may_hold_what_is_lost(self._history.store, copy):
            return []
        repairer = CopyRepairer(self._history, self._progress)
        report = check(self._history, self._progress, repair=True, source=repairer)
        if repairer.trouble and not report.ok:
            raise StorageFailed(repairer.trouble)
        return report.repaired

    def _is_verifying(self, config: CopyConfig) -> bool:
        is_cheap = self._is_asked_for and schedule.is_quick_to_verify(self._history, config)
        return self._reads_all or is_cheap or schedule.is_verifying_due(self._history, config)

    def _to_read_again(self, config: CopyConfig, copy: Destination) -> Collection[str]:
        if not copy.manifest:
            return ()
        return copy.manifest.packs if self._reads_all else schedule.packs_to_verify(config, copy.manifest)

    def _pause(self, config: CopyConfig) -> None:
        turn = _TURN_SECONDS if config.server and not self._is_asked_for else math.inf
        is_stopped = all(each.id != config.id for each in read_copies(self._history.path).active)
        if is_stopped or time.monotonic() - self._started > turn:
            raise _TurnIsOver(_("Copying was stopped. What the copy already holds is safe."))

    def _note_failure(self, copy_id: str, error: TimeMachineError) -> None:
        history, now = self._history, self._history.clock()
        try:
            config = required_config(history, copy_id)
            is_away = isinstance(error, Unavailable)
            # A drive that is pulled out part-way is no more of a problem than one that was never there.
            if not config.server and (is_away or not config.path.parent.is_dir()):
                note(history.path, copy_id, was_connected=False, problem="")
                return
            note(
                history.path,
                copy_id,
                was_connected=not is_away,
                tried=now,
                failures=config.failures + 1,
                failing_since=config.failing_since if config.failures else now,
                problem=config.problem if is_away else str(error),
                unreachable=str(error) if is_away else "",
            )
        except (OSError, TimeMachineError) as failure:  # must not hide the one that was to be noted
            record_failure(f"A failure of the second copy of {history.path} could not be noted", failure)


def _may_hold_what_is_lost(store: Store, copy: Destination) -> bool:
    """Whether the history should be repaired first: a pack that is leaving the copy may hold what it has lost."""
    if any(copy.soundness(name) is Soundness.WHOLE for name in strays(store, copy)):
        return True
    damage = store.damage
    is_in_doubt = damage.has_losses() or damage.needs_repair() or damage.last_checked() is None
    return is_in_doubt and bool(leaving(store, copy))
