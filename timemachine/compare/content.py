"""What readers make of one version, before it is compared. These never leave the worker process."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from timemachine.compare.links import plain_address
from timemachine.compare.looks import Anchor, Cell, Layout, Row, Stretch
from timemachine.compare.rich_text import RichText
from timemachine.compare.rich_text import well_formed as well_formed
from timemachine.compare.values import Style
from timemachine.system.language import _

_HEADINGS = (Style.HEADING_1, Style.HEADING_2, Style.HEADING_3)
_BY_PARAGRAPH = (
    "styles",
    "prefixes",
    "identities",
    "pictures",
    "looks",
    "anchors",
    "layouts",
    "rows",
    "locks",
)


def heading(level: int) -> Style:
    """The style of a heading of this level. Level 1 is the top."""
    return _HEADINGS[min(max(level, 1), len(_HEADINGS)) - 1]


@dataclass
class Content:
    """What a reader made of one version. Each family of formats has a subclass."""

    # How the file is stored, such as its encoding: a difference is a note, not a change.
    storage: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    # What users see but has no place in the text. The key is the sentence to show if the value differs between
    # two versions that both have it, such as "The margins changed."; it may quote the values as {old} and {new}.
    # Where there may be several of a thing, the sentence is followed by "\0" and whatever tells them apart.
    details: dict[str, str] = field(default_factory=dict)
    read_only: str = ""  # why nothing can be put back from this version, as a whole sentence

    def changed_details(self, old: "Content") -> list[str]:
        """The sentences for the details that differ from an earlier version's."""
        changed = (
            key.partition("\0")[0].format(old=old.details[key], new=now)
            for key, now in self.details.items()
            if old.details.get(key, now) != now
        )
        return list(dict.fromkeys(changed))


@dataclass
class SlideDetails:
    """What users see of one slide that has no place in its text."""

    background: str = ""
    transition: str = ""
    animations: int = 0
    # Each shape's text, its size and place in the form of `Layout.frame`, and its look.
    shapes: list[tuple[str, str, str]] = field(default_factory=list)

    def add_shape(self, lines: list[str], frame: str, look: str) -> None:
        self.shapes.append(("\n".join(lines), frame, look))


