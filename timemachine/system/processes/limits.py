"""Keeping a helper process within bounds."""

import os
import subprocess
import sys
import threading
import time

OUT_OF_MEMORY_EXIT = 86
_WATCH_SECONDS = 0.2

if sys.platform == "win32":
    NO_CONSOLE_FLAGS = subprocess.CREATE_NO_WINDOW

    def _peak_memory() -> int:
        import psutil

        return int(psutil.Process().memory_info().peak_wset)

else:
    import resource

    NO_CONSOLE_FLAGS = 0

    def _peak_memory() -> int:
        """In bytes on macOS, the only one of these systems that asks."""
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def limit_memory(size: int) -> None:
    """Past `size` bytes, allocations fail (Linux) or this process exits with OUT_OF_MEMORY_EXIT."""
    if sys.platform == "linux":
        _soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
        limit = size if hard == resource.RLIM_INFINITY else min(size, hard)
        resource.setrlimit(resource.RLIMIT_DATA, (limit, hard))
    else:
        threading.Thread(target=_watch_memory, args=(size,), daemon=True).start()


def _watch_memory(size: int) -> None:
    while _peak_memory() <= size:
        time.sleep(_WATCH_SECONDS)
    os._exit(OUT_OF_MEMORY_EXIT)


def take_standard_streams() -> tuple[int, int]:
    """Private descriptors for standard input and output, out of the reach of libraries.

    A library that prints would corrupt the replies, and on Windows one that looks at standard input while
    it loads would hang behind our pending read.
    """
    taken = os.dup(0), os.dup(1)
    nothing = os.open(os.devnull, os.O_RDWR)
    os.dup2(nothing, 0)
    os.dup2(nothing, 1)
    os.close(nothing)
    return taken
