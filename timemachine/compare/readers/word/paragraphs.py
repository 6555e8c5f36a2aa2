"""A Word paragraph as atoms: its characters, and the fields, notes and drawings among them."""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

from msgspec.structs import replace

from timemachine.compare.flow.model import Atom, Block, Properties, Role, Wrapper
from timemachine.compare.links import plain_address
from timemachine.compare.looks import Align
from timemachine.compare.readers.equations import linear_form
from timemachine.compare.readers.fields import PAGE_NUMBER, is_page_number, link_address
from timemachine.compare.readers.package import Element, attribute, child, descendants, local_name, number
from timemachine.compare.readers.word.drawings import read_drawing, stack
from timemachine.compare.readers.word.styles import is_on
from timemachine.system.language import _

if TYPE_CHECKING:
    from timemachine.compare.readers.word.docx import WordFile

_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-", "softHyphen": "\xad"}
_NOTES = {"footnote": Role.FOOTNOTE, "endnote": Role.ENDNOTE, "comment": Role.COMMENT}
_DRAWINGS = {"drawing", "pict", "object", "AlternateContent"}
_WRAPPERS = {"hyperlink", "fldSimple", "sdt", "sdtContent", "smartTag", "customXml", "dir", "bdo"}
_WRAPPERS |= {"ins", "moveTo", "AlternateContent", "Choice"}
# Settings, which stay with their element, and what Word works out again by itself.
_IGNORED = {"pPr", "rPr", "sdtPr", "sdtEndPr", "smartTagPr", "customXmlPr", "fldData", "Fallback"}
_IGNORED |= {"proofErr", "lastRenderedPageBreak"}
_WHOLE_CONTROLS = {"dropDownList", "comboBox", "date", "checkbox", "citation", "showingPlcHdr"}
TRACKED = ("ins", "del", "moveFrom", "moveTo", "rPrChange", "pPrChange")
XML_SPACE = "{http://www.w3.org/XML/1998/namespace}space"
_SYMBOLS = {
    "F0FC": "✓", "F0FB": "✗", "F0FE": "☑", "F0FD": "☒", "F0A8": "☐", "F06F": "☐", "F0E0": "→", "F0B7": "•",
}  # fmt: skip


def pending_changes() -> str:
    return _("This passage has tracked changes that are still to be accepted or rejected.")


def is_set(switch: Element | None) -> bool:
    return switch is not None and attribute(switch, "val", "1") in ("1", "true", "on")


def control(element: Element) -> tuple[Wrapper, str]:
    """A content control or the like as a wrapper, and why its contents cannot be changed, if they cannot."""
    name, settings, lock = local_name(element), child(element, "sdtPr"), ""
    if child(settings, "dataBinding") is not None:
        lock = _("This text is filled in from the document’s data, so change it in Word.")
    elif name in TRACKED:
        lock = pending_changes()
    elif name == "AlternateContent":
        lock = _("This passage is stored in a way that cannot be changed safely.")
    atomic = settings is not None and any(local_name(each) in _WHOLE_CONTROLS for each in settings)
    return Wrapper(f"{name} {attribute(child(settings, 'tag'), 'val')}", element, atomic), lock


@dataclass
class _Field:
    """A field that has begun, and where its pieces lie among the atoms of the paragraph in which it began."""

    atoms: list[Atom]
    start: int
    group: str
    result: int | None = None
    instruction: str = ""


