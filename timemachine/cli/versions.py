"""What `diff` and `put-back` share: the changes between two moments, and the two versions of one file."""

from timemachine.history.diff import changes_between, within
from timemachine.history.reasons import cleaned_up
from timemachine.history.versions.origins import with_renames
from timemachine.history.versions.temp_copies import Version, version_of
from timemachine.model import Change, ChangeKind, Snapshot
from timemachine.service.protected_folder import ProtectedFolder
from timemachine.system.progress import Progress


def compared_versions(
    folder: ProtectedFolder, first: Snapshot, second: Snapshot | None, path: str, progress: Progress
) -> tuple[list[Change], Version | None, Version | None]:
    """The changes at or below `path` and, if that is a file, its versions. With no `second`, the later is now."""
    history, is_live = folder.history, second is None
    before, after = history.view(first), history.view(second) if second else folder.view_now(progress)
    changes = changes_between(before, after, path)
    if any(each.kind in (ChangeKind.ADDED, ChangeKind.REMOVED) for each in changes):
        everything = changes_between(before, after) if path else changes
        changes = within(with_renames(history, everything, progress, is_live=is_live), path)
    if not path:
        return changes, None, None
    moved = next((change for change in changes if change.moved_from and path in change.paths), None)
    new_path, old_path = moved.paths if moved else (path, path)
    old_entry, new_entry = before.entry(old_path), after.entry(new_path)
    if any(entry and entry.was_cleaned_up for entry in (old_entry, new_entry)):
        raise cleaned_up(path)
    old = version_of(history, old_path, old_entry)
    # What is merely skipped now has not been removed.
    return (
        changes,
        old,
        version_of(history, new_path, new_entry, is_live) if not new_entry or new_entry.is_saved else old,
    )
