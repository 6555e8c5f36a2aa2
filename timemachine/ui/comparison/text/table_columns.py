"""The widths of a table's columns, which all its rows share."""

from bisect import bisect_right
from itertools import accumulate

from timemachine.compare.looks import Cell
from timemachine.compare.values import Side, Style

_ROWS_SAMPLED = 60
_FEWEST_CHARACTERS, _MOST_CHARACTERS = 5, 40


def cells_of(content: Side, paragraph: int) -> list[Cell]:
    """The shape of each cell of a row, with the blank ones at its end."""
    row, count = content.rows.get(paragraph), content.paragraphs[paragraph].count("\t") + 1
    cells = row.cells[:count] if row else []
    return cells + [Cell()] * (max(count, row.size if row else 0) - len(cells))


class TableColumns:
    """Works out each table's columns on first use."""

    def __init__(self, content: Side) -> None:
        self._content = content
        rows = {index for index, style in content.styles.items() if style is Style.TABLE_ROW}
        self._rows = rows
        self._starts = sorted(
            i for i in rows if i - 1 not in rows or (i in content.rows and content.rows[i].first)
        )
        self._edges: dict[int, list[float]] = {}

    def is_first(self, paragraph: int) -> bool:
        return self._starts[bisect_right(self._starts, paragraph) - 1] == paragraph

    def is_last(self, paragraph: int) -> bool:
        return paragraph + 1 not in self._rows or self.is_first(paragraph + 1)

    def edges(self, paragraph: int) -> list[float]:
        """The left edge of each of a row's cells, and then the right edge of the last, from 0 to 1."""
        start = self._starts[bisect_right(self._starts, paragraph) - 1]
        if start not in self._edges:
            self._edges[start] = self._measure(start)
        edges, places = (
            self._edges[start],
            [0, *accumulate(c.columns for c in cells_of(self._content, paragraph))],
        )
        if places[-1] >= len(edges):  # a row beyond the sample, with more cells
            return [place / places[-1] for place in places]
        return [*(edges[place] for place in places[:-1]), 1]

    def _measure(self, start: int) -> list[float]:
        needs: list[float] = []
        for index in range(start, start + _ROWS_SAMPLED):
            column, texts = 0, self._content.paragraphs[index].split("\t")
            for at, cell in enumerate(cells_of(self._content, index)):
                needs += [_FEWEST_CHARACTERS] * (column + cell.columns - len(needs))
                if cell.columns == 1 and at < len(texts):
                    longest_word = max(map(len, texts[at].split()), default=0)
                    need = max(longest_word + 3, min(len(texts[at]), _MOST_CHARACTERS) * 0.7)
                    needs[column] = max(needs[column], min(need, _MOST_CHARACTERS))
                column += cell.columns
            if self.is_last(index):
                break
        return [edge / sum(needs) for edge in accumulate(needs, initial=0)]
