"""Marking the cells that differ between two aligned versions of a sheet."""

from collections import Counter
from dataclasses import dataclass, field

from timemachine.compare.grids import Grid, SheetComparison
from timemachine.compare.tables.alignment import Alignment, heading_row
from timemachine.compare.tables.formulas import FormulaJudge
from timemachine.compare.values import Op, Pairing
from timemachine.compare.workbook import Sheet

Cell = tuple[int, int]


@dataclass
class SheetChanges:
    """The cells, rows and columns that differ between two aligned versions of a sheet."""

    alignment: Alignment
    rows: list[Pairing] = field(default_factory=list)
    # Each edited cell, before and after, in the rows and columns that both versions have.
    edits: list[tuple[Cell, Cell]] = field(default_factory=list)
    new_formulas: set[Cell] = field(default_factory=set)  # edits that are more than a recalculation
    removed: dict[int, list[int]] = field(default_factory=dict)
    added: dict[int, list[int]] = field(default_factory=dict)

    def row_counts(self) -> Counter[Op]:
        return Counter(pair.op for pair in self.rows)

    def column_counts(self) -> Counter[Op]:
        """Counts the columns by change. One at the far end that only an added or removed row reaches is left out."""
        pairs = self.alignment.columns.pairs.copy()
        kept_rows = self.alignment.rows.moved_to
        while pairs and pairs[-1].op in (Op.ADDED, Op.REMOVED):
            last = pairs[-1]
            if any(
                last.before in self.removed.get(i, ()) or last.after in self.added.get(j, ())
                for i, j in kept_rows.items()
            ):
                break
            pairs.pop()
        return Counter(pair.op for pair in pairs)

    def result(self, name: str, op: Op) -> SheetComparison:
        """The comparison to show. `op` is SAME for a sheet that both versions have, and becomes CHANGED if any
        cell did.
        """
        before, after, columns = self.alignment.before, self.alignment.after, self.alignment.columns.pairs
        rows = self.row_counts()
        count = len(self.edits) + rows[Op.ADDED] + rows[Op.REMOVED] + rows[Op.MOVED]
        if op not in (Op.ADDED, Op.REMOVED):
            count += sum(n for change, n in self.column_counts().items() if change is not Op.SAME)
        heading = heading_row(before if op is Op.REMOVED else after)
        places = (pair.before if op is Op.REMOVED else pair.after for pair in self.rows)
        return SheetComparison(
            name,
            Op.CHANGED if count and op is Op.SAME else op,
            Grid(before.rows, before.formulas, self.removed),
            Grid(after.rows, after.formulas, self.added),
            self.rows,
            columns,
            count,
            None if heading is None else next((at for at, row in enumerate(places) if row == heading), None),
        )


def text_at(sheet: Sheet, row: int, column: int) -> str:
    cells = sheet.rows[row]
    return cells[column] if column < len(cells) else ""


def formula_at(sheet: Sheet, row: int, column: int) -> str:
    return sheet.formulas.get(row, {}).get(column, "")


def find_changes(alignment: Alignment, judge: FormulaJudge) -> SheetChanges:
    changes = SheetChanges(alignment, alignment.rows.pairs.copy())
    before, after = alignment.before, alignment.after
    shared = list(alignment.columns.moved_to.items())
    dropped = [p.before for p in alignment.columns.pairs if p.after is None and p.before is not None]
    inserted = [p.after for p in alignment.columns.pairs if p.before is None and p.after is not None]
    same_columns = all(old == new for old, new in shared)
    for position, pair in enumerate(changes.rows):
        i, j = pair.before, pair.after
        if i is None or j is None:
            sheet, marks, row = (after, changes.added, j) if i is None else (before, changes.removed, i)
            assert row is not None
            _mark(sheet, marks, row, list(range(len(sheet.rows[row]))))
            continue
        old, new = alignment.shared_before[i], alignment.shared_after[j]
        edited = [] if old == new else [shared[at] for at, text in enumerate(old) if text != new[at]]
        old_formulas, new_formulas = before.formulas.get(i), after.formulas.get(j)
        if (old_formulas or new_formulas) and not (same_columns and old_formulas == new_formulas):
            old_formulas, new_formulas = old_formulas or {}, new_formulas or {}
            rewritten = [
                (x, y)
                for x, y in shared
                if (x in old_formulas or y in new_formulas)
                and not judge.same(old_formulas.get(x, ""), new_formulas.get(y, ""), alignment, (i, j), y - x)
            ]
            if rewritten:
                changes.new_formulas.update((j, y) for _, y in rewritten)
                edited = sorted({*edited, *rewritten})
        if edited:
            changes.edits += [((i, x), (j, y)) for x, y in edited]
            if pair.op is Op.SAME:
                changes.rows[position] = Pairing(Op.CHANGED, i, j)
        if edited or dropped:
            _mark(before, changes.removed, i, dropped + [x for x, _ in edited])
        if edited or inserted:
            _mark(after, changes.added, j, inserted + [y for _, y in edited])
    return changes


def _mark(sheet: Sheet, marks: dict[int, list[int]], row: int, columns: list[int]) -> None:
    cells, formulas = sheet.rows[row], sheet.formulas.get(row, ())
    if filled := sorted(c for c in columns if c < len(cells) and (cells[c] or c in formulas)):
        marks[row] = filled
