"""PDF files, through PDFium: lines of text with their places, comments, form entries and rendered pages."""

import ctypes
import math
import re
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pypdfium2
import pypdfium2.raw as pdfium
from PIL import Image

from timemachine.compare import limits
from timemachine.compare.content import Content, Document
from timemachine.compare.readers.pdf_layout import HYPHEN, Line
from timemachine.system.language import _

_LINE_HEIGHT = 1.15
_LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", "\x02": HYPHEN})


@dataclass(kw_only=True)
class Pdf(Content):
    """An open PDF file, with its pages' lines of text, its comments and its form entries."""

    file: pypdfium2.PdfDocument
    pages: list[list[Line]] = field(default_factory=list)
    comments: Document = field(default_factory=Document)
    form: Document = field(default_factory=Document)


def open_pdf(path: Path) -> pypdfium2.PdfDocument:
    try:
        # From memory: an open file could not be deleted on Windows.
        file = pypdfium2.PdfDocument(path.read_bytes())
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pdfium.FPDF_ERR_PASSWORD, pdfium.FPDF_ERR_SECURITY):
            raise limits.locked() from error
        raise limits.damaged(_("its pages cannot be found")) from error
    if len(file) > limits.MAX_PAGES:
        raise limits.over_limit(_("it has more than {n:,} pages").format(n=limits.MAX_PAGES))
    file.init_forms()
    return file


def read_pdf(path: Path) -> Pdf:
    pdf = Pdf(file=open_pdf(path))
    for index in range(len(pdf.file)):
        with closing(pdf.file[index]) as page, closing(page.get_textpage()) as text:
            pdf.pages.append(list(_lines(text)))
            _read_annotations(page, pdf)
    return pdf


def render(file: pypdfium2.PdfDocument, index: int, side: int) -> Image.Image:
    with closing(file[index]) as page:
        image: Image.Image = page.render(scale=side / max(*page.get_size(), 1)).to_pil().convert("RGB")
    return image


def _lines(page: pypdfium2.PdfTextPage) -> Iterator[Line]:
    offset = 0  # in UTF-16 units, as PDFium counts
    for text in re.split(f"(?<=[\n\x02{HYPHEN}])", page.get_text_range(errors="replace")):
        start, offset = offset + _units(text) - _units(text.lstrip()), offset + _units(text)
        if not (text := text.strip()):
            continue
        first, last = (
            min(max(pdfium.FPDFText_GetCharIndexFromTextIndex(page, at), 0), page.count_chars() - 1)
            for at in (start, start + _units(text) - 1)
        )
        # A bullet or a footnote mark at one end has a size and a baseline of its own.
        samples = [_baseline_and_size(page, index) for index in (first, (first + last) // 2, last)]
        baseline, size = (sorted(values)[1] for values in zip(*samples, strict=True))
        left, right = page.get_charbox(first, loose=True)[0], page.get_charbox(last, loose=True)[2]
        yield Line(text.translate(_LIGATURES), left, right, baseline, max(size * _LINE_HEIGHT, 1))


def _baseline_and_size(page: pypdfium2.PdfTextPage, index: int) -> tuple[float, float]:
    x, y, matrix = ctypes.c_double(), ctypes.c_double(), pdfium.FS_MATRIX()
    pdfium.FPDFText_GetCharOrigin(page, index, x, y)
    pdfium.FPDFText_GetMatrix(page, index, matrix)
    return y.value, abs(pdfium.FPDFText_GetFontSize(page, index)) * math.hypot(matrix.c, matrix.d)


def _units(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode("utf-16-le")) // 2


def _read_annotations(page: pypdfium2.PdfPage, pdf: Pdf) -> None:
    form = page.formenv
    for index in range(pdfium.FPDFPage_GetAnnotCount(page)):
        annotation = pdfium.FPDFPage_GetAnnot(page, index)
        subtype = pdfium.FPDFAnnot_GetSubtype(annotation)
        if subtype == pdfium.FPDF_ANNOT_WIDGET:
            # A page cut out of a form keeps its entries, but not the file's list of them.
            name, value = (
                (_string(getter, form, annotation) if form else "")
                or _string(pdfium.FPDFAnnot_GetStringValue, annotation, key)
                for getter, key in (
                    (pdfium.FPDFAnnot_GetFormFieldName, b"T"),
                    (pdfium.FPDFAnnot_GetFormFieldValue, b"V"),
                )
            )
            if value.strip() and value != "Off":
                pdf.form.add_row([name, value])
        elif subtype not in (pdfium.FPDF_ANNOT_POPUP, pdfium.FPDF_ANNOT_LINK):
            pdf.comments.add(_string(pdfium.FPDFAnnot_GetStringValue, annotation, b"Contents"))
        pdfium.FPDFPage_CloseAnnot(annotation)


def _string(getter: Any, *arguments: object) -> str:
    size = getter(*arguments, None, 0)
    buffer = ctypes.create_string_buffer(size)
    getter(*arguments, ctypes.cast(buffer, ctypes.POINTER(pdfium.FPDF_WCHAR)), size)
    return buffer.raw[:-2].decode("utf-16-le", "replace")
