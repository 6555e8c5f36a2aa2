"""Telling a file's format from its bytes. The name decides only what the bytes leave open."""

import re
import zipfile
from pathlib import Path

from timemachine.compare import limits
from timemachine.compare.formats import Format, extension, format_by_name
from timemachine.compare.readers.encoding import SAMPLE_BYTES, encoding_of
from timemachine.compare.values import Kind
from timemachine.system.language import _

_PICTURE = re.compile(
    rb"\x89PNG\r\n|\xff\xd8\xff|GIF8[79]a..[\x00-\xff]{3}|RIFF....WEBP|II[*+]\0|MM\0[*+]|BM.{12}[\x0c-\x7c]\0\0\0"
    rb"|8BPS\0\x01|....ftyp(?:hei[cxms]|hev[cx]|m[is]f1|avi[fs])",
    re.DOTALL,
)
_SVG = re.compile(
    rb"(?:\xef\xbb\xbf)?(?:\s|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^\[>]*(?:\[.*?\])?\s*>)*+<svg[\s>]", re.S
)
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
_COMPOUND_STREAMS = {
    "WordDocument": Format.DOC,
    "Workbook": Format.XLS,
    "Book": Format.XLS,
    "PowerPoint Document": Format.PPT,
    "__properties_version1.0": Format.MSG,
}
_OPEN_DOCUMENT = {b"text": Format.ODT, b"spreadsheet": Format.ODS, b"presentation": Format.ODP}
_OFFICE_ROOTS = {b"document": Format.DOCX, b"workbook": Format.XLSX, b"presentation": Format.PPTX}
# Photos straight from a camera are TIFF files inside, but only their thumbnail is readable as one.
_CAMERA_RAW = {"arw", "cr2", "dng", "nef", "orf", "pef", "srw"}


def detect(path: Path, name: str) -> Format:
    """The format of the file at `path`. Raises Unreadable if it is locked, or is not what its name promises."""
    named = format_by_name(name)
    with path.open("rb") as file:
        head = file.read(SAMPLE_BYTES)
    if head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        found = _zip_format(path, named, extension(name))
    elif head.startswith(_COMPOUND_FILE):
        found = _compound_format(path, named)
    elif head.lstrip().startswith(b"%PDF-") or (named is Format.PDF and b"%PDF-" in head[:1024]):
        found = Format.PDF
    elif head.lstrip(b"\xef\xbb\xbf \r\n").startswith(b"{\\rtf"):
        found = Format.RTF
    elif _PICTURE.match(head) and extension(name) not in _CAMERA_RAW:
        found = Format.PICTURE
    elif _SVG.match(head) or (named is Format.SVG and head.startswith(b"\x1f\x8b")):
        found = Format.SVG
    elif named is Format.HTML and re.match(rb"(?i)\s*<(!doctype html|html)", head):
        found = Format.HTML
    elif encoding_of(head):
        found = _text_format(head, named)
    else:
        found = Format.BINARY
    if (
        found is Format.BINARY
        and named
        and named.kind is not Kind.TEXT
        and not head.startswith(b"PK\x03\x04")
    ):
        raise limits.damaged(
            _("it does not hold what a .{ending} file should").format(ending=extension(name))
        )
    return found


def _text_format(head: bytes, named: Format | None) -> Format:
    # Many programs export tab-separated text under an Excel name.
    table_in_disguise = named in (Format.XLS, Format.XLSX) and re.match(rb"[^<\n][^\n]*[\t;,].*\n", head)
    start = head[:1024].replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
    # And many export web pages under a Word or Excel name.
    may_be_page = named in (Format.DOC, Format.XLS)
    if named is Format.HTML or (may_be_page and re.match(rb"(?i)<(!doctype html|html|table|meta)", start)):
        return Format.HTML
    if (named is Format.EML or may_be_page) and re.match(rb"(From .*\n)?[\w-]+: ", start):
        return Format.EML
    return Format.CSV if named is Format.CSV or table_in_disguise else Format.TEXT


def _zip_format(path: Path, named: Format | None, ending: str) -> Format:
    from timemachine.compare.readers.package import Package

    try:
        package = Package(path)
    except zipfile.BadZipFile as error:
        if not named:
            return Format.BINARY
        raise limits.damaged(_("its end is missing or garbled")) from error
    with package:
        if "mimetype" in package and "content.xml" in package:
            found = re.search(rb"opendocument\.([a-z]+)", package.read("mimetype"))
            return _OPEN_DOCUMENT.get(found[1] if found else b"", Format.BINARY)
        if "xl/workbook.bin" in package:
            return Format.XLSB
        if "META-INF/container.xml" in package and named is not Format.ZIP:
            return Format.EPUB
        is_iwork = any(each.endswith(("Document.iwa", "Index.zip", ".iwpv2")) for each in package.names())
        if is_iwork and ending in ("pages", "key"):
            return Format.PAGES if ending == "pages" else Format.KEYNOTE
        if main := package.main_part():
            with package.open(main) as part:
                root = re.search(rb"<(?:\w+:)?(\w+)[\s>]", part.read(4096).replace(b"\0", b""))
            if root and root[1] in _OFFICE_ROOTS:
                return _OFFICE_ROOTS[root[1]]
        if named in _OPEN_DOCUMENT.values() and "encrypted-package" in package:
            raise limits.locked()
    if named in (*_OFFICE_ROOTS.values(), *_OPEN_DOCUMENT.values()):
        raise limits.damaged(_("its main part is missing or garbled"))
    return Format.ZIP if named is Format.ZIP else Format.BINARY


def _compound_format(path: Path, named: Format | None) -> Format:
    import olefile

    with olefile.OleFileIO(str(path)) as file:
        if file.exists("EncryptedPackage") or file.exists("EncryptedSummary"):
            raise limits.locked()
        found = next((format for stream, format in _COMPOUND_STREAMS.items() if file.exists(stream)), None)
        if found is Format.DOC and file.openstream("WordDocument").read(12)[11] & 1:  # the flag fEncrypted
            raise limits.locked()
    return found or Format.BINARY
