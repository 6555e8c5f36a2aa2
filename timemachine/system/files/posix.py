"""The file operations of `system.files`, for Linux and macOS."""

import errno
import os
import re
import shutil
import stat
import sys
from collections.abc import Callable, Collection, Mapping
from io import FileIO
from operator import attrgetter
from pathlib import Path

from timemachine.system.files.dir_entry import Listed, StatFields

assert sys.platform != "win32"

_TO_READ = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
_DATALESS = 0x40000000
_HAS_ICLOUD = sys.platform == "darwin"
_ICLOUD_STUB = re.compile(r"\.(.+)\.icloud", re.DOTALL)
_NOT_OURS_TO_SET = (errno.EPERM, errno.EACCES, errno.ENOTSUP, errno.EINVAL, errno.ENOSYS, errno.ENODATA)
_NAME_ENCODING = sys.getfilesystemencoding()
_HAS_FLAGS = hasattr(os.stat_result, "st_flags")

stat_fields_of: Callable[[os.stat_result], StatFields] = attrgetter(
    "st_size", "st_mode", "st_mtime_ns", "st_ctime_ns", "st_ino", *(["st_flags"] if _HAS_FLAGS else [])
)


def decode_name(name: bytes) -> str:
    return name.decode(_NAME_ENCODING, "surrogateescape")


def long_path(path: str | Path) -> str:
    return os.fspath(path)


def is_allowed_name(name: str) -> bool:
    return True


def status_of(path: str) -> os.stat_result:
    return os.lstat(path)


def status_of_listed(item: Listed) -> os.stat_result:
    return os.lstat(item.path)


listed_status = status_of_listed


def stat_fields_in(folder: str) -> tuple[dict[str, StatFields], list[str]]:
    """The stat fields of every name, and the names that are real folders and here to be listed."""
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)  # spares the system the path to each name
    try:
        lstat = os.lstat
        fields = {name: stat_fields_of(lstat(name, dir_fd=descriptor)) for name in os.listdir(descriptor)}
    finally:
        os.close(descriptor)
    is_folder = stat.S_ISDIR
    folders = [name for name, each in fields.items() if is_folder(each[1])]
    return fields, [name for name in folders if not fields[name][-1] & _DATALESS] if _HAS_FLAGS else folders


class _LookedUp:
    def __init__(self, folder: str, name: str) -> None:
        self.name = name
        self.path = os.path.join(folder, name)
        self._status = os.lstat(self.path)

    def is_dir(self, *, follow_symlinks: bool) -> bool:
        return stat.S_ISDIR(self._status.st_mode)

    def stat(self, *, follow_symlinks: bool) -> os.stat_result:
        return self._status


def look_up(folder: str, names: Collection[str]) -> Mapping[str, Listed] | None:
    """These names as a listing would give them, or None unless all are there."""
    try:
        return {name: _LookedUp(folder, name) for name in names}
    except OSError:
        return None


def status_of_open(descriptor: int) -> os.stat_result:
    return os.fstat(descriptor)


def is_link(status: os.stat_result) -> bool:
    return stat.S_ISLNK(status.st_mode)


def is_listed_as_file(item: "os.DirEntry[str]") -> bool:
    try:
        return item.is_file(follow_symlinks=False)
    except OSError:  # where the listing does not say, and the name cannot be looked at
        return False


def is_cloud_only(status: os.stat_result) -> bool:
    return _HAS_FLAGS and bool(getattr(status, "st_flags", 0) & _DATALESS)


def cloud_stubs(names: Collection[str]) -> dict[str, str]:
    """Maps each iCloud stub to the name that it stands for. Before macOS 14, “name” becomes “.name.icloud”."""
    stubs = filter(None, map(_ICLOUD_STUB.fullmatch, names)) if _HAS_ICLOUD else ()
    return {stub[0]: stub[1] for stub in stubs if stub[1] not in (".", "..") and stub[1] not in names}


def is_in_use_error(error: OSError) -> bool:
    return error.errno in (errno.EBUSY, errno.EAGAIN, errno.ETXTBSY)


