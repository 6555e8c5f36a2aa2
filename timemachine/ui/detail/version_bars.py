"""A file's versions in one strip: a bar for each, as tall as its change in size, with checkpoints named."""

import math
from collections.abc import Sequence

from PySide6.QtCore import QEvent, QRect, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QFontMetrics, QHelpEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QAbstractSlider, QSizePolicy, QToolTip

from timemachine.search.file_history import FileVersion
from timemachine.system.clock import local_time
from timemachine.system.language import _
from timemachine.ui import times
from timemachine.ui.style.theme import theme
from timemachine.ui.widgets.basic import plain_tooltip
from timemachine.ui.widgets.row_list import draw_text, fill_rounded

_BARS, _LOWEST, _WIDEST_STEP = 26, 7, 130
_LONGEST_NAME = 170


class VersionBars(QAbstractSlider):
    """A slider whose value is a version's place, from the oldest. Shift with a click adds a second version."""

    second_chosen = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.setOrientation(Qt.Orientation.Horizontal)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleName(_("Version, from the oldest to the newest"))
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self._versions: Sequence[FileVersion] = ()
        self._heights: list[float] = []
        self._named: list[int] = []
        self._shown: tuple[int, ...] = ()
        theme().changed.connect(self.updateGeometry)

    def show_versions(self, oldest_first: Sequence[FileVersion]) -> None:
        sizes = [each.entry.size if each.entry else 0 for each in oldest_first]
        changes = [
            math.log1p(abs(size - earlier)) for earlier, size in zip(sizes[:1] + sizes, sizes, strict=False)
        ]
        tallest = max(changes, default=0) or 1
        self._versions, self._heights = oldest_first, [change / tallest for change in changes]
        self._named = [place for place, each in enumerate(oldest_first) if each.checkpoints]
        self.blockSignals(True)
        self.setMaximum(max(0, len(sizes) - 1))
        self.blockSignals(False)
        self.update()

    def show_choice(self, newer: int, older: int | None) -> None:
        self._shown = (newer,) if older is None else (newer, older)
        self.blockSignals(True)
        self.setValue(newer)
        self.blockSignals(False)
        self.update()

    def place_of(self, version: int) -> QRectF:
        """The whole column that belongs to a version."""
        return QRectF(version * self._step(), 0, self._step(), theme().px(_BARS))

    def sizeHint(self) -> QSize:
        return QSize(200, theme().px(_BARS + 20))

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and event.type() is QEvent.Type.ToolTip and self._versions:
            version = self._versions[self._version_at(event.pos().x())]
            lines = [times.when(version.snapshot.time), *(f"★ {name}" for name in version.checkpoints)]
            QToolTip.showText(event.globalPos(), plain_tooltip("\n".join(lines)), self)
            return True
        return super().event(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        version = self._version_at(event.position().x())
        if event.modifiers() & (Qt.KeyboardModifier.ShiftModifier | Qt.KeyboardModifier.ControlModifier):
            self.second_chosen.emit(version)
        elif version == self.value():  # it may be one of two
            self.valueChanged.emit(version)
        else:
            self.setValue(version)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if not event.modifiers():
            self.setValue(self._version_at(event.position().x()))

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self._versions:
            return
        painter, colours, step = QPainter(self), theme().colours, self._step()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        every = math.ceil(2 / step)  # where bars would be thinner than a line, one stands for several
        for place in range(0, len(self._versions), every):
            self._paint_bar(painter, place, max(self._heights[place : place + every]), colours.bar)
        for place in self._named:
            self._paint_bar(painter, place, self._heights[place], colours.star)
        for place in reversed(self._shown):
            is_chosen = place == self._shown[0]
            self._paint_bar(
                painter, place, self._heights[place], colours.accent_text if is_chosen else colours.muted, 4
            )
        line = self.place_of(self.value())
        middle, width = line.center().x(), max(min(step, theme().px(22)), 8)
        if self.hasFocus():
            fill_rounded(
                painter, QRectF(middle - width / 2, line.bottom() + 1, width, 2), colours.accent_text, 1
            )
        self._paint_labels(painter)

    def _step(self) -> float:
        return min(theme().px(_WIDEST_STEP), self.width() / max(1, len(self._versions)))

    def _version_at(self, x: float) -> int:
        return max(0, min(int(x / self._step()), self.maximum()))

    def _paint_bar(
        self, painter: QPainter, place: int, share: float, colour: str, least: float = 1.5
    ) -> None:
        column, px = self.place_of(place), theme().px
        width, height = (
            max(least, min(column.width() * 0.6, px(14))),
            px(_LOWEST) + share * px(_BARS - _LOWEST),
        )
        bar = QRectF(column.center().x() - width / 2, column.bottom() - height, width, height)
        fill_rounded(painter, bar, colour, min(width / 2, 3))

    def _paint_labels(self, painter: QPainter) -> None:
        """Names the checkpoints and the two ends, leaving out whatever would cover a more useful label."""
        look, px, last = theme(), theme().px, len(self._versions) - 1
        font, taken = look.font(0.85), list[QRect]()
        named = sorted(self._named, key=lambda place: abs(place - self.value()))[:40]
        labels = [(place, "★ " + self._versions[place].checkpoints[-1]) for place in named]
        days = [local_time(self._versions[end].snapshot.time).date() for end in (0, last)]
        for end, day in zip((0, last), days, strict=True):
            labels.append(
                (
                    end,
                    times.when(self._versions[end].snapshot.time)
                    if days[0] == days[1]
                    else times.short_day(day),
                )
            )
        for place, text in labels:
            width = min(QFontMetrics(font).horizontalAdvance(text) + 2, px(_LONGEST_NAME))
            left = max(0, min(round(self.place_of(place).center().x() - width / 2), self.width() - width))
            area = QRect(left, px(_BARS + 3), width, px(16))
            if not any(area.adjusted(-px(8), 0, px(8), 0).intersects(other) for other in taken):
                taken.append(area)
                draw_text(painter, area, text, font, look.colours.muted)
