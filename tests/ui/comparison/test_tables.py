import re

import pytest
from PySide6.QtCore import Qt

from tests.ui.comparison.builders import MISSING, budget, sheet, workbook
from timemachine.compare.values import Op, Pairing
from timemachine.ui.comparison.table.cell_painting import from_first_difference
from timemachine.ui.comparison.table.sheet import Sheet, column_letters

CONTROL = Qt.KeyboardModifier.ControlModifier


def contents(grid, role=Qt.ItemDataRole.DisplayRole):
    model = grid.model()
    return [
        [model.index(row, column).data(role) for column in range(model.columnCount())]
        for row in range(model.rowCount())
    ]


def in_sight(grid):
    """The current cell's text, if it can be seen."""
    index = grid.currentIndex()
    return index.data() if grid.viewport().rect().contains(grid.visualRect(index).center()) else None


def with_a_new_column():
    return sheet(
        "People",
        (Op.SAME, ["Name", "Town"], ["Name", "[Age]", "Town"]),
        (Op.CHANGED, ["Ann", "[Leeds]"], ["Ann", "[31]", "[York]"]),
        (Op.SAME, ["Bo"], ["Bo"]),
        columns=[Pairing(Op.SAME, 0, 0), Pairing(Op.ADDED, None, 1), Pairing(Op.SAME, 1, 2)],
    )


def test_columns_are_lettered_as_in_a_spreadsheet():
    assert [column_letters(index) for index in (0, 25, 26, 701, 702)] == ["A", "Z", "AA", "ZZ", "AAA"]


def test_an_inserted_column_is_one_change_and_cells_keep_their_own_address():
    people = Sheet(with_a_new_column())
    assert [people.describe(index) for index in range(people.change_count)] == [
        "Column added: Age",
        "C2: “Leeds” became “York”",
    ]
    assert [people.address(side, 1, 2) for side in (0, 1)] == ["B2", "C2"]
    assert people.text(0, range(3), range(3)) == "Name\tTown\nAnn\tLeeds\nBo\t"


def test_rows_added_or_moved_together_are_one_change():
    rows = Sheet(sheet("S", *[(Op.ADDED, None, ["[a]"])] * 3, ["x"], *[(Op.MOVED, ["m"], ["m"])] * 2))
    assert [rows.describe(index) for index in range(rows.change_count)] == [
        "3 rows added: a",
        "2 rows moved: m",
    ]


def test_copied_cells_with_tabs_or_line_breaks_paste_as_single_cells():
    awkward = Sheet(sheet("S", ["two\nlines", 'a\t"b"', '5" nail']))
    assert awkward.text(1, [0], range(3)) == '"two\nlines"\t"a\t""b"""\t5" nail'


def test_search_finds_an_unchanged_cell_once_and_looks_in_formulas():
    _income, costs, research = map(Sheet, budget().sheets)

    def found(where, query):
        return [match for batch in where.search((0, 1), re.compile(query)) for match in batch]

    assert found(costs, "Catering") == [(2, 0, 1)]
    assert found(costs, "1,") == [(2, 1, 0), (2, 1, 1)]
    assert found(research, "SUM") == [(1, 0, 1)]


def test_a_long_cell_is_shown_from_where_it_differs():
    start = "The quick brown fox jumps over the lazy "
    assert from_first_difference(start + "dog", start + "cat") == "…lazy dog"
    assert from_first_difference("1,200", "1,500") == "1,200"


def test_the_grids_line_up_with_gaps_and_open_on_the_first_change(show):
    view = show(budget())
    before, after = view.grids.grids
    assert [view.tabs.tabText(index) for index in range(3)] == ["Income", "Costs (2)", "R&&D (1)"]
    assert contents(before)[2:] == [["Catering", "1,200"], ["", ""], ["Music", "250"]]
    assert [before.model().headerData(row, Qt.Orientation.Vertical) for row in range(5)] == [
        "1",
        "2",
        "3",
        "",
        "4",
    ]
    assert contents(after, Qt.ItemDataRole.AccessibleTextRole)[2] == ["Catering", "Added: 1,500"]
    assert (in_sight(before), in_sight(after)) == ("1,200", "1,500")


