"""Within one changed stretch, deciding which old paragraphs became which new ones."""

from collections import Counter
from collections.abc import Iterator

from rapidfuzz.distance import Hamming, Indel

from timemachine.compare.align import Gap, Run
from timemachine.compare.pairing import best_pairs
from timemachine.compare.text.words import Passage, match_words, tokens

_MAX_PAIRWISE = 2500  # pairs of paragraphs that are worth trying one by one
_RELATED = 0.4  # the share of words that makes one paragraph a version of another
_REPLACED = 0.8
_PHRASE = 5  # so many words in a row are no coincidence


def related_groups(old: list[str], new: list[str]) -> list[Gap]:
    """Ranges of paragraphs that belong together, in order.

    Paragraphs are paired one to one, unless reading straight through explains more: that happens when they
    were split, joined or wrapped anew.
    """
    split_before, split_after = list(map(tokens, old)), list(map(tokens, new))
    many = len(old) * len(new) > _MAX_PAIRWISE
    if many and len(old) == len(new) and all(map(_alike, split_before, split_after)):
        return [(index, index + 1, index, index + 1) for index in range(len(old))]
    before, after = Passage(old, split_before), Passage(new, split_after)
    runs = match_words(before, after)
    flowing = _linked(runs, before, after)
    one_to_one = all(i1 - i0 == j1 - j0 == 1 for i0, i1, j0, j1 in flowing)
    complete = len(flowing) == min(len(split_before), len(split_after))
    if (one_to_one and complete) or many:
        return flowing
    if len(before.tokens) * len(after.tokens) > 20_000**2:
        return flowing

    def likeness(i: int, j: int) -> float:
        a, b = split_before[i], split_after[j]
        return Indel.normalized_similarity(a, b, score_cutoff=_RELATED) * (len(a) + len(b))

    pairs = best_pairs(len(split_before), len(split_after), likeness)
    paired = [
        run
        for i, j in pairs
        for run in match_words(
            Passage(before.paragraphs[i : i + 1], split_before[i : i + 1]),
            Passage(after.paragraphs[j : j + 1], split_after[j : j + 1]),
        )
    ]
    pieces = [length for *_, length in _pieces(runs, before, after)]
    if sum(length - 1 for *_, length in paired) >= sum(pieces) - len(pieces):
        return [(i, i + 1, j, j + 1) for i, j in pairs]
    return flowing


def _alike(a: list[str], b: list[str]) -> bool:
    """Whether lines match one for one, as after a search and replace, and were not wrapped anew or shifted."""
    return len(a) == len(b) and Hamming.normalized_similarity(a, b) >= _REPLACED


def _pieces(runs: list[Run], before: Passage, after: Passage) -> Iterator[tuple[int, int, int]]:
    """Runs cut at paragraph ends: the paragraph before, the paragraph after, the number of tokens."""
    for i, j, length in runs:
        while length:
            p, q = before.paragraph_at(i), after.paragraph_at(j)
            step = min(length, before.starts[p + 1] - i, after.starts[q + 1] - j)
            yield p, q, step
            i, j, length = i + step, j + step, length - step


def _linked(runs: list[Run], before: Passage, after: Passage) -> list[Gap]:
    shared: Counter[tuple[int, int]] = Counter()
    certain = set()
    for run in runs:
        for p, q, length in _pieces([run], before, after):
            shared[p, q] += length
            if run[2] >= _PHRASE and (length > 1 or run[2] >= 2 * _PHRASE):
                certain.add((p, q))
    groups: list[Gap] = []
    for (p, q), length in shared.items():
        shorter = min(before.starts[p + 1] - before.starts[p], after.starts[q + 1] - after.starts[q])
        if (p, q) not in certain and length < shorter * _RELATED:
            continue
        if groups and (p < groups[-1][1] or q < groups[-1][3]):
            groups[-1] = (groups[-1][0], p + 1, groups[-1][2], q + 1)
        else:
            groups.append((p, p + 1, q, q + 1))
    return groups
