"""Following a job's progress, and cancelling it."""

from timemachine.errors import Cancelled
from timemachine.system.language import _


class Progress:
    """Counters and a cancel flag, shared between a job and whoever shows it or wants it stopped."""

    def __init__(self, *, may_fork: bool = False) -> None:
        self.may_fork = may_fork  # only where the process is ours alone, and someone is waiting
        self.files = 0
        self.bytes = 0
        self.waiting = False  # for another writer
        self.cancelled = False
        self._steps = 0

    @property
    def pulse(self) -> tuple[int, int, int]:
        """A value that changes for as long as the job gets anywhere."""
        return self._steps, self.files, self.bytes

    def stop_if_cancelled(self) -> None:
        self._steps += not self.waiting
        if self.cancelled:
            raise Cancelled(_("Cancelled. Nothing was changed."))
