"""The frame that every dialog shares, and the small ones: a question, a name, a place on disk."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from PySide6.QtCore import QRect, QStandardPaths, Qt
from PySide6.QtWidgets import QDialog, QFileDialog, QLineEdit, QWidget

from timemachine.errors import TimeMachineError
from timemachine.service.jobs import Job, Queue
from timemachine.service.protected_folder import ProtectedFolder
from timemachine.system.language import _
from timemachine.system.progress import Progress
from timemachine.ui.session import Session
from timemachine.ui.style.theme import theme
from timemachine.ui.widgets.basic import STRETCH, Button, Label, column, row
from timemachine.ui.widgets.item_list import Item, ItemList


class Dialog(QDialog):
    """The base class of the dialogs: a title, a sentence, a body, and buttons.

    Show it with `open`, so that the window's event loop carries on.
    """

    def __init__(self, parent: QWidget, title: str, lead: str, confirm: str, width: int = 460) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle(title)
        self.title = Label(title, "title", wrap=True)
        self.lead = Label(lead, "muted", wrap=True)
        self.problem = Label(role="error", wrap=True)
        self.body = column(spacing=10)
        self.cancel_button = Button(_("Cancel"), self.reject)
        self.confirm_button = Button(confirm, self.confirm, "primary")
        self.confirm_button.setDefault(True)
        self.buttons = row(STRETCH, self.cancel_button, self.confirm_button)
        layout = self._layout = column(
            self.title, self.lead, 4, self.body, self.problem, 8, self.buttons, margins=(22, 20, 22, 18)
        )
        layout.setStretchFactor(self.body, 1)
        self.setLayout(layout)
        self.lead.setVisible(bool(lead))
        self.problem.hide()
        self._width = min(theme().px(width), self.screen().availableGeometry().width() - 40)
        self._is_working = False
        self._job: Job | None = None

    def open(self) -> None:
        # Widgets were made in another order than they are read in.
        last = self.previousInFocusChain() or self
        for index in range(self.buttons.count()):
            if (item := self.buttons.itemAt(index)) and (button := item.widget()):
                QWidget.setTabOrder(last, button)
                last = button
        self.fit()
        super().open()

    def fit(self) -> None:
        """Takes the height that its contents need now, and stays centred on the window."""
        self.body.invalidate()
        self._layout.invalidate()
        self._layout.activate()
        width = max(self._width, self.width() if self.isVisible() else 0)
        self.resize_in_place(width, self.heightForWidth(width))

    def resize_in_place(self, width: int, height: int) -> None:
        room, before = self.screen().availableGeometry().adjusted(20, 40, -20, -20), self.geometry()
        after = QRect(0, 0, min(width, room.width()), min(height, room.height()))
        if not self.isVisible():
            self.resize(after.size())
        elif after.size() != before.size():
            after.moveCenter(before.center())
            after.moveLeft(max(room.left(), min(after.left(), room.right() - after.width())))
            after.moveTop(max(room.top(), min(after.top(), room.bottom() - after.height())))
            self.setGeometry(after)

    def confirm(self) -> None:
        self.accept()

    def reject(self) -> None:
        if self._job:  # it may be past stopping, and then still answers to this dialog
            self._job.progress.cancelled = True
            self.hide()
        elif not self._is_working:
            super().reject()

    def set_working(self, working: bool) -> None:
        """Disables the buttons while a job runs. Only a job that was started with `run` lets the dialog close."""
        self._is_working = working
        self.confirm_button.setEnabled(not working)
        self.cancel_button.setEnabled(not working)

    def show_problem(self, problem: TimeMachineError | None) -> None:
        self.set_working(False)
        self.problem.setText(str(problem or ""))
        self.problem.setVisible(problem is not None)
        self.fit()

    def write(
        self,
        session: Session,
        folder: ProtectedFolder,
        work: Callable[[Progress], Any],
        done: Callable[[Any], object],
        queue: Queue = Queue.WRITE,
    ) -> None:
        """Runs a write job. The dialog closes if it succeeds, and stays open with the reason if it fails."""

        def finish(result: Any) -> None:
            self.accept()
            done(result)

        self.set_working(True)
        self.run(session, folder, work, finish, self.show_problem, queue)

    def run(
        self,
        session: Session,
        folder: ProtectedFolder | None,
        work: Callable[[Progress], Any],
        done: Callable[[Any], object],
        failed: Callable[[TimeMachineError], object],
        queue: Queue = Queue.WRITE,
    ) -> None:
        """Runs a job that answers to this dialog. Cancel puts the dialog away at once, and asks the job to stop."""

        def answer(call: Callable[[], object]) -> None:
            self._job = None
            call()
            if job.progress.cancelled and self.result() != QDialog.DialogCode.Accepted:
                QDialog.reject(self)

        def fail(error: TimeMachineError) -> None:
            if job.progress.cancelled:
                session.report(_("That did not work."), error)
            else:
                failed(error)

        job = self._job = session.write(
            work,
            lambda result: answer(lambda: done(result)),
            lambda error: answer(lambda: fail(error)),
            folder,
            queue,
        )
        self.cancel_button.setEnabled(True)


def name_field(text: str, example: str) -> QLineEdit:
    field = QLineEdit(text, placeholderText=example)
    field.setAccessibleName(_("Name"))
    field.selectAll()
    return field


class NameDialog(Dialog):
    """A dialog that asks for a name and passes it to `on_confirm`."""

    def __init__(self, parent: QWidget, title: str, lead: str, confirm: str, name: str = "") -> None:
        super().__init__(parent, title, lead, confirm)
        self.field = name_field(name, _("For example: planning v2"))
        self.body.addWidget(self.field)
        self.field.setFocus()
        self.on_confirm: Callable[[str], object] = lambda name: None

    def confirm(self) -> None:
        self.on_confirm(self.field.text())


class ListDialog(Dialog):
    """A dialog that shows a list and asks nothing."""

    def __init__(
        self, parent: QWidget, title: str, lead: str, values: Sequence[Any], present: Callable[[Any], Item]
    ) -> None:
        super().__init__(parent, title, lead, _("Close"), width=640)
        self.list = ItemList(title, inset=8)
        self.list.show_values(values, present)
        self.list.setMinimumHeight(self.list.row_height() * min(max(len(values), 3), 10))
        self.body.addWidget(self.list)
        self.list.setHidden(not values)
        self.cancel_button.hide()


def ask(parent: QWidget, title: str, lead: str, confirm: str, then: Callable[[], object]) -> None:
    dialog = Dialog(parent, title, lead, confirm)
    dialog.accepted.connect(then)
    dialog.cancel_button.setDefault(True)
    dialog.open()


def documents_folder() -> Path:
    documents = Path(QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DocumentsLocation))
    return documents if documents.is_dir() else Path.home()


def choose_folder(parent: QWidget, title: str, then: Callable[[Path], object]) -> None:
    dialog = QFileDialog(parent, title, str(Path.home()))
    dialog.setFileMode(QFileDialog.FileMode.Directory)
    dialog.setOption(QFileDialog.Option.ShowDirsOnly)
    _open(dialog, then)


def choose_new_name(parent: QWidget, title: str, name: str, then: Callable[[Path], object]) -> None:
    dialog = QFileDialog(parent, title, str(documents_folder()))
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setOption(QFileDialog.Option.DontConfirmOverwrite)  # a taken name gets a number instead
    dialog.selectFile(name)
    _open(dialog, then)


def _open(dialog: QFileDialog, then: Callable[[Path], object]) -> None:
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.accepted.connect(lambda: then(Path(dialog.selectedFiles()[0])))
    dialog.open()
