"""From the changes of a sheet to the two grids that are shown."""

from timemachine.compare.grids import CellLook, Grid, SheetComparison
from timemachine.compare.tables.alignment import heading_row
from timemachine.compare.tables.cells import SheetChanges
from timemachine.compare.tables.edits import reformatted_cells
from timemachine.compare.tables.stored_values import told_apart
from timemachine.compare.values import Op
from timemachine.compare.workbook import Cell, Sheet


def sheet_comparison(changes: SheetChanges, name: str, op: Op, *, previews: bool) -> SheetComparison:
    """`op` is SAME for a sheet that both versions have, and becomes CHANGED if any cell did."""
    before, after = changes.alignment.before, changes.alignment.after
    rows = changes.row_counts()
    count = len(changes.edits) + rows[Op.ADDED] + rows[Op.REMOVED] + rows[Op.MOVED]
    if op not in (Op.ADDED, Op.REMOVED):
        count += len(changes.column_changes())
    heading = heading_row(before if op is Op.REMOVED else after)
    places = (pair.before if op is Op.REMOVED else pair.after for pair in changes.rows)
    finer: list[dict[Cell, str]] = [{}, {}]
    for old, new in changes.edits if before.stored else ():
        if before.text(*old) == after.text(*new):
            finer[0][old], finer[1][new] = told_apart(before, old, after, new)
    followed = [edit for edit in changes.edits if changes.has_followed(edit[1])] if after.formulas else []
    return SheetComparison(
        name,
        Op.CHANGED if count and op is Op.SAME else op,
        _grid(before, changes.removed, finer[0], [old for old, _new in followed], previews),
        _grid(after, changes.added, finer[1], [new for _old, new in followed], previews),
        changes.rows,
        changes.alignment.columns.pairs,
        count,
        None if heading is None else next((at for at, row in enumerate(places) if row == heading), None),
        reformatted_cells(changes),
    )


def _grid(
    sheet: Sheet, marks: dict[int, list[int]], texts: dict[Cell, str], followed: list[Cell], with_looks: bool
) -> Grid:
    rows = sheet.rows.copy()
    # A formula with no text still needs a cell.
    short = [(row, max(each)) for row, each in sheet.formulas.items() if len(rows[row]) <= max(each)]
    for (row, column), text in (dict.fromkeys(short, "") | texts).items():
        rows[row] = rows[row] + [""] * (column + 1 - len(rows[row]))
        rows[row][column] = text
    comments: dict[int, dict[int, str]] = {}
    for (row, column), text in sheet.comments.items():
        comments.setdefault(row, {})[column] = text
    totals: dict[int, list[int]] = {}
    for row, column in followed:
        totals.setdefault(row, []).append(column)
    looks: dict[CellLook, int] = {}
    patterns: list[list[int]] = []
    numbers: dict[int, int] = {}  # by identity, since rows that look alike share one tuple
    for each in {id(each): each for each in sheet.looks}.values() if with_looks else ():
        numbers[id(each)] = len(patterns)
        patterns.append([looks.setdefault(look, len(looks)) for look in each])
    row_patterns = [numbers[id(each)] for each in sheet.looks] if numbers else []
    hidden = sorted(row for row in sheet.hidden_rows if row < len(rows))
    return Grid(
        rows,
        sheet.formulas,
        marks,
        totals,
        sheet.pending(),
        comments,
        hidden,
        list(looks),
        patterns,
        row_patterns,
    )
