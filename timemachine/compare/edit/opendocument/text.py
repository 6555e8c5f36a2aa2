"""Editing an OpenDocument text."""

import io
import re
from collections import Counter
from collections.abc import Sequence
from functools import cache, partial
from itertools import groupby

from lxml import etree

from timemachine.compare.edit.flow.check import check_flow
from timemachine.compare.edit.flow.outcome import outcome
from timemachine.compare.edit.flow.placing import Placer, detach
from timemachine.compare.edit.flow.state import State
from timemachine.compare.edit.flow.stories import merge_flows
from timemachine.compare.edit.job import Job, Refused
from timemachine.compare.edit.opendocument.importer import Importer
from timemachine.compare.edit.package import PackageEditor
from timemachine.compare.edit.values import Merged
from timemachine.compare.flow.model import Atom, Block, Role, Story, Wrapper
from timemachine.compare.readers.opendocument.text import CONTENT, SHARED, TextFile
from timemachine.compare.readers.package import Element, Package, attribute, local_name
from timemachine.system.language import _

_TEXT = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}"
_CELL_STYLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}style-name"
_SPECIAL = {" ": "s", "\t": "tab", "\n": "line-break"}
_RANGES = ("bookmark", "reference-mark")


def merge_odt(job: Job) -> Merged:
    with Package(job.base) as old, PackageEditor(job.today) as editor, Package(job.other) as new:
        base, today, other = (TextFile(each).flow for each in (old, editor, new))
        state = State(base, today, other, job.selection, in_lines=False)
        merged = merge_flows(state)
        trees = [editor.xml(part) for part in (CONTENT, SHARED) if part in editor]
        loose = {each for tree in trees for each in _loose_ends(tree)}
        writer = _Writer(state, editor, new, trees)
        for story in dict.fromkeys((merged.body, *merged.margins.values())):
            writer.story(story)
        if not editor.changed:
            return outcome(state, None, today.document)
        for element in {each for tree in trees for each in _loose_ends(tree)} - loose:
            detach(element)
        data = editor.save()
    with Package(io.BytesIO(data)) as package:
        written = TextFile(package).flow
    check_flow(merged, written)
    return outcome(state, data, written.document)


class _Writer:
    def __init__(self, state: State, editor: PackageEditor, other: Package, trees: list[Element]) -> None:
        self._state, self._editor = state, editor
        self._importer = cache(partial(Importer, editor, other))
        self._own = {each for tree in trees for each in tree.iter()}
        self._last = ""  # the last character written to the paragraph in hand

    def story(self, story: Story) -> None:
        if not story.replaces:
            return
        holder, same = story.element, set(story.replaces.blocks)
        if holder is None:
            raise Refused(_("Today’s document has no place for this header or footer."))
        self._editor.edit(story.part)
        elements = [self._block(block, story.part, is_same=block in same) for block in story.blocks]

        def enclose(wrapper: Wrapper, _block: Block) -> Element:
            assert wrapper.element is not None
            return self._empty(wrapper.element, story.part)

        Placer(holder, self._state.counterpart, enclose, partial(self._empty, part=story.part)).arrange(
            story, elements, None
        )
        if not elements and local_name(holder) != "table":
            etree.SubElement(holder, _TEXT + "p")

    def _block(self, block: Block, part: str, *, is_same: bool) -> Element:
        element = block.element
        assert element is not None
        model = next(iter(block.wanted.values())) if block.wanted else None
        if is_same or (block.origin and block.role is not Role.PARAGRAPH):
            return element if is_same else self._importer(part).copy(element)
        if block.role is not Role.PARAGRAPH:
            if model and model.element is not None:
                element.set(_CELL_STYLE, self._importer(part).style(attribute(model.element, "style-name")))
            for story in block.stories:
                self.story(story)
            return element
        if block.origin:
            element = self._empty(element, part)
        elif isinstance(model, Block) and model.element is not None:
            if block.layout is not model.layout or (block.wanted and "level" in block.wanted):
                raise _unformattable()
            copy = self._empty(model.element, part)
            element.tag = copy.tag
            element.attrib.clear()
            element.attrib.update(dict(copy.items()))
        element.text, element[:], self._last = None, [], " "
        self._fill(element, block.atoms, 0, part)
        return element

    def _fill(self, parent: Element, atoms: Sequence[Atom], depth: int, part: str) -> None:
        def wrapper_of(atom: Atom) -> Wrapper | None:
            model = next(iter(atom.wanted.values())) if atom.wanted else atom
            if isinstance(model, Atom) and model.look != atom.look:
                raise _unformattable()
            wrapper = model.wrappers[depth] if depth < len(model.wrappers) else None
            # One span cannot stand for another, since its style is all that it is.
            return self._state.counterpart(wrapper) if wrapper and wrapper.key != "span" else wrapper

        for wrapper, group in groupby(atoms, wrapper_of):
            if wrapper and wrapper.element is not None:
                parent.append(self._empty(wrapper.element, part))
                self._fill(parent[-1], list(group), depth + 1, part)
                continue
            for atom in group:
                if atom.element is None:
                    self._add_text(parent, atom.text)
                    continue
                for story in () if atom.origin else atom.stories:
                    self.story(story)
                parent.append(self._importer(part).copy(atom.element) if atom.origin else atom.element)
                parent[-1].tail = None
                self._last = self._last if atom.role is Role.MARKER else "."

    def _add_text(self, parent: Element, text: str) -> None:
        """Plain spaces that follow each other count as one, so the rest are elements."""
        for piece in filter(None, re.split("([ \t\n])", text)):
            if piece in _SPECIAL and (piece != " " or self._last in _SPECIAL):
                etree.SubElement(parent, _TEXT + _SPECIAL[piece])
            elif len(parent):
                parent[-1].tail = (parent[-1].tail or "") + piece
            else:
                parent.text = (parent.text or "") + piece
            self._last = piece

    def _empty(self, element: Element, part: str) -> Element:
        """A copy of an element of either file, without what it holds."""
        if element not in self._own:
            copy = self._importer(part).copy(element, is_empty=True)
            self._own.add(copy)
            return copy
        settings = {
            str(key): str(value) for key, value in element.items() if not str(key).endswith("/namespace}id")
        }
        copy = etree.Element(element.tag, settings)
        if local_name(copy) == "list":
            copy.set(_TEXT + "continue-numbering", "true")
        return copy


def _unformattable() -> Refused:
    return Refused(_("This change of formatting cannot be made by itself."))


def _loose_ends(tree: Element) -> list[Element]:
    """The ends of bookmarks and comments that lack their other end, or have the name of an earlier one."""
    seen: Counter[tuple[str, str]] = Counter()
    ends = [
        each
        for each in tree.iter()
        if local_name(each).startswith((*_RANGES, "annotation")) and attribute(each, "name")
    ]
    repeated = []
    for each in ends:
        seen[key := (local_name(each), attribute(each, "name"))] += 1
        repeated += [each] * (seen[key] > 1 and local_name(each) != "annotation")
    partners = {"annotation-end": "annotation"}
    for kind in _RANGES:
        partners |= {kind + "-start": kind + "-end", kind + "-end": kind + "-start"}
    return repeated + [
        each
        for each in ends
        if local_name(each) in partners and not seen[partners[local_name(each)], attribute(each, "name")]
    ]
