"""From a document's tree to the lines that are compared and shown."""

from collections.abc import Sequence

from msgspec.structs import replace

from timemachine.compare.content import Document, heading
from timemachine.compare.flow.model import NOTES, Atom, Block, Flow, Node, Role, Story, walk
from timemachine.compare.looks import AnchorKind, Layout, Row
from timemachine.compare.rich_text import RichText, well_formed
from timemachine.compare.values import Style
from timemachine.system.language import _

_NO_LAYOUT = Layout()


def display(flow: Flow) -> Document:
    """Fills `flow.document`, and tells each node which lines show it."""
    document = flow.document
    document.formatted = True
    found = _Found()
    body = _Lines(document, found)
    body.add(flow.body.blocks)
    document.details[_("Empty lines or a page break at the end changed.")] = body.ending()
    for caption, kind in ((_("Header"), "header"), (_("Footer"), "footer")):
        stories = [story for place, story in flow.margins.items() if place.startswith(kind)]
        _add_margins(document, caption, list(dict.fromkeys(stories)), found)
    for caption, role in zip((_("Footnotes"), _("Endnotes"), _("Comments")), NOTES, strict=True):
        _add_notes(document, caption, role, found)
    start = len(document.paragraphs)
    document.add_links(list(found.links))
    flow.link_lines = {document.paragraphs[i]: i for i in range(start + 1, len(document.paragraphs))}
    return document


class SlideText:
    """Adds the shapes of one slide to a Document, and then the comments and links among them."""

    def __init__(self, document: Document) -> None:
        self._document, self._found = document, _Found()

    def add(self, blocks: Sequence[Block]) -> None:
        _Lines(self._document, self._found).add(blocks)

    def finish(self) -> None:
        _add_notes(self._document, _("Comments"), Role.COMMENT, self._found)
        self._document.add_links(list(self._found.links))


class _Found:
    """What is met in the text and listed after it."""

    def __init__(self) -> None:
        self.notes: dict[Role, list[tuple[Atom, str]]] = {role: [] for role in NOTES}
        self.numbers = dict.fromkeys(NOTES, 0)
        self.edges: dict[str, list[Atom]] = {}
        self.links: dict[str, None] = {}

    def label(self, note: Atom) -> str:
        label = note.label
        if not label and note.role is not Role.COMMENT:
            self.numbers[note.role] += 1
            label = str(self.numbers[note.role])
        self.notes[note.role].append((note, label))
        return label


