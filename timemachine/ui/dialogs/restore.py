"""The preview of a restore, an undo or a switch of branch. Confirming carries out exactly what it lists."""

from collections.abc import Callable

from msgspec import Struct
from msgspec.structs import replace
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit, QProgressBar, QWidget

from timemachine.errors import PlanChanged, TimeMachineError
from timemachine.model import (
    Action,
    Change,
    ChangeKind,
    Outcome,
    Preview,
    Request,
    Snapshot,
    Untouched,
    UntouchedReason,
)
from timemachine.service.describe import count_files
from timemachine.service.protected_folder import ProtectedFolder
from timemachine.system.desktop.cloud_sync import sync_service
from timemachine.system.display import printable
from timemachine.system.language import _
from timemachine.system.progress import Progress
from timemachine.ui.detail.preview import FilePreview
from timemachine.ui.dialogs.basic import Dialog, name_field
from timemachine.ui.dialogs.restore_rows import (
    Group,
    grouped,
    in_order_of_concern,
    later_work,
    overview,
    present,
)
from timemachine.ui.notices.bar import Notice, NoticeCard, Tone
from timemachine.ui.session import LatestJob, Session
from timemachine.ui.sides import Pair, Side
from timemachine.ui.style.theme import theme
from timemachine.ui.widgets.basic import STRETCH, Button, Label, column, frame, row, set_role
from timemachine.ui.widgets.item_list import Item, ItemList, name_and_place

_ROWS_SHOWN = 8


class Proposal(Struct, frozen=True):
    """A change to the folder that a `RestoreDialog` offers: its wording, its request, and any alternatives."""

    title: str
    lead: str
    request: Callable[[], Request]  # called in the background
    source: Snapshot | None = None  # where the files come from, if that is one snapshot
    confirm: str = ""  # the button, where "Restore 3 files" would not do
    save_copy: Callable[[], object] | None = None
    keep_both: Callable[[], Request] | None = None
    named_request: Callable[[str], Request] | None = None  # asks for a name, and then makes the real request


class _LoadedPreview(Struct, frozen=True):
    preview: Preview
    synced_by: str | None


