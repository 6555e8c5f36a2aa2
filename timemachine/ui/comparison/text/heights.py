"""The heights of very many rows, corrected one at a time as estimates give way to measurements."""

from bisect import bisect_right
from itertools import accumulate

_CHUNK = 256


class Heights:
    """The height of each row of a column, summed in chunks so that finding a row's position is quick."""

    def __init__(self, heights: list[int]) -> None:
        self._heights = heights
        self._sums = [sum(heights[start : start + _CHUNK]) for start in range(0, len(heights), _CHUNK)]
        self._tops: list[int] = []

    def __len__(self) -> int:
        return len(self._heights)

    def __getitem__(self, row: int) -> int:
        return self._heights[row]

    def replace(self, first: int, heights: list[int]) -> None:
        end = first + len(heights)
        self._heights[first:end] = heights
        for chunk in range(first // _CHUNK, (end - 1) // _CHUNK + 1):
            self._sums[chunk] = sum(self._heights[chunk * _CHUNK : (chunk + 1) * _CHUNK])
        self._tops = []

    @property
    def total(self) -> int:
        return self._chunk_tops()[-1]

    def top(self, row: int) -> int:
        """The y of a row's top. One past the last row is allowed, and gives the total."""
        chunk = row // _CHUNK
        return self._chunk_tops()[chunk] + sum(self._heights[chunk * _CHUNK : row])

    def row_at(self, y: float) -> int:
        """The row at `y`, never one of no height; one past the last row if `y` is below them all."""
        if y >= self.total or not self.total:
            return len(self)
        y = max(y, 0)
        chunk = bisect_right(self._chunk_tops(), y) - 1
        first = chunk * _CHUNK
        tops = accumulate(self._heights[first : first + _CHUNK], initial=self._tops[chunk])
        return first + bisect_right(list(tops), y) - 1

    def _chunk_tops(self) -> list[int]:
        if not self._tops:
            self._tops = [0, *accumulate(self._sums)]
        return self._tops
