"""The cells of one Excel sheet.

An XML parser costs several microseconds a cell, which is too slow for a million of them. So the XML is cut
with regular expressions, after a real parser has rewritten any that is not in the usual plain form.
"""

import html
import re
from collections.abc import Callable
from datetime import datetime
from functools import lru_cache
from itertools import compress, count, product

from lxml import etree
from msgspec.structs import replace

from timemachine.compare import limits
from timemachine.compare.content import well_formed
from timemachine.compare.grids import CellLook
from timemachine.compare.readers.package import Element, local_name, parse_xml
from timemachine.compare.readers.sheets.xlsx_batches import PLAIN_FORMULA, ROW_END, Batch, cut
from timemachine.compare.readers.sheets.xlsx_styles import Styles
from timemachine.compare.references import (
    MAX_ROWS,
    cell_position,
    column_index,
    column_letters,
    copier,
    parse_area,
)
from timemachine.compare.tables.date_format import serial_number
from timemachine.compare.tables.number_format import all_at_once, formatter
from timemachine.compare.workbook import TYPED_CONSTANTS, Looks, Runs, Sheet, shared_looks
from timemachine.system.language import _

_MAX_REMEMBERED = 1_000_000
_ON = ("1", "true")
_ROW_SETTINGS = {"hidden": "h", "customHeight": "H", "customFormat": "m"}  # each with a rare letter of it
_FIRST_COLUMNS = [column_letters(index) for index in range(702)]
_PLAIN_START = re.compile(
    rb"(?:\xef\xbb\xbf)?(?:<\?xml(?![^>]*encoding=.(?!utf-8))[^>]*>)?\s*<(\w+)[\s>/]", re.I
)
# The column, the other attributes, and the value if that is all there is.
_CELL = re.compile(r'<c r="([A-Z]{1,3})[0-9]+"([^>]*)>(?:<v>([^<]*)</v></c>)?')
_FORMULA_AND_VALUE = re.compile(
    r"\s*(?:<f\b([^>]*?)(?:/>|>([^<]*)</f>))?\s*(?:<v(?: [^>]*)?>([^<]*)|<is>(.*))?", re.DOTALL
)
_PLAIN_FORMULA = re.compile(PLAIN_FORMULA)
_ATTRIBUTE = re.compile(r"""(\w+)\s*=\s*["']([^"']*)""")
_TEXT = re.compile(r"<rPh\b.*?</rPh>|<t(?: [^>/]*)?>([^<]*)", re.DOTALL)  # rPh is a reading aid, not text
_STRING = re.compile(r"<si(?:><t>([^<&_\r]*)</t></si>|\s*/>|\b[^>]*>(.*?)</si>)", re.DOTALL)
_RUN = re.compile(r"<r>\s*(<rPr>.*?</rPr>)?(.*?)</r>", re.DOTALL)
_ROW = re.compile(r'<row r="([0-9]+)"([^>]*)>')
_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")
_FUTURE_PREFIX = re.compile(r"_xl(?:fn|ws|pm)\.")

_SharedFormulas = dict[str, tuple[int, int, Callable[[int, int], str]]]  # row, column, copier


def plain_xml(data: bytes) -> str:
    """UTF-8 XML with no prefixes, comments or CDATA, in which each cell starts with its address."""
    start = _PLAIN_START.match(data)
    if (
        start
        and data.rstrip().endswith((b"</" + start[1] + b">", b"/>"))
        and not (b"!" in data and b"<!" in data)
        and not re.search(rb'<c[\s>](?!r=")', data)
        and not re.search(rb'<row[\s>](?!r=")', data)
    ):
        return data.decode()
    root = parse_xml(data)
    for element in root.iter("*"):
        element.tag = local_name(element)
    row_index = -1
    for row in root.iter("row"):
        row_index, column = int(row.get("r") or row_index + 2) - 1, -1
        _put_address_first(row, str(row_index + 1))
        for cell in row.iter("c"):
            column = cell_position(address)[1] if (address := cell.get("r")) else column + 1
            _put_address_first(cell, f"{column_letters(column)}{row_index + 1}")
    etree.cleanup_namespaces(root)
    return etree.tostring(root, encoding="unicode")


def _put_address_first(element: Element, address: str) -> None:
    settings = {name: value for name, value in element.items() if name != "r"}
    element.attrib.clear()
    element.attrib.update({"r": address, **settings})


def rich_text(xml: str) -> str:
    return _unescaped("".join(_TEXT.findall(xml)))


