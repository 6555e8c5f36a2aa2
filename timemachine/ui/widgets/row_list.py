"""A list that paints its own rows. It is a one-column table, which Qt keeps fast at any length."""

from itertools import groupby

from PySide6.QtCore import (
    QAbstractTableModel,
    QItemSelection,
    QItemSelectionModel,
    QModelIndex,
    QPersistentModelIndex,
    QPoint,
    QRect,
    QRectF,
    Qt,
    Signal,
)
from PySide6.QtGui import QColor, QContextMenuEvent, QFocusEvent, QFont, QFontMetrics, QKeyEvent, QPainter
from PySide6.QtWidgets import QHeaderView, QStyle, QStyledItemDelegate, QStyleOptionViewItem, QTableView

from timemachine.ui.style.theme import theme

Index = QModelIndex | QPersistentModelIndex
ROOT = QModelIndex()
LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_SELECTABLE = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable | Qt.ItemFlag.ItemIsDragEnabled


def draw_text(
    painter: QPainter,
    area: QRect,
    text: str,
    font: QFont,
    colour: str,
    align: Qt.AlignmentFlag = LEFT,
    elide: Qt.TextElideMode = Qt.TextElideMode.ElideRight,
) -> int:
    """Draws one line of text, shortened to fit, and returns the width that it took."""
    metrics = QFontMetrics(font)
    shown = metrics.elidedText(text, elide, area.width())
    painter.setFont(font)
    painter.setPen(QColor(colour))
    painter.drawText(area, align | Qt.TextFlag.TextSingleLine, shown)
    return metrics.horizontalAdvance(shown)


def fill_rounded(painter: QPainter, area: QRect | QRectF, colour: str, radius: float) -> None:
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(colour))
    painter.drawRoundedRect(area, radius, radius)


class RowList(QTableView):
    """The base class of lists that paint their own rows.

    A subclass says how many rows there are, paints one, and puts one into words for a screen reader.
    """

    menu_requested = Signal(object)  # where, on the screen
    drag_requested = Signal()  # of the selected rows, once `setDragEnabled` allows it
    shows_selection = True
    corner_radius = 0
    side_gap = 0  # between a selected row's background and the edges

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.row_model = _Model(self)
        self.setModel(self.row_model)
        self.setItemDelegate(_Delegate(self))
        self.horizontalHeader().hide()
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.verticalHeader().hide()
        self.verticalHeader().setMinimumSectionSize(1)
        self.setShowGrid(False)
        self.setTabKeyNavigation(False)
        self.setMouseTracking(True)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setVerticalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        theme().changed.connect(self.fit_rows)

    def row_count(self) -> int:
        raise NotImplementedError

    def row_height(self) -> int:
        raise NotImplementedError

    def paint_row(self, painter: QPainter, area: QRect, row: int, selected: bool) -> None:
        raise NotImplementedError

    def describe(self, row: int) -> str:
        raise NotImplementedError

    def tooltip(self, row: int) -> str:
        return ""

    def is_selectable(self, row: int) -> bool:
        return True

    def fit_rows(self) -> None:
        self.verticalHeader().setDefaultSectionSize(self.row_height())
        self.repaint_rows()

    def repaint_rows(self) -> None:
        self.viewport().update()

    def area_of(self, row: int) -> QRect:
        return self.visualRect(self.row_model.index(row, 0))

    def selected_rows(self) -> list[int]:
        selection = self.selectionModel().selection()
        parts = map(selection.at, range(selection.count()))
        return sorted({row for part in parts for row in range(part.top(), part.bottom() + 1)})

    def go_to(self, row: int) -> None:
        # Said outright: left to itself, Qt would extend the selection while Shift or Ctrl is held.
        self.selectionModel().setCurrentIndex(
            self.row_model.index(row, 0), QItemSelectionModel.SelectionFlag.ClearAndSelect
        )

    def select_rows(self, rows: list[int]) -> None:
        """Selects these rows, given in order, and no others."""
        selection = QItemSelection()
        for _offset, pairs in groupby(enumerate(rows), lambda pair: pair[1] - pair[0]):
            run = [row for _place, row in pairs]
            selection.select(self.row_model.index(run[0], 0), self.row_model.index(run[-1], 0))
        self.selectionModel().select(selection, QItemSelectionModel.SelectionFlag.ClearAndSelect)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        ends = {Qt.Key.Key_Home: range(self.row_count()), Qt.Key.Key_End: range(self.row_count() - 1, -1, -1)}
        if event.key() in ends:  # a table would move along the row
            self.go_to(next((row for row in ends[Qt.Key(event.key())] if self.is_selectable(row)), -1))
        else:
            super().keyPressEvent(event)

    def keyboardSearch(self, search: str) -> None:
        """Turns off Qt's search by typing, which would put every row into words."""

    def startDrag(self, actions: Qt.DropAction) -> None:
        self.drag_requested.emit()

    def focusInEvent(self, event: QFocusEvent) -> None:
        super().focusInEvent(event)
        self.repaint_rows()

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if self.selectionModel().hasSelection():
            by_mouse = event.reason() is QContextMenuEvent.Reason.Mouse
            below_row = self.viewport().mapToGlobal(
                self.visualRect(self.currentIndex()).bottomLeft() + QPoint(40, 0)
            )
            self.menu_requested.emit(event.globalPos() if by_mouse else below_row)


class _Model(QAbstractTableModel):
    def __init__(self, view: RowList) -> None:
        super().__init__(view)
        self._view = view

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else self._view.row_count()

    def columnCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else 1

    def flags(self, index: Index) -> Qt.ItemFlag:
        if index.isValid() and self._view.is_selectable(index.row()):
            return _SELECTABLE
        return Qt.ItemFlag.NoItemFlags

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> str | None:
        if role in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.AccessibleTextRole):
            return self._view.describe(index.row())
        return self._view.tooltip(index.row()) or None if role == Qt.ItemDataRole.ToolTipRole else None


class _Delegate(QStyledItemDelegate):
    def __init__(self, view: RowList) -> None:
        super().__init__(view)
        self._view = view

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        view, colours, area = self._view, theme().colours, option.rect
        selected = bool(option.state & QStyle.StateFlag.State_Selected) and view.shows_selection
        hovered = bool(option.state & QStyle.StateFlag.State_MouseOver) and view.is_selectable(index.row())
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        ground = area.adjusted(view.side_gap, 0, -view.side_gap, 0)
        if selected or hovered:
            fill_rounded(painter, ground, colours.selected if selected else colours.hover, view.corner_radius)
        if option.state & QStyle.StateFlag.State_HasFocus:
            fill_rounded(
                painter, QRect(ground.left(), area.top() + 6, 3, area.height() - 12), colours.accent_text, 1.5
            )
        view.paint_row(painter, area, index.row(), selected)
        painter.restore()
