"""Painting one cell: its own fill and font, and our marks on top of them."""

import re
from typing import TYPE_CHECKING

from PySide6.QtCore import QLineF, QPoint, QRect, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QPainter, QPen
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem

from timemachine.compare.values import Op
from timemachine.system.display import printable
from timemachine.ui.comparison.colours import (
    document_fill,
    document_ink,
    faded,
    legible,
    mark_colours,
    paint_found,
    paint_mark,
    wash,
)
from timemachine.ui.comparison.table.model import Index
from timemachine.ui.comparison.table.sheet import Cell
from timemachine.ui.comparison.versions import AFTER, BEFORE
from timemachine.ui.style.theme import theme

if TYPE_CHECKING:
    from timemachine.ui.comparison.table.grid import Grid

CELL_PADDING = 7
LONGEST_SHOWN = 300
LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_NUMBER = re.compile(r"[-+(]?\W{0,3}\d[\d\W]*")
WHOLE = (Op.ADDED, Op.REMOVED, Op.MOVED)


def one_line(text: str) -> str:
    return printable(re.sub(r"\r?\n", " ↵ ", text[:LONGEST_SHOWN]).replace("\t", " "))


def from_first_difference(text: str, other: str) -> str:
    """Cuts a long cell's text to start near where it differs from `other`, so that the change is in view."""
    shared = next(
        (at for at, (a, b) in enumerate(zip(text, other, strict=False)) if a != b), min(len(text), len(other))
    )
    start = max(text.rfind(" ", 0, max(0, shared - 4)) + 1, shared - 16)
    return "…" + text[start:] if start > 1 and text != other else text


def rule(painter: QPainter, area: QRect) -> None:
    line = QColor(theme().colours.line)
    painter.fillRect(QRect(area.left(), area.bottom(), area.width(), 1), line)
    painter.fillRect(QRect(area.right(), area.top(), 1, area.height()), line)


