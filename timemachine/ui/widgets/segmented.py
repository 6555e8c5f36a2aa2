"""A choice of a few ways to show something, as buttons joined in one frame."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QButtonGroup, QFrame, QSizePolicy

from timemachine.ui.widgets.basic import Button, row


class Segmented(QFrame):
    """Joined buttons of which exactly one is on. The arrow keys move between them."""

    chosen = Signal(int)  # by the user, or by `choose`

    def __init__(self, name: str, *texts: str) -> None:
        super().__init__()
        self.buttons = [Button(text, role="segment") for text in texts]
        self._group = QButtonGroup(self)
        for index, button in enumerate(self.buttons):
            button.setCheckable(True)
            self._group.addButton(button, index)
        self.buttons[0].setChecked(True)
        self._group.idToggled.connect(self._report)
        self.setProperty("role", "segmented")
        self.setAccessibleName(name)
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self.setLayout(row(*self.buttons, spacing=0, margins=(1, 1, 1, 1)))

    def choose(self, index: int) -> None:
        self.buttons[index].setChecked(True)

    def current(self) -> int:
        return self._group.checkedId()

    def _report(self, index: int, checked: bool) -> None:
        if checked:
            self.chosen.emit(index)
