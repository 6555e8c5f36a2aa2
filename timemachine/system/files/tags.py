"""Tags: the small marks that a file or folder carries beside its bytes.

They are the user's extended attributes, Finder's tags and comments, the hidden flag, and the marks that Windows
and macOS put on a download so as to warn before it is opened. A tag is named as its own system names it, and
another system passes it over.
"""

import errno
import os
import stat
import sys
from collections.abc import Iterable

Tags = tuple[tuple[bytes, bytes], ...]  # names and values, in the order of the names

HIDDEN = b"hidden"
MARK_OF_THE_WEB = b"Zone.Identifier"
QUARANTINE = b"com.apple.quarantine"
OF_A_DOWNLOAD = (MARK_OF_THE_WEB, QUARANTINE)

_LARGEST = 4096
_LARGEST_IN_ALL = 16 * 1024
_NOT_THERE = (errno.ENOTSUP, errno.ENOSYS, errno.EINVAL, errno.ENOENT, errno.EPERM, errno.EACCES)
_NOT_HELD = (*_NOT_THERE, errno.E2BIG, errno.ERANGE, errno.ENOSPC)  # ext4 has one block for them all
_NO_SUCH_ATTRIBUTE = getattr(errno, "ENOATTR", errno.ENODATA)
# A sync program's own id for a file, which would mislead it on a copy or an older version.
_BOOKKEEPING = (b"user.com.dropbox.attr", b"com.dropbox.attr", b"user.DOSATTRIB", b"user.overlay.")


def read(location: str, status: os.stat_result) -> Tags:
    """The tags of the file or folder that has this status. A disk that keeps none gives none."""
    try:
        names = _names(location)
    except OSError as error:
        if error.errno not in _NOT_THERE:
            raise
        names = []
    is_hidden = _is_hidden(status)
    if not (names or is_hidden):
        return ()
    found, room = [(HIDDEN, b"")] if is_hidden else [], _LARGEST_IN_ALL
    for name in sorted(
        filter(_is_kept, map(os.fsencode, names)), key=lambda name: (name != QUARANTINE, name)
    ):
        try:
            value = _get(location, name)
        except OSError as error:
            if error.errno not in (*_NOT_THERE, _NO_SUCH_ATTRIBUTE, errno.ERANGE):
                raise
        else:
            if len(value) <= _LARGEST and len(name) + len(value) <= room:
                found.append((name, value))
                room -= len(name) + len(value)
    return tuple(sorted(found))


def write(location: str, tags: Iterable[tuple[bytes, bytes]]) -> list[bytes]:
    """Gives a file or folder these tags, and returns the names of those that this system or disk cannot hold.

    It keeps the tags that it has. Call this while it is still writable, and before its date is set.
    """
    not_held = []
    for name, value in tags:
        try:
            if name == HIDDEN:
                _hide(location)
            elif _is_kept(name) and b"\0" not in name:
                _set(location, name, value)
            else:
                not_held.append(name)
        except OSError as error:
            if error.errno not in _NOT_HELD:
                raise
            not_held.append(name)
    return not_held


if sys.platform == "win32":
    from timemachine.system import windows_api
    from timemachine.system.files import windows

    def _stream(location: str, name: bytes) -> str:
        return f"{location}:{name.decode()}"

    def _names(location: str) -> list[bytes]:
        return [MARK_OF_THE_WEB]

    def _is_kept(name: bytes) -> bool:
        return name == MARK_OF_THE_WEB

    def _get(location: str, name: bytes) -> bytes:
        with windows.open_shared(_stream(location, name)) as stream:
            return stream.read(_LARGEST)  # the zone comes first, so cutting a long address keeps the warning

    def _set(location: str, name: bytes, value: bytes) -> None:
        with open(_stream(location, name), "wb") as stream:
            stream.write(value)

    def _is_hidden(status: os.stat_result) -> bool:
        return bool(status.st_file_attributes & stat.FILE_ATTRIBUTE_HIDDEN)

    def _hide(location: str) -> None:
        windows_api.set_attributes(
            location, os.lstat(location).st_file_attributes | stat.FILE_ATTRIBUTE_HIDDEN
        )

elif sys.platform == "darwin":
    import ctypes

    _NOT_THROUGH_LINKS = 1
    _LONGEST_LIST = 64 * 1024
    _APPLES_KEPT = (
        QUARANTINE,
        b"com.apple.FinderInfo",
        b"com.apple.TextEncoding",
        b"com.apple.metadata:_kMDItemUserTags",
        b"com.apple.metadata:kMDItemFinderComment",
        b"com.apple.metadata:kMDItemWhereFroms",
    )
    _system = ctypes.CDLL(None, use_errno=True)
    _text, _size = ctypes.c_char_p, ctypes.c_size_t
    _system.listxattr.argtypes = (_text, _text, _size, ctypes.c_int)
    _system.getxattr.argtypes = _system.setxattr.argtypes = (
        *(_text, _text, _text, _size),
        *(ctypes.c_uint32, ctypes.c_int),
    )
    _system.listxattr.restype = _system.getxattr.restype = ctypes.c_ssize_t

    def _checked(result: int) -> int:
        if result < 0:
            raise OSError(code := ctypes.get_errno(), os.strerror(code))
        return result

    def _names(location: str) -> list[bytes]:
        path = os.fsencode(location)
        if not _checked(_system.listxattr(path, None, 0, _NOT_THROUGH_LINKS)):
            return []
        names = ctypes.create_string_buffer(_LONGEST_LIST)
        length = _checked(_system.listxattr(path, names, len(names), _NOT_THROUGH_LINKS))
        return names.raw[:length].split(b"\0")[:-1]

    def _is_kept(name: bytes) -> bool:
        return name in _APPLES_KEPT or not name.startswith((b"com.apple.", MARK_OF_THE_WEB, *_BOOKKEEPING))

    def _get(location: str, name: bytes) -> bytes:
        value = ctypes.create_string_buffer(_LARGEST)
        length = _system.getxattr(os.fsencode(location), name, value, len(value), 0, _NOT_THROUGH_LINKS)
        return value.raw[: _checked(length)]

    def _set(location: str, name: bytes, value: bytes) -> None:
        _checked(_system.setxattr(os.fsencode(location), name, value, len(value), 0, _NOT_THROUGH_LINKS))

    def _is_hidden(status: os.stat_result) -> bool:
        return bool(status.st_flags & stat.UF_HIDDEN)

    def _hide(location: str) -> None:
        os.chflags(location, os.lstat(location).st_flags | stat.UF_HIDDEN, follow_symlinks=False)

else:

    def _names(location: str) -> list[str]:
        return os.listxattr(location, follow_symlinks=False)

    def _is_kept(name: bytes) -> bool:
        return name.startswith(b"user.") and not name.startswith(_BOOKKEEPING)

    def _get(location: str, name: bytes) -> bytes:
        return os.getxattr(location, name, follow_symlinks=False)

    def _set(location: str, name: bytes, value: bytes) -> None:
        os.setxattr(location, name, value, follow_symlinks=False)

    def _is_hidden(status: os.stat_result) -> bool:
        return False

    def _hide(location: str) -> None:
        raise OSError(errno.ENOTSUP, os.strerror(errno.ENOTSUP))
