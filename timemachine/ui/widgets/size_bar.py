"""A bar that shows what takes some room, with a legend beneath it."""

from collections.abc import Sequence

from msgspec import Struct
from PySide6.QtCore import QRect, QRectF
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPaintEvent
from PySide6.QtWidgets import QWidget

from timemachine.system.display import size_text
from timemachine.ui.style.theme import theme
from timemachine.ui.widgets.row_list import RIGHT, draw_text, fill_rounded

_BAR, _GAP, _LEGEND = 10, 6, 18


class Part(Struct, frozen=True):
    """One named and coloured segment of a `SizeBar`. Its size is in bytes."""

    name: str
    size: int
    colour: str


class SizeBar(QWidget):
    """A horizontal bar divided into parts by their size, with a legend."""

    def __init__(self) -> None:
        super().__init__()
        self._parts: Sequence[Part] = ()
        self._bound: Part | None = None
        self.setFixedHeight(theme().px(_BAR + _GAP + _LEGEND))

    def show_parts(self, parts: Sequence[Part], bound: Part | None = None) -> None:
        """Shows the parts against `bound`, the room that they have. If they exceed it, a line marks its end."""
        self._parts, self._bound = [part for part in parts if part.size > 0], bound
        self.setAccessibleName(", ".join(_words(part) for part in (*self._parts, bound) if part))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        painter = QPainter(self)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        self._paint_bar(painter)
        self._paint_legend(painter)

    def _paint_bar(self, painter: QPainter) -> None:
        look, bound = theme(), self._bound
        bar, outline = QRectF(0, look.px(2), self.width(), look.px(_BAR - 2)), QPainterPath()
        outline.addRoundedRect(bar, bar.height() / 2, bar.height() / 2)
        used = sum(part.size for part in self._parts)
        scale = bar.width() / max(used, bound.size if bound else 0, 1)
        painter.setClipPath(outline)
        painter.fillRect(bar, QColor(look.colours.neutral_wash))
        left = 0.0
        for part in self._parts:
            painter.fillRect(QRectF(left, bar.top(), part.size * scale, bar.height()), QColor(part.colour))
            if left:  # so that colour is not the only thing that parts them
                painter.fillRect(QRectF(left - 1, bar.top(), 2, bar.height()), QColor(look.colours.surface))
            left += part.size * scale
        painter.setClipping(False)
        if bound and used > bound.size:
            fill_rounded(
                painter, QRectF(bound.size * scale - 1, 0, 2, look.px(_BAR + 2)), look.colours.text, 1
            )

    def _paint_legend(self, painter: QPainter) -> None:
        look, px = theme(), theme().px
        line, font = QRect(0, px(_BAR + _GAP), self.width(), px(_LEGEND)), look.font(0.9)
        if bound := self._bound:
            line.setRight(
                line.right() - draw_text(painter, line, _words(bound), font, bound.colour, RIGHT) - px(8)
            )
        for part in self._parts:
            if line.width() > px(40):
                dot = QRectF(line.left(), line.center().y() - px(3), px(8), px(8))
                fill_rounded(painter, dot, part.colour, px(4))
                line.setLeft(line.left() + px(13))
                line.setLeft(
                    line.left() + draw_text(painter, line, _words(part), font, look.colours.muted) + px(16)
                )


def _words(part: Part) -> str:
    return f"{part.name} {size_text(part.size)}"
