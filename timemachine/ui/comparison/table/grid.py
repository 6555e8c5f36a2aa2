"""One side's grid. Cells and headers are painted here, because the style knows nothing of changes."""

import re
from itertools import product

from PySide6.QtCore import QEvent, QRect, QRectF, QSize, Qt
from PySide6.QtGui import (
    QColor,
    QFont,
    QFontMetrics,
    QGuiApplication,
    QKeyEvent,
    QKeySequence,
    QPainter,
)
from PySide6.QtWidgets import (
    QHeaderView,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
    QWidget,
)

from timemachine.compare.values import Op
from timemachine.system.display import printable
from timemachine.ui.comparison.colours import faded, mark_colours, paint_found, paint_mark, wash
from timemachine.ui.comparison.table.model import GridModel, Index
from timemachine.ui.comparison.table.sheet import Sheet
from timemachine.ui.comparison.versions import BEFORE
from timemachine.ui.comparison.view import is_copy_or_select_all
from timemachine.ui.style.icons import paint_icon
from timemachine.ui.style.theme import theme

CELL_PADDING = 7
LONGEST_SHOWN = 300
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_WHOLE = (Op.ADDED, Op.REMOVED, Op.MOVED)


def one_line(text: str) -> str:
    return printable(re.sub(r"\r?\n", " ↵ ", text[:LONGEST_SHOWN]).replace("\t", " "))


def from_first_difference(text: str, other: str) -> str:
    """Cuts a long cell's text to start near where it differs from `other`, so that the change is in view."""
    shared = next(
        (at for at, (a, b) in enumerate(zip(text, other, strict=False)) if a != b), min(len(text), len(other))
    )
    start = max(text.rfind(" ", 0, max(0, shared - 4)) + 1, shared - 16)
    return "…" + text[start:] if start > 1 and text != other else text


