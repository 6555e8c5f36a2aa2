"""Deleting from a history for good. Each asks first, and says where the bytes remain."""

from collections.abc import Callable

from PySide6.QtWidgets import QCheckBox, QWidget

from timemachine.cleanup import forget
from timemachine.cleanup.forget import ForgetPreview, Forgotten, some_names
from timemachine.model import Snapshot, name_of
from timemachine.second_copy.state import where_deleted_bytes_remain
from timemachine.service.jobs import Queue
from timemachine.system.display import printable
from timemachine.system.language import _
from timemachine.system.progress import Progress
from timemachine.ui import times
from timemachine.ui.dialogs.basic import Dialog
from timemachine.ui.notices.bar import Notice, Tone
from timemachine.ui.session import FolderState, LatestJob, Session
from timemachine.ui.widgets.basic import Label, column, frame, set_role


class _ForgetDialog(Dialog):
    def __init__(
        self, parent: QWidget, session: Session, state: FolderState, title: str, lead: str, confirm: str
    ) -> None:
        super().__init__(
            parent, title, f"{lead} {_('Your folder is not touched. This cannot be undone.')}", confirm, 500
        )
        self._session, self._folder = session, state.folder
        self.cancel_button.setDefault(True)
        self.cancel_button.setFocus()
        set_role(self.confirm_button, "danger")
        self._loading = LatestJob(session)
        self.finished.connect(lambda: self._loading.abandon())
        self.facts = Label(wrap=True)
        self._card = frame(Tone.WARNING, column(self.facts, margins=(14, 10, 14, 10)))
        self._card.hide()
        self.body.addWidget(self._card)

    def _show_facts(self, facts: list[str]) -> None:
        self.facts.setText("\n".join(facts))
        self._card.setVisible(bool(facts))
        self.fit()

    def _forget(self, work: Callable[[Progress], Forgotten], headline: str) -> None:
        session, folder_id = self._session, self._folder.id

        def announce(forgotten: Forgotten) -> None:
            text = " ".join(forgotten.remains)
            session.post(
                Notice("result", Tone.INFO if text else Tone.GOOD, headline, text, folder_id=folder_id)
            )

        self.write(session, self._folder, work, announce, Queue.LONG)


class ForgetSnapshotDialog(_ForgetDialog):
    """Asks before deleting one snapshot for good, and then deletes it."""

    def __init__(self, parent: QWidget, session: Session, state: FolderState, snapshot: Snapshot) -> None:
        title = _("Delete the checkpoint “{name}”?") if snapshot.name else _("Delete the snapshot of {time}?")
        lead = _("Versions that only this snapshot holds are gone for good.")
        title = title.format(name=snapshot.name, time=times.when_in_sentence(snapshot.time))
        super().__init__(parent, session, state, title, lead, _("Delete snapshot"))
        self._snapshot = snapshot
        self._loading.start(
            lambda progress: where_deleted_bytes_remain(state.folder.history),
            self._show_facts,
            self.show_problem,
        )

    def confirm(self) -> None:
        folder, snapshot = self._folder, self._snapshot
        self._forget(
            lambda progress: forget.forget_snapshot(folder.history, snapshot, progress),
            _("The snapshot is deleted."),
        )


class ForgetFileDialog(_ForgetDialog):
    """Asks before removing a file from every snapshot, and then removes it."""

    def __init__(self, parent: QWidget, session: Session, state: FolderState, path: str) -> None:
        title = _("Remove {name} from all history?").format(name=printable(name_of(path)))
        lead = _("Every saved version of it goes, from every snapshot, checkpoint and branch.")
        super().__init__(parent, session, state, title, lead, _("Remove for good"))
        self._path = path
        self.skip = QCheckBox(_("It is still in the folder: do not save it again"))
        self.skip.setChecked(True)
        self.skip.hide()
        self.body.addWidget(self.skip)
        self.confirm_button.setEnabled(False)  # until the user can see all that would go
        self._loading.start(
            lambda progress: forget.preview_forgetting(state.folder.history, path, progress),
            self._show,
            self.show_problem,
        )

    def _show(self, preview: ForgetPreview) -> None:
        message = _("It also goes under its other names: {paths}.")
        renamed = [message.format(paths=some_names(preview.other_names))] if preview.other_names else []
        self.skip.setVisible(preview.is_in_folder)
        self.confirm_button.setEnabled(True)
        self._show_facts(renamed + preview.remains)

    def confirm(self) -> None:
        folder, path, skip = self._folder, self._path, self.skip.isChecked()
        headline = _("{name} is removed from the history.").format(name=printable(name_of(path)))
        self._forget(lambda progress: forget.forget_file(folder.history, path, progress, skip=skip), headline)
