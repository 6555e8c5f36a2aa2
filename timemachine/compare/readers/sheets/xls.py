"""Excel workbooks from before 2007, through xlrd."""

import io
import re
import struct
import zlib
from collections.abc import Iterator
from pathlib import Path

import olefile
import xlrd
from msgspec.structs import replace
from xlrd import formula as xlrd_formula

from timemachine.compare import limits
from timemachine.compare.content import well_formed
from timemachine.compare.grids import CellLook
from timemachine.compare.tables.number_format import built_in_code, formatter
from timemachine.compare.workbook import Sheet, Workbook, shared_looks
from timemachine.system.language import _

_FORMULA, _SHARED_FORMULA, _ARRAY, _SHEET, _START, _END = 0x06, 0x4BC, 0x221, 0x85, 0x809, 0x0A
_TEXT_TOKEN, _ATTRIBUTE_TOKEN, _OTHER_SHEET_RANGE_TOKEN = 0x17, 0x19, 0x3B
# Outside quotes, xlrd writes 1 as 1.0 and Costs!B2 as Costs!B2:B2.
_CLUTTER = re.compile(r'("[^"]*")|(?<=!)([$A-Z]+\d+):\2\b|(?<=\d)\.0\b')
_NUMBERS = (xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE)
_REFERS_TO_SHARED = b"\x01"


def read_xls(path: Path) -> Workbook:
    with olefile.OleFileIO(str(path)) as file:
        stream = file.openstream("Workbook" if file.exists("Workbook") else "Book").read()
    try:
        book = xlrd.open_workbook(
            file_contents=stream, formatting_info=True, ragged_rows=True, logfile=io.StringIO()
        )
    except (xlrd.XLRDError, xlrd_formula.FormulaError, AssertionError, LookupError, struct.error) as error:
        if "encrypted" in str(error):
            raise limits.locked() from error
        from timemachine.compare.readers.sheets.values_only import read_values

        return read_values(path, "xls")  # xlrd refuses some sound files, and this refuses the damaged ones
    workbook = Workbook(family="xls", from_1904=bool(book.datemode))
    limits.check_cells(sum(source.row_len(row) for source in book.sheets() for row in range(source.nrows)))
    shows = [formatter(_format_code(book, style.format_key), bool(book.datemode)) for style in book.xf_list]
    looks = [(look := _look(book, style), replace(look, numeric=True)) for style in book.xf_list]
    for source in book.sheets():
        sheet = Sheet(well_formed(source.name), hidden=bool(source.visibility))
        for row in range(source.nrows):
            cells = zip(source.row_types(row), source.row_values(row), strict=True)
            texts, stored, row_looks = [], [], []
            for column, (kind, value) in enumerate(cells):
                style, is_number = source.cell_xf_index(row, column), kind in _NUMBERS
                texts.append(shows[style](value) if is_number else _text(kind, value))
                stored.append(repr(value) if is_number else "")
                row_looks.append(looks[style][is_number])
            sheet.set_row(row, texts, stored, shared_looks(tuple(row_looks)))
        sheet.hidden_rows = {row for row, info in source.rowinfo_map.items() if info.hidden}
        sheet.hidden_columns = {column for column, info in source.colinfo_map.items() if info.hidden}
        sheet.comments = {
            cell: " ".join(well_formed(n.text).split()) for cell, n in source.cell_note_map.items()
        }
        workbook.sheets.append(sheet)
    if book.biff_version >= 80:
        # xlrd leaves out chart sheets and macro sheets, as does this test of their type.
        starts = [
            struct.unpack_from("<I", d)[0] for kind, d in _records(stream, 0) if kind == _SHEET and not d[5]
        ]
        for sheet, start in zip(workbook.sheets, starts, strict=False):
            _add_formulas(sheet, book, stream, start)
    return workbook


def _format_code(book: xlrd.Book, key: int) -> str:
    stated = book.format_map[key].format_str if key in book.format_map else None
    usual = built_in_code(key)
    return str(stated) if stated and (usual == "General" or key in (5, 6, 7, 8, 41, 42, 43, 44)) else usual


