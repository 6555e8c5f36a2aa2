"""Comparing two workbooks sheet by sheet."""

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass

from timemachine.compare.pairing import match_items, pairings
from timemachine.compare.tables import notes
from timemachine.compare.tables.alignment import align
from timemachine.compare.tables.cells import SheetChanges, find_changes
from timemachine.compare.tables.details import detail_notes
from timemachine.compare.tables.edits import sheet_edits
from timemachine.compare.tables.formatting import find_formatting
from timemachine.compare.tables.formulas import FormulaJudge
from timemachine.compare.tables.shown import sheet_comparison
from timemachine.compare.tables.summary import describe, summarise
from timemachine.compare.values import Comparison, Edit, Kind, Op, Pairing
from timemachine.compare.workbook import Sheet, Workbook
from timemachine.system.language import ngettext

_SAMPLE_ROWS = 500


@dataclass
class WorkbookChanges:
    """The sheets of two versions in pairs, each pair with its changes."""

    pairs: list[Pairing]
    sheets: list[SheetChanges]
    judge: FormulaJudge
    is_one_family: bool
    before: Workbook
    after: Workbook

    def detail_notes(self) -> list[str]:
        """A sentence for each change that is not of cells, rows or columns."""
        homes = [each.alignment for each in self.kept()]
        said = [note for home in homes for note in (*notes.sheet_notes(home), *notes.comment_notes(home))]
        return said + (_detail_notes(self.before, self.after, self) if self.is_one_family else [])

    def kept(self) -> list[SheetChanges]:
        return [
            each for pair, each in zip(self.pairs, self.sheets, strict=True) if pair.op in (Op.SAME, Op.MOVED)
        ]

    def edits(self) -> list[Edit]:
        """Totals that followed are edits only where there is nothing else that they could have followed."""
        found: list[Edit] = []
        for with_totals in (False, True):
            found = found or [
                edit
                for number, (pair, changes) in enumerate(zip(self.pairs, self.sheets, strict=True))
                for edit in sheet_edits(changes, number, pair.op, with_totals=with_totals)
            ]
        return found


def find_workbook_changes(before: Workbook, after: Workbook) -> WorkbookChanges:
    old, new = before.sheets, after.sheets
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
    is_one_family = bool(before.family) and before.family == after.family and before is not after
    with_values = is_one_family and before.from_1904 == after.from_1904
    sheets = [find_changes(alignment, judge, with_values=with_values) for alignment in alignments]
    for each in sheets if is_one_family else ():
        find_formatting(each)
    return WorkbookChanges(pairs, sheets, judge, is_one_family, before, after)


def compare_workbooks(
    before: Workbook | None, after: Workbook | None, *, previews: bool = True
) -> Comparison:
    found = find_workbook_changes(before or Workbook(), after or Workbook())
    sheets = [
        sheet_comparison(
            changes,
            (changes.alignment.before if pair.after is None else changes.alignment.after).name,
            pair.op,
            previews=previews,
        )
        for pair, changes in zip(found.pairs, found.sheets, strict=True)
    ]
    if not before or not after or before is after:
        return Comparison(Kind.TABLE, summary=describe(after or before or Workbook()), sheets=sheets)
    kept = found.kept()
    summary = summarise(kept, Counter(pair.op for pair in found.pairs))
    comments = [note for each in kept for note in notes.comment_notes(each.alignment)]
    said = [note for each in kept for note in notes.sheet_notes(each.alignment)]
    said += notes.few([note for each in kept for note in notes.formula_notes(each)]) + notes.few(comments)
    if found.is_one_family:
        said += notes.few(_detail_notes(before, after, found))
    if comments and not summary:
        summary = ngettext("{n:,} comment changed", "{n:,} comments changed", len(comments)).format(
            n=len(comments)
        )
    summary = summary or "".join(said[:1]).removesuffix(".")
    edits = found.edits() if previews else []
    return Comparison(Kind.TABLE, summary=summary, notes=said, sheets=sheets, edits=edits)


def _detail_notes(before: Workbook, after: Workbook, found: WorkbookChanges) -> list[str]:
    homes = [each.alignment for each in found.kept()]
    said = list(detail_notes(before.extras, after.extras, homes[0], found.judge, "")) if homes else []
    for home in homes:
        said += detail_notes(home.before.extras, home.after.extras, home, found.judge, home.after.name)
        said += notes.layout_notes(home)
    return said


def _features(sheet: Sheet) -> set[Hashable]:
    return {cell for row in sheet.rows[:_SAMPLE_ROWS] for cell in row if cell}
