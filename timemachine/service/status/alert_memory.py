"""Which problems the user has not been told of yet. Each is announced once, however long it lasts."""

import zlib
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import msgspec

from timemachine.model import SkipReason
from timemachine.service.status.alerts import Alert, AlertKind
from timemachine.service.status.status import Status
from timemachine.system import durable, files, places
from timemachine.system.clock import SECOND, Clock, system_clock
from timemachine.system.log import record_failure

_SETTLED = 600 * SECOND  # a problem that returns sooner than this is still the same one
_WAKING = 10 * SECOND  # after sleep, the heartbeat is old for a moment
_MOST_FILES = 200  # past this, one more unprotected file is no news
_PASSING = "passing"


def alert_key(folder_id: str, alert: Alert) -> str:
    return f"{folder_id} {alert.topic}"


def file_keys(folder_id: str, status: Status) -> Iterator[str]:
    """A key for each file that is not protected. They hold no names, since they are kept outside the history."""
    unsaved = (skip for skip in status.not_protected if skip.reason is not SkipReason.CLOUD_ONLY)
    for skip in islice(unsaved, _MOST_FILES):
        which = zlib.crc32(files.encode_name(skip.path))
        passing = skip.reason in (SkipReason.IN_USE, SkipReason.CHANGING)
        yield f"{folder_id} {which} {_PASSING if passing else skip.reason}"


def _patience(key: str) -> int:
    if key.endswith(_PASSING):  # a file that is open or being written is mostly saved a moment later
        return _SETTLED
    return _WAKING if key.endswith(AlertKind.NOT_SAVING) else 0


class Announcer:
    """Remembers which problems the user has been told of, and picks out the new ones."""

    def __init__(self, memory: Path | None, clock: Clock = system_clock) -> None:
        """With a `memory` file, a restart repeats nothing. One thread at a time may use it."""
        self._memory = memory
        self._clock = clock
        self._told: set[str] | None = None
        self._first_seen: dict[str, int] = {}
        self._gone_since: dict[str, int] = {}

    def news(self, problems: set[str]) -> set[str]:
        """Of all the problems that there are now, those to announce."""
        now = self._clock()
        told = self._recall() if self._told is None else self._told
        self._first_seen = {key: self._first_seen.get(key, now) for key in problems}
        over = {key for key, since in self._gone_since.items() if abs(now - since) >= _SETTLED}
        self._gone_since = {key: self._gone_since.get(key, now) for key in told - problems - over}
        fresh = {
            key for key in problems - (told - over) if abs(now - self._first_seen[key]) >= _patience(key)
        }
        self._told = (told - over) | fresh
        if self._told != told:
            self._remember(self._told)
        return fresh

    def _recall(self) -> set[str]:
        try:
            return msgspec.json.decode(self._memory.read_bytes(), type=set[str]) if self._memory else set()
        except FileNotFoundError:
            return set()
        except (OSError, ValueError, msgspec.DecodeError) as error:  # at worst a problem is announced again
            record_failure("The announced problems could not be read", error)
            return set()

    def _remember(self, told: set[str]) -> None:
        try:
            if self._memory:
                places.make_private(self._memory.parent)
                durable.write_atomically(self._memory, msgspec.json.encode(told))
        except OSError as error:  # a full disk may be the very problem; this process still knows
            record_failure("The announced problems could not be noted", error)
