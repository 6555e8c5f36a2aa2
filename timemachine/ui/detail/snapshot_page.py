"""The selected snapshot: its changes, all its files, and what has been deleted."""

from msgspec import Struct
from PySide6.QtCore import Signal

from timemachine.history.diff import FolderView
from timemachine.model import Availability, Snapshot
from timemachine.search import queries
from timemachine.system.language import _
from timemachine.system.progress import Progress
from timemachine.ui.cached_jobs import Stories, Summaries, Thumbnails
from timemachine.ui.detail.against import DEFAULT, Against, ends, list_changes, what_to_undo
from timemachine.ui.detail.page import Page, Room
from timemachine.ui.detail.snapshot_heading import SnapshotHeading, Tab, called
from timemachine.ui.files.browser import FileBrowser, Form
from timemachine.ui.files.listings import ChangeListing, DeletedListing, FileListing, Listing
from timemachine.ui.session import FolderState, Session
from timemachine.ui.sides import Pair
from timemachine.ui.timeline.selection import Selection
from timemachine.ui.widgets.basic import column
from timemachine.ui.widgets.item_list import ItemList

ROOMS = {Form.STRIP: Room.LEAST, Form.LIST: Room.SOME, Form.GRID: Room.ALL}


class _Loaded(Struct, frozen=True):
    tab: Tab
    listing: Listing
    changes: ChangeListing
    undo: Selection | Snapshot | None
    now: FolderView | None
    is_empty: bool  # the folder whose files are listed


