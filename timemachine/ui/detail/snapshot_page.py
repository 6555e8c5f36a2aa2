"""The selected snapshot: its name, its changes, all its files, and what has been deleted."""

from enum import IntEnum
from itertools import pairwise

from msgspec import Struct
from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QKeyEvent, QResizeEvent
from PySide6.QtWidgets import QLineEdit, QSizePolicy, QTabBar

from timemachine.history.diff import FolderView, changes_between
from timemachine.history.versions.origins import with_renames
from timemachine.model import Snapshot
from timemachine.search import queries
from timemachine.service.describe import in_reading_order
from timemachine.service.protected_folder import ProtectedFolder
from timemachine.system.language import _, ngettext
from timemachine.system.progress import Progress
from timemachine.ui import times
from timemachine.ui.cached_jobs import Stories, Summaries
from timemachine.ui.detail.listings import (
    ChangeListing,
    DeletedListing,
    FileListing,
    FileRow,
    Listing,
    file_rows,
)
from timemachine.ui.detail.page import Page
from timemachine.ui.detail.preview import Pair
from timemachine.ui.session import FolderState, Session
from timemachine.ui.style.theme import theme
from timemachine.ui.timeline.view import Selection
from timemachine.ui.widgets.basic import STRETCH, Button, ElidedLabel, MenuButton, column, frame, row
from timemachine.ui.widgets.item_list import ItemList

_ROOMY = 700
CRAMPED = 490  # below this width, what the menus also offer gives way


class Tab(IntEnum):
    """The three lists that the snapshot page offers."""

    CHANGES = 0
    FILES = 1
    DELETED = 2


class Against(Struct, frozen=True):
    """What the changes are relative to: by default the snapshot before."""

    now: bool = False
    snapshot: Snapshot | None = None