class Grid(QTableView):
    """The table widget that shows one side of a sheet."""

    def __init__(self, sheet: Sheet, side: int, parent: QWidget) -> None:
        super().__init__(parent)
        self.cells = GridModel(sheet, side, self)
        self.side = side
        self.pattern: re.Pattern[str] | None = None
        self.cell_fonts: dict[tuple[bool, bool], tuple[QFont, QFontMetrics]] = {}  # by heading and marked
        self.setHorizontalHeader(_ColumnHeader(self))
        self.setVerticalHeader(_RowHeader(self))
        self.setModel(self.cells)
        self.setItemDelegate(_CellDelegate(self))
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.setSelectionMode(QTableView.SelectionMode.ContiguousSelection)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.setVerticalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.verticalScrollBar().valueChanged.connect(self._repaint_headings)
        self.restyle()

    def restyle(self) -> None:
        colours = theme().colours
        edge = f"1px solid {colours.line}"
        self.setStyleSheet(
            f"QTableView {{ border-right: {edge}; border-left: {edge};"
            " selection-background-color: transparent }"
            f"QTableCornerButton::section {{ background: {colours.panel}; border: none;"
            f" border-right: {edge}; border-bottom: {edge} }}"
        )
        for heading, marked in product((False, True), repeat=2):
            font = theme().font(bold=heading)
            font.setStrikeOut(marked and self.side == BEFORE)
            font.setUnderline(marked and self.side != BEFORE)
            self.cell_fonts[heading, marked] = font, QFontMetrics(font)
        height = QFontMetrics(theme().font()).height() + theme().px(10)
        self.verticalHeader().setMinimumSectionSize(1)
        self.verticalHeader().setDefaultSectionSize(height)
        self.horizontalHeader().setFixedHeight(height - 2)

    def heading_is_scrolled_away(self) -> bool:
        heading, rows = self.cells.sheet.comparison.heading_row, self.cells.rows
        top = self.rowAt(self.verticalHeader().defaultSectionSize() // 3)
        return heading is not None and top >= 0 and rows[top] > heading

    def selected_text(self) -> str:
        selection = self.selectionModel().selection()
        ranges = [selection.at(at) for at in range(selection.count())]
        if not ranges:
            return ""
        rows = self.cells.rows[min(each.top() for each in ranges) : max(each.bottom() for each in ranges) + 1]
        columns = range(min(each.left() for each in ranges), max(each.right() for each in ranges) + 1)
        return self.cells.sheet.text(self.side, rows, columns)

    def copy(self) -> None:
        if text := self.selected_text():
            QGuiApplication.clipboard().setText(text)

    def keyboardSearch(self, search: str) -> None:
        """Turns off Qt's search by typing, which would read a whole column at once.

        The find bar does this job.
        """

    def event(self, event: QEvent) -> bool:
        if is_copy_or_select_all(event):
            event.accept()
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            self.copy()
        else:
            super().keyPressEvent(event)

    def _repaint_headings(self) -> None:
        self.horizontalHeader().viewport().update()


def _rule(painter: QPainter, area: QRect) -> None:
    line = QColor(theme().colours.line)
    painter.fillRect(QRect(area.left(), area.bottom(), area.width(), 1), line)
    painter.fillRect(QRect(area.right(), area.top(), 1, area.height()), line)


class _CellDelegate(QStyledItemDelegate):
    def __init__(self, grid: Grid) -> None:
        super().__init__(grid)
        self._grid = grid

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        width = QFontMetrics(theme().font(bold=True)).horizontalAdvance(one_line(index.data() or ""))
        return QSize(width + 2 * CELL_PADDING + 2, 0)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        grid, colours, area = self._grid, theme().colours, option.rect
        sheet, row, column = grid.cells.sheet, grid.cells.rows[index.row()], index.column()
        cell, other = sheet.cell(grid.side, row, column), sheet.cell(1 - grid.side, row, column)
        painter.save()
        if cell is None:
            painter.fillRect(area, QColor(colours.panel))
        elif cell.marked or (other and other.marked):
            painter.fillRect(area, wash(Op.CHANGED, grid.side))
        elif op := next((op for op in (sheet.rows[row].op, sheet.columns[column].op) if op in _WHOLE), None):
            painter.fillRect(area, wash(op, grid.side))
        _rule(painter, area)
        current = index == grid.currentIndex()
        if not current and QStyle.StateFlag.State_Selected in option.state:
            painter.fillRect(area, faded(colours.primary, 0.3 if colours.dark else 0.14))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        title = sheet.title_column(grid.side, row)
        if title is not None and column >= title:
            # Each cell that the title runs over draws its own part of it.
            left, header = grid.columnViewportPosition(title), grid.horizontalHeader()
            width = header.length() - header.sectionPosition(title)
            painter.setClipRect(area)
            self._words(painter, QRect(left, area.top(), width, area.height()), row, title, current=current)
        elif cell and (cell.value or cell.formula):
            self._words(painter, area, row, column, current=current)
        if current:
            painter.setPen(QColor(colours.accent_text))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            for inset in (0.5, 1.5) if grid.hasFocus() else (0.5,):
                painter.drawRect(QRectF(area).adjusted(inset, inset, -inset, -inset))
        painter.restore()

    def _words(self, painter: QPainter, area: QRect, row: int, column: int, *, current: bool) -> None:
        sheet, side, pattern = self._grid.cells.sheet, self._grid.side, self._grid.pattern
        cell, text = sheet.cell(side, row, column), sheet.shown(side, row, column)
        assert cell
        font, metrics = self._grid.cell_fonts[row == sheet.comparison.heading_row, cell.marked]
        inside = area.adjusted(CELL_PADDING, 0, -CELL_PADDING, -1)
        if cell.marked and metrics.horizontalAdvance(one_line(text)) > inside.width():
            text = from_first_difference(text, sheet.shown(1 - side, row, column))
        shown = metrics.elidedText(one_line(text), Qt.TextElideMode.ElideRight, inside.width() + 1)
        width = metrics.horizontalAdvance(shown)
        words = QRectF(
            inside.left(), inside.center().y() - metrics.height() // 2 - 1, width, metrics.height() + 3
        )
        if pattern and (pattern.search(cell.value) or pattern.search(cell.formula)):
            paint_found(painter, words, current=current)
        elif cell.marked and shown:
            paint_mark(painter, words, mark_colours(side).mark)
        painter.setFont(font)
        painter.setPen(QColor(mark_colours(side).text if cell.marked else theme().colours.text))
        painter.drawText(words, _LEFT | Qt.TextFlag.TextDontClip, shown)


class _Header(QHeaderView):
    def __init__(self, orientation: Qt.Orientation, grid: Grid) -> None:
        super().__init__(orientation, grid)
        self._grid = grid
        self.setSectionsClickable(True)

    def _background(self, painter: QPainter, area: QRect, op: Op, label: str) -> QRect:
        """Returns the room that is left for the label."""
        colours = theme().colours
        painter.fillRect(area, wash(op, self._grid.side) if label and op in _WHOLE else QColor(colours.panel))
        _rule(painter, area)
        painter.setFont(theme().font(0.9))
        painter.setPen(QColor(colours.muted))
        if label and op is Op.MOVED:
            size = theme().px(11)
            corner = QRectF(area.right() - size - 2, area.center().y() - size / 2, size, size)
            paint_icon(painter, "moved", colours.moved_text, corner)
        return area.adjusted(CELL_PADDING, 0, -4, -1)


class _RowHeader(_Header):
    def __init__(self, grid: Grid) -> None:
        super().__init__(Qt.Orientation.Vertical, grid)
        self.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)

    def sizeHint(self) -> QSize:
        digits = len(str(len(self._grid.cells.sheet.rows)))
        width = QFontMetrics(theme().font(0.9)).horizontalAdvance("0" * digits)
        return QSize(width + CELL_PADDING + theme().px(16), 0)

    def paintSection(self, painter: QPainter, area: QRect, section: int) -> None:
        cells = self._grid.cells
        label = cells.headerData(section, Qt.Orientation.Vertical) or ""
        inside = self._background(painter, area, cells.sheet.rows[cells.rows[section]].op, label)
        painter.drawText(inside, _LEFT, label)


class _ColumnHeader(_Header):
    """The column letters, with the sheet's own headings beside them once those have scrolled away."""

    def __init__(self, grid: Grid) -> None:
        super().__init__(Qt.Orientation.Horizontal, grid)
        self.setResizeContentsPrecision(0)

    def sizeHint(self) -> QSize:
        return QSize(0, self.minimumHeight())

    def paintSection(self, painter: QPainter, area: QRect, section: int) -> None:
        grid, sheet = self._grid, self._grid.cells.sheet
        label = grid.cells.headerData(section, Qt.Orientation.Horizontal) or ""
        inside = self._background(painter, area, sheet.columns[section].op, label)
        painter.drawText(inside, _LEFT, label)
        if label and grid.heading_is_scrolled_away():
            inside.adjust(painter.fontMetrics().horizontalAdvance(label) + 5, 0, 0, 0)
            painter.setFont(theme().font(0.9, bold=True))
            painter.setPen(QColor(theme().colours.text))
            heading = one_line(sheet.heading(grid.side, section))
            painter.drawText(
                inside,
                _LEFT,
                painter.fontMetrics().elidedText(heading, Qt.TextElideMode.ElideRight, inside.width()),
            )
