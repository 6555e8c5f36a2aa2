"""Finding what two sequences share, in close to linear time whatever they hold."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from itertools import compress, count

from rapidfuzz.distance import Indel

Items = Sequence[Hashable]
Run = tuple[int, int, int]  # the start before, the start after, the length
Gap = tuple[int, int, int, int]  # start and end before, start and end after

# An exact longest common subsequence costs the product of the lengths, so it is kept to this size.
_WINDOW = 2000
# In a long text few words are unique, but most phrases are.
_PHRASE_LENGTHS = (1, 6, 32)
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
    head = _equal_length(a, b, 0, 0)
    add_run(runs, i, j, head)
    a, b, i, j = a[head:], b[head:], i + head, j + head
    if not a or not b:
        return
    tail = _equal_length(a[::-1], b[::-1], 0, 0)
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


def _equal_length(a: Items, b: Items, i: int, j: int) -> int:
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
        keys_a, keys_b = _phrases(a, length), _phrases(b, length)
        counts_a, counts_b = Counter(keys_a), Counter(keys_b)
        unique = {key for key, n in counts_a.items() if n == 1 and counts_b.get(key) == 1}
        place_in_b = dict(compress(zip(keys_b, count()), map(unique.__contains__, keys_b)))
        starts_a = list(compress(count(), map(unique.__contains__, keys_a)))
        starts_b = [place_in_b[keys_a[start]] for start in starts_a]
        chain = longest_increasing(starts_b)
        runs: list[Run] = []
        end_a = end_b = 0
        for position in chain:
            i, j = starts_a[position], starts_b[position]
            if i >= end_a and j >= end_b:
                size = _equal_length(a, b, i, j)
                add_run(runs, i, j, size)
                end_a, end_b = i + size, j + size
        if runs and _worth_keeping(runs, counts_a, counts_b, length):
            return runs
    return []


def _worth_keeping(runs: list[Run], a: Counter[Hashable], b: Counter[Hashable], phrase_length: int) -> bool:
    """A few strays that crossed a repetitive file must not cost all the repeats that lie between."""
    if phrase_length > 1:
        return True
    matched = sum(length for _, _, length in runs)
    return matched * 20 >= min(a.total(), b.total()) or matched * 20 >= (a & b).total()


def _phrases(items: Items, length: int) -> Items:
    if length == 1:
        return items
    return list(map(hash, zip(*(items[offset:] for offset in range(length)), strict=False)))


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
        length = _equal_length(a, b, i, j)
        add_run(runs, i, j, length)
        i, j = i + length, j + length
    return runs
