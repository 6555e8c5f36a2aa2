"""Hearing that the user wants to remove a drive, while there is still time to let go of it.

Only Windows asks first, and only there does watching a folder keep its drive busy.
"""

import sys
from collections.abc import Callable, Collection
from typing import Protocol

from timemachine.system.log import record_failure


class Notification(Protocol):
    """A request to the system to be told of one drive's removal."""

    is_spent: bool

    def close(self) -> None: ...


class RemovalRequests:
    """Listens for the removal of some drives. One thread calls its methods."""

    def __init__(self, let_go: Callable[[str], None]) -> None:
        """`let_go` gets the drive, on a thread of the system's. The removal goes ahead when it returns."""
        self._let_go = let_go
        self._drives: dict[str, Notification | None] = {}

    def listen_to(self, drives: Collection[str]) -> None:
        """Listen to these and no others. A drive is an anchor, such as "E:\\"."""
        for drive, notification in list(self._drives.items()):
            if drive not in drives or (notification and notification.is_spent):
                del self._drives[drive]
                if notification:
                    notification.close()
        for drive in set(drives) - self._drives.keys():
            try:
                self._drives[drive] = notify_of_removal(drive, self._let_go)
            except FileNotFoundError:  # it is not plugged in; we try again
                continue
            except OSError as error:  # then only a pause lets go of it
                record_failure(f"The removal of {drive} will not be heard of", error)
                self._drives[drive] = None


def notify_of_removal(drive: str, let_go: Callable[[str], None]) -> Notification | None:
    """None where the system will not tell."""
    if sys.platform == "win32":
        from timemachine.system.files import windows_removal

        return (
            windows_removal.DriveNotification(drive, let_go) if windows_removal.is_removable(drive) else None
        )
    return None
