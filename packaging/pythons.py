"""The Pythons and systems for which every pinned package has a wheel, and finding such a Python.

An unsuitable Python must be able to run this, so it keeps to what 3.8 has. Run as a script, it exits with 0 if the
Python that runs it suits.
"""

from __future__ import annotations

import os
import platform
import re
import shutil
import subprocess
import sys
import sysconfig
from typing import NamedTuple

VERSIONS = ((3, 11), (3, 12), (3, 13), (3, 14), (3, 15))
BEST = (3, 14)  # the newest that can show HEIC photos


class System(NamedTuple):
    """A system on one kind of processor, with the oldest glibc or macOS that the wheels run on."""

    name: str
    processor: str
    release: tuple[int, ...] = ()


def systems_for(version: tuple[int, ...]) -> list[System]:
    macos = (14,) if version >= (3, 15) else (13,)
    return [
        System("linux", "x86_64", (2, 34)),
        System("linux", "aarch64", (2, 39)),
        System("darwin", "x86_64", macos),
        System("darwin", "arm64", macos),
        System("win32", "amd64"),
    ]


def this_system() -> System:
    if sys.platform == "win32":  # `platform.machine` tells of the computer, which may be emulating
        return System("win32", sysconfig.get_platform().partition("-")[2])
    release = platform.mac_ver()[0] if sys.platform == "darwin" else platform.libc_ver()[1]
    processor = platform.machine() if sys.maxsize > 2**32 else "32-bit"
    return System(sys.platform, processor, tuple(map(int, re.findall(r"\d+", release)[:2])))


def objection(version: tuple[int, ...], system: System, is_standard: bool = True) -> str | None:
    """Why the app cannot be set up with such a Python, and what to get instead."""
    get = f"Install Python {dotted(BEST)}"
    if system.name == "win32":
        get += ' with python.org\'s "Windows installer (64-bit)"'
        if system.processor != "amd64":
            return (
                "Some libraries that the app needs exist only for Windows' x64 Python, which Windows 11 "
                f"on Arm runs too. {get}"
            )
    if not _is_served(BEST, system):
        return (
            "Some libraries that the app needs do not exist for this system. Use Windows 10, macOS 13, "
            "a Linux with glibc 2.34 on x86-64 or 2.39 on Arm, or a later one of these"
        )
    if not is_standard:
        return f"The app needs the ordinary CPython, not a free-threaded one or another kind. {get}"
    if version not in VERSIONS:
        served = f"{dotted(VERSIONS[0])} to {dotted(VERSIONS[-1])}"
        return f"The app needs Python {served}, and this is {dotted(version)}. {get}"
    if not _is_served(version, system):
        return f"With Python {dotted(version)}, the app needs a later version of this system. {get}"
    return None


def objection_to_this() -> str | None:
    is_standard = sys.implementation.name == "cpython" and not sysconfig.get_config_var("Py_GIL_DISABLED")
    return objection(sys.version_info[:2], this_system(), is_standard)


def find_suitable() -> str | None:
    """Another installed Python that suits."""
    names = (f"python{dotted(each)}" for each in (BEST, *VERSIONS))
    found = [path for path in map(shutil.which, names) if path]
    if sys.platform == "win32" and shutil.which("py"):
        listing = subprocess.run(["py", "-0p"], capture_output=True).stdout
        found += re.findall(r"[A-Za-z]:\\.*\.exe", os.fsdecode(listing))
    return next((path for path in found if _suits(path)), None)


def dotted(version: tuple[int, ...]) -> str:
    return ".".join(map(str, version))


def _is_served(version: tuple[int, ...], system: System) -> bool:
    return any(each[:2] == system[:2] and each.release <= system.release for each in systems_for(version))


def _suits(python: str) -> bool:
    try:
        return subprocess.run([python, __file__], capture_output=True).returncode == 0
    except OSError:  # listed, but no longer there
        return False


if __name__ == "__main__":
    sys.exit(objection_to_this())
