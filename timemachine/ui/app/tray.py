"""The icon in the tray: every folder's status, and the few things worth doing without the window."""

import sys
from collections.abc import Sequence
from functools import cache, partial

from PySide6.QtCore import QObject, QRectF, Qt, Signal
from PySide6.QtGui import QAction, QColor, QIcon, QPainter, QPen, QPixmap
from PySide6.QtWidgets import QMenu, QSystemTrayIcon

from timemachine.model import Availability
from timemachine.service.status.status import Health
from timemachine.system.language import _
from timemachine.ui.notices.status_text import checked_line, status_line
from timemachine.ui.session import FolderState, Session
from timemachine.ui.style.icons import paint_icon
from timemachine.ui.widgets.basic import no_mnemonic

_MESSAGE_MS = 15_000


class Tray(QSystemTrayIcon):
    """The tray icon and its menu. Its badge shows when a folder needs attention or saving is paused."""

    open_requested = Signal(object)  # a folder's id, or None
    checkpoint_requested = Signal(object)  # a folder's id
    unsaved_requested = Signal(object)  # a folder's id

    def __init__(self, parent: QObject, session: Session, pause: QAction, quit_action: QAction) -> None:
        super().__init__(parent)
        self.menu = QMenu()
        self.badge = ""
        self._session, self._pause, self._quit = session, pause, quit_action
        self._shown: dict[str, tuple[str, str, str]] = {}  # each folder's lines
        self._folders: list[tuple[str, str]] | None = None
        self._entries: dict[str, tuple[QAction, ...]] = {}
        self._folder_of_message: str | None = None
        self.setContextMenu(self.menu)
        self.destroyed.connect(self.menu.deleteLater)
        self.activated.connect(self._open_on_click)
        self.messageClicked.connect(lambda: self.open_requested.emit(self._folder_of_message))
        self.refresh()

    def is_available(self) -> bool:
        """Whether the desktop has a tray now. At login, it may appear after this app has started."""
        return self.isSystemTrayAvailable()

    def say(self, title: str, text: str, folder_id: str | None) -> None:
        self._folder_of_message = folder_id
        # After a time-out, Qt would take it out of macOS's Notification Centre too.
        self.showMessage(title, _no_markup(text), _icon(""), 0 if sys.platform == "darwin" else _MESSAGE_MS)

    def refresh(self) -> None:
        states = list(self._session.states.values())
        badge, self.badge = self.badge, "!" if self._session.trouble else _badge(states)
        if self.badge != badge or self.icon().isNull():
            self.setIcon(_icon(self.badge))
        # The menu may be open, so it is only reworded for as long as the folders are the same.
        if (folders := [(state.folder.id, state.name) for state in states]) != self._folders:
            self._folders, self._shown = folders, {}
            self._build(states)
        shown, self._shown = self._shown, {state.folder.id: _lines(state) for state in states}
        for folder_id, lines in self._shown.items():
            if lines != shown.get(folder_id):
                for action, line in zip(self._entries[folder_id], lines, strict=True):
                    action.setText(no_mnemonic(line))
                    action.setVisible(bool(line))
        tip = _no_markup("\n".join(["Folder Time Machine", *(lines[0] for lines in self._shown.values())]))
        if tip != self.toolTip():
            self.setToolTip(tip)

    def _build(self, states: Sequence[FolderState]) -> None:
        menu = self.menu
        for submenu in menu.findChildren(QMenu):
            submenu.deleteLater()
        menu.clear()
        self._entries.clear()
        for folder_id in (state.folder.id for state in states):
            status = menu.addAction("", partial(self.open_requested.emit, folder_id))
            times = menu.addAction("")
            times.setEnabled(False)
            unsaved = menu.addAction("", partial(self.unsaved_requested.emit, folder_id))
            self._entries[folder_id] = (status, times, unsaved)
            menu.addSeparator()
        if not states:
            menu.addAction(_("No folder is protected yet")).setEnabled(False)
        elif len(states) == 1:
            menu.addAction(
                _("&Save checkpoint…"), partial(self.checkpoint_requested.emit, states[0].folder.id)
            )
        else:
            choices = menu.addMenu(_("&Save checkpoint"))
            for state in states:
                choices.addAction(
                    no_mnemonic(state.name), partial(self.checkpoint_requested.emit, state.folder.id)
                )
        menu.addAction(self._pause)
        menu.addAction(_("&Open"), partial(self.open_requested.emit, None))
        menu.addSeparator()
        menu.addAction(_("&Quit"), self._quit.trigger)

    def _open_on_click(self, reason: QSystemTrayIcon.ActivationReason) -> None:
        # On macOS a click opens the menu.
        if reason is QSystemTrayIcon.ActivationReason.Trigger and sys.platform != "darwin":
            self.open_requested.emit(None)


def _lines(state: FolderState) -> tuple[str, str, str]:
    status = _("{folder}: {status}").format(folder=state.name, status=status_line(state))
    if state.status.availability is Availability.DISCONNECTED:
        status = _("{folder}: Connect the drive").format(folder=state.name)
    unsaved = _("Show what is not protected…") if state.status.not_protected else ""
    return status, checked_line(state), unsaved


def _no_markup(text: str) -> str:
    """Replaces `<`. Some trays read text as markup and others do not, so no escape is right in both."""
    return text.replace("<", "‹")


def _badge(states: Sequence[FolderState]) -> str:
    healths = {state.status.health for state in states}
    if healths - {Health.PROTECTED, Health.PAUSED}:
        return "!"
    return "pause" if Health.PAUSED in healths else ""


@cache
def _icon(badge: str) -> QIcon:
    """The app's icon with a badge, which differs in shape as well as in colour."""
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
