"""What the tests of clean-up share."""

import random
from datetime import datetime, timedelta

from tests.support import Desk
from timemachine.cleanup import clean_up
from timemachine.model import EntryKind
from timemachine.service.library import Library
from timemachine.system.progress import Progress

MB = 1_000_000


def diary_at(path):
    """A desk on a clock of its own: `diary.at(day, hour)`."""
    now = [datetime(2025, 1, 6, 8)]
    desk = Desk(path, Library(print, clock=lambda: int(now[0].timestamp()) * 10**9), {"plan.txt": "start"})
    desk.at = lambda day, hour, minute=0: now.__setitem__(
        0, datetime(2025, 1, 6, hour, minute) + timedelta(day)
    )
    return desk


def clean(desk):
    return clean_up.clean_up(desk.folder.history, Progress())


def ids(desk):
    return {snapshot.id for snapshot in desk.folder.history.log_all()}


def held(desk, path):
    """The bytes of every version of a file that some snapshot still has."""
    history = desk.folder.history
    entries = (history.view(each).entry(path) for each in history.log_all())
    files = {each.ref: each for each in entries if each and each.kind is EntryKind.FILE}
    return {b"".join(history.read(each)) for each in files.values()}


def noise(seed, size):
    return random.Random(seed).randbytes(size)


def let_days_pass(desk, first, count):
    for day in range(first, first + count):
        desk.at(day, 9)
        desk.edit({"daily.txt": str(day)})
