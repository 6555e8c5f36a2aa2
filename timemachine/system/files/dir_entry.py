"""The types that describe one name in a directory."""

import os
from typing import Protocol

StatFields = tuple[int, ...]  # the fields of a file's status that a scan compares, the size first


class Listed(Protocol):
    """The part of `os.DirEntry` that we use, so that a name can also be looked up without a listing."""

    @property
    def name(self) -> str: ...
    @property
    def path(self) -> str: ...
    def is_dir(self, *, follow_symlinks: bool) -> bool: ...
    def stat(self, *, follow_symlinks: bool) -> os.stat_result: ...