class SnapshotPage(Page):
    """The page for the timeline's selection: a heading with its buttons, and a tab for each list of files."""

    name_entered = Signal(object, object)  # the snapshot, and its new name

    def __init__(self, session: Session, stories: Stories, summaries: Summaries) -> None:
        super().__init__(session, ItemList(_("Files")))
        self.selection = Selection()
        self.listing: Listing | None = None
        self._state: FolderState | None = None
        self._stories, self._summaries = stories, summaries
        self._against = Against()
        self._opened: frozenset[str] = frozenset()
        self._now: FolderView | None = None
        self._tab_is_ours = False  # we left Changes for want of any, so we go back to it
        self._naming: Snapshot | None = None
        self._build()
        self.list.setSelectionMode(ItemList.SelectionMode.ExtendedSelection)
        self.list.toggled.connect(self._toggle_folder)
        theme().changed.connect(self._update_header)
        stories.ready.connect(self._update_header)
        summaries.ready.connect(self.list.repaint_rows)

    def _build(self) -> None:
        self.title = ElidedLabel(role="title")
        self.name_field = QLineEdit(placeholderText=_("Name it, then press Enter"))
        self.name_field.setProperty("role", "title")
        self.name_field.setAccessibleName(_("Checkpoint name"))
        self.name_field.hide()
        self.name_field.editingFinished.connect(self._finish_naming)
        for widget in (self.title, self.name_field):
            widget.installEventFilter(self)
        self.name_button = Button("", self.start_naming)
        self.branch_button = Button()
        self.restore_button = Button(_("Restore folder…"), role="primary")
        self.subtitle = ElidedLabel(role="small")
        self.undo_button = Button(_("Undo these changes…"), role="small-link")
        self.undo_run_button = Button(_("Undo this run…"), self.undo_button.click, "primary")
        self.tabs = QTabBar(drawBase=False, expanding=False, usesScrollButtons=False)
        self.tabs.setAccessibleName(_("What to list"))
        self.tabs.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        for text in (_("Changes"), _("All files"), _("Deleted files")):
            self.tabs.addTab(text)
        self.tabs.currentChanged.connect(self._choose_tab)
        self.against_button = MenuButton(role="quiet", name=_("What to compare with"))
        self.against_button.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self.against_button.setMinimumWidth(24)
        self.against_button.choices.addAction(_("The snapshot before"), lambda: self.compare_with(Against()))
        self.against_button.choices.addAction(
            _("The folder now"), lambda: self.compare_with(Against(now=True))
        )
        heading = row(self.title, self.name_field, self.name_button, self.branch_button, self.restore_button)
        heading.addWidget(self.undo_run_button)
        heading.setStretch(0, 1)
        heading.setStretch(1, 1)
        below = row(self.subtitle, self.undo_button, STRETCH, spacing=6)
        header = column(
            heading,
            below,
            2,
            row(self.tabs, STRETCH, self.against_button),
            frame("rule"),
            spacing=0,
            margins=(20, 12, 20, 4),
        )
        layout = column(header, self.body, spacing=0)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        order = (
            self.name_field,
            self.name_button,
            self.branch_button,
            self.restore_button,
            self.undo_run_button,
            self.undo_button,
            self.tabs,
            self.against_button,
            self.list,
        )
        for first, second in pairwise(order):
            self.setTabOrder(first, second)

    def show_folder(self, state: FolderState | None) -> None:
        previous, self._state = self._state, state
        if not state or not previous or state.folder is not previous.folder:
            self.loading.abandon()
            self.selection, self.listing, self._now, self._opened = Selection(), None, None, frozenset()
            self.say("")
        elif (state.status.revision, state.status.availability) != (
            previous.status.revision,
            previous.status.availability,
        ):
            self._now = None
            if not self.selection.snapshot or self._against.now or self.tabs.currentIndex() == Tab.DELETED:
                self._reload()
        self._update_header()

    def show_selection(self, selection: Selection) -> None:
        earlier, self.selection = self.selection.snapshot, selection
        if (earlier and earlier.id) != (selection.snapshot and selection.snapshot.id):
            self._cancel_naming()
            self.expect_other_list()
            self._against = Against(now=self._against.now and selection.snapshot is not None)
        self._now = None
        nothing_before = selection.snapshot is None or (
            selection.snapshot.parent is None and self._against == Against()
        )
        tab = self.tabs.currentIndex()
        if nothing_before and tab != Tab.FILES:
            self._set_tab(Tab.FILES, ours=True)
        elif not nothing_before and (self._tab_is_ours or tab == Tab.DELETED):
            self._set_tab(Tab.CHANGES, ours=False)
        self._update_header()
        self._reload()

    def compare_with(self, against: Against) -> None:
        self._against = against
        self.expect_other_list()
        self._set_tab(Tab.CHANGES, ours=False)
        self._update_header()
        self._reload()

    def start_naming(self) -> None:
        if snapshot := self.selection.snapshot:
            self._naming = snapshot
            self.name_field.setText(snapshot.name or "")
            self.name_field.selectAll()
            self._update_header()
            self.name_field.setFocus()

    def pair(self) -> Pair | None:
        chosen = self.list.selected()
        if isinstance(self.listing, FileListing) and len(chosen) == 2:
            return self.listing.pair_of_two(*chosen)
        return self.listing.pair(chosen[0]) if self.listing and len(chosen) == 1 else None

    def pairs(self) -> list[Pair]:
        return [self.listing.pair(each) for each in self.list.selected()] if self.listing else []

    def empty_words(self) -> tuple[str, str]:
        if (count := len(self.list.selected())) > 1:
            title = ngettext("{n:,} file selected", "{n:,} files selected", count).format(n=count)
            return title, _("Right-click, or press Ctrl+R, to restore them together.")
        return super().empty_words()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if watched is self.title and event.type() is QEvent.Type.MouseButtonDblClick:
            self.start_naming()
        elif (
            event.type() is QEvent.Type.KeyPress
            and isinstance(event, QKeyEvent)
            and event.key() == Qt.Key.Key_Escape
        ):
            self._cancel_naming()
            return True
        return False

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._update_header()

    def _finish_naming(self) -> None:
        snapshot, name = self._naming, self.name_field.text().strip()
        self._cancel_naming()
        if snapshot and name != (snapshot.name or ""):
            self.name_entered.emit(snapshot, name)

    def _cancel_naming(self) -> None:
        self._naming = None
        if self.name_field.hasFocus():
            self.list.setFocus()
        self._update_header()

    def _set_tab(self, tab: Tab, *, ours: bool) -> None:
        self.tabs.blockSignals(True)
        self.tabs.setCurrentIndex(tab)
        self.tabs.blockSignals(False)
        self._tab_is_ours = ours

    def _choose_tab(self) -> None:
        self._tab_is_ours = False
        self.expect_other_list()
        self._update_header()
        self._reload()

    def _toggle_folder(self, folder: FileRow) -> None:
        self._opened ^= {folder.path}
        self._reload()

    def _update_header(self) -> None:
        snapshot, since, roomy = (
            self.selection.snapshot,
            self.selection.since,
            self.width() >= theme().px(_ROOMY),
        )
        if snapshot and self._state:
            story = self._stories.of(self._state.folder, snapshot, since)
            count = self.selection.count
            several = ngettext("{n:,} snapshot", "{n:,} snapshots", count).format(n=count)
            self.title.setText(several if since else snapshot.name or (story.title if story else ""))
            period = (
                _("{start} to {end}").format(
                    start=times.when(since.time), end=times.when_in_sentence(snapshot.time)
                )
                if since
                else ""
            )
            lacks = story.lacks if story else ""
            self.subtitle.setText(
                " · ".join(filter(None, (period or times.when_in_full(snapshot.time), lacks)))
            )
        else:
            self.title.setText(_("Now"))
            self.subtitle.setText(_("The folder as it is. Choose a snapshot on the left to look back."))
        naming, cramped = self._naming is not None, self.width() < theme().px(CRAMPED)
        for line, button in ((self.title, self.restore_button), (self.subtitle, self.undo_button)):
            line.setMinimumHeight(button.sizeHint().height())  # so that nothing jumps as buttons come and go
        self.title.setVisible(not naming)
        self.name_field.setVisible(naming)
        self.name_button.set_label(_("Rename") if snapshot and snapshot.name else _("Name it"))
        self.name_button.setVisible(snapshot is not None and since is None and not naming and not cramped)
        self.branch_button.setVisible(not cramped)
        self.branch_button.set_label(_("Branch from here") if roomy else _("Branch…"))
        is_run = self.selection.run is not None  # whoever looks at one wants to go back to before it
        self.undo_run_button.setVisible(is_run)
        self.restore_button.setVisible(snapshot is not None and not is_run)
        self.undo_button.setVisible(
            snapshot is not None and (since or snapshot).parent is not None and not is_run
        )
        other = self._against.snapshot
        against = (
            (other.name or times.when_in_sentence(other.time))
            if other
            else _("now")
            if self._against.now
            else _("before the run")
            if is_run
            else _("the snapshot before")
        )
        against = self.fontMetrics().elidedText(against, Qt.TextElideMode.ElideRight, theme().px(150))
        label = _("Compared with: {what}") if roomy else _("With: {what}")
        self.against_button.set_label("" if cramped else label.format(what=against))
        self.against_button.setVisible(snapshot is not None and self.tabs.currentIndex() == Tab.CHANGES)

    def _reload(self) -> None:
        if not self._state:
            return
        folder, selection, against, tab = (
            self._state.folder,
            self.selection,
            self._against,
            self.tabs.currentIndex(),
        )
        opened, now = self._opened, self._now

        def work(progress: Progress) -> tuple[Listing, int, FolderView | None]:
            present = now or (folder.view_now(progress) if against.now or not selection.snapshot else None)
            changes = _changes(folder, selection, against, present, progress)
            if tab == Tab.CHANGES:
                return changes, len(changes.rows), present
            view = folder.history.view(selection.snapshot) if selection.snapshot else present
            assert view
            return (
                FileListing(folder, view.snapshot, list(file_rows(view, view.root, "", opened))),
                len(changes.rows),
                present,
            )

        def list_deleted(progress: Progress) -> DeletedListing:
            return DeletedListing(
                folder,
                queries.with_whole_folders(folder.history, queries.deleted_files(folder.history, progress)),
            )

        if tab == Tab.DELETED:
            self.loading.start(list_deleted, self._show, self.show_failure)
        else:
            self.loading.start(work, lambda result: self._show_counted(*result), self.show_failure)

    def _show_counted(self, listing: Listing, count: int, now: FolderView | None) -> None:
        self._now = now
        self.tabs.setTabText(Tab.CHANGES, _("Changes ({n:,})").format(n=count) if count else _("Changes"))
        self._show(listing)

    def _show(self, listing: Listing) -> None:
        self.listing = listing
        if listing.rows:
            self.show_list()
            first = 0 if not isinstance(listing, FileListing) else None
            self.list.show_values(
                listing.rows,
                lambda each: listing.present(each, self._summaries),
                lambda each: each.path,
                choose=first,
            )
        elif isinstance(listing, DeletedListing):
            self.say(
                _("Nothing has been deleted"),
                _("A file that is deleted from this folder is listed here, ready to bring back."),
            )
        elif isinstance(listing, FileListing):
            self.say(_("The folder is empty") if listing.snapshot is None else _("The folder was empty"))
        elif self.selection.snapshot is None:
            self.say(_("Everything is saved"), _("Nothing has changed since the newest snapshot."))
        else:
            self.say(
                _("No differences"),
                _("See “All files” for the folder as it was, or compare with another snapshot."),
            )


def _changes(
    folder: ProtectedFolder,
    selection: Selection,
    against: Against,
    now: FolderView | None,
    progress: Progress,
) -> ChangeListing:
    """Lists the changes between the selection and what it is compared with, the earlier one on the left."""
    snapshot = selection.snapshot
    after: Snapshot | None = None
    if snapshot is None or against.now:
        before = snapshot or folder.history.tip()
    else:
        before, after = against.snapshot or folder.history.compared_with(snapshot, selection.since), snapshot
        if before and before.sequence > snapshot.sequence:
            before, after = snapshot, before
    later = folder.history.view(after) if after else now
    assert later
    changes = changes_between(folder.history.view(before) if before else None, later)
    changes = with_renames(folder.history, changes, progress, is_live=after is None)
    return ChangeListing(folder, before, after, in_reading_order(changes))
