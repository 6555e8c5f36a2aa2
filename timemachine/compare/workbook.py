"""What readers make of one version of a spreadsheet. Like all content, it never leaves the worker process."""

from dataclasses import dataclass, field

from timemachine.compare.content import Content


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
