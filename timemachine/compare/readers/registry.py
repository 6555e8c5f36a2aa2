"""Which reader reads which format. Each is imported on first use, which keeps the worker's start quick."""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path

from timemachine.compare.content import Content
from timemachine.compare.formats import Format

Reader = Callable[[Format, Path, str], Content]  # `read`, or something that has read the file before

# A module of this package, and its function from a path to the content.
_READERS = {
    Format.DOCX: "word.docx.read_docx",
    Format.DOC: "legacy_office.read_doc",
    Format.ODT: "opendocument.text.read_odt",
    Format.RTF: "rtf.read_rtf",
    Format.HTML: "html.read_html",
    Format.EML: "mail.read_eml",
    Format.MSG: "mail.read_msg",
    Format.EPUB: "archives.read_epub",
    Format.PAGES: "iwork.read_pages",
    Format.XLSX: "sheets.xlsx.read_xlsx",
    Format.XLS: "sheets.xls.read_xls",
    Format.XLSB: "sheets.values_only.read_xlsb",
    Format.ODS: "sheets.ods.read_ods",
    Format.ZIP: "archives.read_zip",
    Format.PPTX: "slides.pptx.read_pptx",
    Format.PPT: "legacy_office.read_ppt",
    Format.ODP: "opendocument.slides.read_odp",
    Format.KEYNOTE: "iwork.read_keynote",
    Format.PDF: "pdf.read_pdf",
    Format.PICTURE: "picture.read_picture",
    Format.SVG: "svg.read_svg",
}
_READERS_BY_NAME = {
    Format.TEXT: "plain.read_text",
    Format.CSV: "sheets.delimited.read_delimited",
}  # take it too


def read(format: Format, path: Path, name: str) -> Content:
    if format is Format.BINARY:
        return Content()
    module, _dot, function = (_READERS | _READERS_BY_NAME)[format].rpartition(".")
    reader = getattr(import_module(f"{__package__}.{module}"), function)
    content: Content = reader(path, name) if format in _READERS_BY_NAME else reader(path)
    return content


def read_words(format: Format, path: Path, name: str) -> Content:
    """As `read`, for someone who needs no formatting."""
    if format is Format.HTML:
        from timemachine.compare.readers.html_words import read_html_words

        return read_html_words(path)
    return read(format, path, name)
