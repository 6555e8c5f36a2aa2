"""Deciding when a hint is acted on: once the folder is quiet, and ever less often for a file that never is."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

_SAVES_IN_A_ROW = 5  # before a file counts as busy
_BYTES_A_SECOND = 1_000_000  # a large file that keeps changing is read no faster than this, on average
_LARGE = 16_000_000


@dataclass
class _File:
    changed: float
    saved: float
    saves: int = 0
    size: int = 0
    is_held: bool = False


class BusyFileThrottle:
    """Holds back files that change all the time, such as a mailbox, a database or a download.

    After a few saves in a row, the wait before a file's next save doubles each time. Times are seconds on any one
    steady clock.
    """

    def __init__(self, calm: float, longest_hold: float, longest_hold_of_large: float) -> None:
        """A file that is left alone for `calm` is saved, and starts afresh."""
        self._calm = calm
        self._longest_hold, self._longest_hold_of_large = longest_hold, longest_hold_of_large
        self._files: dict[str, _File] = {}

    @property
    def held(self) -> set[str]:
        return {path for path, file in self._files.items() if file.is_held}

    def let_through(self, changed: set[str], now: float) -> set[str]:
        """Of these and of those held earlier, the ones to save."""
        for path in changed & self._files.keys():
            self._files[path].changed, self._files[path].is_held = now, True
        due = changed - self._files.keys()
        for path, file in list(self._files.items()):
            is_calm = now - file.changed >= self._calm
            if file.is_held and (is_calm or now - file.saved >= self._hold(file)):
                file.is_held, file.saved = False, now  # or it would keep the folder from going quiet
                due.add(path)
            if is_calm:
                del self._files[path]
        return due

    def note_saved(self, sizes: Mapping[str, int], now: float) -> None:
        for path, size in sizes.items():
            file = self._files.setdefault(path, _File(now, now))
            file.saved, file.saves, file.size = now, file.saves + 1, size

    def _hold(self, file: _File) -> float:
        doublings = min(file.saves - _SAVES_IN_A_ROW, 16)
        for_size = file.size / _BYTES_A_SECOND if file.size >= _LARGE and file.saves > 1 else 0
        for_saves = 0 if doublings < 0 else self._calm * (1 << doublings)
        return max(min(for_saves, self._longest_hold), min(for_size, self._longest_hold_of_large))


@dataclass
class Debouncer:
    """Collects hinted paths until the folder goes quiet, or the first has waited too long.

    Times are seconds on any one steady clock.
    """

    quiet: float
    longest_wait: float
    paths: set[str] = field(default_factory=set)
    _first: float = 0.0
    _last: float = 0.0

    def add(self, paths: set[str], now: float) -> None:
        if paths:
            self._first = self._first if self.paths else now
            self._last = now
            self.paths |= paths

    @property
    def due_at(self) -> float:
        """When the paths are due, unless more are added."""
        return min(self._last + self.quiet, self._first + self.longest_wait) if self.paths else math.inf

    def is_due(self, now: float) -> bool:
        return bool(self.paths) and (now - self._last >= self.quiet or now - self._first >= self.longest_wait)
