"""How much room is free where a file or folder is, or will be."""

import shutil
from pathlib import Path

from timemachine.system.durable import StorageErrors


def free_space(place: Path) -> int:
    with StorageErrors(place):
        return shutil.disk_usage(next(each for each in (place, *place.parents) if each.exists())).free
