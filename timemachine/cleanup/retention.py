"""Which snapshots clean-up keeps. Pure functions, with every margin in this one file.

Age is counted in days that have snapshots, never read from the clock: neither a wrong date nor a long
absence makes anything old.
"""

from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date

from timemachine.history.history import without_deleted_branches
from timemachine.model import Branch, Change, ChangeKind, Snapshot
from timemachine.system.clock import local_time

_TODAY = 1  # it may have only just begun, so it comes on top of each span
EVERYTHING_DAYS = _TODAY + 7
HOURLY_DAYS = EVERYTHING_DAYS + 30
DAILY_DAYS = HOURLY_DAYS + 365
SAFETY_DAYS = _TODAY + 30


@dataclass(frozen=True)
class VersionSpan:
    """A version of a file, and the snapshots of one branch that hold it."""

    first: int  # sequences
    last: int
    rank: int  # 1 is the file's newest version
    is_last_of_deleted: bool


@dataclass(frozen=True)
class Verdict:
    """The snapshots that stay, by their sequence numbers."""

    never_removed: set[int]  # not even to keep within a limit
    kept: set[int]  # those, and what the rules of age keep


def ages(newest_first: Sequence[Snapshot]) -> dict[int, int]:
    days: set[date] = set()
    found = {}
    for snapshot in newest_first:
        days.add(local_time(snapshot.time).date())
        found[snapshot.sequence] = len(days) - 1
    return found


def judge(
    newest_first: Sequence[Snapshot],
    branches: Mapping[str, Branch],
    pinned: Iterable[str],
    keep_versions: int,
    changes_of: Callable[[Snapshot], list[Change]],
    *,
    under_pressure: bool,
) -> Verdict:
    """Decide which snapshots stay.

    `pinned` are ids that something else relies on. `changes_of` is slow, so it is asked only if anything may go.
    """
    age = ages(newest_first)
    living = without_deleted_branches(list(newest_first), branches)
    tips = {
        snapshot.branch: snapshot.id for snapshot in reversed(living) if not branches[snapshot.branch].deleted
    }
    inhabited = {snapshot.branch for snapshot in newest_first}
    needed = {*pinned, *tips.values(), *(branches[branch].origin for branch in inhabited)}
    never_removed = {
        snapshot.sequence
        for snapshot in newest_first
        if snapshot.name
        or snapshot.id in needed
        or (snapshot.kind.is_safety_net and age[snapshot.sequence] < SAFETY_DAYS)
    }
    kept = never_removed | {sequence for sequence, days in age.items() if days < EVERYTHING_DAYS}
    kept |= {snapshot.sequence for snapshot in living if snapshot.parent is None}
    kept |= set({_period(each, age[each.sequence]): each.sequence for each in reversed(living)}.values())
    if under_pressure or len(kept) < len(newest_first):
        by_branch = defaultdict(list)
        for snapshot in reversed(living):
            by_branch[snapshot.branch].append(snapshot)
        for line in by_branch.values():
            spans = list(_spans(line, changes_of))
            never_removed |= _covering(
                line, never_removed, (span for span in spans if span.is_last_of_deleted)
            )
            kept |= never_removed
            kept |= _covering(line, kept, (span for span in spans if span.rank <= keep_versions))
    return Verdict(never_removed, kept)


def _period(snapshot: Snapshot, age: int) -> object:
    moment = local_time(snapshot.time)
    if age < HOURLY_DAYS:
        return snapshot.branch, "hour", moment.date(), moment.hour, moment.utcoffset()
    return snapshot.branch, moment.date() if age < DAILY_DAYS else moment.isocalendar()[:2]


def _spans(
    oldest_first: list[Snapshot], changes_of: Callable[[Snapshot], list[Change]]
) -> Iterator[VersionSpan]:
    """The versions that ended on this branch. Those that it inherited are safe in its starting point."""
    ended: dict[str, list[tuple[int, int, bool]]] = {}  # by the file's latest path: first, last, then deleted
    since: dict[str, int] = {}
    superseded: list[list[tuple[int, int, bool]]] = []
    previous = 0
    for snapshot in oldest_first:
        for change in changes_of(snapshot):
            path = change.path
            if change.moved_from is not None:
                superseded.append(ended.pop(path, []))  # another file, deleted from this name earlier
                ended[path] = ended.pop(change.moved_from, [])
                if change.moved_from in since:
                    since[path] = since.pop(change.moved_from)
                continue
            if change.before and path in since:
                ended.setdefault(path, []).append(
                    (since.pop(path), previous, change.kind is ChangeKind.REMOVED)
                )
            if change.after:
                since[path] = snapshot.sequence
        previous = snapshot.sequence
    stories = [(story, path in since) for path, story in ended.items()] + [
        (story, False) for story in superseded
    ]
    for story, is_present in stories:
        for rank, (first, last, then_deleted) in enumerate(reversed(story), 1 + is_present):
            yield VersionSpan(first, last, rank, then_deleted and rank == 1)


def _covering(line: list[Snapshot], already: set[int], spans: Iterable[VersionSpan]) -> set[int]:
    """The fewest further snapshots that leave each of these versions in at least one."""
    held = [snapshot.sequence for snapshot in line if snapshot.sequence in already]
    added = set()
    for span in sorted(spans, key=lambda span: span.last):
        place = bisect_left(held, span.first)
        if place == len(held) or held[place] > span.last:
            insort(held, span.last)
            added.add(span.last)
    return added
