"""The two columns at the view's present size. Only rows that come on screen are ever set in type."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF

from timemachine.compare.values import Edit, EditKind, TextComparison
from timemachine.ui.comparison.navigation import OverviewMark, overview_marks
from timemachine.ui.comparison.text.folds import Fold, Folds
from timemachine.ui.comparison.text.heights import Heights
from timemachine.ui.comparison.text.links import Link, Offer, link_height, offers_of
from timemachine.ui.comparison.text.one_page import OnePage
from timemachine.ui.comparison.text.rows import Rows, span
from timemachine.ui.comparison.text.scrolling import Scrolling
from timemachine.ui.comparison.text.selection import Position
from timemachine.ui.comparison.text.stops import Stops
from timemachine.ui.comparison.text.typeset import TypesetRow, Typesetter
from timemachine.ui.comparison.versions import AFTER, Versions
from timemachine.ui.comparison.view import Offers, side_columns
from timemachine.ui.style.theme import theme

_MOST_KEPT = 600


class Placed(NamedTuple):
    """A row on screen, in the view's coordinates."""

    side: int
    row: int
    area: QRectF
    content: TypesetRow | Fold


def _collapse(heights: list[int], folds: list[Fold], side: int, first_row: int = 0) -> None:
    """A fold's first row stands for it, and the rest have no height."""
    fold_height = theme().px(32)
    for fold in folds:
        first = fold[side] - first_row
        heights[first : first + fold.size] = [0] * fold.size
        heights[first] = fold_height


