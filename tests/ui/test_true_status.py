"""What the window says when saving stands still, a folder moves, or something is left out."""

import random

from tests.cleanup.support import clean
from tests.support import posix_only
from timemachine.service.status import liveness
from timemachine.service.status.status import status_of


@posix_only
def test_what_a_link_leads_to_is_protected_in_one_click(app, desk, library, tmp_path):
    (tmp_path / "Scans").mkdir()
    (desk / "Scans").symlink_to(tmp_path / "Scans")
    app.start()
    app.says("Scans is a link, and what it leads to is not protected.")
    app.click("Protect it too")
    app.wait(lambda: len(library.folders()) == 2 and not status_of(desk.folder).not_protected)


def test_a_followed_folder_says_so_until_that_is_dismissed(app, desk, library):
    desk.path.rename(desk.path.with_name("thesis"))
    assert library.follow(desk.folder)
    app.start()
    app.says("thesis was moved or renamed.")
    app.click("Dismiss")
    app.wait(lambda: status_of(desk.folder).former_place is None)


def test_a_snapshot_says_what_clean_up_took_from_it(app, desk):
    for number in range(3):
        desk.edit({"film.mov": random.Random(number).randbytes(1_000_000), f"{number}.txt": "a draft"})
    desk.configure(max_history_mb=3)
    clean(desk)
    app.start()
    app.says("It removed 1 earlier version of film.mov.")
    app.click_row(app.timeline, "0.txt")
    app.says("Lacks film.mov")


def test_saving_that_stands_still_is_not_shown_as_protected(app, desk, monkeypatch):
    app.start()
    app.wait(lambda: status_of(desk.folder).health == "protected")
    monkeypatch.setattr(liveness, "is_stale", lambda: True)
    app.says("New changes are not being saved.")
    app.says("suspended or not responding")
