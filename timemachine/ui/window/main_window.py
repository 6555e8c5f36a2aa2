"""The main window: the welcome screen or the workspace, what is dropped on it, and what it remembers."""

import os
from pathlib import Path

from PySide6.QtCore import QByteArray, QEvent, QMargins, QMimeData, QSettings, QSize, Qt, QTimer
from PySide6.QtGui import (
    QCloseEvent,
    QDragEnterEvent,
    QDragLeaveEvent,
    QDropEvent,
    QHideEvent,
    QKeyEvent,
    QShowEvent,
)
from PySide6.QtWidgets import QMainWindow, QStackedWidget, QWidget

from timemachine.service.locate import locate
from timemachine.service.protected_folder import ProtectedFolder
from timemachine.system import places
from timemachine.system.display import printable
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
_SIDEBAR_WIDTH = 296
_AGEING_MS = 20_000  # "Saved 2 minutes ago" must not stand still


class MainWindow(QMainWindow):
    """Shows the welcome screen, a first snapshot's progress or the workspace, and accepts dropped folders."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.memory = QSettings(str(places.config_folder() / "window.ini"), QSettings.Format.IniFormat)
        self._was_shown = False
        self._path_to_show: Path | None = None  # asked for before the folders were known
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
        if _dropped_path(event.mimeData()) and not event.source() and not self.add_folder_actions.is_busy:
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
            else:
                self.show_path(path, is_dropped=True)

    def show_path(self, path: Path, *, is_dropped: bool = False) -> None:
        """Shows the history of a file or subfolder. If it is in no protected folder, offers to protect it."""
        if not self.session.is_loaded:
            self._path_to_show = path
            return

        def show(found: tuple[ProtectedFolder, str] | Path) -> None:
            if not isinstance(found, Path):
                self.workspace.show_history_of(*found)
            elif is_dropped and found == path:
                self.add_folder_actions.protect(found)
            else:
                self.add_folder_actions.offer(path, found)

        failed = _("{name} could not be shown.").format(name=printable(path.name))
        self.session.read(failed, lambda progress: locate(self.session.library, path), show)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        detail = self.workspace.detail
        if event.key() == Qt.Key.Key_Escape and detail.is_full:
            detail.set_full(False)
        elif event.key() == Qt.Key.Key_Escape and detail.page() is detail.history:
            detail.leave_history()
        else:
            super().keyPressEvent(event)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() is QEvent.Type.ActivationChange and self.isActiveWindow():
            self.workspace.detail.learn_standings()  # the user may have edited a file meanwhile
        super().changeEvent(event)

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
        if space.state and not space.detail.is_full:
            memory.setValue("sidebar", space.sizes()[0])
        memory.setValue("list-height", space.detail.list_height)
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
        sidebar, height = (str(memory.value(key)) for key in ("sidebar", "list-height"))
        width = min(int(sidebar) if sidebar.isdecimal() else theme().px(_SIDEBAR_WIDTH), self.width() // 2)
        space.setSizes([width, self.width() - width])
        space.detail.list_height = min(int(height), self.height()) if height.isdecimal() else 0
        space.wanted_id = str(memory.value("folder", ""))

    def _show_new_folder(self, folder_id: str, checkpoint: str | None) -> None:
        self.workspace.show_folder(folder_id)
        self.workspace.reveal(checkpoint or NOW)

    def _choose_page(self) -> None:
        if self.session.is_loaded and (path := self._path_to_show):
            self._path_to_show = None
            self.show_path(path)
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
