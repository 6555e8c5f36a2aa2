"""How each kind of change looks, the same in every view."""

from typing import NamedTuple

from PySide6.QtCore import QRect, QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from timemachine.compare.values import Op
from timemachine.ui.comparison.versions import BEFORE
from timemachine.ui.style.theme import theme


class MarkColours(NamedTuple):
    """The colours for removed text, or for added text."""

    text: str
    wash: str  # behind a whole paragraph or row
    mark: str  # behind the words themselves


def mark_colours(side: int) -> MarkColours:
    colours = theme().colours
    if side == BEFORE:
        return MarkColours(colours.removed_text, colours.removed_wash, colours.removed_mark)
    return MarkColours(colours.added_text, colours.added_wash, colours.added_mark)


def wash(op: Op, side: int) -> QColor:
    return QColor(theme().colours.moved_wash if op is Op.MOVED else mark_colours(side).wash)


def signal_colour(op: Op) -> QColor:
    """The strong colour for a kind of change, which can be noticed even as a small mark on the overview."""
    colours = theme().colours
    red = "#f0716a" if colours.dark else "#d6403a"
    blue = colours.accent_text if colours.dark else colours.primary
    return QColor({Op.ADDED: colours.good, Op.REMOVED: red, Op.MOVED: colours.lanes[1]}.get(op, blue))


def faded(colour: QColor | str, opacity: float) -> QColor:
    result = QColor(colour)
    result.setAlphaF(opacity)
    return result


def paint_mark(painter: QPainter, area: QRectF, colour: QColor | str) -> None:
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(colour))
    painter.drawRoundedRect(area.adjusted(-1, 1, 1, -1), 3, 3)


def paint_found(painter: QPainter, area: QRectF, *, current: bool) -> None:
    colours = theme().colours
    paint_mark(painter, area, "#5c4a12" if colours.dark else "#ffe58a")
    if current:
        painter.setPen(QColor(colours.text))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawRoundedRect(area.adjusted(-1.5, 0.5, 1.5, -0.5), 3, 3)


def paint_absence(painter: QPainter, area: QRect, text: str) -> None:
    painter.fillRect(area, QColor(theme().colours.panel))
    painter.setFont(theme().font())
    painter.setPen(QColor(theme().colours.muted))
    painter.drawText(
        area.adjusted(12, 0, -12, 0), Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, text
    )
