"""Putting chosen changes back in a file as it is today."""

from msgspec import Struct

from timemachine.compare.edit.values import Merged, Selection
from timemachine.history.versions.comparisons import Comparisons
from timemachine.history.versions.temp_copies import Version
from timemachine.model import Action, Request, Snapshot
from timemachine.service.inside.present import present_version, rewrite_of
from timemachine.service.protected_folder import ProtectedFolder
from timemachine.system.progress import Progress


class Wish(Struct, frozen=True):
    """Changes between two versions of a file that are to be taken back."""

    source: Snapshot  # holds `before`
    before: Version
    after: Version | None  # None is the file as it is now
    at: Snapshot | None  # holds `after`, if any snapshot does
    selection: Selection


class Prepared(Struct, frozen=True):
    """What putting back would give. Nothing has been stored or changed."""

    today: Version
    merged: Merged
    request: Request | None  # None while something is refused or clashes


def prepare(folder: ProtectedFolder, wish: Wish, editor: Comparisons, progress: Progress) -> Prepared:
    path, at = (wish.after.path, wish.at) if wish.after else (wish.before.path, wish.source)
    today = present_version(folder.history, path, at, folder.view_now(progress), progress)
    merged = editor.merge(wish.after or today, today, wish.before, wish.selection, progress)
    request = Request(
        action=Action.RESTORE, source=wish.source.id, paths=(), rewrites=(rewrite_of(today, merged.data),)
    )
    return Prepared(today, merged, request if merged.complete else None)
