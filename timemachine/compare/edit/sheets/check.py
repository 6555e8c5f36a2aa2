"""The self-check of an edited workbook: read again, each cell must be what the plan says."""

from timemachine.compare.edit.job import CheckFailed
from timemachine.compare.edit.sheets.plan import Plan, SheetPlan, Write
from timemachine.compare.references import cell_name
from timemachine.compare.tables.formatting import Aspect, changed_aspects
from timemachine.compare.tables.stored_values import same_number
from timemachine.compare.workbook import Cell, Sheet, Workbook

_NOTHING = Sheet("")


def check_workbook(plan: Plan, written: Workbook) -> None:
    if [sheet.today.name for sheet in plan.sheets] != [sheet.name for sheet in written.sheets]:
        raise CheckFailed("the sheets are not the same")
    for home, (sheet, found) in enumerate(zip(plan.sheets, written.sheets, strict=True)):
        formulas = {
            (row, column): text for row, each in found.formulas.items() for column, text in each.items()
        }
        intended = dict(plan.formulas(home))
        if wrong := formulas.items() ^ intended.items():
            raise CheckFailed(
                f"the formula in {found.name}!{cell_name(*min(wrong)[0])} is not the intended one"
            )
        busy = {row for row, _column in (*sheet.writes, *sheet.outdated)}
        last = sheet.rows.of_today(len(sheet.today.rows)) or 0
        for row in range(max(len(found.rows), last, max(busy, default=0) + 1)):
            own = sheet.rows.source(row)
            if (
                row in busy
                or sheet.columns.shifts
                or own is None
                or _row(found, row) != _row(sheet.today, own)
            ):
                width = max(found.width(row), sheet.columns.of_today(sheet.today.width(own or 0)) or 0)
                for column in range(width + len(sheet.columns.restored)):
                    if not _is_right(sheet, found, (row, column)):
                        raise CheckFailed(f"{found.name}!{cell_name(row, column)} is not the intended one")
        if not all(_is_right(sheet, found, cell) for cell in sheet.writes):
            raise CheckFailed(f"a cell of {found.name} was not written")


def _row(sheet: Sheet, row: int) -> list[object]:
    return [each[row] if row < len(each) else None for each in (sheet.rows, sheet.stored, sheet.looks)]


def _is_right(sheet: SheetPlan, found: Sheet, cell: Cell) -> bool:
    write, own = sheet.writes.get(cell, Write(None, False)), sheet.source(cell)
    model, source = (sheet.other, write.source) if write.content else (sheet.today, own)
    if source is None:
        model, source = _NOTHING, cell
    if cell in sheet.outdated:
        is_right = not found.text(*cell) and not found.number(*cell)
    elif model.number(*source) or found.number(*cell):
        is_right = same_number(model.number(*source), found.number(*cell))
    else:
        is_right = model.text(*source) == found.text(*cell)
    if write.source and changed_aspects(sheet.other, write.source, found, cell) & write.aspects:
        return False
    kept = set(Aspect) - write.aspects - ({Aspect.NUMBER} if write.content else set())
    return is_right and not (own and changed_aspects(sheet.today, own, found, cell) & kept)
