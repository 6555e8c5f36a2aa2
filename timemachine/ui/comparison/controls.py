"""The row of switches above a view."""

from PySide6.QtCore import Signal
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QButtonGroup, QWidget

from timemachine.ui.comparison.view import margin
from timemachine.ui.style.theme import theme
from timemachine.ui.widgets.basic import STRETCH, Button, Item, row


class Chip(Button):
    """A small button that is either on or off."""

    def __init__(self, text: str) -> None:
        super().__init__(text, role="chip")
        self.setCheckable(True)


class ChipGroup(QWidget):
    """A row of chips of which exactly one is on. The arrow keys move between them."""

    chosen = Signal(int)

    def __init__(self, name: str, *texts: str) -> None:
        super().__init__()
        self.chips = [Chip(text) for text in texts]
        self._group = QButtonGroup(self)
        for index, chip in enumerate(self.chips):
            self._group.addButton(chip, index)
        self.chips[0].setChecked(True)
        self._group.idToggled.connect(self._report)
        self.setAccessibleName(name)
        self.setLayout(row(*self.chips, spacing=4))

    def choose(self, index: int) -> None:
        self.chips[index].setChecked(True)

    def _report(self, index: int, checked: bool) -> None:
        if checked:
            self.chosen.emit(index)


class Toolbar(QWidget):
    """A row of controls at the left and the right, with a line beneath it."""

    def __init__(self, left: Item, right: Item = 0) -> None:
        super().__init__()
        self.setLayout(row(left, STRETCH, right, spacing=6, margins=(margin(), 5, margin(), 6)))

    def paintEvent(self, event: QPaintEvent) -> None:
        QPainter(self).fillRect(0, self.height() - 1, self.width(), 1, QColor(theme().colours.line))
