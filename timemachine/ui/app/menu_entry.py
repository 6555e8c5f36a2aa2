"""The menu item that puts the app in the system's menu."""

from PySide6.QtGui import QAction

from timemachine.errors import TimeMachineError
from timemachine.system.desktop.app_menu import menu
from timemachine.system.language import _
from timemachine.system.processes.frozen import is_frozen
from timemachine.ui.notices.bar import Notice, Tone
from timemachine.ui.window.main_window import MainWindow


class MenuEntryAction(QAction):
    """Adds and removes the entry. A desktop build has its installer's, and does not show this."""

    def __init__(self, window: MainWindow) -> None:
        super().__init__(_("Add to the s&ystem’s menu"), window, checkable=True, visible=not is_frozen())
        self._session = window.session
        self.triggered.connect(self._set)

    def read(self) -> None:
        failed = _("The system’s menu could not be read.")
        self._session.read(failed, lambda progress: menu.is_enabled(), self.setChecked)

    def _set(self, enabled: bool) -> None:
        def done(_nothing: None) -> None:
            if enabled:
                title, text = _("Folder Time Machine is in the system’s menu."), menu.where_to_find_it()
            else:
                title, text = _("Folder Time Machine is no longer in the system’s menu."), ""
            self._session.post(Notice("menu-entry", Tone.GOOD if enabled else Tone.INFO, title, text))

        def failed(error: TimeMachineError) -> None:
            self.setChecked(not enabled)
            self._session.report(_("The system’s menu was not changed."), error)

        self._session.write(lambda progress: menu.set_enabled(enabled), done, failed)
