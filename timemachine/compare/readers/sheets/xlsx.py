"""Excel workbooks: the list of sheets and what they share."""

from pathlib import Path

from timemachine.compare import limits
from timemachine.compare.readers.package import (
    Element,
    Package,
    all_text,
    attribute,
    child,
    descendants,
    number,
    parse_xml,
)
from timemachine.compare.readers.sheets.xlsx_cells import CellTexts, fill_sheet, plain_xml
from timemachine.compare.readers.sheets.xlsx_details import add_book_details, add_sheet_details
from timemachine.compare.readers.sheets.xlsx_styles import Styles, is_true
from timemachine.compare.references import MAX_COLUMNS, cell_position
from timemachine.compare.workbook import Cell, Sheet, Workbook


def read_xlsx(path: Path) -> Workbook:
    with Package(path) as package:
        return read_workbook(package)


def read_workbook(package: Package) -> Workbook:
    main = package.main_part()
    root = package.xml(main)
    workbook = Workbook(family="xlsx", from_1904=is_true(child(root, "workbookPr"), "date1904"))
    styles = Styles(package.related_xml(main, "styles"), package.related_xml(main, "theme"))
    strings = "".join(plain_xml(package.read(part)) for part in package.related(main, "sharedStrings"))
    texts = CellTexts(strings, styles, workbook.from_1904)
    cells = 0
    for entry in descendants(child(root, "sheets"), "sheet"):
        sheet = Sheet(attribute(entry, "name"), hidden=attribute(entry, "state", "visible") != "visible")
        if part := package.target(main, entry):
            xml = plain_xml(package.read(part))
            cells += xml.count("</c>")
            limits.check_cells(cells)
            frame = _without_cells(xml)
            _read_columns(sheet, frame, styles)
            fill_sheet(sheet, xml, texts)
            add_sheet_details(sheet, package, part, frame, styles)
            sheet.comments = _comments(package, part)
        workbook.sheets.append(sheet)
    add_book_details(workbook, package, main, root)
    return workbook


def _without_cells(xml: str) -> Element:
    """A sheet's XML without its rows, which is quick to parse however long the sheet is."""
    start, end = xml.find("<sheetData"), xml.rfind("</sheetData>")
    return parse_xml((xml if end < 0 else xml[:start] + "<sheetData>" + xml[end:]).encode())


def _read_columns(sheet: Sheet, frame: Element, styles: Styles) -> None:
    sheet.default_look = styles.look(0)
    for entry in descendants(child(frame, "cols"), "col"):
        columns = range(max(number(entry, "min") - 1, 0), min(number(entry, "max"), MAX_COLUMNS))
        if (look := styles.look(number(entry, "style"))) != sheet.default_look:
            sheet.column_looks.update(dict.fromkeys(columns, look))
        if is_true(entry, "hidden"):
            sheet.hidden_columns.update(columns)
        if is_true(entry, "customWidth"):
            sheet.widths.update(dict.fromkeys(columns, float(attribute(entry, "width") or 0)))


def _comments(package: Package, part: str) -> dict[Cell, str]:
    notes = {
        attribute(comment, "ref"): "".join(map(all_text, descendants(comment, "t")))
        for comment in descendants(package.related_xml(part, "comments"), "comment")
    }
    # A conversation also has an old-style note, which only says that it cannot be shown.
    threads: dict[str, str] = {}
    for comment in descendants(package.related_xml(part, "threadedComment"), "threadedComment"):
        cell = attribute(comment, "ref")
        threads[cell] = threads.get(cell, "") + " " + all_text(child(comment, "text"))
    return {
        cell_position(c.split(":")[0]): " ".join(text.split()) for c, text in (notes | threads).items() if c
    }
