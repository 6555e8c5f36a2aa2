"""Recognising paragraphs that were moved, with or without small edits."""

from collections import defaultdict, deque

from rapidfuzz import process
from rapidfuzz.distance import Indel

from timemachine.compare.align import Gap, Run
from timemachine.compare.text.words import tokens

_MIN_LETTERS = 8  # less than this, such as a lone bracket, turns up elsewhere by chance
_MIN_EDITED_LENGTH = 40
_EDITED_LIKENESS = 0.75
_MAX_EDITED_WORK = 200_000**2  # the product of the two sides' characters


def find_moves(before: list[str], after: list[str], changed: list[Gap]) -> list[Run]:
    """Runs of equal paragraphs that left one changed stretch and arrived in another."""
    free_before = {i for i0, i1, _, _ in changed for i in range(i0, i1)}
    free_after = {j for _, _, j0, j1 in changed for j in range(j0, j1)}
    arrivals: defaultdict[str, deque[int]] = defaultdict(deque)
    departed = {before[i] for i in free_before}
    for j in sorted(free_after):
        if after[j] in departed and after[j].strip():
            arrivals[after[j]].append(j)
    occurs_once = {text for text, places in arrivals.items() if len(places) == 1}
    moves = []
    for i in sorted(i for i in free_before if before[i] in arrivals):
        places = arrivals[before[i]]
        while places and places[0] not in free_after:
            places.popleft()
        if i not in free_before or not places:
            continue
        j, length = places[0], 1
        while (
            i + length in free_before and j + length in free_after and before[i + length] == after[j + length]
        ):
            length += 1
        letters = sum(map(str.isalnum, "".join(before[i : i + min(length, 10)])[:200]))
        if letters >= (1 if before[i] in occurs_once else _MIN_LETTERS):
            moves.append((i, j, length))
            free_before.difference_update(range(i, i + length))
            free_after.difference_update(range(j, j + length))
    return moves


def find_edited_moves(removed: dict[int, str], added: dict[int, str]) -> list[Run]:
    """Pairs of a wholly removed and a wholly added paragraph that are nearly the same."""
    removed, added = (
        {index: text for index, text in side.items() if len(text) >= _MIN_EDITED_LENGTH}
        for side in (removed, added)
    )
    work = sum(map(len, removed.values())) * sum(map(len, added.values()))
    if not work or work > _MAX_EDITED_WORK:
        return []
    candidates = {j: tokens(text) for j, text in added.items()}
    moves = []
    for i, text in removed.items():
        best = process.extractOne(
            tokens(text), candidates, scorer=Indel.normalized_similarity, score_cutoff=_EDITED_LIKENESS
        )
        if best:
            moves.append((i, best[2], 1))
            del candidates[best[2]]
    return moves
