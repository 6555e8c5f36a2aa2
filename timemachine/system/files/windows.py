"""The file operations of `system.files`, for Windows."""

import errno
import os
import re
import shutil
import stat
import sys
import time
from collections.abc import Callable, Collection, Mapping
from io import FileIO
from operator import attrgetter
from pathlib import Path
from typing import Any

assert sys.platform == "win32"

import _winapi
import msvcrt

from timemachine.system import windows_api
from timemachine.system.files.blocked import raise_if_blocked
from timemachine.system.files.dir_entry import Listed, StatFields

_RECALL_ON_OPEN = (
    0x40000  # only in a listing; anywhere else, this bit says that a file has extended attributes
)
_RECALL_ON_DATA_ACCESS = 0x400000  # on a directory, only some of what it holds is remote
_KEPT_ATTRIBUTES = (
    stat.FILE_ATTRIBUTE_HIDDEN | stat.FILE_ATTRIBUTE_SYSTEM | stat.FILE_ATTRIBUTE_NOT_CONTENT_INDEXED
)
_IN_USE = (32, 33)
_BAD_MEDIA = (23, 1117, 1392)  # checksum, device, corrupt file
_NOT_ON_THIS_DISK = (1, 5, 6, 50, 87)  # no such function, denied, not for folders, unsupported, invalid
_NEEDS_PRIVILEGE = 1314
_LONG = "\\\\?\\"
_RETRY_SECONDS = (0.02, 0.1, 0.3)
_LONG_RETRY_SECONDS = (0.2,) * 75
_FORBIDDEN_NAME = re.compile(
    r'[<>:"\\|?*\x00-\x1f]|[. ]$|^(con|conin\$|conout\$|prn|aux|nul|com[0-9¹²³]|lpt[0-9¹²³]) *(\.|$)',
    re.IGNORECASE,
)

stat_fields_of: Callable[[os.stat_result], StatFields] = attrgetter(
    "st_size", "st_mtime_ns", "st_ctime_ns", "st_ino", "st_file_attributes"
)


def decode_name(name: bytes) -> str:
    try:
        return os.fsdecode(name)
    except UnicodeDecodeError:  # stored on another system
        return name.decode("utf-8", "surrogateescape")


def long_path(path: str | Path) -> str:
    text = os.fspath(path)
    if text.startswith(_LONG):
        return text
    text = os.path.abspath(text)
    return _LONG + "UNC" + text[1:] if text.startswith("\\\\") else _LONG + text


def is_allowed_name(name: str) -> bool:
    return not _FORBIDDEN_NAME.search(name)


def status_of(path: str) -> os.stat_result:
    status = os.lstat(path)
    if not stat.S_ISREG(status.st_mode) or is_cloud_only(status):
        return status
    # Asking only for attributes is never refused as "in use", and stands in no one's way.
    with windows_api.opened(path, windows_api.READ_ATTRIBUTES, flags=windows_api.NOT_THROUGH_LINKS) as handle:
        return _with_change_time(status, handle)


def listed_status(item: Listed) -> os.stat_result:
    status = item.stat(follow_symlinks=False)
    if status.st_file_attributes & _RECALL_ON_OPEN:
        return _amended(status, st_file_attributes=status.st_file_attributes | stat.FILE_ATTRIBUTE_OFFLINE)
    return status


def status_of_listed(item: Listed) -> os.stat_result:
    """The status of a listed name.

    Some cloud-only files say so only in their folder's listing, and `lstat` would open and fetch them.
    """
    listed = listed_status(item)
    return listed if is_cloud_only(listed) else status_of(item.path)


def stat_fields_in(folder: str) -> tuple[dict[str, StatFields], list[str]]:
    """The stat fields of every name, and the names that are real folders and here to be listed."""
    fields, folders = {}, []
    with os.scandir(folder) as listing:
        for item in listing:
            fields[item.name] = stat_fields_of(status := status_of_listed(item))
            if stat.S_ISDIR(status.st_mode) and not (is_link(status) or is_cloud_only(status)):
                folders.append(item.name)
    return fields, folders


