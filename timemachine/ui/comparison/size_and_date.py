"""What is shown when the contents cannot be: each version's size and date."""

from PySide6.QtCore import QRect, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QPainter, QPaintEvent

from timemachine.system.display import size_text
from timemachine.system.language import _
from timemachine.ui.comparison.colours import paint_absence
from timemachine.ui.comparison.versions import AFTER, Versions
from timemachine.ui.comparison.view import View, margin, side_columns
from timemachine.ui.style.icons import paint_icon
from timemachine.ui.style.theme import theme

_CENTRED = Qt.AlignmentFlag.AlignHCenter | Qt.TextFlag.TextWordWrap


class SizeAndDateView(View):
    """The view that shows only each version's size and date."""

    def __init__(self, versions: Versions) -> None:
        super().__init__()
        self._versions = versions
        self.setAccessibleName(_("Size and date"))
        self.setAccessibleDescription(
            "\n".join(", ".join([versions[side].label, *self.facts(side)]) for side in versions.sides)
        )
        theme().changed.connect(self.update)

    def facts(self, side: int) -> list[str]:
        version, before = self._versions[side], self._versions.before
        if version.size is None:
            return [self._versions.absence(side)]
        lines = [size_text(version.size)]
        if version.modified:
            lines.append(_("Last changed: {date}").format(date=version.modified))
        if side == AFTER and before and before.size is not None:
            growth = version.size - before.size
            wording = _("{size} larger") if growth > 0 else _("{size} smaller")
            lines.append(wording.format(size=size_text(abs(growth))) if growth else _("The same size"))
        return lines

    def paintEvent(self, event: QPaintEvent) -> None:
        painter = QPainter(self)
        colours, px = theme().colours, theme().px
        columns = side_columns(self.width(), self._versions.alone)
        width = columns[AFTER][1] - margin()
        lines = {side: self._lines(side, width) for side in self._versions.sides}
        text_height = max(sum(height for _text, _font, height in each) for each in lines.values())
        icon = px(44) if self.height() > text_height + px(70) else 0
        top = max(0, (self.height() - icon - text_height) * 2 // 5)
        for side, each in lines.items():
            left = columns[side][0] + margin() // 2
            if absence := self._versions.absence(side):
                paint_absence(painter, QRect(columns[side][0], 0, columns[side][1], self.height()), absence)
                continue
            if icon:
                paint_icon(painter, "file", colours.muted, QRectF(left + (width - icon) / 2, top, icon, icon))
            y = top + icon * 5 // 4
            for index, (text, font, height) in enumerate(each):
                painter.setFont(font)
                painter.setPen(QColor(colours.muted if index else colours.text))
                painter.drawText(QRect(left, y, width, height), _CENTRED, text)
                y += height

    def _lines(self, side: int, width: int) -> list[tuple[str, QFont, int]]:
        """Each fact with its font and its height."""
        lines = []
        for index, text in enumerate(self.facts(side)):
            font = theme().font(0.95) if index else theme().font(1.2, bold=True)
            lines.append(
                (text, font, QFontMetrics(font).boundingRect(0, 0, width, 0, _CENTRED, text).height() + 3)
            )
        return lines
