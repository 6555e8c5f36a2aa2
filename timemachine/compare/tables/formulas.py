"""Telling an edited formula from one whose references only followed their cells."""

import re
from collections.abc import Iterable

from timemachine.compare.references import Coordinate, parts
from timemachine.compare.tables.alignment import Alignment, Axis

_ROW_NUMBER = re.compile(r"(?<=[A-Z])([0-9]+)")


class FormulaJudge:
    """Decides whether two formulas mean the same, given how the workbook's rows and columns moved."""

    def __init__(self, alignments: Iterable[Alignment]) -> None:
        self._by_old_name = {alignment.before.name: alignment for alignment in alignments}
        self._own_row_verdicts: dict[tuple[str, str, str, int], bool] = {}

    def same(self, old: str, new: str, home: Alignment, rows: tuple[int, int], across: int) -> bool:
        """Whether `new` is `old` with its references following their cells.

        `rows` holds the formula's row before and after; `across` is how far its column moved.
        """
        if old == new:
            return True
        if not old or not new:
            return False
        # A formula filled down a long sheet mostly names its own row, and one verdict serves for all of them.
        shapes = old.replace(str(rows[0] + 1), "\0"), new.replace(str(rows[1] + 1), "\0")
        key = (home.before.name, *shapes, across)
        if key in self._own_row_verdicts:
            return self._own_row_verdicts[key]
        if "!" in old or _ROW_NUMBER.search(shapes[0]) or re.search(r"[^A-Z]\0|\0\d", shapes[0]):
            return self._follows(old, new, home, rows[1] - rows[0], across)
        self._own_row_verdicts[key] = self._follows(old, new, home, rows[1] - rows[0], across)
        return self._own_row_verdicts[key]

    def same_references(self, old: str, new: str, home: Alignment) -> bool:
        """The same for references that belong to no cell, such as a chart's."""
        return old == new or self._follows(old, new, home, 0, 0)

    def _follows(self, old: str, new: str, home: Alignment, down: int, across: int) -> bool:
        before, after = list(parts(old)), list(parts(new))
        if len(before) != len(after):
            return False
        for was, now in zip(before, after, strict=True):
            if isinstance(was, str) or isinstance(now, str):
                if was != now:
                    return False
            elif not self._same_place(was, now, home, down if was.is_row else across):
                return False
        return True

    def _same_place(self, was: Coordinate, now: Coordinate, home: Alignment, own_shift: int) -> bool:
        if (was.is_row, was.fixed, was.end) != (now.is_row, now.fixed, now.end):
            return False
        target = home if was.sheet is None else self._by_old_name.get(was.sheet)
        if not target:
            return was == now
        if (now.sheet or home.after.name) != target.after.name:
            return False
        axis: Axis = target.rows if was.is_row else target.columns
        if now.index in axis.destinations(was.index, was.end):
            return True
        # Sorting carries a formula along as copying would.
        return axis.reordered and now.index - was.index in (0, own_shift)
