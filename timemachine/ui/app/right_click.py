"""The menu entry for “Show earlier versions” in the file manager, and the one offer of it."""

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction

from timemachine.errors import TimeMachineError
from timemachine.system import places
from timemachine.system.desktop.file_manager import menu
from timemachine.system.language import _
from timemachine.ui.notices.bar import Notice, Tone
from timemachine.ui.window.main_window import MainWindow

_OFFERED = "right-click-offered"


class RightClick(QObject):
    """Adds and removes the file manager's entry."""

    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self._window, self._session = window, window.session
        self.action = QAction(_("Add to the ri&ght-click menu"), self, checkable=True)
        self.action.triggered.connect(self._set)

    def read(self) -> None:
        self._session.read(
            _("The right-click menu could not be read."),
            lambda progress: menu.is_enabled(),
            self.action.setChecked,
        )

    def offer_once(self) -> None:
        """Offers the entry, if there is a folder of the user's own and nothing else asks for a decision."""
        window, samples = self._window, places.data_folder() / "samples"
        has_own = any(
            not state.folder.path.is_relative_to(samples) for state in self._session.states.values()
        )
        is_asking = any(
            card.notice.buttons and card.notice.topic != "result" for card in window.notices.cards
        )
        if has_own and not is_asking and not window.memory.contains(_OFFERED):
            window.memory.setValue(_OFFERED, True)
            self._session.read(
                _("The right-click menu could not be read."), lambda progress: menu.is_enabled(), self._offer
            )

    def _offer(self, is_enabled: bool) -> None:
        if not is_enabled:
            title = _("Reach old versions with a right-click?")
            text = _("Your file manager can have “Show earlier versions” in its menu.")
            add = (_("Add it"), lambda: self._set(True))
            self._session.post(Notice("right-click", Tone.INFO, title, text, (add,)))

    def _set(self, enabled: bool) -> None:
        def done(_nothing: None) -> None:
            self.action.setChecked(enabled)
            if enabled:
                title, text = (
                    _("“Show earlier versions” is in the right-click menu."),
                    menu.where_to_find_it(),
                )
            else:
                title, text = _("“Show earlier versions” is no longer in the right-click menu."), ""
            self._session.post(Notice("right-click", Tone.GOOD if enabled else Tone.INFO, title, text))

        def failed(error: TimeMachineError) -> None:
            self.read()
            self._session.report(_("The right-click menu was not fully changed."), error)

        self._window.memory.setValue(_OFFERED, True)
        self._session.write(lambda progress: menu.set_enabled(enabled), done, failed)
