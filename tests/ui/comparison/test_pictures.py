import pytest
from PySide6.QtCore import QPoint, QRectF, Qt
from PySide6.QtGui import QColor

from tests.ui.comparison.builders import MISSING, pictures, plan, same, text
from timemachine.compare.values import Comparison, Kind, Op, Pairing, Picture, PictureComparison, Region
from timemachine.ui.comparison.picture.painting import Mode
from timemachine.ui.comparison.picture.stack import Stack

CORNER = Region(0.1, 0.1, 0.2, 0.2)
SPOT = Region(0.8, 0.8, 0.05, 0.05)
ORANGE, TEAL = QColor("orange"), QColor("teal")


@pytest.fixture
def show_picture(show, qtbot):
    def show_picture(comparison, **versions):
        view = show(Comparison(Kind.IMAGE, picture=comparison), **versions)
        qtbot.waitUntil(lambda: view.canvas.scene.decoded[0].ready)
        return view

    return show_picture


@pytest.fixture
def requests(pane):
    asked = []
    pane.pages_requested.connect(asked.append)
    return asked


def point_of(canvas, side, x, y, index=0):
    slot = QRectF(*canvas.scene.stack.slot(index))
    left = canvas.scene.frames(canvas.width(), canvas.height())[side].left()
    return QPoint(round(left + slot.left() + x * slot.width()), round(slot.top() + y * slot.height()))


def colour_at(canvas, side, x, y, index=0):
    return canvas.grab().toImage().pixelColor(point_of(canvas, side, x, y, index))


def pdf(words, changed=(), count=200):
    pages = [Pairing(Op.CHANGED if page in changed else Op.SAME, page, page) for page in range(count)]
    return Comparison(Kind.PDF, text=words, pages=pages)


def scan(changed=()):
    return pdf(text(same("@ Page 1", "")), changed)


def test_a_picture_is_fitted_whole_and_zooms_about_the_pointer():
    stack = Stack([2.0], paged=False)
    stack.resize(224, 424)
    assert stack.slot(0) == pytest.approx((12, 12, 200, 400))
    stack.zoom_to(4, about=(62, 112))
    left, top, width, height = stack.slot(0)
    assert (left + width / 4, top + height / 4, width) == pytest.approx((62, 112, 800))
    stack.pan(-10_000, -10_000)
    assert stack.slot(0)[:2] == pytest.approx((12, 12))


def test_learning_an_earlier_pages_shape_does_not_move_the_page_being_read():
    stack = Stack([1.4] * 50, paged=True)
    stack.resize(400, 300, gap=28)
    stack.show_top(20)
    slot = stack.slot(20)
    stack.set_aspect(19, 0.5)
    assert stack.slot(20) == pytest.approx(slot)
    assert stack.on_screen() == range(20, 21)


def test_both_sides_zoom_and_pan_together(show_picture, qtbot):
    canvas = show_picture(pictures(CORNER)).canvas
    for _press in range(3):
        qtbot.keyClick(canvas, Qt.Key.Key_Plus)
    start = point_of(canvas, 1, 0.5, 0.5)
    qtbot.mousePress(canvas, Qt.MouseButton.LeftButton, pos=QPoint(100, 100))
    qtbot.mouseMove(canvas, QPoint(140, 130))
    qtbot.mouseRelease(canvas, Qt.MouseButton.LeftButton)
    assert point_of(canvas, 1, 0.5, 0.5) - start == QPoint(40, 30)
    assert [colour_at(canvas, side, 0.5, 0.5) for side in (0, 1)] == [ORANGE, TEAL]
    canvas.fit.click()
    assert canvas.scene.stack.zoom == pytest.approx(1)


def test_the_swipe_uncovers_the_old_picture(show_picture, qtbot):
    view = show_picture(pictures(CORNER))
    view.modes.choose(Mode.SWIPE)
    assert [colour_at(view.canvas, 1, x, 0.8) for x in (0.4, 0.6)] == [ORANGE, TEAL]
    for _press in range(3):
        qtbot.keyClick(view.canvas, Qt.Key.Key_Right)
    assert colour_at(view.canvas, 1, 0.6, 0.8) == ORANGE
    qtbot.mouseClick(view.canvas, Qt.MouseButton.LeftButton, pos=point_of(view.canvas, 1, 0.2, 0.5))
    assert colour_at(view.canvas, 1, 0.4, 0.8) == TEAL


