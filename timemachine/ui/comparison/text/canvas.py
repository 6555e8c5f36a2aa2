"""The widget that shows the two columns of text, scrolls them, and brings a change on screen."""

from collections.abc import Sequence
from functools import cached_property, partial

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QResizeEvent

from timemachine.compare.values import Edit, EditKind, Op, Span, TextComparison
from timemachine.system.language import _
from timemachine.ui.comparison.clipboard import copy_paragraphs
from timemachine.ui.comparison.navigation import next_stop
from timemachine.ui.comparison.overview import Overview
from timemachine.ui.comparison.text.columns import ColumnLayout
from timemachine.ui.comparison.text.folds import Fold
from timemachine.ui.comparison.text.one_page import OnePage
from timemachine.ui.comparison.text.painting import ColumnPainter, Emphasis
from timemachine.ui.comparison.text.rows import span
from timemachine.ui.comparison.text.selection import describe, old_paragraphs
from timemachine.ui.comparison.versions import AFTER, Versions
from timemachine.ui.comparison.view import Offers, View, announce, overview_width, paint_focus
from timemachine.ui.style.theme import theme

_MOST_SPOKEN = 300
_COPIED_MS = 1800
_CHANGES_DESCRIBED = 10
_ROWS_SEARCHED_FOR_MARKS = 4


