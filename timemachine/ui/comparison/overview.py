"""The strip at the right of a view: a scroll bar that shows where the changes are."""

from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from timemachine.system.language import _
from timemachine.ui.comparison.colours import faded, signal_colour
from timemachine.ui.comparison.navigation import OverviewMark
from timemachine.ui.style.theme import theme

_SMALLEST_THUMB = 24
_SMALLEST_MARK = 4
_REACH = 4


class Overview(QWidget):
    """A scroll bar with a mark for each change. Clicking a mark goes to that change."""

    scrolled = Signal(float)  # the share of the whole that should be above the view
    change_chosen = Signal(int)

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.marks: list[OverviewMark] = []
        self._visible = (0.0, 1.0)
        self._grip: float | None = None
        self.setAccessibleName(_("Overview of the changes"))
        self.setCursor(Qt.CursorShape.ArrowCursor)

    def show_marks(self, marks: list[OverviewMark]) -> None:
        self.marks = marks
        self.update()

    def show_visible(self, top: float, bottom: float) -> None:
        self._visible = (top, bottom)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        painter, colours = QPainter(self), theme().colours
        painter.fillRect(self.rect(), QColor(colours.panel))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        for mark in self.marks:
            painter.setBrush(signal_colour(mark.op))
            area = self._area(mark.top, mark.bottom, _SMALLEST_MARK)
            painter.drawRoundedRect(area.adjusted(4, 0, -4, 0), 1.5, 1.5)
        if self._scrolls():
            painter.setPen(QColor(colours.muted))
            painter.setBrush(faded(colours.control_line, 0.55))
            painter.drawRoundedRect(self._thumb().adjusted(1.5, 0.5, -1.5, -0.5), 4, 4)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() != Qt.MouseButton.LeftButton:
            return
        y = event.position().y()
        if not (self._scrolls() and self._thumb().top() <= y <= self._thumb().bottom()):
            if mark := self._mark_at(y):
                self.change_chosen.emit(mark.change)
            else:
                self.scrolled.emit(y / self.height() - (self._visible[1] - self._visible[0]) / 2)
        self._grip = y / self.height() - self._visible[0]

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._grip is not None:
            self.scrolled.emit(event.position().y() / self.height() - self._grip)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._grip = None

    def _mark_at(self, y: float) -> OverviewMark | None:
        """The small mark near `y`, if any. A click on a long change scrolls to that part of it instead."""
        areas = [(self._area(mark.top, mark.bottom, _SMALLEST_MARK), mark) for mark in self.marks]
        near = [
            (abs(area.center().y() - y), mark)
            for area, mark in areas
            if area.top() - _REACH <= y <= area.bottom() + _REACH and area.height() <= self._thumb().height()
        ]
        return min(near)[1] if near else None

    def _scrolls(self) -> bool:
        return self._visible[1] - self._visible[0] < 1

    def _thumb(self) -> QRectF:
        return self._area(*self._visible, _SMALLEST_THUMB)

    def _area(self, top: float, bottom: float, smallest: int) -> QRectF:
        height = max(smallest, (bottom - top) * self.height())
        y = (top + bottom) / 2 * self.height() - height / 2
        return QRectF(0, min(max(y, 0), self.height() - height), self.width(), height)
