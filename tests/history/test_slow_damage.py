"""The alarm for documents and pictures that stop opening, a few at a time."""

import random

import pytest

from tests.cleanup.support import clean, held
from tests.history.test_alarms import Clock
from tests.support import Desk
from timemachine.history import alarms
from timemachine.history.signatures import looks_right
from timemachine.service.library import Library
from timemachine.service.status.status import status_of


def photo(number, size=2000):
    return b"\xff\xd8\xff\xe0" + random.Random(number).randbytes(size)


def noise(number, size=2000):
    return b"?" + random.Random(-number - 1).randbytes(size)


@pytest.fixture
def album(tmp_path):
    clock = Clock()
    library = Library(pytest.fail, clock)
    desk = Desk(tmp_path / "album", library, {f"{n}.jpg": photo(n) for n in range(20)} | {"plan.txt": "one"})
    desk.clock = clock
    yield desk
    library.close()


def spoil(desk, numbers, minutes=30, content=noise):
    for number in numbers:
        desk.clock.skip(minutes)
        desk.edit({f"{number}.jpg": content(number)})


def test_originals_stay_under_a_limit_and_an_alarm_says_that_files_no_longer_open(desk):
    """Hazard 32."""
    desk.edit({f"{n}.jpg": photo(n, 1_000_000) for n in range(8)})
    desk.configure(max_history_mb=10)
    for number in range(8):
        desk.edit({f"{number}.jpg": noise(number, 1_000_000)})
        clean(desk)
    assert all(photo(n, 1_000_000) in held(desk, f"{n}.jpg") for n in range(8))
    assert any("8 files no longer open" in alert.message for alert in status_of(desk.folder).alerts)


def test_review_takes_back_the_spoiled_files_and_keeps_the_work_in_between(album):
    spoil(album, range(4))
    album.edit({"plan.txt": "two"})
    assert album.alerts() == []
    spoil(album, range(4, 7))
    (alarm,) = alarms.unanswered(album.folder.history)
    assert album.perform(alarms.undo_request(album.folder.history, alarm.id)).verified
    assert all((album / f"{n}.jpg").read_bytes() == photo(n) for n in range(20))
    assert album.read("plan.txt") == "two" and album.alerts() == []


def test_a_new_ending_does_not_hide_it(album):
    for number in range(5):
        album.clock.skip(30)
        (album / f"{number}.jpg").unlink()
        album.edit({f"{number}.jpg.locked": noise(number)})
    assert album.alerts() == ["mass-change"]


def test_real_edits_and_damage_spread_over_days_raise_nothing(album):
    spoil(album, range(10), content=lambda number: photo(100 + number))
    spoil(album, range(10, 20), minutes=10 * 60)
    assert album.alerts() == []


def test_an_answer_starts_the_count_afresh(album):
    spoil(album, range(5))
    assert alarms.answer(album.folder.history) == 1
    spoil(album, range(5, 9))
    assert album.alerts() == []


@pytest.mark.parametrize(
    ("name", "head", "is_right"),
    [
        ("a.JPG", b"\x89PNG\r\n", True),
        ("a.docx", b"\xd0\xcf\x11\xe0", True),
        ("a.doc", b"{\\rtf1", True),
        ("a.txt", "Grüße".encode("utf-16"), True),
        ("a.pdf", b"\n\n%PDF-1.7", True),
        ("a.docx", b"pay us", False),
        ("a.txt", bytes(100), False),
    ],
)
def test_what_counts_as_opening(name, head, is_right):
    assert looks_right(name, head) is is_right
