"""Letting the user's programs go first, for the processor and the disk alike.

Not the very lowest priority: a background thread that is kept waiting may hold Python's own lock, or a history's.
"""

import os
import sys
import threading
from collections.abc import Callable

from timemachine.system.log import record_failure

_NICE = 10
_SET_IO_PRIORITY = {"x86_64": 251, "aarch64": 30}  # Linux's C library has no name for this call
_IO_OF_THREAD, _LAST_OF_ORDINARY_IO = 1, 2 << 13 | 7
_MACOS_UTILITY = 0x11
_WINDOWS_THIS_THREAD, _WINDOWS_BACKGROUND = -2, 0x10000

_this_thread = threading.local()


def give_way() -> None:
    """Lowers the calling thread's priority, for good."""
    _this_thread.gives_way = True
    try:
        _lower()
    except OSError as error:  # the work matters more than its manners
        record_failure("A background thread could not lower its priority", error)


def handed_down() -> Callable[[], None] | None:
    """The initialiser that gives a pool's threads the calling thread's priority. Only Linux does that itself."""
    return give_way if getattr(_this_thread, "gives_way", False) else None


def _lower() -> None:
    import ctypes

    if sys.platform == "win32":
        kernel = ctypes.WinDLL("kernel32", use_last_error=True)
        if not kernel.SetThreadPriority(ctypes.c_void_p(_WINDOWS_THIS_THREAD), _WINDOWS_BACKGROUND):
            raise ctypes.WinError(ctypes.get_last_error())
    elif sys.platform == "darwin":
        if code := ctypes.CDLL(None).pthread_set_qos_class_self_np(_MACOS_UTILITY, 0):
            raise OSError(code, os.strerror(code))
    else:
        thread = threading.get_native_id()
        os.setpriority(os.PRIO_PROCESS, thread, max(_NICE, os.getpriority(os.PRIO_PROCESS, thread)))
        # On any other machine, the priority for the disk follows from the one just set.
        call = _SET_IO_PRIORITY.get(os.uname().machine) if sys.maxsize > 2**32 else None
        if call and ctypes.CDLL(None, use_errno=True).syscall(
            call, _IO_OF_THREAD, thread, _LAST_OF_ORDINARY_IO
        ):
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
