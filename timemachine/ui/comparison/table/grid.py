"""One side's grid. Cells and headers are painted here, because the style knows nothing of changes."""

import re

from PySide6.QtCore import QEvent, QRect, QRectF, QSize, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QFont,
    QFontMetrics,
    QGuiApplication,
    QKeyEvent,
    QKeySequence,
    QPainter,
    QResizeEvent,
)
from PySide6.QtWidgets import (
    QHeaderView,
    QTableView,
    QWidget,
)

from timemachine.compare.values import Op, Pairing
from timemachine.ui.comparison.colours import wash
from timemachine.ui.comparison.table.cell_painting import (
    CELL_PADDING,
    LEFT,
    WHOLE,
    CellDelegate,
    one_line,
    rule,
)
from timemachine.ui.comparison.table.model import GridModel
from timemachine.ui.comparison.table.sheet import Sheet, own_index
from timemachine.ui.comparison.view import is_copy_or_select_all
from timemachine.ui.style.icons import paint_icon
from timemachine.ui.style.theme import theme

_LABEL_WIDTH = 110


class Grid(QTableView):
    """The table widget that shows one side of a sheet."""

    viewport_resized = Signal()  # also when a header or a scroll bar takes some of its room

    def __init__(self, sheet: Sheet, side: int, parent: QWidget) -> None:
        super().__init__(parent)
        self.cells = GridModel(sheet, side, self)
        self.side = side
        self.pattern: re.Pattern[str] | None = None
        self.cell_fonts: dict[tuple[bool, ...], tuple[QFont, QFontMetrics]] = {}  # by bold, italic and lines
        self.shows_labels = False  # beside the row numbers, once their column has scrolled away
        self.setHorizontalHeader(_ColumnHeader(self))
        self.setVerticalHeader(_RowHeader(self))
        self.setModel(self.cells)
        self.setItemDelegate(CellDelegate(self))
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.setSelectionMode(QTableView.SelectionMode.ContiguousSelection)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.setVerticalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.verticalScrollBar().valueChanged.connect(self._repaint_headings)
        self.horizontalScrollBar().valueChanged.connect(self._keep_labels_in_view)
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
        self.cell_fonts.clear()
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

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.viewport_resized.emit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            self.copy()
        else:
            super().keyPressEvent(event)

    def _keep_labels_in_view(self, scrolled: int) -> None:
        is_wanted = scrolled > self.columnWidth(0) // 2 and self.cells.sheet.label_column() is not None
        if is_wanted != self.shows_labels:
            self.shows_labels = is_wanted
            self.updateGeometries()

    def label_width(self) -> int:
        return min(theme().px(_LABEL_WIDTH), self.width() // 3)

    def _repaint_headings(self) -> None:
        self.horizontalHeader().viewport().update()


class _Header(QHeaderView):
    def __init__(self, orientation: Qt.Orientation, grid: Grid) -> None:
        super().__init__(orientation, grid)
        self._grid = grid
        self.setSectionsClickable(True)

    def _background(self, painter: QPainter, area: QRect, line: Pairing, label: str) -> QRect:
        """Returns the room that is left for the label."""
        colours, op, side = theme().colours, line.op, self._grid.cells.side_of(line)
        painter.fillRect(area, wash(op, side) if label and op in WHOLE else QColor(colours.panel))
        rule(painter, area)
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
        return QSize(
            width + CELL_PADDING + theme().px(16) + self._grid.shows_labels * self._grid.label_width(), 0
        )

    def paintSection(self, painter: QPainter, area: QRect, section: int) -> None:
        cells = self._grid.cells
        label = cells.headerData(section, Qt.Orientation.Vertical) or ""
        inside = self._background(painter, area, cells.sheet.rows[cells.rows[section]], label)
        row, grid = cells.rows[section], self._grid
        own = own_index(cells.sheet.rows[row], grid.side)
        if own in cells.sheet.hidden_rows[grid.side]:
            label = f"({label})"
        painter.drawText(inside.adjusted(-3 * label.startswith("("), 0, 0, 0), LEFT, label)
        if grid.shows_labels and (cell := cells.sheet.cell(cells.side_at(row, 0), row, 0)):
            inside.setLeft(inside.right() - grid.label_width())
            painter.setPen(QColor(theme().colours.text))
            shown = painter.fontMetrics().elidedText(
                one_line(cell.value), Qt.TextElideMode.ElideRight, inside.width()
            )
            painter.drawText(inside, LEFT, shown)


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
        inside = self._background(painter, area, sheet.columns[section], label)
        painter.drawText(inside, LEFT, label)
        if label and grid.heading_is_scrolled_away():
            inside.adjust(painter.fontMetrics().horizontalAdvance(label) + 5, 0, 0, 0)
            painter.setFont(theme().font(0.9, bold=True))
            painter.setPen(QColor(theme().colours.text))
            heading = one_line(sheet.heading(grid.side, section))
            painter.drawText(
                inside,
                LEFT,
                painter.fontMetrics().elidedText(heading, Qt.TextElideMode.ElideRight, inside.width()),
            )
