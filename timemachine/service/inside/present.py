"""Finding a saved file in the folder as it is now, whatever it has been renamed to."""

import hashlib
import time

from timemachine.errors import NotFound, Unavailable
from timemachine.history.diff import FolderView, changes_between
from timemachine.history.history import History
from timemachine.history.reasons import why_skipped
from timemachine.history.versions.origins import with_renames
from timemachine.history.versions.temp_copies import Version
from timemachine.model import Change, EntryKind, Rewrite, Snapshot
from timemachine.search import queries
from timemachine.system.display import printable
from timemachine.system.language import _
from timemachine.system.progress import Progress


def present_version(
    history: History, path: str, at: Snapshot | None, now: FolderView, progress: Progress
) -> Version:
    """Today's version of the file that was at `path` in a snapshot. Raises if it is gone, or is not being saved."""
    name = printable(path)
    while at and (versions := queries.file_history(history, path, at, progress)):
        path, last = versions[0].path, versions[0].snapshot
        renamed = (
            None if versions[0].entry else _new_name(history, history.changes_made_by(last), path, progress)
        )
        path, at = (renamed, last) if renamed and last.sequence > at.sequence else (path, None)
    if not now.entry(path) and (tip := history.tip()):
        path = (
            _new_name(history, changes_between(history.view(tip), now), path, progress, is_live=True) or path
        )
    entry = now.entry(path)
    if entry and entry.skip:
        message = _("{name} is not being saved ({reason}), so it is not changed.")
        raise Unavailable(message.format(name=printable(path), reason=why_skipped(entry.skip, entry.cause)))
    if not entry or entry.kind is not EntryKind.FILE:
        raise NotFound(
            _("{name} is no longer in the folder. Bring the whole file back first.").format(name=name)
        )
    return Version(history, path, entry, is_live=True)


def rewrite_of(today: Version, data: bytes | None, answers: str = "") -> Rewrite:
    ref = today.entry.ref if data is None else hashlib.sha256(data).digest()
    return Rewrite(today.path, today.entry.ref, data, ref, time.time_ns(), answers or today.path)


def _new_name(
    history: History, changes: list[Change], path: str, progress: Progress, *, is_live: bool = False
) -> str | None:
    moves = with_renames(history, changes, progress, is_live=is_live)
    return next((each.path for each in moves if each.moved_from == path), None)