class ParagraphReader:
    """Reads the paragraphs of one part of a Word file, in order, since a field may span several."""

    def __init__(self, file: "WordFile", part: str) -> None:
        self._file, self._part = file, part
        self._fields: list[_Field] = []
        self._field_count = 0

    def read(self, element: Element, context: Properties | None) -> Block:
        styles, own = self._file.styles, child(element, "pPr")
        properties, layout = styles.paragraph(own, context)
        block = Block(Role.PARAGRAPH, element, properties=properties, layout=layout)
        self._inline(element, block, ())
        if not self._fields and next(descendants(element, "anchor"), None) is not None:
            stack(block.atoms)
        if own is not None:
            if (section := child(own, "sectPr")) is not None:
                block.ends_page = attribute(child(section, "type"), "val") != "continuous"
                block.key = "section"
                block.pinned = _("This change adds or removes a section break, which cannot be done safely.")
            block.runs_on = any(child(own, "rPr", name) is not None for name in ("del", "moveFrom"))
        if next(descendants(element, *TRACKED), None) is not None:
            block.lock = pending_changes()
        if layout.level and (block.atoms or not block.runs_on):
            block.prefix = styles.lists.next_marker(properties["p numPr/numId val"], layout.level - 1)
        return block

    def _inline(self, parent: Element, block: Block, wrappers: tuple[Wrapper, ...]) -> None:
        for element in parent:
            name = local_name(element)
            if name == "r":
                self._run(element, block, wrappers)
            elif name in _WRAPPERS:
                self._wrapped(name, element, block, wrappers)
            elif name in ("oMath", "oMathPara"):
                text, look = linear_form(element), replace(block.layout.look, equation=True)
                block.atoms.append(Atom(Role.OBJECT, element, wrappers, key="equation", text=text, look=look))
                side = attribute(child(element, "oMathParaPr", "jc"), "val", "center")
                if name == "oMathPara" and side.startswith("center"):
                    block.layout = replace(block.layout, align=Align.CENTRE)
            elif name.startswith("commentRange"):
                group = "comment " + attribute(element, "id")
                block.atoms.append(Atom(Role.COMMENT_EDGE, element, wrappers, key=name, group=group))
            elif name and name not in _IGNORED:
                kind = re.sub("(Start|End)$", "", name)
                group = f"{kind} {attribute(element, 'id')}" if kind != name else ""
                opens = name.endswith("Start")
                block.atoms.append(Atom(Role.MARKER, element, wrappers, key=name, group=group, opens=opens))

    def _wrapped(self, name: str, element: Element, block: Block, wrappers: tuple[Wrapper, ...]) -> None:
        wrapper, lock = control(element)
        block.lock = block.lock or lock
        start, instruction = len(block.atoms), attribute(element, "instr")
        self._inline(element, block, (*wrappers, wrapper))
        link = link_address(instruction)
        if name == "hyperlink":
            anchor = attribute(element, "anchor")
            link = self._file.package.target(self._part, element) + (anchor and "#" + anchor)
        if is_page_number(instruction):
            look = block.atoms[start].look if block.atoms[start:] else block.layout.look
            block.atoms[start:] = [Atom(Role.OBJECT, element, wrappers, text=PAGE_NUMBER, look=look)]
        elif len(block.atoms) == start:
            block.atoms.append(Atom(Role.MARKER, element, wrappers, key=name))
        elif link:
            _link(block.atoms[start:], wrapper, link)
        elif name == "fldSimple":
            wrapper.atomic = True

    def _run(self, run: Element, block: Block, wrappers: tuple[Wrapper, ...]) -> None:
        assert block.properties is not None
        own = run[0] if len(run) and local_name(run[0]) == "rPr" else None
        properties, look = self._file.styles.run(own, block.properties)
        hidden = is_on(properties, "r vanish")
        for element in run:
            name = local_name(element)
            if name in _IGNORED or not name:
                continue
            atom = Atom(Role.TEXT, element, wrappers, properties=properties, look=look, run=run)
            block.atoms.append(atom)
            if name == "fldChar":
                self._field_edge(atom, block)
            elif name == "instrText" or (self._fields and self._fields[-1].result is None):
                atom.role = Role.MARKER
                if self._fields:
                    atom.group = self._fields[-1].group
                    self._fields[-1].instruction += (element.text or "") if name == "instrText" else ""
            elif hidden and (name == "t" or name in _CHARACTERS):
                atom.role, atom.key = Role.MARKER, "hidden " + (element.text or "")
            elif name == "t":
                text = (element.text or "").replace("\n", " ")
                atom.element, atom.text = (
                    None,
                    text if element.get(XML_SPACE) == "preserve" else text.strip(" "),
                )
            elif name in _CHARACTERS:
                atom.text, atom.new_page = _CHARACTERS[name], attribute(element, "type") == "page"
            else:
                self._special(name, element, atom)

    def _special(self, name: str, element: Element, atom: Atom) -> None:
        kind = name.removesuffix("Reference")
        if name == "sym":
            code = attribute(element, "char").upper()
            known = re.fullmatch("[0-9A-CE-F][0-9A-F]{3}", code)
            atom.text = _SYMBOLS.get(code) or (chr(int(code, 16)) if known else "")
            atom.role = Role.OBJECT
        elif kind in _NOTES and (story := self._file.note(kind, attribute(element, "id"))):
            atom.role, atom.stories, atom.key = _NOTES[kind], [story], kind
            atom.group = f"{kind} {attribute(element, 'id')}"
            atom.label = attribute(story.element, "author")
        elif name in _DRAWINGS:
            read_drawing(self._file, self._part, atom)
        elif name == "ruby":
            atom.role = Role.OBJECT
            atom.text = "".join(text.text or "" for text in descendants(child(element, "rubyBase"), "t"))
        else:
            atom.role, atom.key = Role.MARKER, name
            atom.opens = name.endswith("Ref")  # the number at the start of a note

    def _field_edge(self, atom: Atom, block: Block) -> None:
        edge, atoms = attribute(atom.element, "fldCharType"), block.atoms
        atom.role, atom.key, atom.opens = Role.MARKER, "field " + edge, edge != "end"
        if edge == "begin":
            self._field_count += 1
            self._fields.append(_Field(atoms, len(atoms) - 1, f"field {self._part} {self._field_count}"))
        if not self._fields:
            return
        current = self._fields[-1]
        atom.group = current.group
        if edge == "separate":
            current.result = len(atoms)
            for piece in current.atoms[current.start :]:
                piece.opens = True
        elif edge == "end":
            self._fields.pop()
            if current.atoms is atoms and atoms[current.start].wrappers == atom.wrappers:
                _fold(current, in_instruction=bool(self._fields) and self._fields[-1].result is None)


