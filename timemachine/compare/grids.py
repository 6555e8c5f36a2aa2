"""What a comparison of two workbooks is made of. Plain values, like those in `values`."""

from msgspec import Struct

from timemachine.compare.ops import Op, Pairing


class CellLook(Struct, frozen=True, omit_defaults=True, gc=False, cache_hash=True):
    """The formatting of one cell, with its styles resolved. Colours are #rrggbb, or empty for the usual one."""

    bold: bool = False
    italic: bool = False
    underline: bool = False
    strike: bool = False
    script: str = ""  # "superscript" or "subscript"
    colour: str = ""
    font: str = ""
    size: float = 0
    fill: str = ""
    borders: str = ""  # a description of the four edges, empty if there are none
    align: str = ""  # such as "left", "center" or "right"; empty leaves it to what the cell holds
    vertical: str = ""
    wrap: bool = False
    indent: int = 0
    rotation: int = 0
    code: str = "General"  # the number format
    numeric: bool = False  # whether the cell's type is a number or a date


PLAIN_CELL = CellLook()


class Grid(Struct, frozen=True):
    """One version of a sheet, as the spreadsheet shows it. Rows may be ragged."""

    rows: list[list[str]] = []
    formulas: dict[int, dict[int, str]] = {}  # row, then column
    marks: dict[int, list[int]] = {}  # row: the columns of the cells that were removed or added
    followed: dict[int, list[int]] = {}  # the marked cells that nobody typed: their formulas gave new results
    pending: dict[int, list[int]] = {}  # formulas with no result yet, which are worked out on opening
    comments: dict[int, dict[int, str]] = {}
    hidden_rows: list[int] = []
    # Many rows look alike, so each names a pattern, which names a look for each column.
    looks: list[CellLook] = []
    patterns: list[list[int]] = []
    row_patterns: list[int] = []

    def look(self, row: int, column: int) -> CellLook:
        pattern = self.patterns[self.row_patterns[row]] if row < len(self.row_patterns) else []
        return self.looks[pattern[column]] if column < len(pattern) else PLAIN_CELL

    def marked(self) -> list[str]:
        """The text of each marked cell, in reading order."""
        return [
            self.rows[row][column] or self.formulas[row][column]
            for row, columns in sorted(self.marks.items())
            for column in columns
        ]


class SheetComparison(Struct, frozen=True):
    """The two versions of one sheet, with their rows and columns aligned."""

    name: str
    op: Op
    before: Grid
    after: Grid
    rows: list[Pairing]
    columns: list[Pairing]
    change_count: int
    heading_row: int | None = None  # an index into `rows`
    reformatted: dict[
        int, list[int]
    ] = {}  # cells whose formatting changed, as indexes into `rows` and `columns`
