"""Windows' own notification that a drive is about to be removed."""

import ctypes
import errno
import os
import sys
import threading
from collections.abc import Callable
from uuid import UUID

assert sys.platform == "win32"

from ctypes.wintypes import DWORD, HANDLE, LPVOID

from timemachine.system import windows_api

_NOT_THERE, _REMOVABLE, _FIXED = 1, 2, 3  # a USB disk counts as fixed
_BY_HANDLE = 1
_QUERY_REMOVE, _REMOVE_PENDING, _REMOVE_COMPLETE, _CUSTOM = 2, 4, 5, 6
_VOLUME_LOCK = UUID("50708874-c9af-11d1-8fef-00a0c9a06d32").bytes_le  # the start of Explorer's "Eject"
_GUID_AT = 8
_Callback = ctypes.WINFUNCTYPE(DWORD, HANDLE, LPVOID, ctypes.c_int, LPVOID, DWORD)
_manager = ctypes.WinDLL("cfgmgr32")


class _Filter(ctypes.Structure):
    """CM_NOTIFY_FILTER."""

    _fields_ = (
        ("size", DWORD),
        ("flags", DWORD),
        ("type", ctypes.c_int),
        ("reserved", DWORD),
        ("target", HANDLE),
        ("rest_of_union", ctypes.c_char * (400 - ctypes.sizeof(HANDLE))),
    )


def is_removable(drive: str) -> bool:
    """Raises FileNotFoundError if it is not there."""
    if drive.startswith("\\\\") or drive[:2].upper() == os.environ.get("SYSTEMDRIVE", "C:").upper():
        return False
    if (kind := ctypes.windll.kernel32.GetDriveTypeW(drive)) == _NOT_THERE:
        raise FileNotFoundError(drive)
    return kind in (_REMOVABLE, _FIXED)


class DriveNotification:
    """Tells once of one drive's removal, and is then spent."""

    def __init__(self, drive: str, let_go: Callable[[str], None]) -> None:
        self.is_spent = False
        self._drive, self._let_go = drive, let_go
        self._closing = threading.Lock()
        self._callback, self._registration = _Callback(self._hear), HANDLE()
        if not hasattr(_manager, "CM_Register_Notification"):
            raise OSError(errno.ENOSYS, os.strerror(errno.ENOSYS))
        self._root = windows_api.open_handle(
            drive, windows_api.READ_ATTRIBUTES, flags=windows_api.FOLDERS_TOO
        )
        wanted = _Filter(ctypes.sizeof(_Filter), 0, _BY_HANDLE, 0, self._root)
        if code := _manager.CM_Register_Notification(
            ctypes.byref(wanted), None, self._callback, ctypes.byref(self._registration)
        ):
            self._close_root()
            raise OSError(errno.EIO, f"CM_Register_Notification gave {code}")

    def close(self) -> None:
        """Waits for a call of `let_go` that is under way, so it must not be called from there."""
        _manager.CM_Unregister_Notification(self._registration)
        self._close_root()

    def _hear(self, _registration: int, _context: int, action: int, event: int, _size: int) -> int:
        is_locking = action == _CUSTOM and ctypes.string_at(event + _GUID_AT, 16) == _VOLUME_LOCK
        if is_locking or action in (_QUERY_REMOVE, _REMOVE_PENDING, _REMOVE_COMPLETE):
            self._close_root()
            self._let_go(self._drive)
            self.is_spent = True
        return 0

    def _close_root(self) -> None:
        with self._closing:
            if self._root:
                windows_api.close(self._root)
            self._root = 0
