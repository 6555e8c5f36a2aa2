"""The timeline with its controls. It follows the history as it grows, whoever writes to it."""

from collections.abc import Iterable
from datetime import date

from msgspec import Struct
from msgspec.structs import replace
from PySide6.QtCore import Signal
from PySide6.QtGui import QActionGroup
from PySide6.QtWidgets import QMenu, QSizePolicy, QWidget

from timemachine.history.history import without_deleted_branches
from timemachine.history.runs import ledger
from timemachine.model import Snapshot
from timemachine.service.protected_folder import ProtectedFolder
from timemachine.service.status.status import Health
from timemachine.system.language import _
from timemachine.system.progress import Progress
from timemachine.ui.cached_jobs import Stories, Summaries
from timemachine.ui.notices.status_text import status_line
from timemachine.ui.session import FolderState, LatestJob, Session
from timemachine.ui.timeline.layout import NOW, Layout, Options, RowKind, lay_out
from timemachine.ui.timeline.selection import Selection
from timemachine.ui.timeline.view import TimelineView
from timemachine.ui.widgets.basic import (
    Button,
    Label,
    MenuButton,
    SearchField,
    column,
    frame,
    row,
)

_FIRST_PAGE = 400  # shown at once, while the rest loads


class _Loaded(Struct, frozen=True):
    revision: int
    snapshots: list[Snapshot]
    is_whole: bool


def _load(folder: ProtectedFolder, known: _Loaded | None) -> _Loaded:
    revision = folder.history.revision()
    if known is None:
        snapshots = folder.history.every_snapshot(_FIRST_PAGE)
        return _Loaded(revision, snapshots, len(snapshots) < _FIRST_PAGE)
    if not known.is_whole:
        return _Loaded(revision, folder.history.every_snapshot(), True)
    changed, removed = folder.history.changed_since(known.revision)
    news = {snapshot.id: snapshot for snapshot in changed}
    kept = [news.pop(snapshot.id, snapshot) for snapshot in known.snapshots] if news else known.snapshots
    if removed:
        kept = [snapshot for snapshot in kept if snapshot.id not in removed]
    return _Loaded(revision, sorted(news.values(), key=lambda snapshot: -snapshot.sequence) + kept, True)


