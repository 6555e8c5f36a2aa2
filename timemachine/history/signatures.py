"""Whether a file's first bytes are those of a document or a picture. It parses nothing, so a save can ask."""

import re

HEAD_BYTES = 1024

# Any of these will do for any name: a picture is often saved under another's extension, and a password turns a
# docx into an OLE file.
_SIGNATURE = re.compile(
    rb"""PK\x03\x04 | \xd0\xcf\x11\xe0 | \xff\xd8\xff | \x89PNG | GIF8 | II[*U]\x00 | IIRO | MM\x00\* | 8BPS
    | RIFF....WEBP | ....ftyp | BM.{4}\x00{4} | FUJIFILM | \x1f\x8b\x08 | .*?%PDF-""",
    re.VERBOSE | re.DOTALL,
)
_TEXT = {"txt", "md", "markdown", "csv", "tsv", "tex", "html", "htm", "eml"}
_OFTEN_MARKUP = {"doc", "xls", "rtf", "svg"}  # programs give these names to RTF, HTML and XML
_DOCUMENTS = "docx docm dotx xlsx xlsm xlsb pptx pptm ppsx ppt odt ods odp odg pdf pages numbers key epub msg"
_PICTURES = "png jpg jpeg gif webp tif tiff bmp heic heif avif psd dng cr2 cr3 nef arw orf raf rw2 mp4 mov"
_JUDGED = {*_TEXT, *_OFTEN_MARKUP, *_DOCUMENTS.split(), *_PICTURES.split()}
_NOT_IN_TEXT = re.compile(rb"[\x01-\x06\x0e-\x19\x1c-\x1f]|\x00{4}")
_BYTE_ORDER_MARKS = (b"\xff\xfe", b"\xfe\xff")


def has_signature(path: str) -> bool:
    """Whether the name is that of a kind whose bytes can be judged."""
    return _ending(path) in _JUDGED


def looks_right(path: str, head: bytes) -> bool:
    """Whether a file that starts so could be what its name says."""
    if _SIGNATURE.match(head):
        return True
    is_text = head.startswith(_BYTE_ORDER_MARKS) or not _NOT_IN_TEXT.search(head)
    if _ending(path) in _TEXT:
        return is_text
    is_markup = head.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(
        (b"<", b"{\\rtf", b"MIME-", *_BYTE_ORDER_MARKS)
    )
    return is_text and is_markup and _ending(path) in _OFTEN_MARKUP


def _ending(path: str) -> str:
    return path.rpartition(".")[2].lower()
