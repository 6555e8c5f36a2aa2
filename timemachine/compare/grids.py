"""What a comparison of two workbooks is made of. Plain values, like those in `values`."""

from msgspec import Struct

from timemachine.compare.ops import Op, Pairing


class Grid(Struct, frozen=True):
    """One version of a sheet, as the spreadsheet shows it. Rows may be ragged."""

    rows: list[list[str]] = []
    formulas: dict[int, dict[int, str]] = {}  # row, then column
    marks: dict[int, list[int]] = {}  # row: the columns of the cells that were removed or added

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
