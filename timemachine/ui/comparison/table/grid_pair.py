"""The two grids of one sheet, moving as one, with the overview beside them."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QItemSelectionModel, QModelIndex, QRect, QRectF, Signal
from PySide6.QtGui import QFontMetrics, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QWidget

from timemachine.compare.values import Op
from timemachine.system.language import _
from timemachine.ui.comparison.colours import faded, paint_absence, signal_colour
from timemachine.ui.comparison.navigation import OverviewMark, overview_marks
from timemachine.ui.comparison.overview import Overview
from timemachine.ui.comparison.table.cell_painting import CELL_PADDING, one_line
from timemachine.ui.comparison.table.grid import Grid
from timemachine.ui.comparison.table.sheet import Sheet
from timemachine.ui.comparison.versions import AFTER, BEFORE, Versions
from timemachine.ui.comparison.view import overview_width, side_columns
from timemachine.ui.style.theme import theme

# Column widths come from a sample, so that they cost the same for any size of sheet.
_CELLS_SAMPLED = 1500
_MOST_COLUMNS_FITTED = 200


class GridPair(QWidget):
    """The Before and After grids of a sheet, which scroll and select together.

    Rows are given and returned as the sheet numbers them, even when only the changed ones are listed.
    """

    cell_chosen = Signal(int, int)

    def __init__(self, sheet: Sheet, versions: Versions) -> None:
        super().__init__()
        self.sheet = sheet
        self.rows: Sequence[int] = ()
        self.current_rows = range(0)
        self._both = self._versions = versions
        self._natural_widths: list[int] = []
        self._overview_drawn_for: tuple[float, float] | None = None
        self.grids = [Grid(sheet, side, self) for side in (BEFORE, AFTER)]
        self.overview = Overview(self)
        self.overview.scrolled.connect(self._scroll_to_share)
        for grid, other in (self.grids, self.grids[::-1]):
            grid.setAccessibleName(f"{versions[grid.side].label} {versions[grid.side].when}")
            grid.verticalScrollBar().valueChanged.connect(partial(self._follow, grid, other))
            grid.horizontalScrollBar().valueChanged.connect(partial(self._follow, grid, other))
            grid.verticalScrollBar().rangeChanged.connect(self._show_position)
            grid.viewport_resized.connect(self._draw_overview)
            grid.horizontalHeader().sectionResized.connect(partial(_resize_column, other))
            grid.selectionModel().currentChanged.connect(partial(self._mirror_current, other))
        theme().changed.connect(self._restyle)

    @property
    def leading(self) -> Grid:
        """The grid that has the focus, or else the newest that is on show."""
        shown = [grid for grid in self.grids if not grid.isHidden()] or self.grids
        return next((grid for grid in shown if grid.hasFocus()), shown[-1])

    def load(self, sheet: Sheet, rows: Sequence[int]) -> None:
        self.sheet, self.rows, self.current_rows = sheet, rows, range(0)
        self._overview_drawn_for = None
        for grid in self.grids:
            grid.cells.load(sheet, rows)
            has_rows = sheet.rows if self.is_one_page else sheet.grids[grid.side].rows
            grid.setVisible(grid.side in self._versions.sides and bool(has_rows))
            grid.verticalScrollBar().setValue(0)
            grid.horizontalScrollBar().setValue(0)
        self.setFocusProxy(self.leading)
        self._restyle()

    @property
    def is_one_page(self) -> bool:
        return self.grids[AFTER].cells.shows_both

    def set_one_page(self, one_page: bool) -> None:
        """Shows both versions in the After grid. It takes effect at the next `load`."""
        self.grids[AFTER].cells.shows_both = one_page
        self._versions = Versions(None, self._both.after) if one_page else self._both

    def current_cell(self) -> tuple[int, int] | None:
        index = self.leading.currentIndex()
        return (self.rows[index.row()], index.column()) if index.isValid() else None

    def selected_area(self) -> tuple[range, range]:
        """The rows and columns that are selected."""
        selections = [grid.selectionModel().selection() for grid in (self.leading, *self.grids)]
        for each in (selection.at(0) for selection in selections if selection.count()):
            return range(self.rows[each.top()], self.rows[each.bottom()] + 1), range(
                each.left(), each.right() + 1
            )
        return range(0), range(0)

    def rows_on_screen(self) -> range:
        grid = self.leading
        first, last = grid.rowAt(0), grid.rowAt(grid.viewport().height() - 1)
        return range(self.rows[first], self.rows[last] + 1) if first >= 0 else range(0)

    def column_is_beyond_the_edge(self, column: int) -> bool:
        grid = self.leading
        return grid.columnViewportPosition(column) + grid.columnWidth(column) // 2 > grid.viewport().width()

    def show_cell(self, row: int, column: int, side: int | None = None) -> None:
        grid = self.leading if side is None or self.is_one_page else self.grids[side]
        index = grid.cells.index(bisect_left(self.rows, row), column)
        if not index.isValid():
            return
        area = grid.visualRect(index)
        in_sight = area.top() >= 0 and area.bottom() < grid.viewport().height()
        grid.selectionModel().setCurrentIndex(index, QItemSelectionModel.SelectionFlag.ClearAndSelect)
        grid.scrollTo(index, Grid.ScrollHint.EnsureVisible if in_sight else Grid.ScrollHint.PositionAtCenter)
        # As far left as will do, because the first columns say what a row is about.
        left = grid.horizontalHeader().sectionPosition(column)
        overhang = left + grid.columnWidth(column) - grid.viewport().width()
        grid.horizontalScrollBar().setValue(min(left, overhang))
        overhang = left + grid.columnWidth(column) - grid.viewport().width()  # the labels may have taken room
        grid.horizontalScrollBar().setValue(min(left, overhang))
        self.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()
        if event.size().width() != event.oldSize().width():
            self._fit_columns()

    def paintEvent(self, event: QPaintEvent) -> None:
        painter = QPainter(self)
        columns = side_columns(self.width(), self._versions.alone)
        missing = [side for side in self._versions.sides if self.grids[side].isHidden()]
        for side in missing:
            area = QRect(columns[side][0], 0, columns[side][1], self.height())
            paint_absence(painter, area, self._versions.absence(side) or self._absence(side))
        if not missing and not self._versions.alone:
            self._paint_gutter(painter, sum(columns[BEFORE]), columns[AFTER][0])

    def _absence(self, side: int) -> str:
        if self.sheet.comparison.op is (Op.ADDED if side == BEFORE else Op.REMOVED):
            return _("This sheet was not there") if side == BEFORE else _("This sheet is no longer there")
        return _("This sheet is empty")

    def _paint_gutter(self, painter: QPainter, left: int, right: int) -> None:
        """Joins the changed rows, which also shows those whose changed cell is scrolled out of sight."""
        grid = self.grids[AFTER]
        viewport = grid.viewport().geometry()
        painter.setClipRect(left, viewport.top(), right - left, viewport.height())
        for at in range(max(0, grid.rowAt(0)), len(self.rows)):
            y, row = grid.rowViewportPosition(at), self.rows[at]
            if y > viewport.height():
                break
            if op := self.sheet.row_op(row):
                colour = faded(signal_colour(op), 0.4 if row in self.current_rows else 0.15)
                painter.fillRect(
                    QRectF(left, viewport.top() + y, right - left, grid.rowHeight(at) - 1), colour
                )

    def _arrange(self) -> None:
        for grid, (left, width) in zip(
            self.grids, side_columns(self.width(), self._versions.alone), strict=True
        ):
            grid.setGeometry(left, 0, width, self.height())
        self.overview.setGeometry(self.width() - overview_width(), 0, overview_width(), self.height())
        self._draw_overview()
        self._show_position()

    def _restyle(self) -> None:
        for grid in self.grids:
            grid.restyle()
        self._natural_widths = _natural_widths(self.sheet, self.is_one_page)
        self._arrange()
        self._fit_columns()

    def _fit_columns(self) -> None:
        grid = self.leading
        room = grid.width() - grid.verticalHeader().sizeHint().width() - 2
        widths = self._natural_widths
        if sum(widths) > room:
            widths = [min(width, max(theme().px(60), room * 2 // 3)) for width in widths]
        spare = max(0, room - sum(widths)) if len(widths) == len(self.sheet.columns) else 0
        for column, width in enumerate(widths):
            grid.setColumnWidth(column, width + min(spare // len(widths), theme().px(120)))
        for each in self.grids:
            each.updateGeometries()

    def _length(self) -> float:
        """In rows; a sheet that does not fill the view counts as if it did."""
        grid = self.leading
        return max(len(self.rows), grid.viewport().height() / grid.verticalHeader().defaultSectionSize(), 1)

    def _draw_overview(self) -> None:
        sheet, length = self.sheet, self._length()
        first = len(sheet.column_changes)
        header = self.leading.horizontalHeader().height() / max(1, self.height())
        lead = header if length > len(self.rows) else 0
        scale = (1 - lead) / length
        if (lead, scale) == self._overview_drawn_for:
            return
        self._overview_drawn_for = lead, scale

        def mark_of(index: int) -> OverviewMark:
            start, end = sheet.row_starts[index], sheet.row_ends[index]
            top, bottom = bisect_left(self.rows, start), bisect_right(self.rows, end - 1)
            op = sheet.comparison.op if sheet.whole else sheet.rows[start].op
            return OverviewMark(lead + top * scale, lead + bottom * scale, op, first + index)

        self.overview.show_marks(overview_marks(len(sheet.row_starts), mark_of))

    def _follow(self, grid: Grid, other: Grid, _value: int) -> None:
        if not grid.isHidden():
            other.verticalScrollBar().setValue(grid.verticalScrollBar().value())
            other.horizontalScrollBar().setValue(grid.horizontalScrollBar().value())
            self._show_position()

    def _show_position(self) -> None:
        bar = self.leading.verticalScrollBar()
        whole = bar.maximum() + max(1, bar.pageStep())
        self.overview.show_visible(bar.value() / whole, 1 - (bar.maximum() - bar.value()) / whole)
        self.update()

    def _scroll_to_share(self, share: float) -> None:
        bar = self.leading.verticalScrollBar()
        bar.setValue(round(share * (bar.maximum() + bar.pageStep())))

    def _mirror_current(self, other: Grid, current: QModelIndex, _previous: QModelIndex) -> None:
        counterpart = other.cells.index(current.row(), current.column())
        if current.isValid() and counterpart != other.currentIndex():
            other.selectionModel().setCurrentIndex(counterpart, QItemSelectionModel.SelectionFlag.Clear)
            self.cell_chosen.emit(self.rows[current.row()], current.column())


def _resize_column(grid: Grid, column: int, _old: int, width: int) -> None:
    grid.setColumnWidth(column, width)


def _natural_widths(sheet: Sheet, one_page: bool) -> list[int]:
    columns = range(min(len(sheet.columns), _MOST_COLUMNS_FITTED))
    each = max(2, _CELLS_SAMPLED // 3 // max(1, len(columns)))
    count, heading = len(sheet.rows), sheet.comparison.heading_row
    sample = {
        *range(heading or 0, count)[:each],
        *sheet.row_starts[:each],
        *range(0, count, count // each + 1),
    }
    rows = [
        (side, row)
        for row in sample
        for side in (BEFORE, AFTER)
        if row < count and sheet.title_column(side, row) is None
    ]
    plain, bold = QFontMetrics(theme().font()), QFontMetrics(theme().font(bold=True))
    widths = []
    for column in columns:
        texts, is_bold, marked = sheet.survey(rows, column)
        for row in (row for row in marked if one_page and sheet.was_replaced(row, column)):
            texts.add("    ".join(sheet.shown(side, row, column) for side in (BEFORE, AFTER)))
        longest = sorted(texts, key=len)[-4:]
        needs = [(bold if is_bold else plain).horizontalAdvance(one_line(text)) for text in longest]
        needs.append(bold.horizontalAdvance(one_line(sheet.heading(AFTER, column))) + theme().px(8))
        widths.append(min(max(*needs, theme().px(20)), theme().px(420)) + 2 * CELL_PADDING + 2)
    return widths