def look_up(folder: str, names: Collection[str]) -> Mapping[str, Listed] | None:
    """These names as a listing gives them, or None unless all are there. See `status_of_listed` for why it lists."""
    with os.scandir(folder) as listing:
        found = {item.name: item for item in listing if item.name in names}
    return found if len(found) == len(names) else None


def status_of_open(descriptor: int) -> os.stat_result:
    return _with_change_time(os.fstat(descriptor), msvcrt.get_osfhandle(descriptor))


def _with_change_time(status: os.stat_result, handle: int) -> os.stat_result:
    """The status with the true change time in `st_ctime_ns`.

    Python gives the creation time as `st_ctime` here, which an edit that keeps the size and date leaves alone.
    """
    try:
        changed = windows_api.change_time(handle)
    except OSError as error:
        _unless_not_on_this_disk(error)
        changed = 0
    return _amended(status, st_ctime_ns=changed)


def _amended(status: os.stat_result, **fields: int) -> os.stat_result:
    reduced: Any = status.__reduce__()
    numbered, named = reduced[1]
    make: Any = os.stat_result
    amended: os.stat_result = make(numbered, named | fields)
    return amended


def is_link(status: os.stat_result) -> bool:
    return stat.S_ISLNK(status.st_mode) or status.st_reparse_tag == stat.IO_REPARSE_TAG_MOUNT_POINT


def is_listed_as_file(item: "os.DirEntry[str]") -> bool:
    return item.is_file(follow_symlinks=False) and not is_cloud_only(listed_status(item))


def is_cloud_only(status: os.stat_result) -> bool:
    recalled = 0 if stat.S_ISDIR(status.st_mode) else _RECALL_ON_DATA_ACCESS
    return bool(status.st_file_attributes & (stat.FILE_ATTRIBUTE_OFFLINE | recalled))


def cloud_stubs(names: Collection[str]) -> dict[str, str]:
    return {}


def is_in_use_error(error: OSError) -> bool:
    return error.winerror in _IN_USE


def is_media_error(error: OSError) -> bool:
    return error.errno == errno.EIO or error.winerror in _BAD_MEDIA


def permission_bits(status: os.stat_result) -> int:
    if stat.S_ISDIR(status.st_mode):
        return 0o755
    return 0o644 if status.st_mode & stat.S_IWRITE else 0o444


def volume_id(path: str | Path) -> int:
    return os.stat(path).st_dev % 2**32  # newer Pythons put more than the serial number here


def open_shared(path: str | Path) -> FileIO:
    """Opens a file to read. Unlike Python's own `open`, it lets the file's owner save it meanwhile."""
    handle = windows_api.open_handle(long_path(path), windows_api.READ)
    return FileIO(msvcrt.open_osfhandle(handle, os.O_RDONLY | os.O_NOINHERIT))


def read_start(path: str, size: int) -> tuple[bytes, os.stat_result]:
    with open_shared(path) as file:
        return file.read(size), status_of_open(file.fileno())


def flush_folder(folder: str | Path) -> None:
    """Flushes a directory, where the disk can (NTFS). On the rest, the flush of the next file must do."""
    try:
        with windows_api.opened(
            long_path(folder), windows_api.WRITE, flags=windows_api.FOLDERS_TOO
        ) as handle:
            windows_api.flush(handle)
    except OSError as error:
        if not is_in_use_error(error):
            _unless_not_on_this_disk(error)


def _with_retries(
    change: Callable[[], None], recheck: Callable[[], object], pauses: tuple[float, ...] = _RETRY_SECONDS
) -> None:
    """Outwait a virus scanner's brief hold. The holder may also be the user's program, saving: hence `recheck`."""
    for pause in pauses:
        try:
            change()
            return
        except PermissionError:
            time.sleep(pause)
            recheck()
    change()


