"""Pairing things that keep their identity through an edit or a move: rows, columns, slides, pages."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Set
from itertools import chain, pairwise, repeat

from timemachine.compare.align import Items, Run, add_run, gaps, longest_increasing, shared_runs
from timemachine.compare.values import Op, Pairing

Features = Callable[[int], Set[Hashable]]
_Described = dict[int, Set[Hashable]]

_SIMILAR = 0.5
_RARE = 3
_BARE = 2
_MAX_IN_PLACE = 10_000  # pairs that are worth trying one by one


def best_pairs(
    count_before: int, count_after: int, score: Callable[[int, int], float]
) -> list[tuple[int, int]]:
    """The pairs, in order on both sides, with the highest total. A score of 0 never pairs."""
    totals = [[0.0] * (count_after + 1) for _ in range(count_before + 1)]
    for i in reversed(range(count_before)):
        row, below = totals[i], totals[i + 1]
        for j in reversed(range(count_after)):
            row[j] = max(below[j], row[j + 1], below[j + 1] + score(i, j))
    pairs = []
    i = j = 0
    while i < count_before and j < count_after and totals[i][j]:
        value = score(i, j)
        if value and totals[i][j] == totals[i + 1][j + 1] + value:
            pairs.append((i, j))
            i, j = i + 1, j + 1
        elif totals[i][j] == totals[i + 1][j]:
            i += 1
        else:
            j += 1
    return pairs


def match_items(
    before: Items, after: Items, features_before: Features, features_after: Features, *, fill_gaps: bool
) -> dict[int, int]:
    """For each item after, the item before that it is a version of.

    Equal items pair first, then those that share most of their features, wherever they are; then those that
    stand in the same place and share anything. With `fill_gaps`, the same place is enough.
    """
    runs = shared_runs(before, after, prefer_unique=True)
    origins: dict[int, int] = {}
    for i, j, length in runs:
        origins.update(zip(range(j, j + length), range(i, i + length), strict=True))
    between = list(gaps(runs, len(before), len(after)))
    departed: defaultdict[Hashable, deque[int]] = defaultdict(deque)
    for i0, i1, _, _ in between:
        for i in range(i0, i1):
            departed[before[i]].append(i)
    new = {}
    for _, _, j0, j1 in between:
        for j in range(j0, j1):
            if after[j] and (places := departed.get(after[j])):
                origins[j] = places.popleft()
            else:
                new[j] = features_after(j)
    old = {i: features_before(i) for places in departed.values() for i in places} if new else {}
    for j, i in _similar(old, new):
        if i in old and j in new:
            origins[j] = i
            del old[i], new[j]
    if old and new:
        for i0, i1, j0, j1 in gaps(_unmoved(origins), len(before), len(after)):
            left, right = [i for i in range(i0, i1) if i in old], [j for j in range(j0, j1) if j in new]
            origins.update(_in_place(left, right, old, new, fill_gaps))
    return origins


def pairings(origins: dict[int, int], count_before: int, count_after: int) -> list[Pairing]:
    """Every item once, in the order of the After side. A pair that stayed in place is SAME."""
    taken = set(origins.values())
    runs = _unmoved(origins)
    result: list[Pairing] = []
    for (i0, i1, j0, j1), run in zip(gaps(runs, count_before, count_after), [*runs, (0, 0, 0)], strict=True):
        result += [Pairing(Op.REMOVED, i, None) for i in range(i0, i1) if i not in taken]
        result += [Pairing(Op.MOVED if j in origins else Op.ADDED, origins.get(j), j) for j in range(j0, j1)]
        result += map(Pairing, repeat(Op.SAME), range(i1, i1 + run[2]), range(j1, j1 + run[2]))
    return result


def _unmoved(origins: dict[int, int]) -> list[Run]:
    places = sorted(origins)
    sources = [origins[j] for j in places]
    runs: list[Run] = []
    if sources == sorted(sources):
        steps = enumerate(zip(sources, sources[1:], places, places[1:], strict=False), 1)
        starts = [at for at, (i, next_i, j, next_j) in steps if next_i - i != 1 or next_j - j != 1]
        edges = pairwise([0, *starts, len(places)] if places else [])
        return [(sources[start], places[start], end - start) for start, end in edges]
    for position in longest_increasing(sources):
        add_run(runs, sources[position], places[position], 1)
    return runs


def _likeness(a: Set[Hashable], b: Set[Hashable]) -> float:
    return 2 * len(a & b) / (len(a) + len(b)) if a or b else 1.0


def _similar(old: _Described, new: _Described) -> list[tuple[int, int]]:
    """Likely pairs (after, before), best first. Rare features name the candidates, which keeps this linear."""
    holders: defaultdict[Hashable, list[int]] = defaultdict(list)
    for i, features in old.items():
        for feature in features:
            holders[feature].append(i)
    rare = _RARE if len(old) * len(new) > _MAX_IN_PLACE else len(old)
    scored = []
    for j, features in new.items():
        candidates = {
            i for feature in features if len(found := holders.get(feature, ())) <= rare for i in found
        }
        for i in candidates:
            if (likeness := _likeness(old[i], features)) >= _SIMILAR:
                scored.append((-likeness, abs(i - j), j, i))
    return [(j, i) for _, _, j, i in sorted(scored)]


def _anchors(old: list[Set[Hashable]], new: list[Set[Hashable]]) -> list[Run]:
    """Pairs, in order, that have a feature to themselves: a row's name, when all its numbers changed."""
    uses = Counter(chain(*old, *new))
    owners = {feature: x for x, features in enumerate(old) for feature in features if uses[feature] == 2}
    votes = [
        (y, [owners[feature] for feature in features if feature in owners]) for y, features in enumerate(new)
    ]
    pairs = [(max(sorted(found), key=found.count), y) for y, found in votes if found]
    return [(*pairs[position], 1) for position in longest_increasing([x for x, _ in pairs])]


def _in_place(
    left: list[int], right: list[int], old: _Described, new: _Described, fill: bool
) -> dict[int, int]:
    if fill and len(left) == len(right):
        return dict(zip(right, left, strict=True))

    def score(x: int, y: int) -> float:
        a, b = old[left[x]], new[right[y]]
        # An item with next to nothing in it, such as a row of one cell, has nothing left to share once edited.
        return _likeness(a, b) or 0.01 * (len(left) == len(right) and min(len(a), len(b)) <= _BARE)

    if len(left) * len(right) > _MAX_IN_PLACE:
        anchors = _anchors([old[i] for i in left], [new[j] for j in right])
        pairs = [(x, y) for x, y, _ in anchors]
        for x0, x1, y0, y1 in gaps(anchors, len(left), len(right)):
            pairs += [(x, y) for x, y in zip(range(x0, x1), range(y0, y1), strict=False) if score(x, y)]
    else:
        pairs = best_pairs(len(left), len(right), score)
    return {right[y]: left[x] for x, y in pairs}
