"""Work that goes on by itself, on a thread that gives way to the user's programs."""

import threading
from abc import ABC, abstractmethod

from timemachine.system.processes import priority
from timemachine.system.progress import Progress


class BackgroundThread(ABC):
    """A thread of low priority that can be asked to stop. A subclass gives it its work in `_run`."""

    def __init__(self, name: str) -> None:
        self._delay = 0.0
        self._progress = Progress()
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._run_gently, name=name, daemon=True)

    def start(self, after_seconds: float = 0) -> None:
        self._delay = after_seconds
        self._thread.start()

    def ask_to_stop(self) -> None:
        self._progress.cancelled = True
        self._stop.set()

    def has_ended(self, within_seconds: float = 0) -> bool:
        if self._thread.is_alive():
            self._thread.join(within_seconds)
        return not self._thread.is_alive()

    def _run_gently(self) -> None:
        if not self._stop.wait(self._delay):
            priority.give_way()
            self._run()

    @abstractmethod
    def _run(self) -> None: ...
