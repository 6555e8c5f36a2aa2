"""A workbook's comparison: a tab for each sheet, the grids, and the chosen cell in full."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import accumulate

from PySide6.QtCore import QPoint, Qt, QTimer
from PySide6.QtGui import QGuiApplication, QShowEvent
from PySide6.QtWidgets import QMenu, QSizePolicy, QTabBar

from timemachine.compare.grids import SheetComparison
from timemachine.compare.values import Edit, EditKind, Op
from timemachine.system.display import printable
from timemachine.system.language import _
from timemachine.ui.comparison.change_bar import ChangeBar, put_back_label
from timemachine.ui.comparison.controls import Chip, Toolbar
from timemachine.ui.comparison.navigation import next_stop
from timemachine.ui.comparison.table.cell_painting import from_first_difference, one_line
from timemachine.ui.comparison.table.grid import Grid
from timemachine.ui.comparison.table.grid_pair import GridPair
from timemachine.ui.comparison.table.sheet import Sheet, own_index
from timemachine.ui.comparison.versions import AFTER, BEFORE, Versions
from timemachine.ui.comparison.view import Match, Offers, Spot, View, announce, margin
from timemachine.ui.style.theme import theme
from timemachine.ui.widgets.basic import STRETCH, ElidedLabel, column, frame, no_mnemonic, row

_ROWS_WORTH_FILTERING = 20
_LONG_CELL = 24


class TableView(View):
    """The view of a workbook. Changes are numbered across its sheets, so that stepping goes through them all."""

    def __init__(
        self,
        sheets: list[SheetComparison],
        versions: Versions,
        edits: Sequence[Edit] = (),
        *,
        one_page: bool = False,
    ) -> None:
        super().__init__()
        self.edits, self._compared, self._versions = edits, sheets, versions
        self._number_changes(with_formatting=True)
        self._current = 0
        self._first_showing = QTimer(self, singleShot=True, interval=0)
        self._first_showing.timeout.connect(self._show_current)
        self._has_been_shown = False

        self.tabs = QTabBar(expanding=False, drawBase=False, usesScrollButtons=True)
        self.tabs.setAccessibleName(_("Sheets"))
        self.tabs.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.tabs.setElideMode(Qt.TextElideMode.ElideNone)
        for sheet in self.sheets:
            self.tabs.addTab(no_mnemonic(self._tab_text(sheet)))
        self.only_changes = Chip(_("Only changed rows"))
        self.grids = GridPair(self.sheets[0], versions)
        self.grids.set_one_page(one_page and self.has_one_page())
        self.details = [ElidedLabel(role="small") for _side in range(2)]
        self._detail_strip = frame("strip", row(spacing=2 * margin(), margins=(margin(), 4, margin(), 4)))
        self.change_name = ElidedLabel(role="small")
        self.change_bar = ChangeBar(self, _("History of this cell"))
        self.change_bar.put_back_requested.connect(self.put_back)
        self.change_bar.copy_requested.connect(self.copy_old_text)
        self.change_bar.history_requested.connect(self._ask_for_history)
        self._change_strip = frame(
            "strip",
            row(self.change_bar, self.change_name, STRETCH, spacing=12, margins=(margin(), 4, margin(), 4)),
        )
        self._change_strip.hide()
        self._lay_out()

        self.tabs.setCurrentIndex(self._sheet_of(0) if self.change_count() else 0)
        self.tabs.currentChanged.connect(self._choose_sheet)
        self.only_changes.toggled.connect(self._filter)
        self.grids.cell_chosen.connect(self._choose_cell)
        self.grids.overview.change_chosen.connect(self._go_to_change_in_sheet)
        for grid in self.grids.grids:
            grid.customContextMenuRequested.connect(partial(self._offer_menu, grid))
            grid.selectionModel().selectionChanged.connect(self._show_change_strip)
        self.setFocusProxy(self.grids)
        self.setAccessibleName(_("Table of this version") if versions.alone else _("Table before and after"))
        self._load()
        self._style_tabs()
        theme().changed.connect(self._style_tabs)
        if self.change_count():
            self._set_current(0)

    def _number_changes(self, *, with_formatting: bool) -> None:
        self._shows_formatting = with_formatting
        self._numbers = [
            at
            for at, edit in enumerate(self.edits)
            if with_formatting or edit.kind is not EditKind.FORMATTING
        ]
        by_sheet: list[list[Edit]] = [[] for _sheet in self._compared]
        for edit in map(self.edits.__getitem__, self._numbers):
            assert edit.grid
            by_sheet[edit.grid.sheet].append(edit)
        self.sheets = [
            Sheet(each, edits if self.edits else None)
            for each, edits in zip(self._compared, by_sheet, strict=True)
        ]
        self._firsts = [0, *accumulate(sheet.change_count for sheet in self.sheets)]

    def _lay_out(self) -> None:
        toolbar = Toolbar(self.tabs, self.only_changes)
        filterable = self.change_count() and any(
            len(each.rows) > _ROWS_WORTH_FILTERING and not each.whole for each in self.sheets
        )
        self.tabs.setVisible(len(self.sheets) > 1)
        self.only_changes.setVisible(bool(filterable))
        layout = column(toolbar, self.grids, self._detail_strip, self._change_strip, spacing=0)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        toolbar.setVisible(len(self.sheets) > 1 or bool(filterable))
        strip_layout = self._detail_strip.layout()
        assert strip_layout
        for side in self._versions.sides:
            self.details[side].setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
            strip_layout.addWidget(self.details[side])

    @property
    def sheet(self) -> Sheet:
        return self.sheets[self.tabs.currentIndex()]

    def change_count(self) -> int:
        return self._firsts[-1]

    def current_change(self) -> int:
        return self._current

    def current_edit(self) -> Edit | None:
        return self.edits[self._numbers[self._current]] if self._numbers else None

    def selected_changes(self) -> list[int]:
        """Those that the selected cells touch, or else the current one."""
        sheet, first = self.sheet, self._firsts[self.tabs.currentIndex()]
        rows, columns = self.grids.selected_area()
        found = []
        for index in range(sheet.change_count) if len(rows) * len(columns) > 1 else ():
            _op, own_rows, own_columns = sheet.change(index)
            if _overlap(rows, own_rows) and _overlap(columns, own_columns):
                found.append(first + index)
        return [self._numbers[each] for each in found or [self._current]] if self._numbers else []

    def offer(self, offers: Offers) -> None:
        super().offer(offers)
        self._show_change_strip()

    def has_one_page(self) -> bool:
        return not self._versions.alone

    def is_one_page(self) -> bool:
        return self.grids.is_one_page

    def set_one_page(self, one_page: bool) -> None:
        if self.has_one_page() and one_page != self.is_one_page():
            self.grids.set_one_page(one_page)
            self._load()
            if self._has_been_shown:
                self._show_current()

    def has_formatting_changes(self) -> bool:
        return any(each.reformatted for each in self._compared) and bool(self.edits)

    def show_formatting_changes(self, shown: bool) -> None:
        if shown != self._shows_formatting and self.has_formatting_changes():
            self._number_changes(with_formatting=shown)
            self._current = 0
            for number, sheet in enumerate(self.sheets):
                self.tabs.setTabText(number, no_mnemonic(self._tab_text(sheet)))
            self._load()
            if self.change_count():
                self.go_to_change(0)
            self._show_change_strip()
            self.state_changed.emit()

    def go_to_change(self, index: int) -> None:
        self.tabs.setCurrentIndex(self._sheet_of(index))
        self._set_current(index)
        self._show_current()
        announce(self, self.accessibleDescription())

    def step(self, direction: int) -> None:
        if not self.change_count():
            return
        sheet, first = self.sheet, self._firsts[self.tabs.currentIndex()]
        rows, columns = self.grids.rows_on_screen(), len(sheet.column_changes)
        on_screen = range(
            first + (columns + bisect_right(sheet.row_ends, rows.start) if rows.start else 0),
            first + columns + bisect_left(sheet.row_starts, max(1, rows.stop)),
        )
        if first <= self._current < first + columns:
            on_screen = range(first, on_screen.stop)
        elif direction > 0 and self._current in on_screen and self._show_edit_beyond_the_edge():
            return
        self.go_to_change(next_stop(self.change_count(), self._current, on_screen, direction))

    def copy_old_text(self) -> None:
        if text := self._old_text():
            QGuiApplication.clipboard().setText(text)
            announce(self, _("Copied"))

    def searchable(self) -> bool:
        return True

    def search(self, pattern: re.Pattern[str]) -> Iterator[list[Match]]:
        start = self.tabs.currentIndex()
        for number in [*range(start, len(self.sheets)), *range(start)]:
            for batch in self.sheets[number].search(self._versions.sides, pattern):
                yield [(number, *found) for found in batch]

    def highlight(self, pattern: re.Pattern[str] | None) -> None:
        for grid in self.grids.grids:
            grid.pattern = pattern
            grid.viewport().update()

    def show_match(self, match: Match) -> None:
        number, row, column, side = match
        self.tabs.setCurrentIndex(number)
        if self.sheet.rows[row].op is Op.SAME:
            self.only_changes.setChecked(False)
        self.grids.show_cell(row, column, side)

    def showEvent(self, event: QShowEvent) -> None:
        # The grids can only scroll to the first change once they have been given their size.
        if self.change_count() and not self._has_been_shown:
            self._first_showing.start()
        self._has_been_shown = True

    def _sheet_of(self, change: int) -> int:
        return bisect_right(self._firsts, change) - 1

    def _locate(self, change: int) -> tuple[Sheet, int]:
        number = self._sheet_of(change)
        return self.sheets[number], change - self._firsts[number]

    def _old_text(self) -> str:
        if not self.change_count():
            return ""
        sheet, index = self._locate(self._current)
        return sheet.old_text(index)

    def _tab_text(self, sheet: Sheet) -> str:
        name = printable(sheet.comparison.name)
        if sheet.whole:
            return (_("{name} (new)") if sheet.comparison.op is Op.ADDED else _("{name} (removed)")).format(
                name=name
            )
        count = self.locale().toString(sheet.change_count)
        return _("{name} ({count})").format(name=name, count=count) if sheet.change_count else name

    def _load(self) -> None:
        sheet = self.sheet
        filtered = self.only_changes.isChecked() and sheet.row_starts and not sheet.whole
        self.grids.load(sheet, sheet.changed_rows() if filtered else range(len(sheet.rows)))
        self._detail_strip.hide()

    def _choose_sheet(self, number: int) -> None:
        self._load()
        if self.sheet.change_count:
            self._set_current(self._firsts[number])
            self._show_current()

    def _filter(self) -> None:
        self._load()
        self._show_current()

    def _go_to_change_in_sheet(self, index: int) -> None:
        self.go_to_change(self._firsts[self.tabs.currentIndex()] + index)

    def _set_current(self, change: int) -> None:
        self._current = change
        sheet, index = self._locate(change)
        self.grids.current_rows = sheet.change(index)[1] if index >= len(sheet.column_changes) else range(0)
        self.grids.update()
        description = self.change_title(change, sheet.describe(index))
        for widget in (self, *self.grids.grids):
            widget.setAccessibleDescription(description)
        self._show_change_strip()
        self.state_changed.emit()

    def _show_change_strip(self) -> None:
        edit, offers = self.current_edit(), self.offers
        self.change_bar.setVisible(offers.put_back or offers.history)
        self.change_bar.show_offers(offers, self.width() // 2, changes=len(self.edits_to_put_back()))
        self.change_name.setText(
            printable(f"{edit.where}: {edit.name}" if edit.name else edit.where) if edit else ""
        )
        has_names = self._shows_formatting and self.has_formatting_changes()
        self._change_strip.setVisible(edit is not None and (offers.put_back or offers.history or has_names))

    def _ask_for_history(self) -> None:
        row, column = self.grids.current_cell() or (0, 0)
        for side in (AFTER, BEFORE):
            own = own_index(self.sheet.rows[row], side), own_index(self.sheet.columns[column], side)
            if own[0] is not None and own[1] is not None:
                self.history_requested.emit(Spot(side, own[0], own[1], self.tabs.currentIndex()))
                return

    def _show_current(self) -> None:
        self._first_showing.stop()
        if not self.change_count():
            return
        change = self._current
        sheet, index = self._locate(change)
        if sheet is self.sheet:
            _op, rows, columns = sheet.change(index)
            self.grids.show_cell(rows.start, columns.start)
            self._set_current(change)

    def _show_edit_beyond_the_edge(self) -> bool:
        """A row can be wider than the view: visit the rest of its changed cells before leaving it."""
        sheet, index = self._locate(self._current)
        op, rows, columns = sheet.change(index)
        chosen = self.grids.current_cell()
        for marked in sheet.marked_columns(rows.start) if op is Op.CHANGED else ():
            if chosen and chosen[1] < marked < columns.stop and self.grids.column_is_beyond_the_edge(marked):
                self.grids.show_cell(rows.start, marked)
                return True
        return False

    def _choose_cell(self, row: int, column: int) -> None:
        sheet = self.sheet
        if (index := sheet.change_at(row, column)) is not None:
            self._set_current(self._firsts[self.tabs.currentIndex()] + index)
        cells = [sheet.cell(side, row, column) for side in range(2)]
        texts = [cell.formula or cell.value if cell else "" for cell in cells]
        for side, label in enumerate(self.details):
            text = texts[side]
            if label.fontMetrics().horizontalAdvance(one_line(text)) > self.grids.leading.width() * 0.75:
                text = from_first_difference(text, texts[1 - side])
            label.setText(f"{sheet.address(side, row, column)}   {one_line(text)}")
        # It stays once it is there, so that the grids do not jump with every click.
        if any(cell and (cell.formula or len(cell.value) > _LONG_CELL) for cell in cells):
            self._detail_strip.show()

    def _offer_menu(self, grid: Grid, point: QPoint) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addAction(_("Copy"), grid.copy).setEnabled(grid.selectionModel().hasSelection())
        menu.addAction(_("Select all"), grid.selectAll)
        chosen = self.grids.current_cell()
        if chosen and chosen[0] in self.grids.current_rows and self.sheet.rows[chosen[0]].before is not None:
            menu.addAction(_("Copy old text"), self.copy_old_text)
        if chosen and self.edits_to_put_back() and self.sheet.change_at(*chosen) is not None:
            menu.addAction(put_back_label(len(self.edits_to_put_back())), self.put_back)
        if chosen and self.offers.history:
            menu.addAction(_("History of this cell"), self._ask_for_history)
        menu.popup(grid.viewport().mapToGlobal(point))

    def _style_tabs(self) -> None:
        colours, font = theme().colours, theme().font(0.9)
        self.tabs.setStyleSheet(
            f"QTabBar {{ font-size: {font.pointSizeF():.1f}pt; font-weight: 600 }}"
            f"QTabBar::tab {{ background: {colours.neutral_wash}; border: 1px solid transparent;"
            " border-radius: 9px; padding: 2px 10px; margin-right: 6px; font-weight: 600 }"
            f"QTabBar::tab:selected {{ background: {colours.accent_wash}; color: {colours.accent_text} }}"
            f"QTabBar::tab:focus {{ border-color: {colours.accent_text} }}"
            f"QToolButton {{ background: {colours.surface}; border: none }}"
        )


def _overlap(one: range, other: range) -> bool:
    return one.start < other.stop and other.start < one.stop