class TimelinePanel(QWidget):
    """The timeline with its search field, filter and buttons.

    It loads and lays out snapshots in the background.
    """

    chosen = Signal(object)  # a Selection
    user_moved = Signal()

    def __init__(self, session: Session, stories: Stories, summaries: Summaries) -> None:
        super().__init__()
        self._session = session
        self._state: FolderState | None = None
        self._loaded: _Loaded | None = None
        self._options = Options()
        self._wanted: str | None = None  # a key or a checkpoint's name, to select once it has a row
        self._announced: Selection | None = None
        self._laid_out_on = date.today()
        self._is_refreshing = False
        self._loading = LatestJob(session)

        self.search = SearchField(_("Search names and old text"))
        self.checkpoint_button = Button(_("Save checkpoint"), icon_name="star")
        self.filter_button = MenuButton(_("All"))
        self.filter_button.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self._build_filter(self.filter_button.choices)
        self.view = TimelineView(stories, summaries, self._now_text)
        self.view.chosen.connect(self._announce_choice)
        self.view.fold_toggled.connect(self._toggle_fold)
        self.hint = Label(role="small", wrap=True)
        self.hint.setContentsMargins(16, 8, 16, 14)
        tools = row(self.checkpoint_button, self.filter_button)
        tools.setStretch(0, 1)
        self.controls = frame("", column(self.search, tools, margins=(14, 6, 14, 4)))
        self.setLayout(column(self.controls, self.view, self.hint, spacing=0))

    def show_folder(self, state: FolderState | None) -> None:
        previous, self._state = self._state, state
        if not state or not previous or state.folder is not previous.folder:
            self._loading.abandon()
            self._loaded = self._announced = previous = None
            self._options = Options(self._options.checkpoints_only)
            self.view.show_timeline(None, Layout())
        if not state:
            return
        if (
            not previous
            or state.status.revision != previous.status.revision
            or self._laid_out_on != date.today()
        ):
            self._reload()
        self.view.repaint_rows()

    def reveal(self, wanted: str) -> None:
        """Select a snapshot by id or by name, or NOW."""
        self._wanted = wanted
        self._options = replace(self._options, checkpoints_only=False)
        self._reload()

    def jump_to(self, day: date) -> None:
        if self.view.timeline.rows:
            number = self.view.timeline.row_for_day(day)
            self.view.go_to(number)
            self.view.scrollTo(self.view.row_model.index(number - 1, 0), self.view.ScrollHint.PositionAtTop)
            self.view.setFocus()

    def show_checkpoints_only(self, only: bool) -> None:
        self._options = replace(self._options, checkpoints_only=only)
        self._reload()

    def unfold(self, keys: Iterable[str]) -> None:
        self._options = replace(self._options, unfolded=frozenset(keys))
        self._reload()

    def _build_filter(self, menu: QMenu) -> None:
        group = QActionGroup(menu)
        self.filter_actions = [menu.addAction(text) for text in (_("All snapshots"), _("Checkpoints only"))]
        for only, action in enumerate(self.filter_actions):
            action.setCheckable(True)
            action.triggered.connect(lambda _checked, only=only: self.show_checkpoints_only(bool(only)))
            group.addAction(action)
        menu.addSeparator()

    def _now_text(self) -> str:
        state = self._state
        is_in_doubt = state and (state.status.health is not Health.PROTECTED or state.status.waiting)
        return status_line(state) if state and is_in_doubt else ""

    def _toggle_fold(self, key: str) -> None:
        self.unfold(self._options.unfolded ^ {key})

    def _reload(self) -> None:
        if not self._state or not self._state.status.branch:
            self._announce()
            return
        folder, known, wanted = self._state.folder, self._loaded, self._wanted
        options = replace(self._options, pinned=self._pinned())
        self._laid_out_on = date.today()

        def work(progress: Progress) -> tuple[_Loaded, Layout, str | None]:
            loaded = _load(folder, known)
            branches = folder.history.every_branch()
            snapshots = without_deleted_branches(loaded.snapshots, branches)
            found = (
                next((each.id for each in snapshots if wanted in (each.id, each.name)), wanted)
                if wanted
                else None
            )
            chosen = replace(
                options, pinned=options.pinned | {found or ""}, unfinished=ledger.unfinished(folder.history)
            )
            return (
                loaded,
                lay_out(snapshots, branches, folder.history.current_branch().id, chosen, date.today()),
                found,
            )

        def failed(error: Exception) -> None:
            self.hint.setText(str(error))
            self.hint.show()

        self._loading.start(work, lambda result: self._show(*result), failed)

    def _pinned(self) -> frozenset[str]:
        """The rows to keep out of folds, so that the selection neither folds away nor grows."""
        ends = self.view.selected_ends()
        pinned = {row.key for row in ends or () if row.kind is RowKind.SNAPSHOT}
        if ends and ends[0].kind is RowKind.FOLD and not ends[0].unfolded:
            pinned.add(self.view.timeline.rows[self.view.timeline.positions[ends[0].key] - 1].key)
        return frozenset(pinned)

    def _show(self, loaded: _Loaded, timeline: Layout, wanted: str | None) -> None:
        assert self._state
        self._loaded = loaded
        self.view.show_timeline(self._state.folder, timeline)
        only = self._options.checkpoints_only
        self.filter_actions[only].setChecked(True)
        self.filter_button.set_label("★" if only else _("All"))
        choice = self.filter_actions[only].text()
        self.filter_button.setAccessibleName(_("Which snapshots to show: {choice}").format(choice=choice))
        if only:
            hint = (
                ""
                if len(timeline.rows) > 2
                else _("No checkpoints yet. Save one, or give any snapshot a name.")
            )
        else:
            hint = (
                ""
                if len(loaded.snapshots) > 1
                else _("Change a file in this folder, and a snapshot appears here.")
            )
        self.hint.setText(hint)
        self.hint.setVisible(bool(hint))
        self._is_refreshing = True
        if wanted in timeline.positions:
            self._wanted = None
            self.view.go_to(timeline.positions[wanted])
        elif loaded.is_whole:
            self._wanted = None
        if not self.view.selected_ends():
            tip = self._state.status.last_snapshot
            self.view.go_to(timeline.positions.get(tip.id if tip else NOW, timeline.positions[NOW]))
        self._is_refreshing = False
        self._announce()
        if not loaded.is_whole:
            self._reload()

    def _announce_choice(self) -> None:
        if not self._is_refreshing:
            self.user_moved.emit()
            self._announce()

    def _announce(self) -> None:
        selection = self.view.selection() or Selection()
        if selection != self._announced:
            self._announced = selection
            self.chosen.emit(selection)
