"""How text looks: the formatting of characters, paragraphs and table rows. Plain values.

Readers give these as resolved through styles, so that equal values look alike however they were stored.
Colours are "RRGGBB" in capitals, and "" is the ordinary one.
"""

from enum import StrEnum

from msgspec import Struct


class Look(Struct, frozen=True, omit_defaults=True, gc=False, cache_hash=True):
    """The formatting of some characters."""

    bold: bool = False
    italic: bool = False
    underline: bool = False
    strike: bool = False
    raised: bool = False
    lowered: bool = False
    capitals: bool = False
    colour: str = ""
    highlight: str = ""
    size: float = 0  # in points; 0 if unknown
    font: str = ""  # "" if unknown
    link: str = ""  # the address
    equation: bool = False  # the text is an equation in linear form
    effects: str = ""  # the rest, such as small capitals or a shadow, in any form that differs when they do


PLAIN = Look()


class Stretch(Struct, frozen=True, array_like=True, gc=False):
    """Characters of one paragraph that share a look."""

    start: int
    end: int
    look: Look


class AnchorKind(StrEnum):
    """What an anchor refers to."""

    NOTE = "note"
    COMMENT = "comment"


class Anchor(Struct, frozen=True, array_like=True, gc=False):
    """The mark of a note or comment. It stands between characters, and is no part of the text."""

    offset: int
    kind: AnchorKind
    label: str  # a note's number, or a comment's author


class Align(StrEnum):
    """How a paragraph's lines lie between the margins."""

    START = "start"
    CENTRE = "centre"
    END = "end"
    JUSTIFY = "justify"


class Layout(Struct, frozen=True, omit_defaults=True, gc=False, cache_hash=True):
    """The formatting of a paragraph as a whole. Lengths are in whole points."""

    align: Align = Align.START
    level: int = 0  # in a list, from 1
    numbered: bool = False
    outline: int = 0  # a heading's level, from 1
    indent: tuple[int, int, int] = (0, 0, 0)  # at the start, at the end, and of the first line
    spacing: tuple[int, int] = (0, 0)  # above and below
    line_spacing: str = ""  # "" is single
    shading: str = ""
    border: bool = False
    new_page: bool = False
    style: str = ""  # the name of its style, in lower case; "" is the ordinary one
    look: Look = PLAIN  # what that style gives its text
    frame: str = ""  # a picture's size, crop and position, in any form that differs when they do
    blank_lines: int = 0  # how many empty paragraphs or rows lie just above it
    continued: bool = False  # it follows a line break within a paragraph
    marker: str = ""  # the kind of a list's numbers, such as "1." or "(a)"
    tabs: tuple[int, ...] = ()  # the places of its own tab stops


class Cell(Struct, frozen=True, omit_defaults=True, gc=False):
    """The shape of a table cell."""

    columns: int = 1  # how many it spans
    continued: bool = False  # merged with the cell above
    fill: str = ""
    breaks: tuple[int, ...] = ()  # the offsets in its text of the spaces that stand for a new line
    layouts: tuple[Layout, ...] = ()  # of its paragraphs, if they are known


class Row(Struct, frozen=True, omit_defaults=True):
    """The shape of a table row. It has one cell for each tab-separated part of the row's text."""

    cells: list[Cell]
    first: bool = False  # starts a table
    size: int = 0  # how many cells it has, with the blank ones at its end; 0 if unknown
