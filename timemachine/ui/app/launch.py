"""Starts the window, or explains why it cannot start.

Qt is imported late, so that its failure can be reported.
"""

import builtins
import gc
import os
import sys
from pathlib import Path

from timemachine.errors import TimeMachineError
from timemachine.system.language import _


class NoWindow(TimeMachineError):
    """The window cannot open, because there is no display or a system library is missing."""

    kind = "no-display"


def no_display_message() -> str:
    return _(
        "The window cannot open, because no display was found. Start it from a desktop, "
        "or use “timemachine watch” and the other commands in “timemachine --help”."
    )


def missing_library_message(cause: str) -> str:
    return _(
        "The window cannot open, because a system library is missing ({cause}). "
        "Install it, or run “python packaging/run.py” in the project, which does so."
    ).format(cause=cause)


def launch(sample: bool, path: os.PathLike[str] | None = None, *, at_login: bool = False) -> int:
    """Opens the window, on the sample or at a path's history if asked. Returns the exit code once it has quit."""
    if sys.platform == "linux" and not any(
        map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))
    ):
        raise NoWindow(no_display_message())
    load_qt()
    from timemachine.ui.app.application import run
    from timemachine.ui.app.single_instance import StartRequest

    request = StartRequest.BACKGROUND if at_login else StartRequest.SAMPLE if sample else StartRequest.WINDOW
    return run(Path(path) if path else request, no_display_message, missing_library_message)


def load_qt() -> None:
    gc.disable()  # loading makes many objects and no garbage; `application` collects from then on
    plain_import = builtins.__import__
    try:
        import PySide6.QtWidgets  # noqa: F401
    except ImportError as error:
        raise NoWindow(missing_library_message(str(error).partition(":")[0])) from error
    # For `__feature__`, which we do not use, PySide would read the source of every module loaded from now on.
    builtins.__import__ = plain_import
