"""Showing a place's recovery key, and saving or printing its sheet."""

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QFontDatabase
from PySide6.QtWidgets import QWidget

from timemachine.second_copy import sheet
from timemachine.second_copy.place import CopyPlace
from timemachine.service import second_copies
from timemachine.system.display import printable
from timemachine.system.language import _
from timemachine.ui.dialogs.basic import choose_new_name
from timemachine.ui.dialogs.second_copy.step import Step
from timemachine.ui.notices.bar import Tone
from timemachine.ui.session import Session
from timemachine.ui.widgets.basic import Button, Label, column, frame


def open_sheet(parent: QWidget, session: Session, place: CopyPlace) -> None:
    dialog = SheetDialog(parent, session, place)
    dialog.open()
    dialog.work(lambda progress: sheet.recovery_key(place), dialog.show_key)


class SheetDialog(Step):
    """Shows the recovery key, and offers the sheet."""

    def __init__(self, parent: QWidget, session: Session, place: CopyPlace) -> None:
        lead = _(
            "The sheet says where your second copy is, and has the key that opens it if you forget the passphrase. "
            "Print it, or save it away from this computer. Without it or the passphrase, no one can open the copy."
        )
        super().__init__(parent, session, _("Keep your recovery sheet"), lead, _("Save as PDF…"), width=560)
        self._place = place
        self.key = Label("\n\n", centred=True)
        fixed = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont).family()
        self.key.setStyleSheet(f'font-family: "{fixed}"; font-weight: 600;')
        self.key.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.outcome = Label(wrap=True)
        title = Label(_("Recovery key"), "muted", centred=True)
        self.body.addWidget(frame(Tone.INFO, column(title, self.key, margins=(14, 12, 14, 14))))
        self.body.addWidget(self.outcome)
        self.outcome.hide()
        self.buttons.insertWidget(self.buttons.count() - 1, Button(_("Print…"), self._print))
        self.cancel_button.set_label(_("Later"))

    def show_key(self, identity: str) -> None:
        self.key.setText(sheet.in_groups(identity))

    def confirm(self) -> None:
        choose_new_name(self, _("Save the recovery sheet"), _("Recovery sheet") + ".pdf", self._save)

    def _save(self, file: Path) -> None:
        message = _("The recovery sheet is saved as {file}. Print it, and keep it away from this computer.")
        self.work(
            lambda progress: second_copies.save_sheet(
                self._place, file if file.suffix else file.with_suffix(".pdf")
            ),
            lambda saved: self._settle(message.format(file=printable(str(saved)))),
        )

    def _print(self) -> None:
        self.work(lambda progress: sheet.sheet_html(self._place), self._choose_printer)

    def _choose_printer(self, html: str) -> None:
        from timemachine.ui.paper import print_page

        if print_page(html, self):
            self._settle(_("The sheet was sent to the printer."))

    def _settle(self, outcome: str) -> None:
        self.outcome.setText(outcome)
        self.outcome.show()
        self.cancel_button.set_label(_("Done"))
        self.fit()
