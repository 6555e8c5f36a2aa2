"""Small real drives, on loop devices. Needs root on Linux."""

import errno
import os
import shutil
import subprocess


def _run(*command):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


class Drive:
    def __init__(self, scratch, kind, megabytes=32):
        self.path = scratch / "drive"
        self._kind = kind
        self._image = scratch / "drive.img"
        self._device = None
        self.path.mkdir()
        with open(self._image, "wb") as image:
            image.truncate(megabytes << 20)
        _run(f"mkfs.{kind}", *(["-q", "-m0"] if kind == "ext4" else []), self._image)

    def __enter__(self):
        self.plug_in()
        return self

    def __exit__(self, *exception):
        self.unplug()

    def plug_in(self):
        self._device = _run("losetup", "--find", "--show", self._image)
        if self._kind == "exfat":
            _run("mount.exfat-fuse", self._device, self.path)
        else:  # nothing reaches the device by itself while a test runs
            _run("mount", "-o", "commit=600,noauto_da_alloc", self._device, self.path)

    def unplug(self):
        if os.path.ismount(self.path):
            _run("umount", "--lazy", self.path)
        if self._device:
            _run("losetup", "--detach", self._device)
            self._device = None

    def make_read_only(self):
        _run("mount", "-o", "remount,ro", self.path)

    def cut_power(self, stop_using):
        """Comes back with only what the file system had really sent to the device."""
        survivor = self._image.with_suffix(".cut")
        shutil.copyfile(self._image, survivor)
        stop_using()
        self.unplug()
        survivor.replace(self._image)
        self.plug_in()

    def fill(self, leaving=0, name="filler"):
        """Returns the file that takes up the room."""
        filler = self.path / name
        with open(filler, "wb", buffering=0) as file:
            for size in (1 << 20, 1024):
                try:
                    while file.write(bytes(size)):
                        pass
                except OSError as error:
                    if error.errno != errno.ENOSPC:
                        raise
                os.fsync(file.fileno())
            file.truncate(file.tell() - leaving)
            os.fsync(file.fileno())
        return filler
