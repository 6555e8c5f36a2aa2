from dataclasses import replace

import pytest
from PySide6.QtCore import Qt

from timemachine.ui.notices.bar import Notice, NoticeBar, Tone

LEFT = Qt.MouseButton.LeftButton


@pytest.fixture
def bar(qtbot):
    bar = NoticeBar()
    qtbot.addWidget(bar)
    bar.show_folder("folder", [])
    return bar


def notice(topic, title, act=print, **more):
    return Notice(topic, Tone.WARNING, title, buttons=(("Go", act),), folder_id="folder", **more)


def titles(bar):
    layout = bar.layout()
    return [layout.itemAt(place).widget().notice.title for place in range(layout.count())]


def test_a_click_that_has_begun_survives_other_notices_coming_and_going(bar, qtbot):
    clicks = []
    staying = notice("staying", "Staying", lambda: clicks.append("go"))
    bar.show_folder("folder", [staying])
    button = bar.cards[0].buttons["Go"]
    qtbot.mousePress(button, LEFT)
    bar.post(notice("result", "Result"))
    bar.show_folder("folder", [notice("first", "First"), staying])
    assert titles(bar) == ["First", "Staying", "Result"] and bar.cards[1].buttons["Go"] is button
    qtbot.mouseRelease(button, LEFT)
    assert clicks == ["go"]


def test_a_result_that_reads_like_the_last_one_has_its_own_buttons(bar):
    clicks = []
    for number in (1, 2):
        bar.post(notice("result", "Restored", lambda number=number: clicks.append(number)))
    bar.cards[0].buttons["Go"].click()
    assert clicks == [2] and titles(bar) == ["Restored"]


def test_an_ongoing_notice_that_gains_a_button_shows_it(bar):
    gone = notice("gone", "Gone")
    bar.show_folder("folder", [gone])
    bar.show_folder("folder", [replace(gone, buttons=(*gone.buttons, ("Bring it back", print)))])
    assert list(bar.cards[0].buttons) == ["Go", "Bring it back"]


def test_the_same_words_are_shown_and_dismissed_once(bar):
    ongoing = [notice("damaged", "Damaged")]
    bar.show_folder("folder", ongoing)
    bar.post(notice("check", "Damaged"))
    assert [card.notice.topic for card in bar.cards] == ["check"]
    card = bar.cards[0].layout()
    card.itemAt(card.count() - 1).widget().click()
    bar.show_folder("folder", ongoing)
    assert titles(bar) == []


def test_the_filled_button_passes_to_the_next_notice_that_has_one(bar):
    one, two = (notice(name, name, has_primary_button=True) for name in ("One", "Two"))
    bar.show_folder("folder", [one, two])
    assert [card.buttons["Go"].property("role") for card in bar.cards] == ["compact-primary", "compact"]
    bar.show_folder("folder", [two])
    assert [card.buttons["Go"].property("role") for card in bar.cards] == ["compact-primary"]
