"""Actions on the entries of a history: checkpoints, names, branches, and deleting for good."""

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from timemachine.history.branch_losses import only_on
from timemachine.history.names import delete_branch, make_main, name_snapshot, rename_branch, tidy
from timemachine.model import Branch, Change, ChangeKind, Saved, Snapshot
from timemachine.system.language import _, ngettext
from timemachine.ui.dialogs.basic import Dialog, ListDialog, NameDialog, ask
from timemachine.ui.dialogs.checkpoint import CheckpointDialog
from timemachine.ui.session import FolderState, Session
from timemachine.ui.widgets.basic import set_role
from timemachine.ui.widgets.item_list import Item, name_and_place


class SnapshotActions(QObject):
    """Saves checkpoints, renames and deletes snapshots and branches, and forgets files."""

    saved = Signal(object)  # a new checkpoint's id

    def __init__(self, session: Session, window: QWidget) -> None:
        super().__init__(window)
        self._session, self._window = session, window

    def save_checkpoint(self, state: FolderState) -> None:
        dialog = CheckpointDialog(self._window, _("Save a checkpoint"), None)

        def show(saved: Saved) -> None:
            self.saved.emit(saved.snapshot.id)

        dialog.on_confirm = lambda name, note: dialog.write(
            self._session, state.folder, lambda progress: state.folder.save(progress, name, note), show
        )
        dialog.open()

    def name_snapshot(self, state: FolderState, snapshot: Snapshot) -> None:
        title = _("Name and note") if snapshot.name else _("Name this snapshot")
        dialog = CheckpointDialog(self._window, title, snapshot)
        dialog.on_confirm = lambda name, note: dialog.write(
            self._session,
            state.folder,
            lambda progress: name_snapshot(state.folder.history, snapshot.id, tidy(name), note),
            lambda named: None,
        )
        dialog.open()

    def remove_name(self, state: FolderState, snapshot: Snapshot) -> None:
        def remove() -> None:
            self._session.write_or_report(
                _("The name was not changed."),
                lambda progress: name_snapshot(state.folder.history, snapshot.id, ""),
                state.folder,
            )

        if snapshot.note:
            title = _("Remove the name “{name}”?").format(name=snapshot.name)
            ask(self._window, title, _("Its note is removed too."), _("Remove"), remove)
        else:
            remove()

    def rename_branch(self, state: FolderState, branch: Branch) -> None:
        dialog = NameDialog(self._window, _("Rename the branch"), "", _("Rename"), branch.name)
        dialog.on_confirm = lambda name: dialog.write(
            self._session,
            state.folder,
            lambda progress: rename_branch(state.folder.history, branch.id, name),
            lambda nothing: None,
        )
        dialog.open()

    def make_main(self, state: FolderState, branch: Branch) -> None:
        lead = _(
            "It is called Main from then on. The present Main is kept, under another name. No file changes."
        )
        dialog = Dialog(
            self._window, _("Make “{name}” the main branch?").format(name=branch.name), lead, _("Rename")
        )
        dialog.accepted.connect(
            lambda: self._session.write(
                lambda progress: make_main(state.folder.history, branch.id),
                lambda former: None,
                lambda error: self._session.report(_("That did not work."), error),
                state.folder,
            )
        )
        dialog.open()

    def delete_branch(self, state: FolderState, branch: Branch) -> None:
        self._session.read(
            _("The branch was not deleted."),
            lambda progress: only_on(state.folder.history, branch),
            lambda losses: self._ask_to_delete(state, branch, losses),
        )

    def _ask_to_delete(self, state: FolderState, branch: Branch, losses: list[Change]) -> None:
        lost = ngettext(
            "The work in this file is nowhere else, and is lost with the branch.",
            "The work in these {n:,} files is nowhere else, and is lost with the branch.",
            len(losses),
        ).format(n=len(losses))
        rest = _("Its checkpoints stay in the timeline; its other snapshots go. This cannot be undone.")
        dialog = ListDialog(
            self._window,
            _("Delete the branch “{name}”?").format(name=branch.name),
            f"{lost} {rest}" if losses else rest,
            losses,
            _present_loss,
        )
        dialog.confirm_button.set_label(_("Delete branch"))
        set_role(dialog.confirm_button, "danger" if losses else "primary")
        dialog.cancel_button.show()
        dialog.cancel_button.setDefault(True)
        dialog.accepted.connect(
            lambda: self._session.write_or_report(
                _("The branch was not deleted."),
                lambda progress: delete_branch(state.folder.history, branch.id),
                state.folder,
            )
        )
        dialog.open()

    def delete_snapshot(self, state: FolderState, snapshot: Snapshot) -> None:
        from timemachine.ui.dialogs.forget import ForgetSnapshotDialog

        ForgetSnapshotDialog(self._window, self._session, state, snapshot).open()

    def forget_file(self, state: FolderState, path: str) -> None:
        from timemachine.ui.dialogs.forget import ForgetFileDialog

        ForgetFileDialog(self._window, self._session, state, path).open()


def _present_loss(change: Change) -> Item:
    is_new = change.kind is ChangeKind.ADDED
    note = _("exists only on this branch") if is_new else _("has changes that are only on this branch")
    return Item(*name_and_place(change.path), note)
