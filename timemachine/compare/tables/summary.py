"""Summing up a comparison of spreadsheets in a few plain words."""

from collections import Counter

from rapidfuzz.distance import Prefix

from timemachine.compare.references import cell_name
from timemachine.compare.tables.alignment import heading_row, is_number
from timemachine.compare.tables.cells import SheetChanges
from timemachine.compare.tables.stored_values import told_apart
from timemachine.compare.text.format_names import listed
from timemachine.compare.values import Op
from timemachine.compare.wording import counted, with_place
from timemachine.compare.workbook import Cell, Workbook
from timemachine.system.language import _, ngettext

_MAX_QUOTED = 28
_MOST_NAMES, _MOST_PLACES = 2, 10
_Edit = tuple[SheetChanges, Cell, Cell]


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
    # Totals follow from what was typed, and are not the news.
    typed = [(sheet, *edit) for sheet in kept for edit in sheet.typed()]
    followed = sum(len(sheet.edits) for sheet in kept) - len(typed)
    if not typed and not structure:
        typed, followed = [(sheet, *edit) for sheet in kept for edit in sheet.edits], 0
    overwritten = (
        [edit for edit in typed if _is_overwritten(*edit)] if any(s.new_formulas for s in kept) else []
    )
    others = [edit for edit in typed if not _is_overwritten(*edit)] if overwritten else typed
    totals = counted((followed, ngettext("{n:,} total followed", "{n:,} totals followed", followed)))
    parts = [_overwritten(overwritten), _cells(others), structure, totals if len(typed) > 1 else ""]
    return ", ".join(filter(None, (*parts, _formatting(kept, is_all=not any(parts)))))


def _is_overwritten(sheet: SheetChanges, old: Cell, new: Cell) -> bool:
    before, after = sheet.alignment.before, sheet.alignment.after
    return bool(before.formula(*old) and not after.formula(*new) and after.text(*new))


def _overwritten(edits: list[_Edit]) -> str:
    if len(edits) == 1:
        sheet, _old, new = edits[0]
        words = _("{label}: formula replaced by the value {new}")
        return words.format(label=_label(sheet, new), new=_short(sheet.alignment.after.text(*new)))
    n = len(edits)
    return counted((n, ngettext("{n:,} formula replaced by a value", "{n:,} formulas replaced by values", n)))


def _cells(edits: list[_Edit]) -> str:
    if len(edits) <= 1:
        return _one_edit(*edits[0]) if edits else ""
    count = counted((n := len(edits), ngettext("{n:,} cell changed", "{n:,} cells changed", n)))
    rows = {(id(sheet), new[0]) for sheet, _old, new in edits}
    label = _row_label(edits[0][0], edits[0][2])
    return with_place(count, _short(label), len(rows) - 1) if label and len(rows) <= _MOST_PLACES else count


def _formatting(kept: list[SheetChanges], is_all: bool) -> str:
    found = [(sheet, new, names) for sheet in kept for (_old, new), names in sheet.reformats.items()]
    names = list(dict.fromkeys(name for *_place, each in found for name in each))
    if is_all and found and len(names) <= _MOST_NAMES:
        return with_place(
            listed(names), _label(*found[0][:2]), len({(id(s), new[0]) for s, new, _n in found}) - 1
        )
    n = len(found)
    return counted((n, ngettext("{n:,} cell formatted anew", "{n:,} cells formatted anew", n)))


def _row_label(sheet: SheetChanges, new: Cell) -> str:
    row, column = new
    return next(
        (text for text in sheet.alignment.after.rows[row][:column] if text and not is_number(text)), ""
    )


def _label(sheet: SheetChanges, new: Cell) -> str:
    after = sheet.alignment.after
    heading = heading_row(after)
    above = after.text(heading, new[1]) if heading is not None and heading < new[0] else ""
    return _short(_row_label(sheet, new) or above or cell_name(*new))


def _one_edit(sheet: SheetChanges, old: Cell, new: Cell) -> str:
    before, after = sheet.alignment.before, sheet.alignment.after
    (was, now), label = told_apart(before, old, after, new), _label(sheet, new)
    if was == now and new not in sheet.new_formulas:
        words = _("{label}: now a number") if after.number(*new) else _("{label}: now stored as text")
        return words.format(label=label)
    if was == now:
        return _("{label}: formula changed").format(label=label)
    if max(len(was), len(now)) > _MAX_QUOTED:
        was, now = _from_first_difference(was, now)
    return _("{label}: {old} → {new}").format(label=label, old=_short(was), new=_short(now))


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
