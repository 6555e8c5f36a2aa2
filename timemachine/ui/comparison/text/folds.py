"""Which unchanged stretches are hidden."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection
from typing import NamedTuple

from timemachine.compare.values import Op, Style
from timemachine.ui.comparison.text.rows import Rows

_FEWEST_HIDDEN = 4
_MOST_CONTEXT = 3
_ENOUGH_CONTEXT = 60  # characters of prose
_SIGNPOSTS = {Style.LABEL, Style.HEADING_1, Style.HEADING_2, Style.HEADING_3}


class Fold(NamedTuple):
    """A stretch of unchanged rows that is hidden on both sides."""

    before: int  # the first hidden row on each side, so that `fold[side]` gives it
    after: int
    size: int


class Folds:
    """The folds of one comparison that are still closed, in order."""

    def __init__(self, rows: Rows, reformatted: Collection[int] = ()) -> None:
        """The `reformatted` blocks have the same words, and stay open all the same."""
        self.closed = _choose(rows, reformatted)

    def hiding(self, side: int, row: int) -> Fold | None:
        passed = bisect_right(self.closed, row, key=lambda fold: fold[side])
        fold = self.closed[passed - 1] if passed else None
        return fold if fold and row < fold[side] + fold.size else None

    def open(self, fold: Fold, around: int | None = None) -> list[Fold]:
        """Opens a fold, or only the rows near `around`, and returns the parts that stay closed."""
        parts = (
            [] if around is None else [(0, around - _MOST_CONTEXT), (around + _MOST_CONTEXT + 1, fold.size)]
        )
        remaining = [
            Fold(fold.before + start, fold.after + start, end - start)
            for start, end in parts
            if end - start >= _FEWEST_HIDDEN
        ]
        at = bisect_left(self.closed, fold)
        self.closed[at : at + 1] = remaining
        return remaining


def _choose(rows: Rows, reformatted: Collection[int]) -> list[Fold]:
    """Folds all unchanged text but a little context around each change, and the heading above the change."""
    blocks, column, same = rows.blocks, rows.columns[1], Op.SAME
    if not reformatted and all(block.op is same for block in blocks):
        return []
    signposts = sorted(
        column.row_of(paragraph) for paragraph, style in column.content.styles.items() if style in _SIGNPOSTS
    )

    def context(row: int, direction: int) -> int:
        if rows.text.code:
            return _MOST_CONTEXT
        seen = 0
        for count in range(_MOST_CONTEXT - 1):
            seen += column.lengths[row + count * direction]
            if seen >= _ENOUGH_CONTEXT:
                return count + 1
        return _MOST_CONTEXT

    folds = []
    for index, block in enumerate(blocks):
        start, end = block.after
        if end - start <= _FEWEST_HIDDEN or block.op is not same or index in reformatted:
            continue
        shift = block.before[0] - start
        if block.before[1] - end != shift:
            continue
        if index > 0:
            start += context(start, 1)
        if index < len(blocks) - 1:
            end -= context(block.after[1] - 1, -1)
            passed = bisect_right(signposts, block.after[1])
            if passed and start <= (signpost := signposts[passed - 1]) < end:
                if signpost - start >= _FEWEST_HIDDEN:
                    folds.append(Fold(start + shift, start, signpost - start))
                start = signpost + 1
        if end - start >= _FEWEST_HIDDEN:
            folds.append(Fold(start + shift, start, end - start))
    return folds
