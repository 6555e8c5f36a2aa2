"""The buttons that stand on the current change."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QWidget

from timemachine.system.language import _, ngettext
from timemachine.ui.comparison.view import Offers
from timemachine.ui.widgets.basic import Button, row


def put_back_label(count: int) -> str:
    if count <= 1:
        return _("Put back")
    return ngettext("Put back {n} change", "Put back {n} changes", count).format(n=count)


class ChangeBar(QWidget):
    """Put back, Copy and History in a row. The view that owns it places it."""

    put_back_requested = Signal()
    copy_requested = Signal()
    history_requested = Signal()

    def __init__(self, parent: QWidget, history_label: str) -> None:
        """`history_label` is such as "History of this cell"."""
        super().__init__(parent)
        self._history_label = history_label
        self.put_back = Button(_("Put back"), self.put_back_requested.emit, "put-back", icon_name="put-back")
        self.copy = Button(_("Copy"), self.copy_requested.emit, "small-link")
        self.copy.setAccessibleName(_("Copy old text"))
        self.history = Button(history_label, self.history_requested.emit, "small-link")
        self.history.setAccessibleName(history_label)
        self._row = row(self.put_back, self.copy, self.history, spacing=6)
        self.setLayout(self._row)
        self.setCursor(Qt.CursorShape.ArrowCursor)

    def show_offers(self, offers: Offers, room: int, *, changes: int = 1, copied: bool = False) -> None:
        """Shows the offered buttons, and takes their size. Their words are shortened to fit in `room`."""
        self.put_back.setVisible(offers.put_back)
        self.put_back.set_label(put_back_label(changes))
        self.copy.setVisible(offers.copy)
        self.copy.set_label(_("Copied") if copied else _("Copy") if offers.put_back else _("Copy old text"))
        self.history.setVisible(offers.history)
        for label in (self._history_label, _("History")):
            self.history.set_label(label)
            self._row.invalidate()
            if self._row.sizeHint().width() <= room:
                break
        self.resize(self._row.sizeHint())