def test_the_highlight_colours_what_changed_and_pales_the_rest(show_picture):
    view = show_picture(pictures(CORNER))
    view.modes.choose(Mode.HIGHLIGHT)
    inside, outside = colour_at(view.canvas, 1, 0.2, 0.2), colour_at(view.canvas, 1, 0.7, 0.7)
    assert inside.red() > 200 > inside.green()
    assert outside.lightness() > TEAL.lightness()


def test_stepping_zooms_in_on_each_difference(show_picture, pane):
    canvas = show_picture(pictures(CORNER, SPOT)).canvas
    pane.next_change()
    pane.next_change()
    assert (pane.header.counter.text(), canvas.scene.stack.zoom > 2) == ("Change 2 of 2", True)
    assert canvas.scene.frames(canvas.width(), canvas.height())[1].contains(point_of(canvas, 1, 0.82, 0.82))
    assert "differs at the bottom right" in canvas.accessibleDescription()


def test_a_new_picture_has_nothing_to_swipe_against(show_picture):
    view = show_picture(PictureComparison(None, pictures().after), before=MISSING)
    assert view.modes.isHidden()
    assert colour_at(view.canvas, 1, 0.5, 0.5) == TEAL


def test_a_picture_that_cannot_be_decoded_leaves_the_other_on_show(show_picture):
    view = show_picture(PictureComparison(Picture(b"not a picture", 400, 300), pictures().after))
    assert not view.canvas.scene.decoded[0].has(0)
    assert colour_at(view.canvas, 1, 0.5, 0.5) == TEAL


def test_a_pdf_with_changed_words_opens_on_its_text_and_asks_for_pages_only_when_shown(
    show, pane, requests, qtbot
):
    view = show(pdf(plan().text, changed=[70]))
    assert (view.text.isVisible(), pane.header.counter.text(), requests) == (True, "Change 1 of 3", [])
    view.switch.choose(1)
    qtbot.waitUntil(lambda: bool(requests))
    assert ([page.after for page in requests], pane.header.counter.text()) == ([70], "Change 1 of 1")


def test_a_scan_opens_on_its_pages_and_draws_the_answer(show, pane, requests, qtbot):
    view = show(scan(changed=[3, 150]))
    assert view.pages.isVisible() and not view.switch.isVisible() and pane.header.find_button.isHidden()
    qtbot.waitUntil(lambda: bool(requests))
    pane.show_pages(requests[0], pictures(CORNER, width=210, height=297))
    qtbot.waitUntil(lambda: colour_at(view.pages.canvas, 1, 0.5, 0.5, index=3) == TEAL)
    pane.next_change()
    qtbot.waitUntil(lambda: len(requests) > 1)
    assert [page.after for page in requests] == [3, 150]
    assert view.pages.canvas.scene.decoded == {}


def test_a_page_that_only_looks_different_becomes_a_change_once_drawn(show, pane, requests, qtbot):
    show(scan())
    qtbot.waitUntil(lambda: bool(requests))
    pane.show_pages(requests[0], pictures(CORNER))
    assert pane.header.counter.text() == "Change 1 of 1"


def test_a_page_that_was_awaited_during_a_refresh_is_asked_for_again(show, requests, qtbot):
    view = show(scan())
    qtbot.waitUntil(lambda: len(requests) == 1)
    assert show(scan()) is view
    qtbot.waitUntil(lambda: len(requests) == 2)


def test_pages_that_were_not_asked_for_are_ignored(show, pane):
    view = show(scan())
    pane.show_pages(Pairing(Op.SAME, 99, 99), pictures(CORNER))
    assert (view.pages.canvas.scene.decoded, view.change_count()) == ({}, 0)


def test_finding_in_a_pdf_goes_back_to_its_text(show, find):
    view = show(pdf(text(same("One needle"))))
    assert view.pages.isVisible()
    find("needle", "1 of 1")
    assert view.text.isVisible()
