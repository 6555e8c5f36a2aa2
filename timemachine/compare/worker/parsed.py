"""The versions that the worker read last, so that stepping through a file's history reads each once."""

import hashlib
from pathlib import Path

from timemachine.compare.content import Content, Document
from timemachine.compare.formats import Format, extension
from timemachine.compare.readers import registry
from timemachine.compare.values import Kind
from timemachine.compare.workbook import Workbook

MOST_VERSIONS = 6
MOST_BYTES = 250_000_000
_PIECE_BYTES = 100  # what Python needs for a cell, a paragraph or a look, besides its characters
# Pictures and PDFs are left out: they hold a library's open file, which drawing them changes.
_KINDS = (Kind.TEXT, Kind.DOCUMENT, Kind.TABLE, Kind.SLIDES)


class ParsedVersions:
    """A cache of texts and workbooks by their files' content. It is for comparing, which only reads them."""

    def __init__(self) -> None:
        self._kept: dict[tuple[bytes, Format, str], tuple[Content, int]] = {}  # the last used comes last

    def read(self, format: Format, path: Path, name: str) -> Content:
        if format.kind not in _KINDS:
            return registry.read(format, path, name)
        with path.open("rb") as file:
            key = hashlib.file_digest(file, "sha256").digest(), format, extension(name)
        if not (found := self._kept.pop(key, None)):
            content = registry.read(format, path, name)
            found = content, _estimated_bytes(content)
        self._kept[key] = found
        return found[0]

    def trim(self) -> None:
        """Comes between comparisons: in the middle of one, it might drop the version that is read next."""
        while len(self._kept) > MOST_VERSIONS or sum(size for _, size in self._kept.values()) > MOST_BYTES:
            del self._kept[next(iter(self._kept))]

    def clear(self) -> None:
        self._kept.clear()


def _estimated_bytes(content: Content) -> int:
    if isinstance(content, Workbook):
        rows = [row for sheet in content.sheets for row in sheet.rows]
        formulas = [row for sheet in content.sheets for row in sheet.formulas.values()]
        pieces = sum(map(len, rows)) + len(rows) + sum(map(len, formulas)) + 2 * len(formulas)
        sample = rows[:: len(rows) // 1000 + 1]
        characters = sum(len(cell) for row in sample for cell in row) * len(rows) // max(len(sample), 1)
        return pieces * _PIECE_BYTES + characters
    assert isinstance(content, Document)
    pieces = len(content.paragraphs) + len(content.layouts) + sum(map(len, content.looks.values()))
    pictures = sum(map(len, content.pictures.values()))
    return pieces * _PIECE_BYTES + sum(map(len, content.paragraphs)) + pictures