@dataclass
class Document(Content):
    """Paragraphs in reading order. The dictionaries are sparse and keyed by paragraph."""

    paragraphs: list[str] = field(default_factory=list)
    styles: dict[int, Style] = field(default_factory=dict)
    # Shown in front of the text but never compared, so that renumbering a list changes nothing.
    prefixes: dict[int, str] = field(default_factory=dict)
    # What stands in for the text of a label or a picture when paragraphs are matched.
    identities: dict[int, str] = field(default_factory=dict)
    pictures: dict[int, bytes] = field(default_factory=dict)
    slide_starts: list[int] = field(default_factory=list)
    slide_details: list[SlideDetails] = field(default_factory=list)  # one for each slide, if they are known
    code: bool = False
    looks: dict[int, list[Stretch]] = field(default_factory=dict)
    anchors: dict[int, list[Anchor]] = field(default_factory=dict)
    layouts: dict[int, Layout] = field(default_factory=dict)
    rows: dict[int, Row] = field(default_factory=dict)
    formatted: bool = False  # whether the reader gives looks and layouts; only then are they compared
    locks: dict[int, str] = field(default_factory=dict)  # why a change to a paragraph cannot be put back
    own_locks: set[str] = field(default_factory=set)  # those that do not keep a passage from being copied out

    def add(
        self, text: str | RichText, style: Style = Style.BODY, prefix: str = "", layout: Layout | None = None
    ) -> None:
        """Adds a paragraph for each line of `text` that is not blank."""
        for line in _rich(text).lines(keep_indent=style is Style.TABLE_ROW):
            index = len(self.paragraphs)
            if line.looks:
                self.looks[index] = line.looks
            if line.anchors:
                self.anchors[index] = line.anchors
            if layout:
                self.layouts[index] = layout
                layout = replace(layout, new_page=False) if layout.new_page else layout
            self._append(line.text, style, prefix)
            prefix = ""
            style = Style.BODY if style is Style.LIST_ITEM else style

    def add_row(self, cells: Sequence[str | RichText], shape: Row | None = None) -> None:
        """Adds a table row, unless it is blank."""
        row, index = RichText(), len(self.paragraphs)
        for position, cell in enumerate(cells):
            row.text += "\t" if position else ""
            row.extend(_rich(cell).collapsed())
        if row.text.strip():
            self.add(row, Style.TABLE_ROW)
            shape = shape or Row([Cell()] * len(cells))
            # Blank cells at the end are not in the text.
            self.rows[index] = replace(shape, cells=shape.cells[: self.paragraphs[index].count("\t") + 1])

    def rich(self, index: int) -> RichText:
        """One paragraph with its formatting."""
        text = RichText()
        text.text = self.paragraphs[index]
        text.looks, text.anchors = self.looks.get(index, []).copy(), self.anchors.get(index, []).copy()
        return text

    def add_label(self, caption: str, identity: str | None = None) -> None:
        self.identities[len(self.paragraphs)] = "\0label " + (identity or caption)
        self._append("", Style.LABEL, caption)

    def add_picture(self, data: bytes, frame: str = "") -> None:
        if frame:
            self.layouts[len(self.paragraphs)] = Layout(frame=frame)
        self.identities[len(self.paragraphs)] = "\0picture " + hashlib.sha256(data).hexdigest()
        self.pictures[len(self.paragraphs)] = data
        self._append("", Style.PICTURE, _("Picture"))

    def start_slide(self, hidden: bool = False) -> None:
        self.slide_starts.append(len(self.paragraphs))
        caption = _("Slide {n} (hidden)") if hidden else _("Slide {n}")
        self.add_label(caption.format(n=len(self.slide_starts)), "hidden slide" if hidden else "slide")

    def add_section(self, caption: str, section: "Document") -> None:
        """Adds `section` under a label, unless it is empty."""
        if section.paragraphs:
            self.add_label(caption)
            self.extend(section)

    def add_links(self, addresses: list[str]) -> None:
        """Lists where links lead, since that can change while their words stay."""
        links = Document()
        for address in dict.fromkeys(map(plain_address, addresses)):
            if not address.startswith("#"):
                links.add(address)
        self.add_section(_("Links"), links)

    def add_cells(self, cells: "list[Document]", shape: Row | None = None) -> None:
        """One table row, followed by the pictures in its cells."""
        shape = shape or Row([Cell()] * len(cells))
        texts, shapes = [], []
        for cell, cell_shape in zip(cells, shape.cells, strict=True):
            text, breaks = RichText(), []
            for index, paragraph in enumerate(cell.paragraphs):
                if paragraph and text.text:
                    breaks.append(len(text.text))
                    text.text += " "
                text.extend(cell.rich(index).collapsed())
            texts.append(text)
            shapes.append(replace(cell_shape, breaks=tuple(breaks)) if breaks else cell_shape)
        self.add_row(texts, replace(shape, cells=shapes))
        for cell in cells:
            for index, data in cell.pictures.items():
                self.add_picture(data, cell.layouts.get(index, Layout()).frame)

    def add_note(self, note: "Document", caption: str) -> None:
        """A footnote or a comment, after its number or author."""
        if note.paragraphs and caption and 0 not in note.identities:
            note.prefixes[0] = well_formed(caption) + " " + note.prefixes.get(0, "")
        self.extend(note)

    def extend(self, other: "Document") -> None:
        start = len(self.paragraphs)
        self.paragraphs += other.paragraphs
        for name in _BY_PARAGRAPH:
            if values := getattr(other, name):
                getattr(self, name).update({start + index: value for index, value in values.items()})

    def keys(self) -> list[str]:
        """A key for each paragraph. Two paragraphs are the same when their keys are equal."""
        keys = self.paragraphs.copy()
        for index, identity in self.identities.items():
            keys[index] = identity
        for index in self.rows:  # so that a paragraph which is moved into a table has changed
            keys[index] += "\t"
        return keys

    def _append(self, text: str, style: Style, prefix: str) -> None:
        if style is not Style.BODY:
            self.styles[len(self.paragraphs)] = style
        if prefix:
            self.prefixes[len(self.paragraphs)] = prefix
        self.paragraphs.append(text)


def _rich(text: str | RichText) -> RichText:
    return RichText(text) if isinstance(text, str) else text


class Outline:
    """A document's body, and the parts that are shown after it."""

    def __init__(self) -> None:
        self.body = Document()
        self.footnotes = Document()
        self.endnotes = Document()
        self.comments = Document()
        self.headers: list[Document] = []
        self.footers: list[Document] = []
        self.links: list[str] = []

    def document(self) -> Document:
        document = self.body
        for caption, parts in ((_("Header"), self.headers), (_("Footer"), self.footers)):
            section = Document()
            # Each section of a document tends to repeat the same header.
            for part in {tuple(part.keys()): part for part in parts}.values():
                section.extend(part)
            document.add_section(caption, section)
        document.add_section(_("Footnotes"), self.footnotes)
        document.add_section(_("Endnotes"), self.endnotes)
        document.add_section(_("Comments"), self.comments)
        document.add_links(self.links)
        return document
