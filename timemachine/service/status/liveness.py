"""Reading the evidence that `watching.heartbeat` leaves."""

import time

from timemachine.service.protected_folder import ProtectedFolder
from timemachine.system import places
from timemachine.system.language import _

STALE_SECONDS = 45


def is_stale() -> bool:
    """Whether the process that holds the watch lock has given no sign of life lately."""
    return abs(time.time() - places.watch_lock().stat().st_mtime) > STALE_SECONDS


def why_not_saving(folder: ProtectedFolder) -> str | None:
    """Why a folder is not being saved, although some process holds the watch lock."""
    if is_stale():
        return _(
            "The Folder Time Machine that watches this folder is suspended or not responding. "
            "Resume it, or end it and start it again."
        )
    return folder.stall.get()
