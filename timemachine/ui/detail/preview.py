"""The chosen file: fetches its comparison in the background, and passes on what the user asks of a version."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from timemachine.compare.values import Comparison, Kind, Pairing, PictureComparison
from timemachine.errors import Cancelled, TimeMachineError
from timemachine.history.reasons import cleaned_up, why_skipped
from timemachine.model import EntryKind, name_of
from timemachine.service.describe import count_files
from timemachine.service.jobs import Job, Queue
from timemachine.system import files
from timemachine.system.display import printable, size_text
from timemachine.system.language import _
from timemachine.system.progress import Progress
from timemachine.ui import times
from timemachine.ui.comparison.pane import ComparisonPane, Offers, VersionInfo
from timemachine.ui.detail.read_ahead import ReadAhead
from timemachine.ui.session import Session
from timemachine.ui.sides import Pair, Side, Standing, Standings, likely, restorable
from timemachine.ui.widgets.basic import column

T = TypeVar("T")
# For these, “Put back” is offered even if it has to say why it cannot be done.
_EDITED_KINDS = (Kind.TEXT, Kind.DOCUMENT, Kind.TABLE)


class FilePreview(QWidget):
    """Compares a `Pair` in the background, and shows the result in a `ComparisonPane`."""

    open_requested = Signal(object)  # a Side
    copy_requested = Signal(object)
    restore_requested = Signal(object)
    reveal_requested = Signal(object)
    drag_requested = Signal(object)
    changed = Signal()

    def __init__(self, session: Session, *, offers_actions: bool = True) -> None:
        super().__init__()
        self.pair: Pair | None = None
        self.pane = ComparisonPane()
        self.setLayout(column(self.pane))
        self._session = session
        self._offers_actions = offers_actions
        self._comparisons = session.new_comparisons()
        self._ahead = ReadAhead(session)
        self._fetched: Pair | None = None  # whose files `_comparisons` has; only its queue uses this
        self._jobs: list[Job] = []
        self._standings: Standings = {}
        self._may_fill = True
        self._can_put_back = False
        self.pane.open_requested.connect(lambda side: self.open_requested.emit(self._side(side)))
        self.pane.copy_requested.connect(lambda side: self.copy_requested.emit(self._side(side)))
        self.pane.restore_requested.connect(lambda side: self.restore_requested.emit(self._side(side)))
        self.pane.reveal_requested.connect(lambda side: self.reveal_requested.emit(self._side(side)))
        self.pane.drag_requested.connect(lambda side: self.drag_requested.emit(self._side(side)))
        self.pane.pages_requested.connect(self._render_pages)

    def show_nothing(self, title: str, hint: str = "") -> None:
        self._change_to(None)
        self.pane.show_empty(title, hint)

    def show_pair(self, pair: Pair, neighbours: Sequence[Pair] = ()) -> None:
        """The `neighbours` are compared afterwards, in case the user steps to one."""
        if pair == self.pair:
            self._ahead.expect(neighbours)
            return
        self._change_to(pair, neighbours)
        self.pane.show_loading(
            name_of(pair.after.path), self._info(pair.before) if pair.before else None, self._info(pair.after)
        )
        before, after = pair.version(pair.before or pair.after), pair.version(pair.after)
        if any(side.entry and side.entry.was_cleaned_up for side in filter(None, (pair.before, pair.after))):
            self._say(_("This version is no longer kept"), str(cleaned_up(pair.after.path)))
            return
        if not before and not after:
            self._say(*_in_words(pair))
            return

        def work(progress: Progress) -> Comparison:
            self._fetched = None
            try:
                comparison = self._comparisons.compare(before, after, progress)
            except Cancelled:  # meant for the file before this one
                progress.stop_if_cancelled()
                comparison = self._comparisons.compare(before, after, progress)
            self._fetched = pair
            return comparison

        def show(comparison: Comparison) -> None:
            is_older = bool(pair.before and pair.before.snapshot and before and after)
            has_editor = (
                any(edit.can_put_back for edit in comparison.edits) or comparison.kind in _EDITED_KINDS
            )
            self._can_put_back = is_older and has_editor
            self._make_offers()
            self.pane.show_comparison(comparison)
            if pair.passage:
                self.pane.find_bar.field.setText(pair.passage)
                self.pane.find_bar.show()
                self.pane.find_bar.restart()
            self._ahead.note_shown(comparison)

        def show_or_compare(comparison: Comparison | None) -> None:
            if comparison:
                show(comparison)
            else:
                self._start(work, show, lambda error: self._say(_("This file cannot be shown"), str(error)))

        self._ahead.ask(show_or_compare)

    def _say(self, title: str, hint: str) -> None:
        self.pane.show_message(title, hint)
        self._ahead.note_shown(None)

    def show_standings(self, standings: Standings, *, may_fill: bool) -> None:
        """Offers to restore the sides that differ from today's file. Unless it `may_fill`, no button is filled."""
        self._standings, self._may_fill = standings, may_fill
        if pair := self.pair:
            self.pane.show_versions(self._info(pair.before) if pair.before else None, self._info(pair.after))
            if self.pane.comparison():
                self._make_offers()

    def _make_offers(self) -> None:
        """Nothing can be put back from a version that today's file is the same as."""
        before, offers = self.pair.before if self.pair else None, self._offers_actions
        is_todays = before is not None and self._standings.get(before) is Standing.SAME
        offers = offers and not (self.pair and _has_package(self.pair))
        self.pane.offer(Offers(put_back=offers and self._can_put_back and not is_todays, history=offers))

    def _change_to(self, pair: Pair | None, neighbours: Sequence[Pair] = ()) -> None:
        for job in self._jobs:
            job.abandon()
        self._jobs.clear()
        self._comparisons.cancel()
        self._ahead.turn_to(pair, neighbours)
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
        pair = self.pair
        assert pair

        def work(progress: Progress) -> PictureComparison:
            if self._fetched is not pair:  # it was read ahead
                self._fetched = None
                self._comparisons.fetch(
                    pair.version(pair.before or pair.after), pair.version(pair.after), progress
                )
                self._fetched = pair
            return self._comparisons.render_pages(pages)

        self._start(
            work,
            lambda pictures: self.pane.show_pages(pages, pictures),
            lambda error: self.pane.show_pages(pages, PictureComparison(None, None, note=str(error))),
        )

    def _side(self, number: int) -> Side:
        assert self.pair
        return self.pair.before if number == 0 and self.pair.before else self.pair.after

    def _info(self, side: Side) -> VersionInfo:
        assert self.pair
        entry, standing = side.entry if side.is_saved else None, self._standings.get(side)
        is_file = entry is not None and entry.kind is EntryKind.FILE
        can_restore = side in restorable(self.pair, self._standings)
        action = _("Restore this folder") if side.is_plain_folder else _("Restore this version")
        action = _("Bring back") if standing is Standing.GONE else action
        remark = (
            _("as the file is now")
            if standing is Standing.SAME
            else ""
            if side.entry
            else _("without this file")
        )
        return VersionInfo(
            *self.pair.names(side),
            entry.size if entry else None,
            times.when_in_full(entry.mtime) if entry and is_file else "",
            can_open=self._offers_actions and side.is_document,
            can_restore=can_restore,
            can_reveal=self._offers_actions and entry is not None and standing is not Standing.GONE,
            restore_label=action if can_restore else "",
            is_likely=self._may_fill and side == likely(self.pair, self._standings),
            remark=remark,
        )


def _has_package(pair: Pair) -> bool:
    return any(side.is_package for side in pair.sides)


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
    count = pair.after.file_count if pair.after.entry else entry.files
    return _("A folder"), f"{count_files(count)}, {size_text(entry.size)}"
