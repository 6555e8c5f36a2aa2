"""Checking and repairing a folder's history, on request and now and then by itself."""

import time
from contextlib import ExitStack

from msgspec.structs import replace

from timemachine.check import check as checking
from timemachine.check.check import CheckReport
from timemachine.check.losses import Problem
from timemachine.errors import Damaged, StorageFailed
from timemachine.service.protected_folder import ProtectedFolder
from timemachine.service.second_copy_repair import CopyRepairer
from timemachine.store.records import Place
from timemachine.store.store import Store
from timemachine.system import files
from timemachine.system.language import _
from timemachine.system.log import record_failure
from timemachine.system.progress import Progress

__all__ = ["CheckReport", "Problem", "check", "is_due"]


def check(
    folder: ProtectedFolder, progress: Progress, *, repair: bool, spare: CopyRepairer | None = None
) -> CheckReport:
    """Reads the whole history; saving goes on meanwhile. It never changes the user's folder."""
    listing, remarks = folder.listing, []
    try:
        history = folder.history
    except Damaged as error:
        if not repair:
            return CheckReport([Problem(str(error))], 0)
        Store.create(listing.history).close()
        history, remarks = folder.history, [_("The history can be opened again.")]
    place = Place(files.encode_name(str(listing.folder)), 0, 0, listing.protected)
    spare = spare or CopyRepairer(history, progress)
    with ExitStack() as held:
        try:
            held.enter_context(history.in_upkeep(progress))
        except StorageFailed as error:  # then no clean-up can run either
            record_failure(f"{listing.history} is checked without a lock", error)
        report = checking.check(history, place, progress, repair=repair, spare=spare.mend)
    history.store.condition.note_check(ok=report.ok, repaired=repair)
    return replace(report, repaired=remarks + spare.remarks(ok=report.ok) + report.repaired)


def is_due(folder: ProtectedFolder, every_seconds: float) -> bool:
    try:
        store = folder.history.store
    except Damaged:
        return True
    with store.errors:
        last = store.condition.last_checked()
    return store.condition.needs_repair() or last is None or abs(time.time() - last) > every_seconds
