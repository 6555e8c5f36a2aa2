"""The two columns of the main window, and the connections between them and the actions."""

from collections.abc import Callable

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QSplitter, QWidget

from timemachine.model import Branch, Outcome, Snapshot
from timemachine.service.protected_folder import ProtectedFolder
from timemachine.system.language import _
from timemachine.ui.actions.check import CheckActions
from timemachine.ui.actions.folder import FolderActions
from timemachine.ui.actions.put_back import PutBackActions
from timemachine.ui.actions.restore import RestoreActions
from timemachine.ui.actions.save_copy import SaveCopyActions
from timemachine.ui.actions.snapshots import SnapshotActions
from timemachine.ui.cached_jobs import Stories, Summaries
from timemachine.ui.detail.against import Against
from timemachine.ui.detail.panel import DetailPanel
from timemachine.ui.detail.search_page import Hit
from timemachine.ui.notices.alerts import AlertNotices
from timemachine.ui.notices.bar import NoticeBar
from timemachine.ui.session import FolderState, Session
from timemachine.ui.timeline.layout import NOW
from timemachine.ui.timeline.panel import TimelinePanel
from timemachine.ui.timeline.selection import Selection
from timemachine.ui.widgets.basic import column, frame
from timemachine.ui.window.sidebar import Sidebar


