"""OpenDocument spreadsheets, which store each cell's text as it was shown."""

import html
import io
import re
from pathlib import Path

from lxml import etree

from timemachine.compare import limits
from timemachine.compare.content import well_formed
from timemachine.compare.readers.opendocument import check_unlocked
from timemachine.compare.readers.package import (
    Element,
    Package,
    attribute,
    child,
    descendants,
    local_name,
    number,
)
from timemachine.compare.workbook import Sheet, Workbook

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_PARAGRAPH = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}p"
_REPEATED, _FORMULA = _TABLE + "number-columns-repeated", _TABLE + "formula"
_REFERENCE = re.compile(r'"[^"]*"|\[\$?([^\]]*?)\.(\$?[A-Z]*\$?\d*)(?::[^\]]*?\.(\$?[A-Z]*\$?\d*))?\]|;')
_ROW_END = b"</table:table-row>"
_PLAIN_CELL = re.compile(r"<table:table-cell([^>]*+)><text:p>([^<&]++)</text:p></table:table-cell>")
_ROW_START = re.compile(r"<table:table-row(?: [^>]*[^/>])?>")
_EMPTY_CELLS = re.compile(r"(?:<table:table-cell(?![^>]*(?:formula|value))[^>]*/>)+")
_PLAIN_FORMULA = re.compile(r"""table:formula=(?:"([^"]*)"|'([^']*)')""")
_BATCH = "timemachine-batch"
_STORED_VALUES = ("string-value", "value", "date-value", "time-value", "boolean-value")

_Row = tuple[list[str], dict[int, str]]  # the texts, and the formulas by column


def read_ods(path: Path) -> Workbook:
    with Package(path) as package:
        check_unlocked(package)
        xml, batches = _take_plain_rows(package.read("content.xml"))
    workbook = Workbook()
    sheet, gap, cells = Sheet(""), 0, 0
    hidden_styles = set()
    tags = [_TABLE + "table-row", _TABLE + "table", "{*}table-properties"]
    for _event, element in etree.iterparse(io.BytesIO(xml), tag=tags, resolve_entities=False, huge_tree=True):
        if element.tag == tags[0]:
            if element.get(_BATCH):
                batch, repeat = batches[int(element.get(_BATCH, 0))], 1
            else:
                batch = [_row(element, sheet, len(sheet.rows) + gap)]
                repeat = int(element.get(_TABLE + "number-rows-repeated", 1))
            element.clear()
            if not batch[0][0]:
                gap += repeat
                continue
            cells += sum(len(row) for row, _formulas in batch) * repeat + gap
            limits.check_cells(cells)
            sheet.rows += [[]] * gap
            for row, formulas in batch * repeat:
                if formulas:
                    sheet.formulas[len(sheet.rows)] = formulas
                sheet.rows.append(row)
            gap = 0
        elif element.tag == tags[1]:
            sheet.name = attribute(element, "name")
            sheet.hidden = attribute(element, "style-name") in hidden_styles
            if sheet.name:  # one without a name is a cache of linked data
                workbook.sheets.append(sheet)
            sheet, gap = Sheet(""), 0
        elif attribute(element, "display") == "false":
            hidden_styles.add(attribute(element.getparent(), "name"))
    return workbook


def _take_plain_rows(xml: bytes) -> tuple[bytes, list[list[_Row]]]:
    """Reads each batch of rows that hold only simple cells, and leaves one numbered row in its place.

    These are most of a long sheet, and the XML parser is several times slower at them.
    """
    kept: list[bytes] = []
    batches: list[list[_Row]] = []
    in_batch = False
    for chunk in xml.split(_ROW_END):
        row = _plain_row(chunk.decode()) if kept else None
        if not row:
            kept.append(chunk)
        elif in_batch:
            batches[-1].append(row)
        else:
            kept.append(f'<table:table-row {_BATCH}="{len(batches)}">'.encode())
            batches.append([row])
        in_batch = bool(row)
    return _ROW_END.join(kept), batches


def _plain_row(xml: str) -> _Row | None:
    pieces = _PLAIN_CELL.split(xml)
    settings, texts = pieces[1::3], pieces[2::3]
    if not texts or any(pieces[3:-1:3]) or not _ROW_START.fullmatch(pieces[0]):
        return None
    if pieces[-1] and not _EMPTY_CELLS.fullmatch(pieces[-1]):
        return None
    if xml.find("-repeated=", 0, len(xml) - len(pieces[-1])) >= 0:
        return None
    formulas = {}
    for column, text in enumerate(settings) if "formula=" in xml else ():
        if "formula=" in text and (found := _PLAIN_FORMULA.search(text)):
            formulas[column] = _familiar(html.unescape(found[1] or found[2] or ""))
    return texts if xml.isascii() else list(map(well_formed, texts)), formulas


def _row(element: Element, sheet: Sheet, index: int) -> _Row:
    row: list[str] = []
    formulas: dict[int, str] = {}
    gap = 0
    for cell in element:
        if len(cell) == 1 and (only := cell[0]).tag == _PARAGRAPH and not len(only):
            text = well_formed(only.text or "")
        else:
            text = _cell_text(cell)
            if (comment := child(cell, "annotation")) is not None:
                sheet.comments[index, len(row) + gap] = " ".join(map(_text, descendants(comment, "p")))
        repeat, formula = cell.get(_REPEATED), cell.get(_FORMULA)
        if not (gap or repeat or formula) and text:
            row.append(text)
        elif text or formula:
            limits.check_cells(len(row) + gap + int(repeat or 1))
            start = len(row) + gap
            row += [""] * gap + [text] * int(repeat or 1)
            if formula:
                formulas |= dict.fromkeys(range(start, len(row)), _familiar(formula))
            gap = 0
        else:
            gap += int(repeat or 1)
    return row, formulas


def _cell_text(cell: Element) -> str:
    paragraphs = [_text(paragraph) for paragraph in cell.iterchildren(_PARAGRAPH)]
    if paragraphs:
        return well_formed("\n".join(paragraphs))
    # Some programs store the value alone.
    return next(filter(None, (attribute(cell, name) for name in _STORED_VALUES)), "")


def _text(element: Element) -> str:
    name = local_name(element)
    if name in ("s", "tab", "line-break"):
        return {"s": " " * min(number(element, "c", 1), 1000), "tab": "\t", "line-break": "\n"}[name]
    return (element.text or "") + "".join(_text(inner) + (inner.tail or "") for inner in element)


def _familiar(formula: str) -> str:
    """From of:=SUM([$Costs.B2:.B9];1) to =SUM(Costs!B2:B9,1)."""

    body = formula.partition("=")[2]
    if '"' not in body and body.count("[") == body.count("[."):  # the usual case, and much quicker
        return "=" + body.replace("[.", "").replace(":.", ":").replace("]", "").replace(";", ",")

    def rewritten(found: re.Match[str]) -> str:
        if found[2] is None:
            return "," if found[0] == ";" else found[0]
        return (found[1] and found[1] + "!") + found[2] + (":" + found[3] if found[3] else "")

    return "=" + _REFERENCE.sub(rewritten, body)
