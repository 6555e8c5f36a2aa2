"""Listening to one folder: to each directory that is saved, through no link, and to new ones as they appear."""

import math
import os
import time
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping
from pathlib import Path

from timemachine.folder.changed_directories import DEEPEST
from timemachine.folder.skip_rules import Rules
from timemachine.folder.watch import hints
from timemachine.folder.watch.hints import Events
from timemachine.folder.watch.shared_watchers import SharedWatchers, Subscription
from timemachine.model import Skip, SkipCause, ancestors, join, name_of
from timemachine.system import files
from timemachine.system.progress import Progress

_RENEWING_SHARE = 0.1  # of the time, at most


class Listener:
    """Turns the system's events into paths within the folder. Close it when done."""

    def __init__(
        self,
        folder: Path,
        rules: Rules,
        skipped: Iterable[Skip],
        watchers: SharedWatchers,
        group: Hashable,
        wake: Callable[[], None],
        progress: Progress,
    ) -> None:
        """It may share a watcher with others of its `group`. Another thread calls `wake` when there is a batch."""
        self._root = os.path.realpath(folder)
        self._rules, self._progress = rules, progress
        self._watchers, self._group, self._wake = watchers, group, wake
        self._skipped = {skip.path: skip for skip in skipped}
        self._subscription: Subscription | None = None
        self._unwatched: set[str] = set()  # directories to listen to from the next renewal on
        self._is_renewal_wanted = True
        self._not_before = 0.0

    @property
    def canary_heard_at(self) -> float:
        return self._subscription.watcher.canary_heard_at if self._subscription else time.monotonic()

    @property
    def due_at(self) -> float:
        """When `next_batch` has to be called, even if nothing is heard."""
        return self._not_before if self._is_renewal_wanted or self._unwatched else math.inf

    def close(self) -> None:
        if self._subscription:
            self._watchers.unsubscribe(self._subscription)

    def renew(self) -> None:
        """Replace the system's watcher soon."""
        self._is_renewal_wanted = True

    def note_skipped(self, skipped: Iterable[Skip]) -> None:
        """Take note of what the latest scan skipped."""
        now = {skip.path: skip for skip in skipped}
        self._note_new(path for path, skip in self._skipped.items() if now.get(path) != skip)
        self._skipped = now

    def next_batch(self) -> set[str]:
        """The paths that were heard of since the last call. The first call starts the listening."""
        missed = self._listen_anew() if time.monotonic() >= self.due_at else set()
        assert self._subscription
        if self._subscription.failure:
            raise self._subscription.failure
        return missed | self._paths(self._subscription.take())

    def listings_digest(self) -> int:
        """A number that changes with any name, size or date in the directories that are listened to."""
        digest, waiting = 0, [(files.long_path(self._root), "")]
        while waiting:
            place, path = waiting.pop()
            try:
                fields, folders = files.stat_fields_in(place)
            except OSError as error:
                digest = hash((digest, path, error.errno))
                continue
            self._progress.stop_if_cancelled()
            digest = hash((digest, path, *fields.items()))
            for name in _worth_entering(path, folders, self._rules, self._skipped):
                waiting.append((os.path.join(place, name), join(path, name)))
        return digest

    def _listen_anew(self) -> set[str]:
        """Returns the new directories, since what happened in them before now went unheard."""
        missed, self._unwatched, self._is_renewal_wanted = self._unwatched, set(), False
        began, places = time.monotonic(), [self._root]
        if hints.NEEDS_EACH_DIRECTORY:
            places += directories_to_watch(self._root, self._rules, self._skipped, self._progress)
        listing_took = time.monotonic() - began
        self._subscription = self._watchers.subscribe(
            self._root, places, self._group, self._wake, self._subscription
        )
        self._not_before = began + (listing_took + self._subscription.watcher.starting_took) / _RENEWING_SHARE
        return missed

    def _paths(self, events: Events) -> set[str]:
        paths, inside = set(), os.path.join(self._root, "")
        for place, has_appeared in events:
            if place == self._root:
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
                folders = [item.name for item in listing if item.is_dir(follow_symlinks=False)]
        except OSError:  # the scan says so, and tries it again
            continue
        found.append(place)
        for name in filter(_is_text, _worth_entering(path, folders, rules, skipped)):
            waiting.append((os.path.join(place, name), join(path, name)))
    return found


def _worth_entering(path: str, folders: list[str], rules: Rules, skipped: Mapping[str, Skip]) -> list[str]:
    """Those of a directory's subfolders in which a change can give something to save."""
    if (path in skipped and skipped[path].cause == SkipCause.SEARCHED) or path.count("/") >= DEEPEST:
        return []
    return [
        name
        for name in folders
        if not rules.is_surely_skipped(child := join(path, name), name)
        and not (child in skipped and skipped[child].is_ignorable)
    ]


def _is_text(name: str) -> bool:
    """watchfiles takes no other name. The probes look after those."""
    return name.isascii() or not any("\ud800" <= each <= "\udfff" for each in name)


def is_at_or_below(path: str, others: Collection[str]) -> bool:
    return path in others or any(folder in others for folder in ancestors(path))
