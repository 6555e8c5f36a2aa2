"""The system's watchers, each shared by several folders.

Every watcher has threads and descriptors of its own, and wakes several times a second. So small folders on one drive
share one. When it fails, its folders are parted into two groups, until the one that causes the failures is alone.
"""

import os
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Hashable, Iterable

from timemachine.folder.watch import hints, subprocess_hints
from timemachine.folder.watch.hints import Events, WatcherFailed
from timemachine.system.processes import priority

_ATTEMPTS = 3


class SharedWatcherFailed(WatcherFailed):
    """A watcher of several folders has failed, so another folder may be the cause. Subscribe again at once."""


class Subscription:
    """One folder's part in a watcher. It collects the events at and below `root`, and calls `wake` for each batch."""

    def __init__(self, root: str, watcher: "_Watcher", wake: Callable[[], None]) -> None:
        self.root, self.watcher, self.wake = root, watcher, wake
        self.places: set[str] = set()  # none once it is leaving
        self.failure: WatcherFailed | None = None
        self.is_in_effect = threading.Event()  # whether the watcher has taken up the latest `places`
        self._batches: deque[Events] = deque()

    def put(self, events: Events) -> None:
        if events:
            self._batches.append(events)
            self.wake()

    def take(self) -> Events:
        """The events since the last call."""
        return [event for _ in range(len(self._batches)) for event in self._batches.popleft()]


class SharedWatchers:
    """Gives each folder a part in a watcher. Safe to share between threads."""

    def __init__(self, canary: str, apart_from: int) -> None:
        """`canary` is a file that something touches regularly. From `apart_from` directories on, a child listens."""
        self.canary, self.apart_from = canary, apart_from
        self.mutex = threading.Lock()
        self.halves: dict[str, tuple[int, ...]] = {}  # which way each folder went at each failure
        self._watchers: list[_Watcher] = []

    def subscribe(
        self,
        root: str,
        places: Iterable[str],
        group: Hashable,
        wake: Callable[[], None],
        old: Subscription | None,
    ) -> Subscription:
        """Listen to `places` through a new watcher of the system's, with no gap after `old`. Waits until it listens.

        Only folders of the same `group` share a watcher.
        """
        wanted = set(places)
        with self.mutex:
            if old and old.failure:
                return old
            key = group, self.halves.get(root)
            self._watchers = [each for each in self._watchers if not each.has_ended]
            candidates = [old.watcher] if old else [each for each in self._watchers if each.key == key]
            watcher = next((each for each in candidates if each.has_room(root, len(wanted))), None)
            if watcher is None:
                self._watchers.append(watcher := _Watcher(self, key))
            new = old if old and old.watcher is watcher else Subscription(root, watcher, wake)
            watcher.change(new, wanted)
        new.is_in_effect.wait()
        if old and old is not new:
            self.unsubscribe(old, wants_the_rest=True)
            new.put(old.take())
            new.failure = new.failure or old.failure
        return new

    def unsubscribe(self, subscription: Subscription, *, wants_the_rest: bool = False) -> None:
        """Waits until the system has let go of its places."""
        with self.mutex:
            if subscription.watcher.has_ended:
                return
            subscription.watcher.change(subscription, set())
            if not wants_the_rest:
                subscription.watcher.stop_if_unused()
        subscription.is_in_effect.wait()


