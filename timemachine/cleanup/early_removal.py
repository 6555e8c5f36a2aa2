"""Telling the user what a clean-up removed before its time. The record is committed with the removal itself."""

from msgspec.structs import replace

from timemachine.history.history import History
from timemachine.model import EarlyRemoval
from timemachine.system.clock import SECOND
from timemachine.system.display import printable
from timemachine.system.language import _, ngettext

_NEWS_FOR = 30 * 24 * 3600 * SECOND
_MOST_NAMES = 3


def current(history: History) -> EarlyRemoval | None:
    """What went early, until the user dismisses it or a month passes with no more."""
    told = history.head().removed_early
    return told if told and abs(history.clock() - told.time) < _NEWS_FOR else None


def added_to(
    earlier: EarlyRemoval | None, time: int, paths: list[str], snapshots: int, *, for_limit: bool
) -> EarlyRemoval:
    """`paths` has one item for each version that goes."""
    earlier = earlier or EarlyRemoval(time, for_limit)
    names = tuple(dict.fromkeys((*map(printable, paths), *earlier.names)))[: _MOST_NAMES + 1]
    return EarlyRemoval(time, for_limit, earlier.versions + len(paths), earlier.snapshots + snapshots, names)


def dismiss(history: History) -> None:
    history.update(lambda: replace(history.head(), removed_early=None))


def in_words(told: EarlyRemoval) -> tuple[str, str]:
    """Two sentences or more: why, and then what went and what stayed."""
    why = (
        _("Clean-up made room, to keep the history within its size limit.")
        if told.for_limit
        else _("Clean-up made room, because the disk is almost full.")
    )
    said = []
    if told.versions:
        names = ", ".join(told.names[:_MOST_NAMES]) + (", …" if len(told.names) > _MOST_NAMES else "")
        words = ngettext(
            "It removed {n:,} earlier version of a large file.",
            "It removed {n:,} earlier versions of large files.",
            told.versions,
        )
        if names:
            words = ngettext(
                "It removed {n:,} earlier version of {names}.",
                "It removed {n:,} earlier versions of {names}.",
                told.versions,
            )
        said.append(words.format(n=told.versions, names=names))
    if told.snapshots:
        words = ngettext(
            "It removed {n:,} old snapshot early.", "It removed {n:,} old snapshots early.", told.snapshots
        )
        said.append(words.format(n=told.snapshots))
    return why, " ".join((*said, _("Checkpoints and the last week’s versions of small files are all there.")))
