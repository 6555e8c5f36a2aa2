"""OpenDocument spreadsheets, which store each cell's text as it was shown."""

import html
import io
import re
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from lxml import etree

from timemachine.compare import limits
from timemachine.compare.content import well_formed
from timemachine.compare.readers.opendocument.styles import check_unlocked
from timemachine.compare.readers.opendocument.text import CONTENT, SHARED, macro_details
from timemachine.compare.readers.package import (
    Element,
    Package,
    attribute,
    child,
    descendants,
    local_name,
    number,
)
from timemachine.compare.readers.sheets import ods_details
from timemachine.compare.readers.sheets.ods_details import familiar
from timemachine.compare.readers.sheets.ods_styles import CellStyles
from timemachine.compare.references import MAX_COLUMNS, Area
from timemachine.compare.workbook import Looks, Sheet, Workbook, shared_looks

TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
_PARAGRAPH = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}p"
_REPEATED, _FORMULA, _STYLE = TABLE + "number-columns-repeated", TABLE + "formula", TABLE + "style-name"
_ROW_END = b"</table:table-row>"
# A cell's style, formula, type and value in the order in which programs write them, and its text.
_PLAIN_CELL = re.compile(
    r'<table:table-cell(?: table:style-name="([^"]*+)")?+(?: table:formula="([^"]*+)")?+'
    r' office:value-type="(\w++)"(?: office:currency="\w++")?+(?: office:(?:date-|time-)?value="([^"]*+)")?+'
    r'(?: calcext:value-type="\w++")?+><text:p>([^<&]++)</text:p></table:table-cell>'
)
_ROW_START = re.compile(r'<table:table-row(?: table:style-name="[^"]*")?>')
_EMPTY_CELLS = re.compile(r'(?:<table:table-cell(?: table:number-columns-repeated="\d+")?/>)+')
_BATCH = "timemachine-batch"
_STORED_VALUES = ("string-value", "value", "date-value", "time-value", "boolean-value")
_MOST_EMPTY = 256  # cells in a row whose styles are still read


class _Row(NamedTuple):
    texts: list[str]
    formulas: dict[int, str]
    stored: list[str]
    styles: tuple[str | None, ...]
    types: tuple[str, ...]


def read_ods(path: Path) -> Workbook:
    with Package(path) as package:
        check_unlocked(package)
        return _Reader(package).read()


