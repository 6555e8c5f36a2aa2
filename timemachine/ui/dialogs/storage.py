"""What takes the room in a history, what a clean-up would free, and how much is kept."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QLineEdit, QProgressBar, QWidget

from timemachine.cleanup import clean_up
from timemachine.cleanup.clean_up import Cleaned
from timemachine.cleanup.large_versions import LargeVersion
from timemachine.cleanup.room_by_file import FileRoom, room_by_file
from timemachine.cleanup.space import Space, space_of
from timemachine.model import FolderSettings, Snapshot
from timemachine.service import settings
from timemachine.service.describe import count_files
from timemachine.service.jobs import Queue
from timemachine.system.display import printable, size_text
from timemachine.system.language import _, ngettext
from timemachine.system.progress import Progress
from timemachine.ui import times
from timemachine.ui.dialogs.basic import Dialog, ListDialog, ask, choose_folder
from timemachine.ui.dialogs.forget import ForgetFileDialog
from timemachine.ui.session import FolderState, LatestJob, Session
from timemachine.ui.style.theme import theme
from timemachine.ui.widgets.basic import STRETCH, Button, ElidedLabel, Label, column, frame, row
from timemachine.ui.widgets.item_list import Item, ItemList, name_and_place
from timemachine.ui.widgets.size_bar import Part, SizeBar

_FILES_LISTED = 200
_ROWS = 5
_CACHE_WORTH_NAMING = 1_000_000


class StorageDialog(Dialog):
    """Shows what takes the room in a history, and lets the user set limits, clean up, or move it."""

    def __init__(self, parent: QWidget, session: Session, state: FolderState) -> None:
        super().__init__(
            parent, _("Storage for {name}").format(name=state.name), _("Measuring…"), _("Close"), width=700
        )
        self._session, self._state, self._folder = session, state, state.folder
        self._stored: dict[str, str] = {}
        self._to_remove: list[LargeVersion | Snapshot] = []
        self._measuring, self._previewing = LatestJob(session), LatestJob(session)
        self.finished.connect(self._release)
        self.cancel_button.hide()
        self.list = ItemList(_("What takes the room"), inset=6)
        self.list.setMinimumHeight(self.list.row_height() * 2)  # large text on a small screen
        self.list.setMaximumHeight(self.list.row_height() * _ROWS)
        self.list.link_clicked.connect(self._forget)
        self.fields = {"keep": QLineEdit(), "max_history_mb": QLineEdit(placeholderText=_("no limit"))}
        for field, name in zip(
            self.fields.values(), (_("Versions kept of each file"), _("Size limit in MB")), strict=True
        ):
            field.setAccessibleName(name)
            field.setFixedWidth(theme().px(80))
        self.apply_button = Button(_("Apply"), self._apply, "compact")
        self.verdict = Label(role="strong", wrap=True)
        self.which_button = Button(_("Show which"), self._show_which, "small-link")
        self.clean_button = Button(_("Clean up now"), self._clean_up, "compact")
        self.place = ElidedLabel(role="small")
        self.move_button = Button(_("Move…"), self._choose_place, "small-link")
        self.back_button = Button(_("Move back"), lambda: self._move(None), "small-link")
        self.back_button.hide()
        self.activity = QProgressBar(maximum=0, textVisible=False)
        self.bar = SizeBar()
        self._lay_out()
        self.confirm_button.setDefault(False)
        for field in self.fields.values():
            field.returnPressed.connect(self._apply)
            field.textChanged.connect(self._update_apply)
        self._measure()

    def _lay_out(self) -> None:
        rules = _(
            "Every snapshot is kept for 7 days of use; then one per hour for a month, one per day for a year, and one "
            "per week. A size limit removes earlier versions of large files first, and never a checkpoint, a deleted "
            "file’s last version or the last week’s versions of small files."
        )
        keep, limit = self.fields.values()
        choices = row(
            *(Label(_("Versions kept of each file")), keep, 10),
            *(Label(_("Size limit")), limit, Label(_("MB"))),
            STRETCH,
            self.apply_button,
        )
        outlook = row(self.verdict, self.which_button, self.clean_button, margins=(14, 8, 8, 8))
        outlook.setStretch(0, 1)
        self.body.addLayout(column(self.bar, self.list, frame("rule"), spacing=6))
        self.body.addWidget(Label(rules, "small", wrap=True))
        self.body.addLayout(choices)
        self.body.addWidget(frame("info", outlook))
        self.body.addWidget(self.activity)
        self.buttons.insertLayout(0, row(self.place, self.move_button, self.back_button, spacing=2))

    def set_working(self, working: bool) -> None:
        super().set_working(working)
        self.activity.setVisible(working)
        self.cancel_button.setVisible(working)
        for widget in (
            self.list,
            self.clean_button,
            self.move_button,
            self.back_button,
            *self.fields.values(),
        ):
            widget.setEnabled(not working)
        self._update_apply()

    def _measure(self, done: str = "") -> None:
        folder = self._folder

        def work(progress: Progress) -> tuple[Space, FolderSettings, list[FileRoom]]:
            return space_of(folder.history), folder.history.settings(), room_by_file(folder.history, progress)

        self.show_problem(None)
        self.clean_button.setEnabled(False)
        self.which_button.hide()
        self.verdict.setText(done or _("Working out what a clean-up would free…"))
        self._measuring.start(work, lambda result: self._show(*result), self.show_problem)
        self._previewing.start(
            lambda progress: clean_up.preview_cleanup(folder.history, progress),
            lambda plan: self._show_preview(plan, done),
            self.show_problem,
        )

    def _show(self, space: Space, current: FolderSettings, rooms: list[FileRoom]) -> None:
        uses = _("Its history uses {used}. The disk has {free} free.")
        if space.caches >= _CACHE_WORTH_NAMING:
            uses = _("Its history uses {used}, and the search another {caches}. The disk has {free} free.")
        self.lead.setText(
            uses.format(
                used=size_text(space.used), caches=size_text(space.caches), free=size_text(space.free)
            )
        )
        self.place.setText(
            _("Kept in {place}").format(place=printable(str(self._folder.registration.history.parent)))
        )
        self.back_button.setVisible(
            self._folder.registration.history.parent != self._session.library.usual_home
        )
        limit = Part(_("Limit"), space.limit, theme().colours.muted) if space.limit else None
        self.bar.show_parts(_parts(space, rooms), limit)
        self._stored = {"keep": str(current.keep), "max_history_mb": str(current.max_history_mb or "")}
        for key, field in self.fields.items():
            field.setText(self._stored[key])
        self._update_apply()
        self.list.show_values(rooms[:_FILES_LISTED], _present)

    def _show_preview(self, plan: Cleaned, done: str) -> None:
        self._to_remove = [*plan.versions, *plan.removed]
        would = _("A clean-up would remove {what} and free about {size}.").format(
            what=_what_goes(plan), size=size_text(plan.freed_bytes)
        )
        self.verdict.setText(would if self._to_remove else done or _("A clean-up would remove no snapshot."))
        self.which_button.setVisible(bool(self._to_remove))
        self.clean_button.setEnabled(True)

    def _show_which(self) -> None:
        def present(each: LargeVersion | Snapshot) -> Item:
            if isinstance(each, LargeVersion):
                note = f"{times.when_exactly(each.entry.mtime)} · {size_text(each.entry.size)}"
                return Item(*name_and_place(each.path), note)
            return Item(times.when_exactly(each.time), note=count_files(each.root.files))

        lead = _("To keep one of them, give its snapshot a name in the timeline.")
        ListDialog(self, _("What a clean-up would remove"), lead, self._to_remove, present).open()

    def _update_apply(self) -> None:
        self.apply_button.setEnabled(
            self.list.isEnabled() and bool(self._stored) and self._texts() != self._stored
        )

    def _texts(self) -> dict[str, str]:
        return {key: field.text().strip() for key, field in self.fields.items()}

    def _apply(self) -> None:
        """Stores the new limits, asking first if the next clean-up would then remove snapshots."""
        texts, folder = self._texts(), self._folder

        def change(current: FolderSettings) -> FolderSettings:
            current = settings.with_text(current, "keep", texts["keep"])
            return settings.with_text(current, "max_history_mb", texts["max_history_mb"] or "0")

        def store() -> None:
            self._run(lambda progress: folder.history.change_settings(change))

        def confirm(plan: Cleaned) -> None:
            self.set_working(False)
            if not plan.removed and not plan.versions:
                store()
                return
            lead = _("With these settings, the next clean-up removes {what} for good. Checkpoints stay.")
            ask(self, _("Keep less?"), lead.format(what=_what_goes(plan)), _("Keep less"), store)

        if self.apply_button.isEnabled():
            self.set_working(True)
            self._previewing.start(
                lambda progress: clean_up.preview_cleanup(
                    folder.history, progress, change(folder.history.settings())
                ),
                confirm,
                self.show_problem,
            )

    def _clean_up(self) -> None:
        def work(progress: Progress) -> str:
            return _("Cleaned up: {size} freed.").format(
                size=size_text(clean_up.clean_up(self._folder.history, progress).freed_bytes)
            )

        self._run(work)

    def _choose_place(self) -> None:
        choose_folder(self, _("Choose where to keep the history"), self._move)

    def _move(self, place: Path | None) -> None:
        def work(progress: Progress) -> str:
            self._session.library.move_history(self._folder, place, progress)
            return _("The history was moved and checked.")

        if place is None:
            self._run(work)
            return
        lead = _(
            "It will be kept in {place}. Changes can be saved only while that place is there, so choose a drive "
            "that stays connected, and not a synced folder."
        )
        lead = lead.format(place=printable(str(place)))
        ask(self, _("Move the history?"), lead, _("Move history"), lambda: self._run(work))

    def _forget(self, room: FileRoom) -> None:
        dialog = ForgetFileDialog(self, self._session, self._state, room.path)
        dialog.accepted.connect(self._measure)
        dialog.open()

    def _run(self, work: Callable[[Progress], str | None]) -> None:
        self._release()
        self.set_working(True)
        self.run(
            self._session,
            self._folder,
            work,
            lambda said: self._measure(said or ""),
            self.show_problem,
            Queue.LONG,
        )

    def _release(self) -> None:
        self._measuring.abandon()
        self._previewing.abandon()


def _what_goes(plan: Cleaned) -> str:
    count, large = len(plan.removed), len(plan.versions)
    snapshots = ngettext("{n:,} snapshot", "{n:,} snapshots", count).format(n=count)
    versions = ngettext(
        "{n:,} earlier version of a large file", "{n:,} earlier versions of large files", large
    ).format(n=large)
    if count and large:
        return _("{one} and {other}").format(one=versions, other=snapshots)
    return versions if large else snapshots


def _parts(space: Space, rooms: list[FileRoom]) -> list[Part]:
    current = sum(room.current_size for room in rooms)
    deleted = sum(room.size for room in rooms if room.is_deleted)
    earlier = sum(room.size for room in rooms) - current - deleted
    colours = theme().colours
    return [
        Part(_("Current files"), current, colours.lanes[0]),
        Part(_("Earlier versions"), earlier, colours.lanes[2]),
        Part(_("Deleted files"), deleted, colours.star),
        Part(_("Other"), space.used - current - earlier - deleted, colours.control_line),
    ]


def _present(room: FileRoom) -> Item:
    versions = ngettext("{n:,} version", "{n:,} versions", room.versions).format(n=room.versions)
    pill = _("Deleted") if room.is_deleted else ""
    return Item(
        *name_and_place(room.path),
        f"{versions} · {size_text(room.size)}",
        pill,
        link=_("Remove from history…"),
    )
