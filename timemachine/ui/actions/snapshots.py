"""Actions on the entries of a history: checkpoints, names, branches, and deleting for good."""

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from timemachine.history.names import delete_branch, name_snapshot, rename_branch
from timemachine.model import Branch, Saved, Snapshot
from timemachine.system.language import _
from timemachine.ui.dialogs.basic import NameDialog, ask
from timemachine.ui.session import FolderState, Session


class SnapshotActions(QObject):
    """Saves checkpoints, renames and deletes snapshots and branches, and forgets files."""

    saved = Signal(object)  # a new checkpoint's id

    def __init__(self, session: Session, window: QWidget) -> None:
        super().__init__(window)
        self._session, self._window = session, window

    def save_checkpoint(self, state: FolderState) -> None:
        lead = _("A checkpoint is a snapshot with a name, so it is easy to find again.")
        dialog = NameDialog(self._window, _("Save a checkpoint"), lead, _("Save"))

        def show(saved: Saved) -> None:
            self.saved.emit(saved.snapshot.id)

        dialog.on_confirm = lambda name: dialog.write(
            self._session, state.folder, lambda progress: state.folder.save(progress, name), show
        )
        dialog.open()

    def name_snapshot(self, state: FolderState, snapshot: Snapshot, name: str) -> None:
        self._session.write_or_report(
            _("The name was not changed."),
            lambda progress: name_snapshot(state.folder.history, snapshot.id, name),
            state.folder,
        )

    def rename_branch(self, state: FolderState, branch: Branch) -> None:
        dialog = NameDialog(self._window, _("Rename the branch"), "", _("Rename"), branch.name)
        dialog.on_confirm = lambda name: dialog.write(
            self._session,
            state.folder,
            lambda progress: rename_branch(state.folder.history, branch.id, name),
            lambda nothing: None,
        )
        dialog.open()

    def delete_branch(self, state: FolderState, branch: Branch) -> None:
        ask(
            self._window,
            _("Delete the branch “{name}”?").format(name=branch.name),
            _("Its checkpoints stay in the timeline; its other snapshots go. This cannot be undone."),
            _("Delete branch"),
            lambda: self._session.write_or_report(
                _("The branch was not deleted."),
                lambda progress: delete_branch(state.folder.history, branch.id),
                state.folder,
            ),
        )

    def delete_snapshot(self, state: FolderState, snapshot: Snapshot) -> None:
        from timemachine.ui.dialogs.forget import ForgetSnapshotDialog

        ForgetSnapshotDialog(self._window, self._session, state, snapshot).open()

    def forget_file(self, state: FolderState, path: str) -> None:
        from timemachine.ui.dialogs.forget import ForgetFileDialog

        ForgetFileDialog(self._window, self._session, state, path).open()
