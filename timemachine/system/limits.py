"""Keeping a helper process within bounds."""

import os
import subprocess
import sys

OUT_OF_MEMORY_EXIT = 86

if sys.platform == "win32":
    import ctypes
    from ctypes import wintypes

    NO_CONSOLE_FLAGS = subprocess.CREATE_NO_WINDOW
    _LIMIT_PROCESS_MEMORY = 0x100
    _EXTENDED_LIMIT_INFORMATION = 9

    class _BasicLimits(ctypes.Structure):
        _fields_ = (
            ("user_time_limits", ctypes.c_int64 * 2),
            ("flags", wintypes.DWORD),
            ("working_set_limits", ctypes.c_size_t * 2),
            ("active_process_limit", wintypes.DWORD),
            ("affinity", ctypes.c_size_t),
            ("classes", wintypes.DWORD * 2),
        )

    class _ExtendedLimits(ctypes.Structure):
        _fields_ = (
            ("basic", _BasicLimits),
            ("io_counters", ctypes.c_uint64 * 6),
            ("process_memory_limit", ctypes.c_size_t),
            ("job_limit_and_peaks", ctypes.c_size_t * 3),
        )

    def limit_memory(size: int) -> None:
        """From now on, this process cannot hold more than `size` bytes."""
        kernel = ctypes.WinDLL("kernel32", use_last_error=True)
        kernel.CreateJobObjectW.restype = kernel.GetCurrentProcess.restype = wintypes.HANDLE
        job = wintypes.HANDLE(kernel.CreateJobObjectW(None, None))
        limits = _ExtendedLimits(basic=_BasicLimits(flags=_LIMIT_PROCESS_MEMORY), process_memory_limit=size)
        if not (
            kernel.SetInformationJobObject(
                job, _EXTENDED_LIMIT_INFORMATION, ctypes.byref(limits), ctypes.sizeof(limits)
            )
            and kernel.AssignProcessToJobObject(job, wintypes.HANDLE(kernel.GetCurrentProcess()))
        ):
            raise ctypes.WinError(ctypes.get_last_error())

elif sys.platform == "darwin":
    import resource
    import threading
    import time

    NO_CONSOLE_FLAGS = 0

    def limit_memory(size: int) -> None:
        """Ends this process once it holds more than `size` bytes: macOS does not enforce memory rlimits."""

        def watch() -> None:
            while resource.getrusage(resource.RUSAGE_SELF).ru_maxrss <= size:
                time.sleep(0.5)
            os._exit(OUT_OF_MEMORY_EXIT)

        threading.Thread(target=watch, daemon=True).start()

else:
    import resource

    NO_CONSOLE_FLAGS = 0

    def limit_memory(size: int) -> None:
        """From now on, this process cannot hold more than `size` bytes."""
        _soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
        limit = size if hard == resource.RLIM_INFINITY else min(size, hard)
        resource.setrlimit(resource.RLIMIT_DATA, (limit, hard))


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
