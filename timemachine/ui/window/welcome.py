"""The first screen, and the one that shows a folder's first snapshot being taken."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QBoxLayout, QProgressBar, QWidget

from timemachine.service.describe import count_files
from timemachine.system.display import size_text
from timemachine.system.language import _
from timemachine.system.progress import Progress
from timemachine.ui.style.icons import paint_icon
from timemachine.ui.style.theme import theme
from timemachine.ui.widgets.basic import STRETCH, Button, Label, column, frame, row, set_role

_TEXT_WIDTH = 520


class _Emblem(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setFixedSize(76, 76)

    def paintEvent(self, event: QPaintEvent) -> None:
        paint_icon(QPainter(self), "app", "", self.rect().toRectF())


def _centred(widget: QWidget) -> QBoxLayout:
    return row(STRETCH, widget, STRETCH)


class _TextColumn(QWidget):
    def __init__(self, content: QBoxLayout) -> None:
        super().__init__()
        self.setLayout(content)
        self._fit()
        theme().changed.connect(self._fit)

    def _fit(self) -> None:
        self.setMaximumWidth(theme().px(_TEXT_WIDTH))


def _narrow(content: QBoxLayout) -> QBoxLayout:
    middle = row(STRETCH, _TextColumn(content), STRETCH)
    middle.setStretch(1, 100)
    return column(STRETCH, middle, STRETCH, margins=(16, 16, 16, 16))


class Welcome(QWidget):
    """The screen shown while no folder is protected. It offers to choose one, try a sample, or recover one."""

    def __init__(self) -> None:
        super().__init__()
        self.choose_button = Button(_("Choose a folder…"), role="hero")
        self.sample_button = Button(_("Try it with a sample folder"), role="link")
        self.recover_button = Button(_("Recover from a second copy"), role="link")
        sentence = _(
            "Choose a folder, and every change in it is saved as a snapshot on this computer, "
            "so you can always see what changed and go back."
        )
        content = column(
            _centred(_Emblem()),
            Label(_("Go back to any earlier version"), "hero", wrap=True, centred=True),
            Label(sentence, "lead", wrap=True, centred=True),
            14,
            _centred(self.choose_button),
            Label(_("or drop one here"), "small", centred=True),
            14,
            column(_centred(self.sample_button), _centred(self.recover_button), spacing=2),
            spacing=12,
        )
        self._target = frame("drop", _narrow(content))
        self.setLayout(column(self._target, margins=(28, 28, 28, 28)))

    def show_drop(self, hovering: bool) -> None:
        set_role(self._target, "dropping" if hovering else "drop")


class FirstSnapshot(QWidget):
    """The screen that shows the progress of a folder's first snapshot, with a button to cancel it."""

    def __init__(self) -> None:
        super().__init__()
        self.title = Label(role="hero", wrap=True, centred=True)
        self.count = Label(role="muted", centred=True)
        self.bar = QProgressBar(textVisible=False)
        self.bar.setAccessibleName(_("Progress"))
        self.cancel_button = Button(_("Cancel"), self._cancel)
        promise = _("Its history starts now, and lives only on this computer until there is a second copy.")
        content = column(
            _centred(_Emblem()),
            self.title,
            Label(promise, "lead", wrap=True, centred=True),
            14,
            self.bar,
            self.count,
            8,
            _centred(self.cancel_button),
            spacing=12,
        )
        self.setLayout(_narrow(content))
        self._progress = Progress()
        self._totals: tuple[int, int] | None = None
        self._timer = QTimer(self, interval=100)
        self._timer.timeout.connect(self._update)

    def follow(self, title: str, progress: Progress, totals: tuple[int, int] | None = None) -> None:
        """Starts showing a job's progress. `totals` are the files and bytes to expect, once they are known."""
        self.title.setText(title)
        self._progress, self._totals = progress, totals
        self.bar.setRange(0, 1000 if totals else 0)
        self.cancel_button.setEnabled(True)
        self.cancel_button.setFocus(Qt.FocusReason.OtherFocusReason)
        self._update()
        self._timer.start()

    def stop(self) -> None:
        self._timer.stop()

    def _cancel(self) -> None:
        self._progress.cancelled = True
        self.cancel_button.setEnabled(False)

    def _update(self) -> None:
        if not self._totals:
            self.count.setText(_("Looking through the folder…"))
            return
        (files, size), done = self._totals, self._progress
        self.bar.setValue(min(1000, 500 * done.files // max(files, 1) + 500 * done.bytes // max(size, 1)))
        self.count.setText(
            _("{done:,} of {files}, {saved} of {size}").format(
                done=min(done.files, files),
                files=count_files(files),
                saved=size_text(min(done.bytes, size)),
                size=size_text(size),
            )
        )
