"""The first step of a recovery: where the second copy is, and what opens it."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QWidget

from timemachine.errors import Locked
from timemachine.second_copy import discovery
from timemachine.second_copy.discovery import FoundCopy
from timemachine.second_copy.storage.server import Login, Server
from timemachine.system.language import _
from timemachine.system.progress import Progress
from timemachine.ui.dialogs.second_copy.passphrase import UnlockDialog
from timemachine.ui.dialogs.second_copy.place_form import CloudFolders, PlaceForm
from timemachine.ui.dialogs.second_copy.step import Step
from timemachine.ui.notices.bar import Notice, Tone
from timemachine.ui.session import Session
from timemachine.ui.widgets.basic import Button


class FindCopiesDialog(Step):
    """Passes the copies in the place that the user names to `then`."""

    def __init__(
        self,
        parent: QWidget,
        session: Session,
        clouds: CloudFolders,
        then: Callable[[list[FoundCopy]], object],
    ) -> None:
        lead = _("If you have a recovery sheet, it says where.")
        super().__init__(parent, session, _("Where is the second copy?"), lead, _("Continue…"), width=600)
        self._then = then
        self.form = PlaceForm(self, clouds, _("Choose the drive or folder that holds the second copy"))
        self.form.hide_test()
        self.form.changed.connect(self.clear_problem)
        self.body.addWidget(self.form)

    def confirm(self) -> None:
        self.form.read(self._search)

    def _search(self, where: Path | Server, login: Login | None) -> None:
        def search(progress: Progress) -> tuple[list[FoundCopy], bool]:
            try:
                return discovery.find_copies(where, None, login, progress), False
            except Locked:  # the user is asked
                return discovery.plain_copies(where) if isinstance(where, Path) else [], True

        def answer(result: tuple[list[FoundCopy], bool]) -> None:
            copies, is_locked = result
            self._unlock(where, login, copies) if is_locked else self._finish(copies)

        self.work(search, answer)

    def _unlock(self, where: Path | Server, login: Login | None, plain: list[FoundCopy]) -> None:
        def skip() -> None:
            dialog.reject()
            self._finish(plain)

        def finish(found: list[FoundCopy]) -> None:
            if remark := discovery.left_out(plain, found):
                self._session.post(
                    Notice("left-out", Tone.WARNING, _("There are more copies there."), remark)
                )
            self._finish(found)

        dialog = UnlockDialog(
            self,
            self._session,
            lambda secret, progress: discovery.find_copies(where, secret, login, progress),
            finish,
        )
        if plain:
            dialog.buttons.insertWidget(0, Button(_("Show unencrypted copies"), skip))
        dialog.open()

    def _finish(self, copies: list[FoundCopy]) -> None:
        self.accept()
        self._then(copies)
