"""Listing the changes of a sheet as edits, each with its place in the aligned grids."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from timemachine.compare.references import Area, column_letters, quoted
from timemachine.compare.tables.cells import SheetChanges
from timemachine.compare.tables.locks import lock
from timemachine.compare.tables.stored_values import told_apart
from timemachine.compare.text.format_names import listed
from timemachine.compare.values import Edit, EditKind, GridPlace, Op, Span
from timemachine.compare.workbook import Cell, Sheet
from timemachine.system.language import _

_MOST_SINGLE = 2000  # cells of one sheet; with more, the changed cells of neighbouring rows make one edit
_MOST_QUOTED = 50  # rows of an edit's text
_Box = tuple[Span, Span]  # aligned rows and columns
_Found = tuple[EditKind, _Box, str]  # with the name of a change of formatting


def sheet_edits(changes: SheetChanges, number: int, op: Op, *, with_totals: bool) -> list[Edit]:
    """The edits of one sheet: columns first, then from the top down. `with_totals` lists what only followed too."""
    rows, columns = (0, len(changes.rows)), (0, len(changes.alignment.columns.pairs))
    if op in (Op.ADDED, Op.REMOVED):
        found: list[_Found] = [(EditKind.SHEET, (rows, columns), "")]
    else:
        places = _Places(changes)
        cells = [places.of(new) for _old, new in (changes.edits if with_totals else changes.typed())]
        found = [(EditKind.ROW, (run, columns), "") for run in _row_runs(changes)]
        found += [(EditKind.CELL, box, "") for box in _cell_boxes(cells)]
        found += _formatting(changes, places)
        found.sort(key=lambda each: (each[1][0][0], each[1][1][0]))
        found[:0] = [(EditKind.COLUMN, (rows, (at, at + 1)), "") for at in changes.column_changes()]
    return [_edit(changes, number, position, *each) for position, each in enumerate(found, 1)]


class _Places:
    """From a cell of the later version to its aligned row and column."""

    def __init__(self, changes: SheetChanges) -> None:
        wanted = {new[0] for _old, new in (*changes.edits, *changes.reformats)}
        pairs = changes.rows if wanted else ()
        self._rows = {pair.after: at for at, pair in enumerate(pairs) if pair.after in wanted}
        self._columns = {pair.after: at for at, pair in enumerate(changes.alignment.columns.pairs)}

    def of(self, cell: Cell) -> Cell:
        return self._rows[cell[0]], self._columns[cell[1]]


def reformatted_cells(changes: SheetChanges) -> dict[int, list[int]]:
    places, found = _Places(changes), dict[int, list[int]]()
    for _old, new in changes.reformats:
        row, column = places.of(new)
        found.setdefault(row, []).append(column)
    return found


def _row_runs(changes: SheetChanges) -> Iterator[Span]:
    start = 0
    for op, group in groupby([pair.op for pair in changes.rows]):
        end = start + len(list(group))
        if op in (Op.ADDED, Op.REMOVED, Op.MOVED):
            yield start, end
        start = end


def _cell_boxes(cells: list[Cell]) -> list[_Box]:
    if len(cells) <= _MOST_SINGLE:
        return [((row, row + 1), (column, column + 1)) for row, column in cells]
    boxes: list[_Box] = []
    for row, column in cells:
        if boxes and boxes[-1][0][1] >= row:
            (top, _bottom), (left, right) = boxes.pop()
            boxes.append(((top, row + 1), (min(left, column), max(right, column + 1))))
        else:
            boxes.append(((row, row + 1), (column, column + 1)))
    return boxes


def _formatting(changes: SheetChanges, places: _Places) -> list[_Found]:
    """One edit for each rectangle of cells that changed in the same way."""
    cells = sorted((places.of(new), names) for (_old, new), names in changes.reformats.items())
    stretches: list[tuple[int, Span, tuple[str, ...]]] = []
    for (row, column), names in cells:
        if stretches and (stretches[-1][0], stretches[-1][1][1], stretches[-1][2]) == (row, column, names):
            stretches.append((row, (stretches.pop()[1][0], column + 1), names))
        else:
            stretches.append((row, (column, column + 1), names))
    tops: dict[tuple[int, Span, tuple[str, ...]], int] = {}  # of the rectangles, by their last stretch
    for row, columns, names in stretches:
        tops[row, columns, names] = tops.pop((row - 1, columns, names), row)
    return [
        (EditKind.FORMATTING, ((top, row + 1), columns), listed(list(names)))
        for (row, columns, names), top in tops.items()
    ]


def _edit(changes: SheetChanges, sheet: int, position: int, kind: EditKind, box: _Box, name: str) -> Edit:
    before, after = changes.alignment.before, changes.alignment.after
    rows, columns = changes.rows[slice(*box[0])], changes.alignment.columns.pairs[slice(*box[1])]
    old = _present(pair.before for pair in rows), _present(pair.before for pair in columns)
    new = _present(pair.after for pair in rows), _present(pair.after for pair in columns)
    was, now = _text(before, *old), _text(after, *new)
    if kind is EditKind.CELL and len(rows) == len(columns) == 1:
        was, now = _cell_texts(before, (old[0][0], old[1][0]), after, (new[0][0], new[1][0]))
    home, (own_rows, own_columns) = (after, new) if all(new) else (before, old)
    where = _where(kind, home.name or after.name or before.name, own_rows, own_columns)
    reason = _("A whole sheet cannot be put back by itself.") if kind is EditKind.SHEET else ""
    for version, (down, across) in ((before, old), (after, new)):
        if down and across and kind is not EditKind.FORMATTING:
            reason = reason or lock(version, Area(min(down), min(across), max(down), max(across)))
    return Edit(f"s{sheet + 1}-{position}", kind, where, was, now, name, reason, grid=GridPlace(sheet, *box))


def _present(indexes: Iterable[int | None]) -> list[int]:
    return [index for index in indexes if index is not None]


def _where(kind: EditKind, sheet: str, rows: list[int], columns: list[int]) -> str:
    if kind is EditKind.SHEET or not (rows and columns):
        return sheet
    place = str(Area(min(rows), min(columns), max(rows), max(columns)))
    if kind is EditKind.COLUMN:
        place = f"{column_letters(columns[0])}:{column_letters(columns[0])}"
    return f"{quoted(sheet)}!{place}" if sheet else place


def _cell_texts(before: Sheet, old: Cell, after: Sheet, new: Cell) -> tuple[str, str]:
    """What a cell shows, with its formula if that has changed."""
    (was, now), formulas = told_apart(before, old, after, new), (before.formula(*old), after.formula(*new))
    if formulas[0] == formulas[1]:
        return was, now
    return f"{was} {formulas[0]}".strip(), f"{now} {formulas[1]}".strip()


def _text(sheet: Sheet, rows: list[int], columns: list[int]) -> str:
    lines = ["\t".join(sheet.text(row, c) for c in columns).rstrip("\t") for row in rows[:_MOST_QUOTED]]
    return "\n".join(lines).strip("\n") + ("…" if len(rows) > _MOST_QUOTED else "")
