"""Notes on what changed in a sheet and has no mark of its own: comments, hidden rows, formulas behind equal values."""

from collections.abc import Callable, Iterator
from itertools import groupby

from timemachine.compare.references import cell_name, column_letters
from timemachine.compare.tables.alignment import Alignment, Axis
from timemachine.compare.tables.cells import SheetChanges
from timemachine.compare.workbook import Sheet
from timemachine.system.language import _, ngettext

_MAX_LISTED = 5
_SIZE_ROUNDING = 0.2  # programs measure widths and heights in their own ways
_USUAL_WIDTHS = (7.5, 15)


def few(notes: list[str]) -> list[str]:
    more = len(notes) - _MAX_LISTED
    if more <= 0:
        return notes
    return [
        *notes[:_MAX_LISTED],
        ngettext("And {n:,} more like this.", "And {n:,} more like these.", more).format(n=more),
    ]


def sheet_notes(alignment: Alignment) -> list[str]:
    before, after = alignment.before, alignment.after
    notes = []
    if before.name != after.name:
        notes.append(_("The sheet “{old}” is now called “{new}”.").format(old=before.name, new=after.name))
    if before.hidden != after.hidden:
        note = (
            _("The sheet “{name}” is now hidden.")
            if after.hidden
            else _("The sheet “{name}” is no longer hidden.")
        )
        notes.append(note.format(name=after.name))
    return notes


def formula_notes(changes: SheetChanges) -> list[str]:
    """Notes on changed formulas. One that gives the old value would otherwise look like a mark for nothing."""
    before, after = changes.alignment.before, changes.alignment.after
    notes = []
    for old, new in changes.edits:
        if new in changes.new_formulas and before.text(*old) == after.text(*new):
            was, now = before.formula(*old), after.formula(*new)
            note = _("The formula in {cell} of “{sheet}” changed from {old} to {new}; its value is the same.")
            if not was:
                note = _("{cell} of “{sheet}” is now worked out by the formula {new}; its value is the same.")
            elif not now:
                note = _("{cell} of “{sheet}” is now a fixed value, and no longer worked out by {old}.")
            notes.append(note.format(cell=cell_name(*new), sheet=after.name, old=was, new=now))
        elif before.text(*old) == after.text(*new) and bool(before.number(*old)) != bool(after.number(*new)):
            note = _("{cell} of “{sheet}” is now stored as text, so sums leave it out.")
            if after.number(*new):
                note = _("{cell} of “{sheet}” is now stored as a number, and no longer as text.")
            notes.append(note.format(cell=cell_name(*new), sheet=after.name))
    return notes


def comment_notes(alignment: Alignment) -> list[str]:
    new = alignment.after.comments
    old = {
        (alignment.rows.moved_to.get(row, row), alignment.columns.moved_to.get(column, column)): text
        for (row, column), text in alignment.before.comments.items()
    }
    notes = []
    for cell in sorted(old.keys() | new.keys()):
        if old.get(cell) != new.get(cell):
            note = _("The comment on {cell} of “{sheet}” changed from “{old}” to “{new}”.")
            if cell not in old:
                note = _("A comment was added to {cell} of “{sheet}”: “{new}”")
            elif cell not in new:
                note = _("A comment was removed from {cell} of “{sheet}”: “{old}”")
            place = {"cell": cell_name(*cell), "sheet": alignment.after.name}
            notes.append(note.format(old=old.get(cell), new=new.get(cell), **place))
    return notes


def layout_notes(alignment: Alignment) -> Iterator[str]:
    """Rows and columns that were hidden, shown or resized, and colours outside the cells in use."""
    before, after = alignment.before, alignment.after
    rows = _hidden(alignment.rows, before.hidden_rows, after.hidden_rows)
    columns = _hidden(alignment.columns, before.hidden_columns, after.hidden_columns)
    for words, indexes, spell in (
        (_("Rows hidden in “{sheet}”: {which}."), rows[0], _row_number),
        (_("Rows no longer hidden in “{sheet}”: {which}."), rows[1], _row_number),
        (_("Columns hidden in “{sheet}”: {which}."), columns[0], column_letters),
        (_("Columns no longer hidden in “{sheet}”: {which}."), columns[1], column_letters),
        (_("Row heights changed in “{sheet}”: {which}."), _resized_rows(alignment), _row_number),
        (_("Column widths changed in “{sheet}”: {which}."), _resized_columns(alignment), column_letters),
    ):
        if indexes:
            yield words.format(sheet=after.name, which=_spelled(indexes, spell))
    is_same_shape = all(
        p.before == p.after for axis in (alignment.rows, alignment.columns) for p in axis.pairs
    )
    if is_same_shape and _fills_outside(before, alignment) != _fills_outside(after, alignment):
        yield _("The colour of empty cells changed in “{sheet}”.").format(sheet=after.name)


def _hidden(axis: Axis, before: set[int], after: set[int]) -> tuple[list[int], list[int]]:
    kept = axis.moved_to.items() if before or after else ()
    return (
        sorted(new for old, new in kept if new in after and old not in before),
        sorted(new for old, new in kept if old in before and new not in after),
    )


def _resized_rows(alignment: Alignment) -> list[int]:
    before, after, kept = alignment.before.heights, alignment.after.heights, alignment.rows.moved_to
    return sorted(
        kept[old] for old in before if kept.get(old) in after and _differ(before[old], after[kept[old]])
    )


def _resized_columns(alignment: Alignment) -> list[int]:
    found = []
    for old, new in alignment.columns.moved_to.items():
        was, now = alignment.before.widths.get(old), alignment.after.widths.get(new)
        if new in alignment.after.hidden_columns or old in alignment.before.hidden_columns:
            continue
        # Some programs state even the usual width.
        if _differ(was, now) if was and now else not _USUAL_WIDTHS[0] < (was or now or 9) < _USUAL_WIDTHS[1]:
            found.append(new)
    return sorted(found)


def _differ(one: float, other: float) -> bool:
    return abs(one - other) > _SIZE_ROUNDING * max(one, other)


def _fills_outside(sheet: Sheet, alignment: Alignment) -> set[tuple[int, int, str]]:
    """The fills just beyond the rows and columns that are compared."""
    height, width = len(alignment.rows.pairs), len(alignment.columns.pairs)
    cells = ((row, column) for row in range(min(height, 200) + 20) for column in range(min(width, 50) + 10))
    return {
        (row, column, fill[1::2])
        for row, column in cells
        if (row not in alignment.rows.moved_to or column not in alignment.columns.moved_to)
        and (fill := sheet.look(row, column).fill) not in ("", "#ffffff")
    }


def _row_number(index: int) -> str:
    return str(index + 1)


def _spelled(indexes: list[int], spell: Callable[[int], str]) -> str:
    runs = [[index for _n, index in run] for _key, run in groupby(enumerate(indexes), lambda n: n[1] - n[0])]
    words = [spell(run[0]) if len(run) == 1 else f"{spell(run[0])}–{spell(run[-1])}" for run in runs]
    return ", ".join(words[:_MAX_LISTED]) + (", …" if len(words) > _MAX_LISTED else "")
