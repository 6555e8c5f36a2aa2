"""The XML of an Excel sheet, by rows and cells."""

from collections.abc import Iterator

from lxml import etree

from timemachine.compare.readers.package import Element, child, descendants, number
from timemachine.compare.references import Area, cell_name, cell_position, copier
from timemachine.compare.workbook import Cell


class Grid:
    """A sheet's XML, with its rows and cells by their places."""

    def __init__(self, root: Element) -> None:
        self.root, self.data = root, child(root, "sheetData")
        self.rows: dict[int, Element] = {}
        self.cells: dict[Cell, Element] = {}
        index = -1
        for row in () if self.data is None else self.data:
            index, column = number(row, "r", index + 2) - 1, -1
            self.rows[index] = row
            for cell in row.iterchildren("{*}c"):
                column = cell_position(address)[1] if (address := cell.get("r")) else column + 1
                self.cells[index, column] = cell
        self._columns = list(descendants(child(root, "cols"), "col"))

    def formulas(self) -> Iterator[tuple[Cell, Element]]:
        return (
            (place, found) for place, cell in self.cells.items() if (found := child(cell, "f")) is not None
        )

    def unshare(self, groups: set[str | None] | None = None) -> None:
        """Spells out the formulas that Excel stores once for a group of cells; those of all groups by default."""
        shared = [
            (place, formula)
            for place, formula in self.formulas()
            if formula.get("t") == "shared" and (groups is None or formula.get("si") in groups)
        ]
        first = {
            formula.get("si"): (place, copier(formula.text)) for place, formula in shared if formula.text
        }
        for (row, column), formula in shared:
            if formula.get("si") in first:
                (top, left), copy = first[formula.get("si")]
                formula.text = formula.text or copy(row - top, column - left)
                for key in ("t", "si", "ref"):
                    formula.attrib.pop(key, "")

    def style(self, cell: Cell) -> int:
        """A cell's style. One that the file does not list has that of its row or column."""
        if cell in self.cells:
            return number(self.cells[cell], "s")
        if (row := self.rows.get(cell[0])) is not None and row.get("customFormat") in ("1", "true"):
            return number(row, "s")
        return number(self.column(cell[1]), "style")

    def column(self, index: int) -> Element | None:
        return next(
            (each for each in self._columns if number(each, "min") <= index + 1 <= number(each, "max")), None
        )

    def cell(self, place: Cell) -> Element:
        """A cell, which is made if need be. `lay_out` puts it in the sheet."""
        if place not in self.cells:
            self.cells[place] = self.new("c")
        return self.cells[place]

    def lay_out(self, *, is_shifted: bool = False) -> None:
        """Puts the rows and cells in order, each with its address."""
        assert self.data is not None
        by_row: dict[int, list[Element]] = {row: [] for row in self.rows}
        for place in sorted(self.cells):
            self.cells[place].set("r", cell_name(*place))
            by_row.setdefault(place[0], []).append(self.cells[place])
        for index, cells in by_row.items():
            if index not in self.rows:
                self.rows[index] = self.new("row")
            row = self.rows[index]
            row.set("r", str(index + 1))
            if cells != list(row) or is_shifted:
                row[:] = cells
                row.attrib.pop("spans", "")
        if (rows := [self.rows[index] for index in sorted(self.rows)]) != list(self.data):
            self.data[:] = rows
        if self.cells and (size := child(self.root, "dimension")) is not None:
            down, across = zip(*self.cells, strict=True)
            size.set("ref", str(Area(min(down), min(across), max(down), max(across))))

    def new(self, name: str) -> Element:
        return etree.Element(f"{{{etree.QName(self.root).namespace}}}{name}")
