"""Binary workbooks through office-oxide, which gives their values but not their formulas or formatting."""

from pathlib import Path
from typing import Any, Literal

import office_oxide

from timemachine.compare import limits
from timemachine.compare.content import well_formed
from timemachine.compare.workbook import Sheet, Workbook
from timemachine.system.language import _


def read_xlsb(path: Path) -> Workbook:
    return read_values(path, "xlsx")


def read_values(path: Path, format: Literal["xls", "xlsx"]) -> Workbook:
    """Reads an xls file, or an xlsb file, which office-oxide counts as xlsx."""
    with office_oxide.Document.from_bytes(path.read_bytes(), format) as document:
        sections = document.to_ir()["sections"]
    workbook = Workbook(
        notes=[_("Only the values in this workbook are compared, not its formulas or formatting.")]
    )
    cells = 0
    for section in sections:
        sheet = Sheet(well_formed(section.get("title") or ""), hidden=bool(section.get("hidden")))
        for table in section["elements"]:
            for row in table.get("rows", ()):
                sheet.rows.append([text for cell in row["cells"] for text in _texts(cell)])
                cells += len(sheet.rows[-1])
                limits.check_cells(cells)
        workbook.sheets.append(sheet)
    return workbook


def _texts(cell: dict[str, Any]) -> list[str]:
    """A cell's text, and an empty one for each further column that it spans."""
    lines = ["".join(run.get("text", "\n") for run in line.get("content", ())) for line in cell["content"]]
    return [well_formed("\n".join(lines).replace("\r\n", "\n"))] + [""] * (cell.get("col_span", 1) - 1)