class SnapshotPage(Page):
    """The page for the timeline's selection."""

    against_changed = Signal(str)  # what the selected row should say in place of its summary, if anything

    def __init__(
        self, session: Session, stories: Stories, summaries: Summaries, thumbnails: Thumbnails
    ) -> None:
        super().__init__(session)
        self.selection = Selection()
        self.undo: Selection | Snapshot | None = None  # as `what_to_undo` gives it for the changes on show
        self._state: FolderState | None = None
        self._stories = stories
        self._against = DEFAULT
        self._now: FolderView | None = None
        self._changes: ChangeListing | None = None
        self._wanted_tab = Tab.CHANGES
        self._tab: Tab | None = None  # None until we know whether the selection has changes to show
        self.heading = SnapshotHeading()
        self.browser = FileBrowser(session, summaries, thumbnails)
        self.lay_out(column(self.heading, margins=(20, 10, 16, 0)), self.browser)
        self.follow(self.browser.list)
        self.browser.shown.connect(self.show_contents)
        self.browser.failed.connect(self.show_failure)
        self.heading.tabs.currentChanged.connect(lambda index: self.show_tab(Tab(index)))
        self.heading.reset_button.clicked.connect(lambda: self.compare_with(DEFAULT))
        add = self.heading.against_button.choices.addAction
        self._since_checkpoint = add(_("The checkpoint before"), lambda: self.compare_with(DEFAULT))
        self._since_snapshot = add(_("The snapshot before"), self._compare_with_parent)
        self._with_now = add(_("The folder now"), lambda: self.compare_with(Against(now=True)))
        stories.ready.connect(self._update_heading)

    @property
    def listing(self) -> Listing | None:
        return self.browser.listing

    def show_folder(self, state: FolderState | None) -> None:
        previous, self._state = self._state, state
        if not state or not previous or state.folder is not previous.folder:
            self.loading.abandon()
            self.browser.abandon()
            self.selection, self._against, self._now, self._tab = Selection(), DEFAULT, None, None
            self._changes = self.undo = None
            self.browser.forget_choices()
            self.say("")
        elif (state.status.revision, state.status.availability) != (
            previous.status.revision,
            previous.status.availability,
        ):
            self._now, snapshot = None, self.selection.snapshot
            if not snapshot or snapshot.name or self._against.now or self._tab is not Tab.CHANGES:
                self._reload()
        self._update_heading()

    def show_selection(self, selection: Selection) -> None:
        earlier, self.selection = self.selection, selection
        if earlier.ids != selection.ids:
            self._against = Against(now=self._against.now and selection.snapshot is not None)
            self._wanted_tab = Tab.CHANGES if self._wanted_tab is Tab.DELETED else self._wanted_tab
            self._tab = None
            self._expect_other_changes()
        self._now = None
        self._reload()

    def compare_with(self, against: Against) -> None:
        self._against = against
        self._expect_other_changes()
        self.show_tab(Tab.CHANGES)

    def show_tab(self, tab: Tab) -> None:
        self._tab = self._wanted_tab = tab
        self.heading.show_tab(tab)
        self.expect_other_contents()
        self._reload()

    def can_compare_with_now(self) -> bool:
        is_there = self._state is not None and self._state.status.availability is Availability.PRESENT
        return is_there and self.selection.snapshot is not None

    def pair(self) -> Pair | None:
        return self.browser.pair()

    def pairs(self) -> list[Pair]:
        return self.browser.pairs()

    def room_for_contents(self) -> Room:
        return ROOMS[self.browser.form] if self.browser.list.values else Room.ALL

    def is_for_browsing(self) -> bool:
        return not isinstance(self.listing, ChangeListing)

    def visible_list(self) -> ItemList:
        return self.browser.list

    def take_focus(self) -> None:
        self.heading.tabs.setFocus() if self.contents.isHidden() else self.browser.take_focus()

    def clear(self) -> None:
        self.browser.clear()

    def _compare_with_parent(self) -> None:
        self.compare_with(Against(parent=self._starts_at_a_checkpoint()))

    def _starts_at_a_checkpoint(self) -> bool:
        snapshot = self.selection.snapshot
        return snapshot is None or bool(snapshot.name and not self.selection.since)

    def _expect_other_changes(self) -> None:
        self._changes = self.undo = None
        self.expect_other_contents()

    def _update_heading(self) -> None:
        selection, snapshot = self.selection, self.selection.snapshot
        story = (
            self._stories.of(self._state.folder, snapshot, selection.since)
            if snapshot and self._state
            else None
        )
        self.heading.show_selection(selection, story)
        self._since_checkpoint.setVisible(self._starts_at_a_checkpoint())
        self._with_now.setVisible(self.can_compare_with_now())
        if self._changes:
            words = self._against_words(self._changes)
            self.heading.show_against(
                words if self._tab is Tab.CHANGES else "", is_chosen=self._against != DEFAULT
            )
            self.against_changed.emit("" if self._against == DEFAULT else words[:1].upper() + words[1:])
        else:
            self.against_changed.emit("")

    def _against_words(self, changes: ChangeListing) -> str:
        if self._against.now:
            return _("compared with now")
        if other := self._against.snapshot:
            branch = changes.branches[other == changes.after]
            name = _("“{name}”").format(name=branch) if branch and not other.name else called(other)
            return _("compared with {what}").format(what=name)
        if self.selection.run and not self._starts_at_a_checkpoint():
            return _("since before the run")
        if changes.before is None:
            return _("since the start")
        if changes.after and changes.after.operation and changes.after.operation.safety == changes.before.id:
            return _("since just before")
        return _("since {what}").format(what=called(changes.before))

    def _reload(self) -> None:
        if not self._state:
            return
        if self._against.now and not self.can_compare_with_now():
            self._against = DEFAULT
        self._update_heading()
        folder, selection, against, now = self._state.folder, self.selection, self._against, self._now
        settled, wanted = self._tab, self._wanted_tab
        # With nothing to count from, or nothing counted, the files say more than “No differences” would.
        may_give_way = against == DEFAULT and self._starts_at_a_checkpoint()

        def work(progress: Progress) -> _Loaded:
            history = folder.history
            before, after = ends(history, selection, against)
            if settled is Tab.DELETED and after is None and not now:  # this works while the folder is away
                after = history.tip()
            later = history.view(after) if after else now or folder.view_now(progress)
            changes = list_changes(folder, before, later, progress)
            tab = wanted if settled is None else settled
            if settled is None and (before is None or (may_give_way and not changes.rows)):
                tab = Tab.FILES
            listing: Listing = changes
            if tab is Tab.FILES:
                listing = FileListing(
                    folder, history.view(selection.snapshot) if selection.snapshot else later
                )
            elif tab is Tab.DELETED:
                deleted = queries.deleted_files(history, progress)
                listing = DeletedListing(folder, queries.with_whole_folders(history, deleted))
            undo = None if tab is Tab.DELETED else what_to_undo(history, changes)
            is_empty = isinstance(listing, FileListing) and not listing.view.load(listing.view.root)
            return _Loaded(tab, listing, changes, undo, None if after else later, is_empty)

        self.browser.abandon()
        self.loading.start(work, self._show, self.show_failure)

    def _show(self, loaded: _Loaded) -> None:
        listing = loaded.listing
        self._tab, self._changes, self.undo, self._now = loaded.tab, loaded.changes, loaded.undo, loaded.now
        self.heading.show_tab(loaded.tab)
        self.heading.show_count(len(loaded.changes.rows))
        self._update_heading()
        if isinstance(listing, FileListing) and loaded.is_empty:
            self.say(_("The folder was empty") if listing.view.snapshot else _("The folder is empty"))
        elif isinstance(listing, FileListing) or listing.rows:
            self.browser.show_listing(listing)
        elif isinstance(listing, DeletedListing):
            self.say(
                _("Nothing has been deleted"),
                _("A file that is deleted from this folder is listed here, ready to bring back."),
            )
        else:
            title = _("The same as the folder now") if self._against.now else _("No differences")
            self.say(title, _("See “All files” for the whole folder, or compare with another snapshot."))
