"""Summing up a comparison of spreadsheets in a few plain words."""

from collections import Counter

from rapidfuzz.distance import Prefix

from timemachine.compare.tables.alignment import heading_row, is_number
from timemachine.compare.tables.cells import Cell, SheetChanges, formula_at, text_at
from timemachine.compare.tables.references import cell_name
from timemachine.compare.values import Op
from timemachine.compare.wording import counted
from timemachine.compare.workbook import Workbook
from timemachine.system.language import _, ngettext

_MAX_QUOTED = 28


def describe(workbook: Workbook) -> str:
    used = [sheet for sheet in workbook.sheets if any(map(any, sheet.rows))]
    if len(used) > 1:
        return ngettext("{n:,} sheet", "{n:,} sheets", len(used)).format(n=len(used))
    rows = sum(map(any, used[0].rows)) if used else 0
    return ngettext("{n:,} row", "{n:,} rows", rows).format(n=rows)


def summarise(kept: list[SheetChanges], sheets: Counter[Op]) -> str:
    """The changes in a few words.

    `kept` are the sheets that both versions have; `sheets` counts those added, removed and moved.
    """
    rows = sum((sheet.row_counts() for sheet in kept), Counter[Op]())
    columns = sum((sheet.column_counts() for sheet in kept), Counter[Op]())
    renamed = sum(sheet.alignment.before.name != sheet.alignment.after.name for sheet in kept)
    structure = counted(
        (n := sheets[Op.ADDED], ngettext("{n:,} sheet added", "{n:,} sheets added", n)),
        (n := sheets[Op.REMOVED], ngettext("{n:,} sheet removed", "{n:,} sheets removed", n)),
        (n := sheets[Op.MOVED], ngettext("{n:,} sheet moved", "{n:,} sheets moved", n)),
        (renamed, ngettext("{n:,} sheet renamed", "{n:,} sheets renamed", renamed)),
        (n := rows[Op.ADDED], ngettext("{n:,} row added", "{n:,} rows added", n)),
        (n := rows[Op.REMOVED], ngettext("{n:,} row removed", "{n:,} rows removed", n)),
        (n := rows[Op.MOVED], ngettext("{n:,} row moved", "{n:,} rows moved", n)),
        (n := columns[Op.ADDED], ngettext("{n:,} column added", "{n:,} columns added", n)),
        (n := columns[Op.REMOVED], ngettext("{n:,} column removed", "{n:,} columns removed", n)),
        (n := columns[Op.MOVED], ngettext("{n:,} column moved", "{n:,} columns moved", n)),
    )
    edits = [(sheet, *edit) for sheet in kept for edit in sheet.edits]
    # Totals follow from what was typed, and are not the news.
    typed = [(sheet, old, new) for sheet, old, new in edits if not _recalculated(sheet, new)]
    if len(typed) == 1 or (len(edits) == 1 and not structure):
        cells = _one_edit(*(typed or edits)[0])
    else:
        cells = counted((n := len(edits), ngettext("{n:,} cell changed", "{n:,} cells changed", n)))
    return ", ".join(filter(None, (cells, structure)))


def _recalculated(sheet: SheetChanges, new: Cell) -> bool:
    return new not in sheet.new_formulas and bool(formula_at(sheet.alignment.after, *new))


def _one_edit(sheet: SheetChanges, old: Cell, new: Cell) -> str:
    before, after = sheet.alignment.before, sheet.alignment.after
    was, now = text_at(before, *old), text_at(after, *new)
    row, column = new
    names = [text for text in after.rows[row][:column] if text and not is_number(text)]
    label = names[0] if names else cell_name(row, column)
    heading = heading_row(after)
    if not names and heading is not None and heading < row:
        label = text_at(after, heading, column) or label
    if was == now:
        return _("{label}: formula changed").format(label=_short(label))
    if max(len(was), len(now)) > _MAX_QUOTED:
        was, now = _from_first_difference(was, now)
    return _("{label}: {old} → {new}").format(label=_short(label), old=_short(was), new=_short(now))


def _from_first_difference(was: str, now: str) -> tuple[str, str]:
    """Two cells' texts from near where they first differ. Cut short at the end, long ones would read the same."""
    shared = was[: Prefix.similarity(was, now)]
    if len(shared) <= _MAX_QUOTED // 2:
        return was, now
    start = max(shared.rstrip().rfind(" ") + 1, len(shared) - _MAX_QUOTED // 2)
    return "…" + was[start:], "…" + now[start:]


def _short(text: str) -> str:
    text = " ".join(text.split()) or _("empty")
    return text if len(text) <= _MAX_QUOTED else text[: _MAX_QUOTED - 1] + "…"