def _unescaped(text: str) -> str:
    if "&" in text:
        text = html.unescape(text)
    if "_x" in text:
        text = _ESCAPE.sub(lambda found: chr(int(found[1], 16)), text)
    return well_formed(re.sub(r"\r+\n?", "\n", text) if "\r" in text else text)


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

    def __init__(self, shared_strings: str, styles: Styles, from_1904: bool) -> None:
        if sum(map(len, _numbers.values())) > _MAX_REMEMBERED:
            _numbers.clear()
        self.styles, self._from_1904 = styles, from_1904
        self.looks: dict[str, CellLook] = {}  # by the attributes, once their texts have been asked for
        items = _STRING.findall(shared_strings)
        strings = self.listed_strings = [rich_text(rich) if rich else simple for simple, rich in items]
        self.strings = _Remembered(lambda stored: strings[int(stored)])
        rich_items = enumerate(items if "<r>" in shared_strings else ())
        self.string_runs = {str(n): self.runs(rich) for n, (_simple, rich) in rich_items if "<r>" in rich}

    def runs(self, xml: str) -> Runs:
        return tuple((rich_text(text), self.styles.run_look(font)) for font, text in _RUN.findall(xml))

    def __missing__(self, settings: str) -> _Remembered:
        values = dict(_ATTRIBUTE.findall(settings))
        look = self.styles.look(int(values.get("s") or 0))
        self.looks[settings] = replace(look, numeric=values.get("t", "n") in ("n", "d"))
        code = look.code
        match values.get("t"):
            case "s":
                texts = self.strings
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
    """Reads the rows. The looks of the sheet's columns must be known already."""
    end, reader = xml.rfind("</sheetData>") + 1, _RowReader(sheet, texts)
    _read_row_settings(sheet, xml, end, texts.styles)
    for piece in cut(xml, end):
        if isinstance(piece, Batch):
            reader.add_batch(piece)
        else:
            reader.add_rows(piece)
    _fill_arrays(sheet)


