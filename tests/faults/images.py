"""Images of a disk: as it is, and as a power cut could leave it."""

import itertools
import os
import shutil
import stat
from pathlib import Path
from typing import NamedTuple


class Node(NamedTuple):
    mode: int
    content: bytes | str | None  # a file's bytes, a link's target
    mtime: int = 0


def _node(path, status):
    if stat.S_ISLNK(status.st_mode):
        return Node(status.st_mode, os.readlink(path))
    if stat.S_ISDIR(status.st_mode):
        return Node(status.st_mode, None)
    return Node(status.st_mode, Path(path).read_bytes(), status.st_mtime_ns)


def take_image(root):
    """Each folder comes before its contents."""
    return {path: _node(path, path.lstat()) for path in sorted(root.rglob("*"))}


def lay_down(root, image):
    for old in root.iterdir():
        shutil.rmtree(old, onerror=_despite_read_only)
    for path, node in image.items():
        if not path.parent.exists():  # an index, in a folder that was itself never flushed
            continue
        if stat.S_ISLNK(node.mode):
            os.symlink(node.content, path)
        elif stat.S_ISDIR(node.mode):
            os.mkdir(path, stat.S_IMODE(node.mode))
        else:
            path.write_bytes(node.content)
            os.utime(path, ns=(node.mtime, node.mtime))
            os.chmod(path, stat.S_IMODE(node.mode))


def _despite_read_only(remove, path, _error):
    os.chmod(path, stat.S_IRWXU)
    remove(path)


class PowerSupply:
    """Knows what has been flushed: for a file its bytes, for a folder the names in it. Nothing else is certain.

    SQLite is trusted to keep what it has committed.
    """

    def __init__(self, root):
        self._root = root
        self._held = {}  # every file ever seen stays open, so that its number is not used again
        self._flushed = {}
        for path in [root, *root.rglob("*")]:
            if not path.is_symlink():
                self._flush(self._identify(path))

    def close(self):
        for descriptor in self._held.values():
            os.close(descriptor)

    def note_flush(self, descriptor):
        self._flush(self._identify(next(self._paths_of(os.fstat(descriptor).st_ino))))

    def cut(self):
        """The images that a cut now could leave. Each top folder is a disk, with or without its newest names."""
        disks = sorted(self._root.iterdir())
        for choice in itertools.product((False, True), repeat=len(disks)):
            image = {}
            for disk, newest_names in zip(disks, choice, strict=True):
                image |= self._survivors(disk, self._identify(disk), newest_names)
            image = {path: node for path, node in image.items() if not path.name.startswith("index.sqlite")}
            for path in self._root.rglob("index.sqlite*"):
                if not path.name.endswith("-shm"):
                    image[path] = _node(path, path.lstat())._replace(mtime=0)
            yield image

    def _identify(self, path):
        status = path.lstat()
        if stat.S_ISLNK(status.st_mode):
            return _node(path, status)
        if status.st_ino not in self._held:
            self._held[status.st_ino] = os.open(path, os.O_RDONLY)
        return status.st_ino

    def _flush(self, number):
        descriptor = self._held[number]
        status = os.fstat(descriptor)
        if stat.S_ISDIR(status.st_mode):
            self._flushed[number] = self._names(next(self._paths_of(number)))
        else:
            self._flushed[number] = os.pread(descriptor, status.st_size, 0)

    def _paths_of(self, number):
        return (path for path in [self._root, *self._root.rglob("*")] if path.lstat().st_ino == number)

    def _names(self, folder):
        return {path.name: self._identify(path) for path in sorted(folder.iterdir())}

    def _survivors(self, path, identity, newest_names):
        if isinstance(identity, Node):
            return {path: identity}
        status = os.fstat(self._held[identity])
        if not stat.S_ISDIR(status.st_mode):
            content = self._flushed.get(identity, b"")
            return {path: Node(status.st_mode, content, status.st_mtime_ns if content else 0)}
        image = {path: Node(status.st_mode, None)}
        for name, child in (self._names(path) if newest_names else self._flushed.get(identity, {})).items():
            image |= self._survivors(path / name, child, newest_names)
        return image
