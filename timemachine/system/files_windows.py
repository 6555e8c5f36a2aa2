"""`files` on Windows."""

import errno
import os
import re
import stat
import sys
import time
from collections.abc import Callable, Collection
from io import FileIO
from pathlib import Path

assert sys.platform == "win32"

import _winapi
import msvcrt

_CLOUD_ONLY = 0x400000 | 0x40000 | 0x1000
_SHARE_EVERYTHING = 0x1 | 0x2 | 0x4
_IN_USE = (32, 33)
_RETRY_SECONDS = (0.02, 0.1, 0.3)
_FORBIDDEN_NAME = re.compile(
    r'[<>:"\\|?*\x00-\x1f]|[. ]$|^(con|prn|aux|nul|com[0-9¹²³]|lpt[0-9¹²³]) *(\.|$)', re.IGNORECASE
)


def decode_name(name: bytes) -> str:
    try:
        return os.fsdecode(name)
    except UnicodeDecodeError:  # stored on another system
        return name.decode("utf-8", "surrogateescape")


def long_path(path: str | Path) -> str:
    text = os.fspath(path)
    if text.startswith("\\\\?\\"):
        return text
    text = os.path.abspath(text)
    return "\\\\?\\UNC" + text[1:] if text.startswith("\\\\") else "\\\\?\\" + text


def is_allowed_name(name: str) -> bool:
    return not _FORBIDDEN_NAME.search(name)


def is_link(status: os.stat_result) -> bool:
    return stat.S_ISLNK(status.st_mode) or status.st_reparse_tag == stat.IO_REPARSE_TAG_MOUNT_POINT


def is_cloud_only(status: os.stat_result) -> bool:
    return bool(status.st_file_attributes & _CLOUD_ONLY)


def is_in_use_error(error: OSError) -> bool:
    return error.winerror in _IN_USE


def is_media_error(error: OSError) -> bool:
    return error.errno == errno.EIO


def permission_bits(status: os.stat_result) -> int:
    if stat.S_ISDIR(status.st_mode):
        return 0o755
    return 0o644 if status.st_mode & stat.S_IWRITE else 0o444


def volume_id(path: str | Path) -> int:
    return os.stat(path).st_dev % 2**32  # newer Pythons put more than the serial number here


def _open(path: str | Path, sharing: int) -> int:
    return _winapi.CreateFile(os.fspath(path), _winapi.GENERIC_READ, sharing, 0, _winapi.OPEN_EXISTING, 0, 0)


def open_shared(path: str | Path) -> FileIO:
    """Python's own `open` would stop the file's owner from saving it while we read."""
    return FileIO(msvcrt.open_osfhandle(_open(path, _SHARE_EVERYTHING), os.O_RDONLY | os.O_NOINHERIT))


def _insist(change: Callable[[], None], path: str | Path) -> None:
    """Get past the read-only attribute, and past a virus scanner's brief hold."""
    read_only = os.path.isfile(path) and not os.lstat(path).st_mode & stat.S_IWRITE
    if read_only:
        os.chmod(path, stat.S_IWRITE)
    for pause in (*_RETRY_SECONDS, None):
        try:
            change()
            return
        except PermissionError:
            if pause is None:
                if read_only:
                    os.chmod(path, stat.S_IREAD)
                raise
            time.sleep(pause)


def replace(source: str | Path, destination: str | Path) -> None:
    _insist(lambda: os.replace(source, destination), destination)


def rename_new(source: str, destination: str) -> None:
    os.rename(source, destination)


def remove(path: str | Path) -> None:
    _insist(lambda: os.unlink(path), path)


def make_link(target: str, path: str) -> None:
    os.symlink(target, path, os.path.isdir(os.path.join(os.path.dirname(path), target)))


def carry_over_attributes(old: str, new: str) -> None:
    """Give a replacement the ACL and attributes of the file that it replaces, where the disk has them."""
    import ctypes

    dacl = 4
    security = ctypes.WinDLL("advapi32")
    needed = ctypes.c_ulong()
    security.GetFileSecurityW(old, dacl, None, 0, ctypes.byref(needed))
    descriptor = ctypes.create_string_buffer(needed.value)
    if needed.value and security.GetFileSecurityW(old, dacl, descriptor, needed, ctypes.byref(needed)):
        security.SetFileSecurityW(new, dacl, descriptor)
    kept = stat.FILE_ATTRIBUTE_HIDDEN | stat.FILE_ATTRIBUTE_SYSTEM | stat.FILE_ATTRIBUTE_NOT_CONTENT_INDEXED
    if attributes := os.lstat(old).st_file_attributes & kept:
        ctypes.WinDLL("kernel32").SetFileAttributesW(new, attributes | stat.FILE_ATTRIBUTE_ARCHIVE)


def open_elsewhere(paths: Collection[str]) -> set[str]:
    found = set()
    for path in paths:
        try:
            _winapi.CloseHandle(_open(path, sharing=0))
        except OSError as error:
            if is_in_use_error(error):
                found.add(path)
    return found
