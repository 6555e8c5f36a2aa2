"""A copy of a workbook with its changed cells coloured, and a sheet that lists their old and new values."""

import re
from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path
from xml.sax.saxutils import escape

from lxml import etree

from timemachine.compare.edit.excel.adapter import sheet_parts
from timemachine.compare.edit.excel.grid import Grid
from timemachine.compare.edit.excel.styles import StyleImporter
from timemachine.compare.edit.package import PackageEditor
from timemachine.compare.export.scrub import scrub
from timemachine.compare.readers.package import attribute, child, number
from timemachine.compare.readers.sheets.xlsx import read_xlsx
from timemachine.compare.references import cell_name
from timemachine.compare.tables.cells import SheetChanges
from timemachine.compare.tables.stored_values import told_apart
from timemachine.compare.tables.workbooks import find_workbook_changes
from timemachine.compare.text.format_names import listed
from timemachine.compare.values import Op
from timemachine.compare.workbook import Cell, Sheet
from timemachine.system.language import _

_TYPED, _ADDED, _FOLLOWED, _FORMATTED, _HEADING = "FFE699", "C6EFCE", "FFF8E1", "E4D9F7", "E7E9F0"
_MOST_LISTED, _LONGEST_CELL = 100_000, 32_000
_WIDTHS = (18, 10, 24, 26, 34, 34)
_SHEET_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.worksheet+xml"
_UNWRITABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_Entry = tuple[Cell | None, str, tuple[str, ...]]  # the cell to colour, its colour, and its line in the list


def marked_workbook(before: Path, after: Path) -> tuple[bytes, list[str]]:
    found = find_workbook_changes(read_xlsx(before), read_xlsx(after))
    with PackageEditor(after, drops_signature=True) as editor:
        styles, parts = StyleImporter(editor, editor), sheet_parts(editor)
        lines: list[tuple[str, ...]] = []
        for changes in found.sheets:
            entries = list(_entries(changes))
            name = changes.alignment.after.name
            lines += [(name or changes.alignment.before.name, *line) for _cell, _colour, line in entries]
            if parts.get(name) and any(cell for cell, _colour, _line in entries):
                grid = Grid(editor.edit(parts[name]))
                for cell, colour, _line in entries:
                    if cell:
                        style = styles.filled(grid.style(cell), colour)
                        grid.cell(cell).set("s", str(style))
                grid.lay_out()
        said = found.detail_notes()
        if len(lines) > _MOST_LISTED:
            said.append(_("Only the first {n:,} changes are listed.").format(n=_MOST_LISTED))
        said += scrub(editor, [])
        heading = _("Sheet"), _("Cell"), _("Row"), _("Change"), _("Before"), _("After")
        notes = [(), (_("What it does not mark:"),), *((each,) for each in said)] if said else []
        _add_sheet(editor, [heading, *islice(lines, _MOST_LISTED), *notes], styles.filled(0, _HEADING))
        return editor.save(), said


def _entries(changes: SheetChanges) -> Iterator[_Entry]:
    before, after = changes.alignment.before, changes.alignment.after
    edited, gone = {new for _old, new in changes.edits}, {old for old, _new in changes.edits}
    for old, new in changes.edits:
        was, now = (
            f"{text} {sheet.formula(*cell)}".strip()
            for text, sheet, cell in zip(
                told_apart(before, old, after, new), (before, after), (old, new), strict=True
            )
        )
        colour, what = (
            (_FOLLOWED, _("Result of a formula")) if changes.has_followed(new) else (_TYPED, _("Changed"))
        )
        yield new, colour, (cell_name(*new), _label(after, new), what, was, now)
    for cell in ((row, column) for row, columns in changes.added.items() for column in columns):
        if cell not in edited:
            yield cell, _ADDED, (cell_name(*cell), _label(after, cell), _("Added"), "", _shown(after, cell))
    for cell in ((row, column) for row, columns in changes.removed.items() for column in columns):
        if cell not in gone:
            yield None, "", (cell_name(*cell), _label(before, cell), _("Removed"), _shown(before, cell), "")
    for (old, new), names in changes.reformats.items():
        yield (
            new,
            _FORMATTED,
            (cell_name(*new), _label(after, new), listed(list(names)), before.text(*old), after.text(*new)),
        )
    for pair in changes.rows:
        if pair.op is Op.MOVED and pair.before is not None and pair.after is not None:
            rows = (_("row {n}").format(n=each + 1) for each in (pair.before, pair.after))
            yield None, "", (cell_name(pair.after, 0), after.text(pair.after, 0), _("Moved"), *rows)


def _label(sheet: Sheet, cell: Cell) -> str:
    return next(filter(None, (sheet.text(cell[0], column) for column in range(cell[1]))), "")


def _shown(sheet: Sheet, cell: Cell) -> str:
    return f"{sheet.text(*cell)} {sheet.formula(*cell)}".strip()


def _add_sheet(editor: PackageEditor, lines: list[tuple[str, ...]], heading_style: int) -> None:
    """Every cell is text, so that nothing in it is taken for a formula."""
    main = editor.main_part()
    sheets = child(editor.edit(main), "sheets")
    assert sheets is not None

    def cell(row: int, column: int, text: str) -> str:
        words = escape(_UNWRITABLE.sub(lambda found: f"_x{ord(found[0]):04X}_", text[:_LONGEST_CELL]))
        style = f' s="{heading_style}"' * (row == 0)
        return f'<c r="{cell_name(row, column)}"{style} t="inlineStr"><is><t xml:space="preserve">{words}</t></is></c>'

    rows = "".join(
        f'<row r="{row + 1}">{"".join(cell(row, column, text) for column, text in enumerate(line) if text)}</row>'
        for row, line in enumerate(lines)
    )
    columns = "".join(
        f'<col min="{n}" max="{n}" width="{width}" customWidth="1"/>' for n, width in enumerate(_WIDTHS, 1)
    )
    inner = (
        f'<sheetPr><pageSetUpPr fitToPage="1"/></sheetPr><cols>{columns}</cols><sheetData>{rows}</sheetData>'
    )
    inner += '<pageSetup orientation="landscape" fitToHeight="0"/>'
    xml = f'<worksheet xmlns="{etree.QName(sheets).namespace}">{inner}</worksheet>'
    part = editor.free_name(main.rpartition("/")[0] + "/worksheets/sheet1.xml")
    editor.write(part, xml.encode(), _SHEET_TYPE)
    key = next(str(each) for each in sheets[0].attrib if str(each).endswith("}id"))
    taken = {attribute(each, "name").casefold() for each in sheets}
    name = next(each for n in count(1) if (each := _("Changes") + f" {n}" * (n > 1)).casefold() not in taken)
    id = editor.relate(main, key[1:].replace("}id", "/worksheet"), part)
    etree.SubElement(
        sheets,
        sheets[0].tag,
        {"name": name, "sheetId": str(max(number(each, "sheetId") for each in sheets) + 1), key: id},
    )
