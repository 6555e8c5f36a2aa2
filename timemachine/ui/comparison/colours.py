"""How each kind of change looks, the same in every view."""

from functools import lru_cache
from typing import NamedTuple

from PySide6.QtCore import QRect, QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from timemachine.compare.values import Op
from timemachine.ui.comparison.versions import BEFORE
from timemachine.ui.style.theme import theme

_LEAST_CONTRAST = 4.5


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
    """The colour behind a changed paragraph or row. SAME stands for a change of formatting alone."""
    colours = theme().colours
    return QColor(
        {Op.MOVED: colours.moved_wash, Op.SAME: colours.format_wash}.get(op, mark_colours(side).wash)
    )


def signal_colour(op: Op) -> QColor:
    """The strong colour for a kind of change, which can be noticed even as a small mark on the overview.

    SAME stands for a change of formatting alone.
    """
    colours = theme().colours
    red = "#f0716a" if colours.dark else "#d6403a"
    blue = colours.accent_text if colours.dark else colours.primary
    others = {Op.ADDED: colours.good, Op.MOVED: colours.moved_text, Op.SAME: colours.format_text}
    return QColor(red if op is Op.REMOVED else others.get(op, blue))


def document_fill(colour: str) -> str:
    """A document's highlight or fill ("RRGGBB") as the theme shows it. Dark turns bright ones into deep ones."""
    fill = QColor(f"#{colour}")
    if not fill.isValid() or fill == QColor("white"):
        return theme().colours.surface
    if theme().colours.dark and fill.lightnessF() > 0.3:
        return QColor.fromHslF(fill.hslHueF(), min(fill.hslSaturationF(), 0.6), 0.22).name()
    return fill.name()


def document_ink(colour: str, behind: str) -> str:
    """A document's text colour ("RRGGBB", or "" for the ordinary one), made legible on the colour `behind`."""
    ink = QColor(f"#{colour}")
    ordinary = not ink.isValid() or ink.value() < 48
    return legible(theme().colours.text if ordinary else ink.name(), behind)


@lru_cache(maxsize=1024)
def legible(colour: str, behind: str) -> str:
    """The nearest lighter or darker colour of the same hue that has enough contrast with `behind`."""
    ink, paper = QColor(colour), QColor(behind)
    step = 0.03 if contrast(QColor("white"), paper) > contrast(QColor("black"), paper) else -0.03
    hue, saturation, lightness = ink.hslHueF(), ink.hslSaturationF(), ink.lightnessF()
    if contrast(ink, paper) < _LEAST_CONTRAST and saturation < 0.3 and not 0.2 < lightness < 0.8:
        return "#ffffff" if step > 0 else "#000000"
    while contrast(ink, paper) < _LEAST_CONTRAST:
        lightness = min(max(lightness + step, 0), 1)
        ink = QColor(QColor.fromHslF(hue, saturation, lightness).name())
    return ink.name()


def contrast(one: QColor, other: QColor) -> float:
    """The contrast ratio of two colours, as WCAG defines it."""
    darker, lighter = sorted(map(_luminance, (one, other)))
    return (lighter + 0.05) / (darker + 0.05)


def _luminance(colour: QColor) -> float:
    red, green, blue = (
        part / 12.92 if part <= 0.04045 else ((part + 0.055) / 1.055) ** 2.4
        for part in (colour.redF(), colour.greenF(), colour.blueF())
    )
    return float(0.2126 * red + 0.7152 * green + 0.0722 * blue)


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
