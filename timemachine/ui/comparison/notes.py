"""What there is to say about a comparison, always in sight above it."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QScrollArea

from timemachine.system.language import _
from timemachine.ui.comparison.view import margin
from timemachine.ui.style.theme import theme
from timemachine.ui.widgets.basic import Label


class Notes(QScrollArea):
    """The banner of notes above a comparison. It is as tall as its text up to a limit, and then scrolls."""

    def __init__(self) -> None:
        super().__init__()
        self.label = Label(wrap=True)
        self.label.setContentsMargins(margin(), 5, margin(), 5)
        self.label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._warning = False
        self._tallest = 0
        self.setWidget(self.label)
        self.setWidgetResizable(True)
        self.setFrameShape(QScrollArea.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setAccessibleName(_("Notes"))
        theme().changed.connect(self._restyle)

    def say(self, notes: list[str], *, warning: bool = False) -> None:
        self.label.setText("\n".join(notes))
        self.setAccessibleDescription(self.label.text())
        self._warning = warning
        self._restyle()
        self.setVisible(bool(notes))

    def limit_height(self, tallest: int) -> None:
        self._tallest = tallest
        self._fit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    def _restyle(self) -> None:
        colours = theme().colours
        wash = colours.warning_wash if self._warning else colours.accent_wash
        self.setStyleSheet(f"QScrollArea, QLabel {{ background: {wash} }}")
        self._fit()

    def _fit(self) -> None:
        parent = self.parentWidget()
        needed = self.label.heightForWidth(parent.width() if parent else self.width())
        self.setFixedHeight(max(0, min(needed, self._tallest)))
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus if needed > self._tallest else Qt.FocusPolicy.NoFocus)
