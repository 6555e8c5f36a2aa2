"""Asking for a new passphrase, or for the passphrase or recovery key of a place."""

from collections.abc import Callable
from typing import Any

from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from timemachine.errors import BadInput
from timemachine.second_copy.encryption.key_files import Secret
from timemachine.system.language import _
from timemachine.system.progress import Progress
from timemachine.ui.dialogs.second_copy.step import Step, text_field
from timemachine.ui.session import Session
from timemachine.ui.widgets.basic import STRETCH, Button, Label, row

_SHORTEST = 10

Work = Callable[[Secret, Progress], Any]


class _SecretDialog(Step):
    """Runs `work` with what was typed. If that succeeds it closes, and `done` gets the result."""

    def __init__(
        self,
        parent: QWidget,
        session: Session,
        words: tuple[str, str, str],
        work: Work,
        done: Callable[[Any], object],
    ) -> None:
        super().__init__(parent, session, *words)
        self._work, self._done = work, done
        self.field = text_field(_("Passphrase"), secret=True)
        self.name = Label(_("Passphrase"))
        self.reveal = QCheckBox(_("Show what I type"))
        self.reveal.toggled.connect(self._set_echo)
        self.body.addWidget(self.name)
        self.body.addWidget(self.field)
        self.field.setFocus()

    def _set_echo(self) -> None:
        for field in self.findChildren(QLineEdit):
            field.setEchoMode(field.EchoMode.Normal if self.reveal.isChecked() else field.EchoMode.Password)

    def _try(self, secret: Secret) -> None:
        def finish(result: Any) -> None:
            self.accept()
            self._done(result)

        self.work(lambda progress: self._work(secret, progress), finish)


class NewPassphraseDialog(_SecretDialog):
    """Asks for a passphrase twice."""

    def __init__(
        self,
        parent: QWidget,
        session: Session,
        title: str,
        confirm: str,
        work: Work,
        done: Callable[[Any], object],
    ) -> None:
        lead = _(
            "You need it only to get your folders back on another computer. Four or five unrelated words make a "
            "good one. If you forget it, you can set a new one on this computer, or use the recovery key."
        )
        super().__init__(parent, session, (title, lead, confirm), work, done)
        self.again = text_field(_("The same again"), secret=True)
        for widget in (Label(_("The same again")), self.again, self.reveal):
            self.body.addWidget(widget)

    def confirm(self) -> None:
        if len(self.field.text().strip()) < _SHORTEST:
            message = _("That would be easy to guess. Use at least {n} characters.")
            self.show_problem(BadInput(message.format(n=_SHORTEST)))
        elif self.field.text() != self.again.text():
            self.show_problem(BadInput(_("The two are not the same. Type them again.")))
        else:
            self._try(Secret(self.field.text()))


class UnlockDialog(_SecretDialog):
    """Asks for what opens an encrypted place."""

    def __init__(self, parent: QWidget, session: Session, work: Work, done: Callable[[Any], object]) -> None:
        lead = _("Give the passphrase that was chosen for this place, or the recovery key from its sheet.")
        super().__init__(parent, session, (_("This place is encrypted"), lead, _("Unlock")), work, done)
        self._uses_key = False
        self.switch = Button(_("Use the recovery key"), self._switch, "link")
        self.body.addLayout(row(self.reveal, STRETCH, self.switch))

    def confirm(self) -> None:
        if not (typed := self.field.text()):
            self.show_problem(BadInput(_("“{field}” is empty. Fill it in.").format(field=self.name.text())))
        else:
            self._try(Secret(recovery_key=typed) if self._uses_key else Secret(typed))

    def _switch(self) -> None:
        self._uses_key = uses_key = not self._uses_key
        self.name.setText(_("Recovery key") if uses_key else _("Passphrase"))
        self.switch.set_label(_("Use the passphrase") if uses_key else _("Use the recovery key"))
        self.field.setAccessibleName(self.name.text())
        self.field.setPlaceholderText("AGE-SECRET-KEY-1…" if uses_key else "")
        self.field.clear()
        self.field.setFocus()
        self.reveal.setChecked(uses_key)
        self.show_problem(None)
