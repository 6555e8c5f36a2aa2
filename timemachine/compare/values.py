"""What a comparison is made of. Plain values: they cross from the worker process to either face.

Offsets count code points, ranges are half-open, and indexes start at 0.
"""

from enum import StrEnum

from msgspec import Struct

from timemachine.compare.grids import Grid, SheetComparison
from timemachine.compare.looks import Anchor, Layout, Row, Stretch
from timemachine.compare.ops import Op as Op
from timemachine.compare.ops import Pairing as Pairing
from timemachine.compare.ops import Span as Span


class Kind(StrEnum):
    """The family of a file, which decides how its comparison is shown."""

    TEXT = "text"
    DOCUMENT = "document"
    TABLE = "table"
    SLIDES = "slides"
    PDF = "pdf"
    IMAGE = "image"
    BINARY = "binary"


class Status(StrEnum):
    """Whether a file could be compared and, if not, why."""

    OK = "ok"
    LOCKED = "locked"
    DAMAGED = "damaged"
    TOO_LARGE = "too-large"
    UNSUPPORTED = "unsupported"


class Style(StrEnum):
    """The role of a paragraph, which decides how it is drawn."""

    BODY = "body"
    HEADING_1 = "h1"
    HEADING_2 = "h2"
    HEADING_3 = "h3"
    LIST_ITEM = "item"
    TABLE_ROW = "row"  # cells are separated by tabs
    LABEL = "label"  # our own caption, such as "Footnotes" or "Slide 3"; never marked
    PICTURE = "picture"  # shown from `Side.pictures`; its text is a caption and is never marked


_HEADINGS = {Style.HEADING_1, Style.HEADING_2, Style.HEADING_3, Style.LABEL}


class Side(Struct, frozen=True):
    """One version's paragraphs (or lines). The dictionaries are sparse and keyed by paragraph."""

    paragraphs: list[str] = []
    styles: dict[int, Style] = {}
    marks: dict[int, list[Span]] = {}  # the whole words that were removed (before) or added (after)
    pictures: dict[int, bytes] = {}  # small PNG or JPEG previews
    looks: dict[int, list[Stretch]] = {}  # in order and never overlapping; the text between them is plain
    anchors: dict[int, list[Anchor]] = {}  # in order
    layouts: dict[int, Layout] = {}
    rows: dict[int, Row] = {}  # for each TABLE_ROW whose shape is known
    reformatted: dict[int, list[Span]] = {}  # the words whose formatting changed, also within SAME blocks


class Block(Struct, frozen=True, array_like=True):
    """A run of paragraphs. In order, the blocks cover both sides with no gap.

    A move is two MOVED blocks that share a `move` number: one is empty after, the other empty before.
    """

    op: Op
    before: Span
    after: Span
    move: int | None = None


class TextComparison(Struct, frozen=True):
    """The paragraphs of two versions, and the blocks that align them."""

    before: Side
    after: Side
    blocks: list[Block]
    code: bool = False  # monospaced, with line numbers


class Region(Struct, frozen=True, array_like=True):
    """A rectangle, in fractions of a picture's width and height."""

    x: float
    y: float
    width: float
    height: float
    op: Op = Op.CHANGED  # REMOVED and ADDED mark words, on one side only


class Picture(Struct, frozen=True):
    """An upright PNG or JPEG, scaled down if need be; the size is the original's."""

    data: bytes
    width: int
    height: int


class PictureComparison(Struct, frozen=True):
    """Two versions of a picture or a PDF page, and where they differ."""

    before: Picture | None
    after: Picture | None
    regions: list[Region] = []  # where the two differ
    mask: bytes | None = None  # a PNG to stretch over either picture, opaque where they differ
    note: str = ""  # why a PDF page could not be drawn


class EditKind(StrEnum):
    """What an edit is a change of."""

    TEXT = "text"
    MOVE = "move"
    PICTURE = "picture"
    FORMATTING = "formatting"
    CELL = "cell"
    ROW = "row"
    COLUMN = "column"
    SHEET = "sheet"


class TextPlace(Struct, frozen=True, array_like=True, gc=False):
    """The paragraphs of an edit on each side. For a move, they are where it left and where it arrived."""

    before: Span
    after: Span
    block: int  # the index of the block in which it starts; for a move, the first of the two


class GridPlace(Struct, frozen=True, array_like=True, gc=False):
    """The cells of an edit, as indexes into `Comparison.sheets` and that sheet's aligned rows and columns."""

    sheet: int
    rows: Span
    columns: Span


class Edit(Struct, frozen=True, omit_defaults=True, gc=False):
    """One change: a stop of next and previous, and the unit that can be put back."""

    id: str  # the same whenever the same two versions are compared
    kind: EditKind
    where: str  # a heading, a slide or a cell
    before: str  # the passage or value; for formatting, the words that it affects
    after: str
    name: str = ""  # of a change of formatting, such as "Crossed out"
    reason: str = ""  # why it cannot be put back, as a whole sentence
    text: TextPlace | None = None
    grid: GridPlace | None = None

    @property
    def can_put_back(self) -> bool:
        """Whether these two versions allow it. Today's file may still refuse, or clash."""
        return not self.reason


class Comparison(Struct, frozen=True):
    """Everything that a face shows for one file. With a status other than OK, `notes[0]` says why."""

    kind: Kind
    status: Status = Status.OK
    summary: str = ""  # "12 words added, 6 removed"; empty when there is nothing better to say than a size
    notes: list[str] = []
    text: TextComparison | None = None  # text, documents, slides and PDF
    sheets: list[SheetComparison] = []
    picture: PictureComparison | None = None
    pages: list[Pairing] = []  # PDF; each pair is rendered on request
    edits: list[Edit] = []  # in the order of the view; none unless there are two versions

    def removed(self) -> list[str]:
        """Exactly what the window highlights on the Before side."""
        return _marked(self.text.before if self.text else None, [sheet.before for sheet in self.sheets])

    def added(self) -> list[str]:
        """Exactly what the window highlights on the After side."""
        return _marked(self.text.after if self.text else None, [sheet.after for sheet in self.sheets])


class Gist(Struct, frozen=True):
    """A comparison in a few words, for a row of a list."""

    summary: str = ""
    changes: int = 0  # they are not counted in a workbook or a picture
    places: tuple[str, ...] = ()  # the first few headings, slides or sheets that have changes
    place_count: int = 0


def gist_of(comparison: Comparison) -> Gist:
    text, sheets = comparison.text, comparison.sheets
    has_headings = text and not _HEADINGS.isdisjoint(
        [*text.before.styles.values(), *text.after.styles.values()]
    )
    named = [edit.where for edit in comparison.edits] if has_headings else []
    named += [sheet.name for sheet in sheets if sheet.op is not Op.SAME and len(sheets) > 1]
    places = tuple(dict.fromkeys(filter(None, named)))
    return Gist(comparison.summary, len(comparison.edits), places[:2], len(places))


def _marked(side: Side | None, grids: list[Grid]) -> list[str]:
    found: list[str] = []
    if side:
        for index, spans in sorted(side.marks.items()):
            found.extend(side.paragraphs[index][start:end] for start, end in spans)
    for grid in grids:
        found += grid.marked()
    return found
