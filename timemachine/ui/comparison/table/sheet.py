"""A compared sheet, read by the rows and columns of the aligned grids: cells, changes, search and copy."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from timemachine.compare.grids import PLAIN_CELL, CellLook, SheetComparison
from timemachine.compare.values import Edit, EditKind, Op, Pairing
from timemachine.system.language import _, ngettext

_CELLS_PER_BATCH = 4000
_MOST_IN_A_ROW = 2000
_TITLE_ROOM = 2  # columns
_NEEDS_QUOTES = re.compile('[\t\n\r]|^"')


class Cell(NamedTuple):
    """One cell on one side. `marked` says that it changed."""

    value: str
    formula: str
    marked: bool
    look: CellLook = PLAIN_CELL
    followed: bool = False  # nobody typed it: its formula gave a new result
    pending: bool = False  # its formula has no result until the file is opened
    comment: str = ""


def own_index(pairing: Pairing, side: int) -> int | None:
    return pairing.after if side else pairing.before


def column_letters(index: int) -> str:
    return (column_letters(index // 26 - 1) if index >= 26 else "") + chr(ord("A") + index % 26)


class Sheet:
    """One sheet's comparison, addressed by the aligned rows and columns that both grids share.

    Changes are numbered with those of whole columns first, and then from the top down. They are the sheet's edits
    or, where there are none, as for a new file, its changed rows.
    """

    def __init__(self, comparison: SheetComparison, edits: Sequence[Edit] | None = None) -> None:
        self.comparison, self.edits = comparison, edits
        self.rows, self.columns = comparison.rows, comparison.columns
        self.grids = (comparison.before, comparison.after)
        self.hidden_rows = [set(grid.hidden_rows) for grid in self.grids]
        self.whole = comparison.op in (Op.ADDED, Op.REMOVED)
        self.column_changes = (
            []
            if self.whole
            else [at for at, each in enumerate(self.columns) if each.op not in (Op.SAME, Op.CHANGED)]
        )
        self._places = [edit.grid for edit in edits or () if edit.grid]
        if edits is None:
            self.row_starts, self.row_ends = ([0], [len(self.rows)]) if self.whole else _runs(self.rows)
        else:
            kinds = [edit.kind for edit in edits]
            self.column_changes = [place.columns[0] for place in self._places[: kinds.count(EditKind.COLUMN)]]
            rows = [place.rows for place in self._places[len(self.column_changes) :]]
            self.row_starts, self.row_ends = (
                [each[0] for each in rows],
                list(accumulate((each[1] for each in rows), max)),
            )
        has_formatting = any(edit.kind is EditKind.FORMATTING for edit in edits or ())
        self.reformatted = comparison.reformatted if has_formatting else {}
        self.change_count = len(self.column_changes) + len(self.row_starts)

    def cell(self, side: int, row: int, column: int) -> Cell | None:
        """The cell at an aligned position, or None if this side has no such row or column."""
        own_row, own_column = own_index(self.rows[row], side), own_index(self.columns[column], side)
        if own_row is None or own_column is None:
            return None
        grid = self.grids[side]
        values = grid.rows[own_row]
        return Cell(
            values[own_column] if own_column < len(values) else "",
            grid.formulas.get(own_row, {}).get(own_column, ""),
            own_column in grid.marks.get(own_row, ()),
            grid.look(own_row, own_column),
            own_column in grid.followed.get(own_row, ()),
            own_column in grid.pending.get(own_row, ()),
            grid.comments.get(own_row, {}).get(own_column, ""),
        )

    def was_replaced(self, row: int, column: int) -> bool:
        """Whether both versions have the cell, and what it held at first has changed."""
        old = self.cell(0, row, column)
        return bool(old and old.marked and self.shown(0, row, column) and self.cell(1, row, column))

    def row_op(self, row: int) -> Op | None:
        """How a row changed, with SAME for its formatting alone; None if it did not."""
        op = self.rows[row].op
        return op if op is not Op.SAME or row in self.reformatted else None

    def label_column(self) -> int | None:
        """The first column, if it says what the rows are about."""
        sample = (
            [
                cell
                for row in range(min(len(self.rows), 30))
                if (cell := self.cell(1, row, 0) or self.cell(0, row, 0))
            ]
            if self.columns
            else []
        )
        return 0 if sum(bool(cell.value) for cell in sample) > 1 and len(self.columns) > 1 else None

    def change_at(self, row: int, column: int) -> int | None:
        """The change that a cell belongs to, or else one in its row."""
        first, end = len(self.column_changes), bisect_right(self.row_starts, row)
        near = [first + at for at in range(bisect_right(self.row_ends, row), end)[-_MOST_IN_A_ROW:]]
        in_row = [index for index in near if row in self.change(index)[1]]
        exact = [index for index in in_row if column in self.change(index)[2]]
        of_column = [self.column_changes.index(column)] if column in self.column_changes else []
        return next(iter(exact + of_column + in_row), None)

    def changed_formula(self, side: int, row: int, column: int) -> str:
        cell, other = self.cell(side, row, column), self.cell(1 - side, row, column)
        if cell and cell.marked and (not cell.value or (other and other.formula != cell.formula)):
            return cell.formula
        return ""

    def shown(self, side: int, row: int, column: int) -> str:
        cell = self.cell(side, row, column)
        if cell and cell.pending and not cell.marked:
            return _("on opening")
        return "  ".join(filter(None, [cell.value, self.changed_formula(side, row, column)])) if cell else ""

    def survey(self, rows: Iterable[tuple[int, int]], column: int) -> tuple[set[str], bool, set[int]]:
        """For a column's cells at these sides and rows: their texts, whether any is bold, and the marked rows."""
        texts, is_bold, marked = set[str](), False, set[int]()
        own_columns = [own_index(self.columns[column], side) for side in (0, 1)]
        for side, row in rows:
            grid, own_row, own_column = self.grids[side], own_index(self.rows[row], side), own_columns[side]
            if own_row is None or own_column is None:
                continue
            is_bold = is_bold or grid.look(own_row, own_column).bold
            if is_marked := own_column in grid.marks.get(own_row, ()):
                marked.add(row)
            if is_marked or own_row in grid.pending:
                texts.add(self.shown(side, row, column))
            else:
                texts.update(grid.rows[own_row][own_column : own_column + 1])
        return texts, is_bold, marked

    def address(self, side: int, row: int, column: int) -> str:
        own_row, own_column = own_index(self.rows[row], side), own_index(self.columns[column], side)
        return "" if own_row is None or own_column is None else f"{column_letters(own_column)}{own_row + 1}"

    def heading(self, side: int, column: int) -> str:
        row = self.comparison.heading_row
        cell = None if row is None else self.cell(side, row, column) or self.cell(1 - side, row, column)
        return cell.value if cell else ""

    def title_column(self, side: int, row: int) -> int | None:
        """The column of a row's only cell, if that has room to run on to the right as in a spreadsheet."""
        own_row = own_index(self.rows[row], side)
        values = [] if own_row is None else self.grids[side].rows[own_row]
        if len(values) - values.count("") != 1:
            return None
        column = self._aligned_columns[side].get(values.index(max(values)))
        formulas = self.grids[side].formulas
        fits = column is not None and column + _TITLE_ROOM < len(self.columns) and own_row not in formulas
        return (
            column
            if fits and not self.grids[side].look(own_row or 0, values.index(max(values))).numeric
            else None
        )

    def marked_columns(self, row: int) -> list[int]:
        """The changed columns of an edited row, leaving out those that are a change of their own."""
        found = set()
        for side in (0, 1):
            if (own_row := own_index(self.rows[row], side)) is not None:
                found |= {self._aligned_columns[side][own] for own in self.grids[side].marks.get(own_row, ())}
        return sorted(found.difference(self.column_changes) or found)

    def change(self, index: int) -> tuple[Op, range, range]:
        """What kind of change it is, and the rows and columns that it covers."""
        if index < len(self.column_changes):
            column = self.column_changes[index]
            return self.columns[column].op, range(len(self.rows)), range(column, column + 1)
        if self.edits is not None and not self.whole:
            place, kind = self._places[index], self.edits[index].kind
            op = {EditKind.FORMATTING: Op.SAME, EditKind.CELL: Op.CHANGED}.get(
                kind, self.rows[place.rows[0]].op
            )
            return op, range(*place.rows), range(*place.columns)
        index -= len(self.column_changes)
        rows = range(self.row_starts[index], self.row_ends[index])
        op = self.comparison.op if self.whole else self.rows[rows.start].op
        marked = self.marked_columns(rows.start) if op is Op.CHANGED else []
        return op, rows, range(marked[0], marked[-1] + 1) if marked else range(len(self.columns))

    def changed_rows(self) -> list[int]:
        heading, same = self.comparison.heading_row, Op.SAME
        return [
            at
            for at, each in enumerate(self.rows)
            if each.op is not same or at == heading or at in self.reformatted
        ]

    def text(self, side: int, rows: Iterable[int], columns: Iterable[int]) -> str:
        """The cells as tab-separated text for pasting into a spreadsheet, without the gaps."""
        own_columns = [own for at in columns if (own := own_index(self.columns[at], side)) is not None]
        if not own_columns:
            return ""
        values, width = self.grids[side].rows, max(own_columns) + 1
        own_rows = [values[own] for at in rows if (own := own_index(self.rows[at], side)) is not None]
        # Picking, padding and quoting are each skipped where they can be: this may be a million cells.
        cells = [row if len(row) == width else (row + [""] * width)[:width] for row in own_rows]
        if own_columns != list(range(width)):
            cells = [[row[own] for own in own_columns] for row in cells]
        text = "\n".join(map("\t".join, cells))
        separators = text.count("\t") + text.count("\n") + text.count("\r")
        if '"' in text or separators >= len(cells) * len(own_columns):
            return "\n".join("\t".join(map(_quoted, row)) for row in cells)
        return text

    def old_text(self, index: int) -> str:
        op, rows, columns = self.change(index)
        if op is not Op.CHANGED:
            return self.text(0, rows, columns)
        cells = [(column, self.cell(0, rows.start, column)) for column in columns]
        return "\t".join(
            _quoted(self.changed_formula(0, rows.start, column) or cell.value)
            for column, cell in cells
            if cell
        )

    def describe(self, index: int) -> str:
        op, rows, columns = self.change(index)
        side = 0 if op is Op.REMOVED else 1
        if self.whole:
            wording = _("Sheet added: {name}") if side else _("Sheet removed: {name}")
            return wording.format(name=self.comparison.name)
        if index < len(self.column_changes):
            wording = {Op.ADDED: _("Column added: {name}"), Op.REMOVED: _("Column removed: {name}")}.get(
                op, _("Column moved: {name}")
            )
            letters = column_letters(own_index(self.columns[columns.start], side) or 0)
            return wording.format(name=self.heading(side, columns.start) or letters)
        if op is Op.SAME and self.edits:
            return f"{self.address(1, rows.start, columns.start)}: {self.edits[index].name}"
        if op is Op.CHANGED:
            return "; ".join(
                _("{cell}: “{old}” became “{new}”").format(
                    cell=self.address(1, rows.start, column) or self.address(0, rows.start, column),
                    old=self.shown(0, rows.start, column),
                    new=self.shown(1, rows.start, column),
                )
                for column in [each for each in self.marked_columns(rows.start) if each in columns][:10]
            )
        wording = {
            Op.ADDED: ngettext("{n} row added: {text}", "{n} rows added: {text}", len(rows)),
            Op.REMOVED: ngettext("{n} row removed: {text}", "{n} rows removed: {text}", len(rows)),
            Op.MOVED: ngettext("{n} row moved: {text}", "{n} rows moved: {text}", len(rows)),
        }[op]
        text = self.text(side, rows[:1], columns[:10]) or self.text(0, rows[:1], columns[:10])
        return wording.format(n=len(rows), text=text.rstrip("\t").replace("\t", ", "))

    def search(self, sides: Sequence[int], pattern: re.Pattern[str]) -> Iterator[list[tuple[int, int, int]]]:
        """Batches of (row, column, side). A cell that is the same on both sides is found once."""
        batch: list[tuple[int, int, int]] = []
        rows_per_batch = max(1, _CELLS_PER_BATCH // max(1, len(self.columns)))
        for row, pairing in enumerate(self.rows):
            found: dict[tuple[int, str], int] = {}
            for side in sides:
                if (own_row := own_index(pairing, side)) is None:
                    continue
                values, formulas = self.grids[side].rows[own_row], self.grids[side].formulas.get(own_row, {})
                if pattern.search("\0".join([*values, *formulas.values()])):
                    for own, text in (dict(enumerate(values)) | _beside(values, formulas)).items():
                        if pattern.search(text) and own in self._aligned_columns[side]:
                            found[self._aligned_columns[side][own], text.partition("\0")[0]] = side
            batch += sorted((row, column, side) for (column, _text), side in found.items())
            if row % rows_per_batch == 0:
                yield batch
                batch = []
        yield batch

    @cached_property
    def _aligned_columns(self) -> list[dict[int, int]]:
        return [
            {own: at for at, each in enumerate(self.columns) if (own := own_index(each, side)) is not None}
            for side in (0, 1)
        ]


def _beside(values: list[str], formulas: dict[int, str]) -> dict[int, str]:
    return {
        own: f"{values[own] if own < len(values) else ''}\0{formula}" for own, formula in formulas.items()
    }


def _quoted(cell: str) -> str:
    return '"' + cell.replace('"', '""') + '"' if _NEEDS_QUOTES.search(cell) else cell


def _runs(rows: list[Pairing]) -> tuple[list[int], list[int]]:
    """The starts and ends of the row changes.

    Each edited row is one, as are rows added, removed or moved together.
    """
    starts: list[int] = []
    ends: list[int] = []
    previous = same = Op.SAME
    changed = Op.CHANGED
    for at, pairing in enumerate(rows):
        op = pairing.op
        if op is not same:
            if op is previous and op is not changed:
                ends[-1] = at + 1
            else:
                starts.append(at)
                ends.append(at + 1)
        previous = op
    return starts, ends
