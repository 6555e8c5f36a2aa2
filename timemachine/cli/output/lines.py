"""Values as JSON and as lines of text."""

from collections.abc import Iterable, Iterator

import click

from timemachine.model import SHORT_ID, Alarm, Change, ChangeKind, Run, Skip, Snapshot, Untouched
from timemachine.service.as_json import change_json, outcome_json, skip_json, snapshot_json, why
from timemachine.system.clock import local_time
from timemachine.system.display import printable
from timemachine.system.language import _, ngettext

__all__ = [
    "change_json",
    "outcome_json",
    "skip_json",
    "snapshot_json",
]  # the service's, which its events share

_LONGEST_LIST = 20


def short_id(snapshot: Snapshot | Alarm | Run) -> str:
    return snapshot.id[:SHORT_ID]


def when(moment: int) -> str:
    return f"{local_time(moment):%Y-%m-%d %H:%M}"


def change_word(kind: ChangeKind) -> str:
    return {
        ChangeKind.ADDED: _("added"),
        ChangeKind.REMOVED: _("removed"),
        ChangeKind.CHANGED: _("changed"),
        ChangeKind.MOVED: _("moved"),
    }[kind]


def log_line(snapshot: Snapshot, text: str, moment: int | None = None) -> str:
    return f"{click.style(short_id(snapshot), fg='yellow')}  {when(moment or snapshot.time)}  {text}"


def change_line(change: Change) -> str:
    origin = "" if change.moved_from is None else f"{change.moved_from} → "
    slash = "/" if change.entry.is_folder else ""
    return printable(f"{change_word(change.kind):<8} {origin}{change.path}{slash}")


def skip_lines(heading: str, skips: Iterable[Skip | Untouched], *, everything: bool = False) -> Iterator[str]:
    listed = list(skips)
    if listed:
        yield heading
    shown = listed if everything else listed[:_LONGEST_LIST]
    yield from (f"  {printable(skip.path)}: {why(skip)}" for skip in shown)
    if more := len(listed) - len(shown):
        yield "  " + ngettext(
            "and {n:,} more; --json lists all", "and {n:,} more; --json lists all", more
        ).format(n=more)


def unsaved_lines(skips: Iterable[Skip], *, everything: bool = False) -> Iterator[str]:
    yield from skip_lines(
        _("Not protected:"), (s for s in skips if s.reason.needs_attention), everything=everything
    )
    yield from skip_lines(
        _("Skipped:"), (s for s in skips if not s.reason.needs_attention), everything=everything
    )
