"""OpenDocument's paragraphs, lists and tables as a tree of blocks and atoms."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from timemachine.compare.flow.model import Atom, Block, Properties, Role, Story, Wrapper
from timemachine.compare.links import plain_address
from timemachine.compare.looks import Cell, Look
from timemachine.compare.readers.fields import PAGE_NUMBER
from timemachine.compare.readers.opendocument.drawings import is_drawing, read_drawing
from timemachine.compare.readers.opendocument.lists import Lists
from timemachine.compare.readers.opendocument.styles import Styles, colour
from timemachine.compare.readers.package import (
    Element,
    Package,
    all_text,
    attribute,
    child,
    local_name,
    number,
)
from timemachine.system.language import _

_UNSEEN = {"tracked-changes", "notes", "title", "desc", "forms", "number", "ruby-text"}
_CHARACTERS = {"tab": "\t", "line-break": "\n"}
_WRAPPERS = {"span", "a", "meta", "meta-field", "ruby", "ruby-base"}
_TITLES = {"title": 1, "subtitle": 2}
_MAX_REPEAT = 1000
_SPACES = re.compile(r"[ \t\r\n]+")
_Within = tuple[str, str] | None  # the family and name of the style of a shape or cell


class BlockReader:
    """Reads the stories of one part of a file."""

    def __init__(self, package: Package, part: str, styles: Styles) -> None:
        self.package, self.part, self.styles = package, part, styles
        self.details: dict[str, str] = {}
        self._lists = Lists(styles)
        self._open_changes: set[str] = set()

    def story(self, element: Element, within: _Within = None) -> Story:
        return Story(list(self._blocks(element, (), within)), element, self.part)

    def _blocks(self, parent: Element, wrappers: tuple[Wrapper, ...], within: _Within) -> Iterator[Block]:
        for element in parent:
            name = local_name(element)
            if name in ("p", "h"):
                yield self._paragraph(element, wrappers, within)
            elif name == "table":
                yield self._table(element, wrappers, within)
            elif is_drawing(element):  # one that belongs to a page, and to no paragraph
                atom = Atom(Role.OBJECT, element)
                read_drawing(self, atom)
                lock = _("This passage is stored in a way that cannot be changed safely.")
                yield Block(Role.PARAGRAPH, element, wrappers, atoms=[atom], lock=lock)
            elif name and name not in _UNSEEN and name != "annotation" and not name.endswith("-source"):
                yield from self._blocks(element, (*wrappers, Wrapper(name, element)), within)

    def _table(self, table: Element, wrappers: tuple[Wrapper, ...], within: _Within) -> Block:
        rows = []
        for row, around in _rows(table, ()):
            cells, spanned = [], 0
            for cell in row:
                is_covered = local_name(cell) == "covered-table-cell"
                if is_covered and spanned:
                    spanned -= number(cell, "number-columns-repeated", 1)
                    continue
                found = self.styles.of("table-cell", attribute(cell, "style-name"))
                fill = colour(found.get("table-cell background-color", ""), "FFFFFF")
                shape = Cell(max(number(cell, "number-columns-spanned", 1), 1), is_covered, fill)
                spanned = shape.columns - 1
                cells.append(Block(Role.CELL, cell, stories=[self.story(cell, within)], shape=shape))
            rows.append(Block(Role.ROW, row, around, [Story(cells, row, self.part)]))
        return Block(Role.TABLE, table, wrappers, [Story(rows, table, self.part)])

    def _paragraph(self, element: Element, wrappers: tuple[Wrapper, ...], within: _Within) -> Block:
        name = attribute(element, "style-name")
        properties = self.styles.of("paragraph", name, within)
        layout = self.styles.layout(properties, name)
        is_heading = local_name(element) == "h"
        outline = number(element, "outline-level", 1) if is_heading else _TITLES.get(layout.style, 0)
        prefix, listed = self._lists.item(wrappers, name)
        layout = replace(
            layout, outline=outline, level=listed.level, numbered=listed.numbered, marker=listed.marker
        )
        block = Block(Role.PARAGRAPH, element, wrappers, properties=properties, layout=layout, prefix=prefix)
        block.ends_page = properties.get("paragraph break-after") == "page"
        if self._open_changes:
            block.lock = _tracked()
        self._inline(element, block, ())
        return block

    def _inline(self, parent: Element, block: Block, wrappers: tuple[Wrapper, ...]) -> None:
        def add(role: Role, element: Element | None, text: str = "") -> Atom:
            block.atoms.append(Atom(role, element, wrappers, properties=properties, text=text, look=look))
            return block.atoms[-1]

        def add_text(text: str | None) -> None:
            text = _SPACES.sub(" ", text or "")
            if text := text if block.atoms else text.lstrip(" "):
                add(Role.TEXT, None, text)

        properties, look = self._formatting(block, wrappers)
        add_text(parent.text)
        for element in parent:
            name = local_name(element)
            if name in _CHARACTERS or name == "s":
                add(Role.TEXT, None, _CHARACTERS.get(name) or " " * min(number(element, "c", 1), _MAX_REPEAT))
            elif name in _WRAPPERS:
                key = "link " + plain_address(attribute(element, "href")) if name == "a" else name
                self._inline(element, block, (*wrappers, Wrapper(key, element)))
            elif name in ("page-number", "page-count"):
                add(Role.OBJECT, element, PAGE_NUMBER)
            elif name == "note" and (body := child(element, "note-body")) is not None:
                is_endnote = attribute(element, "note-class") == "endnote"
                note = add(Role.ENDNOTE if is_endnote else Role.FOOTNOTE, element)
                note.stories, note.label = (
                    [self.story(body)],
                    attribute(child(element, "note-citation"), "label"),
                )
            elif name == "annotation":
                note = add(Role.COMMENT, element)
                note.stories, note.label = [self.story(element)], all_text(child(element, "creator"))
                note.group = "comment " + attribute(element, "name")
            elif name == "annotation-end":
                add(Role.COMMENT_EDGE, element).group = "comment " + attribute(element, "name")
            elif is_drawing(element):
                read_drawing(self, add(Role.OBJECT, element))
            elif text := "" if name in ("", "ruby-text") else _SPACES.sub(" ", all_text(element)):  # a field
                add(Role.OBJECT, element, text)
            elif name not in ("", "soft-page-break"):
                self._marker(name, add(Role.MARKER, element), block)
            add_text(element.tail)

    def _formatting(self, block: Block, wrappers: tuple[Wrapper, ...]) -> tuple[Properties, Look]:
        assert block.properties is not None
        spans = tuple(attribute(each.element, "style-name") for each in wrappers)
        properties, look = self.styles.run(block.properties, spans)
        link = next((each.key.removeprefix("link ") for each in wrappers if each.key.startswith("link ")), "")
        return properties, replace(look, link=link, underline=True, colour="") if link else look

    def _marker(self, name: str, atom: Atom, block: Block) -> None:
        kind = re.sub("-(start|end)$", "", name)
        atom.key, atom.opens = name, name.endswith("-start")
        identity = attribute(atom.element, "name") or attribute(atom.element, "change-id")
        atom.group = f"{kind} {identity}" if identity else ""
        if kind == "change":
            block.lock = _tracked()
            (self._open_changes.add if atom.opens else self._open_changes.discard)(identity)


def _tracked() -> str:
    return _("This passage has tracked changes that are still to be accepted or rejected.")


def _rows(parent: Element, wrappers: tuple[Wrapper, ...]) -> Iterator[tuple[Element, tuple[Wrapper, ...]]]:
    for element in parent:
        if (name := local_name(element)) == "table-row":
            yield element, wrappers
        elif name in ("table-header-rows", "table-rows", "table-row-group"):
            yield from _rows(element, (*wrappers, Wrapper(name, element)))
