"""Hiding a comparison's long lists from Python's garbage collector.

The window collects on its GUI thread, where each look through 100,000 rows would be a stall.
"""

import ctypes
from collections.abc import Iterable

_untrack = ctypes.PYFUNCTYPE(None, ctypes.py_object)(("PyObject_GC_UnTrack", ctypes.pythonapi))


def untrack(lists: Iterable[object]) -> None:
    """Skips what is not a list. Each is freed with its last reference only, so none may be part of a cycle."""
    for each in lists:
        if type(each) is list:
            _untrack(each)
