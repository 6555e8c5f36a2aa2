"""Protection that outlasts the window: the tray, closing and quitting, pausing, and starting at login."""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QEvent, QObject, Qt, QTimer, Signal
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QApplication, QDialog

from timemachine.errors import TimeMachineError
from timemachine.service.watching import pause
from timemachine.system.desktop import autostart
from timemachine.system.language import _
from timemachine.ui.app.menu_entry import MenuEntryAction
from timemachine.ui.app.right_click import RightClick
from timemachine.ui.app.single_instance import Start, StartRequest
from timemachine.ui.app.tray import Tray
from timemachine.ui.dialogs.basic import Dialog
from timemachine.ui.notices.bar import Notice, Tone
from timemachine.ui.notices.desktop import DesktopNotifier
from timemachine.ui.session import FolderState
from timemachine.ui.widgets.basic import Button
from timemachine.ui.window.main_window import MainWindow

_AGEING_MS = 20_000
_QUITTING_EXPLAINED = "quitting-explained"
_EXPLAINED = {True: "closing-explained-with-tray", False: "closing-explained-without-tray"}


class Lifecycle(QObject):
    """Keeps the app running when its window closes, and owns the tray icon and the desktop notifications."""

    finished = Signal()  # the app should end

    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self._window, self._session = window, window.session
        self._is_finished = False
        self._may_offer = False  # the right-click entry, once the folders are known
        self.pause_action = QAction(self)
        self.pause_action.triggered.connect(self._toggle_pause)
        self.login_action = QAction(_("Start at &login"), self, checkable=True)
        self.login_action.triggered.connect(self._set_start_at_login)
        close_action = QAction(_("Close &window"), self, shortcut=QKeySequence("Ctrl+W"))
        close_action.triggered.connect(window.close)
        menu, quit_action = window.menus.folder_menu, window.menus.quit_action
        self.right_click = RightClick(window)
        self.menu_entry = MenuEntryAction(window)
        menu.insertActions(
            quit_action, [self.pause_action, self.login_action, self.menu_entry, self.right_click.action]
        )
        menu.insertSeparator(quit_action)
        menu.insertAction(quit_action, close_action)
        menu.aboutToShow.connect(self._read_start_at_login)
        menu.aboutToShow.connect(self.right_click.read)
        menu.aboutToShow.connect(self.menu_entry.read)
        window.menus.quit_requested.connect(self._quit_when_understood)

        self.tray = Tray(self, self._session, self.pause_action, quit_action)
        self.tray.open_requested.connect(self.open)
        space = window.workspace
        self.tray.checkpoint_requested.connect(
            partial(self._open_dialog, space.snapshot_actions.save_checkpoint)
        )
        self.tray.unsaved_requested.connect(partial(self._open_dialog, space.folder_actions.show_skipped))
        self.notifier = DesktopNotifier(self._session, window, window.workspace.alert_notices, self.tray)
        self._session.changed.connect(self._refresh)
        window.add_folder_actions.added.connect(self._offer_start_at_login)
        window.installEventFilter(self)
        self._app_state = QApplication.applicationState()
        if sys.platform == "darwin" and isinstance(app := QApplication.instance(), QApplication):
            app.applicationStateChanged.connect(self._open_when_reopened)
        ageing = QTimer(self, interval=_AGEING_MS)
        ageing.timeout.connect(self._refresh)
        ageing.start()
        self._refresh()
        self._read_start_at_login()
        self.tray.show()

    def handle_start(self, request: Start) -> None:
        """Does what this start of the app, or a later one, asked for."""
        if request is not StartRequest.BACKGROUND:
            self.open()
        self._may_offer = request is StartRequest.WINDOW
        self._offer_right_click()
        if request is StartRequest.SAMPLE:
            self._window.add_folder_actions.try_sample()
        elif isinstance(request, Path):
            self._window.show_path(request)

    def open(self, folder_id: str | None = None) -> None:
        window = self._window
        if folder_id:
            window.workspace.show_folder(folder_id)
        window.setWindowState(window.windowState() & ~Qt.WindowState.WindowMinimized)
        window.show()
        window.raise_()
        window.activateWindow()

    def _open_when_reopened(self, state: Qt.ApplicationState) -> None:
        """macOS starts no second process from the Dock, the Finder or Spotlight. Qt says "active" once more."""
        is_reopened = state == self._app_state == Qt.ApplicationState.ApplicationActive
        self._app_state = state
        if is_reopened and not self._is_finished:
            self.open()

    def quit(self) -> None:
        if not self._is_finished:
            self._is_finished = True
            self._window.remember()
            self.tray.hide()
            self.finished.emit()

    def _quit_when_understood(self) -> None:
        """Says, the first time, that quitting stops the protection."""
        memory = self._window.memory
        if memory.contains(_QUITTING_EXPLAINED) or not self._session.states:
            self.quit()
            return
        lead = _(
            "Nothing is saved until you start Folder Time Machine again. "
            "To keep your folders protected, close the window instead."
        )
        self.open()
        dialog = Dialog(self._window, _("Quit and stop protecting?"), lead, _("Quit"))
        dialog.accepted.connect(lambda: memory.setValue(_QUITTING_EXPLAINED, True))
        dialog.accepted.connect(self.quit)
        dialog.open()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() is QEvent.Type.Close and not self._is_finished and not self._may_close():
            event.ignore()
            return True
        return False

    def _may_close(self) -> bool:
        app = QApplication.instance()
        if isinstance(app, QApplication) and app.isSavingSession():  # a question would hold up the logout
            return True
        if (
            self._session.is_loaded
            and not self._session.states
            and not self._window.add_folder_actions.is_busy
        ):
            self.quit()  # there is nothing to stay for
            return True
        has_tray, memory = self.tray.is_available(), self._window.memory
        if memory.contains(_EXPLAINED[has_tray]):
            return True
        if has_tray:
            memory.setValue(_EXPLAINED[True], True)
            self.notifier.say(
                _("Folder Time Machine is still running."),
                _("It keeps saving your changes. Use its icon to open it or to quit."),
            )
        else:
            self._ask_about_closing()
        return has_tray

    def _ask_about_closing(self) -> None:
        def keep_protecting() -> None:
            self._window.memory.setValue(_EXPLAINED[False], True)
            QTimer.singleShot(0, self._window, self._window.close)  # once the dialog has gone

        lead = _(
            "This desktop has no tray, so there will be no icon. Your changes are still saved, and you are "
            "told of any problem. To open the window or to quit, start Folder Time Machine again."
        )
        dialog = Dialog(
            self._window, _("Keep protecting in the background?"), lead, _("Keep protecting"), 500
        )
        dialog.buttons.insertWidget(0, Button(_("Quit and stop saving"), self.quit))
        dialog.accepted.connect(keep_protecting)
        dialog.open()

    def _refresh(self) -> None:
        self.pause_action.setText(_("&Resume saving") if self._is_paused() else _("Pause for an &hour"))
        self.pause_action.setEnabled(bool(self._session.states))
        self.tray.refresh()
        self.notifier.check()
        self._offer_right_click()

    def _offer_right_click(self) -> None:
        """A window that opens on folders is a quiet moment; the first folder has the offer to start at login."""
        if self._may_offer and self._session.is_loaded:
            self._may_offer = False
            self.right_click.offer_once()

    def _is_paused(self) -> bool:
        return any(state.status.paused_until for state in self._session.states.values())

    def _toggle_pause(self) -> None:
        def failed(error: TimeMachineError) -> None:
            self.open()
            self._session.report(_("That did not work."), error)

        change = pause.resume if self._is_paused() else pause.pause
        self._session.write(lambda progress: change(), lambda result: None, failed)

    def _open_dialog(self, dialog_for: Callable[[FolderState], None], folder_id: str) -> None:
        is_asking = any(dialog.isVisible() for dialog in self._window.findChildren(QDialog))
        self.open(None if is_asking else folder_id)
        if not is_asking and (state := self._session.states.get(folder_id)):
            dialog_for(state)

    def _read_start_at_login(self) -> None:
        self._session.read(
            _("Whether the app starts at login is not known."),
            lambda progress: autostart.is_enabled(),
            self.login_action.setChecked,
        )

    def _offer_start_at_login(self) -> None:
        if not self.login_action.isChecked():
            title = _("Keep protecting after a restart?")
            text = _("Folder Time Machine can start by itself when you log in, with no window.")
            start = (_("Start at login"), lambda: self._set_start_at_login(True))
            self._session.post(Notice("login", Tone.INFO, title, text, (start,)))
        else:
            self.right_click.offer_once()

    def _set_start_at_login(self, enabled: bool) -> None:
        def done(_nothing: None) -> None:
            self.login_action.setChecked(enabled)
            if enabled:
                title, text = (
                    _("Protection now starts when you log in."),
                    _("The Folder menu turns this off."),
                )
            else:
                title, text = _("Protection no longer starts at login."), _("After a restart, open this app.")
            self._session.post(Notice("login", Tone.GOOD if enabled else Tone.INFO, title, text))
            if enabled:
                self.right_click.offer_once()

        def failed(error: TimeMachineError) -> None:
            self.login_action.setChecked(not enabled)
            self._session.report(_("Start at login was not changed."), error)

        self._session.write(lambda progress: autostart.set_enabled(enabled), done, failed)
