"""Zip files that are not Office files: electronic books, and plain archives as a list of their files."""

import posixpath
import zipfile
from pathlib import Path

from lxml import etree

from timemachine.compare import limits
from timemachine.compare.content import Document, well_formed
from timemachine.compare.readers.html import Page
from timemachine.compare.readers.package import (
    Package,
    all_text,
    attribute,
    descendants,
    member_key,
    parse_xml,
)
from timemachine.compare.workbook import Sheet, Workbook
from timemachine.system.language import _

_CONTAINER, _ENCRYPTION = "META-INF/container.xml", "META-INF/encryption.xml"


def read_epub(path: Path) -> Document:
    page = Page()
    with Package(path) as package:
        listing = attribute(next(descendants(package.xml(_CONTAINER), "rootfile"), None), "full-path")
        root = package.xml(listing)
        locked = descendants(package.xml(_ENCRYPTION) if _ENCRYPTION in package else None, "CipherReference")
        secret = {member_key(attribute(each, "URI")) for each in locked}
        parts = {
            attribute(item, "id"): posixpath.normpath(
                posixpath.join(posixpath.dirname(listing), attribute(item, "href"))
            )
            for item in descendants(root, "item")
        }
        for each in descendants(root, "title", "creator"):
            page.document.add(all_text(each))
        for reference in descendants(root, "itemref"):
            if member_key(part := parts.get(attribute(reference, "idref"), "")) in secret:
                raise limits.locked()
            page.add(_without_short_tags(package.read(part)))
    return page.finish()


def _without_short_tags(xhtml: bytes) -> str:
    """A chapter as HTML, in which `<title/>` would swallow all that follows it."""
    try:
        return etree.tostring(parse_xml(xhtml), method="html", encoding="unicode")
    except etree.XMLSyntaxError:  # then it was HTML all along
        return xhtml.decode(errors="replace")


def read_zip(path: Path) -> Workbook:
    """The list of an archive's files. Nothing is unpacked."""
    with zipfile.ZipFile(path) as archive:
        members = sorted(
            (each for each in archive.infolist() if not each.is_dir()), key=lambda each: each.filename
        )
    rows = [[well_formed(each.filename), f"{each.file_size:,}", f"{each.CRC:08X}"] for each in members]
    return Workbook(sheets=[Sheet("", [[_("File"), _("Bytes"), _("Checksum")], *rows])])
