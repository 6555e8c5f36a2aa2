"""The three sets of files that can be listed. Each is made in the background, and knows how to show its rows."""

from msgspec import Struct
from msgspec.structs import replace

from timemachine.history.diff import FolderView
from timemachine.history.packages import is_package, is_plain_folder
from timemachine.history.reasons import why_skipped
from timemachine.model import (
    Change,
    ChangeKind,
    Entry,
    EntryKind,
    LoadTree,
    Skip,
    SkipReason,
    Snapshot,
    name_of,
)
from timemachine.search.file_history import DeletedFile
from timemachine.service.describe import count_files, where_moved
from timemachine.service.protected_folder import ProtectedFolder
from timemachine.system.display import printable, size_text
from timemachine.system.language import _
from timemachine.ui import gists, times
from timemachine.ui.cached_jobs import Summaries
from timemachine.ui.sides import Pair, Side
from timemachine.ui.widgets.item_list import Item, name_and_place, pill_for


def _item(path: str, entry: Entry, notes: list[str]) -> Item:
    is_folder = is_plain_folder(path, entry)
    return Item(
        *name_and_place(path),
        notes[0],
        brief_notes=notes[1:],
        icon="folder" if is_folder else "",
        file="" if is_folder else path,
    )


class ChangeListing(Struct, frozen=True):
    """The files that differ between two snapshots, or between a snapshot and the folder now."""

    folder: ProtectedFolder
    before: Snapshot | None
    after: Snapshot | None  # None is the folder now
    rows: list[Change]
    branches: tuple[str, str] = ("", "")
    load: LoadTree | None = None  # reads the packages of the folder now

    def present(self, change: Change, summaries: Summaries) -> Item:
        item = _item(change.path, change.entry, self._notes(change, summaries))
        return replace(item, pill=pill_for(change.kind), kind=change.kind)

    def _notes(self, change: Change, summaries: Summaries) -> list[str]:
        entry = change.entry
        if change.kind is ChangeKind.MOVED:
            return [where_moved(change)]
        if entry.kind is not EntryKind.FILE and not is_package(change.path, entry):
            return [_("folder") if entry.is_folder else _("link")]
        if change.before and change.after and change.before.content == change.after.content:
            return [_("only its permissions")]
        if not change.after or (change.before and change.before.was_cleaned_up):
            return [size_text(entry.size)]
        pair = self.pair(change)
        gist = summaries.of(pair.version(pair.before), pair.version(pair.after))
        return gists.wordings(gist)[: None if change.before else 1] or [size_text(entry.size)]

    def pair(self, change: Change) -> Pair:
        load = self.load if is_package(change.path, change.after) else None
        after = Side(self.after, change.path, change.after, branch=self.branches[1], load=load)
        before = Side(
            self.before, change.paths[-1], change.before, branch=self.branches[0], moved_to=change.path
        )
        return Pair(self.folder, before if self.before else None, after)


class FileRow(Struct, frozen=True):
    """One file or subfolder in a `FileListing`."""

    path: str
    entry: Entry
    level: int = 0  # in the tree, from 1; 0 among the results of a filter
    is_open: bool = False
    since: ChangeKind | None = None  # what has happened to it since
    files: int = 1  # in a subfolder, with each package as one
    unsaved_part: Skip | None = None  # of a package, whose parts have no rows to say so

    @property
    def is_folder(self) -> bool:
        """A package is listed as a file."""
        return is_plain_folder(self.path, self.entry)


class FileListing(Struct, frozen=True):
    """All the files of a snapshot, or of the folder now."""

    folder: ProtectedFolder
    view: FolderView

    def present(self, row: FileRow, summaries: Summaries) -> Item:
        entry = row.entry
        if entry.was_cleaned_up:
            note = why_skipped(SkipReason.TOO_LARGE, entry.cause)
        elif entry.skip:
            kept = _("an earlier version: {reason}") if entry.is_saved else _("not saved: {reason}")
            note = kept.format(reason=why_skipped(entry.skip, entry.cause))
        elif entry.kind is EntryKind.FILE:
            note = f"{size_text(entry.size)} · {times.when(entry.mtime)}"
        elif part := row.unsaved_part:
            reason = why_skipped(part.reason, part.cause)
            note = _("a part of it is not saved: {reason}").format(reason=reason)
        elif is_package(row.path, entry):  # its parts change without its own date
            note = size_text(entry.size)
        else:
            note = count_files(row.files) if entry.is_folder else _("link")
        item = _item(row.path, entry, [note])
        warnings = {ChangeKind.REMOVED: _("no longer here"), ChangeKind.CHANGED: _("changed since")}
        return replace(
            item,
            context="" if row.level else item.context,
            warning=warnings[row.since] if row.since else "",
            level=row.level,
            expanded=row.is_open if row.is_folder and row.level else None,
        )

    def pair_of_two(self, one: FileRow, other: FileRow) -> Pair | None:
        """Two files against each other, the one that was changed earlier on the left."""
        rows = sorted((one, other), key=lambda row: row.entry.mtime)
        sides = [replace(self._side(row), label=printable(name_of(row.path))) for row in rows]
        are_files = all(side.is_document for side in sides)
        return Pair(self.folder, sides[0], sides[1]) if are_files else None

    def pair(self, row: FileRow) -> Pair:
        return Pair(self.folder, None, self._side(row))

    def _side(self, row: FileRow) -> Side:
        load = self.view.load if not self.view.snapshot and is_package(row.path, row.entry) else None
        return Side(
            self.view.snapshot, row.path, row.entry, load=load, files=row.files if row.is_folder else None
        )


class DeletedListing(Struct, frozen=True):
    """The files that the history holds but the folder no longer does."""

    folder: ProtectedFolder
    rows: list[DeletedFile]

    def present(self, row: DeletedFile, summaries: Summaries) -> Item:
        note = _("deleted {time}").format(time=times.when_in_sentence(row.deleted_at))
        if row.lives_on:
            note = _("{deleted}; still on “{branch}”").format(deleted=note, branch=printable(row.lives_on))
        elif is_plain_folder(row.path, row.entry) and row.entry.files:
            note = f"{count_files(row.files)}, {note}"
        return _item(row.path, row.entry, [note, times.when(row.deleted_at)])

    def pair(self, row: DeletedFile) -> Pair:
        return Pair(
            self.folder,
            None,
            Side(row.last, row.path, row.entry, files=row.files if row.entry.files else None),
        )


Listing = ChangeListing | FileListing | DeletedListing