def test_stepping_scrolls_both_grids_and_crosses_to_the_next_sheet(show, pane):
    view = show(budget(extra_rows=5000))
    before, after = view.grids.grids
    assert not after.heading_is_scrolled_away()
    pane.next_change()
    assert (pane.header.counter.text(), in_sight(after)) == ("Change 2 of 3", "Parking")
    assert before.rowAt(0) == after.rowAt(0) > 4900
    assert after.heading_is_scrolled_away()
    pane.next_change()
    assert (in_sight(before), in_sight(after)) == ("5  =2+3", "5  =SUM(B1:B2)")
    assert [label.text() for label in view.details if label.isVisible()] == ["A2   =2+3", "A2   =SUM(B1:B2)"]
    pane.next_change()
    assert in_sight(after) == "1,500"


def test_stepping_visits_changed_cells_beyond_the_right_edge(show, pane):
    middle = ["unchanged"] * 30
    view = show(workbook(sheet("S", (Op.CHANGED, ["[a]", *middle, "[y]"], ["[b]", *middle, "[z]"]))))
    pane.next_change()
    assert [in_sight(grid) for grid in view.grids.grids] == ["y", "z"]


def test_only_changed_rows_until_a_search_needs_the_others(show, find):
    view = show(budget(extra_rows=500))
    after = view.grids.grids[1]
    view.only_changes.click()
    assert [row[0] for row in contents(after)] == ["Item", "Catering", "Parking"]
    find("stall 321", "1 of 1")
    assert in_sight(after) == "Stall 321"


def test_copy_gives_what_a_spreadsheet_pastes(show, pane, qtbot, clipboard):
    before = show(budget()).grids.grids[0]
    pane.copy_old_text()
    assert clipboard.text() == "1,200"
    qtbot.keyClick(before, Qt.Key.Key_A, CONTROL)
    qtbot.keyClick(before, Qt.Key.Key_C, CONTROL)
    assert clipboard.text() == "Item\tCost\nTents\t400\nCatering\t1,200\nMusic\t250"
    pane.previous_change()
    pane.copy_old_text()
    assert clipboard.text() == "=2+3"


def test_moving_or_widening_on_one_side_does_the_same_on_the_other(show, qtbot):
    before, after = show(budget(extra_rows=200)).grids.grids
    before.setFocus()
    qtbot.keyClick(before, Qt.Key.Key_End, CONTROL)
    assert in_sight(before) == in_sight(after) == "250"
    after.setColumnWidth(0, 77)
    assert before.columnWidth(0) == 77


def test_a_title_runs_over_its_neighbours_instead_of_widening_its_column(show):
    view = show(
        workbook(sheet("S", list("abcd"), ["A long title that stands alone in its row"], list("abcd")))
    )
    assert [view.sheet.title_column(1, row) for row in range(3)] == [None, 0, None]
    after = view.grids.grids[1]
    assert after.columnWidth(0) == pytest.approx(after.columnWidth(1), abs=3)


def test_a_new_workbook_has_only_its_own_grid(show):
    columns = [Pairing(Op.ADDED, None, 0)]
    view = show(workbook(sheet("S", (Op.ADDED, None, ["[a]"]), op=Op.ADDED, columns=columns)), before=MISSING)
    assert [grid.isVisible() for grid in view.grids.grids] == [False, True]
    assert view.accessibleDescription() == "Change 1 of 1. Sheet added: S"


def test_a_survey_of_a_column_finds_what_its_cells_show():
    people = Sheet(with_a_new_column())
    everywhere = [(side, row) for side in (0, 1) for row in range(3)]
    assert [people.survey(everywhere, column) for column in range(3)] == [
        ({"Name", "Ann", "Bo"}, False, set()),
        ({"Age", "31"}, False, {0, 1}),
        ({"Town", "Leeds", "York"}, False, {1}),
    ]


@pytest.mark.parametrize("one_page", [False, True])
def test_a_short_sheets_overview_marks_are_level_with_their_rows(pane, show, one_page):
    pane.set_one_page(one_page)
    grids = show(budget(extra_rows=3)).grids
    grid, rows = grids.leading, grids.sheet.row_starts
    tops = [grid.viewport().y() + grid.rowViewportPosition(grids.rows.index(row)) for row in rows]
    assert tops and [mark.top * grids.height() for mark in grids.overview.marks] == pytest.approx(tops, abs=1)
