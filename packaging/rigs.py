"""Runs the tests that need more than an ordinary user's machine has. docs/testing.md describes them."""

import argparse
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

PROJECT = Path(__file__).resolve().parent.parent
DISK_PROGRAMS = ("losetup", "mount", "umount", "mkfs.ext4", "mkfs.exfat", "mount.exfat-fuse")
PYTEST = ["-m", "pytest", "-q", "-p", "no:cacheprovider"]


def disks(options: list[str]) -> int:
    """Really full, unplugged and suddenly unpowered disks."""
    return subprocess.call([sys.executable, *PYTEST, "tests/rigs/real_disks.py", *options], cwd=PROJECT)


def exfat(options: list[str]) -> int:
    """The tests of saving and restoring, with both the folder and its history on exFAT."""
    sys.path.insert(0, str(PROJECT))
    from tests.rigs.drives import Drive

    with tempfile.TemporaryDirectory() as scratch, Drive(Path(scratch), "exfat", megabytes=512) as drive:
        tidily = ["-o", "tmp_path_retention_policy=failed"]  # or the tests' files fill the drive
        return subprocess.call(
            [sys.executable, *PYTEST, *tidily, "tests/history", "tests/check", *options],
            cwd=PROJECT,
            env=os.environ | {"TMPDIR": str(drive.path)},
        )


def servers(options: list[str]) -> int:
    """The second copy against rclone's WebDAV and S3 servers, and against SeaweedFS."""
    return subprocess.call(
        [sys.executable, *PYTEST, "tests/second_copy/test_servers.py", "tests/rigs/seaweedfs.py", *options],
        cwd=PROJECT,
        env=os.environ | {"TIMEMACHINE_TEST_SERVERS": "rclone-webdav rclone-s3"},
    )


def windows(launcher: str, options: list[str]) -> int:
    return subprocess.call(
        [*shlex.split(launcher), *PYTEST, "--timeout=900", *(options or ["-m", "not slow"])], cwd=PROJECT
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Anything else is passed on to pytest.")
    parser.add_argument("rig", choices=["disks", "exfat", "servers", "windows", "all"])
    parser.add_argument(
        "--windows-python",
        metavar="COMMAND",
        default=os.environ.get("WINDOWS_PYTHON"),
        help="starts a Windows Python that has the project's dependencies, such as “wine python.exe”",
    )
    arguments, options = parser.parse_known_args()
    chosen = ["disks", "exfat", "servers", "windows"] if arguments.rig == "all" else [arguments.rig]
    if "windows" in chosen and not arguments.windows_python:
        parser.error("name the command that starts a Windows Python, with --windows-python or WINDOWS_PYTHON")
    if "servers" in chosen and not all(map(shutil.which, ("rclone", "weed"))):
        parser.error("rclone or weed not found; install rclone and seaweedfs, which conda-forge has")
    if {"disks", "exfat"} & set(chosen):
        if sys.platform != "linux" or os.geteuid() != 0:
            parser.error("the disk rigs mount file systems; run them as root on Linux")
        if missing := [program for program in DISK_PROGRAMS if not shutil.which(program)]:
            parser.error(
                f"{', '.join(missing)} not found; on Debian, install e2fsprogs, exfatprogs and exfat-fuse"
            )
    rigs = {
        "disks": disks,
        "exfat": exfat,
        "servers": servers,
        "windows": lambda options: windows(arguments.windows_python, options),
    }
    return max(abs(rigs[name](options)) for name in chosen)


if __name__ == "__main__":
    sys.exit(main())