class _Reader:
    def __init__(self, package: Package) -> None:
        self._package = package
        self._shared = package.xml(SHARED) if SHARED in package else None
        self._styles = CellStyles(self._shared, None)
        self._rules: dict[str, Element] = {}
        self._workbook = Workbook(family="ods", details=macro_details(package))
        self._cells = 0
        self._start_sheet()

    def _start_sheet(self) -> None:
        self._sheet, self._index = Sheet(""), 0
        self._column_styles: list[str] = []
        self._looks: dict[object, Looks] = {}

    def read(self) -> Workbook:
        xml, batches = _take_plain_rows(self._package.read(CONTENT))
        tags = [TABLE + name for name in ("table-row", "table-column", "table", "content-validation")]
        tags += [OFFICE + "automatic-styles", OFFICE + "spreadsheet"]
        for _event, element in etree.iterparse(
            io.BytesIO(xml), tag=tags, resolve_entities=False, huge_tree=True
        ):
            match local_name(element):
                case "table-row" if element.get(_BATCH):
                    for _kind, rows in groupby(
                        batches[int(element.get(_BATCH, 0))], attrgetter("styles", "types")
                    ):
                        self._add_alike(list(rows))
                case "table-row":
                    repeat = number(element, "number-rows-repeated", 1)
                    if attribute(element, "visibility", "visible") != "visible":
                        self._sheet.hidden_rows.update(range(self._index, self._index + min(repeat, 10_000)))
                    self._add(self._row(element), repeat)
                    element.clear()
                case "table-column":
                    self._column(element)
                case "table":
                    self._end_sheet(element)
                case "content-validation":
                    self._rules[attribute(element, "name")] = element
                case "automatic-styles":
                    self._styles = CellStyles(self._shared, element.getparent())
                case _:
                    self._workbook.extras += ods_details.names(element)
        return self._workbook

    def _column(self, element: Element) -> None:
        start, name = len(self._column_styles), attribute(element, "default-cell-style-name")
        columns = range(start, min(start + number(element, "number-columns-repeated", 1), MAX_COLUMNS))
        self._column_styles += [name] * len(columns)
        self._sheet.widths |= dict.fromkeys(columns[:_MOST_EMPTY], self._styles.width(element))
        self._sheet.column_looks |= dict.fromkeys(columns[:_MOST_EMPTY], self._styles.look(name, ""))
        if attribute(element, "visibility", "visible") != "visible":
            self._sheet.hidden_columns.update(columns)

    def _end_sheet(self, table: Element) -> None:
        sheet, styles = self._sheet, self._styles.styles
        sheet.name, sheet.hidden = attribute(table, "name"), self._styles.is_hidden(table)
        sheet.default_look = self._styles.look("", "")
        page = attribute(styles.find("table", attribute(table, "style-name")), "master-page-name")
        sheet.extras += ods_details.sheet_details(self._package, table, self._shared, page)
        if sheet.name:  # one without a name is a cache of linked data
            self._workbook.sheets.append(sheet)
        self._start_sheet()

    def _add(self, row: _Row, repeat: int) -> None:
        start, self._index = self._index, self._index + repeat
        if not row.texts and (repeat > _MOST_EMPTY or not any(row.styles)):
            return
        self._cells += max(len(row.texts), 1) * repeat + start - len(self._sheet.rows)
        limits.check_cells(self._cells)
        if (key := (row.styles, row.types)) not in self._looks:
            columns = self._column_styles
            self._looks[key] = shared_looks(
                tuple(
                    self._styles.look(name or (columns[at] if at < len(columns) else ""), kind)
                    for at, (name, kind) in enumerate(zip(*key, strict=True))
                )
            )
        for index in range(start, self._index):
            self._sheet.set_row(index, row.texts, row.stored, self._looks[key])
            if row.formulas:
                self._sheet.formulas[index] = row.formulas

    def _add_alike(self, rows: list[_Row]) -> None:
        """Adds rows whose cells have the same styles and types."""
        sheet, rest = self._sheet, rows[1:]
        self._add(rows[0], 1)
        self._cells += len(rows[0].texts) * len(rest)
        limits.check_cells(self._cells)
        sheet.formulas.update((n, row.formulas) for n, row in enumerate(rest, self._index) if row.formulas)
        sheet.rows += [row.texts for row in rest]
        sheet.stored += [row.stored for row in rest]
        sheet.looks += sheet.looks[-1:] * len(rest)
        self._index += len(rest)

    def _row(self, element: Element) -> _Row:
        cells: list[tuple[str, str, str | None, str]] = []
        formulas: dict[int, str] = {}
        column = used = 0
        for cell in element:
            text, formula, repeat = _cell_text(cell), cell.get(_FORMULA), int(cell.get(_REPEATED) or 1)
            if len(cell) or len(cell.attrib) > 1 + bool(cell.get(_REPEATED)) or not cell.get(_STYLE):
                area = Area(self._index, column, self._index, min(column + repeat, MAX_COLUMNS) - 1)
                self._sheet.extras += ods_details.cell_details(self._package, cell, area, self._rules)
            if (comment := child(cell, "annotation")) is not None:
                self._sheet.comments[self._index, column] = " ".join(map(_text, descendants(comment, "p")))
            if text or formula or (cell.get(_STYLE) and column + repeat <= _MOST_EMPTY):
                limits.check_cells(column + repeat)
                stored = next(filter(None, (cell.get(OFFICE + name) for name in _STORED_VALUES[1:4])), "")
                kind = cell.get(OFFICE + "value-type") or ("float" if formula and not text else "")
                cells += [("", "", None, "")] * (column - len(cells)) + [
                    (text, stored, cell.get(_STYLE), kind)
                ] * repeat
                used = len(cells) if text or formula else used
                if formula:
                    formulas |= dict.fromkeys(range(column, column + repeat), familiar(formula))
            column += repeat
        texts, values, styles, types = zip(*cells, strict=True) if cells else ((), (), (), ())
        return _Row(list(texts[:used]), formulas, list(values), styles, types)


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
    texts = pieces[5::6]
    if not texts or any(pieces[6:-1:6]) or not _ROW_START.fullmatch(pieces[0]):
        return None
    if pieces[-1] and not _EMPTY_CELLS.fullmatch(pieces[-1]):
        return None
    formulas = (
        {at: familiar(html.unescape(each)) for at, each in enumerate(pieces[2::6]) if each}
        if "formula=" in xml
        else {}
    )
    texts = texts if xml.isascii() else list(map(well_formed, texts))
    return _Row(texts, formulas, pieces[4::6], tuple(pieces[1::6]), tuple(pieces[3::6]))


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
