"""Running one of the app's own workers for a single answer."""

import os
import subprocess
import sys
from pathlib import Path

from timemachine.system.processes.frozen import import_path, own_command
from timemachine.system.processes.limits import NO_CONSOLE_FLAGS


def run_worker(arguments: list[str], request: bytes, seconds: float) -> bytes:
    """Its standard output, given `request` as its input. May raise OSError or SubprocessError."""
    return subprocess.run(
        [*own_command(), *arguments],
        input=request,
        capture_output=True,
        check=True,
        timeout=seconds,
        cwd=Path(sys.executable).parent,
        env=os.environ | {"PYTHONPATH": import_path()},
        creationflags=NO_CONSOLE_FLAGS,
    ).stdout
