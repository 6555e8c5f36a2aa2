"""Which snapshots clean-up keeps. Pure functions, with every margin in this one file.

Age is counted in days that have snapshots, never read from the clock: neither a wrong date nor a long
absence makes anything old.
"""

from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date

from timemachine.history.history import without_deleted_branches
from timemachine.model import Branch, Change, ChangeKind, Entry, Snapshot
from timemachine.system.clock import local_time

_TODAY = 1  # it may have only just begun, so it comes on top of each span
EVERYTHING_DAYS = _TODAY + 7
HOURLY_DAYS = EVERYTHING_DAYS + 30
DAILY_DAYS = HOURLY_DAYS + 365
SAFETY_DAYS = _TODAY + 30
PREVIOUS_VERSION_DAYS = _TODAY + 30  # counted from when it was replaced

_LEAST_LARGE, _MOST_LARGE = 1_000_000, 10_000_000
_LARGE_SHARE = 50
WORTHWHILE_SHARE = 0.1  # of a large file's least size: what each of its versions must free, on average


@dataclass(frozen=True)
class VersionSpan:
    """A version of a file, and the snapshots of one branch that hold it."""

    entry: Entry
    first: int  # sequences
    last: int
    ended: int  # the snapshot that replaced or deleted it
    was_deleted: bool
    rank: int = 0  # 1 is the file's newest version
    file_is_present: bool = True


@dataclass(frozen=True)
class Verdict:
    """What stays. Snapshots are given by their sequence numbers, and each set holds the one before it."""

    whole: set[int]  # kept on purpose, with every file in them
    never_removed: set[int]  # not even under pressure, though they may lose a large version
    kept: set[int]  # by the rules of age
    spared: list[Entry]  # large versions that stay, whichever snapshots hold them


def large_from(bound: int) -> int:
    """The size from which a file counts as large, under a size limit or a floor of free space."""
    return min(max(bound // _LARGE_SHARE, _LEAST_LARGE), _MOST_LARGE)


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
    large: int | None,
) -> Verdict:
    """Decide what stays.

    `pinned` are ids that something else relies on. `large` is the size of a large file, and is given only under
    pressure. `changes_of` is slow, so it is asked only if anything may go.
    """
    age = ages(newest_first)
    living = without_deleted_branches(list(newest_first), branches)
    tips = {
        snapshot.branch: snapshot.id for snapshot in reversed(living) if not branches[snapshot.branch].deleted
    }
    inhabited = {snapshot.branch for snapshot in newest_first}
    needed = {*pinned, *tips.values(), *(branches[branch].origin for branch in inhabited)}
    whole = {
        snapshot.sequence
        for snapshot in newest_first
        if snapshot.name
        or snapshot.id in needed
        or (snapshot.kind.is_safety_net and age[snapshot.sequence] < SAFETY_DAYS)
    }
    never_removed = whole | {sequence for sequence, days in age.items() if days < EVERYTHING_DAYS}
    kept = never_removed | {snapshot.sequence for snapshot in living if snapshot.parent is None}
    kept |= set({_period(each, age[each.sequence]): each.sequence for each in reversed(living)}.values())
    spared: list[Entry] = []
    if large or len(kept) < len(newest_first):
        by_branch = defaultdict(list)
        for snapshot in reversed(living):
            by_branch[snapshot.branch].append(snapshot)
        for line in by_branch.values():
            spans = list(_spans(line, changes_of))
            precious = [span for span in spans if _is_spared(span, age[span.ended], large)]
            spared += [span.entry for span in precious if large and span.entry.size >= large]
            never_removed |= _covering(line, never_removed, precious)
            kept |= never_removed
            kept |= _covering(line, kept, (span for span in spans if span.rank <= keep_versions))
    return Verdict(whole, never_removed, kept, spared)


def _is_spared(span: VersionSpan, days_since_it_ended: int, large: int | None) -> bool:
    """Whether a version stays however little room there is."""
    if span.was_deleted and span.rank == 1:
        return True
    if span.file_is_present and span.rank == 2 and days_since_it_ended < PREVIOUS_VERSION_DAYS:
        return True
    return large is not None and span.entry.size < large and days_since_it_ended < EVERYTHING_DAYS


def _period(snapshot: Snapshot, age: int) -> object:
    moment = local_time(snapshot.time)
    if age < HOURLY_DAYS:
        return snapshot.branch, "hour", moment.date(), moment.hour, moment.utcoffset()
    return snapshot.branch, moment.date() if age < DAILY_DAYS else moment.isocalendar()[:2]


def _spans(
    oldest_first: list[Snapshot], changes_of: Callable[[Snapshot], list[Change]]
) -> Iterator[VersionSpan]:
    """The versions that ended on this branch. Those that it inherited are safe in its starting point."""
    ended: dict[str, list[VersionSpan]] = {}  # by the file's latest path
    since: dict[str, int] = {}
    superseded: list[list[VersionSpan]] = []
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
            if _is_same_version(change):
                continue
            first = since.pop(path, None)
            if change.before and change.before.is_saved and first is not None:
                is_deleted = change.kind is ChangeKind.REMOVED
                span = VersionSpan(change.before, first, previous, snapshot.sequence, is_deleted)
                ended.setdefault(path, []).append(span)
            if change.after:
                since[path] = snapshot.sequence
        previous = snapshot.sequence
    stories = [(story, path in since) for path, story in ended.items()] + [
        (story, False) for story in superseded
    ]
    for story, is_present in stories:
        for rank, span in enumerate(reversed(story), 1 + is_present):
            yield replace(span, rank=rank, file_is_present=is_present)


def _is_same_version(change: Change) -> bool:
    """Whether only the permissions changed, which must not push the real previous version down a rank."""
    before, after = change.before, change.after
    return bool(before and after and before.kind is after.kind and before.content == after.content)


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
