"""Word documents, read as if every tracked change were accepted."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from timemachine.compare.content import Document, Outline
from timemachine.compare.readers.drawing import add_graphic
from timemachine.compare.readers.fields import PAGE_NUMBER, is_page_number, link_address
from timemachine.compare.readers.package import Element, Package, attribute, child, descendants, local_name
from timemachine.compare.readers.word_styles import WordStyles
from timemachine.system.language import _

_UNSEEN = {"del", "moveFrom", "pPr", "rPr", "sdtPr", "sdtEndPr", "rt", "tblPr", "tcPr", "trPr", "sectPr"}
_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_GRAPHICS = {"blip", "imagedata", "relIds", "chart"}
_SYMBOLS = {
    "F0FC": "✓",
    "F0FB": "✗",
    "F0FE": "☑",
    "F0FD": "☒",
    "F0A8": "☐",
    "F06F": "☐",
    "F0E0": "→",
    "F0B7": "•",
}


@dataclass
class _Field:
    instruction: str = ""
    showing_result: bool = False


@dataclass
class _Line:
    """A paragraph being read, and the text boxes and pictures that will follow it."""

    pieces: list[str] = field(default_factory=list)
    floating: Document = field(default_factory=Document)


def read_docx(path: Path) -> Document:
    with Package(path) as package:
        main = package.main_part()
        root = package.xml(main)
        styles = WordStyles(package.related_xml(main, "styles"), package.related_xml(main, "numbering"))
        outline = Outline()
        body = _PartReader(package, main, styles, outline.links)
        outline.body = body.read(root)
        for reference in descendants(root, "headerReference", "footerReference"):
            if (part := package.target(main, reference)) in package:
                parts = outline.headers if local_name(reference) == "headerReference" else outline.footers
                parts.append(_PartReader(package, part, styles, outline.links).read(package.xml(part)))
        for role, section in (("footnote", outline.footnotes), ("endnote", outline.endnotes)):
            for part in package.related(main, role + "s"):
                reader = _PartReader(package, part, styles, outline.links)
                notes = {attribute(note, "id"): note for note in descendants(package.xml(part), role)}
                cited = [notes[key] for key in body.cited[role + "Reference"] if key in notes]
                for position, note in enumerate(cited, 1):
                    section.add_note(reader.read(note), f"{position}.")
        for part in package.related(main, "comments"):
            reader = _PartReader(package, part, styles, outline.links)
            for comment in descendants(package.xml(part), "comment"):
                author = attribute(comment, "author")
                outline.comments.add_note(reader.read(comment), author and author + ":")
        document = outline.document()
        if next(descendants(root, "altChunk"), None) is not None:
            document.notes.append(_("Part of this document is embedded in another format and is not shown."))
        return document


class _PartReader:
    def __init__(self, package: Package, part: str, styles: WordStyles, links: list[str]) -> None:
        self._package, self._part, self._styles, self._links = package, part, styles, links
        self._fields: list[_Field] = []
        self.cited: dict[str, list[str]] = {"footnoteReference": [], "endnoteReference": []}

    def read(self, container: Element) -> Document:
        document = Document()
        self._blocks(container, document)
        return document

    def _blocks(self, container: Element, document: Document) -> None:
        for element in container:
            name = local_name(element)
            if name == "p":
                self._paragraph(element, document)
            elif name == "tr":
                if child(element, "trPr", "del") is None:
                    document.add_cells([self.read(cell) for cell in _cells(element)])
            elif name == "AlternateContent":
                self._blocks(element[0], document)
            elif name not in _UNSEEN:
                self._blocks(element, document)

    def _paragraph(self, paragraph: Element, document: Document) -> None:
        line = _Line()
        self._inline(paragraph, line)
        properties, text = child(paragraph, "pPr"), "".join(line.pieces)
        if text or child(properties, "rPr", "del") is None:
            document.add(text, *self._styles.classify(properties))
        if line.floating.paragraphs:
            document.extend(line.floating)

    def _inline(self, parent: Element, line: _Line) -> None:
        for element in parent:
            name = local_name(element)
            if name == "t" or name in _CHARACTERS:
                if all(f.showing_result and not is_page_number(f.instruction) for f in self._fields):
                    line.pieces.append(_CHARACTERS.get(name) or element.text or "")
            elif name == "rPr":
                if _is_on(child(element, "vanish")) and child(parent, "t") is not None:  # hidden text
                    return
            elif name not in _UNSEEN:
                self._special(name, element, line)

    def _special(self, name: str, element: Element, line: _Line) -> None:
        if name == "fldChar":
            self._field_edge(element, line)
        elif name == "instrText" and self._fields:
            self._fields[-1].instruction += element.text or ""
        elif name == "fldSimple" and is_page_number(attribute(element, "instr")):
            line.pieces.append(PAGE_NUMBER)
        elif name == "sym":
            code = attribute(element, "char").upper()
            line.pieces.append(
                _SYMBOLS.get(code) or (chr(int(code, 16)) if re.fullmatch("[0-9A-F]{4}", code) else "")
            )
        elif name == "textpath":  # WordArt and watermarks
            line.floating.add(attribute(element, "string"))
        elif name in self.cited:
            self.cited[name].append(attribute(element, "id"))
        elif name == "txbxContent":
            self._blocks(element, line.floating)
        elif name in _GRAPHICS:
            add_graphic(line.floating, self._package, self._part, element)
        elif name == "AlternateContent":  # the later choices repeat the first for older programs
            self._inline(element[0], line)
        else:
            if name == "hyperlink":
                self._links.append(self._package.target(self._part, element))
            elif name == "fldSimple":
                self._links.append(link_address(attribute(element, "instr")))
            elif name == "den":  # the lower half of a fraction
                line.pieces.append("/")
            self._inline(element, line)

    def _field_edge(self, element: Element, line: _Line) -> None:
        edge = attribute(element, "fldCharType")
        if edge == "begin":
            self._fields.append(_Field())
            line.pieces.append(_form_value(child(element, "ffData")))
        elif edge == "separate" and self._fields:
            self._fields[-1].showing_result = True
        elif self._fields:
            instruction = self._fields.pop().instruction
            self._links.append(link_address(instruction))
            if is_page_number(instruction):
                line.pieces.append(PAGE_NUMBER)


def _cells(row: Element) -> list[Element]:
    """A table row's cells, including those inside content controls."""
    return [cell for item in row for cell in ([item] if local_name(item) == "tc" else _cells(item))]


def _is_on(switch: Element | None) -> bool:
    return switch is not None and attribute(switch, "val", "1") in ("1", "true", "on")


def _form_value(form: Element | None) -> str:
    if (box := child(form, "checkBox")) is not None:
        state = child(box, "checked") if child(box, "checked") is not None else child(box, "default")
        return "☒" if _is_on(state) else "☐"
    entries = dict(enumerate(descendants(form, "listEntry")))
    return attribute(entries.get(int(attribute(child(form, "ddList", "result"), "val", "0"))), "val")