class CellDelegate(QStyledItemDelegate):
    """Paints the cells of one grid."""

    def __init__(self, grid: "Grid") -> None:
        super().__init__(grid)
        self._grid = grid

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        width = QFontMetrics(theme().font(bold=True)).horizontalAdvance(one_line(index.data() or ""))
        return QSize(width + 2 * CELL_PADDING + 2, 0)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        grid, colours, area = self._grid, theme().colours, option.rect
        sheet, row, column = grid.cells.sheet, grid.cells.rows[index.row()], index.column()
        side = grid.cells.side_at(row, column)
        cell, other = sheet.cell(side, row, column), sheet.cell(1 - side, row, column)
        is_replaced = grid.cells.shows_both and sheet.was_replaced(row, column)
        painter.save()
        behind = colours.hover if is_replaced else self._background(side, row, column, cell, other)
        painter.fillRect(area, QColor(behind))
        rule(painter, area)
        current = index == grid.currentIndex()
        if not current and QStyle.StateFlag.State_Selected in option.state:
            painter.fillRect(area, faded(colours.primary, 0.3 if colours.dark else 0.14))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        title = sheet.title_column(side, row)
        if grid.cells.shows_both and sheet.rows[row].op is Op.CHANGED:  # old words need their own cells
            title = None
        if is_replaced:
            self._old_and_new(painter, area, row, column, behind, current=current)
        elif title is not None and column >= title:
            # Each cell that the title runs over draws its own part of it.
            left, header = grid.columnViewportPosition(title), grid.horizontalHeader()
            width = header.length() - header.sectionPosition(title)
            painter.setClipRect(area)
            self._words(
                painter,
                QRect(left, area.top(), width, area.height()),
                side,
                row,
                title,
                behind,
                current=current,
            )
        elif cell and (cell.value or cell.formula):
            self._words(painter, area, side, row, column, behind, current=current)
        if column in sheet.reformatted.get(row, ()):
            painter.setPen(QPen(QColor(colours.format_text), 2, Qt.PenStyle.DotLine))
            painter.drawLine(QLineF(area.left() + 2, area.bottom() - 1, area.right() - 1, area.bottom() - 1))
        if cell and cell.comment:
            corner, size = area.topRight(), theme().px(6)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(colours.muted))
            painter.drawPolygon([corner, corner - QPoint(size, 0), corner + QPoint(0, size)])
        if current:
            painter.setPen(QColor(colours.accent_text))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            for inset in (0.5, 1.5) if grid.hasFocus() else (0.5,):
                painter.drawRect(QRectF(area).adjusted(inset, inset, -inset, -inset))
        painter.restore()

    def _old_and_new(
        self, painter: QPainter, area: QRect, row: int, column: int, behind: str, *, current: bool
    ) -> None:
        sheet, metrics = self._grid.cells.sheet, QFontMetrics(theme().font(bold=True))
        needs = [
            metrics.horizontalAdvance(one_line(sheet.shown(side, row, column))) + CELL_PADDING
            for side in (0, 1)
        ]
        room, cell = area.width() - CELL_PADDING, sheet.cell(AFTER, row, column)
        old = min(needs[BEFORE], max(room // 2, room - needs[AFTER]))
        if cell and self._is_number(cell, AFTER):  # the new number stays in line with those above it
            old = max(old, room - needs[AFTER])
        for side, (left, width) in enumerate(((0, old), (old, room - old))):
            part = QRect(area.left() + left, area.top(), width + CELL_PADDING, area.height())
            self._words(painter, part, side, row, column, behind, current=current)

    def _is_number(self, cell: Cell, side: int) -> bool:
        has_looks = bool(self._grid.cells.sheet.grids[side].looks)
        return cell.look.numeric if has_looks else _NUMBER.fullmatch(cell.value[:40]) is not None

    def _background(self, side: int, row: int, column: int, cell: Cell | None, other: Cell | None) -> str:
        sheet = self._grid.cells.sheet
        if cell is None:
            return theme().colours.panel
        if any(each and each.marked and not each.followed for each in (cell, other)):
            return wash(Op.CHANGED, side).name()
        if op := next((op for op in (sheet.rows[row].op, sheet.columns[column].op) if op in WHOLE), None):
            return wash(op, side).name()
        if not cell.look.fill and column in sheet.reformatted.get(row, ()):
            return wash(Op.SAME, side).name()
        return document_fill(cell.look.fill[1:])

    def _font(self, cell: Cell, side: int, is_heading: bool) -> tuple[QFont, QFontMetrics]:
        look, is_old, is_typed = cell.look, side == BEFORE, cell.marked and not cell.followed
        key = (
            look.bold or is_heading,
            look.italic or cell.pending,
            look.strike or (is_typed and is_old),
            look.underline or (is_typed and not is_old),
        )
        if key not in self._grid.cell_fonts:
            font = theme().font(bold=key[0])
            font.setItalic(key[1])
            font.setStrikeOut(key[2])
            font.setUnderline(key[3])
            self._grid.cell_fonts[key] = font, QFontMetrics(font)
        return self._grid.cell_fonts[key]

    def _words(
        self, painter: QPainter, area: QRect, side: int, row: int, column: int, behind: str, *, current: bool
    ) -> None:
        sheet, pattern = self._grid.cells.sheet, self._grid.pattern
        cell, text = sheet.cell(side, row, column), sheet.shown(side, row, column)
        assert cell
        has_looks = bool(sheet.grids[side].looks)
        font, metrics = self._font(cell, side, row == sheet.comparison.heading_row and not has_looks)
        inside = area.adjusted(CELL_PADDING, 0, -CELL_PADDING, -1)
        if cell.marked and metrics.horizontalAdvance(one_line(text)) > inside.width():
            text = from_first_difference(text, sheet.shown(1 - side, row, column))
        shown = metrics.elidedText(one_line(text), Qt.TextElideMode.ElideRight, inside.width() + 1)
        width = metrics.horizontalAdvance(shown)
        share = {"": self._is_number(cell, side), "center": 0.5, "right": 1}.get(cell.look.align, 0)
        share = 0 if sheet.title_column(side, row) is not None else share
        left = inside.left() + round((inside.width() - width) * share)
        words = QRectF(left, inside.center().y() - metrics.height() // 2 - 1, width, metrics.height() + 3)
        ink = (
            legible(theme().colours.muted, behind)
            if cell.pending
            else document_ink(cell.look.colour[1:], behind)
        )
        if pattern and (pattern.search(cell.value) or pattern.search(cell.formula)):
            paint_found(painter, words, current=current)
            ink = theme().colours.text
        elif cell.marked and shown:
            paint_mark(painter, words, mark_colours(side).wash if cell.followed else mark_colours(side).mark)
        painter.setFont(font)
        painter.setPen(QColor(mark_colours(side).text if cell.marked else ink))
        painter.drawText(words, LEFT | Qt.TextFlag.TextDontClip, shown)
