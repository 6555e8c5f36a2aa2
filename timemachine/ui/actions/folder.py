"""Looking after a folder: checkpoints, branch names, settings, its place and its health."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QCheckBox, QWidget

from timemachine.errors import Cancelled, TimeMachineError
from timemachine.model import Branch, Saved, Snapshot
from timemachine.service.checking import CheckReport, check
from timemachine.system.language import _, ngettext
from timemachine.system.progress import Progress
from timemachine.ui.dialogs.basic import Dialog, ListDialog, NameDialog, ask, choose_folder
from timemachine.ui.notices.bar import Choice, Notice, Tone
from timemachine.ui.session import FolderState, Session
from timemachine.ui.widgets.basic import Label, set_role
from timemachine.ui.widgets.item_list import Item


class Managing(QObject):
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
            self._session, lambda progress: state.folder.save(progress, name), show
        )
        dialog.open()

    def save_now(self, state: FolderState) -> None:
        self._write(_("The folder was not saved."), state.folder.save)

    def name_snapshot(self, state: FolderState, snapshot: Snapshot, name: str) -> None:
        self._write(
            _("The name was not changed."), lambda progress: state.folder.name_snapshot(snapshot, name)
        )

    def rename_branch(self, state: FolderState, branch: Branch) -> None:
        dialog = NameDialog(self._window, _("Rename the branch"), "", _("Rename"), branch.name)
        dialog.on_confirm = lambda name: dialog.write(
            self._session, lambda progress: state.folder.rename_branch(branch, name), lambda nothing: None
        )
        dialog.open()

    def delete_branch(self, state: FolderState, branch: Branch) -> None:
        ask(
            self._window,
            _("Delete the branch “{name}”?").format(name=branch.name),
            _("Its checkpoints stay in the timeline; its other snapshots go. This cannot be undone."),
            _("Delete branch"),
            lambda: self._write(
                _("The branch was not deleted."), lambda progress: state.folder.delete_branch(branch)
            ),
        )

    def open_settings(self, state: FolderState) -> None:
        from timemachine.ui.dialogs.settings import SettingsDialog

        self._session.read(
            _("The settings could not be read."),
            lambda progress: state.folder.settings(),
            lambda current: SettingsDialog(self._window, self._session, state, current).open(),
        )

    def open_storage(self, state: FolderState) -> None:
        from timemachine.ui.dialogs.storage import StorageDialog

        StorageDialog(self._window, self._session, state).open()

    def delete_snapshot(self, state: FolderState, snapshot: Snapshot) -> None:
        from timemachine.ui.dialogs.forget import ForgetSnapshotDialog

        ForgetSnapshotDialog(self._window, self._session, state, snapshot).open()

    def forget_file(self, state: FolderState, path: str) -> None:
        from timemachine.ui.dialogs.forget import ForgetFileDialog

        ForgetFileDialog(self._window, self._session, state, path).open()

    def open_second_copy(self, state: FolderState) -> None:
        from timemachine.ui.dialogs.second_copy import open_second_copy

        open_second_copy(self._window, self._session, state)

    def show_skipped(self, state: FolderState) -> None:
        from timemachine.ui.dialogs.settings import SkippedDialog

        SkippedDialog(self._window, self._session, state).open()

    def find_folder(self, state: FolderState) -> None:
        def relocate(path: Path) -> None:
            self._write(
                _("That folder was not used."),
                lambda progress: self._session.library.relocate(state.folder, path),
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
        if state.status.second_copy:
            dialog.body.addWidget(Label(_("Its second copy stays until you delete it."), "muted", wrap=True))
        dialog.cancel_button.setDefault(True)

        def stop() -> None:
            for_good = delete.isChecked()
            self._write(
                _("The folder is still listed."),
                lambda progress: self._session.library.unprotect(state.folder, delete_history=for_good),
            )

        dialog.accepted.connect(stop)
        dialog.open()

    def check_history(self, state: FolderState, *, repair: bool = False) -> None:
        def stop() -> None:
            job.progress.cancelled = True

        def failed(error: TimeMachineError) -> None:
            self._post_check(
                state,
                Tone.INFO if isinstance(error, Cancelled) else Tone.PROBLEM,
                _("The check did not finish."),
                str(error),
            )

        job = self._session.write(
            lambda progress: check(state.folder, progress, repair=repair),
            lambda report: self._announce_check(state, report, repair),
            failed,
        )
        title = _("Repairing the history…") if repair else _("Checking the history…")
        self._post_check(state, Tone.INFO, title, _("Every saved version is being read."), (_("Stop"), stop))

    def _announce_check(self, state: FolderState, report: CheckReport, repaired: bool) -> None:
        if report.ok:
            text = ngettext(
                "Its {n:,} snapshot can be restored.",
                "All {n:,} snapshots can be restored.",
                report.snapshots,
            )
            title = _("The history is repaired.") if report.repaired else _("The history is sound.")
            self._post_check(state, Tone.GOOD, title, text.format(n=report.snapshots))
            return
        lead = _("Everything that is not listed here can still be restored. Your folder was not touched.")
        details = (
            _("Details"),
            lambda: ListDialog(
                self._window, _("What is damaged"), lead, report.problems, lambda each: Item(each.message)
            ).open(),
        )
        if repaired:
            self._post_check(
                state,
                Tone.WARNING,
                _("Some old versions could not be repaired."),
                _("Everything else can be restored."),
                details,
            )
        else:
            repair = (_("Repair"), lambda: self.check_history(state, repair=True))
            self._post_check(
                state,
                Tone.PROBLEM,
                _("Part of the history is damaged."),
                _("Your folder is not affected."),
                details,
                repair,
            )

    def _post_check(self, state: FolderState, tone: Tone, title: str, text: str, *buttons: Choice) -> None:
        self._session.post(Notice("check", tone, title, text, buttons, state.folder.id))

    def _write(self, what_failed: str, work: Callable[[Progress], object]) -> None:
        self._session.write(work, lambda result: None, lambda error: self._session.report(what_failed, error))
