"""Hearing of changes through a process of its own.

watchfiles holds Python's lock while it starts on each directory. With very many, that would hold up the window
and every other folder.
"""

import json
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Generator, Sequence

from timemachine.folder.watch.hints import Events, WatcherFailed, hints
from timemachine.system.processes.frozen import own_command

_FROM_STDIN = "-"


def hints_from_subprocess(places: Sequence[str], stop: threading.Event) -> Generator[Events, None, None]:
    """Batches as from `hints`, heard by a child process. Each has all that was heard before it was asked for."""
    try:
        with subprocess.Popen(
            [*own_command(), "--watch-worker", _FROM_STDIN],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
        ) as worker:
            assert worker.stdin and worker.stdout
            try:
                with worker.stdin:
                    worker.stdin.write(json.dumps(places).encode())
                events: Events = []
                asked_at = time.monotonic()  # the same clock in every process
                for line in worker.stdout:
                    if stop.is_set():
                        return
                    if not line.endswith(b"\n"):
                        break
                    if isinstance(said := json.loads(line), str):
                        raise WatcherFailed(said)
                    events += said["events"]
                    if said["time"] >= asked_at:  # earlier lines were waiting in the pipe
                        yield events
                        events, asked_at = [], time.monotonic()
                raise WatcherFailed(f"The watcher ended with code {worker.wait()}")
            finally:
                worker.kill()
    except OSError as error:
        raise WatcherFailed(str(error)) from error


def serve(place: str) -> None:
    """The child process: prints each batch of events, or the reason for a failure, as a line of JSON.

    Empty batches are printed too, so the process soon ends once no one reads.
    """
    if hasattr(signal, "SIGPIPE"):
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    try:
        for batch in hints(json.load(sys.stdin) if place == _FROM_STDIN else [place], threading.Event()):
            print(json.dumps({"time": time.monotonic(), "events": batch}), flush=True)
    except WatcherFailed as error:
        print(json.dumps(str(error)), flush=True)
