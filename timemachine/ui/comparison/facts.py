"""What is shown when the contents cannot be: each version's size and date."""

from PySide6.QtCore import QRect, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetrics, QPainter, QPaintEvent

from timemachine.system.display import size_text
from timemachine.system.language import _
from timemachine.ui.comparison.versions import AFTER, Versions
from timemachine.ui.comparison.view import View, margin, side_columns
from timemachine.ui.icons import paint_icon
from timemachine.ui.theme import theme


class FactsView(View):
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
        text_height = 4 * QFontMetrics(theme().font()).lineSpacing()
        icon = px(44) if self.height() > text_height + px(70) else 0
        top = max(4, (self.height() - icon - text_height) * 2 // 5)
        columns = side_columns(self.width(), self._versions.alone)
        flags = Qt.AlignmentFlag.AlignHCenter | Qt.TextFlag.TextWordWrap
        for side in self._versions.sides:
            left, width = columns[side]
            exists = self._versions[side].size is not None
            if icon and exists:
                paint_icon(painter, "file", colours.muted, QRectF(left + (width - icon) / 2, top, icon, icon))
            area = QRect(left + margin() // 2, top + icon * 5 // 4, width - margin(), self.height())
            for index, line in enumerate(self.facts(side)):
                leading = exists and index == 0
                painter.setFont(theme().font(1.2, bold=True) if leading else theme().font())
                painter.setPen(QColor(colours.text if leading else colours.muted))
                painter.drawText(area, flags, line)
                area.setTop(painter.boundingRect(area, flags, line).bottom() + px(3))