class _Lines:
    """Adds blocks to a Document."""

    def __init__(self, document: Document, found: _Found) -> None:
        self._document, self._found = document, found
        self._blank, self._new_page = 0, False
        self._carried = RichText()
        self.layouts: list[Layout] = []  # of the lines of text

    def ending(self) -> str:
        # Programs add a paragraph after a table that ends the document.
        after_table = len(self._document.paragraphs) - 1 in self._document.rows
        return f"{max(self._blank - after_table, 0)} {self._new_page}"

    def add(self, blocks: Sequence[Block]) -> None:
        document = self._document
        for position, block in enumerate(blocks):
            block.line = start = len(document.paragraphs)
            if block.role is Role.PARAGRAPH:
                runs_on = block.runs_on and [b.role for b in blocks[position + 1 : position + 2]] == [
                    block.role
                ]
                self._paragraph(block, runs_on)
            elif block.role is Role.TABLE:
                self.add(block.stories[0].blocks)
                if (
                    first := next(
                        (i for i in range(start, len(document.paragraphs)) if i in document.rows), -1
                    )
                ) >= 0:
                    document.rows[first] = replace(document.rows[first], first=True)
            elif block.role is Role.ROW:
                self._row(block)
            elif block.shown:
                document.extend(block.shown)
            block.lines = range(start, len(document.paragraphs))
            if block.lock:
                document.locks.update(dict.fromkeys(block.lines, block.lock))

    def _paragraph(self, block: Block, runs_on: bool) -> None:
        document, start = self._document, len(self._document.paragraphs)
        self._new_page |= block.layout.new_page
        text, self._carried = self._carried, RichText()
        floating, has_break = [], False
        for atom in block.atoms:
            atom.line = len(document.paragraphs)
            if atom.text == "\n":
                self._line(block, text, start)
                text, has_break = RichText(), has_break or atom.new_page
                self._new_page |= atom.new_page
            elif atom.text:
                text.add(atom.text, atom.look)
                if atom.look.link:
                    self._found.links[atom.look.link] = None
            if atom.role in NOTES:
                kind = AnchorKind.COMMENT if atom.role is Role.COMMENT else AnchorKind.NOTE
                text.add_anchor(kind, self._found.label(atom))
            elif atom.role is Role.COMMENT_EDGE:
                self._found.edges.setdefault(atom.group, []).append(atom)
            elif atom.stories or atom.shown:
                floating.append(atom)
        if runs_on:
            self._carried = text
        else:
            self._line(block, text, start)
        if (last := len(document.paragraphs) - 1) >= start:
            for atom in reversed(block.atoms):
                if atom.line <= last:
                    break
                atom.line = last
        elif not (floating or has_break or runs_on or block.ends_page):
            self._blank += 1
        for atom in floating:
            self._floating(atom, block, alone=len(document.paragraphs) == start)
        self._new_page |= block.ends_page

    def _line(self, block: Block, text: RichText, start: int) -> None:
        document, index = self._document, len(self._document.paragraphs)
        first, layout = index == start, block.layout
        style = Style.LIST_ITEM if first and block.prefix else Style.BODY
        document.add(text, heading(layout.outline) if layout.outline else style, block.prefix * first)
        if len(document.paragraphs) > index:
            self.layouts.append(self._place(index, layout if first else replace(layout, continued=True)))

    def _place(self, index: int, layout: Layout) -> Layout:
        if self._blank or self._new_page != layout.new_page:
            layout = replace(layout, blank_lines=self._blank, new_page=self._new_page)
        if layout != _NO_LAYOUT:
            self._document.layouts[index] = layout
        self._blank, self._new_page = 0, False
        return layout

    def _floating(self, atom: Atom, block: Block, alone: bool) -> None:
        document, start = self._document, len(self._document.paragraphs)
        if atom.shown:
            document.extend(atom.shown)
            if alone and start in document.pictures:
                frame = document.layouts.get(start, _NO_LAYOUT).frame
                self._place(start, Layout(align=block.layout.align, frame=frame))
        for story in atom.stories:
            _Lines(document, self._found).add(story.blocks)
        atom.lines = range(start, len(document.paragraphs))
        if atom.lines:
            atom.line = start

    def _row(self, row: Block) -> None:
        document, start = self._document, len(self._document.paragraphs)
        cells = row.stories[0].blocks
        contents, shapes = [], []
        for cell in cells:
            contents.append(Document())
            lines = _Lines(contents[-1], self._found)
            lines.add(cell.stories[0].blocks)
            shapes.append(replace(cell.shape, layouts=tuple(lines.layouts)))
        document.add_cells(contents, Row(shapes, size=len(cells)))
        has_text = start in document.rows
        if has_text:
            self._place(start, _NO_LAYOUT)
        elif len(document.paragraphs) == start:
            self._blank += 1
        picture_line = start + has_text
        for cell, content in zip(cells, contents, strict=True):
            places = {old: picture_line + n for n, old in enumerate(content.pictures)}
            picture_line += len(places)
            for node in walk([cell], notes=False):
                if node.role not in NOTES:
                    node.lines = list(dict.fromkeys(places.get(line, start) for line in node.lines))
                node.line = node.lines[0] if node.lines else start
                if isinstance(node, Block) and node.lock and has_text:
                    document.locks[start] = node.lock


def _add_margins(document: Document, caption: str, stories: list[Story], found: _Found) -> None:
    """Adds headers or footers. The sections of a document tend to repeat the same one, which is shown once."""
    starts: dict[tuple[str, ...], int] = {}
    for story in stories:
        part = Document()
        _Lines(part, found).add(story.blocks)
        keys = tuple(part.keys())
        if keys and keys not in starts:
            if not starts:
                document.add_label(caption)
            starts[keys] = len(document.paragraphs)
            document.extend(part)
        _shift(story.blocks, starts.get(keys, len(document.paragraphs)))


def _add_notes(document: Document, caption: str, role: Role, found: _Found) -> None:
    labelled = False
    for note, label in found.notes[role]:
        part = Document()
        for story in note.stories:
            _Lines(part, found).add(story.blocks)
        if part.paragraphs and not labelled:
            document.add_label(caption)
            labelled = True
        start = len(document.paragraphs)
        document.add_note(part, label and well_formed(label) + (":" if role is Role.COMMENT else "."))
        for story in note.stories:
            _shift(story.blocks, start)
        for atom in [note, *found.edges.get(note.group, ())]:
            atom.lines = range(start, len(document.paragraphs))


def _shift(nodes: Sequence[Node], by: int) -> None:
    for node in walk(nodes, notes=False):
        node.line += by
        node.lines = [line + by for line in node.lines]
