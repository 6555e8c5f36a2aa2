"""The tree of a flowing document: stories of blocks, and paragraphs of atoms."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto

from lxml.etree import _Element as Element

from timemachine.compare.content import Document
from timemachine.compare.looks import PLAIN, Cell, Layout, Look

# Formatting in the terms of the file's own format, as resolved through its styles.
Properties = Mapping[str, str]
_NO_LAYOUT, _PLAIN_CELL = Layout(), Cell()


class Role(Enum):
    """What a node is."""

    TEXT = auto()
    OBJECT = auto()  # a picture, a text box or an equation; it is kept or taken whole, but for its stories
    FOOTNOTE = auto()
    ENDNOTE = auto()
    COMMENT = auto()
    COMMENT_EDGE = auto()  # where the words that a comment is about start or end
    MARKER = auto()  # never seen and never compared, such as a bookmark
    PARAGRAPH = auto()
    TABLE = auto()
    ROW = auto()
    CELL = auto()
    EMBEDDED = auto()  # a block that is kept or taken whole


NOTES = (Role.FOOTNOTE, Role.ENDNOTE, Role.COMMENT)


class Tracked(Enum):
    """The tracked change that a node is to be written as."""

    INSERTED = auto()
    DELETED = auto()


@dataclass(slots=True, eq=False)
class Wrapper:
    """Something that lies around atoms or blocks, such as a link, a field, a form control or a list."""

    key: str  # equal for two that may stand for each other
    element: Element | None = None
    atomic: bool = False  # its words belong together, as in a field's result
    # A Word field has no element around its result, but runs in front of it and behind it.
    opening: list["Atom"] = field(default_factory=list)
    closing: list["Atom"] = field(default_factory=list)


@dataclass(slots=True, eq=False)
class Node:
    """What atoms and blocks have in common."""

    role: Role
    element: Element | None = None
    wrappers: tuple[Wrapper, ...] = ()  # outermost first
    stories: Sequence["Story"] = ()
    key: str = ""  # what is compared besides its text and its stories
    properties: Properties | None = None
    shown: Document | None = None  # pictures and charts, which are shown below the paragraph
    line: int = -1  # the line of the Document that shows it or, if it is blank, the next one
    lines: Sequence[int] = ()  # all the lines that show it or its stories; none if it is blank
    # The rest is set on the nodes of a merged tree.
    origin: "Flow | None" = None  # the version that it comes from, if that is not today's
    wanted: "dict[str, Node] | None" = None  # by field of its formatting, the node to take that from
    tracked: Tracked | None = None


@dataclass(slots=True, eq=False)
class Atom(Node):
    """A piece of a paragraph: characters that share a look, or one thing that stands among them."""

    text: str = ""
    look: Look = PLAIN
    run: Element | None = None  # in a Word file, the run that holds it
    label: str = ""  # a note's own mark, or a comment's author
    group: str = ""  # shared by the ends of a bookmark, a comment or a long field
    opens: bool = False  # a marker that goes with the word after it, and not the one before
    new_page: bool = False  # a page break
    is_compound: bool = False  # a group of shapes, in whose text not every program can track changes


@dataclass(slots=True, eq=False)
class Block(Node):
    """A paragraph, a table, a row or a cell. The last three have one story, of rows, cells or blocks."""

    atoms: list[Atom] = field(default_factory=list)
    layout: Layout = _NO_LAYOUT
    shape: Cell = _PLAIN_CELL
    prefix: str = ""  # a list item's number or bullet
    lock: str = ""  # why it cannot be changed
    pinned: str = ""  # why it cannot be added or removed, though its words can be changed
    ends_page: bool = False
    runs_on: bool = False  # its end is a tracked deletion
    signature: object = None  # kept here by the merge, which asks for it often


@dataclass(slots=True, eq=False)
class Story:
    """Blocks that follow each other, in the body, a cell, a text box, a note or a header."""

    blocks: list[Block]
    element: Element | None = None
    part: str = ""  # the member of the file that holds it
    context: Properties | None = None  # the formatting that a table gives it
    replaces: "Story | None" = None  # in a merged tree, today's story, if this one differs from it


@dataclass(eq=False)
class Flow:
    """One version of a flowing document."""

    body: Story
    # Headers and footers, by their place, such as "header default 0". Several places may share a story.
    margins: dict[str, Story] = field(default_factory=dict)
    document: Document = field(default_factory=Document)
    link_lines: dict[str, int] = field(default_factory=dict)  # where the Document lists each address


def walk(blocks: Sequence[Node], *, notes: bool = True) -> Iterator[Node]:
    """The nodes and all that lies within them, in reading order; with or without what lies within notes."""
    for node in blocks:
        yield node
        if isinstance(node, Block) and node.atoms:
            yield from walk(node.atoms, notes=notes)
        if node.stories and (notes or node.role not in NOTES):
            for story in node.stories:
                yield from walk(story.blocks, notes=notes)
