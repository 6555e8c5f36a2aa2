"""Passages that a Word file holds in another format, as programs that generate documents leave them."""

from timemachine.compare.content import Document
from timemachine.compare.readers.package import Element, Package
from timemachine.system.language import _


def embedded_document(package: Package, part: str, chunk: Element, notes: list[str]) -> Document:
    """What an `altChunk` element shows. If its format is not known, `notes` gets a note."""
    notes.append(_("Part of this document is embedded in another format and is not shown."))
    return Document()
