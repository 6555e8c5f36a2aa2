from timemachine.model import Skip, SkipReason
from timemachine.service.status.alert_memory import Announcer, file_keys
from timemachine.service.status.status import Status
from timemachine.system.clock import SECOND

MINUTE = 60 * SECOND


def told_at(problems_by_minute, memory=None):
    now = 0
    announcer, told = Announcer(memory, lambda: now * MINUTE), []
    for now, problems in problems_by_minute.items():
        told += [now] * len(announcer.news(set(problems)))
    return told


def test_a_day_of_failures_is_announced_once_even_if_some_saves_succeed():
    assert told_at({minute: "a" if minute % 7 < 5 else "" for minute in range(24 * 60)}) == [0]


def test_another_problem_and_one_that_returns_much_later_are_news():
    assert told_at({0: "a", 1: "ab", 2: "b", 60: "ab"}) == [0, 1, 60]


def test_a_restart_repeats_nothing_unless_the_memory_is_garbled(tmp_path):
    memory = tmp_path / "announced.json"
    assert [told_at({0: "a"}, memory) for _start in range(2)] == [[0], []]
    memory.write_bytes(b"\xff{")
    assert told_at({0: "a"}, memory) == [0]


def test_an_open_file_is_only_announced_once_it_has_stayed_unsaved():
    keys = list(file_keys("id", Status(True, skipped=(Skip("Budget.xlsx", SkipReason.IN_USE),))))
    assert told_at({0: keys, 1: [], 20: keys, 25: keys, 31: keys, 90: keys}) == [31]
    assert "Budget" not in keys[0]
