"""Real comparisons in the pane: documents as they look, and one stop for each edit."""

import pytest
from PySide6.QtCore import Qt

from tests.compare.builders import excel, word
from timemachine.compare import engine


@pytest.fixture
def compared(show, tmp_path):
    def run(name, before, after):
        (tmp_path / "before").write_bytes(before)
        (tmp_path / "after").write_bytes(after)
        return show(engine.compare(name, tmp_path / "before", tmp_path / "after"))

    return run


def stops(pane):
    found = []
    for _stop in range(pane.view.change_count()):
        found.append(pane.view.current_edit())
        pane.next_change()
    return found


def plan(day, is_struck):
    def finish(document):
        document.add_paragraph().add_run("Dogs are welcome.").font.strike = is_struck
        document.add_paragraph(f"We meet on {day} at ").add_run("ten").bold = is_struck
        for cells, texts in zip(
            document.add_table(2, 2).rows, (("Job", "What it takes, in full"), ("Gate", "2")), strict=True
        ):
            for cell, text in zip(cells.cells, texts, strict=True):
                cell.text = text

    return word(*(f"Filler {n} stays as it is." for n in range(20)), finish=finish)


def test_the_stops_are_the_edits_and_formatting_can_be_hidden(compared, pane):
    view = compared("a.docx", plan("Saturday", False), plan("Sunday", True))
    assert stops(pane) == pane.comparison().edits and len(view.edits) == 3
    assert "Crossed out" in [link.text for link in view.column_layout.links()]
    pane.header.formatting.click()
    assert [edit.kind for edit in stops(pane)] == ["text"]
    assert "Crossed out" not in [link.text for link in view.column_layout.links()]


def test_words_keep_their_look_and_a_tables_rows_share_their_columns(compared):
    layout = compared("a.docx", plan("Saturday", False), plan("Sunday", True)).column_layout
    (struck,) = layout.set_row(1, 20).runs[0].layout.formats()
    assert struck.format.fontStrikeOut()
    assert not any(each.format.fontStrikeOut() for each in layout.set_row(0, 20).runs[0].layout.formats())
    top, bottom = ([cell.width() for cell in layout.set_row(1, row).cells] for row in (22, 23))
    assert top == bottom and top[1] > top[0]


def test_a_workbook_stops_at_each_typed_cell_and_keeps_its_labels_in_view(compared, pane):
    def book(value, code):
        return excel(
            [
                [
                    f"Row {n}",
                    *["wide enough to scroll"] * 12,
                    (7, code if n == 1 else "0"),
                    value if n == 2 else 1,
                ]
                for n in range(4)
            ]
        )

    view = compared("a.xlsx", book(5, "0"), book(6, "0.0"))
    assert [edit.where for edit in stops(pane)] == ["Sheet1!N2", "Sheet1!O3"]
    assert view.change_name.text() == "Sheet1!N2: Number format changed"
    grid = view.grids.grids[1]
    assert grid.shows_labels and grid.viewport().rect().contains(
        grid.visualRect(grid.currentIndex()).center()
    )
    pane.header.formatting.click()
    assert [edit.where for edit in stops(pane)] == ["Sheet1!O3"]
    assert grid.currentIndex().data(Qt.ItemDataRole.AccessibleTextRole) == "Added: 6"
