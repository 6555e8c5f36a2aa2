"""Web pages as they read. Nothing that a page refers to is fetched, and nothing in it runs."""

import base64
import binascii
import re
from pathlib import Path

from lxml import etree
from msgspec.structs import replace

from timemachine.compare.content import Document, heading
from timemachine.compare.links import plain_address
from timemachine.compare.looks import PLAIN, Cell, Layout, Look, Row
from timemachine.compare.readers.encoding import decode_file
from timemachine.compare.readers.extras import digest
from timemachine.compare.readers.numbering import BULLET
from timemachine.compare.readers.package import Element, all_text, number
from timemachine.compare.rich_text import RichText
from timemachine.compare.values import Style
from timemachine.system.language import _

UNSEEN = {"head", "script", "style", "template", "svg", "iframe", "object"}
BLOCKS = {
    "p", "div", "section", "article", "header", "footer", "main", "nav", "aside", "blockquote", "pre", "ul", "ol", "li",
    "dl", "dt", "dd", "figure", "figcaption", "address", "form", "hr", "table", "caption", "tr", "td", "th", "body",
    "h1", "h2", "h3", "h4", "h5", "h6", "details", "summary", "option", "center",
}  # fmt: skip
_SWITCHES = {
    "b": "bold", "strong": "bold", "th": "bold", "i": "italic", "em": "italic", "cite": "italic", "u": "underline",
    "ins": "underline", "s": "strike", "del": "strike", "strike": "strike", "sup": "raised", "sub": "lowered",
}  # fmt: skip
_INLINE_STYLES = {
    "bold": re.compile(r"font-weight:\s*(bold|[6-9]00)"),
    "italic": re.compile(r"font-style:\s*italic"),
    "underline": re.compile(r"text-decoration[^;]*underline"),
    "strike": re.compile(r"text-decoration[^;]*line-through"),
}
_COLOUR = re.compile(r"(?<![-\w])color:\s*#([0-9a-f]{6})\b")
_SPACES = re.compile(r"[ \t\r\n\f]+")
_DEEPEST = 200


def read_html(path: Path) -> Document:
    decoded, page = decode_file(path), Page()
    root = page.add(decoded.text)
    document = page.finish()
    code = [
        all_text(each) + str(each.items()) for each in root.iter("script", "style", "link", "title", "meta")
    ]
    code += [str(each.items()) for each in root.iter("img", "iframe", "form", "input")]
    document.details[_("The page’s title, code or linked pictures changed.")] = digest(str(code).encode())
    document.storage = decoded.storage
    return document


def parse(html: str) -> Element:
    parser = etree.HTMLParser(encoding="utf-8", no_network=True, remove_comments=True, remove_pis=True)
    return etree.fromstring(html.encode(errors="replace").strip() + b"<p>", parser)


class Page:
    """Turns HTML into the lines of a Document."""

    def __init__(self, document: Document | None = None, links: list[str] | None = None) -> None:
        self.document = document or Document(formatted=True)
        self._links = [] if links is None else links
        self._line, self._style, self._prefix, self._layout = RichText(), Style.BODY, "", Layout()

    def add(self, html: str) -> Element:
        root = parse(html)
        self._element(root, PLAIN, 0)
        self._end_line()
        return root

    def finish(self) -> Document:
        self.document.add_links(self._links)
        return self.document

    def _end_line(self) -> None:
        if self._line.text.strip():
            self.document.add(self._line, self._style, self._prefix, self._layout)
            self._prefix = ""
        self._line = RichText()

    def _write(self, text: str | None, look: Look, is_kept: bool) -> None:
        text = text or ""
        if not is_kept:
            text = _SPACES.sub(" ", text)
            text = text.lstrip(" ") if self._line.text[-1:] in ("", " ", "\n") else text
        self._line.add(text, look)

    def _element(self, element: Element, look: Look, depth: int, is_kept: bool = False) -> None:
        tag = str(element.tag).rpartition(":")[2]
        if tag in UNSEEN:
            return
        if depth > _DEEPEST:
            self._write(all_text(element), look, False)
            return
        look, outer = self._look(tag, element, look), (self._style, self._layout)
        if tag in BLOCKS:
            self._end_line()
            self._start_block(tag, element)
        if tag == "br":
            self._line.add("\n")
        elif tag == "img":
            self._picture(element)
        # Mail lays out whole pages with tables, which would make one long row of them.
        if tag == "tr" and len(element) > 1 and next(element.iter("table"), None) is None:
            self._row(element, look, depth)
        else:
            is_kept = is_kept or tag == "pre"
            self._write(element.text, look, is_kept)
            for inner in element:
                self._element(inner, look, depth + 1, is_kept)
                self._write(inner.tail, look, is_kept)
        if tag in BLOCKS:
            self._end_line()
            self._style, self._layout = outer

    def _start_block(self, tag: str, element: Element) -> None:
        if re.fullmatch(r"h\d", tag):
            self._style, self._layout = heading(int(tag[1])), Layout(outline=int(tag[1]))
        elif tag in ("ul", "ol"):
            self._layout = Layout(level=self._layout.level + 1, numbered=tag == "ol")
            for position, item in enumerate(element.iterchildren("li"), number(element, "start", 1)):
                item.set("value", item.get("value") or str(position))
        elif tag == "li":
            self._style = Style.LIST_ITEM
            self._prefix = f"{number(element, 'value', 1)}. " if self._layout.numbered else BULLET

    def _look(self, tag: str, element: Element, look: Look) -> Look:
        style = element.get("style", "").lower()
        switches = [name for name, pattern in _INLINE_STYLES.items() if style and pattern.search(style)]
        changes: dict[str, object] = dict.fromkeys(
            [*switches, _SWITCHES[tag]] if tag in _SWITCHES else switches, True
        )
        if found := _COLOUR.search(style):
            changes["colour"] = found[1].upper().replace("000000", "")
        if tag == "mark":
            changes["highlight"] = "FFFF00"
        if tag == "a" and (address := element.get("href")):
            changes["link"] = plain_address(address)
            self._links.append(address)
        return replace(look, **changes) if changes else look

    def _row(self, row: Element, look: Look, depth: int) -> None:
        cells, start = [Page(Document(), self._links) for _cell in row], len(self.document.paragraphs)
        for page, cell in zip(cells, row, strict=True):
            page._element(cell, look, depth + 1)
            page._end_line()
        shapes = [Cell(min(max(number(cell, "colspan", 1), 1), 100)) for cell in row]
        is_first = start - 1 not in self.document.rows
        self.document.add_cells([page.document for page in cells], Row(shapes, is_first, len(cells)))

    def _picture(self, image: Element) -> None:
        kind, _comma, data = image.get("src", "").partition(";base64,")
        try:
            picture = base64.b64decode(data) if kind.startswith("data:") else b""
        except (binascii.Error, ValueError):  # a browser would show its description too
            picture = b""
        if picture:
            self._end_line()
            self.document.add_picture(picture)
        elif description := image.get("alt", "").strip():
            self._write(f"[{description}]", PLAIN, False)
