"""What the tests share: real folders, and an independent way to read them."""

import ctypes
import io
import os
import runpy
import shutil
import stat
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import pytest
import zstandard
from msgspec.structs import replace

from timemachine.history.diff import changes_between, cleaned_up_paths
from timemachine.history.restore import requests
from timemachine.history.saving import new_snapshot
from timemachine.history.versions.comparisons import Comparisons
from timemachine.history.versions.export import copy_out
from timemachine.model import Action, Entry, EntryKind, Request, SnapshotKind
from timemachine.service.combine.combiner import Choices, Combiner
from timemachine.service.library import Library
from timemachine.service.status.status import status_of
from timemachine.store.packs import ObjectKind
from timemachine.store.writer import writing
from timemachine.system.progress import Progress


def _probe_disk():
    """Whether the disk that the tests run on has links and permissions, and whether it ignores case."""
    with tempfile.TemporaryDirectory() as scratch:
        probe = Path(scratch, "probe")
        probe.touch(0o600)
        return os.name == "posix" and probe.stat().st_mode & 0o777 == 0o600, probe.with_name("PROBE").exists()


_IS_UNIX_DISK, _IGNORES_CASE = _probe_disk()
posix_only = pytest.mark.skipif(not _IS_UNIX_DISK, reason="needs links, permissions or odd names")
not_on_fat = pytest.mark.skipif(
    os.name == "posix" and not _IS_UNIX_DISK, reason="FAT has no links, change times or nameless files"
)
linux_only = pytest.mark.skipif(
    sys.platform != "linux" or not _IS_UNIX_DISK, reason="needs Linux and its disks"
)
windows_only = pytest.mark.skipif(sys.platform != "win32", reason="needs Windows")
ignoring_case = pytest.mark.skipif(not _IGNORES_CASE, reason="needs a disk that ignores case")
IS_WINE = os.name == "nt" and hasattr(ctypes.WinDLL("ntdll"), "wine_get_version")
not_under_wine = pytest.mark.skipif(IS_WINE, reason="Wine does not do this")
# macOS's disks take only names that are valid UTF-8.
ODD_BYTE = "\udcff" if sys.platform == "linux" else "ÿ"
PROGRAM = [sys.executable, "-m", "timemachine"]
_NOBODY = 65534


def write(root, files):
    """A value of None makes a folder."""
    for path, content in files.items():
        target = Path(root, path)
        target.parent.mkdir(parents=True, exist_ok=True)
        if content is None:
            target.mkdir(exist_ok=True)
        else:
            target.write_bytes(content.encode() if isinstance(content, str) else content)


def web_of_links(root, packages=30):
    """A workspace as pnpm makes it, in which a walk that follows links never ends."""
    for number in range(packages):
        (root / f"packages/{number}/node_modules").mkdir(parents=True)
        (root / f"packages/{number}/near").symlink_to(f"../{(number + 1) % packages}")
        for other in ((number + step) % packages for step in (1, 2, 3)):
            (root / f"packages/{number}/node_modules/{other}").symlink_to(f"../../{other}")


def picture(root):
    """Everything that a restore promises but times, read with none of the product's code."""
    found = {}
    for folder, folders, files in os.walk(root):
        for name in folders + files:
            path = Path(folder, name)
            status = path.lstat()
            if stat.S_ISLNK(status.st_mode):
                value = ("link", os.readlink(path))
            elif stat.S_ISDIR(status.st_mode):
                value = ("folder", stat.S_IMODE(status.st_mode))
            else:
                value = ("file", stat.S_IMODE(status.st_mode), path.read_bytes())
            found[path.relative_to(root).as_posix()] = value
    return found


def flip(file, position):
    """Damages one byte, as a tired disk does: the size stays."""
    data = bytearray(file.read_bytes())
    data[position] ^= 0xFF
    file.write_bytes(data)


def listed(changes):
    return {change.path: change.kind.value for change in changes}


def reasons(skips):
    return {skip.path: skip.reason.value for skip in skips}


def wait_until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)
    return result


def as_ordinary_user(scenario):
    """Runs `scenario(folder, library)` where permissions count: root ignores them, so it uses a child process."""
    scratch = Path(tempfile.mkdtemp()).resolve()
    try:
        if os.geteuid() == 0:
            os.chown(scratch, _NOBODY, _NOBODY)
        code = f"from tests.support import _child; _child({scenario.__code__.co_filename!r}, {scenario.__name__!r})"
        environment = os.environ | {
            "TIMEMACHINE_HOME": str(scratch / "app"),
            "PYTHONPATH": str(Path(__file__).parent.parent),
        }
        child = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True, text=True)
        assert child.returncode == 0, child.stderr
    finally:
        subprocess.run(["chmod", "-R", "u+rwx", scratch], check=True)
        shutil.rmtree(scratch)


