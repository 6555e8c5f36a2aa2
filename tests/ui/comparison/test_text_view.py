import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QColor, QShortcut

from tests.ui.comparison.builders import (
    MISSING,
    added,
    changed,
    document,
    filler,
    moved_away,
    moved_here,
    plan,
    same,
)
from timemachine.compare.values import Op
from timemachine.ui.comparison.text.folds import Fold
from timemachine.ui.comparison.text.typeset import TypesetRow, Typesetter
from timemachine.ui.style.theme import theme

LEFT = Qt.MouseButton.LeftButton
CONTROL = Qt.KeyboardModifier.ControlModifier
SHIFT = Qt.KeyboardModifier.ShiftModifier


def rows(view, side=1):
    return [
        each
        for each in view.column_layout.placed
        if each.side == side and isinstance(each.content, TypesetRow)
    ]


def on_screen(view, side=1):
    return [each.content.text for each in rows(view, side)]


def area_of(view, words, side=1):
    placed = next(each for each in rows(view, side) if words in each.content.text)
    start = placed.content.text.index(words)
    return placed.content.rectangles((start, start + len(words)))[0].translated(placed.area.topLeft())


def in_sight(view, words, side=1):
    return any(words in each for each in on_screen(view, side)) and view.rect().contains(
        area_of(view, words, side).toRect()
    )


def many_changes(count=40):
    parts = [(filler(3), changed(f"Item [old{at}] here", f"Item [new{at}] here")) for at in range(count)]
    return document(*(part for pair in parts for part in pair))


@pytest.mark.parametrize("appearance", ["light", "dark"])
def test_marked_words_have_colour_and_a_line_through_or_under(show, appearance):
    view = show(plan())
    theme().configure(appearance=appearance)
    picture, colours = view.grab().toImage(), theme().colours
    for side, word, colour in ((0, "Saturday", colours.removed_mark), (1, "Sunday", colours.added_mark)):
        area = area_of(view, word, side)
        assert picture.pixelColor(round(area.center().x()), round(area.top()) + 1) == QColor(colour)
        marks = rows(view, side)[1].content.runs[0].layout.formats()
        looks = [each.format for each in marks]
        assert [(look.fontStrikeOut(), look.fontUnderline()) for look in looks] == [
            (not side, bool(side))
        ] * 2


def test_marks_and_selection_stay_on_their_word_after_emoji(show, qtbot):
    view = show(document(changed("😀😀𝒜 [old] end", "😀😀𝒜 [new] end")))
    mark = rows(view)[0].content.runs[0].layout.formats()[0]
    assert (mark.start, mark.length) == (7, 3)
    qtbot.mouseDClick(view, LEFT, pos=area_of(view, "new").center().toPoint())
    assert view.selected_text() == "new"


def test_right_to_left_text_starts_at_the_right(show):
    view = show(document(changed("שלום [ישן] סוף", "שלום [חדש] סוף")))
    first, marked, last = (area_of(view, word) for word in ("שלום", "חדש", "סוף"))
    assert last.right() <= marked.left() < marked.right() <= first.left()
    assert first.right() > view.width() - 40


def test_control_characters_and_lone_surrogates_keep_offsets_true(show):
    view = show(document(changed("a\x00\ud800\n[old]", "a\x00\ud800\n[new]")))
    layout = rows(view)[0].content.runs[0].layout
    assert layout.text() == "a\ufffd\ufffd\u2028new"
    assert layout.lineCount() == 2


def test_structure_is_recognisable(show):
    view = show(document(same("# Title", "Body", "- item", "- 2. numbered", "| a\tb\tc")))
    heading, body, item, numbered, table = (each.content for each in rows(view))
    assert heading.runs[0].layout.font().pointSizeF() > body.runs[0].layout.font().pointSizeF()
    assert (item.bullet is not None, numbered.bullet is not None) == (True, False)
    assert [run.layout.text() for run in table.runs] == ["a", "b", "c"]
    assert len({cell.top() for cell in table.cells}) == 1


def test_code_has_each_sides_own_line_numbers(show):
    view = show(document(added("[new]"), same("x", "y"), code=True))
    assert [[each.content.number for each in rows(view, side)] for side in (0, 1)] == [[1, 2], [1, 2, 3]]


