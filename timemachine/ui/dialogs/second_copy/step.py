"""The base of the dialogs that wait for a drive, a server or a passphrase."""

from collections.abc import Callable
from typing import TypeVar

from PySide6.QtWidgets import QLineEdit, QProgressBar, QWidget

from timemachine.errors import TimeMachineError
from timemachine.service.jobs import Queue
from timemachine.system.language import _
from timemachine.system.progress import Progress
from timemachine.ui.dialogs.basic import Dialog
from timemachine.ui.session import Session

T = TypeVar("T")


class Step(Dialog):
    """A dialog whose work shows a moving bar, can be cancelled, and leaves it open with the reason if it fails."""

    def __init__(
        self, parent: QWidget, session: Session, title: str, lead: str, confirm: str, width: int = 520
    ) -> None:
        super().__init__(parent, title, lead, confirm, width)
        self._session = session
        self._activity = QProgressBar(textVisible=False, maximum=0)
        self._activity.setAccessibleName(_("Progress"))
        self._layout.insertWidget(self._layout.indexOf(self.problem), self._activity)
        self._activity.hide()

    def work(self, job: Callable[[Progress], T], done: Callable[[T], object]) -> None:
        def finish(result: T) -> None:
            if self.isVisible():  # or it was cancelled
                self.show_problem(None)
                done(result)

        if self._job is None:
            self.show_problem(None)
            self.set_working(True)
            self._activity.show()
            self.fit()
            self.run(self._session, None, job, finish, self.show_problem, Queue.READ)

    def clear_problem(self) -> None:
        if self._job is None:
            self.show_problem(None)

    def show_problem(self, problem: TimeMachineError | None) -> None:
        self._activity.hide()
        super().show_problem(problem)


def text_field(name: str, example: str = "", *, secret: bool = False) -> QLineEdit:
    field = QLineEdit(placeholderText=example)
    field.setAccessibleName(name)
    if secret:
        field.setEchoMode(QLineEdit.EchoMode.Password)
    return field
