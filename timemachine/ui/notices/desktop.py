"""Desktop notifications: one for each new problem, in the words of its notice in the window."""

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QApplication, QWidget

from timemachine.service.jobs import Queue
from timemachine.service.status.alert_memory import Announcer, alert_key, file_keys
from timemachine.system import places
from timemachine.system.desktop import notifications
from timemachine.system.language import _
from timemachine.ui.app.tray import Tray
from timemachine.ui.notices.alerts import AlertNotices
from timemachine.ui.notices.bar import Notice
from timemachine.ui.session import Session


class DesktopNotifier(QObject):
    """Announces each new problem once, through the tray or the desktop's notifications."""

    checked = Signal()  # every problem known at the last `check` has now been dealt with

    def __init__(self, session: Session, window: QWidget, alert_notices: AlertNotices, tray: Tray) -> None:
        super().__init__(window)
        self._session, self._window, self._alert_notices, self._tray = session, window, alert_notices, tray
        self._announcer = Announcer(places.data_folder() / "announced.json")

    def check(self) -> None:
        if not self._session.is_loaded:
            return
        problems: dict[str, Notice] = {}
        if trouble := self._session.trouble:
            problems[trouble.topic] = trouble
        for folder_id, state in self._session.states.items():
            for alert in state.status.alerts:
                problems[alert_key(folder_id, alert)] = self._alert_notices.of_alert(state, alert)
            if notice := self._alert_notices.of_unsaved_files(state):
                problems |= dict.fromkeys(file_keys(folder_id, state.status), notice)
            if notice := self._alert_notices.of_cloud_files(state):  # one problem, however many come and go
                problems[f"{folder_id} cloud"] = notice

        def announce(news: set[str]) -> None:
            for notice in dict.fromkeys(notice for key, notice in problems.items() if key in news):
                self._announce(notice)
            self.checked.emit()

        self._session.jobs.start(
            Queue.STATUS,
            lambda progress: self._announcer.news(set(problems)),
            announce,
            lambda error: self._session.report(_("A problem could not be announced."), error),
        )

    def say(self, title: str, text: str, folder_id: str | None = None) -> None:
        if self._tray.is_available():
            self._tray.say(title, text, folder_id)
            return
        self._session.read(
            _("A notification could not be shown."),
            lambda progress: notifications.notify(title, text),
            lambda shown: None if shown else self._draw_attention(),
        )

    def _announce(self, notice: Notice) -> None:
        state = self._session.states.get(notice.folder_id or "")
        title = notice.title
        if state and state.name not in title:
            title = _("{folder}: {status}").format(folder=state.name, status=title)
        self.say(title, notice.text, notice.folder_id)

    def _draw_attention(self) -> None:
        """Flashes the window's taskbar entry, for a desktop with neither a tray nor notifications."""
        if not self._window.isVisible():
            self._window.showMinimized()
        QApplication.alert(self._window)
