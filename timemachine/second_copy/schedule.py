"""When a second copy is refreshed and read again. A server is asked as seldom as will do."""

import random
import zlib
from collections.abc import Collection

from timemachine.history.history import History
from timemachine.second_copy.config import CopyConfig, read_copies
from timemachine.second_copy.destination.base import Manifest
from timemachine.system.clock import SECOND
from timemachine.system.power import is_battery_low

MINUTE = 60 * SECOND
DAY = 24 * 60 * MINUTE
_READ_DRIVE_EVERY = 30 * DAY
_SAMPLE_SERVER_EVERY = 7 * DAY
_READ_IN_A_MOMENT = 200 * 1024 * 1024
_SAMPLE_PACKS, _SAMPLE_BYTES = 3, 16 * 1024 * 1024
_LONGEST_WAIT_MINUTES = 60  # after failures
_DRIVE_REST_MINUTES = 5  # a failing disk gets a break


def is_due(history: History, config: CopyConfig) -> bool:
    """Whether it is behind, or to be verified. Otherwise its drive is left asleep, and its server alone."""
    if _is_level(history, config):
        return False
    waited = abs(history.clock() - config.tried) / MINUTE
    if not config.server:
        return not config.problem or waited >= _DRIVE_REST_MINUTES
    if is_battery_low():
        return False
    if config.failures:
        return waited >= min(1 << min(config.failures - 1, 10), _LONGEST_WAIT_MINUTES)
    return waited >= config.server.minutes or checkpoints_checksum(history) != config.checkpoints


def are_all_level(history: History) -> bool:
    """Whether no copy falls due before the history changes, or one is to be verified again."""
    return all(_is_level(history, config) for config in read_copies(history.path).active)


def _is_level(history: History, config: CopyConfig) -> bool:
    is_whole = config.revision == history.revision() and config.was_connected and not config.failures
    return is_whole and not config.problem and not is_verifying_due(history, config)


def checkpoints_checksum(history: History) -> int:
    named = sorted((each.id, each.name) for each in history.store.checkpoints())
    return zlib.crc32(ascii(named).encode())


def is_verifying_due(history: History, config: CopyConfig) -> bool:
    return abs(history.clock() - config.verified) > (
        _SAMPLE_SERVER_EVERY if config.server else _READ_DRIVE_EVERY
    )


def is_quick_to_verify(history: History, config: CopyConfig) -> bool:
    return config.server is not None or history.store.stored_bytes() < _READ_IN_A_MOMENT


def packs_to_verify(config: CopyConfig, manifest: Manifest) -> Collection[str]:
    """On a drive all of them, and on a server a few at random, since downloads may be billed."""
    if not config.server:
        return manifest.packs
    sample, size = set(), 0
    for name in random.sample(sorted(manifest.packs), min(_SAMPLE_PACKS, len(manifest.packs))):
        if size < _SAMPLE_BYTES:
            sample.add(name)
            size += manifest.packs[name][0]
    return sample
