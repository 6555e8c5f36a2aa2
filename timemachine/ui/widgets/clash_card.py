"""A choice between two versions of one passage, cell or file."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QButtonGroup, QFrame, QRadioButton

from timemachine.compare.edit.values import Choice, Clash
from timemachine.system.language import _
from timemachine.ui.widgets.basic import STRETCH, Label, column, frame, no_mnemonic, row, set_role

_LONGEST = 280


class ClashCard(QFrame):
    """Shows both sides of a clash under their names. Neither is chosen until the user chooses."""

    def __init__(
        self,
        title: str,
        clash: Clash,
        names: tuple[str, str],
        chosen: Callable[[Choice], object],
        *,
        both: bool,
    ) -> None:
        super().__init__()
        set_role(self, "clash")
        self.buttons: dict[Choice, QRadioButton] = {}
        group, sides = QButtonGroup(self), row()
        for choice, name in zip(Choice, (*names, _("Keep both")), strict=True):
            button = self.buttons[choice] = QRadioButton(no_mnemonic(name), self)
            button.setChecked(choice is clash.choice)
            button.clicked.connect(lambda _checked, choice=choice: chosen(choice))
            group.addButton(button)
        for choice, text in ((Choice.MINE, clash.mine), (Choice.THEIRS, clash.theirs)):
            shown = text if len(text) <= _LONGEST else text[:_LONGEST] + "…"
            words = Label(shown or _("Not there"), "" if text else "muted", wrap=True)
            words.setAlignment(Qt.AlignmentFlag.AlignTop)
            self.buttons[choice].setAccessibleDescription(words.text())
            sides.addWidget(
                frame(
                    "option", column(self.buttons[choice], words, STRETCH, spacing=3, margins=(10, 8, 10, 8))
                ),
                1,
            )
        self.buttons[Choice.BOTH].setVisible(both)
        self.setLayout(
            column(Label(title, wrap=True), sides, self.buttons[Choice.BOTH], margins=(12, 10, 12, 10))
        )


def can_keep_both(clash: Clash) -> bool:
    return clash.has_room_for_both and bool(clash.mine and clash.theirs)