def test_a_fold_opens_by_click_and_leaves_what_is_above_in_place(show, qtbot):
    view = show(plan())
    heading = area_of(view, "Stalls")
    assert not in_sight(view, "Paragraph 5 ")
    fold = next(each for each in view.column_layout.placed if isinstance(each.content, Fold))
    qtbot.mouseClick(view, LEFT, pos=fold.area.center().toPoint())
    assert in_sight(view, "Paragraph 5 ", 0) and in_sight(view, "Paragraph 5 ", 1)
    assert area_of(view, "Stalls") == heading


def test_enter_opens_one_fold_and_with_shift_all(show, qtbot):
    view = show(document(filler(30), added("[a]"), filler(30), added("[b]"), filler(30)))
    qtbot.keyClick(view, Qt.Key.Key_Return)
    assert len(view.column_layout.folds.closed) == 2
    qtbot.keyClick(view, Qt.Key.Key_Return, SHIFT)
    assert view.column_layout.folds.closed == []


def test_next_and_previous_visit_every_change_and_go_round(show, pane):
    view = show(many_changes())
    for number in range(40):
        assert pane.header.counter.text() == f"Change {number + 1} of 40"
        assert in_sight(view, f"old{number}", 0) and in_sight(view, f"new{number}", 1)
        pane.next_change()
    assert view.current_change() == 0
    pane.previous_change()
    assert in_sight(view, "new39")


def test_scrolling_by_keyboard_moves_the_current_change_along(show, qtbot):
    view = show(many_changes())
    qtbot.keyClick(view, Qt.Key.Key_End)
    assert in_sight(view, "new39") and in_sight(view, "old39", 0)
    assert view.current_change() > 30
    qtbot.keyClick(view, Qt.Key.Key_Home)
    assert in_sight(view, "new0")


def test_a_click_on_the_overview_goes_to_that_change(show, qtbot):
    view = show(many_changes())
    qtbot.waitUntil(lambda: len(view.overview.marks) == 40)
    mark = view.overview.marks[30]
    y = round((mark.top + mark.bottom) / 2 * view.overview.height())
    qtbot.mouseClick(view.overview, LEFT, pos=QPoint(7, y))
    assert view.current_change() == 30
    assert in_sight(view, "new30")


def test_marks_far_down_a_tall_paragraph_are_each_brought_into_sight(show, pane):
    gap = "words " * 350
    view = show(document(changed(f"{gap}[a1] {gap}[a2]", f"{gap}[b1] {gap}[b2]")))
    assert in_sight(view, "b1")
    pane.next_change()
    assert in_sight(view, "b2")


def test_copy_old_text_is_offered_on_each_change_that_had_any(show, pane, qtbot, clipboard):
    view = show(plan())
    links = list(view.column_layout.links())
    assert [link.text for link in links] == ["Copy old text"] * 2
    qtbot.mouseClick(view, LEFT, pos=links[1].area.center().toPoint())
    assert clipboard.text() == "Face painting is cancelled."
    pane.previous_change()
    pane.copy_old_text()
    assert clipboard.text().startswith("We will hold the fair on Saturday")


def test_copy_old_text_stays_in_view_on_a_change_taller_than_the_view(show):
    view = show(document((Op.REMOVED, ["[gone]"] * 200, [], None), same("end")))
    (link,) = view.column_layout.links()
    assert view.rect().contains(link.area.toRect())


def test_a_moved_paragraph_leads_to_where_it_went(show, qtbot):
    view = show(document(moved_away("Traveller"), filler(200), moved_here("Traveller")))
    view.open_all_folds()
    link = next(view.column_layout.links())
    assert (link.text, in_sight(view, "Traveller", 1)) == ("Moved down", False)
    qtbot.mouseClick(view, LEFT, pos=link.area.center().toPoint())
    assert in_sight(view, "Traveller", 1)


