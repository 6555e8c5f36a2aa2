"""The drives that a folder lies on, or that are mounted inside it."""

import os
from pathlib import Path

from msgspec import Struct

# File systems that another computer or program can change without this one's watcher hearing of it.
_REMOTE = ("nfs", "cifs", "smb", "afp", "webdav", "davfs", "9p", "vboxsf", "virtiofs", "fuse.", "macfuse")


class Mount(Struct, frozen=True):
    """A mounted file system."""

    place: str
    device: str
    is_remote: bool


def mounts_of(folder: Path) -> frozenset[Mount]:
    """It reads the system's table, and touches no drive."""
    if os.name == "nt":  # asking would spin up every drive, and mounts inside a folder are links there
        return frozenset([Mount(folder.anchor, "", folder.anchor.startswith("\\\\"))])
    import psutil

    table = [
        Mount(each.mountpoint, each.device, each.fstype.startswith(_REMOTE))
        for each in psutil.disk_partitions(all=True)
    ]
    holders = [each for each in table if folder.is_relative_to(each.place)]
    own = sorted(holders, key=lambda each: len(each.place))[-1:]
    return frozenset([*own, *(each for each in table if each.place.startswith(os.path.join(folder, "")))])
