"""What is to be done to a workbook, and how references have to follow."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from timemachine.compare.edit.sheets.order import Order
from timemachine.compare.references import MAX_COLUMNS, MAX_ROWS, Area, Mover, rewritten
from timemachine.compare.tables.formatting import Aspect
from timemachine.compare.workbook import Cell, Sheet


class Write(NamedTuple):
    """What one cell takes from a cell of the other version. With no source, it is emptied."""

    source: Cell | None
    content: bool = True
    aspects: frozenset[Aspect] = frozenset()
    # For each reference in its formula, the rows that were added to that range since, and that it has to keep.
    added_rows: tuple[tuple[int, ...], ...] = ()


@dataclass
class SheetPlan:
    """One of today's sheets. Cells are named by where they lie in the merged sheet."""

    today: Sheet
    other: Sheet
    rows: Order
    columns: Order
    writes: dict[Cell, Write] = field(default_factory=dict)
    outdated: set[Cell] = field(default_factory=set)  # formulas whose stored result has to go
    # The ranges of tables, charts and the like that get back an end, by what they are today.
    regrown: dict[Area, Area] = field(default_factory=dict)

    @property
    def shifts(self) -> bool:
        return self.rows.shifts or self.columns.shifts

    def of_today(self, cell: Cell) -> Cell | None:
        return _cell(self.rows.of_today(cell[0]), self.columns.of_today(cell[1]))

    def of_other(self, cell: Cell) -> Cell | None:
        return _cell(self.rows.of_other(cell[0]), self.columns.of_other(cell[1]))

    def source(self, cell: Cell) -> Cell | None:
        """Today's cell for a merged one."""
        return _cell(self.rows.source(cell[0]), self.columns.source(cell[1]))

    def area(self, area: Area, *, from_other: bool = False) -> Area | None:
        spans = []
        for order, is_row, size in ((self.rows, True, MAX_ROWS), (self.columns, False, MAX_COLUMNS)):
            span = area.span(is_row)
            moved = (
                span
                if span == (0, size - 1)
                else (order.span_of_other if from_other else order.span_of_today)(span)
            )
            if moved is None:
                return None
            spans.append(
                (min(moved[0], size - 1), size - 1 if span[1] == size - 1 else min(moved[1], size - 1))
            )
        return Area(spans[0][0], spans[1][0], spans[0][1], spans[1][1])

    def range(self, area: Area) -> Area | None:
        """Where the range of something other than a formula lies."""
        return self.regrown.get(area) or self.area(area)


class Plan:
    """A plan for each of today's sheets, in their order."""

    def __init__(self, sheets: list[SheetPlan], other_names: set[str]) -> None:
        self.sheets = sheets
        self._today = {each.today.name.casefold(): each for each in sheets}
        self._other = {each.other.name.casefold(): each for each in sheets if each.other.name}
        self._lost = {name.casefold() for name in other_names} - self._other.keys()
        self.shifts = any(each.shifts for each in sheets)
        self.mover = cache(self._mover)

    def named(self, name: str | None, home: int, *, from_other: bool = False) -> SheetPlan | None:
        """The sheet that a reference on the sheet `home` leads to."""
        return (
            self.sheets[home]
            if name is None
            else (self._other if from_other else self._today).get(name.casefold())
        )

    def _mover(self, home: int, *, from_other: bool = False, is_range: bool = False) -> Mover:
        """For references on one sheet: today's, the other version's, or those of today's charts and tables."""

        @cache
        def move(name: str | None, area: Area) -> tuple[str | None, Area] | None:
            sheet = self.named(name, home, from_other=from_other)
            if not sheet:
                return None if from_other and name and name.casefold() in self._lost else (name, area)
            moved = sheet.range(area) if is_range else sheet.area(area, from_other=from_other)
            is_renamed = name and from_other and sheet.today.name != sheet.other.name
            return moved and (sheet.today.name if is_renamed else name, moved)

        return move

    def write_mover(self, home: int, write: Write) -> Mover:
        """For one pass over the references of the formula that a cell takes."""
        move, added = self.mover(home, from_other=True), iter(write.added_rows)

        def widen(name: str | None, area: Area) -> tuple[str | None, Area] | None:
            moved = move(name, area)
            rows = [at for n in next(added, ()) if (at := self.sheets[home].rows.of_today(n)) is not None]
            if not moved or not rows:
                return moved
            return moved[0], moved[1]._replace(
                top=min(moved[1].top, *rows), bottom=max(moved[1].bottom, *rows)
            )

        return widen

    def formulas(self, home: int) -> Iterator[tuple[Cell, str]]:
        """Every formula of a merged sheet."""
        sheet = self.sheets[home]
        for row, formulas in sheet.today.formulas.items():
            for column, formula in formulas.items():
                cell = sheet.of_today((row, column))
                if cell and not (cell in sheet.writes and sheet.writes[cell].content):
                    yield cell, rewritten(formula, self.mover(home)) if self.shifts else formula
        for cell, write in sheet.writes.items():
            if write.content and write.source and (formula := sheet.other.formula(*write.source)):
                yield cell, rewritten(formula, self.write_mover(home, write))


def _cell(row: int | None, column: int | None) -> Cell | None:
    return None if row is None or column is None else (row, column)