def test_dragging_selects_on_one_side_and_copy_beats_the_windows_shortcut(show, pane, qtbot, clipboard):
    view = show(plan())
    QShortcut("Ctrl+C", pane, lambda: clipboard.setText("the window's"))
    start, end = area_of(view, "fair plan", 0), area_of(view, "Saturday", 0)
    qtbot.mousePress(view, LEFT, pos=QPointF(start.left() + 1, start.center().y()).toPoint())
    qtbot.mouseMove(view, QPointF(end.right() - 1, end.center().y()).toPoint())
    qtbot.mouseRelease(view, LEFT)
    view.setFocus()
    qtbot.keyClick(view, Qt.Key.Key_C, CONTROL)
    assert clipboard.text() == "fair plan\nWe will hold the fair on Saturday"


def test_the_keyboard_selects_paragraphs_or_everything_including_folds(show, qtbot):
    comparison = plan()
    view = show(comparison)
    qtbot.keyClick(view, Qt.Key.Key_Left)
    qtbot.keyClick(view, Qt.Key.Key_Down, SHIFT)
    assert view.selected_text().splitlines() == comparison.text.before.paragraphs[:2]
    qtbot.keyClick(view, Qt.Key.Key_A, CONTROL)
    assert view.selected_text().splitlines() == comparison.text.before.paragraphs


def test_the_menu_offers_the_old_text_of_the_change_under_the_pointer(show, clipboard):
    view = show(plan())
    menu = view.context_menu(area_of(view, "painting", 0).center())
    next(action for action in menu.actions() if action.text() == "Copy old text").trigger()
    assert clipboard.text() == "Face painting is cancelled."


def test_find_looks_inside_folds_and_opens_only_a_little(show, pane, find, qtbot):
    view = show(document(filler(3000), added("[new]")))
    find("PARAGRAPH 150", "1 of 11")
    assert in_sight(view, "Paragraph 150 ")
    qtbot.keyClick(pane.find_bar.field, Qt.Key.Key_Return, SHIFT)
    assert in_sight(view, "Paragraph 1509 ")
    assert sum(fold.size for fold in view.column_layout.folds.closed) > 2900
    find("(", "Not found")
    qtbot.keyClick(pane.find_bar.field, Qt.Key.Key_Escape)
    assert pane.find_bar.isHidden() and view.hasFocus() and view.emphasis.pattern is None


def test_a_screen_reader_is_told_the_changes(show):
    assert show(plan()).accessibleDescription().splitlines() == [
        "Change 1 of 3. “Saturday ten” became “Sunday eleven”",
        "Change 2 of 3. Removed: Face painting is cancelled.",
        "Change 3 of 3. Added: Parking is behind the library. Please bring change for the meter.",
    ]


def test_one_version_alone_is_full_width_and_unfolded(show, pane):
    view = show(document(filler(50)), before=None)
    assert (on_screen(view, 0), view.column_layout.folds.closed) == ([], [])
    assert rows(view)[0].area.width() > 700
    assert pane.header.counter.isHidden()


@pytest.mark.parametrize("comparison", [document(), document(added("[Hello]"))], ids=["empty", "new"])
def test_a_side_with_no_text_takes_clicks_and_keys(show, qtbot, comparison):
    view = show(comparison, before=MISSING)
    qtbot.mouseClick(view, LEFT, pos=QPoint(50, 50))
    for key in (Qt.Key.Key_Left, Qt.Key.Key_End, Qt.Key.Key_Return):
        qtbot.keyClick(view, key)
    qtbot.keyClick(view, Qt.Key.Key_A, CONTROL)
    assert view.selected_text() == "".join(comparison.text.after.paragraphs)


def test_resizing_and_larger_text_keep_the_readers_place(show, pane, qapp):
    view = show(many_changes())
    view.go_to_change(20)
    pane.resize(560, 330)
    theme().configure(zoom=1.5)
    qapp.processEvents()
    assert in_sight(view, "new20")


@pytest.mark.parametrize(
    "paragraphs", [["A line of text"] * 100_000, ["word " * 1_000_000]], ids=["lines", "line"]
)
def test_only_what_is_on_screen_is_laid_out(show, qtbot, monkeypatch, paragraphs):
    laid_out = []
    typeset = Typesetter.set
    monkeypatch.setattr(Typesetter, "set", lambda self, row: laid_out.append(row) or typeset(self, row))
    view = show(document(same(*paragraphs)))
    qtbot.keyClick(view, Qt.Key.Key_End)
    assert rows(view)[-1].row == len(view.column_layout.rows.columns[1]) - 1
    assert len(laid_out) < 150