def _fold(done: _Field, in_instruction: bool) -> None:
    """Turns a field that lies within one paragraph into a wrapper around its result."""
    if in_instruction:
        return
    atoms, begin = done.atoms, done.atoms[done.start]
    middle = len(atoms) - 1 if done.result is None else done.result
    wrapper = Wrapper("field", None, True, atoms[done.start : middle], atoms[-1:])
    result, depth = atoms[middle:-1], len(begin.wrappers)
    stand_in = (
        PAGE_NUMBER if is_page_number(done.instruction) else _form_value(child(begin.element, "ffData"))
    )
    if any(atom.wrappers[:depth] != begin.wrappers for atom in result):
        return
    if stand_in or not result:
        wrapper.opening += result
        look = result[0].look if result else begin.look
        role = Role.OBJECT if stand_in else Role.MARKER
        result = [
            Atom(
                role, None, begin.wrappers, key="" if stand_in else done.instruction, text=stand_in, look=look
            )
        ]
    for atom in result:
        atom.wrappers = (*begin.wrappers, wrapper, *atom.wrappers[depth:])
    if link := link_address(done.instruction):
        _link(result, wrapper, link)
    atoms[done.start :] = result


def _link(atoms: list[Atom], wrapper: Wrapper, address: str) -> None:
    address = plain_address(address)
    wrapper.key, wrapper.atomic = "link " + address, False
    for atom in atoms:
        atom.look = replace(atom.look, link=address)


def _form_value(form: Element | None) -> str:
    if (box := child(form, "checkBox")) is not None:
        state = child(box, "checked") if child(box, "checked") is not None else child(box, "default")
        return "☒" if is_set(state) else "☐"
    entries = dict(enumerate(descendants(form, "listEntry")))
    return attribute(entries.get(number(child(form, "ddList", "result"), "val")), "val")
