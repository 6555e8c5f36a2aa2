"""Dragging versions out of the window, as ordinary files."""

from pathlib import Path

from PySide6.QtCore import QMimeData, QObject, Qt, QUrl
from PySide6.QtGui import QDrag, QGuiApplication
from PySide6.QtWidgets import QWidget

from timemachine.errors import TimeMachineError
from timemachine.history.versions.export import copies_to_drag
from timemachine.service.protected_folder import ProtectedFolder
from timemachine.system.language import _
from timemachine.system.progress import Progress
from timemachine.ui.notices.bar import Notice, Tone
from timemachine.ui.opening import show_on_desktop
from timemachine.ui.session import LatestJob, Session
from timemachine.ui.sides import Side
from timemachine.ui.style.icons import icon
from timemachine.ui.style.theme import theme


class DragOut(QObject):
    """Writes the copies in the background, and starts the drag if the mouse button is still down."""

    def __init__(self, session: Session, window: QWidget) -> None:
        super().__init__(window)
        self._session, self._window = session, window
        self._writing = LatestJob(session)

    def start(self, folder: ProtectedFolder, sides: list[Side]) -> None:
        saved = [(side.path, side.entry, side.snapshot) for side in sides if side.entry and side.snapshot]
        live = [folder.path / side.path for side in sides if side.snapshot is None]

        def work(progress: Progress) -> list[Path]:
            return [*(copies_to_drag(folder.history, saved, progress) if saved else ()), *live]

        if sides:
            self._window.setCursor(Qt.CursorShape.BusyCursor)
            self._writing.start(work, lambda paths: self._carry(paths, bool(saved)), self._fail)

    def _carry(self, paths: list[Path], are_copies: bool) -> None:
        self._window.unsetCursor()
        if _is_button_down():
            drag, data = QDrag(self._window), QMimeData()
            data.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
            drag.setMimeData(data)
            drag.setPixmap(icon("copy", theme().colours.accent_text).pixmap(32))
            drag.exec(Qt.DropAction.CopyAction)  # a move would take today's file out of the folder
        elif are_copies:
            show = (_("Show the copies"), lambda: show_on_desktop(self._session, paths[0].parent))
            text = _("The copies were not ready when you let go. They are now, in a temporary folder.")
            self._session.post(Notice("problem", Tone.INFO, _("Nothing was dropped."), text, (show,)))

    def _fail(self, error: TimeMachineError) -> None:
        self._window.unsetCursor()
        self._session.report(_("No complete copy was saved."), error)


def _is_button_down() -> bool:
    return bool(QGuiApplication.mouseButtons() & Qt.MouseButton.LeftButton)
