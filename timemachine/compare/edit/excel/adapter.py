"""Editing an Excel file."""

import io

from timemachine.compare.edit.excel.cells import SheetWriter, Source
from timemachine.compare.edit.excel.ranges import follow_in_book, follow_in_sheet
from timemachine.compare.edit.excel.styles import StyleImporter
from timemachine.compare.edit.job import CheckFailed, Job, Refused
from timemachine.compare.edit.package import PackageEditor
from timemachine.compare.edit.sheets.check import check_workbook
from timemachine.compare.edit.sheets.plan import Plan
from timemachine.compare.edit.sheets.planner import Planner
from timemachine.compare.edit.values import Merged
from timemachine.compare.readers.package import Package, attribute, child, descendants
from timemachine.compare.readers.sheets.xlsx import read_workbook, read_xlsx
from timemachine.compare.workbook import Workbook
from timemachine.system.language import _


def merge_excel(job: Job) -> Merged:
    with PackageEditor(job.today) as editor, Package(job.other) as other:
        today = read_workbook(editor)
        planner = Planner(read_xlsx(job.base), today, read_workbook(other), job.selection)
        if not any(sheet.writes or sheet.shifts for sheet in planner.plan.sheets):
            return planner.merged(None, today)
        if editor.xml(editor.main_part()).tag != other.xml(other.main_part()).tag:
            raise Refused(
                _("The versions are in different formats, so single changes cannot be carried between them.")
            )
        _write(planner.plan, editor, other)
        data = editor.save()
    with Package(io.BytesIO(data)) as package:
        written = read_workbook(package)
    check_workbook(planner.plan, written)
    _check_details(planner.plan, today, written)
    return planner.merged(data, written)


def sheet_parts(package: Package) -> dict[str, str]:
    """The part of each sheet, by its name."""
    main = package.main_part()
    entries = descendants(child(package.xml(main), "sheets"), "sheet")
    return {attribute(entry, "name"): package.target(main, entry) for entry in entries}


def _write(plan: Plan, editor: PackageEditor, other: Package) -> None:
    styles, parts, sources = StyleImporter(editor, other), sheet_parts(editor), sheet_parts(other)
    is_reshaped = plan.shifts or any(sheet.regrown for sheet in plan.sheets)
    for home, sheet in enumerate(plan.sheets):
        if part := parts[sheet.today.name]:
            source = Source(other, sources[sheet.other.name]) if sheet.writes else None
            if is_reshaped:
                follow_in_sheet(plan, home, editor, part)
            if sheet.writes or sheet.outdated or sheet.shifts or (plan.shifts and sheet.today.formulas):
                SheetWriter(plan, home, editor, part, styles).write(source)
    if is_reshaped:
        follow_in_book(plan, editor)
    main = editor.main_part()
    # The order of calculation is only a cache, and Excel repairs a file in which it is wrong.
    for id, relation in list(editor.relations(main).items()):
        if relation.role == "calcChain":
            editor.unrelate(main, id)
            editor.remove(relation.target)
    if (
        any(sheet.outdated for sheet in plan.sheets)
        and (settings := child(editor.xml(main), "calcPr")) is not None
    ):
        editor.edit(main)
        settings.set("fullCalcOnLoad", "1")


def _check_details(plan: Plan, today: Workbook, written: Workbook) -> None:
    """Charts, rules and comments may go only with their rows or columns."""
    if len(written.extras) != len(today.extras):
        raise CheckFailed("the workbook's names changed")
    for sheet, found in zip(plan.sheets, written.sheets, strict=True):
        comments = {at: text for cell, text in sheet.today.comments.items() if (at := sheet.of_today(cell))}
        is_cut = sheet.rows.removed or sheet.columns.removed
        if comments != found.comments or (len(found.extras) < len(sheet.today.extras) and not is_cut):
            raise CheckFailed(f"something on {found.name} was lost")
