"""Comparing two workbooks sheet by sheet."""

from collections import Counter
from collections.abc import Hashable

from timemachine.compare.pairing import match_items, pairings
from timemachine.compare.tables.alignment import Alignment, align
from timemachine.compare.tables.cells import SheetChanges, find_changes, formula_at, text_at
from timemachine.compare.tables.formulas import FormulaJudge
from timemachine.compare.tables.references import cell_name
from timemachine.compare.tables.summary import describe, summarise
from timemachine.compare.values import Comparison, Kind, Op
from timemachine.compare.workbook import Sheet, Workbook
from timemachine.system.language import _, ngettext

_SAMPLE_ROWS = 500
_MAX_LISTED = 5


def compare_workbooks(before: Workbook | None, after: Workbook | None) -> Comparison:
    old, new = before.sheets if before else [], after.sheets if after else []
    origins = match_items(
        [sheet.name for sheet in old],
        [sheet.name for sheet in new],
        lambda i: _features(old[i]),
        lambda j: _features(new[j]),
        fill_gaps=len(old) == len(new) == 1,
    )
    pairs = pairings(origins, len(old), len(new))
    alignments = [
        align(
            Sheet("") if p.before is None else old[p.before], Sheet("") if p.after is None else new[p.after]
        )
        for p in pairs
    ]
    judge = FormulaJudge(alignments)
    changes = [find_changes(alignment, judge) for alignment in alignments]
    sheets, kept = [], []
    for pair, change in zip(pairs, changes, strict=True):
        shown = change.alignment.before if pair.after is None else change.alignment.after
        sheets.append(change.result(shown.name, pair.op))
        if pair.op in (Op.SAME, Op.MOVED):
            kept.append(change)
    if not before or not after or before is after:
        return Comparison(Kind.TABLE, summary=describe(after or before or Workbook()), sheets=sheets)
    summary = summarise(kept, Counter(pair.op for pair in pairs))
    comments = [note for change in kept for note in _comment_notes(change.alignment)]
    notes = [note for change in kept for note in _sheet_notes(change.alignment)]
    notes += _few([note for change in kept for note in _formula_notes(change)]) + _few(comments)
    if comments and not summary:
        summary = ngettext("{n:,} comment changed", "{n:,} comments changed", len(comments)).format(
            n=len(comments)
        )
    if not summary and any(c.alignment.before.drawings != c.alignment.after.drawings for c in kept):
        summary = _("A picture, chart or text box changed")
    return Comparison(Kind.TABLE, summary=summary, notes=notes, sheets=sheets)


def _features(sheet: Sheet) -> set[Hashable]:
    return {cell for row in sheet.rows[:_SAMPLE_ROWS] for cell in row if cell}


def _few(notes: list[str]) -> list[str]:
    more = len(notes) - _MAX_LISTED
    if more <= 0:
        return notes
    return [
        *notes[:_MAX_LISTED],
        ngettext("And {n:,} more like this.", "And {n:,} more like these.", more).format(n=more),
    ]


def _sheet_notes(alignment: Alignment) -> list[str]:
    before, after = alignment.before, alignment.after
    notes = []
    if before.name != after.name:
        notes.append(_("The sheet “{old}” is now called “{new}”.").format(old=before.name, new=after.name))
    if before.drawings != after.drawings:
        note = _("A picture, chart or text box on “{name}” changed. Open the two versions to see it.")
        notes.append(note.format(name=after.name))
    if before.hidden != after.hidden:
        note = (
            _("The sheet “{name}” is now hidden.")
            if after.hidden
            else _("The sheet “{name}” is no longer hidden.")
        )
        notes.append(note.format(name=after.name))
    return notes


def _formula_notes(changes: SheetChanges) -> list[str]:
    """Notes on changed formulas. One that gives the old value would otherwise look like a mark for nothing."""
    before, after = changes.alignment.before, changes.alignment.after
    notes = []
    for old, new in changes.edits:
        if new in changes.new_formulas and text_at(before, *old) == text_at(after, *new):
            was, now = formula_at(before, *old), formula_at(after, *new)
            note = _("The formula in {cell} of “{sheet}” changed from {old} to {new}; its value is the same.")
            if not was:
                note = _("{cell} of “{sheet}” is now worked out by the formula {new}; its value is the same.")
            elif not now:
                note = _("{cell} of “{sheet}” is now a fixed value, and no longer worked out by {old}.")
            notes.append(note.format(cell=cell_name(*new), sheet=after.name, old=was, new=now))
    return notes


def _comment_notes(alignment: Alignment) -> list[str]:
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
