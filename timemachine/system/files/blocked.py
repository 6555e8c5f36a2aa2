"""Windows' Controlled folder access, which refuses a program's writes by saying that the file was not found."""

import errno
import os
import sys
from pathlib import Path

from timemachine.system.language import _

MAY_BLOCK = sys.platform == "win32"


def raise_if_blocked(error: FileNotFoundError, needed: str | Path) -> None:
    """`needed` is what the failed change depended on: the file that was to go, or the directory of a new one."""
    if MAY_BLOCK and os.path.lexists(needed):
        cause = _(
            "Windows seems to be blocking this app; in Windows Security, under Ransomware protection, "
            "allow {program} through Controlled folder access"
        )
        # In a virtual environment, `sys.executable` only starts the program that Windows judges.
        program = getattr(sys, "_base_executable", sys.executable)
        raise PermissionError(errno.EACCES, cause.format(program=program)) from error