class TextCanvas(View):
    """Paints a `ColumnLayout` and steps through its changes. `TextView` adds input and searching."""

    def __init__(
        self,
        text: TextComparison,
        versions: Versions,
        edits: Sequence[Edit],
        *,
        spacious: bool,
        one_page: bool,
    ) -> None:
        super().__init__()
        self.edits, self._shows_formatting = edits, True
        self._text, self._versions, self._spacious = text, versions, spacious
        self._lay_out = partial(ColumnLayout, text, versions, edits, spacious=spacious)
        self.column_layout = self._lay_out(one_page=self.joint if one_page and self.has_one_page() else None)
        self.emphasis = Emphasis()
        self.overview = Overview(self)
        self.overview.scrolled.connect(self._scroll_to_share)
        self.overview.change_chosen.connect(self.go_to_change)
        self._current = 0
        self._by_keyboard = False
        self._fitted_width = 0
        self._marks_drawn_for = 0
        self._marks_due = QTimer(self, singleShot=True, interval=0)
        self._marks_due.timeout.connect(self._draw_overview)
        self._copied = QTimer(self, singleShot=True, interval=_COPIED_MS)
        self._copied.timeout.connect(self._forget_copied)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleName(_("Text of this version") if versions.alone else _("Text before and after"))
        self._set_current(0)
        theme().changed.connect(self.refit)

    def change_count(self) -> int:
        return len(self.column_layout.stops)

    def current_change(self) -> int:
        return self._current

    def current_edit(self) -> Edit | None:
        stops = self.column_layout.stops
        return self.edits[stops.edits[self._current]] if self.edits and stops else None

    def selected_changes(self) -> list[int]:
        """Those that were picked with Ctrl, or that the selected text touches, or else the current one."""
        stops, selection = self.column_layout.stops, self.emphasis.selection
        blocks = set(self.emphasis.chosen)
        if selection and not blocks:
            rows = self.column_layout.rows
            ends = sorted(
                rows.columns[selection.side].row_of(*at) for at in (selection.anchor, selection.cursor)
            )
            first, last = (rows.block_of(selection.side, row) for row in ends)
            blocks = set(filter(stops.is_changed, range(first, last + 1))) if last > first else set()
        picked = [stop for index in blocks for stop in stops.of_block(index)] or [self._current]
        return sorted({stops.edits[stop] for stop in picked}) if stops and self.edits else []

    def offer(self, offers: Offers) -> None:
        super().offer(offers)
        offers = offers if self.edits else Offers(copy=offers.copy)
        if offers != self.column_layout.offers:
            self.column_layout.offers = offers
            self.refit()

    def has_formatting_changes(self) -> bool:
        return any(edit.kind is EditKind.FORMATTING for edit in self.edits)

    def show_formatting_changes(self, shown: bool) -> None:
        if shown != self._shows_formatting and self.has_formatting_changes():
            self._shows_formatting = shown
            self._lay_out_again(self.is_one_page(), 0)

    @cached_property
    def joint(self) -> OnePage:
        """Both versions as one text."""
        return OnePage(self._text, self.edits, in_lines=self._text.code or not self._spacious)

    def has_one_page(self) -> bool:
        return not self._versions.alone

    def is_one_page(self) -> bool:
        return self.column_layout.rows.one_page is not None

    def set_one_page(self, one_page: bool) -> None:
        if self.has_one_page() and one_page != self.is_one_page():
            self._lay_out_again(one_page, self._current)

    def _lay_out_again(self, one_page: bool, current: int) -> None:
        offers, joint = self.column_layout.offers, self.joint if one_page else None
        self.column_layout = self._lay_out(with_formatting=self._shows_formatting, one_page=joint)
        self.column_layout.offers, self.column_layout.scrolling.viewport = offers, self.height()
        self.emphasis = Emphasis(pattern=self.emphasis.pattern)
        self._set_current(max(0, min(current, self.change_count() - 1)))
        self.refit()
        if self.column_layout.stops:
            self.reveal_block(self.column_layout.stops.blocks[self._current])

    def go_to_change(self, index: int) -> None:
        self._set_current(index)
        self.reveal_block(self.column_layout.stops.blocks[index])
        announce(self, self._describe(index))

    def step(self, direction: int) -> None:
        if not self.column_layout.stops or not self._fitted_width:
            return
        on_screen = self.column_layout.stops_on_screen()
        # A paragraph can be taller than the view: visit the rest of its marks before leaving it.
        if direction > 0 and self._current in on_screen:
            for side, row, mark in self._marks(self.column_layout.stops.blocks[self._current]):
                if self._y_in_view(side, row, mark)[1] > self.height():
                    self.reveal_text(side, row, mark)
                    return
        self.go_to_change(next_stop(self.change_count(), self._current, on_screen, direction))

    def copy_old_text(self) -> None:
        if self.column_layout.stops:
            self.copy_block(self.column_layout.stops.blocks[self._current])

    def old_text(self, index: int) -> str:
        rows = self.column_layout.rows
        halves = [half for half in (index, self.column_layout.stops.other_half(index)) if half is not None]
        return "\n".join(text for half in halves for text in old_paragraphs(rows, rows.blocks[half]))

    def copy_block(self, index: int) -> None:
        if text := self.old_text(index):
            rows = self.column_layout.rows
            halves = [
                half for half in (index, self.column_layout.stops.other_half(index)) if half is not None
            ]
            indexes = (each for half in halves for each in rows.old_indexes(rows.blocks[half]))
            copy_paragraphs(rows.old, dict.fromkeys(indexes), text)
            self._set_current(self.column_layout.stops.of_block(index)[0])
            self.emphasis.copied = index
            self._copied.start()
            announce(self, _("Copied"))

    def scroll_by(self, pixels: float) -> None:
        self.column_layout.scroll_by(pixels)
        self.settle(follow=True)

    def scroll_to(self, place: float) -> None:
        self.column_layout.scrolling.place = place
        self.settle(follow=True)

    def open_fold(self, fold: Fold) -> None:
        self.column_layout.open_fold(fold)
        self.settle()

    def open_all_folds(self) -> None:
        self.column_layout.folds.closed.clear()
        self.refit()

    def reveal_block(self, index: int) -> None:
        if not self._fitted_width:
            return
        column_layout = self.column_layout
        extents = [column_layout.extent(side, index) for side in column_layout.versions.sides]
        if any(top < 0 or bottom > self.height() for top, bottom in extents):
            column_layout.scrolling.place = index
        self.settle()
        firsts = {side: (side, row, mark) for side, row, mark in reversed(self._marks(index))}
        if firsts and all(self._y_in_view(*first)[1] > self.height() for first in firsts.values()):
            self.reveal_text(*min(firsts.values(), key=lambda first: self._y_in_view(*first)))

    def reveal_text(self, side: int, row: int, covered: Span) -> None:
        column_layout, scrolling = self.column_layout, self.column_layout.scrolling
        if fold := column_layout.folds.hiding(side, row):
            column_layout.open_fold(fold, around=row - fold[side])
        column_layout.set_row(side, row)
        column_layout.settle()
        top, bottom = self._y_in_view(side, row, covered)
        if top < 0 or bottom > self.height():
            scrolling.place = scrolling.place_at(side, top + scrolling.top(side))
        self.settle()

    def refit(self) -> None:
        if self._fitted_width:
            self._fitted_width = self.width()
            self._marks_drawn_for = 0
            self.column_layout.fit(self.width())
            self.settle()

    def settle(self, *, follow: bool = False) -> None:
        """Lays out and repaints after a move.

        With `follow`, a change that was scrolled away stops being current.
        """
        column_layout = self.column_layout
        column_layout.settle()
        on_screen = column_layout.stops_on_screen()
        if follow and on_screen and self._current not in on_screen:
            self._set_current(on_screen[0] if self._current < on_screen[0] else on_screen[-1])
        self.overview.show_visible(*column_layout.scrolling.visible_share())
        if abs(self._length() - self._marks_drawn_for) * self.height() > self._length():
            self._marks_due.start()
        self.update()

    def fold_for_keyboard(self) -> Fold | None:
        return next(
            (each.content for each in self.column_layout.placed if isinstance(each.content, Fold)), None
        )

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.overview.setGeometry(self.width() - overview_width(), 0, overview_width(), self.height())
        scrolling = self.column_layout.scrolling
        if scrolling.visible_share()[0] <= 0:
            scrolling.place = 0
        scrolling.viewport = self.height()
        self._marks_drawn_for = 0
        first_time = not self._fitted_width
        if self.width() != self._fitted_width:
            self._fitted_width = self.width()
            self.column_layout.fit(self.width())
        self.settle()
        if first_time and self.column_layout.stops:
            self.reveal_block(self.column_layout.stops.blocks[self._current])

    def paintEvent(self, event: QPaintEvent) -> None:
        painter = QPainter(self)
        painter.fillRect(self.rect(), QColor(theme().colours.surface))
        by_keyboard = self.hasFocus() and self._by_keyboard
        self.emphasis.keyboard_fold = self.fold_for_keyboard() if by_keyboard else None
        ColumnPainter(painter, self.column_layout, self.emphasis).paint()
        if by_keyboard:
            paint_focus(painter, self)

    def _set_current(self, index: int) -> None:
        self._current = index
        stops = self.column_layout.stops
        if stops:
            self.emphasis.change = stops.blocks[index]
            following = range(index, min(len(stops), index + _CHANGES_DESCRIBED))
            self.setAccessibleDescription("\n".join(map(self._describe, following)))
        else:
            column = self.column_layout.rows.columns[AFTER]
            self.setAccessibleDescription("\n".join(map(column.text, range(min(len(column), 50)))))
        self.state_changed.emit()
        self.update()

    def _describe(self, index: int) -> str:
        rows, stops = self.column_layout.rows, self.column_layout.stops
        if self.edits and (edit := self.edits[stops.edits[index]]).name:
            return self.change_title(index, f"{edit.name}: {edit.after[:_MOST_SPOKEN]}")
        return self.change_title(index, describe(rows, rows.blocks[stops.blocks[index]]))

    def _marks(self, index: int) -> list[tuple[int, int, Span]]:
        """The start of each mark in an edit of a few paragraphs. Longer changes are read by scrolling."""
        rows = self.column_layout.rows
        block = rows.blocks[index]
        ranges = [range(*span(block, side)) for side in self.column_layout.versions.sides]
        if block.op is not Op.CHANGED or max(map(len, ranges)) > _ROWS_SEARCHED_FOR_MARKS:
            return []
        return [
            (side, row, (start, start + 1))
            for side in self.column_layout.versions.sides
            for row in range(*span(block, side))
            for start, _end in rows.columns[side].marks(row)
        ]

    def _y_in_view(self, side: int, row: int, covered: Span) -> tuple[float, float]:
        scrolling, typeset = self.column_layout.scrolling, self.column_layout.set_row(side, row)
        y = scrolling.heights[side].top(row) - scrolling.top(side)
        areas = typeset.rectangles(covered) or [typeset.runs[0].area]
        return y + areas[0].top(), y + areas[0].bottom()

    def _scroll_to_share(self, share: float) -> None:
        scrolling = self.column_layout.scrolling
        top, bottom = scrolling.visible_share()
        if share >= 1 - (bottom - top):
            self.scroll_to(len(self.column_layout.rows.blocks))
        else:
            scrolling.move_to_share(share)
            self.settle(follow=True)

    def _length(self) -> int:
        return sum(heights.total for heights in self.column_layout.scrolling.heights)

    def _draw_overview(self) -> None:
        self._marks_drawn_for = self._length()
        self.overview.show_marks(self.column_layout.overview_marks())

    def _forget_copied(self) -> None:
        self.emphasis.copied = None
        self.update()
