"""What one scan skips. It weighs the rules against what the folder holds, and against what was being saved.

A rule that the user did not spell out never drops something that is being saved.
"""

import os
from collections.abc import Collection, Iterable, Mapping

from msgspec.structs import replace

from timemachine.folder import environments, stable_read
from timemachine.folder.environments import CACHE_MARKER, ENVIRONMENT_MARKER
from timemachine.folder.skip_rules import DEFAULT_PATTERNS, Rules
from timemachine.model import Entry, EntryKind, LoadTree, SkipCause, SkipReason, Tree, name_of, parent_of
from timemachine.system import files

_MOST_COMPARED = 20  # names, to know a renamed folder


class Skipping:
    """The decisions of one scan. Each directory is entered before its names are asked about."""

    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        self._searched: dict[str, SkipReason] = {}  # skipped, but for what an "include" pattern finds there
        self._environments: set[str] = set()  # those that share their folder with the user's files
        self._marked_caches: set[str] = set()

    def enter(self, path: str, names: Collection[str], earlier: Tree, was_saved: bool) -> Entry | None:
        """Takes note of a directory's markers. Returns its entry, if they have it skipped as a whole."""
        if not self._rules.skips_dependencies or (path and self._rules.is_included(path, True)):
            return None
        marker = environments.marker_of_whole(names) if path else None
        # With the marker itself saved, it is the user who has since turned the rule on.
        if marker and (not was_saved or is_being_saved(earlier.get(marker))):
            if not self._rules.may_include_below(path, SkipReason.DEPENDENCIES):
                return _searched_in_vain(SkipReason.DEPENDENCIES)
            self._searched[path] = SkipReason.DEPENDENCIES
        elif ENVIRONMENT_MARKER in names:
            self._environments.add(path)
        elif marker:
            self._marked_caches.add(path)
        return None

    def entry(self, path: str, name: str, is_folder: bool, known: Entry | None) -> Entry | None:
        """The entry of a name that is skipped, or None if it is to be looked at."""
        reason = self._rules.reason(path, name, is_folder)
        if reason is SkipReason.PATTERN and is_being_saved(known):
            reason = reason if self._rules.is_skipped_as_spelled(path, is_folder) else None
        if reason is None and (self._searched or self._environments or self._marked_caches):
            reason = self._by_place(path, is_folder, known)
        if reason is None:
            return None
        if is_folder and self._rules.may_include_below(path, reason):
            self._searched[path] = reason
            return None
        was_saved = known and known.cause == SkipCause.WAS_SAVED
        is_unasked = was_saved and not self._rules.is_skipped_as_spelled(path, is_folder)
        return Entry(EntryKind.UNSAVED, skip=reason, cause=SkipCause.WAS_SAVED if is_unasked else "")

    def is_searched(self, path: str) -> bool:
        return path in self._searched or self._holds_parts(path)

    def is_plain(self, path: str) -> bool:
        """Whether, below a directory and but for markers that are yet to be met, only the rules decide."""
        return path not in self._searched and self._environments.isdisjoint((path, parent_of(path)))

    def instead_of(self, path: str, tree: Tree) -> Entry | None:
        """One skipped entry for a searched directory in which there is nothing to save."""
        if any(entry.is_saved or (entry.skip and entry.skip.needs_attention) for entry in tree.values()):
            return None
        if path in self._searched:
            return _searched_in_vain(self._searched[path])
        return _searched_in_vain(SkipReason.DEPENDENCIES) if tree and self._holds_parts(path) else None

    def _holds_parts(self, path: str) -> bool:
        return name_of(path) in environments.FOLDERS_OF_PARTS and parent_of(path) in self._environments

    def _by_place(self, path: str, is_folder: bool, known: Entry | None) -> SkipReason | None:
        parent = parent_of(path)
        if self._rules.is_included(path, is_folder):
            return None
        if parent in self._searched:
            return self._searched[parent]
        is_part = (parent in self._marked_caches and name_of(path) == CACHE_MARKER) or any(
            environments.is_part(path.removeprefix(top + "/") if top else path)
            for top in (parent, parent_of(parent))
            if top in self._environments
        )
        return SkipReason.DEPENDENCIES if is_part and not is_being_saved(known) else None


def is_being_saved(known: Entry | None) -> bool:
    return known is not None and known.is_saved and (not known.is_folder or known.files > 0)


def renamed_out_of_saving(
    location: str, earlier: Tree, found: Mapping[str, Entry | None], gone: Iterable[str], load: LoadTree
) -> dict[str, Entry]:
    """Those of a directory's newly skipped names that are saved things renamed, each marked as such."""
    saved = [earlier[name] for name in gone if is_being_saved(earlier[name])]
    return {
        name: replace(entry, cause=SkipCause.WAS_SAVED)
        for name, entry in (found.items() if saved else ())
        if entry
        and entry.skip in DEFAULT_PATTERNS
        and name not in earlier
        and any(_is_at(os.path.join(location, name), each, load) for each in saved)
    }


def _is_at(location: str, saved: Entry, load: LoadTree) -> bool:
    if saved.is_folder:
        inside = [(name, entry) for name, entry in load(saved).items() if is_being_saved(entry)]
        return any(
            _is_at(os.path.join(location, name), entry, load) for name, entry in inside[:_MOST_COMPARED]
        )
    try:
        status = files.status_of(location)
    except OSError:  # no such thing there
        return False
    return (status.st_size, stable_read.modified_time(status)) == (saved.size, saved.mtime)


def _searched_in_vain(reason: SkipReason) -> Entry:
    return Entry(EntryKind.UNSAVED, skip=reason, cause=SkipCause.SEARCHED)