def _look(book: xlrd.Book, style: xlrd.formatting.XF) -> CellLook:
    def colour(index: int) -> str:
        parts = book.colour_map.get(index)
        return "#" + bytes(parts).hex() if parts else ""

    font = book.font_list[style.font_index] if style.font_index < len(book.font_list) else None
    return CellLook(
        bold=bool(font and font.weight >= 700),
        italic=bool(font and font.italic),
        underline=bool(font and font.underline_type),
        strike=bool(font and font.struck_out),
        colour=colour(font.colour_index).replace("#000000", "") if font else "",
        fill=colour(style.background.pattern_colour_index) if style.background.fill_pattern == 1 else "",
        align={1: "left", 2: "center", 3: "right"}.get(style.alignment.hor_align, ""),
        code=_format_code(book, style.format_key),
    )


def _text(kind: int, value: object) -> str:
    if kind == xlrd.XL_CELL_BOOLEAN:
        return "TRUE" if value else "FALSE"
    if kind == xlrd.XL_CELL_ERROR:
        return str(xlrd.error_text_from_code.get(value, "#N/A"))
    return well_formed(str(value).replace("\r\n", "\n"))


def _records(stream: bytes, position: int) -> Iterator[tuple[int, bytes]]:
    """The records of one part of the workbook, with those of any chart inside it."""
    depth = 0
    while position + 4 <= len(stream):
        kind, size = struct.unpack_from("<HH", stream, position)
        yield kind, stream[position + 4 : position + 4 + size]
        position += 4 + size
        depth += (kind == _START) - (kind == _END)
        if not depth:
            return


def _add_formulas(sheet: Sheet, book: xlrd.Book, stream: bytes, start: int) -> None:
    """Adds a sheet's formulas. xlrd reads only their results, but can spell out one that it is handed."""
    cells: dict[tuple[int, int], bytes] = {}
    shared: dict[bytes, bytes] = {}
    place = b""
    for kind, data in _records(stream, start):
        if kind == _FORMULA:
            place = data[:4]
            row, column, size = struct.unpack_from("<HH16xH", data)
            cells[row, column] = data[22 : 22 + size]
        elif kind in (_SHARED_FORMULA, _ARRAY):
            offset = 8 if kind == _SHARED_FORMULA else 12
            shared[place] = data[offset + 2 : offset + 2 + struct.unpack_from("<H", data, offset)[0]]
    for (row, column), code in cells.items():
        is_shared = code.startswith(_REFERS_TO_SHARED)
        text = _spelled(book, shared.get(code[1:5], b"") if is_shared else code, is_shared, row, column)
        if row < len(sheet.rows) and column < len(sheet.rows[row]):
            sheet.formulas.setdefault(row, {})[column] = "=" + text


def _with_ranges_split(code: bytes) -> bytes:
    """Rewrites a formula's ranges on other sheets as two corners and a colon, since xlrd fails on relative ones."""
    result, position = b"", 0
    while position < len(code):
        token = code[position]
        kind = token & 0x1F | (0x20 if token >= 0x20 else 0)
        size = max(xlrd_formula.sztab4[kind], 1)
        if kind == _TEXT_TOKEN:
            size = 3 + code[position + 1] * (1 + code[position + 2] % 2)
        elif kind == _ATTRIBUTE_TOKEN:  # CHOOSE has a jump table
            size = 4 + (2 * code[position + 2] + 2 if code[position + 1] & 4 else 0)
        piece = code[position : position + size]
        if kind == _OTHER_SHEET_RANGE_TOKEN:
            sheet, top, bottom, left, right = struct.unpack("<x5H", piece)
            piece = struct.pack("<B3HB2HB", 0x3A, sheet, top, left, 0x24, bottom, right, 0x11)
        result, position = result + piece, position + size
    return result


def _spelled(book: xlrd.Book, code: bytes, is_shared: bool, row: int, column: int) -> str:
    kind = xlrd_formula.FMLA_TYPE_SHARED if is_shared else xlrd_formula.FMLA_TYPE_CELL
    try:
        code = _with_ranges_split(code)
        text = xlrd_formula.decompile_formula(book, code, len(code), kind, browx=row, bcolx=column)
    except (xlrd_formula.FormulaError, AssertionError, LookupError, TypeError, struct.error):
        text = None
    text = text and _CLUTTER.sub(lambda found: found[1] or found[2] or "", text)
    # The checksum still shows when such a formula changes.
    return well_formed(
        text or _("(formula {code:08X}, which cannot be spelled out)").format(code=zlib.crc32(code))
    )