class RestoreDialog(Dialog):
    """Lists what a `Proposal` would do to each file, lets the user untick some, and carries out the rest."""

    carried_out = Signal(object)  # the Outcome

    def __init__(
        self,
        parent: QWidget,
        session: Session,
        folder: ProtectedFolder,
        proposal: Proposal,
        comparison: FilePreview,
    ) -> None:
        super().__init__(parent, proposal.title, proposal.lead, proposal.confirm or _("Restore"), width=620)
        self.preview: Preview | None = None
        self.cards: dict[str, NoticeCard] = {}
        self._session, self._folder, self._proposal = session, folder, proposal
        self._flipped: set[str] = set()  # unticked changes, and ticked files that would be left
        self._loading = LatestJob(session)
        self._comparison = comparison  # lent to us, so that its worker outlives the dialog
        self._cards = column(spacing=6)
        self.name: QLineEdit | None = None
        if proposal.named_request:
            self.name = name_field("", _("Name the branch, for example: Indoor version"))
            self.body.addWidget(self.name)
        self.status = Label(_("Looking at the folder…"), "muted", wrap=True)
        self.activity = QProgressBar(maximum=0, textVisible=False)
        self.list = ItemList(_("What will happen"), inset=6)
        self.list.toggled.connect(self._toggle)
        self.list.link_clicked.connect(self._follow_link)
        self.list.hide()
        tick_all = Button(
            _("Tick all"),
            lambda: self._tick(self.preview.documents if self.preview else [], True),
            "small-link",
        )
        tick_none = Button(_("Tick none"), self._tick_none, "small-link")
        self._ticks = frame("", row(tick_all, tick_none, STRETCH))
        self._ticks.hide()
        for widget in (self._ticks, self.list, self.status, self.activity):
            self.body.addWidget(widget)
        self.body.addLayout(self._cards)
        self.copy_button = Button(_("Save a copy elsewhere…"), self._save_copy)
        self.keep_both_button = Button(_("Keep both"), self._keep_both)
        self.keep_both_button.setToolTip(
            _("Put the old version beside the present one, with its date in the name")
        )
        self.buttons.insertWidget(0, self.copy_button)
        self.buttons.insertWidget(3, self.keep_both_button)
        self.copy_button.setVisible(proposal.save_copy is not None)
        self.keep_both_button.hide()
        self.confirm_button.setEnabled(False)
        (self.name or self.cancel_button).setFocus()
        self.finished.connect(self._release)
        self._load()

    def confirm(self, even_if_open: bool = False) -> None:
        if not (preview := self.preview):
            return
        unticked = [row for row in preview.documents if row.path in self._flipped]
        chosen = replace(
            preview.request,
            excluded=frozenset(path for change in unticked for path in change.paths),
            forced=frozenset(self._forced(preview)),
        )
        named_request, name = self._proposal.named_request, self.name.text() if self.name else ""

        def work(progress: Progress) -> Outcome | list[str]:
            request = replace(named_request(name), excluded=chosen.excluded) if named_request else chosen
            in_use = [] if even_if_open else self._folder.open_files(preview, request)
            return in_use or self._folder.perform(request, progress, preview)

        self._run(work)

    def _forced(self, preview: Preview) -> list[str]:
        """The ticked files that would have been left, because they were edited since."""
        edited = (left.path for left in preview.left if left.reason is UntouchedReason.EDITED_SINCE)
        return [path for path in edited if path in self._flipped]

    def _is_switch(self) -> bool:
        return self.preview is not None and self.preview.request.action is Action.SWITCH

    def _load(self) -> None:
        def work(progress: Progress) -> _LoadedPreview:
            from timemachine.service.inside.undo import with_inside

            request = with_inside(self._folder, self._proposal.request(), progress)
            return _LoadedPreview(self._folder.preview(request, progress), sync_service(self._folder.path))

        self._loading.start(work, self._show, self._fail)

    def _show(self, loaded: _LoadedPreview) -> None:
        preview = self.preview = loaded.preview
        rows: list[Change | Untouched] = in_order_of_concern(preview)
        self._flipped &= {row.path for row in rows}
        self.list.tick_boxes = not self._is_switch()
        is_long = len(rows) > _ROWS_SHOWN
        self._ticks.setVisible(is_long and not self._is_switch())
        self.list.show_values(grouped(rows) if is_long else rows, self._present, lambda row: row.path)
        self.list.setFixedHeight(self.list.row_height() * min(len(rows), _ROWS_SHOWN))
        self.list.setVisible(bool(rows))
        self._set_busy(False)
        replaces = any(change.kind is ChangeKind.CHANGED for change in preview.documents)
        self.keep_both_button.setVisible(self._proposal.keep_both is not None and replaces)
        if loaded.synced_by and preview.documents:
            title = _("This folder is synced with {service}.").format(service=loaded.synced_by)
            self._show_card(
                Notice("synced", Tone.INFO, title, _("Other devices and people will get these changes too."))
            )
        self._update_button()
        if not self.name and self.confirm_button.isEnabled():
            self.confirm_button.setFocus()
        self.fit()

    def _present(self, row: Group | Change | Untouched) -> Item:
        if isinstance(row, Group):
            changes = [each for each in row.rows if isinstance(each, Change)]
            count = sum(each.path not in self._flipped for each in changes)
            some = _("{number:,} of {files}").format(number=count, files=count_files(len(row.rows)))
            return Item(
                printable(row.path) or self._folder.name,
                some if count < len(row.rows) and not self._is_switch() else count_files(len(row.rows)),
                icon="folder",
                is_heading=True,
                ticked=bool(count) if changes and not self._is_switch() else None,
            )
        item = present(row, row.path in self._flipped, self._is_switch(), self._proposal.source)
        item = replace(item, context="", level=2) if isinstance(self.list.values[0], Group) else item
        return item if self._edited(row.path) is None else replace(item, note=_("later changes in it stay"))

    def _edited(self, path: str) -> bytes | None:
        """The new content of a file in which changes are taken back inside."""
        rewrites = self.preview.request.rewrites if self.preview else ()
        return next((each.data for each in rewrites if each.path == path), None)

    def _toggle(self, row: Group | Change | Untouched) -> None:
        if isinstance(row, Group):
            self._tick([each for each in row.rows if isinstance(each, Change)], not self._present(row).ticked)
        else:
            self._flip({row.path}, row.path not in self._flipped)

    def _tick(self, changes: list[Change], is_ticked: bool) -> None:
        """Files that were edited since are only ever ticked one by one, because that loses later work."""
        self._flip({change.path for change in changes}, not is_ticked)

    def _tick_none(self) -> None:
        self._flipped.clear()
        self._tick(self.preview.documents if self.preview else [], False)

    def _flip(self, paths: set[str], is_flipped: bool) -> None:
        if not self.preview:
            return
        paths = paths.union(
            *(together for together in self.preview.databases if not paths.isdisjoint(together))
        )
        self._flipped = self._flipped | paths if is_flipped else self._flipped - paths
        self.list.repaint_rows()
        self._update_button()

    def _update_button(self) -> None:
        assert self.preview
        count = sum(change.path not in self._flipped for change in self.preview.documents)
        forced = self._forced(self.preview)
        count += len(forced)
        request = self.preview.request
        if request.action is Action.UNDO and not request.settle:
            self.lead.setText(f"{later_work(forced)} {self._proposal.lead}")
            set_role(self.lead, "error" if forced else "muted")
            self.fit()
        label = _("Undo changes to {files}") if request.action is Action.UNDO else _("Restore {files}")
        self.confirm_button.set_label(self._proposal.confirm or label.format(files=count_files(count)))
        self.confirm_button.setEnabled(bool(count) or self._is_switch() or request.settle)

    def _follow_link(self, change: Change) -> None:
        (self._toggle if change.kind is ChangeKind.REMOVED else self._compare)(change)

    def _compare(self, change: Change) -> None:
        load = self.preview.load if self.preview else None
        now = Side(None, change.path, change.before, load=load)
        afterwards = Side(
            self._proposal.source,
            change.path,
            change.after,
            _("Afterwards"),
            is_planned=True,
            data=self._edited(change.path),
            load=load,
        )
        if self._comparison.parent() is not self:
            self.list.setFixedHeight(self.list.row_height() * min(len(self.list.values), 4))
            self.body.insertWidget(self.body.indexOf(self.list) + 1, self._comparison, 1)
            self._comparison.show()
            self.resize_in_place(theme().px(900), theme().px(700))
        self._comparison.show_pair(Pair(self._folder, now, afterwards))

    def fit(self) -> None:
        if self._comparison.parent() is not self:
            super().fit()

    def _save_copy(self) -> None:
        self.reject()
        if self._proposal.save_copy:
            self._proposal.save_copy()

    def _keep_both(self) -> None:
        if request := self._proposal.keep_both:
            self._run(lambda progress: self._folder.perform(request(), progress))

    def _run(self, work: Callable[[Progress], Outcome | list[str]]) -> None:
        self.show_problem(None)
        self._remove_card("open")
        self.status.setText(_("Saving the folder as it is now, then changing and checking it…"))
        self._set_busy(True)
        self.run(self._session, self._folder, work, self._finish, self._fail)

    def _finish(self, result: Outcome | list[str]) -> None:
        if isinstance(result, Outcome):
            self.accept()
            self.carried_out.emit(result)
            return
        self._set_busy(False)
        title = (
            _("{name} is open in another program.")
            if len(result) == 1
            else _("{name} and other files are open in another program.")
        ).format(name=name_and_place(result[0])[0])
        buttons = ((_("It is closed; go on"), lambda: self.confirm(even_if_open=True)),)
        self._show_card(
            Notice("open", Tone.WARNING, title, _("Save and close it first, then try again."), buttons)
        )

    def _fail(self, error: TimeMachineError) -> None:
        self._set_busy(False)
        if isinstance(error, PlanChanged):
            self._show_card(Notice("changed", Tone.WARNING, _("Nothing was done yet."), str(error)))
            self.preview = None
            self.confirm_button.setEnabled(False)
            self._load()
        else:
            self.show_problem(error)
            self.confirm_button.setEnabled(self.preview is not None)
            (self.name or self.cancel_button).setFocus()

    def _set_busy(self, busy: bool) -> None:
        self.set_working(busy)
        for widget in (self.list, self._ticks, self.copy_button, self.keep_both_button):
            widget.setEnabled(not busy)
        if not busy:
            self.status.setText(overview(self.preview, _ROWS_SHOWN) if self.preview else "")
        self.status.setVisible(bool(self.status.text()))
        self.activity.setVisible(busy)
        self.fit()

    def _show_card(self, notice: Notice) -> None:
        self._remove_card(notice.topic)
        self.cards[notice.topic] = NoticeCard(notice)
        self._cards.addWidget(self.cards[notice.topic])
        self.cards[notice.topic].show()
        self.fit()

    def _remove_card(self, topic: str) -> None:
        if card := self.cards.pop(topic, None):
            card.hide()
            card.deleteLater()

    def _release(self) -> None:
        self._loading.abandon()
        self._comparison.show_nothing("")
        self._comparison.setParent(self.parentWidget())
        self._comparison.hide()
