"""What readers make of one version of a spreadsheet. Like all content, it never leaves the worker process.

A cell's row and column here are its place in the file, which is also how an edit finds it.
"""

from dataclasses import dataclass, field
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from timemachine.compare.content import Content
from timemachine.compare.grids import PLAIN_CELL, CellLook
from timemachine.compare.references import Area

Cell = tuple[int, int]  # row, column
Looks = tuple[CellLook, ...]
Runs = tuple[
    tuple[str, CellLook | None], ...
]  # each stretch of a cell's text, and its font if it has its own

# LibreOffice saves a typed truth value, or a typed error, as one of these formulas.
TYPED_CONSTANTS = frozenset(
    {"=TRUE()", "=FALSE()", "=#N/A", "=#DIV/0!", "=#VALUE!", "=#NAME?", "=#NUM!", "=#NULL!"}
)


@lru_cache(maxsize=4096)
def shared_looks(looks: Looks) -> Looks:
    """One tuple for all rows that look alike, in either version, so that comparing them is instant."""
    return looks


class Thing(Enum):
    """The kinds of detail: what a workbook holds besides its cells."""

    MACROS = auto()
    NAME = auto()
    LINK = auto()
    DROP_DOWN = auto()
    VALIDATION = auto()
    CHART = auto()
    TEXT_BOX = auto()
    PICTURE = auto()
    SHAPE = auto()
    EMBEDDED = auto()
    HEADER = auto()
    FOOTER = auto()
    OUTSIDE_SOURCE = auto()
    MANUAL_CALCULATION = auto()
    PIVOT = auto()
    TABLE = auto()
    SPARKLINE = auto()
    MERGE = auto()
    CONDITIONAL_FORMAT = auto()
    FILTER = auto()
    PROTECTION = auto()
    PRINT_AREA = auto()
    PAGE_SETUP = auto()
    PAGE_BREAK = auto()
    MARGINS = auto()
    FROZEN_PANES = auto()
    TAB_COLOUR = auto()


class Detail(NamedTuple):
    """One thing in a workbook that is not a cell, such as a chart or a drop-down list."""

    thing: Thing
    name: str = ""
    area: Area | None = None
    text: str = ""  # what it says or is set to: a link's address, a chart's title
    formula: str = ""  # the part with references, which follow their cells
    variety: str = ""  # a chart's kind, or a picture's crop
    digest: str = ""  # stands for the rest, which is compared but not shown
    measures: tuple[float, ...] = ()  # in points; programs round them, so they are compared loosely


@dataclass
class Sheet:
    """Cells as the spreadsheet shows them. Rows may be ragged, and what is kept beside them may be shorter."""

    name: str
    rows: list[list[str]] = field(default_factory=list)
    formulas: dict[int, dict[int, str]] = field(default_factory=dict)  # row, then column; each starts with =
    hidden: bool = False
    comments: dict[Cell, str] = field(default_factory=dict)
    stored: list[list[str]] = field(default_factory=list)  # as in the file; only those of numbers are of use
    looks: list[Looks] = field(default_factory=list)
    runs: dict[Cell, Runs] = field(default_factory=dict)  # for cells whose text is formatted unevenly
    # The looks of cells that the file does not list.
    row_looks: dict[int, CellLook] = field(default_factory=dict)
    column_looks: dict[int, CellLook] = field(default_factory=dict)
    default_look: CellLook = PLAIN_CELL
    hidden_rows: set[int] = field(default_factory=set)
    hidden_columns: set[int] = field(default_factory=set)
    widths: dict[int, float] = field(default_factory=dict)  # in characters, where they were set
    heights: dict[int, float] = field(default_factory=dict)  # in points, where they were set
    extras: list[Detail] = field(default_factory=list)
    # Cells that are filled in as a whole, by an array formula or a pivot table, or that name a table's columns.
    arrays: list[Area] = field(default_factory=list)
    pivots: list[Area] = field(default_factory=list)
    table_headings: list[Area] = field(default_factory=list)

    def text(self, row: int, column: int) -> str:
        return self.rows[row][column] if row < len(self.rows) and column < len(self.rows[row]) else ""

    def formula(self, row: int, column: int) -> str:
        return self.formulas[row].get(column, "") if row in self.formulas else ""

    def look(self, row: int, column: int) -> CellLook:
        if row < len(self.looks) and column < len(self.looks[row]):
            return self.looks[row][column]
        return self.unlisted_look(row, column)

    def unlisted_look(self, row: int, column: int) -> CellLook:
        return self.row_looks.get(row) or self.column_looks.get(column, self.default_look)

    def number(self, row: int, column: int) -> str:
        """The stored value of a cell that holds a number or a date; otherwise empty."""
        if row < len(self.stored) and column < len(self.stored[row]) and self.look(row, column).numeric:
            return self.stored[row][column] or ""
        return ""

    def is_empty(self, row: int, column: int) -> bool:
        return not (self.text(row, column) or self.formula(row, column) or self.number(row, column))

    def is_pending(self, row: int, column: int) -> bool:
        """Whether the cell has a formula but no result, which the spreadsheet works out on opening."""
        return (
            not self.text(row, column)
            and bool(self.formula(row, column))
            and self.look(row, column).numeric
            and not self.number(row, column)
        )

    def pending(self) -> dict[int, list[int]]:
        """The columns of the pending cells, by row."""
        found: dict[int, list[int]] = {}
        width = max(map(max, self.formulas.values()), default=0)
        for row, formulas in self.formulas.items():
            texts = self.rows[row]
            if (len(texts) <= width or not all(texts)) and (
                columns := [column for column in formulas if self.is_pending(row, column)]
            ):
                found[row] = columns
        return found

    def width(self, row: int) -> int:
        """How many cells of a row the file lists."""
        texts = len(self.rows[row]) if row < len(self.rows) else 0
        return max(texts, len(self.looks[row]) if row < len(self.looks) else 0)

    def areas(self, *things: Thing) -> list[Area]:
        return [detail.area for detail in self.extras if detail.thing in things and detail.area]

    def set_row(self, row: int, texts: list[str], stored: list[str], looks: Looks) -> None:
        """Sets a row, after empty ones if it lies past the end."""
        if row == len(self.rows):
            self.rows.append(texts)
            self.stored.append(stored)
            self.looks.append(looks)
            return
        missing = row + 1 - len(self.rows)
        self.rows += [[]] * missing
        self.stored += [[]] * missing
        self.looks += [()] * missing
        self.rows[row], self.stored[row], self.looks[row] = texts, stored, looks


@dataclass
class Workbook(Content):
    """A spreadsheet's sheets, in order."""

    sheets: list[Sheet] = field(default_factory=list)
    extras: list[Detail] = field(default_factory=list)
    # Whose styles and details these are, such as "xlsx". They are compared only within one family.
    family: str = ""  # empty if there are only the cells' texts, as in CSV
    from_1904: bool = False