class _RowReader:
    """Adds rows to a sheet, in the order of the file."""

    def __init__(self, sheet: Sheet, texts: CellTexts) -> None:
        self._sheet, self._texts = sheet, texts
        self._shared: _SharedFormulas = {}
        # Rows whose cells have the same attributes share the ways to their texts, and their looks.
        self._kinds: dict[tuple[str, ...], tuple[list[_Remembered], Looks]] = {}
        self._spread_looks: dict[object, Looks] = {}
        self._padding = 0

    def _kind(self, settings: tuple[str, ...]) -> tuple[list[_Remembered], Looks]:
        if settings not in self._kinds:
            showers = [self._texts[each] for each in settings]
            self._kinds[settings] = showers, shared_looks(tuple(self._texts.looks[each] for each in settings))
        return self._kinds[settings]

    def add_batch(self, batch: Batch) -> None:
        sheet, runs, indexes = self._sheet, self._texts.string_runs, [number - 1 for number in batch.numbers]
        if min(indexes) < 0 or max(indexes) >= MAX_ROWS:
            raise _impossible_row()
        showers, looks = self._kind(tuple(column.settings for column in batch.columns))
        blank, shown, stored = [""] * len(indexes), [], []
        for at, (column, shower, look) in enumerate(zip(batch.columns, showers, looks, strict=True)):
            values = column.stored or blank
            if shower is self._texts.strings and all(values):
                shown.append([*map(self._texts.listed_strings.__getitem__, map(int, values))])
            else:
                is_number = _settings(column.settings).get("t", "n") == "n"
                simple = all_at_once(look.code, values) if is_number else None
                shown.append(simple or [*map(shower.__getitem__, values)])
            stored.append(values if look.numeric else blank)
            if runs and shower is self._texts.strings:
                rich = zip(indexes, values, strict=True)
                sheet.runs.update(((index, at), runs[key]) for index, key in rich if key in runs)
        if filled := {at: each.formulas for at, each in enumerate(batch.columns) if each.formulas}:
            formulas: list[dict[int, str]] = [{} for _index in indexes]
            for at, texts in filled.items():
                for row, text in zip(formulas, texts, strict=True):
                    row[at] = "=" + text
            sheet.formulas.update(zip(indexes, formulas, strict=True))
        cells, values_of_rows = (map(list, zip(*each, strict=True)) for each in (shown, stored))
        if indexes == [*range(len(sheet.rows), len(sheet.rows) + len(indexes))]:
            sheet.rows += cells
            sheet.stored += values_of_rows
            sheet.looks += [looks] * len(indexes)
        else:
            for index, own_cells, own_values in zip(indexes, cells, values_of_rows, strict=True):
                sheet.set_row(index, own_cells, own_values, looks)

    def add_rows(self, xml: str) -> None:
        text_of: Callable[[_Remembered, str | None], str] = dict.__getitem__  # the quickest way to call it
        sheet, texts, kinds, spread_looks = self._sheet, self._texts, self._kinds, self._spread_looks
        runs = texts.string_runs
        for row_xml in xml.split(ROW_END):
            pieces = _CELL.split(row_xml)
            if len(pieces) == 1:
                continue
            letters, settings, stored, unread = pieces[1::4], tuple(pieces[2::4]), pieces[3::4], pieces[4::4]
            start = len(pieces[0]) + len('<c r="') + len(letters[0])
            index = int(row_xml[start : row_xml.index('"', start)]) - 1
            if not 0 <= index < MAX_ROWS:
                raise _impossible_row()
            showers, looks = kinds.get(settings) or self._kind(settings)
            cells = list(map(text_of, showers, stored))
            formulas: dict[int, str] = {}
            for at in compress(count(), unread):
                if simple := _PLAIN_FORMULA.fullmatch(unread[at]):
                    formulas[column_index(letters[at])], stored[at] = "=" + simple[1], simple[2]
                    cells[at] = showers[at][simple[2]]
                    continue
                found = _FORMULA_AND_VALUE.match(unread[at])
                assert found
                formula_settings, formula, stored[at], inline = found.groups()
                cells[at] = rich_text(inline) if inline else showers[at][stored[at]]
                if inline and "<r>" in inline:
                    sheet.runs[index, column_index(letters[at])] = texts.runs(inline)
                if formula_settings is not None:
                    column = column_index(letters[at])
                    formula = _formula(sheet, formula_settings, formula, index, column, self._shared)
                    if formula and formula not in TYPED_CONSTANTS:
                        formulas[column] = formula
            if formulas:
                sheet.formulas[index] = formulas
            if runs and not runs.keys().isdisjoint(stored):
                for at, key in enumerate(stored):
                    if key in runs and showers[at] is texts.strings:
                        sheet.runs[index, column_index(letters[at])] = runs[key]
            if letters != _FIRST_COLUMNS[: len(letters)]:
                columns = tuple(map(column_index, letters))
                if (shape := (columns, settings, sheet.row_looks.get(index))) not in spread_looks:
                    listed = dict(zip(columns, looks, strict=True))
                    every = (listed.get(c) or sheet.unlisted_look(index, c) for c in range(max(columns) + 1))
                    spread_looks[shape] = shared_looks(tuple(every))
                    self._padding += max(columns)
                cells, stored, looks = _spread(columns, cells), _spread(columns, stored), spread_looks[shape]
                self._padding += len(cells)
                limits.check_cells(self._padding // 5)  # an empty cell costs far less than a full one
            sheet.set_row(index, cells, stored, looks)


def _impossible_row() -> limits.Unreadable:
    return limits.damaged(_("a row has an impossible number"))


def _read_row_settings(sheet: Sheet, xml: str, end: int, styles: Styles) -> None:
    # A lone character is found many times as quickly as a word.
    start = max(xml.find("<sheetData"), 0)
    names = [
        name
        for name, letter in _ROW_SETTINGS.items()
        if xml.find(letter, start + len("<sheetData"), end) >= 0
    ]
    if not any(xml.find(f'{name}="{on}"', start, end) >= 0 for name in names for on in _ON):
        return
    for number, text in _ROW.findall(xml, 0, end):
        row, settings = int(number) - 1, _settings(text)
        if settings.get("hidden") in _ON:
            sheet.hidden_rows.add(row)
        if settings.get("customHeight") in _ON:
            sheet.heights[row] = float(settings.get("ht") or 0)
        if settings.get("customFormat") in _ON:
            sheet.row_looks[row] = styles.look(int(settings.get("s") or 0))


def _spread(columns: tuple[int, ...], texts: list[str]) -> list[str]:
    filled = {column: text for column, text in zip(columns, texts, strict=True) if text}
    cells = [""] * (max(filled, default=-1) + 1)
    for column, text in filled.items():
        cells[column] = text
    return cells


def _formula(
    sheet: Sheet, settings: str, text: str | None, row: int, column: int, shared: _SharedFormulas
) -> str:
    """Excel stores a filled-down formula once, and has the other cells name its group."""
    group = None
    if settings:
        values = _settings(settings)
        group = values.get("si")
        if values.get("t") in ("array", "dataTable") and "ref" in values:
            sheet.arrays.append(parse_area(values["ref"]))
            text = text or f"TABLE({values.get('r1', '')},{values.get('r2', '')})"
    if text:
        text = "=" + _unescaped(_FUTURE_PREFIX.sub("", text) if "_xl" in text else text).removeprefix("=")
        if group is not None:
            shared[group] = (row, column, copier(text))
    elif group is not None and group in shared:
        first_row, first_column, copy = shared[group]
        text = copy(row - first_row, column - first_column)
    return text or ""


def _fill_arrays(sheet: Sheet) -> None:
    """Gives every cell of an array formula that formula, which the file has only in the first."""
    for area in sheet.arrays:
        formula = sheet.formula(area.top, area.left)
        rows = range(area.top, min(area.bottom + 1, len(sheet.rows)) if formula else 0)
        limits.check_cells(len(rows) * (area.right - area.left + 1))
        for row, column in product(rows, range(area.left, area.right + 1)):
            if column < len(sheet.looks[row]):
                sheet.formulas.setdefault(row, {})[column] = formula


@lru_cache(maxsize=256)
def _settings(text: str) -> dict[str, str]:
    return dict(_ATTRIBUTE.findall(text))
