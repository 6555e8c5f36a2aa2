"""Excel workbooks: the list of sheets and what they share."""

import re
from pathlib import Path

from timemachine.compare import limits
from timemachine.compare.content import Document
from timemachine.compare.readers.drawing import add_graphic, paragraph_text
from timemachine.compare.readers.number_format import built_in_code
from timemachine.compare.readers.package import (
    Element,
    Package,
    all_text,
    attribute,
    child,
    descendants,
    local_name,
    number,
)
from timemachine.compare.readers.sheets.xlsx_cells import CellTexts, fill_sheet, plain_xml, rich_text
from timemachine.compare.tables.references import cell_position
from timemachine.compare.workbook import Sheet, Workbook


def read_xlsx(path: Path) -> Workbook:
    workbook = Workbook()
    with Package(path) as package:
        main = package.main_part()
        root = package.xml(main)
        texts = CellTexts(
            _shared_strings(package, main),
            _format_codes(package.related_xml(main, "styles")),
            attribute(child(root, "workbookPr"), "date1904") in ("1", "true"),
        )
        cells = 0
        for entry in descendants(child(root, "sheets"), "sheet"):
            sheet = Sheet(attribute(entry, "name"), hidden=attribute(entry, "state", "visible") != "visible")
            if part := package.target(main, entry):
                xml = plain_xml(package.read(part))
                cells += xml.count("</c>")
                limits.check_cells(cells)
                fill_sheet(sheet, xml, texts)
                sheet.drawings = _drawings(package, part)
                sheet.comments = _comments(package, part)
            workbook.sheets.append(sheet)
    return workbook


def _shared_strings(package: Package, main: str) -> list[str]:
    xml = "".join(plain_xml(package.read(part)) for part in package.related(main, "sharedStrings"))
    items = re.findall(r"<si(?:><t>([^<&_]*)</t></si>|\s*/>|\b[^>]*>(.*?)</si>)", xml, re.DOTALL)
    return [rich_text(rich) if rich else simple for simple, rich in items]


def _format_codes(styles: Element | None) -> tuple[str, ...]:
    """The number format of each cell style."""
    custom = {
        number(f, "numFmtId"): attribute(f, "formatCode")
        for f in descendants(child(styles, "numFmts"), "numFmt")
    }
    ids = [number(style, "numFmtId") for style in descendants(child(styles, "cellXfs"), "xf")]
    return tuple(custom.get(key) or built_in_code(key) for key in ids)


def _drawings(package: Package, part: str) -> list[str]:
    found = Document()
    for drawing in package.related(part, "drawing"):
        for element in descendants(package.xml(drawing), "p", "blip", "chart"):
            if local_name(element) == "blip":
                add_graphic(found, package, drawing, element)
            elif local_name(element) == "p":
                found.add(paragraph_text(element))
            else:  # its numbers are those of the cells
                found.add_label("chart")
    return sorted(found.keys())


def _comments(package: Package, part: str) -> dict[tuple[int, int], str]:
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
