"""A directory on a drive, a NAS or a synced folder, as storage."""

import errno
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedReader
from pathlib import Path

from timemachine.errors import StorageFailed
from timemachine.second_copy.storage.base import Storage
from timemachine.system import durable, files
from timemachine.system.display import printable
from timemachine.system.language import _

_SPARE_BYTES = 100 * 1024 * 1024
_UNFINISHED = re.compile(r"[0-9a-f]{32}\.unfinished")


@contextmanager
def copy_errors(place: Path | str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        message = _(
            "The second copy in {place} could not be used ({cause}). "
            "Check that its drive is connected, has free space and lets you in, then try again."
        )
        raise StorageFailed(
            message.format(place=printable(str(place)), cause=files.explain(error))
        ) from error


def require_room(place: Path, size: int) -> None:
    usage = shutil.disk_usage(place)
    if size and usage.free < size + min(_SPARE_BYTES, usage.total // 50):
        message = _(
            "The drive with the second copy in {place} is almost full. What the copy already holds is safe. "
            "Free some space there, or choose another place."
        )
        raise StorageFailed(message.format(place=printable(str(place))))


def make_folders(*folders: tuple[Path, int]) -> None:
    """Make each, with its mode, but nothing above the first: that would be an unplugged drive's path."""
    for folder, mode in folders:
        if not folder.is_dir():
            files.make_folder(folder, mode)
        durable.flush_folders([str(folder.parent)])


class DirectoryStorage(Storage):
    """A file gets its name only once it is flushed and has read back right. The shelf itself is never made."""

    def __init__(self, shelf: Path) -> None:
        self.name = printable(str(shelf.parent))
        self._shelf = shelf
        self._changed: set[Path] = set()

    def location(self, folder: str) -> Path:
        return self._shelf / folder

    def list(self, folder: str) -> dict[str, int]:
        with copy_errors(self.name):
            try:
                with os.scandir(self._shelf / folder) as listing:
                    items = list(listing)
            except (FileNotFoundError, NotADirectoryError):
                return {}
            folders = {f"{item.name}/": 0 for item in items if item.is_dir()}
            stored = (item for item in items if item.is_file() and not _UNFINISHED.fullmatch(item.name))
            return folders | {item.name: item.stat().st_size for item in stored}

    def read(self, path: str, size: int) -> bytes:
        with copy_errors(self.name):
            for _attempt in range(2):  # a second failure is a bad sector: damage to this file alone
                try:
                    return _read(self._shelf / path, size)
                except OSError as error:
                    if error.errno != errno.ENOENT and not files.is_media_error(error):
                        raise
        return b""

    def write(self, path: str, data: bytes) -> None:
        target = self._shelf / path
        unfinished = target.with_name(f"{os.urandom(16).hex()}.unfinished")
        with copy_errors(self.name):
            require_room(self._shelf, len(data))
            try:
                durable.write_for_reading_back(unfinished, data)
                if _read(unfinished, len(data)) != data:
                    raise OSError(errno.EIO, _("what was written did not read back right"))
                files.replace(unfinished, target)
                self._changed.add(target.parent)
            finally:
                unfinished.unlink(missing_ok=True)

    def remove(self, path: str) -> None:
        with copy_errors(self.name):
            files.remove(self._shelf / path)
        self._changed.add((self._shelf / path).parent)

    def prepare(self, folder: str) -> None:
        parts = Path(folder).parts
        with copy_errors(self.name):
            make_folders(*((self._shelf.joinpath(*parts[: n + 1]), 0o777) for n in range(len(parts))))
            for name in filter(_UNFINISHED.fullmatch, os.listdir(self._shelf / folder)):
                files.remove(self._shelf / folder / name)
        self._changed.add(self._shelf / folder)  # a writer that died may have left names unflushed

    def flush(self) -> None:
        with copy_errors(self.name):
            for folder in sorted(self._changed):
                durable.flush_folder(folder)
        self._changed.clear()

    def is_cloud_only(self, path: str) -> bool:
        with copy_errors(self.name):
            return files.is_cloud_only(os.lstat(self._shelf / path))


def _read(path: Path, size: int) -> bytes:
    with BufferedReader(files.open_shared(path)) as file:
        return file.read(size)
