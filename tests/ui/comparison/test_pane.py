import gc
import weakref

import pytest
from msgspec.structs import replace
from PySide6.QtCore import QEvent, QObject, QPoint, QRect, Qt
from PySide6.QtWidgets import QAbstractButton, QLabel

from tests.ui.comparison.builders import MISSING, NEW, OLD, budget, pictures, plan
from timemachine.compare.values import Comparison, Kind, Op, Pairing, Region, Status
from timemachine.ui.style.theme import theme
from timemachine.ui.widgets.basic import Button, ElidedLabel

LOCKED = Comparison(Kind.DOCUMENT, Status.LOCKED, notes=["This file is locked with a password."])
KINDS = {
    "text": plan,
    "table": lambda: budget(extra_rows=50),
    "picture": lambda: Comparison(Kind.IMAGE, picture=pictures(Region(0, 0, 0.5, 0.5))),
    "pdf": lambda: Comparison(Kind.PDF, text=plan().text, pages=[Pairing(Op.CHANGED, 0, 0)]),
    "scan": lambda: Comparison(Kind.PDF, pages=[Pairing(Op.CHANGED, 0, 0)]),
    "locked": lambda: LOCKED,
}
every_kind = pytest.mark.parametrize("kind", KINDS)


def offered(half):
    return {action.text() for action in half.more.menu().actions() if action.isVisible()}


def test_each_version_can_be_opened_copied_restored_and_revealed(show, pane, qtbot):
    show(plan(), before=replace(OLD, can_reveal=True), after=replace(NEW, can_reveal=True))
    for side, half in enumerate(pane.strip.halves):
        signals = (pane.open_requested, pane.copy_requested, pane.restore_requested, pane.reveal_requested)
        for action, signal in zip(half.more.menu().actions(), signals, strict=True):
            with qtbot.waitSignal(signal) as emitted:
                action.trigger()
            assert emitted.args == [side]


def test_the_filled_button_stands_on_the_version_that_the_host_names(show, pane, qtbot):
    view = show(plan())
    assert [half.restore.isVisible() for half in pane.strip.halves] == [False, False]
    pane.show_versions(replace(OLD, restore_label="Restore this version"), NEW)
    assert [half.restore.isVisible() for half in pane.strip.halves] == [True, False]
    with qtbot.waitSignal(pane.restore_requested) as emitted:
        qtbot.mouseClick(pane.strip.halves[0].restore, Qt.MouseButton.LeftButton)
    assert (emitted.args, pane.view) == ([0], view)


def test_a_version_is_dragged_out_by_its_name(show, pane, qtbot):
    show(plan())
    half = pane.strip.halves[1]
    with qtbot.waitSignal(pane.drag_requested) as emitted:
        qtbot.mousePress(half, Qt.MouseButton.LeftButton, pos=QPoint(30, 10))
        qtbot.mouseMove(half, QPoint(90, 10))
    qtbot.mouseRelease(half, Qt.MouseButton.LeftButton)
    assert emitted.args == [1]


def test_only_what_is_possible_is_offered(show, pane):
    show(plan(), before=MISSING, after=replace(NEW, can_restore=False))
    assert [offered(half) for half in pane.strip.halves] == [set(), {"Open", "Save a copy…"}]


def test_a_locked_file_gives_its_reason_and_both_sizes_and_dates(show, pane):
    view = show(LOCKED)
    assert pane.notes.isVisible() and pane.notes.label.text() == LOCKED.notes[0]
    assert view.facts(0) == ["1.2 KB", "Last changed: Today 10:47"]
    assert view.facts(1) == ["3.4 KB", "Last changed: Today 11:04", "2.2 KB larger"]
    assert show(LOCKED, before=MISSING).facts(0) == ["This file was not there"]


def test_one_note_is_shown_whole_and_many_leave_room_for_the_comparison(show, pane):
    note = "The formula in A1 changed, and its value is the same. " * 4
    show(Comparison(Kind.TEXT, notes=[note], text=plan().text))
    assert pane.notes.height() > 2 * pane.fontMetrics().height()
    assert pane.notes.verticalScrollBar().maximum() == 0
    view = show(Comparison(Kind.TEXT, notes=[note] * 20, text=plan().text))
    assert pane.notes.verticalScrollBar().maximum() > 0
    assert view.height() > pane.height() / 2


def test_names_are_plain_text(show, pane):
    show(plan(), name="<b>R&D\udcff.txt")
    assert (pane.header.name.text(), pane.header.name.textFormat()) == (
        "<b>R&D\ufffd.txt",
        Qt.TextFormat.PlainText,
    )


def test_the_last_view_stays_for_a_moment_and_then_says_it_is_comparing(show, pane, qtbot, clipboard):
    view = show(plan())
    pane.show_loading("Next.docx", OLD, NEW)
    pane.copy_old_text()
    assert (view.isVisible(), pane.comparison(), clipboard.text()) == (True, None, "")
    qtbot.waitUntil(pane.message.isVisible)
    assert pane.message.hint.text() == "Comparing…"


def test_a_refresh_with_nothing_new_keeps_the_readers_place(show, pane):
    show(plan())
    pane.next_change()
    show(plan(), after=replace(NEW, when="Today 11:30"))
    assert (pane.comparison(), pane.header.counter.text()) == (plan(), "Change 2 of 3")


def test_a_message_keeps_the_name_and_strip_and_the_empty_state_does_not(show, pane):
    pane.show_name(True)
    show(LOCKED)
    pane.show_message("This is a link")
    assert [each.isVisible() for each in (pane.header.name, pane.strip, pane.notes)] == [True, True, False]
    pane.show_empty("Choose a file")
    for action in (pane.next_change, pane.previous_change, pane.open_find, pane.copy_old_text):
        action()
    assert not any(each.isVisible() for each in (pane.header.name, pane.strip, pane.find_bar))
    assert (pane.message.title.text(), pane.comparison()) == ("Choose a file", None)


def test_a_search_carries_on_in_the_next_file(show, pane, find, qtbot):
    show(plan())
    find("parking", "1 of 1")
    view = show(budget())
    qtbot.waitUntil(lambda: view.grids.grids[1].currentIndex().data() == "Parking")
    show(LOCKED)
    assert pane.find_bar.isHidden()


@every_kind
def test_nothing_clips_in_the_smallest_pane_with_large_text(show, pane, kind):
    pane.add_header_widget(Button("Restore this file…", role="compact"))
    theme().configure(zoom=1.5)
    pane.resize(560, 330)
    show(KINDS[kind](), name="A very long name for a file that goes on and on.docx")
    assert pane.size().toTuple() == (560, 330)
    for widget in pane.findChildren(QAbstractButton) + pane.findChildren(QLabel):
        if widget.isVisible() and widget.text() and not isinstance(widget, ElidedLabel):
            assert pane.rect().contains(QRect(widget.mapTo(pane, QPoint()), widget.size())), widget.text()
            assert widget.width() >= widget.minimumSizeHint().width(), widget.text()
    assert all(len(offered(half)) == 3 for half in pane.strip.halves)


@every_kind
def test_a_view_that_is_left_is_freed_at_once(show, pane, qapp, kind):
    """The collector may run on any thread, and must never be the one to destroy a Qt object."""
    gc.disable()
    try:
        view = show(KINDS[kind]())
        view.grab()
        parts = [weakref.ref(each) for each in (view, *view.findChildren(QObject))]
        del view
        pane.show_empty("")
        qapp.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        assert [part() for part in parts if part()] == []
    finally:
        gc.enable()
