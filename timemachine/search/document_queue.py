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
from typing import Generic, NamedTuple, TypeVar

from timemachine.compare.formats import extension
from timemachine.history.versions.comparisons import Comparisons
from timemachine.history.versions.temp_copies import IN_USE, Version, scratch_folder, write_version
from timemachine.system.durable import StorageErrors
from timemachine.system.locks import Lock
from timemachine.system.processes import priority
from timemachine.system.progress import Progress

T = TypeVar("T")

_MOST_FILES, _MOST_BYTES = 400, 10_000_000
# Small files go to the worker together, because it stands idle between two requests.
_FILES_TOGETHER, _BYTES_TOGETHER = 40, 1_000_000
_SAFE_EXTENSION = re.compile(r"[a-z0-9]{1,16}")

_Answer = tuple[list[str] | None, float]  # the paragraphs, or None if it failed, and the seconds that it took


class _Copy(NamedTuple):
    path: Path
    size: int


class DocumentQueue(Generic[T]):
    """Copies of versions that wait for the worker, each with a label of the caller's. Close it."""

    def __init__(self, reader: Comparisons, progress: Progress) -> None:
        self._reader = reader
        self._progress = progress
        self._thread = ThreadPoolExecutor(1, "read documents", priority.handed_down())
        self._labels: deque[tuple[T, int]] = deque()  # with their files' sizes
        self._unsent: list[_Copy] = []
        self._sent: deque[Future[list[_Answer]]] = deque()
        self._bytes = 0
        self._numbers = count()
        self._afterwards = ExitStack()

    def has_room(self) -> bool:
        return len(self._labels) < _MOST_FILES // 2 and self._bytes < _MOST_BYTES // 2

    def put(self, label: T, version: Version) -> None:
        ending, size = extension(version.path), version.entry.size  # all that a reader takes from the name
        copy = (
            self._scratch / f"{next(self._numbers)}.{ending if _SAFE_EXTENSION.fullmatch(ending) else 'bin'}"
        )
        write_version(version, copy, self._progress)
        if (
            len(self._unsent) == _FILES_TOGETHER
            or sum(each.size for each in self._unsent) + size > _BYTES_TOGETHER
        ):
            self._send()
        self._unsent.append(_Copy(copy, size))
        self._labels.append((label, size))
        self._bytes += size

    def answers(self, *, every: bool) -> Iterator[tuple[T, list[str] | None, float]]:
        """Without `every`, it waits only while the queue is full."""
        while self._labels:
            if not self._sent:
                self._send()
            is_full = len(self._labels) > _MOST_FILES or self._bytes > _MOST_BYTES
            if not (every or is_full or self._sent[0].done()):
                return
            self._progress.stop_if_cancelled()
            answers = self._sent[0].result()
            self._sent.popleft()
            for paragraphs, seconds in answers:
                label, size = self._labels.popleft()
                self._bytes -= size
                yield label, paragraphs, seconds

    def close(self) -> None:
        with self._afterwards:
            self._thread.shutdown(wait=False, cancel_futures=True)
            while running := [answer for answer in self._sent if not answer.done()]:
                self._reader.cancel()
                wait(running, 0.05)

    @cached_property
    def _scratch(self) -> Path:
        folder = scratch_folder("compared")
        self._afterwards.callback(shutil.rmtree, folder, ignore_errors=True)  # what stays is swept later
        with StorageErrors(folder):
            self._afterwards.enter_context(Lock(folder / IN_USE))
        return folder

    def _send(self) -> None:
        if copies := [each.path for each in self._unsent]:
            self._sent.append(self._thread.submit(self._read, copies))
            self._unsent = []

    def _read(self, copies: list[Path]) -> list[_Answer]:
        self._progress.stop_if_cancelled()
        started = time.monotonic()
        texts = self._reader.paragraphs(copies)
        seconds, answers = time.monotonic() - started, []
        for copy, text in zip(copies, texts or [None] * len(copies), strict=True):
            if text is None and len(copies) > 1:  # another of them may be to blame
                answers += self._read([copy])
            else:
                answers.append((text, seconds))
                with suppress(OSError):  # it goes with its folder
                    copy.unlink()
        return answers
