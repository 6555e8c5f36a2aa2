"""Listening to one folder: to each directory that is saved, through no link, and to new ones as they appear."""

import os
import threading
import time
from collections.abc import Collection, Generator, Iterable, Mapping
from pathlib import Path

from timemachine.folder.changed_directories import DEEPEST
from timemachine.folder.skip_rules import Rules
from timemachine.folder.watch import hints, subprocess_hints
from timemachine.folder.watch.hints import Events, WatcherFailed
from timemachine.model import Skip, SkipCause, ancestors, join, name_of
from timemachine.system.progress import Progress

_ATTEMPTS = 3
_RENEWING_SHARE = 0.1  # of the time, at most


class Listener:
    """Turns the system's events into paths within the folder. Close it when done."""

    def __init__(
        self,
        folder: Path,
        rules: Rules,
        skipped: Iterable[Skip],
        canary: Path,
        apart_from: int,
        stop: threading.Event,
        progress: Progress,
    ) -> None:
        """`canary` is a file that something touches regularly. From `apart_from` directories on, a child listens."""
        self.canary_heard_at = time.monotonic()
        self._root, self._canary = os.path.realpath(folder), os.path.realpath(canary)
        self._rules, self._apart_from, self._stop, self._progress = rules, apart_from, stop, progress
        self._skipped = {skip.path: skip for skip in skipped}
        self._source: Generator[Events, None, None] | None = None
        self._unwatched: set[str] = set()  # directories to listen to from the next renewal on
        self._is_renewal_wanted = True
        self._not_before = 0.0

    def close(self) -> None:
        if self._source:
            self._source.close()

    def renew(self) -> None:
        """Replace the system's watcher soon."""
        self._is_renewal_wanted = True

    def note_skipped(self, skipped: Iterable[Skip]) -> None:
        """Take note of what the latest scan skipped."""
        now = {skip.path: skip for skip in skipped}
        self._note_new(path for path, skip in self._skipped.items() if now.get(path) != skip)
        self._skipped = now

    def next_batch(self) -> set[str]:
        """The paths that were heard of, if any, within half a second. The first call starts the listening."""
        is_due = (self._is_renewal_wanted or self._unwatched) and time.monotonic() >= self._not_before
        if self._source and not is_due:
            return self._paths(next(self._source, []))
        # What happened in a new directory before now went unheard.
        missed, self._unwatched, self._is_renewal_wanted = self._unwatched, set(), False
        began, old = time.monotonic(), self._source
        self._source, events = self._started()
        self._not_before = began + max(0, time.monotonic() - began - 0.4) / _RENEWING_SHARE
        if old:  # only now, so that there is no gap
            try:
                events += next(old, [])
            finally:
                old.close()
        return missed | self._paths(events)

    def _started(self) -> tuple[Generator[Events, None, None], Events]:
        attempts_left = _ATTEMPTS
        while True:
            places = [self._root]
            if hints.NEEDS_EACH_DIRECTORY:
                places = directories_to_watch(self._root, self._rules, self._skipped, self._progress)
            is_large = len(places) >= self._apart_from
            listen = subprocess_hints.hints_from_subprocess if is_large else hints.hints
            source = listen([*places, self._canary], self._stop)
            try:
                return source, next(source, [])
            except WatcherFailed:
                attempts_left -= 1
                if not attempts_left or all(map(os.path.isdir, places)):
                    raise

    def _paths(self, events: Events) -> set[str]:
        paths, inside = set(), os.path.join(self._root, "")
        for place, has_appeared in events:
            if place == self._canary:
                self.canary_heard_at = time.monotonic()
            elif place == self._root:
                paths.add("")
            elif place.startswith(inside):
                paths.add(path := place.removeprefix(inside).replace(os.sep, "/"))
                if has_appeared:
                    self._note_new([path])
        return paths

    def _note_new(self, paths: Iterable[str]) -> None:
        for path in paths if hints.NEEDS_EACH_DIRECTORY else ():
            place = os.path.join(self._root, path)
            is_directory = os.path.isdir(place) and not os.path.islink(place)
            if is_directory and not self._rules.is_surely_skipped(path, name_of(path)):
                self._unwatched.add(path)


def directories_to_watch(
    root: str, rules: Rules, skipped: Mapping[str, Skip], progress: Progress
) -> list[str]:
    """The directories in which a change can give something to save. One that cannot be listed is left out."""
    found, waiting = [], [(root, "")]
    while waiting:
        progress.stop_if_cancelled()
        place, path = waiting.pop()
        try:
            with os.scandir(place) as listing:
                folders = [item for item in listing if item.is_dir(follow_symlinks=False)]
        except OSError:  # the scan says so, and tries it again
            continue
        found.append(place)
        if (path in skipped and skipped[path].cause == SkipCause.SEARCHED) or path.count("/") >= DEEPEST:
            continue
        for item in folders:
            child = join(path, item.name)
            is_skipped = rules.is_surely_skipped(child, item.name) or (
                child in skipped and skipped[child].is_ignorable
            )
            if not is_skipped and _is_text(item.name):
                waiting.append((item.path, child))
    return found


def _is_text(name: str) -> bool:
    """watchfiles takes no other name. The probes look after those."""
    return name.isascii() or not any("\ud800" <= each <= "\udfff" for each in name)


def is_at_or_below(path: str, others: Collection[str]) -> bool:
    return path in others or any(folder in others for folder in ancestors(path))
