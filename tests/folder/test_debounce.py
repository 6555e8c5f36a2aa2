from itertools import pairwise

import pytest

from timemachine.folder.watch.debounce import BusyFileThrottle, Debouncer
from timemachine.service.watching.timing import Timing


def saves_of(changes, until):
    """The seconds at which each file is saved, given those at which it changes. With the real timing."""
    timing, saves = Timing(), {path: [] for path in changes}
    restless, pending = (
        BusyFileThrottle(timing.calm, timing.longest_hold, timing.longest_hold_of_large),
        Debouncer(timing.quiet, timing.longest_wait),
    )
    for now in range(until):
        pending.add(restless.let_through({path for path in changes if now in changes[path]}, now), now)
        if pending.is_due(now):
            restless.note_saved(dict.fromkeys(pending.paths, 1000), now)
            while pending.paths:
                saves[pending.paths.pop()].append(now)
    return saves


@pytest.mark.parametrize("every", [1, 3, 10, 19])
def test_a_file_that_never_rests_is_saved_less_often_but_at_least_every_two_minutes(every):
    saves = saves_of({"mailbox": range(0, 3600, every)}, 3700)["mailbox"]
    assert len(saves) < 70 and max(later - earlier for earlier, later in pairwise(saves)) < 100
    assert 3600 - every < saves[-1] <= 3625


def test_it_is_still_saved_every_two_minutes_while_new_files_keep_the_folder_busy():
    busy = {f"download {second}": [second] for second in range(900)}
    saves = saves_of({"thesis.docx": range(0, 900, 5)} | busy, 900)["thesis.docx"]
    assert max(later - earlier for earlier, later in pairwise([*saves, 900])) < 100


def test_it_holds_up_no_other_file():
    assert saves_of({"mailbox": range(1000), "plan.txt": [700]}, 1000)["plan.txt"] == [702]


def test_someone_who_saves_twice_a_minute_gets_every_version():
    assert saves_of({"plan.txt": range(0, 1000, 30)}, 1010)["plan.txt"] == list(range(2, 1002, 30))


def test_a_large_file_that_keeps_growing_is_saved_every_four_minutes_and_no_more():
    """Hazard 41."""
    restless, saves = BusyFileThrottle(calm=20, longest_hold=60, longest_hold_of_large=240), []
    for now in range(1000):
        if restless.let_through({"mailbox"}, now):
            restless.note_saved({"mailbox": 300_000_000}, now)
            saves.append(now)
    assert saves == [0, 1, 241, 481, 721, 961]
