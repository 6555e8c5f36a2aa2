"""The lock files of one history.

The operating system holds each lock, so a crash leaves nothing to unlock. Whoever needs several takes them in this
order, which rules out a deadlock: refresh, upkeep, write, then restore, catalogue or second copy.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from timemachine.system.durable import StorageErrors
from timemachine.system.locks import Lock
from timemachine.system.progress import Progress

REFRESH = "second-copy-{id}.lock"  # refreshing one copy, which cannot keep a lock of its own
UPKEEP = "upkeep.lock"  # deleting or moving packs, and a check, which would take that for damage
WRITE = "write.lock"  # any change to the packs or the index
RESTORE = "restore.lock"  # held while a restore runs, which tells it from one that was interrupted
CATALOGUE = "catalogue.lock"  # creating or filling the search's database
SECOND_COPY = "second-copy.lock"  # changing the list of second copies


@contextmanager
def holding(history: Path, name: str, progress: Progress) -> Iterator[None]:
    """Hold one of the history's locks. The wait for it can be cancelled."""
    lock = Lock(history / name)
    try:
        with StorageErrors(history):
            lock.acquire(progress.stop_if_cancelled)
        yield
    finally:
        lock.release()
