import time
from types import SimpleNamespace

import pytest

from tests.support import wait_until
from timemachine.folder.watch.listener import Listener
from timemachine.service.status.status import status_of
from timemachine.service.watching import folder_watcher, pause
from timemachine.service.watching.supervisor import WatchSupervisor
from timemachine.service.watching.timing import Timing
from timemachine.system import places
from timemachine.system.clock import SECOND


@pytest.fixture
def supervisor(desk, library):
    reports = []
    supervisor = WatchSupervisor(
        library, Timing(quiet=0.1, look_around=0.05), lambda *news: reports.append(news)
    )
    supervisor.start()
    wait_until(lambda: reports)
    yield supervisor
    supervisor.stop()


def test_a_pause_stops_automatic_saves_and_its_end_catches_up(desk, supervisor):
    pause.pause()
    wait_until(lambda: not supervisor._watchers)
    desk.write({"plan.txt": "two"})
    assert status_of(desk.folder).health == "paused" and desk.unsaved() == {"plan.txt": "changed"}
    pause.pause(60, lambda: time.time_ns() - 3601 * SECOND)  # as it will be in an hour
    wait_until(lambda: not desk.unsaved())
    assert status_of(desk.folder).health == "protected"


def test_a_clock_set_back_or_a_garbled_file_never_prolongs_a_pause():
    end = pause.pause()
    assert pause.paused_until() == end
    assert pause.paused_until(lambda: time.time_ns() - 86400 * SECOND) is None
    for garbled in (b"\xff", b"", b"0 " + b"9" * 30):
        (places.data_folder() / "pause").write_bytes(garbled)
        assert pause.paused_until() is None


def test_waking_from_sleep_catches_up(desk, supervisor, monkeypatch):
    monkeypatch.setattr(Listener, "_paths", lambda listener, events: set())
    desk.write({"plan.txt": "changed from another computer"})
    woken = SimpleNamespace(time=lambda: time.time() + 3600, monotonic=time.monotonic)
    monkeypatch.setattr(folder_watcher, "time", woken)
    wait_until(lambda: desk.folder.history.tip() != desk.first)
    assert desk.unsaved() == {}


def test_a_look_that_finds_nothing_counts_as_checked_but_not_as_saved(desk):
    earlier = status_of(desk.folder)
    desk.folder.history.clock = lambda: earlier.last_checked + 60 * SECOND
    desk.save()
    later = status_of(desk.folder)
    assert (later.last_snapshot, later.last_checked) == (desk.first, earlier.last_checked + 60 * SECOND)
