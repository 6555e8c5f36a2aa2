"""Formats snapshots, changes and skipped files as text, and prints the result of a save or a restore."""

from collections.abc import Iterable, Iterator

import click

from timemachine.cli.context import DONE, INCOMPLETE, Context, Json
from timemachine.model import (
    SHORT_ID,
    Alarm,
    Change,
    ChangeKind,
    Outcome,
    Run,
    Saved,
    Skip,
    SkipReason,
    Snapshot,
    Untouched,
)
from timemachine.service import results
from timemachine.service.as_json import outcome_json, skip_json, snapshot_json, why
from timemachine.service.describe import count_files
from timemachine.service.protected_folder import ProtectedFolder
from timemachine.system.clock import local_time
from timemachine.system.display import printable
from timemachine.system.language import _, ngettext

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
    """Lists files with the reason for each under a heading. A long list is cut, unless `everything` is set."""
    listed = list(skips)
    if listed:
        yield heading
    shown = listed if everything else listed[:_LONGEST_LIST]
    yield from (f"  {printable(skip.path)}: {why(skip)}" for skip in shown)
    if more := len(listed) - len(shown):
        yield "  " + ngettext(
            "and {n:,} more; --json lists all", "and {n:,} more; --json lists all", more
        ).format(n=more)


def left_lines(heading: str, left: list[Untouched]) -> Iterator[str]:
    """Lists what a restore left, under `heading`, and then what it wrote but not quite as it was."""
    everything = any(each.missed for each in left)
    yield from skip_lines(heading, (each for each in left if not each.was_written), everything=everything)
    written = (each for each in left if each.was_written)
    yield from skip_lines(_("Written, but not as it last was:"), written, everything=everything)


def unsaved_lines(skips: Iterable[Skip], *, everything: bool = False) -> Iterator[str]:
    yield from skip_lines(_("Not protected:"), (s for s in skips if s.needs_attention), everything=everything)
    yield from skip_lines(_("Skipped:"), (s for s in skips if not s.needs_attention), everything=everything)


def paused_line(end: int) -> str:
    return _("Saving is paused until {time}. “timemachine resume” ends the pause.").format(time=when(end))


def iso_time(moment: int | None) -> str | None:
    return None if moment is None else local_time(moment).isoformat()


def file_line(snapshot: Snapshot, text: str, moment: int | None = None) -> str:
    return log_line(snapshot, printable(text), moment)


def answer_saved(context: Context, folder: ProtectedFolder, saved: Saved) -> int:
    """Prints the result of a save, and returns the exit code."""
    snapshot = saved.snapshot
    if not saved.created:
        message = _("Nothing has changed since snapshot {id} ({files}).")
    else:
        message = (
            _("Saved checkpoint “{name}” ({id}, {files}).")
            if snapshot.name
            else _("Saved snapshot {id} ({files}).")
        )
    headline = message.format(
        name=snapshot.name, id=short_id(snapshot), files=count_files(snapshot.root.files)
    )
    context.answer(
        lambda: {
            "snapshot": snapshot_json(snapshot, folder.history.every_branch()),
            "created": saved.created,
            "skipped": [skip_json(skip) for skip in saved.skipped],
        },
        lambda: [headline, *unsaved_lines(saved.skipped)],
    )
    return INCOMPLETE if any(skip.is_failure for skip in saved.skipped) else DONE


def answer_outcome(
    context: Context, outcome: Outcome, headline: str, dry_run: bool = False, extra: Json | None = None
) -> int:
    """Prints the result or the preview of a restore, and returns the exit code. `extra` joins the JSON."""

    def lines() -> Iterator[str]:
        yield from map(change_line, outcome.changes)
        yield from left_lines(_("Left as it is:"), outcome.left)
        if any(left.reason is SkipReason.CLOUD_ONLY for left in outcome.left):
            yield _(
                "A file that is only in the cloud is never replaced. Add --to DIR for a copy of its saved version."
            )
        if dry_run:
            yield (
                _("This was a preview; nothing was changed.")
                if outcome.changes
                else _("Nothing would change.")
            )
            return
        said = results.shortfalls(outcome.left)
        if results.is_worth_retrying(outcome.left):
            said.append(_("Deal with the reasons above, then run this again."))
        elif not said and outcome.changes:
            said = [_("Checked: everything that was to change now matches.")]
        yield " ".join([results.headline_of(outcome, headline), *(said or [_("No file had to change.")])])
        if outcome.safety:
            yield _("The folder was saved first, as {id}. “timemachine undo” takes this back.").format(
                id=short_id(outcome.safety)
            )

    context.answer(
        lambda: {
            **outcome_json(outcome),
            "verified": outcome.verified and not (dry_run and outcome.changes),
            "whole": outcome.is_whole and not (dry_run and outcome.changes),
            **(extra or {}),
        },
        lines,
    )
    unsaved = any(isinstance(left.reason, SkipReason) and left.reason.is_failure for left in outcome.left)
    return DONE if dry_run or (outcome.verified and not unsaved) else INCOMPLETE
