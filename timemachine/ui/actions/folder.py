"""Actions on a protected folder as a whole: its settings, storage, second copy and location."""

from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QWidget

from timemachine.system.language import _
from timemachine.ui.dialogs.basic import Dialog, choose_folder
from timemachine.ui.session import FolderState, Session
from timemachine.ui.widgets.basic import Label, set_role


class FolderActions:
    """Opens the dialogs about a protected folder, and saves, relocates or stops protecting it."""

    def __init__(self, session: Session, window: QWidget) -> None:
        self._session, self._window = session, window

    def save_now(self, state: FolderState) -> None:
        self._session.write_or_report(_("The folder was not saved."), state.folder.save, state.folder)

    def open_settings(self, state: FolderState) -> None:
        from timemachine.ui.dialogs.settings import SettingsDialog

        self._session.read(
            _("The settings could not be read."),
            lambda progress: state.folder.history.settings(),
            lambda current: SettingsDialog(self._window, self._session, state, current).open(),
        )

    def open_storage(self, state: FolderState) -> None:
        from timemachine.ui.dialogs.storage import StorageDialog

        StorageDialog(self._window, self._session, state).open()

    def open_second_copy(self, state: FolderState) -> None:
        from timemachine.ui.dialogs.second_copy.overview import open_second_copy

        open_second_copy(self._window, self._session, state)

    def show_skipped(self, state: FolderState) -> None:
        from timemachine.ui.dialogs.settings import SkippedDialog

        SkippedDialog(self._window, self._session, state).open()

    def find_folder(self, state: FolderState) -> None:
        def relocate(path: Path) -> None:
            self._session.write_or_report(
                _("That folder was not used."),
                lambda progress: self._session.library.relocate(state.folder, path),
                state.folder,
            )

        choose_folder(self._window, _("Where is {name} now?").format(name=state.name), relocate)

    def stop_protecting(self, state: FolderState) -> None:
        lead = _("Its files are not touched. Its history is kept, and returns if you protect it again.")
        dialog = Dialog(
            self._window, _("Stop protecting {name}?").format(name=state.name), lead, _("Stop protecting")
        )
        delete = QCheckBox(_("Also delete its history, for good"))
        delete.toggled.connect(
            lambda on: dialog.confirm_button.set_label(_("Delete history") if on else _("Stop protecting"))
        )
        delete.toggled.connect(lambda on: set_role(dialog.confirm_button, "danger" if on else "primary"))
        dialog.body.addWidget(delete)
        if state.status.second_copies:
            dialog.body.addWidget(Label(_("Its second copy stays until you delete it."), "muted", wrap=True))
        dialog.cancel_button.setDefault(True)

        def stop() -> None:
            for_good = delete.isChecked()
            self._session.write_or_report(
                _("The folder is still listed."),
                lambda progress: self._session.library.unprotect(state.folder, delete_history=for_good),
                state.folder,
            )

        dialog.accepted.connect(stop)
        dialog.open()
