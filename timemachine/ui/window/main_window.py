"""The main window: the welcome screen or the workspace, what is dropped on it, and what it remembers."""

import os
from pathlib import Path

from PySide6.QtCore import QByteArray, QMargins, QMimeData, QSettings, QSize, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDragLeaveEvent, QDropEvent, QHideEvent, QShowEvent
from PySide6.QtWidgets import QMainWindow, QStackedWidget, QWidget

from timemachine.system import places
from timemachine.system.language import _
from timemachine.ui.actions.add_folder import AddFolderActions
from timemachine.ui.notices.bar import NoticeBar
from timemachine.ui.session import Session
from timemachine.ui.style.theme import ZOOM_STEPS, Theme, theme
from timemachine.ui.timeline.layout import NOW
from timemachine.ui.widgets.basic import column
from timemachine.ui.window.menus import Menus
from timemachine.ui.window.welcome import Welcome
from timemachine.ui.window.workspace import Workspace

_SIZE = (1280, 800)
_FRAME = QMargins(4, 36, 4, 4)  # the desktop adds it later, and does not say how large it will be
_SIDEBAR_SHARE, _TIMELINE_SHARE = 0.153, 0.247
_AGEING_MS = 20_000  # "Saved 2 minutes ago" must not stand still


class MainWindow(QMainWindow):
    """Shows the welcome screen, a first snapshot's progress or the workspace, and accepts dropped folders."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.memory = QSettings(str(places.config_folder() / "window.ini"), QSettings.Format.IniFormat)
        self._was_shown = False
        self.setAcceptDrops(True)
        with Theme.building():
            self._recall_appearance()
            self._build()
        self.welcome.choose_button.clicked.connect(self.add_folder_actions.choose)
        self.welcome.sample_button.clicked.connect(self.add_folder_actions.try_sample)
        self.welcome.recover_button.clicked.connect(self.menus.recover)
        session.protection_wanted.connect(self.add_folder_actions.protect_target)
        self.add_folder_actions.busy_changed.connect(self._choose_page)
        self.add_folder_actions.protected.connect(self._show_new_folder)
        session.notice_posted.connect(self.notices.post)
        session.notice_withdrawn.connect(self.notices.withdraw)
        self.workspace.changed.connect(self._choose_page)
        ageing = QTimer(self, interval=_AGEING_MS)
        ageing.timeout.connect(self.workspace.refresh)
        ageing.start()
        self._recall_layout()
        self._choose_page()
        session.start()

    def _build(self) -> None:
        session = self.session
        self.notices = NoticeBar()
        self.welcome = Welcome()
        self.add_folder_actions = AddFolderActions(session, self)
        self.workspace = Workspace(session, self, self.notices)
        self.menus = Menus(self, session, self.workspace, self.add_folder_actions)
        self._blank = QWidget()  # until we know whether there are folders
        self.pages = QStackedWidget()
        for page in (self._blank, self.welcome, self.add_folder_actions.page, self.workspace):
            self.pages.addWidget(page)
        self._notice_place = column(spacing=0)
        central = QWidget()
        central.setLayout(column(self._notice_place, self.pages, spacing=0))
        self.setCentralWidget(central)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if _dropped_path(event.mimeData()) and not self.add_folder_actions.is_busy:
            self.welcome.show_drop(True)
            event.setDropAction(Qt.DropAction.CopyAction)  # a move would let the source delete it
            event.accept()

    def dragLeaveEvent(self, event: QDragLeaveEvent) -> None:
        self.welcome.show_drop(False)

    def dropEvent(self, event: QDropEvent) -> None:
        self.welcome.show_drop(False)
        if path := _dropped_path(event.mimeData()):
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()
            paths = [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
            if len(paths) == 2 and not any(map(os.path.isdir, paths)):
                self.menus.compare_files(*paths)
            elif os.path.isdir(path) or not self.workspace.show_file_history(
                path.parent.resolve() / path.name
            ):
                self.add_folder_actions.protect(path)

    def showEvent(self, event: QShowEvent) -> None:
        self._was_shown = True
        self.session.set_seen(True)
        self.session.refresh()

    def hideEvent(self, event: QHideEvent) -> None:
        self.session.set_seen(False)

    def closeEvent(self, event: QCloseEvent) -> None:
        self.remember()

    def remember(self) -> None:
        """Stores the window's size, layout, appearance and folder for the next start."""
        if not self._was_shown:  # started at login: its sizes were never laid out
            return
        space, memory = self.workspace, self.memory
        memory.setValue("geometry", self.saveGeometry())
        memory.setValue("appearance", theme().appearance)
        memory.setValue("zoom", theme().zoom)
        if space.state:
            memory.setValue("folder", space.state.folder.id)
            memory.setValue("panes", [space.sizes()[0], space.panes.sizes()[0]])
        if space.detail.was_resized:
            memory.setValue("list", space.detail.saveState())
        memory.sync()

    def _recall_appearance(self) -> None:
        appearance, zoom = self.memory.value("appearance"), str(self.memory.value("zoom"))
        theme().configure(
            appearance=appearance if appearance in ("light", "dark") else "system",
            zoom=next((step for step in ZOOM_STEPS if zoom in (str(step), f"{step:g}")), 1.0),
        )

    def _recall_layout(self) -> None:
        """Restores the stored layout. A value that cannot be read is only a preference, and gets its default."""
        space, memory = self.workspace, self.memory
        if not (
            isinstance(geometry := memory.value("geometry"), QByteArray) and self.restoreGeometry(geometry)
        ):
            room = self.screen().availableSize().shrunkBy(_FRAME)
            self.resize(QSize(*_SIZE).boundedTo(room))
        panes, width = memory.value("panes"), self.width()
        if not (isinstance(panes, list) and len(panes) == 2 and all(str(size).isdecimal() for size in panes)):
            panes = [max(180, round(width * _SIDEBAR_SHARE)), max(280, round(width * _TIMELINE_SHARE))]
        sidebar, timeline = (min(int(size), width // 2) for size in panes)
        space.setSizes([sidebar, width - sidebar])
        space.panes.setSizes([timeline, width - sidebar - timeline])
        if isinstance(divider := memory.value("list"), QByteArray):
            space.detail.was_resized = space.detail.restoreState(divider)
        space.wanted_id = str(memory.value("folder", ""))

    def _show_new_folder(self, folder_id: str, checkpoint: str | None) -> None:
        self.workspace.show_folder(folder_id)
        self.workspace.reveal(checkpoint or NOW)

    def _choose_page(self) -> None:
        state = self.workspace.state
        page: QWidget = self.workspace if state else self.welcome if self.session.is_loaded else self._blank
        if self.add_folder_actions.is_busy:
            page = self.add_folder_actions.page
        self.setWindowTitle(
            _("{folder} — Folder Time Machine").format(folder=state.name) if state else "Folder Time Machine"
        )
        place = self.workspace.notice_place if page is self.workspace else self._notice_place
        if place.indexOf(self.notices) < 0:
            place.addWidget(self.notices)
            self.notices.setVisible(bool(self.notices.cards))
        if page is not self.pages.currentWidget():
            self.pages.setCurrentWidget(page)
            first = {self.workspace: self.workspace.timeline.view, self.welcome: self.welcome.choose_button}
            first.get(page, self.add_folder_actions.page.cancel_button).setFocus()


def _dropped_path(data: QMimeData) -> Path | None:
    return next((Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()), None)
