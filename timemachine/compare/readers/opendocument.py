"""OpenDocument text and presentations."""

import base64
from pathlib import Path

from timemachine.compare import limits
from timemachine.compare.content import Document, Outline, heading
from timemachine.compare.readers.fields import PAGE_NUMBER
from timemachine.compare.readers.numbering import BULLET, Counters, numeral
from timemachine.compare.readers.package import (
    Element,
    Package,
    all_text,
    attribute,
    child,
    descendants,
    local_name,
    number,
)
from timemachine.compare.values import Style
from timemachine.system.language import _

_UNSEEN = {"tracked-changes", "note-citation", "notes", "ruby-text", "title", "desc", "forms", "number"}
_CHARACTERS = {"tab": "\t", "line-break": "\n", "page-number": PAGE_NUMBER, "page-count": PAGE_NUMBER}
_SHAPES = "{urn:oasis:names:tc:opendocument:xmlns:drawing:1.0}"
_METADATA = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}title"
_TITLE_STYLES = {"Title": Style.HEADING_1, "Subtitle": Style.HEADING_2}
_MAX_REPEAT = 1000


def check_unlocked(package: Package) -> None:
    if "META-INF/manifest.xml" in package and b"encryption-data" in package.read("META-INF/manifest.xml"):
        raise limits.locked()


def read_odt(path: Path) -> Document:
    with Package(path) as package:
        reader = _Reader(package)
        outline = reader.outline
        outline.body = reader.read(child(reader.content, "body"))
        for page in descendants(reader.shared, "master-page"):
            for part in page:
                if attribute(part, "display") != "false":
                    parts = outline.headers if local_name(part).startswith("header") else outline.footers
                    parts.append(reader.read(part))
        return outline.document()


def read_odp(path: Path) -> Document:
    document = Document()
    with Package(path) as package:
        reader = _Reader(package)
        masters = {attribute(page, "name"): page for page in descendants(reader.shared, "master-page")}
        footers = {attribute(d, "name"): all_text(d) for d in descendants(reader.content, "footer-decl")}
        for page in descendants(child(reader.content, "body"), "page"):
            reader.outline = Outline()
            look = child(reader.styles.get(attribute(page, "style-name")), "drawing-page-properties")
            document.start_slide(hidden=attribute(look, "visibility") == "hidden")
            for shape in sorted(page, key=lambda shape: attribute(shape, "class") != "title"):
                reader.add(
                    shape, document, Style.HEADING_2 if attribute(shape, "class") == "title" else Style.BODY
                )
            for shape in masters.get(attribute(page, "master-page-name"), ()):
                if not attribute(shape, "class") and all_text(shape).strip():
                    reader.add(shape, document)
            document.add(footers.get(attribute(page, "use-footer-name"), ""))
            document.add_section(_("Notes"), reader.read(child(page, "notes")))
            document.add_section(_("Comments"), reader.outline.comments)
            document.add_links(reader.outline.links)
    return document


