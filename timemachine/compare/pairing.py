"""Pairing things that keep their identity through an edit or a move: rows, columns, slides, pages."""

from collections.abc import Callable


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
