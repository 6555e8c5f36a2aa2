import threading
from contextlib import contextmanager
from types import SimpleNamespace

import pytest

from timemachine.errors import Cancelled
from timemachine.service.watching import deafness
from timemachine.service.watching.gate import Gate
from timemachine.service.watching.timing import Timing
from timemachine.system.progress import Progress


def test_a_job_waits_for_room_until_it_is_cancelled():
    gate, third = Gate(2, stuck_after=1000), Progress()
    third.cancelled = True
    with gate.turn(Progress()):
        with gate.turn(Progress()), pytest.raises(Cancelled), gate.turn(third):
            pytest.fail("there was no room")
        with gate.turn(third):
            pass


@pytest.mark.parametrize("is_working", [True, False])
def test_only_a_job_that_gets_somewhere_keeps_its_place(is_working):
    looks, has_entered = threading.Semaphore(0), threading.Event()

    class Job(Progress):
        @property
        def pulse(self):
            self.files += is_working
            looks.release()
            return super().pulse

    def enter():
        with gate.turn(Progress()):
            has_entered.set()

    gate = Gate(1, stuck_after=0.1)
    with gate.turn(Job()):
        threading.Thread(target=enter, daemon=True).start()
        if is_working:
            assert all(looks.acquire(timeout=30) for _ in range(8)) and not has_entered.is_set()
        else:
            assert has_entered.wait(30)
    assert has_entered.wait(30)


def test_a_long_job_can_be_made_to_stop_counting():
    gate, entered = Gate(1, stuck_after=1000, longest=0.1), []
    with gate.turn(Progress()), gate.turn(Progress()):
        entered.append(len(gate._inside))
    assert entered == [2]


def test_waiting_for_a_turn_does_not_put_off_the_next_probe(desk, monkeypatch):
    clock = SimpleNamespace(now=0.0)
    monkeypatch.setattr(deafness, "time", SimpleNamespace(monotonic=lambda: clock.now))

    @contextmanager
    def slow_turn():
        clock.now += 100
        yield

    timing = Timing()
    prober = deafness.Prober(desk.folder, timing, Progress(), slow_turn, is_large=False)
    clock.now = timing.probe
    prober.unheard(clock.now, SimpleNamespace(listings_digest=object), set(), set)
    assert clock.now == timing.probe + 100
    assert prober._probe_at == 2 * timing.probe
