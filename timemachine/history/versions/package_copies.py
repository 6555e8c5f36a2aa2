"""A version of a package, written out to be opened in its usual program."""

import os
from pathlib import Path

from timemachine.history.versions.export import copy_version
from timemachine.history.versions.temp_copies import Version, dated_name, scratch_folder
from timemachine.system.durable import StorageErrors
from timemachine.system.progress import Progress


def package_to_open(version: Version, moment: int, progress: Progress) -> Path:
    """Write a copy with read-only parts, as `copy_to_open` does for a file."""
    copy = scratch_folder("opened") / dated_name(version.path, moment)
    copy_version(version.history, version.entry, copy, progress)
    with StorageErrors(copy.parent):
        for parent, _folders, names in os.walk(copy):
            for part in (Path(parent, name) for name in names):
                if not part.is_symlink():
                    part.chmod(0o400)
    return copy