class Workspace(QSplitter):
    """Holds the sidebar with its timeline, and the detail panel, and keeps both on the same folder."""

    changed = Signal()  # what the menus would act on

    def __init__(self, session: Session, window: QWidget, notices: NoticeBar) -> None:
        super().__init__(childrenCollapsible=False, handleWidth=1)
        self.state: FolderState | None = None
        self.wanted_id = ""
        self._session, self._notices = session, notices
        self._stories, self._summaries = Stories(session), Summaries(session)
        self.timeline = TimelinePanel(session, self._stories, self._summaries)
        self.sidebar = Sidebar(self.timeline)
        self.detail = DetailPanel(session, self._stories, self._summaries)
        self.save_copy_actions = SaveCopyActions(session, window)
        self.restore_actions = RestoreActions(session, window, self.save_copy_actions)
        self.put_back_actions = PutBackActions(session, window, self.restore_actions)
        self.folder_actions = FolderActions(session, window)
        self.snapshot_actions = SnapshotActions(session, window)
        self.check_actions = CheckActions(session, window)
        self.alert_notices = AlertNotices(
            session, self.folder_actions, self.check_actions, self.restore_actions
        )

        self.notice_place = column(spacing=0)
        right = column(self.notice_place, spacing=0)
        right.addWidget(self.detail, 1)
        self.addWidget(self.sidebar)
        self.addWidget(frame("", right))
        self.setStretchFactor(1, 1)
        self._connect()

    @property
    def selection(self) -> Selection:
        return self.detail.snapshot.selection

    def _connect(self) -> None:
        timeline, detail, page = self.timeline, self.detail, self.detail.snapshot
        self._session.changed.connect(self.refresh)
        self._notices.changed.connect(lambda: detail.let_fill(not self._notices.has_primary_button()))
        self.sidebar.folder_chosen.connect(self.show_folder)
        timeline.chosen.connect(self._show_selection)
        timeline.user_moved.connect(self._leave_other_pages)
        timeline.view.pressed.connect(self._leave_other_pages)
        timeline.search.textChanged.connect(detail.show_search)
        timeline.search.returnPressed.connect(detail.search.take_focus)
        detail.search.back_button.clicked.connect(timeline.search.clear)
        detail.search.link_followed.connect(self._follow)
        detail.changed.connect(self.changed)
        detail.changed.connect(self._mark_timeline)
        detail.full_changed.connect(self.sidebar.setHidden)
        detail.history_wanted.connect(self._show_history)
        page.against_changed.connect(timeline.view.replace_selected_detail)
        page.heading.against_button.choices.addAction(_("Another snapshot…"), self.pick_what_to_compare_with)
        self.snapshot_actions.saved.connect(self.reveal)
        self.restore_actions.finished.connect(self._show_outcome)

    def act(self, action: Callable[..., object], *arguments: object) -> None:
        """Runs an action on the folder that is on show."""
        if self.state:
            action(self.state, *arguments)

    def act_in(self, folder: ProtectedFolder, action: Callable[..., object], *arguments: object) -> None:
        """Runs an action on a folder that a search may have led to, and turns to it so that the result is seen."""
        if state := self._session.states.get(folder.id):
            if not self.state or self.state.folder.id != folder.id:
                self.wanted_id = folder.id
                self.refresh(keep_search=True)
            action(state, *arguments)

    def show_folder(self, folder_id: str) -> None:
        self.wanted_id = folder_id
        self.refresh()

    def refresh(self, *, keep_search: bool = False) -> None:
        states, previous = list(self._session.states.values()), self.state
        self.state = state = self._session.states.get(self.wanted_id) or next(iter(states), None)
        if not keep_search and not (state and previous and state.folder is previous.folder):
            self.timeline.search.clear()
        self.sidebar.show_folders(states, state)
        self.detail.show_folder(state)
        self.timeline.show_folder(state)
        self._notices.show_folder(
            state.folder.id if state else None, list(self.alert_notices.of(state)) if state else []
        )
        self.changed.emit()

    def reveal(self, wanted: str) -> None:
        self._leave_other_pages()
        self.timeline.reveal(wanted)

    def show_history_of(self, folder: ProtectedFolder, path: str) -> None:
        """Shows the history of a file or subfolder or, for the folder itself, its timeline."""
        self.show_folder(folder.id)
        self._leave_other_pages()
        if path:
            self.detail.show_history_of(path, None)

    def undo_shown(self) -> None:
        """Offers to take back the changes that are on show."""
        undo = self.detail.snapshot.undo
        if isinstance(undo, Snapshot):
            self.act(self.restore_actions.restore_folder, undo)
        elif undo:
            self.act(self.restore_actions.undo, undo)

    def pick_what_to_compare_with(self) -> None:
        from timemachine.ui.dialogs.pickers import SnapshotPicker

        def compare(other: Snapshot | None) -> None:
            self.detail.snapshot.compare_with(Against(now=other is None, snapshot=other))

        timeline = TimelinePanel(self._session, self._stories, self._summaries)
        timeline.show_folder(self.state)
        SnapshotPicker(self.window(), timeline, compare).open()

    def compare_with_branch(self, branch: Branch) -> None:
        def compare(tip: Snapshot | None) -> None:
            self.reveal(NOW)
            self._show_selection(Selection())
            self.detail.snapshot.compare_with(Against(snapshot=tip))

        if state := self.state:
            self._session.read(
                _("The changes cannot be shown."), lambda _progress: state.folder.history.tip(branch), compare
            )

    def pick_day(self) -> None:
        from timemachine.ui.dialogs.pickers import DayPicker

        DayPicker(self.window(), self.timeline.view.timeline.days(), self.timeline.jump_to).open()

    def _show_selection(self, selection: Selection) -> None:
        self.detail.snapshot.show_selection(selection)
        self.changed.emit()

    def _mark_timeline(self) -> None:
        """No row looks selected while the pane shows a history or a search."""
        view, is_shown = self.timeline.view, self.detail.page() is self.detail.snapshot
        if view.shows_selection != is_shown:
            view.shows_selection = is_shown
            view.repaint_rows()

    def _leave_other_pages(self) -> None:
        self.timeline.search.clear()
        self.detail.show_snapshot()

    def _show_history(self, folder: ProtectedFolder, path: str, at: Snapshot | None) -> None:
        self.act_in(folder, lambda _state: self.detail.show_history_of(path, at))

    def _follow(self, hit: Hit) -> None:
        if isinstance(checkpoint := hit.result, Snapshot):
            self.show_folder(hit.folder.id)
            self.reveal(checkpoint.id)
        else:
            self.act_in(hit.folder, self.put_back_actions.put_back_found, hit.result)

    def _show_outcome(self, outcome: Outcome) -> None:
        """Selects “Now” after a switch of branch. After a restore, the selection stays where it was."""
        if outcome.result and outcome.result.operation and outcome.result.operation.to_branch:
            self.reveal(NOW)
