"""File operations that mean the same on every system."""

import io
import os
import sys
from pathlib import Path
from typing import BinaryIO

from timemachine.system.files.blocked import raise_if_blocked

if sys.platform == "win32":
    from timemachine.system.files import windows as _native
else:
    from timemachine.system.files import posix as _native

_NAME_ENCODING, _NAME_ERRORS = sys.getfilesystemencoding(), sys.getfilesystemencodeerrors()

carry_over_attributes = _native.carry_over_attributes
cloud_stubs = _native.cloud_stubs
decode_name = _native.decode_name
is_allowed_name = _native.is_allowed_name
is_cloud_only = _native.is_cloud_only
is_in_use_error = _native.is_in_use_error
is_link = _native.is_link
is_listed_as_file = _native.is_listed_as_file  # an ordinary one, not known to be cloud-only
is_media_error = _native.is_media_error
listed_status = _native.listed_status  # what the listing itself knows, with nothing opened
long_path = _native.long_path
look_up = _native.look_up
make_link = _native.make_link
open_elsewhere = _native.open_elsewhere
open_shared = _native.open_shared
permission_bits = _native.permission_bits
read_start = _native.read_start  # up to so many bytes, and the status just after
remove = _native.remove
remove_folder = _native.remove_folder
remove_tree = _native.remove_tree
rename_folder = _native.rename_folder
rename_new = _native.rename_new
replace = _native.replace
stat_fields_of = _native.stat_fields_of
stat_fields_in = _native.stat_fields_in
# Each is `lstat` or `fstat`, with the time of the last change of any kind in `st_ctime_ns`.
status_of = _native.status_of
status_of_listed = _native.status_of_listed
status_of_open = _native.status_of_open
volume_id = _native.volume_id


def encode_name(name: str) -> bytes:
    return name.encode(_NAME_ENCODING, _NAME_ERRORS)  # `os.fsencode`, at half the cost


def size_or_zero(file: Path) -> int:
    """A file's size, or 0 if it does not exist."""
    try:
        return file.stat().st_size
    except FileNotFoundError:
        return 0


def create_new(path: str | Path) -> BinaryIO:
    """A file that did not exist, readable by this user alone."""
    flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
    try:
        descriptor = os.open(path, flags, 0o600)
    except FileNotFoundError as error:
        raise_if_blocked(error, os.path.dirname(path))
        raise
    # Stating the buffer's size saves the two system calls that would ask the disk for it.
    return open(descriptor, "wb", buffering=io.DEFAULT_BUFFER_SIZE)


def make_folder(path: str | Path, mode: int = 0o777) -> None:
    """A new folder for the user. On Windows it gets its parent's rights, whatever the mode."""
    try:
        # There, newer Pythons turn 0o700 into a list of rights that shuts out colleagues and other computers.
        os.mkdir(path, 0o777 if sys.platform == "win32" else mode)
    except FileNotFoundError as error:
        raise_if_blocked(error, os.path.dirname(path))
        raise


def explain(error: BaseException) -> str:
    """The system's own words, with no number or path."""
    return (getattr(error, "strerror", None) or str(error)).rstrip(".")
