"""What readers make of one version, before it is compared. These never leave the worker process."""

import hashlib
import re
import unicodedata
from dataclasses import dataclass, field

from timemachine.compare.values import Style
from timemachine.system.language import _

_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1f\x7f\xad\u200b\ufeff\ufffc\ufffe\uffff]")
_SURROGATE = re.compile("[\ud800-\udfff]")
_BREAK = re.compile("[\n\r\x0b\x0c\x85\u2028\u2029]")
_HEADINGS = (Style.HEADING_1, Style.HEADING_2, Style.HEADING_3)


def heading(level: int) -> Style:
    """The style of a heading of this level. Level 1 is the top."""
    return _HEADINGS[min(max(level, 1), len(_HEADINGS)) - 1]


def well_formed(text: str) -> str:
    """Joins UTF-16 halves and composes accents, so that text that looks equal is equal."""
    if text.isascii():
        return text
    if _SURROGATE.search(text):
        text = text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
    return unicodedata.normalize("NFC", text)


@dataclass
class Content:
    """What a reader made of one version. Each family of formats has a subclass."""

    # How the file is stored, such as its encoding: a difference is a note, not a change.
    storage: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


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
    code: bool = False

    def add(self, text: str, style: Style = Style.BODY, prefix: str = "") -> None:
        """Adds a paragraph for each line of `text` that is not blank."""
        for line in _BREAK.split(well_formed(_INVISIBLE.sub("", text))):
            if line.strip():
                self._append(line.rstrip() if style is Style.TABLE_ROW else line.strip(), style, prefix)
                prefix = ""
                style = Style.BODY if style is Style.LIST_ITEM else style

    def add_row(self, cells: list[str]) -> None:
        self.add("\t".join(" ".join(cell.split()) for cell in cells), Style.TABLE_ROW)

    def add_label(self, caption: str, identity: str | None = None) -> None:
        self.identities[len(self.paragraphs)] = "\0label " + (identity or caption)
        self._append("", Style.LABEL, caption)

    def add_picture(self, data: bytes) -> None:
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
        for address in dict.fromkeys(addresses):
            if not address.startswith("#"):
                links.add(address)
        self.add_section(_("Links"), links)

    def add_cells(self, cells: "list[Document]") -> None:
        """One table row, followed by the pictures in its cells."""
        self.add_row([" ".join(cell.paragraphs) for cell in cells])
        for cell in cells:
            for data in cell.pictures.values():
                self.add_picture(data)

    def add_note(self, note: "Document", caption: str) -> None:
        """A footnote or a comment, after its number or author."""
        if note.paragraphs and caption and 0 not in note.identities:
            note.prefixes[0] = well_formed(caption) + " " + note.prefixes.get(0, "")
        self.extend(note)

    def extend(self, other: "Document") -> None:
        start = len(self.paragraphs)
        self.paragraphs += other.paragraphs
        self.styles |= {start + index: style for index, style in other.styles.items()}
        self.prefixes |= {start + index: prefix for index, prefix in other.prefixes.items()}
        self.identities |= {start + index: identity for index, identity in other.identities.items()}
        self.pictures |= {start + index: data for index, data in other.pictures.items()}

    def keys(self) -> list[str]:
        """A key for each paragraph. Two paragraphs are the same when their keys are equal."""
        keys = self.paragraphs.copy()
        for index, identity in self.identities.items():
            keys[index] = identity
        return keys

    def _append(self, text: str, style: Style, prefix: str) -> None:
        if style is not Style.BODY:
            self.styles[len(self.paragraphs)] = style
        if prefix:
            self.prefixes[len(self.paragraphs)] = prefix
        self.paragraphs.append(text)


@dataclass
class Sheet:
    """Cells as the spreadsheet shows them. Rows may be ragged."""

    name: str
    rows: list[list[str]] = field(default_factory=list)
    formulas: dict[int, dict[int, str]] = field(default_factory=dict)  # row, then column; each starts with =
    hidden: bool = False
    drawings: list[str] = field(default_factory=list)  # keys of the pictures, charts and text boxes on it
    comments: dict[tuple[int, int], str] = field(default_factory=dict)


@dataclass
class Workbook(Content):
    """A spreadsheet's sheets, in order."""

    sheets: list[Sheet] = field(default_factory=list)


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
