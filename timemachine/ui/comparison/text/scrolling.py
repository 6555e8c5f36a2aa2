"""Linked scrolling of two columns whose matching blocks differ in height.

A *place* is a block's index plus how far through its rows one is. Both columns show the same place on the
*reading line*, a fixed way down the view. A place does not depend on heights, so the text stays put while
rows are measured or wrapped again.
"""

from timemachine.ui.comparison.text.heights import Heights
from timemachine.ui.comparison.text.rows import Rows, span

_READING_LINE = 0.3


class Scrolling:
    """The scroll position that both columns share, and its conversion to and from each column's pixels."""

    def __init__(self, rows: Rows, sides: tuple[int, ...], padding: int = 0) -> None:
        self._rows = rows
        self._sides = sides
        self._padding = padding  # above the first row and below the last
        self.heights = [Heights([0] * len(column)) for column in rows.columns]
        self.viewport = 0
        self.place = 0.0

    @property
    def reading_line(self) -> int:
        return round(self.viewport * _READING_LINE)

    def y(self, side: int, place: float) -> float:
        heights, index = self.heights[side], int(place)
        if index >= len(self._rows.blocks):
            return heights.total
        start, end = span(self._rows.blocks[index], side)
        whole, part = divmod((place - index) * (end - start), 1)
        row = start + int(whole)
        return heights.top(row) + (part * heights[row] if part else 0)

    def place_at(self, side: int, y: float) -> float:
        heights = self.heights[side]
        row = heights.row_at(y)
        if y < 0 or row == len(heights):
            return 0 if y < 0 else len(self._rows.blocks)
        index = self._rows.block_of(side, row)
        start, end = span(self._rows.blocks[index], side)
        return index + (row - start + (y - heights.top(row)) / heights[row]) / (end - start)

    def top(self, side: int) -> int:
        """The y of a column that is at the top of the view."""
        return self._top(side, self.place)

    def extent(self, side: int, index: int) -> tuple[int, int]:
        start, end = span(self._rows.blocks[index], side)
        return self.heights[side].top(start), self.heights[side].top(end)

    def move_to(self, place: float) -> None:
        """Scrolls to a place, but not past where every column has ended, which would make scrolling stick."""
        moving = [side for side in self._sides if self._last_top(side) > -self._padding]
        first = min((self.place_at(side, self.reading_line - self._padding) for side in moving), default=0)
        last = max(
            (self.place_at(side, self._last_top(side) + self.reading_line) for side in moving), default=0
        )
        self.place = min(max(place, first), last)

    def move_by(self, pixels: float) -> None:
        """Whichever column has further to go moves by this much, and the other keeps pace."""
        if not pixels:
            return
        self.move_to(self.place)
        reached = [self.place_at(side, self.y(side, self.place) + pixels) for side in self._sides]
        self.move_to(min(reached) if pixels > 0 else max(reached))

    def put_at_top(self, side: int, y: int) -> None:
        self.move_to(self.place_at(side, y + self.reading_line))

    def share(self, ys: list[int]) -> float:
        """How far down the whole comparison a y on each shown side is, from 0 to 1."""
        return (sum(ys) + self._padding * len(ys)) / self._whole()

    def visible_share(self) -> tuple[float, float]:
        tops = [self.top(side) for side in self._sides]
        if all(self._last_top(side) == -self._padding for side in self._sides):
            return 0, 1
        bottoms = [
            min(top + self.viewport, self.heights[side].total + self._padding)
            for side, top in zip(self._sides, tops, strict=True)
        ]
        return self.share(tops), self.share(bottoms)

    def move_to_share(self, share: float) -> None:
        low, high = 0.0, float(len(self._rows.blocks))
        for _halving in range(48):
            middle = (low + high) / 2
            if self.share([self._top(side, middle) for side in self._sides]) < share:
                low = middle
            else:
                high = middle
        self.move_to(high)

    def _top(self, side: int, place: float) -> int:
        return min(max(round(self.y(side, place)) - self.reading_line, -self._padding), self._last_top(side))

    def _last_top(self, side: int) -> int:
        return max(-self._padding, self.heights[side].total + self._padding - self.viewport)

    def _whole(self) -> int:
        lengths = [self.heights[side].total + 2 * self._padding for side in self._sides]
        return max(1, sum(lengths) if max(lengths) > self.viewport else self.viewport * len(lengths))
