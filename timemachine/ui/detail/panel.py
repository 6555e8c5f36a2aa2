"""The right of the window: one of the pages above, and its chosen file below."""

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QMenu, QSplitter, QStackedWidget

from timemachine.model import Entry, Snapshot, same
from timemachine.system.language import _
from timemachine.system.progress import Progress
from timemachine.ui.cached_jobs import Stories, Summaries
from timemachine.ui.detail.history_page import HistoryPage
from timemachine.ui.detail.listings import DeletedListing
from timemachine.ui.detail.page import Page
from timemachine.ui.detail.preview import FilePreview, Pair, Side
from timemachine.ui.detail.search_page import SearchPage
from timemachine.ui.detail.snapshot_page import CRAMPED, SnapshotPage, Tab
from timemachine.ui.session import FolderState, LatestJob, Session
from timemachine.ui.style.theme import theme
from timemachine.ui.timeline.view import Selection
from timemachine.ui.widgets.basic import Button

_LIST_HEIGHT = 232
_TIGHT = 620


class DetailPanel(QSplitter):
    """Shows the snapshot, history or search page above a preview of the file that is chosen in it."""

    changed = Signal()  # what the file actions would act on

    def __init__(self, session: Session, stories: Stories, summaries: Summaries) -> None:
        super().__init__(Qt.Orientation.Vertical, childrenCollapsible=False, handleWidth=1)
        self.snapshot = SnapshotPage(session, stories, summaries)
        self.history = HistoryPage(session, summaries)
        self.search = SearchPage(session)
        self.preview = FilePreview(session)
        self.file_menu = QMenu(self)
        self.was_resized = False
        self._state: FolderState | None = None
        self._loading = LatestJob(session)
        self._current: dict[tuple[str, Entry | None], bool] = {}  # whether the folder has these versions now
        self._behind_history: Page = self.snapshot
        self._pages = QStackedWidget()
        for page in (self.snapshot, self.history, self.search):
            self._pages.addWidget(page)
            page.changed.connect(self._show_choice)
            page.list.menu_requested.connect(self._pop_up)
        self.history_button = Button(_("File history"), self.show_history, "compact")
        self.restore_button = Button(role="compact-primary")
        self.preview.pane.add_header_widget(self.history_button)
        self.send_button = Button(_("Send…"), role="compact")
        self.preview.pane.add_header_widget(self.send_button)
        self.preview.pane.add_header_widget(self.restore_button)
        self.history.back_button.clicked.connect(self._leave_history)
        self.addWidget(self._pages)
        self.addWidget(self.preview)
        self.setStretchFactor(1, 1)
        theme().changed.connect(self._refit)
        self.splitterMoved.connect(self._note_resized)

    def page(self) -> Page:
        page = self._pages.currentWidget()
        assert isinstance(page, Page)
        return page

    def show_folder(self, state: FolderState | None) -> None:
        previous, self._state = self._state, state
        self.snapshot.show_folder(state)
        if not state or not previous or state.folder is not previous.folder:
            self._turn_to(self.snapshot)
        elif state.status.revision != previous.status.revision:
            for page in (self.history, self.search):
                if page is self.page():
                    page.reload()
            self._show_choice()

    def show_selection(self, selection: Selection) -> None:
        self.snapshot.show_selection(selection)

    def show_snapshot(self) -> None:
        self._turn_to(self.snapshot)

    def show_search(self, text: str) -> None:
        self.search.search(self._state.folder if self._state else None, text.strip())
        self._turn_to(self.search if text.strip() else self.snapshot)

    def show_history(self) -> None:
        if pair := self.preview.pair:
            self.show_history_of(pair.after.path, pair.after.snapshot)

    def show_history_of(self, path: str, at: Snapshot | None) -> None:
        if self._state:
            if self.page() is not self.history:
                self._behind_history = self.page()
            self.history.show_file(self._state.folder, path, at)
            self._turn_to(self.history)

    def restorable(self) -> list[Side]:
        """The versions that "restore" means for what is selected."""
        return [side for pair in self._pairs() if (side := self._worth_restoring(pair))]

    def has_file_history(self) -> bool:
        pair = self.preview.pair
        entry = pair and (pair.after.entry or (pair.before and pair.before.entry))
        return bool(entry and not entry.is_folder) and self.page() is not self.history

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._refit()

    def _refit(self) -> None:
        self._update_buttons()
        self._share_height()

    def _worth_restoring(self, pair: Pair) -> Side | None:
        """The selected snapshot's version, unless the folder has that already: then the one before it."""
        before, after = pair.before, pair.after
        if (
            before
            and before.is_saved
            and (not after.is_saved or after.snapshot is None or self._is_current(after))
        ):
            return before
        return after if after.is_saved and after.snapshot else None

    def _is_current(self, side: Side) -> bool:
        return self._current.get((side.path, side.entry), False)

    def _learn_what_is_current(self) -> None:
        tip = self._state.status.last_snapshot if self._state else None
        pairs = self._pairs()

        def work(progress: Progress) -> dict[tuple[str, Entry | None], bool]:
            sides = [(pair.folder, pair.after) for pair in pairs]
            return {
                (s.path, s.entry): same(folder.history.view(tip).entry(s.path), s.entry)
                for folder, s in sides
                if tip
            }

        def learn(current: dict[tuple[str, Entry | None], bool]) -> None:
            self._current = current
            self._update_buttons()

        self._loading.start(work, learn, lambda error: learn({}))  # the status tells of an unreadable history

    def _pairs(self) -> list[Pair]:
        return (
            self.snapshot.pairs() if self.page() is self.snapshot else list(filter(None, [self.preview.pair]))
        )

    def _turn_to(self, page: Page) -> None:
        self._pages.setCurrentWidget(page)
        self._show_choice()

    def _leave_history(self) -> None:
        self._turn_to(self._behind_history)
        self._behind_history.setFocus()

    def _show_choice(self) -> None:
        page = self.page()
        if pair := page.pair():
            self.preview.show_pair(pair)
        else:
            self.preview.show_nothing(*page.empty_words())
        self.preview.setVisible(not page.is_empty)
        self._learn_what_is_current()
        self._share_height()

    def _update_buttons(self) -> None:
        pair, sides = self.preview.pair, self.restorable()
        tight = self.width() < theme().px(_TIGHT)
        self.history_button.set_label(_("History") if tight else _("File history"))
        if pair and sides:
            is_deleted = self.page() is self.snapshot and isinstance(self.snapshot.listing, DeletedListing)
            if is_deleted or not pair.after.is_saved:
                label = _("Bring back…")
            elif sides[0] == pair.before:
                label = _("Restore old version…")
            else:
                label = (
                    _("Restore this folder…")
                    if sides[0].entry and sides[0].entry.is_folder
                    else _("Restore this file…")
                )
            self.restore_button.set_label(_("Restore…") if tight else label)
            self.restore_button.setToolTip(label if tight else "")
        self.restore_button.setVisible(bool(pair and sides))
        self.history_button.setVisible(self.has_file_history() and self.width() >= theme().px(CRAMPED))
        self.send_button.setVisible(bool(pair and pair.before) and not tight)
        self.changed.emit()

    def _note_resized(self) -> None:
        self.was_resized = True

    def _share_height(self) -> None:
        """Places the divider, until the user moves it.

        Changes get a steady height; other lists grow with their rows.
        """
        if self.was_resized:
            return
        page, usual = self.page(), min(theme().px(_LIST_HEIGHT), round(self.height() * 0.38))
        needed = page.body.y() + page.list.row_height() * len(page.list.values) + 6
        is_changes = page is self.snapshot and self.snapshot.tabs.currentIndex() == Tab.CHANGES
        top = usual if is_changes else max(usual, min(needed, round(self.height() * 0.48)))
        self.setSizes([top, self.height() - top])

    def _pop_up(self, where: QPoint) -> None:
        self.file_menu.popup(where)
