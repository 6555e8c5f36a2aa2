"""Values as JSON and as lines of text. Scripts rely on the JSON keys: add, but never rename or remove."""

from collections.abc import Iterable, Iterator, Mapping

import click

from timemachine.cli.context import Json
from timemachine.model import Alarm, Branch, Change, ChangeKind, Left, Skip, Snapshot
from timemachine.service.describe import why_left, why_skipped
from timemachine.system.clock import local_time
from timemachine.system.display import printable
from timemachine.system.language import _, ngettext

_SHORT_ID = 8
_LONGEST_LIST = 20


def snapshot_json(snapshot: Snapshot, branches: Mapping[str, Branch]) -> Json:
    return {
        "id": snapshot.id,
        "state": snapshot.state,
        "parent": snapshot.parent,
        "time": local_time(snapshot.time).isoformat(),
        "name": snapshot.name,
        "kind": snapshot.kind.value,
        "branch": branches[snapshot.branch].name,
    }


def change_json(change: Change) -> Json:
    origin = {} if change.moved_from is None else {"from": change.moved_from}
    return {"path": change.path, "change": change.kind.value, **origin}


def skip_json(skip: Skip | Left) -> Json:
    return {"path": skip.path, "reason": skip.reason.value, "message": _why(skip)}


def short_id(snapshot: Snapshot | Alarm) -> str:
    return snapshot.id[:_SHORT_ID]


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


def skip_lines(heading: str, skips: Iterable[Skip | Left], *, everything: bool = False) -> Iterator[str]:
    listed = list(skips)
    if listed:
        yield heading
    shown = listed if everything else listed[:_LONGEST_LIST]
    yield from (f"  {printable(skip.path)}: {_why(skip)}" for skip in shown)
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


def _why(skip: Skip | Left) -> str:
    return why_skipped(skip.reason) if isinstance(skip, Skip) else why_left(skip)
