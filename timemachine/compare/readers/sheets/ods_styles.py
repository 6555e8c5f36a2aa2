"""The looks of an OpenDocument spreadsheet's cells, rows and columns."""

from functools import cache

from timemachine.compare.grids import CellLook
from timemachine.compare.readers.extras import digest
from timemachine.compare.readers.opendocument.styles import Styles, colour, points
from timemachine.compare.readers.package import Element, all_text, attribute, local_name

_NUMERIC = {"float", "percentage", "currency", "date", "time"}
_ALIGNS = {"start": "left", "end": "right"}
_POINTS_PER_CHARACTER = 5.6


class CellStyles:
    """Gives a `CellLook` for each style's name and type of value."""

    def __init__(self, shared: Element | None, content: Element | None) -> None:
        self.styles = Styles(shared, content)
        self.look = cache(self._look)

    def width(self, column: Element) -> float:
        found = self.styles.of("table-column", attribute(column, "style-name"))
        return points(found.get("table-column column-width", "")) / _POINTS_PER_CHARACTER

    def is_hidden(self, table: Element) -> bool:
        return self.styles.of("table", attribute(table, "style-name")).get("table display") == "false"

    def _look(self, name: str, value_type: str) -> CellLook:
        found = self.styles.of("table-cell", name or "Default")
        text, align = self.styles.look(found), found.get("paragraph text-align", "")
        fill = colour(found.get("table-cell background-color", ""), "FFFFFF")
        edges = [
            side
            for side in ("left", "right", "top", "bottom")
            if found.get(f"table-cell border-{side}", "none") != "none"
        ]
        return CellLook(
            bold=text.bold,
            italic=text.italic,
            underline=text.underline,
            strike=text.strike,
            colour=text.colour and "#" + text.colour.lower(),
            font=text.font,
            size=text.size,
            fill=fill and "#" + fill.lower(),
            borders=", ".join(edges),
            align=""
            if found.get("table-cell text-align-source") == "value-type"
            else _ALIGNS.get(align, align),
            vertical=found.get("table-cell vertical-align", "")
            .replace("automatic", "")
            .replace("bottom", ""),
            wrap=found.get("table-cell wrap-option") == "wrap",
            code=self._code(name),
            numeric=value_type in _NUMERIC,
        )

    def _code(self, name: str) -> str:
        """Stands for the number format. The file has each cell's text, so it is never applied."""
        names = [attribute(each, "data-style-name") for each in self.styles.chain("table-cell", name)]
        wanted = next(filter(None, reversed(names)), "")
        for kind in ("number", "percentage", "currency", "date", "time"):
            if wanted and (found := self.styles.find(kind + "-style", wanted)) is not None:
                parts = [(local_name(each), sorted(each.values()), all_text(each)) for each in found]
                return f"[{digest(str(parts).encode())[:12]}]" + ("d" if kind in ("date", "time") else "0")
        return "General"
