"""The cells of one Excel sheet.

An XML parser costs several microseconds a cell, which is too slow for a million of them. So the XML is cut
with regular expressions, after a real parser has rewritten any that is not in the usual plain form.
"""

import html
import re
from collections.abc import Callable
from datetime import datetime
from functools import lru_cache
from itertools import compress, count

from lxml import etree

from timemachine.compare import limits
from timemachine.compare.content import well_formed
from timemachine.compare.readers.date_format import serial_number
from timemachine.compare.readers.number_format import formatter
from timemachine.compare.readers.package import local_name, parse_xml
from timemachine.compare.tables.references import cell_position, column_index, column_letters, copier
from timemachine.compare.workbook import Sheet
from timemachine.system.language import _

_MAX_REMEMBERED = 1_000_000
_MAX_ROWS = 1_048_576
_FIRST_COLUMNS = [column_letters(index) for index in range(702)]
_PLAIN_START = re.compile(
    rb"(?:\xef\xbb\xbf)?(?:<\?xml(?![^>]*encoding=.(?!utf-8))[^>]*>)?\s*<(\w+)[\s>/]", re.I
)
# The column, the other attributes, and the value if that is all there is.
_CELL = re.compile(r'<c r="([A-Z]{1,3})[0-9]+"([^>]*)>(?:<v>([^<]*)</v></c>)?')
_FORMULA_AND_VALUE = re.compile(
    r"\s*(?:<f\b([^>]*?)(?:/>|>([^<]*)</f>))?\s*(?:<v(?: [^>]*)?>([^<]*)|<is>(.*))?", re.DOTALL
)
_ATTRIBUTE = re.compile(r"""(\w+)\s*=\s*["']([^"']*)""")
_TEXT = re.compile(r"<rPh\b.*?</rPh>|<t(?: [^>/]*)?>([^<]*)", re.DOTALL)  # rPh is a reading aid, not text
_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")
_FUTURE_PREFIX = re.compile(r"_xl(?:fn|ws|pm)\.")

_SharedFormulas = dict[str, tuple[int, int, Callable[[int, int], str]]]  # row, column, copier


def plain_xml(data: bytes) -> str:
    """UTF-8 XML with no prefixes, comments or CDATA, in which each cell starts with its address."""
    start = _PLAIN_START.match(data)
    if (
        start
        and data.rstrip().endswith((b"</" + start[1] + b">", b"/>"))
        and not re.search(rb'<(?:!|c[\s>](?!r="))', data)
    ):
        return data.decode()
    root = parse_xml(data)
    for element in root.iter("*"):
        element.tag = local_name(element)
    row_index = -1
    for row in root.iter("row"):
        row_index, column = int(row.get("r") or row_index + 2) - 1, -1
        for cell in row.iter("c"):
            settings = dict(cell.items())
            column = cell_position(str(settings.pop("r")))[1] if "r" in settings else column + 1
            cell.attrib.clear()
            cell.attrib.update({"r": f"{column_letters(column)}{row_index + 1}", **settings})
    etree.cleanup_namespaces(root)
    return etree.tostring(root, encoding="unicode")


def rich_text(xml: str) -> str:
    return _unescaped("".join(_TEXT.findall(xml)))


def _unescaped(text: str) -> str:
    if "&" in text:
        text = html.unescape(text)
    if "_x" in text:
        text = _ESCAPE.sub(lambda found: chr(int(found[1], 16)), text)
    return well_formed(text.replace("\r\n", "\n"))


class _Remembered(dict[str | None, str]):
    """A function of a stored value. Looking up a repeated one costs no Python call."""

    def __init__(self, show: Callable[[str], str]) -> None:
        self._show = show

    def __missing__(self, stored: str | None) -> str:
        text = self[stored] = self._show(stored) if stored else ""
        return text


# Outlives one file, because the other version holds mostly the same numbers.
_numbers: dict[tuple[str, bool], _Remembered] = {}


