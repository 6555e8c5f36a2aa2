"""The chosen file: fetches its comparison in the background, and passes on what the user asks of a version."""

from collections.abc import Callable
from typing import TypeVar

from msgspec import Struct
from msgspec.structs import replace
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from timemachine.compare.values import Comparison, Kind, Pairing, PictureComparison
from timemachine.errors import Cancelled, TimeMachineError
from timemachine.history.reasons import cleaned_up, why_skipped
from timemachine.history.versions.temp_copies import Version, version_of
from timemachine.model import Entry, EntryKind, Snapshot, name_of
from timemachine.service.describe import count_files
from timemachine.service.jobs import Job, Queue
from timemachine.service.protected_folder import ProtectedFolder
from timemachine.system import files
from timemachine.system.display import printable, size_text
from timemachine.system.language import _
from timemachine.system.progress import Progress
from timemachine.ui import times
from timemachine.ui.comparison.pane import ComparisonPane, Offers, VersionInfo
from timemachine.ui.session import Session
from timemachine.ui.widgets.basic import column

T = TypeVar("T")
# For these, “Put back” is offered even if it has to say why it cannot be done.
_EDITED_KINDS = (Kind.TEXT, Kind.DOCUMENT, Kind.TABLE)


class Side(Struct, frozen=True):
    """One side of a comparison: a path in a snapshot or in the folder now, with its label."""

    label: str
    snapshot: Snapshot | None  # None is the folder now
    path: str
    entry: Entry | None
    is_planned: bool = False  # not there yet: what a restore would leave
    data: bytes | None = None  # its content, if that is not stored yet either

    @property
    def is_saved(self) -> bool:
        return self.entry is not None and self.entry.is_saved


class Pair(Struct, frozen=True):
    """The two sides to compare. With no `before`, one version is shown alone."""

    folder: ProtectedFolder
    before: Side | None
    after: Side
    passage: str = ""  # words to scroll to

    def version(self, side: Side | None) -> Version | None:
        found = (
            version_of(self.folder.history, side.path, side.entry, side.snapshot is None) if side else None
        )
        return replace(found, data=side.data) if found and side else None


class FilePreview(QWidget):
    """Compares a `Pair` in the background, and shows the result in a `ComparisonPane`."""

    open_requested = Signal(object)  # a Side
    copy_requested = Signal(object)
    restore_requested = Signal(object)
    changed = Signal()

    def __init__(self, session: Session, *, offers_actions: bool = True) -> None:
        super().__init__()
        self.pair: Pair | None = None
        self.pane = ComparisonPane()
        self.setLayout(column(self.pane))
        self._session = session
        self._offers_actions = offers_actions
        self._comparisons = session.new_comparisons()
        self._jobs: list[Job] = []
        self.pane.open_requested.connect(lambda side: self.open_requested.emit(self._side(side)))
        self.pane.copy_requested.connect(lambda side: self.copy_requested.emit(self._side(side)))
        self.pane.restore_requested.connect(lambda side: self.restore_requested.emit(self._side(side)))
        self.pane.pages_requested.connect(self._render_pages)

    def show_nothing(self, title: str, hint: str = "") -> None:
        self._change_to(None)
        self.pane.show_empty(title, hint)

    def show_pair(self, pair: Pair) -> None:
        if pair == self.pair:
            return
        self._change_to(pair)
        self.pane.show_loading(
            name_of(pair.after.path), self._info(pair.before) if pair.before else None, self._info(pair.after)
        )
        before, after = pair.version(pair.before or pair.after), pair.version(pair.after)
        if any(side.entry and side.entry.was_cleaned_up for side in filter(None, (pair.before, pair.after))):
            self.pane.show_message(_("This version is no longer kept"), str(cleaned_up(pair.after.path)))
            return
        if not before and not after:
            self.pane.show_message(*_in_words(pair))
            return

        def work(progress: Progress) -> Comparison:
            try:
                return self._comparisons.compare(before, after, progress)
            except Cancelled:  # meant for the file before this one
                progress.stop_if_cancelled()
                return self._comparisons.compare(before, after, progress)

        def show(comparison: Comparison) -> None:
            is_older = bool(pair.before and pair.before.snapshot and before and after)
            has_editor = (
                any(edit.can_put_back for edit in comparison.edits) or comparison.kind in _EDITED_KINDS
            )
            offers = self._offers_actions
            self.pane.offer(Offers(put_back=offers and is_older and has_editor, history=offers))
            self.pane.show_comparison(comparison)
            if pair.passage:
                self.pane.find_bar.field.setText(pair.passage)
                self.pane.find_bar.show()
                self.pane.find_bar.restart()

        self._start(
            work, show, lambda error: self.pane.show_message(_("This file cannot be shown"), str(error))
        )

    def _change_to(self, pair: Pair | None) -> None:
        for job in self._jobs:
            job.abandon()
        self._jobs.clear()
        self._comparisons.cancel()
        if self.pair and self.pair.passage:
            self.pane.find_bar.dismiss()
        self.pair = pair
        self.changed.emit()

    def _start(
        self,
        work: Callable[[Progress], T],
        done: Callable[[T], object],
        failed: Callable[[TimeMachineError], object],
    ) -> None:
        self._jobs.append(self._session.jobs.start(Queue.COMPARE, work, done, failed))

    def _render_pages(self, pages: Pairing) -> None:
        self._start(
            lambda progress: self._comparisons.render_pages(pages),
            lambda pictures: self.pane.show_pages(pages, pictures),
            lambda error: self.pane.show_pages(pages, PictureComparison(None, None, note=str(error))),
        )

    def _side(self, number: int) -> Side:
        assert self.pair
        return self.pair.before if number == 0 and self.pair.before else self.pair.after

    def _info(self, side: Side) -> VersionInfo:
        assert self.pair
        moments = [
            times.when(each.snapshot.time)
            for each in (self.pair.before, self.pair.after)
            if each and each.snapshot
        ]
        when = times.when if len(set(moments)) == len(moments) else times.when_exactly
        entry = side.entry if side.is_saved else None
        is_file = entry is not None and entry.kind is EntryKind.FILE
        return VersionInfo(
            side.label,
            when(side.snapshot.time) if side.snapshot and not side.is_planned else "",
            entry.size if entry else None,
            times.when_in_full(entry.mtime) if entry and is_file else "",
            can_open=self._offers_actions and is_file,
            can_restore=self._offers_actions and entry is not None and side.snapshot is not None,
        )


def _in_words(pair: Pair) -> tuple[str, str]:
    """What to say of something that is not a file."""
    old = pair.before.entry if pair.before else None
    entry = pair.after.entry or old
    if entry is None:
        return _("Not there at that time"), ""
    if not entry.is_saved and entry.skip:
        return _("Not saved"), _("Reason: {reason}.").format(reason=why_skipped(entry.skip, entry.cause))
    if entry.kind is EntryKind.LINK:
        targets = [
            printable(files.decode_name(each.ref))
            for each in (old, pair.after.entry)
            if each and each.kind is EntryKind.LINK
        ]
        if len(set(targets)) == 2:
            return _("A link"), _("It led to {old}, and then to {new}.").format(
                old=targets[0], new=targets[1]
            )
        return _("A link"), _("It leads to {target}.").format(target=targets[0])
    if old and pair.after.entry and old.is_folder and old.mode != entry.mode:
        return _("A folder"), _("Its permissions changed.")
    if not entry.files:
        return _("An empty folder"), ""
    return _("A folder"), f"{count_files(entry.files)}, {size_text(entry.size)}"
