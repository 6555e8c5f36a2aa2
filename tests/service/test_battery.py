from tests.support import wait_until
from timemachine.check import check
from timemachine.service.watching.supervisor import WatchSupervisor
from timemachine.service.watching.timing import Timing
from timemachine.system.power import is_battery_low


def test_only_an_unplugged_battery_is_low(battery):
    found = []
    for battery.percent, battery.power_plugged in ((21, False), (20, False), (5, True), (5, None)):
        found.append(is_battery_low())
    assert found == [False, True, False, False]


def test_on_a_low_battery_saving_goes_on_and_a_check_waits(desk, battery):
    battery.percent = 10
    desk.folder.history.store.damage.note_damage()
    timing = Timing(quiet=0.05, look_around=0.05, ask_about_check=0.01)
    supervisor = WatchSupervisor(desk.library, timing)
    supervisor.start()
    try:
        for text in ("two", "three"):
            before = desk.folder.history.tip()
            desk.write({"plan.txt": text})
            wait_until(lambda before=before: desk.folder.history.tip() != before)
        assert check.is_due(desk.folder.history, timing.check)
        battery.power_plugged = True
        wait_until(lambda: not check.is_due(desk.folder.history, timing.check))
    finally:
        supervisor.stop()
