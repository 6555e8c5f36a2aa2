"""Hearing of changes through a process of its own.

On Linux, watchfiles visits every file before it listens, and holds Python's lock meanwhile. For a large folder
that would freeze the window.
"""

import json
import signal
import subprocess
import threading
from collections.abc import Generator
from pathlib import Path

from timemachine.folder.watch import hints as watch
from timemachine.system.processes.frozen import own_command


def hints(folder: Path, stop: threading.Event) -> Generator[set[str], None, None]:
    """As `watch.hints`."""
    try:
        worker = subprocess.Popen(
            [*own_command(), "--watch-worker", folder],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            start_new_session=True,
        )
    except OSError as error:
        raise watch.WatcherFailed(str(error)) from error
    with worker:
        try:
            for line in worker.stdout or ():
                if stop.is_set():
                    return
                if not line.endswith(b"\n"):
                    break
                if isinstance(batch := json.loads(line), str):
                    raise watch.WatcherFailed(batch)
                yield set(batch)
            raise watch.WatcherFailed(f"The watcher ended with code {worker.wait()}")
        finally:
            worker.kill()


def serve(folder: str) -> None:
    """Prints each batch as a line, or why it failed. There are empty ones, so it soon ends once no one reads."""
    if hasattr(signal, "SIGPIPE"):
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    try:
        for batch in watch.hints(Path(folder), threading.Event()):
            print(json.dumps(list(batch)), flush=True)
    except watch.WatcherFailed as error:
        print(json.dumps(str(error)), flush=True)
