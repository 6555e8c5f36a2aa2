"""Writing the stories of a merged tree into the XML of today's Word file."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from itertools import cycle, groupby

from timemachine.compare.edit.flow.placing import Placer, detach
from timemachine.compare.edit.flow.state import State
from timemachine.compare.edit.job import Refused
from timemachine.compare.edit.package import PackageEditor, copied
from timemachine.compare.edit.word.elements import drop, insert, make, properties, put, qualified
from timemachine.compare.edit.word.formatting import set_layout, set_list, set_look, set_shading
from timemachine.compare.edit.word.importer import Importer
from timemachine.compare.flow.model import Atom, Block, Flow, Properties, Role, Story, Wrapper, walk
from timemachine.compare.looks import Layout, Look
from timemachine.compare.readers.package import Element, attribute, child, descendants, local_name
from timemachine.compare.readers.word.details import sections
from timemachine.compare.readers.word.docx import STYLE_ROLES, WordFile, read_styles
from timemachine.compare.readers.word.paragraphs import XML_SPACE
from timemachine.compare.text.format_names import layout_changes, look_changes
from timemachine.system.language import _

_PLAIN = Layout()
_SETTINGS = ("sdtPr", "sdtEndPr", "smartTagPr", "customXmlPr", "fldData")
_LIST_FIELDS = {"level", "numbered", "marker"}
_RELATIONS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


class Writer:
    """Changes today's XML in place. Only the paragraphs that differ are built anew."""

    def __init__(
        self, state: State, editor: PackageEditor, base: WordFile, today: WordFile, other: WordFile
    ) -> None:
        self._state, self._editor, self._today, self._other = state, editor, today, other
        self._importer = Importer(editor, today, other, state.same_paragraphs)
        self._sources = {  # the part that holds each element of the other file
            story.element.getroottree().getroot(): story.part
            for top in (other.flow.body, *other.flow.margins.values())
            for story in (top, *(story for node in walk(top.blocks) for story in node.stories))
            if story.element is not None
        }
        self._boxes: list[Atom] = []  # the drawings whose text changed
        self._enclosed: set[Wrapper] = set()
        # Formatting is set last, when the styles that it rests on have all arrived.
        self._formatted: list[tuple[Block, Element, Properties | None, list[tuple[Atom, Element]]]] = []
        # New words follow a style that was changed since, like the words around them.
        sources = (base, today) if state.picked.is_everything else (base, today, other)
        distinct = {_style_parts(each): each for each in sources}.values()
        self._steady_styles = {each.style for each in set.intersection(*map(_style_layouts, distinct))}

    def write(self, merged: Flow) -> None:
        self._story(merged.body)
        for story, place in {story: place for place, story in reversed(merged.margins.items())}.items():
            if story.element is None:
                self._new_margin(story, place)
            self._story(story)
        if self._formatted:
            self._today.styles = read_styles(self._editor)
        for entry in self._formatted:
            self._format(*entry)
        self._finish()

    def _finish(self) -> None:
        """Repeats the text of edited text boxes in the copy that a file keeps for older programs."""
        for atom in self._boxes:
            copies = [
                box
                for each in descendants(atom.element, "Fallback")
                for box in descendants(each, "txbxContent")
            ]
            for box, story in zip(copies, atom.stories, strict=False):
                box[:] = [deepcopy(each) for each in (() if story.element is None else story.element)]
                self._importer.renumber(box)

    def _story(self, story: Story) -> None:
        if not story.replaces:
            return
        holder = story.element
        assert holder is not None
        self._editor.edit(story.part)
        kind, same = local_name(holder), set(story.replaces.blocks)
        number = next(descendants(holder, kind + "Ref"), None) if kind in ("footnote", "endnote") else None
        elements = [self._block(block, story, is_same=block in same) for block in story.blocks]
        placer = Placer(holder, self._state.counterpart, lambda each, _block: self._enclose(each, story.part))
        placer.arrange(story, elements, child(holder, "sectPr"))
        if kind not in ("tbl", "tr") and (
            not elements or (kind != "body" and local_name(elements[-1]) != "p")
        ):
            holder.insert(len(holder) - (child(holder, "sectPr") is not None), make(holder, "p"))
        if number is not None:
            _lead_with_number(holder, number)

    def _block(self, block: Block, story: Story, *, is_same: bool = False) -> Element:
        element = block.element
        assert element is not None
        if is_same:
            return element
        if block.role is Role.PARAGRAPH:
            return self._paragraph(block, story)
        if block.origin:
            copy = self._copy(element, story.part)
            if block.role is Role.ROW and story.replaces and story.replaces.blocks:
                self._format_row(block, copy, story.replaces.blocks[-1])
            return copy
        if block.wanted:
            set_shading(properties(element, "tcPr"), block.shape.fill)
        for inner in block.stories:
            self._story(inner)
        return element

    def _format_row(self, row: Block, copy: Element, neighbour: Block) -> None:
        """A row keeps its spacing, which LibreOffice takes out of the table's style when it saves."""
        copies = dict(zip(descendants(row.element, "p"), descendants(copy, "p"), strict=True))
        for cell, beside in zip(row.stories[0].blocks, cycle(neighbour.stories[0].blocks)):
            for block in cell.stories[0].blocks:
                if block.element in copies:
                    self._formatted.append((block, copies[block.element], beside.stories[0].context, []))

    def _paragraph(self, block: Block, story: Story) -> Element:
        element = block.element
        assert element is not None
        if block.origin:
            own, element = child(element, "pPr"), make(element, "p")
            element.extend([] if own is None else [self._copy(own, story.part)])
        runs: list[tuple[Atom, Element]] = []
        contents = self._contents(block.atoms, 0, story, runs)
        element[:] = [*element.iterchildren("{*}pPr"), *contents]
        if block.wanted:
            self._start_layout(block, element, story.part)
        self._formatted.append((block, element, story.context, runs))
        return element

    def _contents(
        self, atoms: Sequence[Atom], depth: int, story: Story, runs: list[tuple[Atom, Element]]
    ) -> list[Element]:
        """The elements for some atoms, within the wrappers that they have from this depth on."""

        def wrapper_of(atom: Atom) -> Wrapper | None:
            return self._state.counterpart(atom.wrappers[depth]) if depth < len(atom.wrappers) else None

        found: list[Element] = []
        for wrapper, group in groupby(atoms, wrapper_of):
            if wrapper is None:
                found += self._runs(list(group), story, runs)
                continue
            within = list(group)
            inner = self._contents(within, depth + 1, story, runs)
            if wrapper.element is None:
                opening, closing = (
                    self._runs([self._field_piece(atom, within) for atom in each], story, [])
                    for each in (wrapper.opening, wrapper.closing)
                )
                found += opening + inner + closing
            else:
                found.append(self._enclose(wrapper, story.part))
                found[-1].extend(inner)
        return found

    def _field_piece(self, atom: Atom, result: list[Atom]) -> Atom:
        """A field may be written twice, if words come to stand in the middle of it."""
        marks = {each.tracked for each in result}
        atom = replace(atom, tracked=marks.pop() if len(marks) == 1 else None)
        is_foreign = atom.run is not None and self._source(atom.run) is not None
        if is_foreign or atom.element is None:
            return replace(atom, origin=self._state.other if is_foreign else None)
        return replace(atom, element=deepcopy(atom.element))

    def _runs(self, atoms: Sequence[Atom], story: Story, runs: list[tuple[Atom, Element]]) -> list[Element]:
        assert story.element is not None
        found: list[Element] = []
        last: Atom | None = None
        for atom in atoms:
            inner = self._inner(atom, story.part)
            if atom.run is None and atom.role is not Role.TEXT:
                found += [] if inner is None else [inner]
                last = None
                continue
            if not last or (last.run, last.look, last.wanted) != (atom.run, atom.look, atom.wanted):
                found.append(make(story.element, "r"))
                model = _model(atom)
                if (own := child(model.run, "rPr")) is not None:
                    is_foreign = model is not atom or atom.origin
                    found[-1].append(self._copy(own, story.part) if is_foreign else deepcopy(own))
                runs.append((atom, found[-1]))
            last, run = atom, found[-1]
            if inner is not None:
                run.append(inner)
            elif atom.text:
                if not len(run) or local_name(run[-1]) != "t":
                    run.append(make(run, "t"))
                    run[-1].set(XML_SPACE, "preserve")
                run[-1].text = (run[-1].text or "") + atom.text
        return found

    def _inner(self, atom: Atom, part: str) -> Element | None:
        if atom.element is None or atom.origin:
            return None if atom.element is None else self._copy(atom.element, part)
        for story in atom.stories:
            self._story(story)
        if atom.role is Role.OBJECT and any(story.replaces for story in atom.stories):
            self._boxes.append(atom)
        atom.element.tail = None
        return atom.element

    def _enclose(self, wrapper: Wrapper, part: str) -> Element:
        """An empty copy of a link or a form control."""
        assert wrapper.element is not None
        source, copy = self._source(wrapper.element), copied(wrapper.element)
        copy[:] = [each for each in copy if local_name(each) in _SETTINGS]
        if wrapper in self._enclosed and (settings := child(copy, "sdtPr")) is not None:
            drop(settings, "id")
        self._enclosed.add(wrapper)
        return copy if source is None else self._importer.adopt(copy, source, part)

    def _source(self, element: Element) -> str | None:
        return self._sources.get(element.getroottree().getroot())

    def _copy(self, element: Element, part: str) -> Element:
        return self._importer.copy(element, self._source(element) or self._other.main, part)

    def _start_layout(self, block: Block, element: Element, part: str) -> None:
        """Takes the other paragraph's properties if all of its layout is wanted, or else just its style and list."""
        assert block.wanted
        model, own = next(iter(block.wanted.values())), properties(element, "pPr")
        assert isinstance(model, Block) and model.properties is not None
        theirs = child(model.element, "pPr")
        if block.layout is model.layout:
            copy = make(own, "pPr") if theirs is None else self._copy(theirs, part)
            drop(copy, "sectPr")
            for section in list(own.iterchildren("{*}sectPr")):
                insert(copy, section)
            own[:] = list(copy)
        elif "style" in block.wanted:
            drop(own, "pStyle")
            if style := attribute(child(theirs, "pStyle"), "val"):
                put(own, "pStyle", val=self._importer.style(style))
        is_restyled = block.layout is model.layout or "style" in block.wanted
        if block.wanted.keys() & _LIST_FIELDS and not (is_restyled and child(theirs, "numPr") is None):
            list_id = self._importer.list_id(model.properties.get("p numPr/numId val", "0"))
            set_list(own, list_id, block.layout.level)

    def _format(
        self, block: Block, element: Element, context: Properties | None, runs: list[tuple[Atom, Element]]
    ) -> None:
        """Adds direct formatting where today's styles do not give what is wanted."""
        styles = self._today.styles
        resolved, layout = styles.paragraph(child(element, "pPr"), context)
        is_exact = layout.style in self._steady_styles
        model = next(iter(block.wanted.values())) if block.wanted else block
        is_whole = (
            isinstance(model, Block)
            and block.layout is model.layout
            and (block.wanted or (block.origin and is_exact))
        )
        for field in layout_changes(layout, block.layout):
            is_centred = field == "align" and next(descendants(element, "oMathPara"), None) is not None
            if (is_whole or field in (block.wanted or ())) and not is_centred:
                set_layout(properties(element, "pPr"), field, block.layout, child(model.element, "pPr"))
        for atom, run in runs:
            is_known = atom.properties is not None and atom.text != ""
            is_all = is_known and (_model(atom) is not atom or (atom.origin is not None and is_exact))
            for field in Look.__struct_fields__ if is_all else atom.wanted or ():
                look = styles.run(child(run, "rPr"), resolved)[1]
                if field in look_changes(look, atom.look, _PLAIN, _PLAIN) and field != "link":
                    set_look(properties(run, "rPr"), field, atom.look, look)

    def _new_margin(self, story: Story, place: str) -> None:
        """Gives today's file a header or footer that it lacks."""
        kind, pages, position = place.split()
        found, model = list(sections(self._today.root)), self._other.flow.margins[place]
        if pages == "even" or int(position) >= len(found):
            raise Refused(_("Today’s document has no place for this header or footer."))
        root, section = self._other.package.xml(model.part), found[int(position)]
        root[:] = []
        story.part, id = self._importer.new_part(model.part, root)
        story.element = self._editor.edit(story.part)
        self._editor.edit(self._today.main)
        for old in list(section.iterchildren(qualified(section, kind + "Reference"))):
            if attribute(old, "type", "default") == pages:
                section.remove(old)
        reference = insert(section, make(section, kind + "Reference", type=pages))
        reference.set(f"{{{self._today.root.nsmap.get('r', _RELATIONS)}}}id", id)
        if pages == "first":
            put(section, "titlePg")


def _model(atom: Atom) -> Atom:
    """The atom whose run properties this one starts from: the other version's, if it is to look just like that."""
    wanted = next(iter(atom.wanted.values())) if atom.wanted else None
    return wanted if isinstance(wanted, Atom) and wanted.look == atom.look else atom


def _style_parts(file: WordFile) -> tuple[tuple[bytes, ...], ...]:
    package = file.package
    return tuple(tuple(map(package.read, package.related(file.main, role))) for role in STYLE_ROLES)


def _style_layouts(file: WordFile) -> set[Layout]:
    found = set()
    for id in ("", *file.styles.by_id):
        own = make(file.root, "pPr")
        put(own, "pStyle", val=id)
        found.add(file.styles.paragraph(own, None)[1])
    return found


def _lead_with_number(note: Element, number: Element) -> None:
    """Makes a note start with its own number, once, whichever paragraphs came or went."""
    first, run = next(descendants(note, "p")), number.getparent()
    own = child(run, "rPr")
    for each in list(descendants(note, local_name(number))):
        detach(each)
    lead = make(first, "r")
    lead.extend([*([] if own is None else [deepcopy(own)]), number])
    first.insert(child(first, "pPr") is not None, lead)