class ColumnLayout:
    """The positions of both columns' rows, folds and links, for the view's size and scroll position."""

    def __init__(
        self,
        text: TextComparison,
        versions: Versions,
        edits: Sequence[Edit] = (),
        *,
        spacious: bool,
        with_formatting: bool = True,
        one_page: OnePage | None = None,
    ) -> None:
        self.in_lines = text.code or not spacious
        if one_page:
            text, edits, versions = one_page.text, one_page.edits, Versions(None, versions.after)
        apart = [
            edit.text for edit in edits if with_formatting and edit.kind is EditKind.FORMATTING and edit.text
        ]
        self.rows = Rows(text, in_lines=self.in_lines and not one_page, apart=apart, one_page=one_page)
        self.versions = versions
        self.stops = Stops(self.rows, edits, with_formatting=with_formatting)
        self.folds = Folds(self.rows, self.stops.names)
        self.scrolling = Scrolling(self.rows, versions.sides, padding=8)
        self.offers = Offers()
        self.columns = [(0, 0), (0, 0)]
        self.typesetters: list[Typesetter] = []
        self.placed: list[Placed] = []
        self._spacious = spacious
        self._set: dict[tuple[int, int], TypesetRow] = {}

    def fit(self, width: int) -> None:
        """Start again from estimates, for a new width or theme."""
        self.columns = side_columns(width, self.versions.alone)
        self.typesetters = [
            Typesetter(column, side, self.columns[side][1], code=self.rows.text.code, spacious=self._spacious)
            for side, column in enumerate(self.rows.columns)
        ]
        self._set.clear()
        for side in self.versions.sides:
            heights = self.typesetters[side].estimates(0, len(self.rows.columns[side]))
            _collapse(heights, self.folds.closed, side)
            self.scrolling.heights[side] = Heights(heights)

    def settle(self) -> None:
        """Measure what is on screen. That may bring other rows on screen, so go on until it does not."""
        scrolling = self.scrolling
        wanted = scrolling.place
        if len(self._set) > _MOST_KEPT:
            self._set = {
                (each.side, each.row): each.content
                for each in self.placed
                if isinstance(each.content, TypesetRow)
            }
        while True:
            scrolling.move_to(wanted)
            known = len(self._set)
            self.placed = [placed for side in self.versions.sides for placed in self._place(side)]
            if len(self._set) == known:
                return

    def scroll_by(self, pixels: float) -> None:
        # Rows about to be passed are measured first, so that the text moves by just the distance asked for.
        if abs(pixels) <= self.scrolling.viewport:
            for side in self.versions.sides:
                y = self.scrolling.y(side, self.scrolling.place)
                self._measure(side, min(y, y + pixels), max(y, y + pixels))
        self.scrolling.move_by(pixels)

    def open_fold(self, fold: Fold, around: int | None = None) -> None:
        """Opens a fold, or only the rows near `around`, counted from its start. What is above stays in place."""
        top = self.scrolling.top(AFTER)
        remaining = self.folds.open(fold, around)
        for side in self.versions.sides:
            estimates = self.typesetters[side].estimates(fold[side], fold[side] + fold.size)
            _collapse(estimates, remaining, side, fold[side])
            self.scrolling.heights[side].replace(fold[side], estimates)
        if self.scrolling.place >= self.rows.block_of(AFTER, fold.after) or top < 0:
            self.scrolling.put_at_top(AFTER, top)

    def set_row(self, side: int, row: int) -> TypesetRow:
        if (side, row) not in self._set:
            result = self._set[side, row] = self.typesetters[side].set(row)
            index = self.rows.block_of(side, row)
            if row == span(self.rows.blocks[index], side)[1] - 1 and (offers := self._offers(side, index)):
                size = sum(each.width for each in offers), link_height()
                run, room = result.runs[-1], self.columns[side][1] - size[0] - theme().px(12)
                if result.cells:
                    result.height = round(result.cells[-1].bottom()) + size[1] + theme().px(6)
                elif run.right_to_left or run.last_line_end() > room:
                    result.height += size[1]
                result.height = max(result.height, size[1])
            self.scrolling.heights[side].replace(row, [result.height])
        return self._set[side, row]

    def extent(self, side: int, index: int) -> tuple[int, int]:
        """The top and bottom of a block in the view."""
        top, bottom = self.scrolling.extent(side, index)
        scrolled = self.scrolling.top(side)
        return top - scrolled, bottom - scrolled

    def visible_changes(self) -> list[int]:
        """Blocks, including those with no rows of their own on screen that leave a line between two rows."""
        blocks = self.rows.blocks
        holding = {self.rows.block_of(each.side, each.row) for each in self.placed}
        near = {index + step for index in holding for step in (-1, 0, 1)}
        return sorted(index for index in near if 0 <= index < len(blocks) and self.stops.is_changed(index))

    def stops_on_screen(self) -> range:
        holding = {self.rows.block_of(each.side, each.row) for each in self.placed} or {0}
        return range(
            bisect_left(self.stops.blocks, min(holding)), bisect_left(self.stops.blocks, max(holding) + 1)
        )

    def links(self) -> Iterator[Link]:
        viewport, height = self.scrolling.viewport, link_height()
        for index in self.visible_changes():
            for side in self.versions.sides:
                (top, bottom), right = self.extent(side, index), sum(self.columns[side]) - 6
                y = bottom - height - max(0, self.typesetters[side].padding - 1)
                floating = y + height > viewport and top < viewport - 4 * height
                for offer in reversed(self._offers(side, index)):
                    left = max(right - offer.width, self.columns[side][0] + 6)
                    area = QRectF(left, viewport - height - 6 if floating else y, right - left, height)
                    yield Link(index, *offer, area, floating)
                    right = left

    def position_at(self, side: int, point: QPointF) -> Position:
        """The nearest place in the text to a point of the view."""
        column = self.rows.columns[side]
        shown = [each for each in self.placed if each.side == side]
        nearest = next((each for each in shown if point.y() < each.area.bottom()), shown[-1])
        paragraph, start = column.locate(nearest.row)
        if isinstance(nearest.content, Fold) or point.y() < nearest.area.top():
            return paragraph, start
        if point.y() >= nearest.area.bottom():
            return paragraph, start + column.lengths[nearest.row]
        return paragraph, start + nearest.content.offset_at(point - nearest.area.topLeft())

    def overview_marks(self) -> list[OverviewMark]:
        def mark_of(change: int) -> OverviewMark:
            index = self.stops.blocks[change]
            extents = [self.scrolling.extent(side, index) for side in self.versions.sides]
            top, bottom = (self.scrolling.share(list(ys)) for ys in zip(*extents, strict=True))
            return OverviewMark(top, bottom, self.rows.blocks[index].op, change)

        return overview_marks(len(self.stops), mark_of, resolution=max(1, self.scrolling.viewport // 4))

    def _offers(self, side: int, index: int) -> list[Offer]:
        return offers_of(self.rows, self.stops, self.offers, side, index)

    def _measure(self, side: int, top: float, bottom: float) -> list[tuple[int, int, TypesetRow | Fold]]:
        heights = self.scrolling.heights[side]
        row = heights.row_at(top)
        y = heights.top(row)
        found: list[tuple[int, int, TypesetRow | Fold]] = []
        while row < len(heights) and y < bottom:
            fold = self.folds.hiding(side, row)
            found.append((row, y, fold or self.set_row(side, row)))
            y += heights[row]
            row += fold.size if fold else 1
        return found

    def _place(self, side: int) -> Iterator[Placed]:
        left, width = self.columns[side]
        top, heights = self.scrolling.top(side), self.scrolling.heights[side]
        for row, y, content in self._measure(side, top, top + self.scrolling.viewport):
            yield Placed(side, row, QRectF(left, y - top, width, heights[row]), content)
