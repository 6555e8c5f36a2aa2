"""The formats that can be compared, and what a file's name suggests."""

import unicodedata
from enum import Enum

from timemachine.compare.values import Kind


class Format(Enum):
    """A file format that has a reader. Each value is the usual extension."""

    TEXT = ".txt"
    CSV = ".csv"
    DOCX = ".docx"
    DOC = ".doc"
    ODT = ".odt"
    RTF = ".rtf"
    HTML = ".html"
    EML = ".eml"
    MSG = ".msg"
    EPUB = ".epub"
    PAGES = ".pages"
    XLSX = ".xlsx"
    XLS = ".xls"
    XLSB = ".xlsb"
    ODS = ".ods"
    PPTX = ".pptx"
    PPT = ".ppt"
    ODP = ".odp"
    KEYNOTE = ".key"
    ZIP = ".zip"
    PDF = ".pdf"
    PICTURE = ".png"
    SVG = ".svg"
    BINARY = ".bin"

    @property
    def kind(self) -> Kind:
        return _FORMATS[self][0]


_FORMATS = {
    Format.TEXT: (Kind.TEXT, "txt text md markdown"),
    Format.CSV: (Kind.TABLE, "csv tsv tab"),
    Format.DOCX: (Kind.DOCUMENT, "docx docm dotx dotm"),
    Format.DOC: (Kind.DOCUMENT, "doc"),
    Format.ODT: (Kind.DOCUMENT, "odt ott"),
    Format.RTF: (Kind.DOCUMENT, "rtf"),
    Format.HTML: (Kind.DOCUMENT, "html htm xhtml"),
    Format.EML: (Kind.DOCUMENT, "eml mht mhtml"),
    Format.MSG: (
        Kind.DOCUMENT,
        "",
    ),  # programs use .msg and .key for other things too, so only the bytes decide
    Format.EPUB: (Kind.DOCUMENT, "epub"),
    Format.PAGES: (Kind.DOCUMENT, "pages"),
    Format.KEYNOTE: (Kind.SLIDES, ""),
    Format.ZIP: (Kind.TABLE, "zip"),
    Format.XLSX: (Kind.TABLE, "xlsx xlsm xltx xltm"),
    Format.XLS: (Kind.TABLE, "xls xlt"),
    Format.XLSB: (Kind.TABLE, "xlsb"),
    Format.ODS: (Kind.TABLE, "ods ots"),
    Format.PPTX: (Kind.SLIDES, "pptx pptm ppsx ppsm potx potm"),
    Format.PPT: (Kind.SLIDES, "ppt pps"),
    Format.ODP: (Kind.SLIDES, "odp otp"),
    Format.PDF: (Kind.PDF, "pdf"),
    Format.PICTURE: (Kind.IMAGE, "png jpg jpeg jpe jfif gif webp tif tiff bmp heic heif avif psd"),
    Format.SVG: (Kind.IMAGE, "svg svgz"),
    Format.BINARY: (Kind.BINARY, ""),
}
_BY_EXTENSION = {ending: format for format, (_, endings) in _FORMATS.items() for ending in endings.split()}
_CONTROL_CODES = bytes((*range(0x09), *range(0x0E, 0x20)))
_MORE_THAN_TEXT = (b"{\\rtf", b"%PDF-", b"<svg")


def extension(name: str) -> str:
    """A name's extension, in lower case and without the dot."""
    _stem, dot, ending = name.rpartition(".")
    return ending.lower() if dot and "/" not in ending else ""


def format_by_name(name: str) -> Format | None:
    return _BY_EXTENSION.get(extension(name))


def kind_by_name(name: str) -> Kind:
    return (format_by_name(name) or Format.BINARY).kind


def as_plain_text(name: str, data: bytes) -> str | None:
    """The text of a file that is plainly UTF-8, and so needs no reader and no worker process; otherwise None."""
    if format_by_name(name) not in (None, Format.TEXT) or any(each in data for each in _MORE_THAN_TEXT):
        return None
    if len(data.translate(None, _CONTROL_CODES)) < len(data):
        return None
    try:
        return unicodedata.normalize("NFC", data.decode("utf-8-sig"))
    except UnicodeDecodeError:
        return None