class _Reader:
    def __init__(self, package: Package) -> None:
        check_unlocked(package)
        self._package = package
        self.content = package.xml("content.xml")
        self.shared = package.xml("styles.xml") if "styles.xml" in package else None
        self.outline = Outline()
        self.styles, self._list_styles = (
            {attribute(s, "name"): s for root in (self.shared, self.content) for s in descendants(root, name)}
            for name in ("style", "list-style")
        )
        self._lists: dict[str, Counters] = {}

    def read(self, container: Element | None) -> Document:
        document = Document()
        for element in () if container is None else container:
            self.add(element, document)
        return document

    def add(self, element: Element, document: Document, style: Style = Style.BODY, prefix: str = "") -> None:
        name = local_name(element)
        if name in ("p", "h"):
            self._paragraph(element, document, style, prefix)
        elif name == "list":
            self._list(element, document, "", 1)
        elif name == "table-row":
            document.add_cells([self.read(cell) for cell in element if local_name(cell) == "table-cell"])
        elif name == "image":
            self._picture(element, document)
        elif name == "object":
            self._embedded(attribute(element, "href").rstrip("/") + "/content.xml", document)
        elif name == "annotation":
            author = all_text(child(element, "creator"))
            self.outline.comments.add_note(self.read(element), author and author + ":")
        elif (
            name not in _UNSEEN
            and not name.endswith("-source")
            and attribute(element, "class") != "page-number"
        ):
            for inner in element:
                self.add(inner, document, style)

    def _paragraph(self, element: Element, document: Document, style: Style, prefix: str) -> None:
        floating = Document()
        style_name = attribute(element, "style-name")
        for name in (style_name, attribute(self.styles.get(style_name), "parent-style-name")):
            style = _TITLE_STYLES.get(name, style)
        if local_name(element) == "h":
            style = heading(number(element, "outline-level", 1))
        document.add(self._inline(element, floating), style, prefix)
        document.extend(floating)

    def _inline(self, parent: Element, floating: Document) -> str:
        pieces = [_collapsed(parent.text)]
        for element in parent:
            name = local_name(element)
            if name in _CHARACTERS:
                pieces.append(_CHARACTERS[name])
            elif name == "s":
                pieces.append(" " * min(number(element, "c", 1), _MAX_REPEAT))
            elif name == "note":
                self._note(element)
            elif name == "annotation" or str(element.tag).startswith(_SHAPES):
                self.add(element, floating)
            elif name and (name not in _UNSEEN or element.tag == _METADATA):
                if name == "a":
                    self.outline.links.append(attribute(element, "href"))
                pieces.append(self._inline(element, floating))
            pieces.append(_collapsed(element.tail))
        return "".join(pieces)

    def _note(self, note: Element) -> None:
        endnote = attribute(note, "note-class") == "endnote"
        section = self.outline.endnotes if endnote else self.outline.footnotes
        citation = all_text(child(note, "note-citation"))
        section.add_note(self.read(child(note, "note-body")), citation and citation + ".")

    def _list(self, element: Element, document: Document, style_name: str, level: int) -> None:
        style_name = attribute(element, "style-name", style_name)
        continues = attribute(element, "continue-numbering") == "true" or attribute(element, "continue-list")
        if style_name not in self._lists or (level == 1 and not continues):
            self._lists[style_name] = Counters()
        for item in element:
            for position, inner in enumerate(item):
                if local_name(inner) == "list":
                    self._list(inner, document, style_name, level + 1)
                elif position == 0 and local_name(item) == "list-item":
                    self.add(inner, document, Style.LIST_ITEM, self._marker(style_name, level, item))
                else:
                    self.add(inner, document)

    def _marker(self, style_name: str, level: int, item: Element) -> str:
        levels = descendants(self._list_styles.get(style_name), "list-level-style-number")
        designs = {number(design, "level"): design for design in levels}
        if level not in designs:
            return BULLET
        design, counters = designs[level], self._lists[style_name]
        if not attribute(design, "num-format"):
            return ""
        if attribute(item, "start-value"):
            counters.values[level] = number(item, "start-value", 1) - 1
        counters.advance(level, number(design, "start-value", 1))
        shown = range(max(level - number(design, "display-levels", 1), 0) + 1, level + 1)
        text = ".".join(
            numeral(counters.values.get(at, 1), attribute(designs.get(at), "num-format")) for at in shown
        )
        return attribute(design, "num-prefix") + text + attribute(design, "num-suffix") + " "

    def _picture(self, image: Element, document: Document) -> None:
        # A picture that follows a table, a chart or another picture in its frame is only a stand-in for it.
        if image.getprevious() is None:
            inline = all_text(child(image, "binary-data"))
            document.add_picture(
                base64.b64decode(inline) if inline else self._package.picture(attribute(image, "href"))
            )
            document.extend(self.read(image))

    def _embedded(self, part: str, document: Document) -> None:
        """A chart's titles and numbers, or an equation."""
        if part in self._package:
            root = self._package.xml(part)
            if local_name(root) == "math":
                document.add(all_text(next(descendants(root, "annotation"), root)))
            for element in descendants(child(root, "body"), "title", "subtitle", "table-row"):
                if local_name(element) == "table-row":
                    self.add(element, document)
                else:
                    document.extend(self.read(element))


def _collapsed(text: str | None) -> str:
    """The text with its white space collapsed, since line ends in the XML are only layout."""
    return (text or "").replace("\n", " ")
