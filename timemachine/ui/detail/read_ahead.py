"""Comparing the versions next to those on show, before the user steps to them."""

from collections.abc import Callable, Sequence

from timemachine.compare.values import Comparison, Status
from timemachine.history.versions.temp_copies import Version
from timemachine.model import name_of
from timemachine.service.jobs import Job, Queue
from timemachine.system.progress import Progress
from timemachine.ui.session import Session
from timemachine.ui.sides import Pair

_Key = tuple[str, bytes | None, bytes | None]  # the file's name, and each side's content
_Versions = tuple[Version | None, Version | None]


class ReadAhead:
    """Keeps the comparisons of the pair on show and of its neighbours, and no others.

    It has a queue and a worker process of its own, so what the user asks for never waits behind it.
    """

    def __init__(self, session: Session) -> None:
        self._session = session
        self._comparisons = session.new_comparisons()
        self._shown: _Key | None = None
        self._neighbours: dict[_Key, _Versions] = {}  # the likelier first
        self._known: dict[_Key, Comparison | None] = {}  # None where it failed
        self._running: tuple[_Key, Job] | None = None
        self._waiting: Callable[[Comparison | None], object] | None = None
        self._is_held = False  # while the pair on show is on its way
        self._has_worker = False

    def turn_to(self, pair: Pair | None, neighbours: Sequence[Pair]) -> None:
        """Says what is on show now. Nothing is started until `note_shown`."""
        self._shown, self._waiting, self._is_held = _key(pair) if pair else None, None, True
        if self._running and self._running[0] != self._shown:
            self._stop()
        self.expect(neighbours)

    def expect(self, neighbours: Sequence[Pair]) -> None:
        self._neighbours = {key: _versions(pair) for pair in neighbours if (key := _key(pair))}
        wanted = {self._shown, *self._neighbours}
        self._known = {key: found for key, found in self._known.items() if key in wanted}
        if self._running and self._running[0] not in wanted:
            self._stop()
        self._work()

    def ask(self, answer: Callable[[Comparison | None], object]) -> None:
        """Answers with the comparison on show, once it is made, or with None if it was not read ahead."""
        if self._running and self._running[0] == self._shown:
            self._waiting = answer
        else:
            answer(self._known.get(self._shown) if self._shown else None)

    def note_shown(self, comparison: Comparison | None) -> None:
        """Says that the pair on show needs no more work, and keeps its comparison for stepping back."""
        if self._shown and self._neighbours:
            self._keep(self._shown, comparison)
        self._is_held = False
        self._work()

    def _keep(self, key: _Key, comparison: Comparison | None) -> None:
        # A limit or a crash may not be met a second time.
        self._known[key] = comparison if comparison and comparison.status is Status.OK else None

    def _work(self) -> None:
        if self._running:
            return
        jobs = self._session.jobs
        key = next((each for each in self._neighbours if each not in self._known), None)
        if key and not self._is_held:
            before, after = self._neighbours[key]

            def work(progress: Progress) -> Comparison:
                return self._comparisons.compare(before, after, progress)

            # A failure is told when the user gets there, and it is tried again.
            job = jobs.start(Queue.READ_AHEAD, work, self._learn, lambda error: self._learn(None))
            self._running, self._has_worker = (key, job), True
        elif self._has_worker and not self._neighbours:
            self._has_worker = False
            jobs.start(Queue.READ_AHEAD, lambda progress: self._comparisons.close(), _ignore, _ignore)

    def _learn(self, comparison: Comparison | None) -> None:
        assert self._running
        self._keep(self._running[0], comparison)
        answer, self._waiting, self._running = self._waiting, None, None
        if answer:
            answer(comparison)
        self._work()

    def _stop(self) -> None:
        assert self._running
        self._running[1].abandon()
        self._running = None
        self._comparisons.cancel()


def _ignore(_outcome: object) -> None:
    """Closing has no result, and what it fails to delete is swept with the old copies."""


def _versions(pair: Pair) -> _Versions:
    return pair.version(pair.before or pair.after), pair.version(pair.after)


def _key(pair: Pair) -> _Key | None:
    """None unless each side is a stored file or is absent: anything else may change, or is not compared."""
    before, after = _versions(pair)
    if any(not side.snapshot or side.is_planned or side.is_package for side in pair.sides):
        return None
    if not (last := after or before) or any(side.entry and side.entry.was_cleaned_up for side in pair.sides):
        return None
    return name_of(last.path), before.entry.ref if before else None, after.entry.ref if after else None
