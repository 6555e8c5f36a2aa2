"""Word documents, read as if every tracked change were accepted."""

from collections.abc import Iterator
from pathlib import Path

from timemachine.compare.content import Document
from timemachine.compare.flow.display import display
from timemachine.compare.flow.model import Block, Flow, Properties, Role, Story, Wrapper
from timemachine.compare.looks import Cell
from timemachine.compare.readers.embedded import add_embedded
from timemachine.compare.readers.package import (
    Element,
    Package,
    attribute,
    child,
    descendants,
    local_name,
    number,
)
from timemachine.compare.readers.word.details import is_protected, sections, word_details
from timemachine.compare.readers.word.lists import Lists
from timemachine.compare.readers.word.paragraphs import ParagraphReader, control, is_set, pending_changes
from timemachine.compare.readers.word.styles import Styles, cell_fill
from timemachine.system.language import _

STYLE_ROLES = ("styles", "numbering", "theme")  # the parts that `Styles` is made from
_WRAPPERS = {"sdt", "sdtContent", "customXml", "AlternateContent", "Choice", "ins", "moveTo"}
_AREAS = {"firstRow": 0x20, "lastRow": 0x40, "firstColumn": 0x80, "lastColumn": 0x100}
_AREAS |= {"noHBand": 0x200, "noVBand": 0x400}


def read_docx(path: Path) -> Document:
    with Package(path) as package:
        return WordFile(package).flow.document


class WordFile:
    """An open Word file, and the tree of its contents."""

    def __init__(self, package: Package) -> None:
        self.package, self.main = package, package.main_part()
        self.root = package.xml(self.main)
        self.styles = read_styles(package)
        self.settings = package.related_xml(self.main, "settings")
        self._notes: dict[str, dict[str, tuple[Element, str]]] = {}
        self._given: set[tuple[str, str]] = set()
        self._readers: dict[str, ParagraphReader] = {}
        self.flow = Flow(Story([]))
        body = child(self.root, "body")
        self.flow.body = self.story(self.root if body is None else body, self.main)
        self._read_margins()
        document = display(self.flow)
        document.own_locks.add(pending_changes())
        document.details |= word_details(package, self.root, self.flow)
        if any(name.lower().startswith("_xmlsignatures/") for name in package.names()):
            document.read_only = _(
                "This file is digitally signed, and changing it would break the signature."
            )
        elif is_protected(self.settings):
            document.read_only = _("This document is protected against editing. Lift the protection in Word.")

    def story(self, element: Element, part: str, context: Properties | None = None) -> Story:
        blocks = []
        for inner, wrappers, lock in _children(element, ("p", "tbl", "altChunk")):
            name = local_name(inner)
            if name == "p":
                if part not in self._readers:
                    self._readers[part] = ParagraphReader(self, part)
                block = self._readers[part].read(inner, context)
            elif name == "tbl":
                block = self._table(inner, part)
            else:
                block = Block(Role.EMBEDDED, inner)
                block.shown = self._embedded(part, inner)
                block.key = "\n".join(block.shown.keys())
            block.wrappers, block.lock = wrappers, block.lock or lock
            blocks.append(block)
        return Story(blocks, element, part, context)

    def note(self, kind: str, id: str) -> Story | None:
        """The story of a "footnote", "endnote" or "comment". It is given once, so notes cannot go in circles."""
        if self.note_element(kind, id) is None or (kind, id) in self._given:
            return None
        self._given.add((kind, id))
        return self.story(*self._notes[kind][id])

    def note_element(self, kind: str, id: str) -> Element | None:
        if kind not in self._notes:
            self._notes[kind] = {
                attribute(note, "id"): (note, part)
                for part in self.package.related(self.main, kind + "s")
                for note in descendants(self.package.xml(part), kind)
            }
        return self._notes[kind][id][0] if id in self._notes[kind] else None

    def _embedded(self, part: str, chunk: Element) -> Document:
        """A passage in another format, as programs that generate documents leave them."""
        shown, target = Document(), self.package.target(part, chunk)
        if target not in self.package or not add_embedded(shown, self.package.read(target), target):
            self.flow.document.notes.append(
                _("Part of this document is embedded in another format and is not shown.")
            )
        self.flow.document.details |= shown.details
        return shown

    def _table(self, table: Element, part: str) -> Block:
        style = attribute(child(table, "tblPr", "tblStyle"), "val")
        look = _table_look(child(table, "tblPr", "tblLook"))
        found = list(_children(table, ("tr",)))
        rows = []
        for position, (row, wrappers, lock) in enumerate(found):
            if child(row, "trPr", "del") is not None:
                continue
            cells, found_cells = [], list(_children(row, ("tc",)))
            for column, (cell, cell_wrappers, cell_lock) in enumerate(found_cells):
                areas = _areas(look, position, len(found), column, len(found_cells)) if style else ()
                context, own = self.styles.cell(style, areas), child(cell, "tcPr")
                merged = child(own, "vMerge")
                shape = Cell(
                    columns=max(number(child(own, "gridSpan"), "val", 1), 1),
                    continued=merged is not None and attribute(merged, "val") != "restart",
                    fill=cell_fill(own, context),
                )
                story = self.story(cell, part, context)
                cells.append(Block(Role.CELL, cell, cell_wrappers, [story], shape=shape, lock=cell_lock))
            if child(row, "trPr", "ins") is not None:
                lock = pending_changes()
            rows.append(Block(Role.ROW, row, wrappers, [Story(cells, row, part)], lock=lock))
        return Block(Role.TABLE, table, stories=[Story(rows, table, part)])

    def _read_margins(self) -> None:
        """Reads the headers and footers that are in use. A section without its own has those of the one before."""
        stories: dict[str, Story] = {}
        parts: dict[tuple[str, str], str] = {}
        for position, section in enumerate(sections(self.root)):
            for reference in section.iterchildren("{*}headerReference", "{*}footerReference"):
                kind = local_name(reference).removesuffix("Reference")
                parts[kind, attribute(reference, "type", "default")] = self.package.target(
                    self.main, reference
                )
            switches = {"first": child(section, "titlePg"), "even": child(self.settings, "evenAndOddHeaders")}
            for (kind, pages), part in sorted(parts.items()):
                if part in self.package and (pages not in switches or is_set(switches[pages])):
                    if part not in stories:
                        stories[part] = self.story(self.package.xml(part), part)
                    self.flow.margins[f"{kind} {pages} {position}"] = stories[part]


