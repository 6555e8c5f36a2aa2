"""The right of the window: one of the pages above, and its chosen file below."""

from collections.abc import Iterator
from contextlib import contextmanager

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QMenu, QSplitter, QWidget

from timemachine.model import Snapshot
from timemachine.system.language import _
from timemachine.ui.cached_jobs import Stories, Summaries, Thumbnails
from timemachine.ui.detail.history_page import HistoryPage
from timemachine.ui.detail.page import UNLIMITED, Page, Room
from timemachine.ui.detail.preview import FilePreview
from timemachine.ui.detail.search_page import SearchPage
from timemachine.ui.detail.selection_bar import SelectionBar
from timemachine.ui.detail.snapshot_page import SnapshotPage
from timemachine.ui.session import FolderState, LatestJob, Session
from timemachine.ui.sides import Pair, Side, Standings, likely, restorable, standings_of
from timemachine.ui.style.theme import theme
from timemachine.ui.widgets.basic import Button, column, frame, set_tooltip

_MOST_FOR_A_LIST = 0.42
_MOST_FOR_BROWSING = 0.55  # where one version is shown, and finding it is the job


class DetailPanel(QWidget):
    """Shows the snapshot, history or search page above a preview of the file that is chosen in it."""

    changed = Signal()  # what the file actions would act on
    full_changed = Signal(bool)
    history_wanted = Signal(object, object, object)  # a folder, a path in it, and a snapshot or None

    def __init__(self, session: Session, stories: Stories, summaries: Summaries) -> None:
        super().__init__()
        thumbnails = Thumbnails(session)
        self.snapshot = SnapshotPage(session, stories, summaries, thumbnails)
        self.history = HistoryPage(session, summaries, thumbnails)
        self.search = SearchPage(session)
        self.pages = (self.snapshot, self.history, self.search)
        self.preview = FilePreview(session)
        self.selection_bar = SelectionBar()
        self.file_menu = QMenu(self)
        self.list_height = 0  # as the user dragged it; 0 leaves it to the list's rows
        self.is_full = False
        self._state: FolderState | None = None
        self._loading = LatestJob(session)
        self._standings: Standings = {}
        self._may_fill = True
        self._page: Page = self.snapshot
        self._behind_history: Page = self.snapshot
        self._build()
        self._turn_to(self.snapshot)

    def _build(self) -> None:
        self._top = frame("", column(*self.pages, spacing=0))
        self.divider = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False, handleWidth=1)
        self.divider.addWidget(self._top)
        self.divider.addWidget(self.preview)
        self.divider.setStretchFactor(1, 1)
        self.divider.splitterMoved.connect(self._note_resized)
        layout = column(self.divider, self.selection_bar, spacing=0)
        layout.setStretch(0, 1)
        self.setLayout(layout)
        for page in self.pages:
            page.changed.connect(self._show_choice)
            page.menu_requested.connect(self.file_menu.popup)
        self.history_button = Button(_("File history"), self.show_history, "compact")
        self.send_button = Button(_("Send…"), role="compact")
        self.full_button = Button("", lambda: self.set_full(not self.is_full), "compact", icon_name="expand")
        for button in (self.history_button, self.send_button, self.full_button):
            self.preview.pane.add_header_widget(button)
        self.history.back_button.clicked.connect(self.leave_history)
        self.selection_bar.view_button.clicked.connect(self._look_closer)
        theme().changed.connect(self._share_height)

    def page(self) -> Page:
        return self._page

    def show_folder(self, state: FolderState | None) -> None:
        previous, self._state = self._state, state
        self.snapshot.show_folder(state)
        if not state or not previous or state.folder is not previous.folder:
            self._behind_history = self.snapshot
            self._turn_to(self.search if self._page is self.search and state else self.snapshot)
        elif state.status != previous.status:
            if state.status.revision != previous.status.revision:
                for page in (self.history, self.search):
                    if page is self._page:
                        page.reload()
            self.learn_standings()

    def show_snapshot(self) -> None:
        self._turn_to(self.snapshot)

    def show_search(self, text: str) -> None:
        self.search.search(self._state.folder if self._state else None, text.strip())
        self._turn_to(self.search if text.strip() else self.snapshot)

    def show_history(self) -> None:
        if (pairs := self._page.pairs()) and (side := pairs[0].latest):
            self.history_wanted.emit(pairs[0].folder, side.path, side.snapshot)

    def show_history_of(self, path: str, at: Snapshot | None) -> None:
        if self._state:
            if self._page is not self.history:
                self._behind_history = self._page
            self.history.show_path(self._state.folder, path, at)
            self._turn_to(self.history)

    def leave_history(self) -> None:
        self._turn_to(self._behind_history)
        self._page.take_focus()

    def has_history(self) -> bool:
        """Whether what is selected has a history that is not on show already."""
        pairs = self._page.pairs()
        is_shown = self._page is self.history and self.history.shows_file()
        return len(pairs) == 1 and pairs[0].latest is not None and not is_shown

    def pairs(self) -> list[Pair]:
        """What the file actions apply to: the comparison on show, or else all that is selected."""
        return [self.preview.pair] if self.preview.pair else self._page.pairs()

    def restorable(self) -> list[Side]:
        """The versions that "restore" means for what is selected."""
        if pair := self.preview.pair:
            return restorable(pair, self._standings)[:1]
        return [side for pair in self.pairs() if (side := likely(pair, self._standings))]

    def let_fill(self, may_fill: bool) -> None:
        """Says whether a button here may be the screen's filled one."""
        self._may_fill = may_fill
        self._update_buttons()

    def set_full(self, is_full: bool) -> None:
        """Gives the comparison the whole window, or takes it back."""
        if (is_full := is_full and self.preview.pair is not None) != self.is_full:
            self.is_full = is_full
            self.preview.pane.show_name(is_full)
            self.full_changed.emit(is_full)
            self._share_height()
            self._update_buttons()
            (self.preview.pane.view or self.full_button).setFocus()

    def learn_standings(self) -> None:
        def learn(standings: Standings) -> None:
            self._standings = standings
            with self._keeping_focus():
                self._update_buttons()

        pairs = self.pairs()
        # The status tells of an unreadable history.
        self._loading.start(lambda progress: standings_of(pairs), learn, lambda error: learn({}))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._share_height()

    def _turn_to(self, page: Page) -> None:
        if page is not self._page:
            self.set_full(False)
        with self._keeping_focus():
            self._page = page
            for each in self.pages:
                each.setVisible(each is page)
            self._show_choice()

    @contextmanager
    def _keeping_focus(self) -> Iterator[None]:
        """When the control that has the focus goes away, the page gets it. Qt would pick any, such as a notice's."""
        focused = self.window().focusWidget()
        yield
        if focused and self.isAncestorOf(focused) and not focused.isVisibleTo(self):
            self._page.take_focus()

    def _look_closer(self) -> None:
        (self.history if self._page is self.history else self.snapshot).browser.fold()

    def _show_choice(self) -> None:
        with self._keeping_focus():
            if pair := self._page.pair():
                self.preview.show_pair(pair, self._page.neighbours())
            else:
                self.set_full(False)
                self.preview.show_nothing(
                    "", "" if self._page.pairs() else _("Choose a file above to see it.")
                )
            self.learn_standings()
            self._update_buttons()
            self._share_height()

    def _update_buttons(self) -> None:
        pair, pairs, page = self.preview.pair, self.pairs(), self._page
        is_run = page is self.snapshot and self.snapshot.selection.run is not None and not self.is_full
        may_fill = self._may_fill and not is_run
        self.snapshot.heading.let_fill(self._may_fill)
        self.preview.show_standings(self._standings, may_fill=may_fill)
        is_grid = (
            page.room() is Room.ALL and not page.contents.isHidden() and bool(page.visible_list().values)
        )
        self.selection_bar.setVisible(is_grid or len(pairs) > 1)
        if not self.selection_bar.isHidden():
            self.selection_bar.show_selection(pairs, self.restorable(), self._standings, may_fill=may_fill)
        is_folder = pair and pair.latest and pair.latest.is_plain_folder
        self.history_button.set_label(_("Folder history") if is_folder else _("File history"))
        self.history_button.setVisible(self.has_history() and not self.is_full)
        self.send_button.setVisible(bool(pair and pair.before))
        name = _("Back to the timeline (Esc)") if self.is_full else _("Use the whole window (F11)")
        self.full_button.set_icon("shrink" if self.is_full else "expand")
        self.full_button.setAccessibleName(name)
        set_tooltip(self.full_button, name)
        self.changed.emit()

    def _note_resized(self) -> None:
        if self._page.room() is Room.SOME:
            self.list_height = self._top.height()

    def _share_height(self) -> None:
        """A strip takes just its own height, and a list grows with its rows until the user moves the divider."""
        page, room = self._page, self._page.room()
        self._top.setVisible(not self.is_full)
        self.preview.setVisible(room is not Room.ALL)
        least = page.least_height()
        if room is Room.SOME:
            items = page.visible_list()
            needed = least + items.row_height() * (items.row_count() - 1) + 6
            share = _MOST_FOR_BROWSING if page.is_for_browsing() else _MOST_FOR_A_LIST
            top = self.list_height or min(needed, max(least, round(self.height() * share)))
        else:
            top = least
        self._top.setMaximumHeight(least if room is Room.LEAST else UNLIMITED)
        self.divider.setSizes([top, max(1, self.divider.height() - top)])
