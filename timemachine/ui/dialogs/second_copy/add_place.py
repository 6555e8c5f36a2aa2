"""Adding a place for second copies: where, whether encrypted, and for which folders."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QWidget

from timemachine.second_copy import prepare, setup
from timemachine.second_copy.encryption.key_files import Secret
from timemachine.second_copy.prepare import KeyNeed
from timemachine.second_copy.storage.server import Login, Server
from timemachine.service import second_copies
from timemachine.service.protected_folder import ProtectedFolder
from timemachine.service.second_copies import PlaceReady, PlaceRequest
from timemachine.system.language import _
from timemachine.system.progress import Progress
from timemachine.ui.dialogs.second_copy.passphrase import NewPassphraseDialog, UnlockDialog
from timemachine.ui.dialogs.second_copy.place_form import CloudFolders, PlaceForm
from timemachine.ui.dialogs.second_copy.step import Step
from timemachine.ui.session import Session
from timemachine.ui.widgets.basic import Label, frame


class AddPlaceDialog(Step):
    """Sets a place up, and copies nothing yet. `then` also hears whether it was given a new key."""

    def __init__(
        self,
        parent: QWidget,
        session: Session,
        folder: ProtectedFolder,
        clouds: CloudFolders,
        then: Callable[[PlaceReady, bool], object],
    ) -> None:
        lead = _("A place outside your home also survives a fire or a burglary.")
        super().__init__(
            parent, session, _("Where should the second copy go?"), lead, _("Continue…"), width=600
        )
        self._folder, self._then, self._wants_encryption = folder, then, True
        self.form = PlaceForm(self, clouds, _("Choose where to keep the second copy"))
        self.encrypt = QCheckBox(_("Encrypt it, so that only I can read it"))
        self.encrypt.setChecked(True)
        self.warning = Label(setup.not_encrypted(), "muted", wrap=True)
        self.everything = QCheckBox(_("Use it for all my folders, also those I add later"))
        self.everything.setChecked(not second_copies.is_sample(folder))
        for widget in (self.form, frame("rule"), self.everything, self.encrypt, self.warning):
            self.body.addWidget(widget)
        self.warning.hide()
        if not self.everything.isChecked():
            self.everything.hide()
        self.encrypt.clicked.connect(self._choose_encryption)
        self.form.changed.connect(self._adapt)

    def confirm(self) -> None:
        self.form.read(self._look)

    def _choose_encryption(self, wanted: bool) -> None:
        self._wants_encryption = wanted
        self._adapt()

    def _adapt(self) -> None:
        self.encrypt.setEnabled(not self.form.is_server)
        self.encrypt.setChecked(self.form.is_server or self._wants_encryption)
        self.warning.setVisible(not self.encrypt.isChecked())
        self.clear_problem()

    def _look(self, where: Path | Server, login: Login | None) -> None:
        library, encrypt = self._session.library, self.encrypt.isChecked()
        folder = None if self.everything.isChecked() else self._folder

        def set_up(secret: Secret, progress: Progress) -> PlaceReady:
            return second_copies.set_up(
                library, folder, PlaceRequest(where, encrypt, True, secret, login), progress
            )

        def ask(need: KeyNeed) -> None:
            def finish(ready: PlaceReady) -> None:
                self.accept()
                self._then(ready, need is KeyNeed.NEW_PASSPHRASE)

            if need is KeyNeed.NEW_PASSPHRASE:
                title = _("Choose a passphrase")
                NewPassphraseDialog(self, self._session, title, _("Start copying"), set_up, finish).open()
            elif need is KeyNeed.ITS_SECRET:
                UnlockDialog(self, self._session, set_up, finish).open()
            else:
                self.work(lambda progress: set_up(Secret(), progress), finish)

        if encrypt:
            self.work(
                lambda progress: prepare.key_need(where, login, library.reserved_places(), progress), ask
            )
        else:
            ask(KeyNeed.NOTHING)
