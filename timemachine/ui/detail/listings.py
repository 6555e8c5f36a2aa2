"""The three ways to list a snapshot's files. Each is made in the background, and knows how to show its rows."""

from collections.abc import Iterator

from msgspec import Struct

from timemachine.history.diff import FolderView
from timemachine.history.reasons import why_skipped
from timemachine.model import Change, ChangeKind, Entry, EntryKind, SkipReason, Snapshot, join, name_of
from timemachine.search.file_history import DeletedFile
from timemachine.service.describe import count_files, where_moved
from timemachine.service.protected_folder import ProtectedFolder
from timemachine.system.display import printable, size_text
from timemachine.system.language import _
from timemachine.ui import times
from timemachine.ui.cached_jobs import Summaries
from timemachine.ui.detail.preview import Pair, Side
from timemachine.ui.widgets.item_list import Item, name_and_place, pill_for


class ChangeListing(Struct, frozen=True):
    """The files that differ between two snapshots, or between a snapshot and the folder now."""

    folder: ProtectedFolder
    before: Snapshot | None
    after: Snapshot | None  # None is the folder now
    rows: list[Change]

    def present(self, change: Change, summaries: Summaries) -> Item:
        entry = change.entry
        if change.kind is ChangeKind.MOVED:
            note = where_moved(change)
        elif entry.kind is not EntryKind.FILE:
            note = _("folder") if entry.is_folder else _("link")
        elif change.before and change.after and change.before.ref == change.after.ref:
            note = _("only its permissions")
        elif change.before and change.before.was_cleaned_up:
            note = size_text(entry.size)
        else:
            pair = self.pair(change)
            summary = (
                summaries.of(pair.version(pair.before), pair.version(pair.after)) if change.after else ""
            )
            note = summary or size_text(entry.size)
        return Item(*name_and_place(change.path), note, pill_for(change.kind), change.kind)

    def pair(self, change: Change) -> Pair:
        after = Side(_("After") if self.after else _("Now"), self.after, change.path, change.after)
        if self.before is None:
            return Pair(self.folder, None, Side(_("Saved"), self.after, change.path, change.after))
        return Pair(self.folder, Side(_("Before"), self.before, change.paths[-1], change.before), after)


class FileRow(Struct, frozen=True):
    """One file or subfolder in a `FileListing`."""

    path: str
    entry: Entry
    is_open: bool


class FileListing(Struct, frozen=True):
    """The files of a snapshot, or of the folder now, as a tree with only the opened subfolders listed."""

    folder: ProtectedFolder
    snapshot: Snapshot | None
    rows: list[FileRow]

    def present(self, row: FileRow, summaries: Summaries) -> Item:
        entry = row.entry
        if entry.was_cleaned_up:
            note = why_skipped(SkipReason.TOO_LARGE, entry.cause)
        elif entry.skip:
            kept = _("an earlier version: {reason}") if entry.is_saved else _("not saved: {reason}")
            note = kept.format(reason=why_skipped(entry.skip, entry.cause))
        elif entry.kind is EntryKind.FILE:
            note = f"{size_text(entry.size)} · {times.when(entry.mtime)}"
        else:
            note = count_files(entry.files) if entry.is_folder else _("link")
        return Item(
            name_and_place(row.path)[0],
            note=note,
            icon="folder" if entry.is_folder else "file",
            level=row.path.count("/") + 1,
            expanded=row.is_open if entry.is_folder else None,
        )

    def pair_of_two(self, one: FileRow, other: FileRow) -> Pair | None:
        """Two files against each other, the one that was changed earlier on the left."""
        rows = sorted((one, other), key=lambda row: row.entry.mtime)
        sides = [Side(printable(name_of(row.path)), self.snapshot, row.path, row.entry) for row in rows]
        return (
            Pair(self.folder, sides[0], sides[1])
            if all(row.entry.kind is EntryKind.FILE for row in rows)
            else None
        )

    def pair(self, row: FileRow) -> Pair:
        return Pair(
            self.folder,
            None,
            Side(_("Saved") if self.snapshot else _("Now"), self.snapshot, row.path, row.entry),
        )


def file_rows(view: FolderView, folder: Entry, path: str, opened: frozenset[str]) -> Iterator[FileRow]:
    children = view.load(folder)
    for name in sorted(children, key=lambda name: (not children[name].is_folder, name.casefold())):
        entry, child = children[name], join(path, name)
        if not (entry.skip and entry.skip.is_clutter):
            is_open = entry.is_folder and child in opened
            yield FileRow(child, entry, is_open)
            yield from file_rows(view, entry, child, opened) if is_open else ()


class DeletedListing(Struct, frozen=True):
    """The files that the history holds but the folder no longer does."""

    folder: ProtectedFolder
    rows: list[DeletedFile]

    def present(self, row: DeletedFile, summaries: Summaries) -> Item:
        note = _("deleted {time}").format(time=times.when_in_sentence(row.deleted_at))
        if row.lives_on:
            note = _("{deleted}; still on “{branch}”").format(deleted=note, branch=printable(row.lives_on))
        elif row.entry.is_folder and row.entry.files:
            note = f"{count_files(row.entry.files)}, {note}"
        icon = "folder" if row.entry.is_folder else "file"
        return Item(*name_and_place(row.path), note, icon=icon, link=_("Bring back"))

    def pair(self, row: DeletedFile) -> Pair:
        return Pair(self.folder, None, Side(_("Last saved"), row.last, row.path, row.entry))


Listing = ChangeListing | FileListing | DeletedListing
