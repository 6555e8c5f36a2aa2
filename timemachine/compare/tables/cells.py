"""Marking the cells that differ between two aligned versions of a sheet."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import compress

from timemachine.compare.tables.alignment import Alignment
from timemachine.compare.tables.formulas import FormulaJudge
from timemachine.compare.tables.stored_values import same_number
from timemachine.compare.values import Op, Pairing
from timemachine.compare.workbook import Cell, Sheet

_Columns = list[tuple[int, int]]  # each before and after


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
    reformats: dict[tuple[Cell, Cell], tuple[str, ...]] = field(default_factory=dict)  # with their names

    def row_counts(self) -> Counter[Op]:
        return Counter(pair.op for pair in self.rows)

    def column_changes(self) -> list[int]:
        """The changed columns. One at the far end that only an added or removed row reaches is left out."""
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
        return [at for at, pair in enumerate(pairs) if pair.op is not Op.SAME]

    def column_counts(self) -> Counter[Op]:
        return Counter(self.alignment.columns.pairs[at].op for at in self.column_changes())

    def has_followed(self, new: Cell) -> bool:
        """Whether an edited cell is a total that nobody typed: its formula only gave a new result."""
        formulas = self.alignment.after.formulas
        return new[0] in formulas and new[1] in formulas[new[0]] and new not in self.new_formulas

    def typed(self) -> list[tuple[Cell, Cell]]:
        if not self.alignment.after.formulas:
            return self.edits
        return [edit for edit in self.edits if not self.has_followed(edit[1])]


def find_changes(alignment: Alignment, judge: FormulaJudge, *, with_values: bool) -> SheetChanges:
    """`with_values` says that both versions know what their cells store, and not only what they show."""
    changes = SheetChanges(alignment, alignment.rows.pairs.copy())
    before, after = alignment.before, alignment.after
    shared = list(alignment.columns.moved_to.items())
    dropped = [p.before for p in alignment.columns.pairs if p.after is None and p.before is not None]
    inserted = [p.after for p in alignment.columns.pairs if p.before is None and p.after is not None]
    same_columns = all(old == new for old, new in shared)
    same_numbers = _number_judge(before, after)
    for position, pair in enumerate(changes.rows):
        i, j = pair.before, pair.after
        if i is None or j is None:
            sheet, marks, row = (after, changes.added, j) if i is None else (before, changes.removed, i)
            assert row is not None
            _mark(sheet, marks, row, list(range(len(sheet.rows[row]))))
            continue
        edited: _Columns = []
        if alignment.keys_before[i] != alignment.keys_after[j]:
            old, new = alignment.shared_before[i], alignment.shared_after[j]
            edited = [shared[at] for at, text in enumerate(old) if text != new[at]]
        if with_values and (edited or not same_columns or not same_numbers(i, j)):
            edited = _by_value(before, after, i, j, shared, edited)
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


def _number_judge(before: Sheet, after: Sheet) -> Callable[[int, int], bool]:
    """A quick test that two rows store the same numbers. What texts store differs from file to file."""
    masks: dict[tuple[int, int], list[bool] | None] = {}  # by the identity of the looks, which rows share

    def same(i: int, j: int) -> bool:
        if before.looks[i] is after.looks[j] and before.stored[i] == after.stored[j]:
            return True
        key = id(before.looks[i]), id(after.looks[j])
        if key not in masks:
            old, new = ([look.numeric for look in each] for each in (before.looks[i], after.looks[j]))
            masks[key] = old if old == new else None
        mask, was, now = masks[key], before.stored[i], after.stored[j]
        return mask is not None and (was == now or [*compress(was, mask)] == [*compress(now, mask)])

    return same


def _by_value(before: Sheet, after: Sheet, i: int, j: int, shared: _Columns, shown: _Columns) -> _Columns:
    """The cells of a row whose values differ, given those whose texts do."""
    edited, texts_differ = [], set(shown)
    has_formulas = i in before.formulas and j in after.formulas
    for x, y in shared:
        was, now = before.number(i, x), after.number(j, y)
        if has_formulas and before.formula(i, x) and after.formula(j, y):
            is_pending = before.is_pending(i, x) or after.is_pending(j, y)
            differs = (
                (x, y) in texts_differ and not is_pending and not (was and now and same_number(was, now))
            )
        elif was and now:
            differs = not same_number(was, now)
        else:  # a number that is now stored as text no longer counts in a sum
            differs = (x, y) in texts_differ or was != now
        if differs:
            edited.append((x, y))
    return edited


def _mark(sheet: Sheet, marks: dict[int, list[int]], row: int, columns: list[int]) -> None:
    cells, formulas = sheet.rows[row], sheet.formulas.get(row, ())
    if filled := sorted(c for c in columns if c in formulas or (c < len(cells) and cells[c])):
        marks[row] = filled
