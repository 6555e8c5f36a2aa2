"""Asking for a checkpoint's name and note."""

from collections.abc import Callable

from PySide6.QtWidgets import QLineEdit, QWidget

from timemachine.model import Snapshot
from timemachine.service.describe import one_line
from timemachine.system.language import _
from timemachine.ui.dialogs.basic import Dialog, name_field


class CheckpointDialog(Dialog):
    """Passes the name and the note to `on_confirm`. A note that was not edited is None, and keeps its lines."""

    def __init__(self, parent: QWidget, title: str, snapshot: Snapshot | None) -> None:
        lead = _("A checkpoint is a snapshot with a name. It is easy to find again, and is kept for good.")
        super().__init__(parent, title, lead, _("Save"))
        self.field = name_field((snapshot.name if snapshot else None) or "", _("For example: planning v2"))
        self._first_note = one_line(snapshot.note if snapshot else None)
        self.note = QLineEdit(self._first_note, placeholderText=_("A note, if you like"))
        self.note.setAccessibleName(_("Note"))
        self.note.setCursorPosition(0)
        for field in (self.field, self.note):
            self.body.addWidget(field)
        self.field.setFocus()
        self.on_confirm: Callable[[str, str | None], object] = lambda name, note: None

    def confirm(self) -> None:
        self.on_confirm(self.field.text(), None if self.note.text() == self._first_note else self.note.text())
