"""Comparisons written out by hand. In text, [brackets] surround the marked words."""

import re

from PySide6.QtCore import QBuffer, QRectF
from PySide6.QtGui import QColor, QImage, QPainter

from timemachine.compare.grids import Grid, SheetComparison
from timemachine.compare.values import (
    Block,
    Comparison,
    Kind,
    Op,
    Pairing,
    Picture,
    PictureComparison,
    Side,
    Style,
    TextComparison,
)
from timemachine.ui.comparison.pane import VersionInfo

OLD = VersionInfo("Before", "Today 10:48", 1200, "Today 10:47")
NEW = VersionInfo("After", "Today 11:05", 3400, "Today 11:04")
MISSING = VersionInfo("Before", "Today 10:48", None, "")

_STYLES = {
    "# ": Style.HEADING_1,
    "## ": Style.HEADING_2,
    "- ": Style.LIST_ITEM,
    "| ": Style.TABLE_ROW,
    "@ ": Style.LABEL,
}


def side(paragraphs):
    result = Side([], {}, {})
    for index, written in enumerate(paragraphs):
        prefix = next((prefix for prefix in _STYLES if written.startswith(prefix)), "")
        if prefix:
            result.styles[index] = _STYLES[prefix]
        parts = re.split(r"[\[\]]", written.removeprefix(prefix))
        offset = 0
        for number, part in enumerate(parts):
            if number % 2:
                result.marks.setdefault(index, []).append((offset, offset + len(part)))
            offset += len(part)
        result.paragraphs.append("".join(parts))
    return result


def same(*paragraphs):
    return Op.SAME, paragraphs, paragraphs, None


def filler(count, name="Paragraph"):
    return same(*(f"{name} {number} has not changed at all." for number in range(count)))


def changed(before, after):
    return Op.CHANGED, [before], [after], None


def added(*paragraphs):
    return Op.ADDED, [], paragraphs, None


def removed(*paragraphs):
    return Op.REMOVED, paragraphs, [], None


def moved_away(*paragraphs):
    return Op.MOVED, paragraphs, [], 0


def moved_here(*paragraphs):
    return Op.MOVED, [], paragraphs, 0


def text(*parts, code=False):
    before, after, blocks = [], [], []
    for op, old, new, move in parts:
        spans = (len(before), len(before) + len(old)), (len(after), len(after) + len(new))
        blocks.append(Block(op, *spans, move))
        before += old
        after += new
    return TextComparison(side(before), side(after), blocks, code)


def document(*parts, code=False):
    return Comparison(Kind.TEXT if code else Kind.DOCUMENT, text=text(*parts, code=code))


def plan():
    return document(
        same("# Summer fair plan"),
        changed(
            "We will hold the fair on [Saturday] 12 June on the school field, starting at [ten].",
            "We will hold the fair on [Sunday] 12 June on the school field, starting at [eleven].",
        ),
        same("## Stalls", "Cakes, books and the tombola stay by the gate."),
        removed("[Face painting is cancelled.]"),
        filler(20),
        added("[Parking is behind the library. Please bring change for the meter.]"),
        same("Thank you all for helping."),
    )


def sheet(name, *rows, op=Op.CHANGED, columns=None, formulas=({}, {})):
    """Each row is a list if it is the same on both sides, or else (op, before, after)."""
    grids = [Grid([], formulas[0], {}), Grid([], formulas[1], {})]
    pairings = []
    for written in rows:
        row_op, *versions = written if isinstance(written, tuple) else (Op.SAME, written, written)
        indexes = []
        for grid, cells in zip(grids, versions, strict=True):
            indexes.append(None if cells is None else len(grid.rows))
            if cells is not None:
                if marked := [at for at, cell in enumerate(cells) if cell.startswith("[")]:
                    grid.marks[len(grid.rows)] = marked
                grid.rows.append([cell.strip("[]") for cell in cells])
        pairings.append(Pairing(row_op, *indexes))
    width = max(len(cells) for grid in grids for cells in grid.rows)
    columns = columns or [Pairing(Op.SAME, at, at) for at in range(width)]
    count = sum(pairing.op is not Op.SAME for pairing in pairings)
    return SheetComparison(name, op, *grids, pairings, columns, count, heading_row=0)


def workbook(*sheets):
    return Comparison(Kind.TABLE, sheets=list(sheets))


def budget(extra_rows=0):
    return workbook(
        sheet("Income", ["Source", "Amount"], ["Tickets", "3,000"], op=Op.SAME),
        sheet(
            "Costs",
            ["Item", "Cost"],
            ["Tents", "400"],
            (Op.CHANGED, ["Catering", "[1,200]"], ["Catering", "[1,500]"]),
            *([f"Stall {number}", "10"] for number in range(extra_rows)),
            (Op.ADDED, None, ["[Parking]", "[80]"]),
            ["Music", "250"],
        ),
        sheet(
            "R&D",
            ["Total"],
            (Op.CHANGED, ["[5]"], ["[5]"]),
            formulas=({1: {0: "=2+3"}}, {1: {0: "=SUM(B1:B2)"}}),
        ),
    )


def png(colour, width=400, height=300, patch=None):
    """`patch` is a Region to paint black."""
    image = QImage(width, height, QImage.Format.Format_ARGB32)
    image.fill(QColor(colour))
    if patch:
        painter = QPainter(image)
        area = QRectF(patch.x * width, patch.y * height, patch.width * width, patch.height * height)
        painter.fillRect(area, QColor("black"))
        painter.end()
    buffer = QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    image.save(buffer, "PNG")
    return bytes(buffer.data().data())


def pictures(*regions, width=400, height=300):
    """Orange before and teal after."""
    before, after = (Picture(png(colour, width, height), width, height) for colour in ("orange", "teal"))
    mask = png("transparent", width, height, regions[0]) if regions else None
    return PictureComparison(before, after, list(regions), mask)
