"""Adding a folder: from choosing it to its first snapshot."""

import os
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from timemachine.errors import TimeMachineError
from timemachine.model import Saved
from timemachine.service.describe import count_files
from timemachine.service.jobs import Queue
from timemachine.service.library import Estimate
from timemachine.service.protected_folder import ProtectedFolder
from timemachine.service.sample.story import CHECKPOINT, open_sample
from timemachine.system.display import printable
from timemachine.system.language import _
from timemachine.ui.dialogs.basic import Dialog, choose_folder
from timemachine.ui.dialogs.not_enough_room import NotEnoughRoomDialog
from timemachine.ui.notices.bar import Notice, Tone
from timemachine.ui.session import Session
from timemachine.ui.widgets.basic import Button
from timemachine.ui.window.welcome import FirstSnapshot


class AddFolderActions(QObject):
    """Protects a new folder or the sample: it checks for room, then takes the first snapshot."""

    busy_changed = Signal()
    added = Signal()  # a folder of the user's own, as against the sample
    protected = Signal(object, object)  # the folder's id, and the name of a checkpoint to show or None

    def __init__(self, session: Session, window: QWidget) -> None:
        super().__init__(window)
        self.page = FirstSnapshot()
        self.is_busy = False
        self._session = session
        self._window = window

    def choose(self) -> None:
        choose_folder(self._window, _("Choose a folder to protect"), self.protect)

    def protect(self, path: Path) -> None:
        if self.is_busy:
            return
        job = self._session.jobs.start(
            Queue.READ,
            lambda progress: self._session.library.estimate(path, progress),
            lambda estimate: self._check_room(path, estimate),
            self._fail,
        )
        self.page.follow(_progress_title(path), job.progress)
        self._set_busy(True)

    def offer(self, path: Path, folder: Path) -> None:
        """Says that `path` has no history, and offers to protect the folder that is, or holds, it."""
        lead = _(
            "It is not in a protected folder, so it has no earlier versions yet. "
            "Protect {folder}, and every change from now on is saved."
        )
        title = _("{name} is not protected").format(name=printable(path.name or str(path)))
        dialog = Dialog(
            self._window, title, lead.format(folder=printable(str(folder))), _("Protect this folder"), 520
        )
        other = Button(_("Choose another…"), dialog.reject)
        other.clicked.connect(self.choose)
        dialog.buttons.insertWidget(0, other)
        dialog.accepted.connect(lambda: self.protect(folder))
        dialog.open()

    def protect_target(self, target: str) -> None:
        """Protect what a link leads to. For a file, the user chooses among the folders around it."""
        if os.path.isdir(target):
            self.protect(Path(target))
        else:
            self.choose()

    def try_sample(self) -> None:
        def show(folder: ProtectedFolder) -> None:
            self._set_busy(False)
            self.protected.emit(folder.id, CHECKPOINT)

        if not self.is_busy:
            job = self._session.write(
                lambda progress: open_sample(self._session.library, progress),
                show,
                self._fail,
                queue=Queue.LONG,
            )
            self.page.follow(_("Making a sample folder"), job.progress)
            self._set_busy(True)

    def note_recovered(self, folder_id: str) -> None:
        self.protected.emit(folder_id, None)
        self.added.emit()

    def _check_room(self, path: Path, estimate: Estimate) -> None:
        if not estimate.is_tight:
            self._save_first(path, estimate, None, ())
            return
        dialog = NotEnoughRoomDialog(self._window, self._session, printable(path.name), estimate)
        dialog.accepted.connect(
            lambda: self._save_first(path, dialog.estimate(), dialog.keep_in, dialog.skip_patterns())
        )
        dialog.rejected.connect(lambda: self._set_busy(False))
        dialog.open()

    def _save_first(
        self, path: Path, estimate: Estimate, keep_in: Path | None, skip: tuple[str, ...]
    ) -> None:
        job = self._session.write(
            lambda progress: self._session.library.protect(path, progress, keep_in=keep_in, skip=skip),
            self._finish,
            self._fail,
            queue=Queue.LONG,
        )
        self.page.follow(_progress_title(path), job.progress, (estimate.files, estimate.bytes))

    def _finish(self, result: tuple[ProtectedFolder, Saved]) -> None:
        folder, saved = result
        self._set_busy(False)
        self.protected.emit(folder.id, None)
        title = _("{name} is protected: {files}.").format(
            name=folder.name, files=count_files(saved.snapshot.root.files)
        )
        if saved.created and saved.snapshot.parent is None:
            text = _("Its history starts now and lives only on this computer.")
        else:
            text = _("Its earlier history is all here.")
        self._session.post(Notice("result", Tone.GOOD, title, text, folder_id=folder.id))
        self.added.emit()

    def _fail(self, error: TimeMachineError) -> None:
        self._set_busy(False)
        self._session.report(_("That folder was not added."), error)

    def _set_busy(self, busy: bool) -> None:
        self.is_busy = busy
        if not busy:
            self.page.stop()
        self.busy_changed.emit()


def _progress_title(path: Path) -> str:
    return _("Protecting {name}").format(name=printable(path.name or str(path)))
