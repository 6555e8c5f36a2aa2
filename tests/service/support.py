"""What the tests of watching share."""

from tests.support import listed
from timemachine.history.diff import changes_between
from timemachine.service.watching.timing import Timing

QUICK = Timing(quiet=0.1, look_around=0.05, deaf_scan=0.1, retry=0.3)


def saved_since_first(desk):
    return listed(
        changes_between(
            desk.folder.history.view(desk.first), desk.folder.history.view(desk.folder.history.tip())
        )
    )
