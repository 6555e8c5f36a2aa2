import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PySide6.QtCore import Qt
from PySide6.QtGui import QAccessible

from tests.ui.comparison import builders as b
from timemachine.compare import engine
from timemachine.compare.values import Op
from timemachine.ui.comparison.pane import Offers, Spot
from timemachine.ui.comparison.text import canvas
from timemachine.ui.comparison.text.one_page import OnePage
from timemachine.ui.comparison.text.reader import spoken_lines


def spoken(*parts):
    return list(spoken_lines(OnePage(b.text(*parts), (), in_lines=False), is_marked=True))


@pytest.fixture
def compared(tmp_path):
    def compare(old, new, name="a.txt"):
        for side, text in (("old", old), ("new", new)):
            (tmp_path / side).write_text(text, encoding="utf-8")
        return engine.compare(name, tmp_path / "old", tmp_path / "new")

    return compare


@pytest.mark.parametrize(
    ("old", "new", "page"),
    [
        ("on [Saturday] at [ten].", "on [Sunday] at [two].", "on -Saturday- +Sunday+ at -ten- +two+."),
        ("a [big] dog", "a dog", "a -big- dog"),
        ("[Well,] a dog [barks]", "a dog", "-Well,- a dog -barks-"),
        ("a dog", "a [big] dog", "a +big+ dog"),
        ("dogs[,] cats", "dogs cats", "dogs-,- cats"),
        ("| Gate\t[9:30]\t2", "| Gate\t[9:00]\t2", "Gate; -9:30- +9:00+; 2"),
        ("| Gate\t[gone]\t2", "| Gate\t\t2", "Gate; -gone-; 2"),
    ],
)
def test_removed_words_stand_where_they_were(old, new, page):
    (line,) = spoken(b.changed(old, new))
    assert re.sub(r"\[added: (.*?)\]", r"+\1+", re.sub(r"\[removed: (.*?)\]", r"-\1-", line)) == page


def test_what_cannot_be_woven_stands_above_its_successor():
    assert spoken(
        b.changed("one two", "two one"), b.moved_away("Far."), b.same("# Top"), b.moved_here("Far.")
    ) == [
        "[removed: one two]",
        "[added: two one]",
        "[moved away] Far.",
        "Heading: Top",
        "[moved here] Far.",
    ]


LINES = st.lists(
    st.lists(st.sampled_from(["cat", "dog", "the", "sat,", "on", "é😀", "mat."]), max_size=7), max_size=7
)


@given(LINES, LINES)
def test_both_versions_can_be_read_back_from_the_page(tmp_path_factory, old, new):
    place = tmp_path_factory.mktemp("pair")
    for name, lines in (("old", old), ("new", new)):
        (place / name).write_text("Title\n" + "\n".join(map(" ".join, lines)), encoding="utf-8")
    comparison = engine.compare("a.txt", place / "old", place / "new")
    page = OnePage(comparison.text, comparison.edits, in_lines=True)
    joint = page.text.after
    for side, content in enumerate((comparison.text.before, comparison.text.after)):
        for index, paragraph in enumerate(content.paragraphs):
            at = page.on_page(side, index)
            struck = page.struck.get(at, [])
            others = struck if side else [mark for mark in joint.marks.get(at, []) if mark not in struck]
            kept = (c for n, c in enumerate(joint.paragraphs[at]) if not any(s <= n < e for s, e in others))
            assert "".join(kept).replace(" ", "") == paragraph.replace(" ", "")


def test_one_page_has_the_same_changes_and_offers_as_two(pane, show, compared, clipboard):
    filler = [f"Line {number} stays as it is." for number in range(40)]
    old = ["A cat sat.", "This whole sentence goes away.", *filler, "The end."]
    new = ["A dog sat.", *filler, "The end.", "A new last line appears."]
    comparison = compared("\n".join(old), "\n".join(new))
    pane.offer(Offers(put_back=True, history=True))
    view, asked = show(comparison), []
    pane.put_back_requested.connect(asked.extend)
    view.go_to_change(1)
    pane.header.layouts.buttons[1].click()
    assert view.is_one_page() and view.position() == (2, 3) and view.column_layout.folds.closed
    pane.put_back()
    pane.copy_old_text()
    assert asked == [comparison.edits[1]] and clipboard.text() == old[1]
    assert view._spot_at(None) == Spot(0, 1)
    view.go_to_change(0)
    pane.copy_old_text()
    assert clipboard.text() == "A cat sat." and "“cat” became “dog”" in view.accessibleDescription()
    view.go_to_change(2)
    assert [link.text for link in view.column_layout.links()][-1] == "Take out"


def test_one_page_is_the_default_where_two_do_not_fit_until_the_user_chooses(pane, show, qapp, find):
    view = show(b.plan())
    find("Saturday", "1 of 1")
    pane.resize(600, 560)
    qapp.processEvents()
    assert view.is_one_page() and not pane.grab().isNull()
    pane.set_one_page(False)
    assert not show(b.document(b.changed("[a]", "[b]"))).is_one_page()


def test_a_table_on_one_page_holds_the_old_cells_too(pane, show, compared):
    pane.set_one_page(True)
    view = show(
        compared("Item,Cost\nTents,400\nMusic,250\nHall,90\n", "Item,Cost\nTents,450\nHall,90\n", "a.csv")
    )
    (grid,) = [each for each in view.grids.grids if each.isVisible()]
    cells = [grid.cells.index(row, 1).data(Qt.ItemDataRole.AccessibleTextRole) for row in range(1, 4)]
    assert cells == ["“400” became “450”", "Removed: 250", "90"] and not pane.grab().isNull()
    assert view.sheet.rows[2].op is Op.REMOVED


def test_a_screen_reader_reads_changed_and_unchanged_text_line_by_line(pane, show, qtbot, monkeypatch):
    monkeypatch.setattr(QAccessible, "isActive", lambda: True)
    view = show(b.plan())
    view.setFocus()
    text = QAccessible.queryAccessibleInterface(pane.focusWidget()).textInterface()
    whole = text.text(0, text.characterCount())
    assert (
        "on [removed: Saturday] [added: Sunday] 12 June" in whole and "Paragraph 12 has not changed" in whole
    )
    for _press in range(4):
        qtbot.keyClick(view.reader, Qt.Key.Key_Down)
    assert view.current_change() == 1 and view.selected_text() == "Face painting is cancelled."
    pane.next_change()
    assert whole[text.cursorPosition() :].startswith("[added: Parking")


def test_a_narrow_pane_lays_a_text_out_once(pane, show, compared, monkeypatch):
    layouts, lay_out = [], canvas.ColumnLayout
    monkeypatch.setattr(canvas, "ColumnLayout", lambda *a, **k: layouts.append(k) or lay_out(*a, **k))
    pane.resize(500, 560)
    assert show(compared("one dog", "two dogs")).is_one_page()
    assert len(layouts) == 1