class _Watcher:
    """The thread that reads one watcher of the system's, and replaces it whenever the places to listen to change.

    The owner's mutex guards its members and their places.
    """

    def __init__(self, owner: SharedWatchers, key: Hashable) -> None:
        self.key = key
        self.has_ended = False
        self.canary_heard_at = time.monotonic()
        self.starting_took = 0.0
        self._owner = owner
        self._members: list[Subscription] = []
        self._source: Generator[Events, None, None] | None = None
        self._changed: set[Subscription] = set()
        self._stop = threading.Event()
        threading.Thread(target=self._run, name="listener", daemon=True).start()

    def has_room(self, root: str, places: int) -> bool:
        """Starting on a directory holds Python's lock, so a shared watcher has only so many."""
        others = sum(len(each.places) for each in self._members if each.root != root)
        return not self._stop.is_set() and (not others or others + places < self._owner.apart_from)

    def change(self, member: Subscription, places: set[str]) -> None:
        member.places = places
        member.is_in_effect.clear()
        self._changed.add(member)
        if member not in self._members:
            self._members = [*self._members, member]

    def stop_if_unused(self) -> None:
        if not any(each.places for each in self._members):
            self._stop.set()

    def _run(self) -> None:
        priority.give_way()
        failure = None
        try:
            while self._take_up_changes():
                assert self._source
                self._hand_out(next(self._source, []))
        except Exception as error:  # whatever it is, the folders must learn that they are not heard
            failure = error
        try:
            if self._source:
                self._source.close()
        finally:
            self._end(failure)

    def _take_up_changes(self) -> bool:
        """False once no folder is left."""
        with self._owner.mutex:
            self.stop_if_unused()
            if self._stop.is_set():
                return False
            changed, self._changed = self._changed, set()
        if changed:
            began, old = time.monotonic(), self._source
            self._source, events = self._started()
            self.canary_heard_at = time.monotonic()
            self.starting_took = max(0, self.canary_heard_at - began - hints.TICK_SECONDS)
            self._hand_out(events)
            if old:  # only now, so that there is no gap
                try:
                    self._hand_out(next(old, []))
                finally:
                    old.close()
            with self._owner.mutex:
                done = changed - self._changed
                self._members = [each for each in self._members if each.places or each not in done]
                for member in done:
                    member.is_in_effect.set()
        return True

    def _started(self) -> tuple[Generator[Events, None, None], Events]:
        attempts_left = _ATTEMPTS
        while True:
            places = self._usable_places()
            is_large = len(places) >= self._owner.apart_from
            listen = subprocess_hints.hints_from_subprocess if is_large else hints.hints
            source = listen([*places, self._owner.canary], self._stop)
            try:
                return source, next(source, [])
            except WatcherFailed:
                attempts_left -= 1
                if not attempts_left or all(map(_is_usable, places)):
                    raise

    def _usable_places(self) -> list[str]:
        """One that has gone or is locked would fail them all. Its folder gets a hint of it, and looks for itself."""
        usable: set[str] = set()
        for member in self._members:
            places = member.places
            lost = {place for place in places if not _is_usable(place)}
            places -= lost - {member.root}
            usable |= places - lost
            member.put([(place, True) for place in lost])
        return sorted(usable)

    def _hand_out(self, events: Events) -> None:
        if any(place == self._owner.canary for place, _has_appeared in events):
            self.canary_heard_at = time.monotonic()
            events = [event for event in events if event[0] != self._owner.canary]
        for member in self._members if events else ():
            member.put([event for event in events if event[0].startswith(member.root)])

    def _end(self, failure: Exception | None) -> None:
        with self._owner.mutex:
            self.has_ended = True
            self._stop.set()
            staying = [each for each in self._members if each.places]
            is_shared = len(staying) > 1
            for number, member in enumerate(staying):
                before = self._owner.halves.pop(member.root, ())
                if (
                    is_shared
                ):  # otherwise it starts afresh, or a fault of the system's would part all for good
                    self._owner.halves[member.root] = (*before, number % 2)
            for member in self._members:
                if failure:
                    member.failure = (SharedWatcherFailed if is_shared else WatcherFailed)(str(failure))
                    member.failure.__cause__ = failure
                member.is_in_effect.set()
                member.wake()


def _is_usable(place: str) -> bool:
    try:
        if not os.access(place, os.R_OK):  # quick, but some network drives say no to what they allow
            os.scandir(place).close()
    except OSError:
        return False
    return True
