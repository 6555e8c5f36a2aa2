"""Having the worker read documents while the caller gets on with other work."""

import re
import shutil
import time
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, suppress
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Generic, TypeVar

from timemachine.compare.formats import extension
from timemachine.errors import NotFound, Unavailable
from timemachine.history.versions.comparisons import Comparisons
from timemachine.history.versions.temp_copies import IN_USE, Version, scratch_folder, write_version
from timemachine.history.versions.text import paragraphs_in
from timemachine.system.durable import StorageErrors
from timemachine.system.locks import Lock
from timemachine.system.processes import priority
from timemachine.system.progress import Progress

T = TypeVar("T")

# Documents lie together, so both sides have work only if the caller can go far ahead.
_MOST_FILES = 3000
_MOST_BYTES = 40_000_000
_SAFE_EXTENSION = re.compile(r"[a-z0-9]{1,16}")

_Answer = tuple[list[str] | None, float]  # the paragraphs, or None if it failed, and the seconds that it took


class DocumentQueue(Generic[T]):
    """Copies of versions that wait for the worker, each with a label of the caller's. Close it."""

    def __init__(self, reader: Comparisons, progress: Progress) -> None:
        self._reader = reader
        self._progress = progress
        self._thread = ThreadPoolExecutor(1, "read documents", priority.handed_down())
        self._waiting: deque[tuple[T, int, Future[_Answer]]] = deque()
        self._bytes = 0
        self._numbers = count()
        self._afterwards = ExitStack()

    def put(self, label: T, version: Version) -> None:
        ending = extension(version.path)  # all that a reader takes from the name
        copy = (
            self._scratch / f"{next(self._numbers)}.{ending if _SAFE_EXTENSION.fullmatch(ending) else 'bin'}"
        )
        write_version(version, copy, self._progress)
        self._waiting.append((label, version.entry.size, self._thread.submit(self._read, copy)))
        self._bytes += version.entry.size

    def answers(self, *, every: bool) -> Iterator[tuple[T, list[str] | None, float]]:
        """Without `every`, it waits only while the queue is full."""
        while self._waiting:
            label, size, answer = self._waiting[0]
            if not (every or answer.done() or len(self._waiting) > _MOST_FILES or self._bytes > _MOST_BYTES):
                return
            self._progress.stop_if_cancelled()
            paragraphs, seconds = answer.result()
            self._waiting.popleft()
            self._bytes -= size
            yield label, paragraphs, seconds

    def close(self) -> None:
        with self._afterwards:
            self._thread.shutdown(wait=False, cancel_futures=True)
            while running := [answer for _label, _size, answer in self._waiting if not answer.done()]:
                self._reader.cancel()
                wait(running, 0.05)

    @cached_property
    def _scratch(self) -> Path:
        folder = scratch_folder("compared")
        self._afterwards.callback(shutil.rmtree, folder, ignore_errors=True)  # what stays is swept later
        with StorageErrors(folder):
            self._afterwards.enter_context(Lock(folder / IN_USE))
        return folder

    def _read(self, copy: Path) -> _Answer:
        self._progress.stop_if_cancelled()
        started = time.monotonic()
        try:
            paragraphs = paragraphs_in(self._reader.compare_files(copy, copy))
        except (NotFound, Unavailable):  # a virus scanner or a cleaning tool has taken the copy
            paragraphs = None
        with suppress(OSError):  # it goes with its folder
            copy.unlink()
        return paragraphs, time.monotonic() - started