def is_media_error(error: OSError) -> bool:
    return error.errno in (errno.EIO, errno.EBADMSG)  # the second from a disk that keeps checksums


def permission_bits(status: os.stat_result) -> int:
    return status.st_mode & 0o7777


def volume_id(path: str | Path) -> int:
    """An id of the disk that holds `path`. Linux renumbers devices at each start, so the file system's is
    preferred.
    """
    lasting = os.statvfs(path).f_fsid if sys.platform == "linux" else 0
    return (lasting or os.stat(path).st_dev) % 2**63


def open_shared(path: str | Path) -> FileIO:
    """Opens a file to read. Never follows a link, and never waits on a pipe that has taken the file's place."""
    descriptor = os.open(path, _TO_READ)
    try:
        return FileIO(descriptor)
    except OSError:
        os.close(descriptor)
        raise


def read_start(path: str, size: int) -> tuple[bytes, os.stat_result]:
    descriptor = os.open(path, _TO_READ)
    try:
        return os.pread(descriptor, size, 0), os.fstat(descriptor)  # unlike `read`, takes nothing from a pipe
    finally:
        os.close(descriptor)


def replace(
    source: str | Path, destination: str | Path, recheck: Callable[[], object] = lambda: None
) -> None:
    """Renames over `destination`. Only Windows makes second attempts, so `recheck` is not called here."""
    os.replace(source, destination)


def rename_new(source: str, destination: str) -> None:
    """Rename, but never over something."""
    try:
        os.link(source, destination, follow_symlinks=False)
    except FileExistsError:
        raise
    except OSError:  # a disk with no hard links: look, then rename
        if os.path.lexists(destination):
            raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), destination) from None
        os.rename(source, destination)
    else:
        os.unlink(source)


def rename_folder(source: Path, destination: Path) -> None:
    os.rename(source, destination)


def remove_tree(folder: Path) -> None:
    shutil.rmtree(folder)


def remove(path: str | Path, recheck: Callable[[], object] = lambda: None) -> None:
    os.unlink(path)


def remove_folder(path: str) -> None:
    os.rmdir(path)


def make_link(target: str, path: str, to_folder: bool) -> None:
    os.symlink(target, path)


def carry_over_attributes(old: str, new: str) -> None:
    """Give a replacement the owner, ACL and extended attributes of the file that it replaces, where allowed."""
    status = os.lstat(old)
    if not stat.S_ISREG(status.st_mode):  # replaced meanwhile, which the last look before the rename reports
        return
    for owner, group in ((-1, status.st_gid), (status.st_uid, -1)):
        try:
            os.chown(new, owner, group)
        except OSError as error:
            _unless_not_allowed(error)
    if sys.platform == "darwin":
        import ctypes

        acl_and_attributes = 1 | 4
        copy = ctypes.CDLL(None, use_errno=True).copyfile
        if copy(os.fsencode(old), os.fsencode(new), None, acl_and_attributes) != 0:
            code = ctypes.get_errno()
            _unless_not_allowed(OSError(code, os.strerror(code)))
    else:
        try:
            names = os.listxattr(old)
        except OSError as error:
            _unless_not_allowed(error)
            return
        for name in names:
            try:
                os.setxattr(new, name, os.getxattr(old, name))
            except OSError as error:
                _unless_not_allowed(error)


def _unless_not_allowed(error: OSError) -> None:
    if error.errno not in _NOT_OURS_TO_SET:
        raise error


def open_elsewhere(paths: Collection[str]) -> set[str]:
    """The paths that another program has open for writing. Only Linux tells us; on macOS lock files must do.

    psutil would `stat` every file that any program has open, and so hang on a network drive that does not answer.
    """
    found: set[str] = set()
    wanted = set(paths)
    for descriptors in Path("/proc").glob("[0-9]*/fd") if sys.platform == "linux" else ():
        try:
            links = list(descriptors.iterdir())
        except OSError:  # another user's process, or one that just ended
            continue
        for link in links:
            try:
                if (target := os.readlink(link)) in wanted and link.lstat().st_mode & stat.S_IWUSR:
                    found.add(target)
            except OSError:  # closed meanwhile
                continue
    return found
