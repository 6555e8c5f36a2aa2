"""Finding what two sequences share, in close to linear time whatever they hold."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from itertools import islice

from rapidfuzz.distance import Indel

Items = Sequence[Hashable]
Run = tuple[int, int, int]  # the start before, the start after, the length
Gap = tuple[int, int, int, int]  # start and end before, start and end after

# An exact longest common subsequence costs the product of the lengths, so it is kept to this size.
_WINDOW = 2000
# In a long text few words are unique, but most phrases are.
_PHRASE_LENGTHS = (1, 6, 32)
_SAMPLE_ABOVE = 50_000
_MAX_DEPTH = 4


def shared_runs(before: Items, after: Items, *, prefer_unique: bool = False) -> list[Run]:
    """Stretches that are equal on both sides, in order.

    With `prefer_unique`, items that occur once on each side are matched first even in a short input, so
    that a paragraph is not given up for the sake of a few blank lines.
    """
    runs: list[Run] = []
    _match(before, after, 0, 0, runs, 0, prefer_unique)
    return runs


def gaps(runs: list[Run], before_length: int, after_length: int) -> Iterator[Gap]:
    """What lies in front of each run and after the last one. A gap may be empty."""
    i = j = 0
    for start_i, start_j, length in runs:
        yield i, start_i, j, start_j
        i, j = start_i + length, start_j + length
    yield i, before_length, j, after_length


def add_run(runs: list[Run], i: int, j: int, length: int) -> None:
    if not length:
        return
    if runs:
        last_i, last_j, last_length = runs[-1]
        if last_i + last_length == i and last_j + last_length == j:
            runs[-1] = (last_i, last_j, last_length + length)
            return
    runs.append((i, j, length))


def longest_increasing(values: Sequence[int]) -> list[int]:
    """The positions of a longest strictly increasing subsequence."""
    tails: list[int] = []
    tail_positions: list[int] = []
    previous: list[int] = []
    for position, value in enumerate(values):
        if not tails or value > tails[-1]:
            previous.append(tail_positions[-1] if tails else -1)
            tails.append(value)
            tail_positions.append(position)
        else:
            length = bisect_left(tails, value)
            previous.append(tail_positions[length - 1] if length else -1)
            tails[length] = value
            tail_positions[length] = position
    positions = []
    position = tail_positions[-1] if tails else -1
    while position >= 0:
        positions.append(position)
        position = previous[position]
    return positions[::-1]


def _match(a: Items, b: Items, i: int, j: int, runs: list[Run], depth: int, prefer_unique: bool) -> None:
    head = equal_length(a, b, 0, 0)
    add_run(runs, i, j, head)
    a, b, i, j = a[head:], b[head:], i + head, j + head
    if not a or not b:
        return
    tail = equal_length(a[::-1], b[::-1], 0, 0)
    a, b = a[: len(a) - tail], b[: len(b) - tail]
    if a and b and not set(a).isdisjoint(b):
        small = len(a) * len(b) <= _WINDOW * _WINDOW
        anchors: list[Run] = []
        if depth < _MAX_DEPTH and (prefer_unique or not small):
            anchors = _anchors(a, b, _PHRASE_LENGTHS[:1] if small else _PHRASE_LENGTHS)
        if anchors:
            for (a0, a1, b0, b1), anchor in zip(gaps(anchors, len(a), len(b)), [*anchors, None], strict=True):
                if a0 < a1 and b0 < b1:
                    _match(a[a0:a1], b[b0:b1], i + a0, j + b0, runs, depth + 1, prefer_unique)
                if anchor:
                    add_run(runs, i + anchor[0], j + anchor[1], anchor[2])
        else:
            for start_a, start_b, length in _exact(a, b) if small else _window_by_window(a, b):
                add_run(runs, i + start_a, j + start_b, length)
    add_run(runs, i + len(a), j + len(b), tail)


def equal_length(a: Items, b: Items, i: int, j: int) -> int:
    """How far the two agree from these positions. Comparing slices keeps the loop in C."""
    most = min(len(a) - i, len(b) - j)
    length, step = 0, 1
    while length < most:
        end = min(length + step, most)
        if a[i + length : i + end] == b[j + length : j + end]:
            length, step = end, step * 2
        elif step == 1:
            break
        else:
            step = max(step // 4, 1)
    return length


def _exact(a: Items, b: Items) -> list[Run]:
    return [(block.a, block.b, block.size) for block in Indel.editops(a, b).as_matching_blocks()[:-1]]


def _anchors(a: Items, b: Items, phrase_lengths: Sequence[int]) -> list[Run]:
    """Runs that start at an item or a phrase that occurs once on each side."""
    for length in phrase_lengths:
        sample = length > 1 and len(a) > _SAMPLE_ABOVE
        once_a, once_b = _unique_places(a, length, sample), _unique_places(b, length, sample)
        starts_a = [place for key, place in once_a.items() if key in once_b]
        starts_b = [once_b[key] for key in once_a if key in once_b]
        runs: list[Run] = []
        end_a = end_b = matched = 0
        for position in longest_increasing(starts_b):
            i, j = starts_a[position], starts_b[position]
            if i >= end_a and j >= end_b:
                size = equal_length(a, b, i, j)
                add_run(runs, i, j, size)
                end_a, end_b, matched = i + size, j + size, matched + size
        # A few strays that crossed a repetitive file must not cost all the repeats that lie between.
        telling = length > 1 or (matched + len(starts_a) // 5) * 10 >= min(len(a), len(b))
        if runs and telling:
            return runs
    return []


def _unique_places(items: Items, length: int, sample: bool) -> dict[Hashable, int]:
    """Where each phrase of this length that occurs only once starts, in order."""
    keys = items
    places: Sequence[int] = range(len(items))
    if length > 1:
        phrases = zip(*(islice(items, offset, None) for offset in range(length)), strict=False)
        keys = hashes = list(map(hash, phrases))
        if sample:  # by content, so that both sides pick the same phrases
            places = [place for place, key in enumerate(hashes) if not key % 16]
            keys = [hashes[place] for place in places]
    place_of = dict(zip(keys, places, strict=False))
    if len(place_of) == len(keys):
        return place_of
    return {key: place_of[key] for key, times in Counter(keys).items() if times == 1}


def _window_by_window(a: Items, b: Items) -> list[Run]:
    """Matches a window at a time, trusting only its first half, since its edge cuts matches short."""
    runs: list[Run] = []
    i = j = 0
    while i < len(a) and j < len(b):
        found = _exact(a[i : i + _WINDOW], b[j : j + _WINDOW])
        last = i + _WINDOW >= len(a) and j + _WINDOW >= len(b)
        kept = found if last else [run for run in found if max(run[:2]) < _WINDOW // 2] or found[:1]
        for start_a, start_b, length in kept:
            add_run(runs, i + start_a, j + start_b, length)
        if last:
            break
        if kept:
            start_a, start_b, length = kept[-1]
            i, j = i + start_a + length, j + start_b + length
        elif len(a) - i > len(b) - j:
            i += _WINDOW // 2
        else:
            j += _WINDOW // 2
        length = equal_length(a, b, i, j)
        add_run(runs, i, j, length)
        i, j = i + length, j + length
    return runs
