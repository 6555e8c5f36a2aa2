"""The Windows calls that Python does not offer. Each raises OSError when it fails."""

import ctypes
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

assert sys.platform == "win32"

from ctypes.wintypes import BOOL, DWORD, HANDLE, LPCWSTR, LPDWORD, LPVOID

READ, WRITE, READ_ATTRIBUTES = 0x80000000, 0x40000000, 0x80
SHARE_EVERYTHING = 0x1 | 0x2 | 0x4
FOLDERS_TOO, NOT_THROUGH_LINKS = 0x02000000, 0x00200000
_OPEN_EXISTING = 3
_NO_HANDLE = HANDLE(-1).value
_DACL = 4
_LOCKED = 33
_SET_SPARSE = 0x900C4
_LARGEST_SECURITY_DESCRIPTOR = 128 * 1024
_TICKS_BEFORE_1970 = 116_444_736_000_000_000

_kernel = ctypes.WinDLL("kernel32", use_last_error=True)
_security = ctypes.WinDLL("advapi32", use_last_error=True)


def _declared(function: Any, *arguments: type, returns: type = BOOL) -> Callable[..., int]:
    function.argtypes, function.restype = arguments, returns

    def call(*values: object) -> int:
        result: int = function(*values)
        if not result or result == _NO_HANDLE:
            raise ctypes.WinError(ctypes.get_last_error())
        return result

    return call


# Python 3.11's own `_winapi.CreateFile` takes a name in the ANSI code page, so it cannot open most names.
_create_file = _declared(
    _kernel.CreateFileW, LPCWSTR, DWORD, DWORD, LPVOID, DWORD, DWORD, HANDLE, returns=HANDLE
)
_information = _declared(_kernel.GetFileInformationByHandleEx, HANDLE, ctypes.c_int, LPVOID, DWORD)
_get_security = _declared(_security.GetFileSecurityW, LPCWSTR, DWORD, LPVOID, DWORD, LPDWORD)
_set_security = _declared(_security.SetFileSecurityW, LPCWSTR, DWORD, LPVOID)
_lock = _declared(_kernel.LockFile, HANDLE, DWORD, DWORD, DWORD, DWORD)
_unlock = _declared(_kernel.UnlockFile, HANDLE, DWORD, DWORD, DWORD, DWORD)
_control = _declared(_kernel.DeviceIoControl, HANDLE, DWORD, LPVOID, DWORD, LPVOID, DWORD, LPDWORD, LPVOID)
close = _declared(_kernel.CloseHandle, HANDLE)
flush = _declared(_kernel.FlushFileBuffers, HANDLE)
set_attributes = _declared(_kernel.SetFileAttributesW, LPCWSTR, DWORD)


def open_handle(path: str | Path, access: int, sharing: int = SHARE_EVERYTHING, flags: int = 0) -> int:
    return _create_file(os.fspath(path), access, sharing, None, _OPEN_EXISTING, flags, None)


@contextmanager
def opened(path: str | Path, access: int, sharing: int = SHARE_EVERYTHING, flags: int = 0) -> Iterator[int]:
    handle = open_handle(path, access, sharing, flags)
    try:
        yield handle
    finally:
        close(handle)


def try_lock(handle: int) -> bool:
    """Locks a file, or returns False if it is taken. `msvcrt.locking` cannot tell that from other refusals."""
    try:
        _lock(handle, 0, 0, 1, 0)
    except OSError as error:
        if error.winerror == _LOCKED:
            return False
        raise
    return True


def unlock(handle: int) -> None:
    _unlock(handle, 0, 0, 1, 0)


def change_time(handle: int) -> int:
    """When the file last changed in any way, in nanoseconds since 1970, or 0 where the disk keeps no such time."""
    basic_info = (ctypes.c_int64 * 5)()  # created, read, written, changed, attributes
    _information(handle, 0, basic_info, ctypes.sizeof(basic_info))
    ticks: int = basic_info[3]
    return min((ticks - _TICKS_BEFORE_1970) * 100, 2**63 - 1) if ticks > _TICKS_BEFORE_1970 else 0


def set_sparse(handle: int) -> None:
    _control(handle, _SET_SPARSE, None, 0, None, 0, ctypes.byref(DWORD()), None)


def copy_access_list(source: str, destination: str) -> None:
    descriptor = ctypes.create_string_buffer(_LARGEST_SECURITY_DESCRIPTOR)
    _get_security(source, _DACL, descriptor, len(descriptor), ctypes.byref(DWORD()))
    _set_security(destination, _DACL, descriptor)
