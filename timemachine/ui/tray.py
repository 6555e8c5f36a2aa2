"""The icon in the tray: every folder's status, and the few things worth doing without the window."""

from collections.abc import Sequence
from functools import cache, partial

from PySide6.QtCore import QObject, QRectF, Qt, Signal
from PySide6.QtGui import QAction, QColor, QIcon, QPainter, QPen, QPixmap
from PySide6.QtWidgets import QMenu, QSystemTrayIcon

from timemachine.service.status import Health
from timemachine.system.language import _
from timemachine.ui.icons import paint_icon
from timemachine.ui.session import FolderState, Session
from timemachine.ui.sidebar import checked_line, status_line
from timemachine.ui.widgets import no_mnemonic

_MESSAGE_MS = 15_000


class Tray(QSystemTrayIcon):
    open_requested = Signal(object)  # a folder's id, or None
    checkpoint_requested = Signal(object)  # a folder's id

    def __init__(self, parent: QObject, session: Session, pause: QAction, quit_action: QAction) -> None:
        super().__init__(parent)
        self.menu = QMenu()
        self.badge = ""
        self._session, self._pause, self._quit = session, pause, quit_action
        self._shown: object = None
        self._folder_of_message: str | None = None
        self.setContextMenu(self.menu)
        self.destroyed.connect(self.menu.deleteLater)
        self.activated.connect(self._open_on_click)
        self.messageClicked.connect(lambda: self.open_requested.emit(self._folder_of_message))
        self.refresh()

    def is_there(self) -> bool:
        """Asked each time: at login, the desktop's tray may appear after we do."""
        return self.isSystemTrayAvailable()

    def say(self, title: str, text: str, folder_id: str | None) -> None:
        self._folder_of_message = folder_id
        self.showMessage(title, _no_markup(text), _icon(""), _MESSAGE_MS)

    def refresh(self) -> None:
        states = list(self._session.states.values())
        lines = {
            state.folder.id: _("{folder}: {status}").format(folder=state.name, status=status_line(state))
            for state in states
        }
        checked = {state.folder.id: checked_line(state) for state in states}
        self.badge = "!" if self._session.trouble else _badge(states)
        if (shown := (lines, checked, self.badge)) == self._shown:
            return
        self._shown = shown
        self.setIcon(_icon(self.badge))
        self.setToolTip(_no_markup("\n".join(["Folder Time Machine", *lines.values()])))
        # An open menu is only reworded, so that nothing moves from under the pointer.
        if [*lines] != [action.data() for action in self.menu.actions() if action.data()] or not states:
            self._build(states)
        actions = self.menu.actions()
        for place, folder_id in enumerate(lines):
            actions[2 * place].setText(no_mnemonic(lines[folder_id]))
            actions[2 * place + 1].setText(checked[folder_id])
            actions[2 * place + 1].setVisible(bool(checked[folder_id]))
        for action, state in zip(self._checkpoint_choices, states, strict=False):
            action.setText(no_mnemonic(state.name))

    def _build(self, states: Sequence[FolderState]) -> None:
        menu = self.menu
        for submenu in menu.findChildren(QMenu):
            submenu.deleteLater()
        menu.clear()
        for state in states:
            menu.addAction("", partial(self.open_requested.emit, state.folder.id)).setData(state.folder.id)
            menu.addAction("").setEnabled(False)
        if not states:
            menu.addAction(_("No folder is protected yet")).setEnabled(False)
        menu.addSeparator()
        saves = [partial(self.checkpoint_requested.emit, state.folder.id) for state in states]
        self._checkpoint_choices = []
        if len(saves) == 1:
            menu.addAction(_("&Save checkpoint…"), saves[0])
        elif saves:
            choices = menu.addMenu(_("&Save checkpoint"))
            self._checkpoint_choices = [choices.addAction("", save) for save in saves]
        menu.addAction(self._pause)
        menu.addAction(_("&Open"), partial(self.open_requested.emit, None))
        menu.addSeparator()
        menu.addAction(_("&Quit"), self._quit.trigger)

    def _open_on_click(self, reason: QSystemTrayIcon.ActivationReason) -> None:
        if reason is QSystemTrayIcon.ActivationReason.Trigger:
            self.open_requested.emit(None)


def _no_markup(text: str) -> str:
    """Some trays read it as markup and others do not, so no escape would be right in both."""
    return text.replace("<", "‹")


def _badge(states: Sequence[FolderState]) -> str:
    healths = {state.status.health for state in states}
    if healths - {Health.PROTECTED, Health.PAUSED}:
        return "!"
    return "pause" if Health.PAUSED in healths else ""


@cache
def _icon(badge: str) -> QIcon:
    """A badge has a shape as well as a colour."""
    result = QIcon()
    for size in (16, 22, 24, 32, 48, 64):
        pixmap = QPixmap(size, size)
        pixmap.fill(Qt.GlobalColor.transparent)
        painter = QPainter(pixmap)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.scale(size / 64, size / 64)
        paint_icon(painter, "app", "#000000", QRectF(0, 0, 64, 64))
        if badge:
            _paint_badge(painter, is_warning=badge == "!")
        painter.end()
        result.addPixmap(pixmap)
    return result


def _paint_badge(painter: QPainter, is_warning: bool) -> None:
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor("#f5b324" if is_warning else "#e9ebf1"))
    painter.drawEllipse(26, 26, 38, 38)
    painter.setPen(QPen(QColor("#1d2330"), 6, Qt.PenStyle.SolidLine, Qt.PenCapStyle.RoundCap))
    if is_warning:
        painter.drawLine(45, 35, 45, 46)
        painter.drawPoint(45, 55)
    else:
        painter.drawLine(39, 38, 39, 52)
        painter.drawLine(51, 38, 51, 52)
