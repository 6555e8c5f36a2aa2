"""What cannot be read costs no saves while it stays so, and is saved once it can be."""

import watchfiles  # noqa: F401  (loaded while Python's own files are surely within reach)
from msgspec.structs import replace

from tests.service.support import QUICK, saved_since_first
from tests.support import Desk, as_ordinary_user, posix_only, wait_until
from timemachine.folder.watch.listener import Listener
from timemachine.service.status.status import status_of
from timemachine.service.watching import folder_watcher
from timemachine.service.watching.supervisor import WatchSupervisor


def _locked_and_unlocked(work, library):
    desk, saves, tries = Desk(work, library, {"plan.txt": "one"}), [], []
    desk.write({"locked/a.txt": "one", "locked.txt": "one"})
    for name in ("locked", "locked.txt"):
        (desk / name).chmod(0)
    is_still_forbidden = folder_watcher.is_still_forbidden
    folder_watcher.is_still_forbidden = lambda place: tries.append(place) or is_still_forbidden(place)
    Listener._paths = lambda listener, events: set()  # a right can be granted with no event
    supervisor = WatchSupervisor(library, replace(QUICK, retry=0.1), lambda folder, news: saves.append(news))
    supervisor.start()
    try:
        wait_until(lambda: len(tries) >= 10)
        assert len(saves) == 1 and len(status_of(desk.folder).not_protected) == 2
        (desk / "locked").chmod(0o700)
        wait_until(lambda: "locked/a.txt" in saved_since_first(desk))
        (desk / "locked.txt").chmod(0o600)
        wait_until(lambda: status_of(desk.folder).health == "protected" and not desk.unsaved())
    finally:
        supervisor.stop()


@posix_only
def test_what_is_unreadable_is_tried_without_a_save_and_saved_once_it_is_readable():
    as_ordinary_user(_locked_and_unlocked)
