"""One place in the list of a folder's second copies."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame

from timemachine.second_copy.state import CopyInfo
from timemachine.system.language import _
from timemachine.ui.notices.bar import Tone
from timemachine.ui.notices.status_text import copy_state_text
from timemachine.ui.widgets.basic import ElidedLabel, Label, MenuButton, column, row, set_role


class PlaceCard(QFrame):
    """A place's name, how its copy stands, and a menu of what can be done with it."""

    def __init__(self, info: CopyInfo) -> None:
        super().__init__()
        self.info = info
        self.name = ElidedLabel(role="strong")
        self.traits = Label(role="small")
        self.state = Label(wrap=True)
        self.state.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.more = MenuButton(_("More"), "compact")
        top = row(column(self.name, self.traits, spacing=1), self.more)
        top.setStretch(0, 1)
        self.setLayout(column(top, self.state, spacing=6, margins=(14, 10, 10, 12)))

    def show_info(self, info: CopyInfo, *, is_copying: bool) -> None:
        self.info = info
        self.name.setText(info.place.name)
        self.more.setAccessibleName(_("More for {place}").format(place=info.place.name))
        traits = (
            _("Encrypted") if info.is_encrypted else _("Not encrypted"),
            _("For all folders") if info.is_shared else _("For this folder only"),
        )
        self.traits.setText(" · ".join(traits))
        said = "\n".join(filter(None, (copy_state_text(info), info.problem)))
        self.state.setText(_("Being refreshed…") if is_copying else said)
        is_waiting = info.place.server and info.is_connected and info.refreshed is not None
        if is_copying or (is_waiting and not (info.is_current or info.problem)):
            set_role(self, Tone.INFO)
        else:
            is_well = info.is_current and not (info.problem or info.is_on_same_drive)
            set_role(self, Tone.GOOD if is_well else Tone.WARNING)
