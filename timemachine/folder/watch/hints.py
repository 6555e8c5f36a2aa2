"""Hearing of changes from the system. What we hear is only a hint: events get lost, and watchers die."""

import os
import sys
import threading
from collections.abc import Generator, Sequence

# Elsewhere the system watches a whole tree by itself, and follows no links. On Linux, watchfiles would walk it,
# through every link and with Python's lock held.
NEEDS_EACH_DIRECTORY = sys.platform == "linux"
# Windows calls a directory modified whenever something in it is. Taken as a hint, that would rescan all below it.
REPORTS_PARENTS = sys.platform == "win32"
_STEP_MS = 200
_TICK_MS = 400
TICK_SECONDS = _TICK_MS / 1000  # the wait for an empty batch

Events = list[tuple[str, bool]]  # places on disk, each with whether it has just appeared


class WatcherFailed(Exception):
    """The system's file watcher could not start or has stopped, so changes are no longer heard."""


def hints(places: Sequence[str], stop: threading.Event) -> Generator[Events, None, None]:
    """Batches of events, with an empty batch now and then. Changes are heard from the first batch on."""
    import watchfiles

    try:
        for events in watchfiles.watch(
            *places,
            watch_filter=None,
            debounce=_TICK_MS,
            step=_STEP_MS,
            rust_timeout=_TICK_MS,
            yield_on_timeout=True,
            stop_event=stop,
            force_polling=False,
            ignore_permission_denied=False,
            recursive=not NEEDS_EACH_DIRECTORY,
        ):
            yield [
                (where, change is watchfiles.Change.added)
                for change, where in events
                if not (REPORTS_PARENTS and change is watchfiles.Change.modified and os.path.isdir(where))
            ]
    except (OSError, RuntimeError, ValueError) as error:
        raise WatcherFailed(str(error)) from error
