"""What is selected in the timeline."""

from msgspec import Struct

from timemachine.model import Run, Snapshot


class Selection(Struct, frozen=True):
    """A snapshot, a range that ends at it, or (with none) the folder now."""

    snapshot: Snapshot | None = None
    since: Snapshot | None = None
    count: int = 1

    @property
    def run(self) -> Run | None:
        return self.snapshot.ended_run if self.snapshot and not self.since else None

    @property
    def ids(self) -> tuple[str | None, str | None]:
        """What stays the same when a snapshot is renamed."""
        return self.snapshot.id if self.snapshot else None, self.since.id if self.since else None
