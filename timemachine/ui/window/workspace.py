"""The three panes of the main window, and the connections between them and the actions."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QSizePolicy, QSplitter, QWidget

from timemachine.model import Branch, EntryKind, Outcome, Snapshot
from timemachine.search.file_history import DeletedFile
from timemachine.system.language import _
from timemachine.ui.actions.check import CheckActions
from timemachine.ui.actions.folder import FolderActions
from timemachine.ui.actions.put_back import PutBackActions
from timemachine.ui.actions.restore import RestoreActions
from timemachine.ui.actions.save_copy import SaveCopyActions
from timemachine.ui.actions.snapshots import SnapshotActions
from timemachine.ui.cached_jobs import Stories, Summaries
from timemachine.ui.detail.listings import ChangeListing
from timemachine.ui.detail.panel import DetailPanel
from timemachine.ui.detail.preview import Side
from timemachine.ui.detail.snapshot_page import Against
from timemachine.ui.notices.alerts import AlertNotices
from timemachine.ui.notices.bar import NoticeBar
from timemachine.ui.session import FolderState, Session
from timemachine.ui.timeline.layout import NOW
from timemachine.ui.timeline.panel import TimelinePanel
from timemachine.ui.timeline.view import Selection
from timemachine.ui.widgets.basic import column
from timemachine.ui.window.sidebar import Sidebar


class Workspace(QSplitter):
    """Holds the sidebar, the timeline and the detail panel, and keeps all three on the same folder."""

    changed = Signal()  # what the menus would act on

    def __init__(self, session: Session, window: QWidget, notices: NoticeBar) -> None:
        super().__init__(childrenCollapsible=False, handleWidth=1)
        self.state: FolderState | None = None
        self.wanted_id = ""
        self._session, self._notices = session, notices
        self._stories, self._summaries = Stories(session), Summaries(session)
        self.sidebar = Sidebar()
        self.timeline = TimelinePanel(session, self._stories, self._summaries)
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

        self.panes = QSplitter(childrenCollapsible=False, handleWidth=1)
        self.panes.addWidget(self.timeline)
        self.panes.addWidget(self.detail)
        self.panes.setStretchFactor(1, 1)
        self.notice_place = column(spacing=0)
        right = QWidget()
        right.setLayout(column(self.notice_place, self.panes, spacing=0))
        self.panes.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.addWidget(self.sidebar)
        self.addWidget(right)
        self.setStretchFactor(1, 1)
        self._connect()

    @property
    def selection(self) -> Selection:
        return self.detail.snapshot.selection

    def _connect(self) -> None:
        timeline, detail, page = self.timeline, self.detail, self.detail.snapshot
        self._session.changed.connect(self.refresh)
        self.sidebar.folder_chosen.connect(self.show_folder)
        self.sidebar.copy_button.clicked.connect(lambda: self.act(self.folder_actions.open_second_copy))
        self.sidebar.storage_button.clicked.connect(lambda: self.act(self.folder_actions.open_storage))
        timeline.chosen.connect(self._show_selection)
        timeline.user_moved.connect(self._leave_other_pages)
        timeline.view.pressed.connect(self._leave_other_pages)
        timeline.search.textChanged.connect(detail.show_search)
        timeline.search.returnPressed.connect(detail.search.setFocus)
        detail.search.back_button.clicked.connect(timeline.search.clear)
        detail.search.checkpoint_chosen.connect(lambda snapshot: self.reveal(snapshot.id))
        detail.changed.connect(self.changed)
        detail.search.put_back_requested.connect(partial(self.act, self.put_back_actions.put_back_found))
        detail.send_button.clicked.connect(self.send)
        pane = detail.preview.pane
        pane.put_back_requested.connect(partial(self._act_inside, self.put_back_actions.put_back))
        pane.history_requested.connect(partial(self._act_inside, self.put_back_actions.show_history))
        detail.preview.open_requested.connect(self.open_version)
        detail.preview.copy_requested.connect(self.save_version)
        detail.preview.restore_requested.connect(lambda side: self.restore_versions([side]))
        page.list.link_clicked.connect(self._bring_back)
        page.name_entered.connect(
            lambda snapshot, name: self.act(self.snapshot_actions.name_snapshot, snapshot, name)
        )
        page.against_button.choices.addAction(_("Another snapshot…"), self.pick_what_to_compare_with)
        for each in (page, detail.history, detail.search):
            each.list.opened.connect(lambda: self.open_version(self.shown_side()))
        self.snapshot_actions.saved.connect(self.reveal)
        self.restore_actions.finished.connect(self._show_outcome)

    def act(self, action: Callable[..., object], *arguments: object) -> None:
        """Runs an action on the folder that is on show."""
        if self.state:
            action(self.state, *arguments)

    def show_folder(self, folder_id: str) -> None:
        self.wanted_id = folder_id
        self.refresh()

    def refresh(self) -> None:
        states = list(self._session.states.values())
        self.state = state = self._session.states.get(self.wanted_id) or next(iter(states), None)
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

    def show_file_history(self, path: Path) -> bool:
        """Shows the history of a file dropped on the window. Returns False if no protected folder holds it."""
        holders = [
            state.folder for state in self._session.states.values() if path.is_relative_to(state.folder.path)
        ]
        if holders:
            folder = max(holders, key=lambda each: len(each.path.parts))
            self.show_folder(folder.id)
            self.detail.show_history_of(path.relative_to(folder.path).as_posix(), None)
        return bool(holders)

    def shown_side(self) -> Side | None:
        """The later version on show, or the earlier if the file is gone."""
        pair = self.detail.preview.pair
        return (
            next((side for side in (pair.after, pair.before) if side and side.is_saved), None)
            if pair
            else None
        )

    def open_version(self, side: Side | None) -> None:
        if self.state and side and side.entry and side.entry.kind is EntryKind.FILE:
            self.save_copy_actions.open_version(self.state.folder, side)

    def save_version(self, side: Side | None) -> None:
        if self.state and side:
            self.save_copy_actions.save_version(self.state.folder, side)

    def restore_versions(self, sides: list[Side]) -> None:
        in_history = self.detail.page() is self.detail.history
        if sides:
            self.act(
                self.restore_actions.restore_versions,
                sides,
                self.detail.history.present_path() if in_history else None,
            )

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
            self.detail.snapshot.compare_with(Against(snapshot=tip))

        if state := self.state:
            self._session.read(
                _("The changes cannot be shown."), lambda _progress: state.folder.history.tip(branch), compare
            )

    def send(self) -> None:
        from timemachine.ui.dialogs.send import SendDialog

        preview, page = self.detail.preview, self.detail.snapshot
        if preview.pair and preview.pair.before:
            listing = (
                page.listing
                if self.detail.page() is page and isinstance(page.listing, ChangeListing)
                else None
            )
            SendDialog.for_pair(self.window(), self._session, preview.pair, listing).open()

    def pick_day(self) -> None:
        from timemachine.ui.dialogs.pickers import DayPicker

        DayPicker(self.window(), self.timeline.jump_to).open()

    def _show_selection(self, selection: Selection) -> None:
        self.detail.show_selection(selection)
        self.changed.emit()

    def _leave_other_pages(self) -> None:
        self.timeline.search.clear()
        self.detail.show_snapshot()

    def _act_inside(self, action: Callable[..., object], what: object) -> None:
        preview = self.detail.preview
        self.act(action, preview.pair, preview.pane.comparison(), what)

    def _bring_back(self, deleted: DeletedFile) -> None:
        self.restore_versions([Side("", deleted.last, deleted.path, deleted.entry)])

    def _show_outcome(self, outcome: Outcome) -> None:
        """Selects “Now” after a switch of branch. After a restore, the selection stays where it was."""
        if outcome.result and outcome.result.operation and outcome.result.operation.to_branch:
            self.reveal(NOW)