class CellTexts(dict[str, _Remembered]):
    """From a cell's attributes, and then its stored value, to the text that it shows."""

    def __init__(self, strings: list[str], codes: tuple[str, ...], from_1904: bool) -> None:
        if sum(map(len, _numbers.values())) > _MAX_REMEMBERED:
            _numbers.clear()
        self._codes, self._from_1904 = codes, from_1904
        self._strings = _Remembered(lambda stored: strings[int(stored)])
        self._strings.update(zip(map(str, count()), strings, strict=False))

    def __missing__(self, settings: str) -> _Remembered:
        values = dict(_ATTRIBUTE.findall(settings))
        style = int(values.get("s") or 0)
        code = self._codes[style] if style < len(self._codes) else "General"
        match values.get("t"):
            case "s":
                texts = self._strings
            case "b":
                texts = _Remembered(lambda stored: "TRUE" if stored.strip() in ("1", "true") else "FALSE")
            case "str" | "e" | "inlineStr":
                texts = _Remembered(_unescaped)
            case "d":
                show = formatter(code, self._from_1904)
                texts = _Remembered(lambda stored: show(_iso_serial(stored, self._from_1904)))
            case _:
                texts = _numbers.setdefault(
                    (code, self._from_1904), _Remembered(formatter(code, self._from_1904))
                )
        self[settings] = texts
        return texts


def _iso_serial(stored: str, from_1904: bool) -> float:
    if re.match(r"T?\d\d:", stored):
        return serial_number(datetime.fromisoformat("1899-12-30T" + stored.removeprefix("T")), False)
    return serial_number(datetime.fromisoformat(stored), from_1904)


def fill_sheet(sheet: Sheet, xml: str, texts: CellTexts) -> None:
    rows, texts_for = sheet.rows, texts.__getitem__
    text_of: Callable[[_Remembered, str | None], str] = dict.__getitem__  # the quickest way to call it
    shared: _SharedFormulas = {}
    padding = 0
    for row_xml in xml[: xml.rfind("</sheetData>") + 1].split("</row>"):
        pieces = _CELL.split(row_xml)
        if len(pieces) == 1:
            continue
        letters, unread = pieces[1::4], pieces[4::4]
        start = len(pieces[0]) + len('<c r="') + len(letters[0])
        index = int(row_xml[start : row_xml.index('"', start)]) - 1
        if not 0 <= index < _MAX_ROWS:
            raise limits.damaged(_("a row has an impossible number"))
        cells = list(map(text_of, map(texts_for, pieces[2::4]), pieces[3::4]))
        formulas: dict[int, str] = {}
        for at in compress(count(), unread):
            found = _FORMULA_AND_VALUE.match(unread[at])
            assert found
            settings, formula, stored, inline = found.groups()
            if stored or inline:
                cells[at] = rich_text(inline) if inline else texts[pieces[4 * at + 2]][stored]
            if settings is not None:
                column = column_index(letters[at])
                if formula := _formula(settings, formula, index, column, shared):
                    formulas[column] = formula
        if formulas:
            sheet.formulas[index] = formulas
        if letters != _FIRST_COLUMNS[: len(letters)]:
            cells = _spread(letters, cells, formulas)
            padding += len(cells)
            limits.check_cells(padding // 5)  # an empty cell costs far less than a full one
        if index == len(rows):
            rows.append(cells)
        elif formulas or any(cells):
            rows += [[]] * (index + 1 - len(rows))
            rows[index] = cells


def _spread(letters: list[str], texts: list[str], formulas: dict[int, str]) -> list[str]:
    filled = {column: text for column, text in zip(map(column_index, letters), texts, strict=True) if text}
    cells = [""] * (max([-1, *filled, *formulas]) + 1)
    for column, text in filled.items():
        cells[column] = text
    return cells


def _formula(settings: str, text: str | None, row: int, column: int, shared: _SharedFormulas) -> str:
    group = _shared_group(settings) if settings else None
    if text:
        text = "=" + _unescaped(_FUTURE_PREFIX.sub("", text) if "_xl" in text else text).removeprefix("=")
        if group is not None:
            shared[group] = (row, column, copier(text))
    elif group is not None and group in shared:
        first_row, first_column, copy = shared[group]
        text = copy(row - first_row, column - first_column)
    return text or ""


@lru_cache(maxsize=256)
def _shared_group(settings: str) -> str | None:
    """The group of a shared formula. Excel stores a filled-down formula once, and has the other cells name its
    group.
    """
    return dict(_ATTRIBUTE.findall(settings)).get("si")