def _child(file, name):
    # Python itself may be out of the other user's reach, so load beforehand what is loaded late.
    import ctypes  # noqa: F401
    import logging.handlers  # noqa: F401
    import sysconfig

    import pathspec  # noqa: F401

    sysconfig.get_config_vars()
    scenario = runpy.run_path(file)[name]
    if os.geteuid() == 0:
        os.setgroups([])
        os.setgid(_NOBODY)
        os.setuid(_NOBODY)
    scenario(Path(os.environ["TIMEMACHINE_HOME"]).parent / "work", Library(print))


class Desk:
    """A protected folder, driven through the service as a face would."""

    def __init__(self, path, library, files):
        path.mkdir(parents=True, exist_ok=True)
        write(path, files)
        self.path = path.resolve()
        self.library = library
        self.folder, saved = library.protect(path, Progress())
        self.first = saved.snapshot

    def __truediv__(self, path):
        return self.path / path

    def write(self, files):
        write(self.path, files)

    def read(self, path):
        return (self.path / path).read_text()

    def picture(self):
        return picture(self.path)

    def save(self, name=None):
        return self.folder.save(Progress(), name)

    def edit(self, files, name=None):
        self.write(files)
        return self.save(name).snapshot

    def unsaved(self):
        return listed(
            changes_between(
                self.folder.history.view(self.folder.history.tip()), self.folder.view_now(Progress())
            )
        )

    def request(self, snapshot, *paths, **options):
        return Request(action=Action.RESTORE, source=snapshot.id, paths=paths or ("",), **options)

    def preview(self, request):
        return self.folder.preview(request, Progress())

    def perform(self, request, seen=None):
        return self.folder.perform(request, Progress(), seen)

    def restore(self, snapshot, *paths, **options):
        return self.perform(self.request(snapshot, *paths, **options))

    def undo(self, snapshot=None, since=None):
        return self.perform(requests.undo(self.folder.history, snapshot, since))

    def branch(self, name, origin=None):
        return self.perform(requests.start_branch(self.folder.history, name, origin))

    def switch(self, name):
        return self.perform(requests.switch(self.folder.history.branch_named(name)))

    def combine(self, name, **choices):
        with closing(Comparisons()) as editor:
            combiner = Combiner(self.folder, self.folder.history.branch_named(name), editor)
            return self.perform(combiner.work_out(Choices(**choices), Progress()).request)

    def configure(self, **values):
        self.folder.history.change_settings(lambda settings: replace(settings, **values))

    def packs(self):
        """In the order of their writing, unless the index was rebuilt."""
        store = self.folder.history.store
        order = {name: number for number, name in enumerate(store.index.current.packs())}
        return sorted(store.pack_folder.iterdir(), key=lambda pack: order.get(pack.stem, -1))

    def damage(self, entry):
        """Flips a byte in every stored copy of a small file or of a subfolder's listing."""
        store = self.folder.history.store
        for where in store.index.current.locate(entry.ref, ObjectKind.DATA):
            inside = where.start if where.stored_size == where.plain_size else where.stored_size // 2
            flip(store.pack_folder / f"{where.pack}.pack", where.frame_start + inside)
        self.folder.close()

    def check(self, repair=False):
        return self.folder.check(Progress(), repair=repair)

    def alerts(self):
        return [alert.kind for alert in status_of(self.folder).alerts]

    def copy_of(self, snapshot):
        """The picture of a snapshot, by way of a real copy."""
        with tempfile.TemporaryDirectory(dir=self.path.parent) as copy:
            made = copy_out(self.folder.history, snapshot.root, ("",), Path(copy), Progress())
            lacking = cleaned_up_paths(self.folder.history.store.trees.peek, snapshot.root)
            assert made.verified or (lacking and lacking == [each.path for each in made.left if each.missed])
            return picture(copy)

    def plant(self, files):
        """A snapshot with names that this system cannot make, as a history from another one could have."""
        history = self.folder.history
        with writing(history.store, Progress()) as writer:
            edits = {}
            for path, text in files.items():
                file_id, size = writer.put_file(io.BytesIO(text.encode()), len(text.encode()))
                edits[path] = Entry(EntryKind.FILE, 0o644, size, 10**18, file_id)
            snapshot = new_snapshot(
                history, SnapshotKind.MANUAL, writer.trees.edit(history.tip().root, edits)
            )
            writer.commit(snapshot)
        return snapshot

    def holders_of(self, text):
        """The app's files that hold the text, as it stands or inside a compressed part of a pack."""
        found = []
        for file in Path(os.environ["TIMEMACHINE_HOME"]).rglob("*"):
            data = file.read_bytes() if file.is_file() else b""
            frames = data.split(zstandard.FRAME_HEADER)[1:] if file.suffix == ".pack" else []
            unpack = zstandard.ZstdDecompressor().decompressobj
            if any(
                text.encode() in each
                for each in (data, *(unpack().decompress(zstandard.FRAME_HEADER + f) for f in frames))
            ):
                found.append(file.name)
        return found

    def lose_index(self):
        self.folder.close()
        for file in self.folder.registration.history.glob("index.sqlite*"):
            file.unlink()
