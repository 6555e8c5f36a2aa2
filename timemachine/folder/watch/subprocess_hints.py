"""Hearing of changes through a process of its own.

On Linux, watchfiles visits every file before it listens, and holds Python's lock meanwhile. For a large folder
that would freeze the window.
"""

import json
import signal
import subprocess
import sys
import threading
from collections.abc import Generator
from pathlib import Path

from timemachine.folder.watch.hints import WatcherFailed, hints
from timemachine.system.processes.frozen import own_command

# From this many files on, the pause would be long enough to notice.
SUBPROCESS_FROM_FILES = 5_000 if sys.platform == "linux" else None


def hints_from_subprocess(folder: Path, stop: threading.Event) -> Generator[set[str], None, None]:
    """The batches of changed paths that `hints` gives, heard by a child process."""
    try:
        worker = subprocess.Popen(
            [*own_command(), "--watch-worker", folder],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            start_new_session=True,
        )
    except OSError as error:
        raise WatcherFailed(str(error)) from error
    with worker:
        try:
            for line in worker.stdout or ():
                if stop.is_set():
                    return
                if not line.endswith(b"\n"):
                    break
                if isinstance(batch := json.loads(line), str):
                    raise WatcherFailed(batch)
                yield set(batch)
            raise WatcherFailed(f"The watcher ended with code {worker.wait()}")
        finally:
            worker.kill()


def serve(folder: str) -> None:
    """The child process: prints each batch of paths, or the reason for a failure, as a line of JSON.

    Empty batches are printed too, so the process soon ends once no one reads.
    """
    if hasattr(signal, "SIGPIPE"):
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    try:
        for batch in hints(Path(folder), threading.Event()):
            print(json.dumps(list(batch)), flush=True)
    except WatcherFailed as error:
        print(json.dumps(str(error)), flush=True)
