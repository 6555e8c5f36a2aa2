"""A progress bar for making a second copy, or recovering from one."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QProgressBar, QWidget

from timemachine.system.display import size_text
from timemachine.system.language import _
from timemachine.system.progress import Progress
from timemachine.ui.widgets.basic import Label, column

_STEPS = 1000


class ProgressMeter(QWidget):
    """A progress bar with a line that counts the bytes copied. It is hidden while it follows no job."""

    def __init__(self) -> None:
        super().__init__()
        self.bar = QProgressBar(textVisible=False)
        self.bar.setAccessibleName(_("Progress"))
        self.words = Label(role="muted", wrap=True)
        self.setLayout(column(self.bar, self.words, spacing=6))
        self._progress, self._total, self._afterwards = Progress(), 0, ""
        self._timer = QTimer(self, interval=100)
        self._timer.timeout.connect(self._update)
        self.hide()

    def follow(self, progress: Progress, total: int, afterwards: str) -> None:
        """Starts showing a job's progress. Once `total` bytes are done, the line shows the text `afterwards`."""
        self._progress, self._total, self._afterwards = progress, total, afterwards
        self._update()
        self._timer.start()
        self.show()

    def stop(self) -> None:
        self._timer.stop()
        self.hide()

    def _update(self) -> None:
        done, total = self._progress.bytes, self._total
        self.bar.setRange(0, _STEPS if 0 < done < total else 0)
        self.bar.setValue(_STEPS * done // max(total, 1))
        counted = _("Copying and checking: {done} of {total}").format(
            done=size_text(done), total=size_text(total)
        )
        self.words.setText(counted if done < total else self._afterwards)
