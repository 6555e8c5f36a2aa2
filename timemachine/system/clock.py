"""The time that goes on snapshots. Passed in, so that the sample folder and tests can choose their own."""

import time
from collections.abc import Callable
from datetime import UTC, datetime

Clock = Callable[[], int]
SECOND = 1_000_000_000

system_clock: Clock = time.time_ns


def local_time(nanoseconds: int) -> datetime:
    return datetime.fromtimestamp(nanoseconds // SECOND, UTC).astimezone()