def read_styles(package: Package) -> Styles:
    styles, numbering, theme = (package.related_xml(package.main_part(), role) for role in STYLE_ROLES)
    return Styles(styles, Lists(numbering), theme)


def _children(
    parent: Element, names: tuple[str, ...], wrappers: tuple[Wrapper, ...] = (), lock: str = ""
) -> Iterator[tuple[Element, tuple[Wrapper, ...], str]]:
    """The children with these names, also within content controls, each with its wrappers and its lock."""
    for element in parent:
        name = local_name(element)
        if name in names:
            yield element, wrappers, lock
        elif name in _WRAPPERS:
            wrapper, inner_lock = control(element)
            yield from _children(element, names, (*wrappers, wrapper), lock or inner_lock)


def _table_look(look: Element | None) -> set[str]:
    """Which areas of its style a table uses. Older files give them as bits."""
    code = attribute(look, "val")
    bits = int(code, 16) if code and not code.strip("0123456789abcdefABCDEF") else 0
    return {
        name
        for name, bit in _AREAS.items()
        if attribute(look, name, "1" if bits & bit else "") in ("1", "true")
    }


def _areas(look: set[str], row: int, rows: int, column: int, columns: int) -> tuple[str, ...]:
    """The areas of a table's style that a cell lies in, the weakest first."""
    top, left = "firstRow" in look, "firstColumn" in look
    areas = {
        f"band{(column - left) % 2 + 1}Vert": "noVBand" not in look and column >= left,
        f"band{(row - top) % 2 + 1}Horz": "noHBand" not in look and row >= top,
        "firstCol": left and column == 0,
        "lastCol": "lastColumn" in look and column == columns - 1,
        "firstRow": top and row == 0,
        "lastRow": "lastRow" in look and row == rows - 1,
    }
    return tuple(area for area, applies in areas.items() if applies)
