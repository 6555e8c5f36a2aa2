"""What the watchers of all folders share."""

import os

from timemachine.folder.watch.shared_watchers import SharedWatchers
from timemachine.service.watching.gate import Gate
from timemachine.service.watching.timing import Timing
from timemachine.system import places


class Commons:
    """The system's watchers, and a gate for each kind of work.

    A job has up to about eight files open, and macOS allows a process 256.
    """

    def __init__(self, timing: Timing) -> None:
        self.watchers = SharedWatchers(os.path.realpath(places.watch_lock()), timing.apart_from)
        self.saving = Gate(12, timing.stuck, longest=10)  # long saves must not hold up another folder's edit
        self.checking = Gate(1, timing.stuck)  # histories mostly share one disk
        self.cleaning = Gate(3, timing.stuck)
        self.copying = Gate(4, timing.stuck)  # more than may upload at once, so that drives get a turn