def _even_if_read_only(change: Callable[[], None], path: str | Path) -> None:
    try:
        status = os.lstat(path)
        read_only = not is_link(status) and not status.st_mode & stat.S_IWRITE
    except FileNotFoundError:
        read_only = False
    if read_only:
        os.chmod(path, stat.S_IWRITE)
    try:
        change()
    except BaseException:
        if read_only:
            os.chmod(path, stat.S_IREAD)
        raise


def _delete(delete: Callable[[str | Path], None], path: str | Path) -> None:
    try:
        _even_if_read_only(lambda: delete(path), path)
    except FileNotFoundError as error:
        raise_if_blocked(error, path)
        raise


def replace(
    source: str | Path, destination: str | Path, recheck: Callable[[], object] = lambda: None
) -> None:
    """Renames over `destination`, retrying briefly. `recheck` runs before each further attempt, and may raise."""
    if os.path.lexists(destination) and any(map(_is_folder_link, (source, destination))):
        remove(destination, recheck)  # no rename puts such a link over something, or something over it
        rename_new(os.fspath(source), os.fspath(destination))
    else:
        _with_retries(
            lambda: _even_if_read_only(lambda: os.replace(source, destination), destination), recheck
        )


def _is_folder_link(path: str | Path) -> bool:
    status = os.lstat(path)
    return is_link(status) and bool(status.st_file_attributes & stat.FILE_ATTRIBUTE_DIRECTORY)


def rename_new(source: str, destination: str) -> None:
    _with_retries(lambda: os.rename(source, destination), lambda: None)


def rename_folder(source: Path, destination: Path) -> None:
    """Renames a folder, waiting for another program of ours to close what it has open in it."""
    _with_retries(lambda: os.rename(source, destination), lambda: None, _LONG_RETRY_SECONDS)


def remove_tree(folder: Path) -> None:
    """Removes a folder and all in it, waiting as `rename_folder` does for open files to be closed."""
    _with_retries(lambda: shutil.rmtree(folder), lambda: None, _LONG_RETRY_SECONDS)


def remove(path: str | Path, recheck: Callable[[], object] = lambda: None) -> None:
    _with_retries(lambda: _delete(os.unlink, path), recheck)


def remove_folder(path: str) -> None:
    _with_retries(lambda: _delete(os.rmdir, path), lambda: None)


def make_link(target: str, path: str, to_folder: bool) -> None:
    """Makes a symbolic link. Most users may not, so a link to a folder falls back to a junction."""
    try:
        os.symlink(target, path, to_folder)
    except OSError as error:
        if error.winerror != _NEEDS_PRIVILEGE or not (to_folder and os.path.isabs(target)):
            raise
        _winapi.CreateJunction(target.removeprefix(_LONG), path)


def carry_over_attributes(old: str, new: str) -> None:
    """Give a replacement the ACL and attributes of the file that it replaces, where the disk has them."""
    try:
        if attributes := os.lstat(old).st_file_attributes & _KEPT_ATTRIBUTES:
            windows_api.set_attributes(new, attributes | stat.FILE_ATTRIBUTE_ARCHIVE)
        windows_api.copy_access_list(old, new)
    except OSError as error:
        _unless_not_on_this_disk(error)


def allow_holes(descriptor: int) -> None:
    try:
        windows_api.set_sparse(msvcrt.get_osfhandle(descriptor))
    except OSError as error:
        _unless_not_on_this_disk(error)


def _unless_not_on_this_disk(error: OSError) -> None:
    if error.winerror not in _NOT_ON_THIS_DISK:
        raise error


def open_elsewhere(paths: Collection[str]) -> set[str]:
    found = set()
    for path in paths:
        try:
            windows_api.close(windows_api.open_handle(path, windows_api.READ, sharing=0))
        except OSError as error:  # any other trouble is met, and reported, by the restore itself
            if is_in_use_error(error):
                found.add(path)
    return found
