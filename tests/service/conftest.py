import pytest

from tests.service.support import QUICK
from tests.support import wait_until
from timemachine.service.watching.supervisor import WatchSupervisor


@pytest.fixture
def watching(library):
    started = []

    def start(*desks, timing=QUICK):
        reports = []
        supervisor = WatchSupervisor(library, timing, lambda folder, news: reports.append(folder))
        supervisor.reports = reports
        started.append(supervisor)
        supervisor.start()
        wait_until(lambda: all(desk.folder in reports for desk in desks))
        return supervisor

    yield start
    for supervisor in started:
        supervisor.stop()
