"""Hearing of changes in a folder. What we hear is only a hint: events get lost, and watchers die."""

import os
import threading
from collections.abc import Generator
from pathlib import Path

_STEP_MS = 200
_TICK_MS = 400


class WatcherFailed(Exception):
    """The system's file watcher could not start or has stopped, so changes are no longer heard."""


def hints(folder: Path, stop: threading.Event) -> Generator[set[str], None, None]:
    """Batches of paths, with an empty batch now and then. Changes are heard from the first batch on."""
    import watchfiles

    root = str(folder)
    try:
        for events in watchfiles.watch(
            root,
            watch_filter=None,
            debounce=_TICK_MS,
            step=_STEP_MS,
            rust_timeout=_TICK_MS,
            yield_on_timeout=True,
            stop_event=stop,
            force_polling=False,
            ignore_permission_denied=False,
        ):
            yield {path for _change, where in events if (path := _relative(root, where)) is not None}
    except (OSError, RuntimeError, ValueError) as error:
        raise WatcherFailed(str(error)) from error


def _relative(root: str, where: str) -> str | None:
    """The path within the folder, or None if it is outside.

    The watcher follows links to folders, and may report a change only under the link's name.
    """
    if where == root:
        return ""
    folder, name = os.path.split(where)
    real = os.path.join(os.path.realpath(folder), name)
    inside = root.rstrip(os.sep) + os.sep
    return real.removeprefix(inside).replace(os.sep, "/") if real.startswith(inside) else None
