"""Where each word and drawing stands on a PDF page, as the page is shown."""

import ctypes
import hashlib
import re
from collections.abc import Hashable, Iterator
from contextlib import closing
from typing import NamedTuple

import pypdfium2
import pypdfium2.raw as pdfium

from timemachine.compare.readers.pdf_layout import UNSPACED
from timemachine.compare.values import Region

_WORD = re.compile(f"{UNSPACED.pattern}|(?:(?!{UNSPACED.pattern})[^\\s\x02])+\x02?")
_UNITS = 100_000
_MOST_DRAWINGS = 5000  # a map's strokes are left to the comparison of pixels

_Bounds = tuple[float, float, float, float]  # left, bottom, right, top


class Placed(NamedTuple):
    """A word or a drawing, and its place on the page."""

    what: Hashable  # equal for equal words or drawings, wherever they stand
    where: Region


def words_on(file: pypdfium2.PdfDocument, index: int) -> list[Placed]:
    with closing(file[index]) as page, closing(page.get_textpage()) as text:
        codes = (pdfium.FPDFText_GetUnicode(text, at) for at in range(text.count_chars()))
        characters = "".join(chr(min(code, 0x10FFFF)) for code in codes)
        found = []
        for word in _WORD.finditer(characters):
            first, last = (text.get_charbox(at, loose=True) for at in (word.start(), word.end() - 1))
            bounds = (*map(min, first[:2], last[:2]), *map(max, first[2:], last[2:]))
            found.append(Placed(word[0], _as_shown(page, bounds)))
    return found


def drawings_on(file: pypdfium2.PdfDocument, index: int) -> Iterator[Placed]:
    with closing(file[index]) as page:
        if pdfium.FPDFPage_CountObjects(page) > _MOST_DRAWINGS:
            return
        for item in page.get_objects((pdfium.FPDF_PAGEOBJ_PATH, pdfium.FPDF_PAGEOBJ_IMAGE), max_depth=1):
            left, bottom, right, top = bounds = item.get_bounds()
            is_picture = item.type == pdfium.FPDF_PAGEOBJ_IMAGE
            look = hashlib.sha256(item.get_data()).digest() if is_picture else _look_of_shape(item)
            yield Placed((look, round(right - left), round(top - bottom)), _as_shown(page, bounds))


def _look_of_shape(shape: pypdfium2.PdfObject) -> Hashable:
    colours = [ctypes.c_uint() for _channel in range(8)]
    pdfium.FPDFPageObj_GetFillColor(shape, *colours[:4])
    pdfium.FPDFPageObj_GetStrokeColor(shape, *colours[4:])
    return pdfium.FPDFPath_CountSegments(shape), *(each.value for each in colours)


def _as_shown(page: pypdfium2.PdfPage, bounds: _Bounds) -> Region:
    """Turns PDF coordinates into a region of the page as it is shown, which may be cropped and turned."""
    xs, ys = [], []
    for corner in (bounds[:2], bounds[2:]):
        x, y = ctypes.c_int(), ctypes.c_int()
        pdfium.FPDF_PageToDevice(page, 0, 0, _UNITS, _UNITS, 0, *corner, x, y)
        xs.append(x.value / _UNITS)
        ys.append(y.value / _UNITS)
    return Region(min(xs), min(ys), max(xs) - min(xs), max(ys) - min(ys))
