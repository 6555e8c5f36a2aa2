"""Restoring a database together with its journals: all from one snapshot, or none of them."""

from collections.abc import Iterable

from msgspec.structs import replace

from timemachine.errors import Damaged
from timemachine.folder import databases
from timemachine.history.diff import lookup, paths_of
from timemachine.history.history import History
from timemachine.history.restore.plan import Goal, Plan, make_plan
from timemachine.model import (
    Entry,
    EntryKind,
    LoadTree,
    Tree,
    Untouched,
    UntouchedReason,
    ancestors,
    join,
    parent_of,
    same,
)
from timemachine.system import files


def plan_with_databases(history: History, load: LoadTree, now: Entry | None, goal: Goal) -> Plan:
    """`make_plan`, where choosing, leaving or forcing one of a database's files does so for all of them."""
    finder = _Finder(history, load, now, goal.target)
    goal = replace(
        goal,
        paths=tuple(finder.widened(goal.paths)),
        excluded=frozenset(finder.widened(goal.excluded)),
        forced=frozenset(finder.widened(goal.forced)),
    )
    plan = make_plan(finder.load, now, goal)
    found = finder.databases_among(each.path for rows in (plan.steps, plan.left) for each in rows)
    if not found:
        return plan
    steps, left = {step.path: step for step in plan.steps}, {each.path: each for each in plan.left}
    held_back: set[str] = set()
    for members in found:
        present = {path: lookup(load, now, path) for path in members}
        plan.databases.append(present)
        reached = (
            _is_as_wanted(steps[path].after if path in steps else entry, lookup(load, goal.target, path))
            for path, entry in present.items()
            if not path.endswith(databases.SHARED_INDEX)
        )
        if not all(reached):
            is_later_work = goal.base is not None and not any(left[p].missed for p in members if p in left)
            reason = UntouchedReason.EDITED_SINCE if is_later_work else UntouchedReason.WITH_DATABASE
            changing = [path for path in members if path in steps]
            plan.left += [Untouched(path, reason, missed=not is_later_work) for path in changing]
            held_back.update(changing)
    if held_back:
        staying = {folder for path in held_back for folder in ancestors(path)}
        plan.steps = [
            step
            for step in plan.steps
            if step.path not in held_back
            and not (step.path in staying and not (step.after and step.after.is_folder))
        ]
    return plan


def with_journals(history: History, root: Entry, versions: dict[str, Entry]) -> dict[str, Entry | None]:
    """These versions of files from `root` and, for those of a database, its other files there (None if absent).

    A version may be meant for another path than it has in `root`, and then its journals follow it.
    """
    load, found = history.store.trees.peek, dict[str, Entry | None]()
    for path, version in versions.items():
        if not databases.may_be_part(path, version.size):
            continue
        origin = path if same(lookup(load, root, path), version) else None
        if origin is None and _starts_a_part(history, version):
            origin = min(
                paths_of(load, root, version),
                key=lambda each: parent_of(each) != parent_of(path),
                default=None,
            )
        if origin:
            entries = [lookup(load, root, member) for member in databases.members(origin)]
            if any(_starts_a_part(history, entry) for entry in entries):
                found |= zip(databases.members(path), map(_as_saved, entries), strict=True)
    return found | versions


class _Finder:
    """Tells which paths belong to a database that has a journal, in the folder or in the tree to be restored."""

    def __init__(self, history: History, load: LoadTree, now: Entry | None, target: Entry) -> None:
        self._history, self._load, self._now, self._target = history, load, now, target
        self._with_journal: dict[str, set[str]] = {}
        self._journals: dict[bytes, list[str]] = {}  # by the tree that lists them

    def load(self, folder: Entry | None) -> Tree:
        """Notes the names of journals on the way, so that no tree is read again for them."""
        tree = self._load(folder)
        if folder and folder.is_folder and folder.ref not in self._journals:
            self._journals[folder.ref] = [name for name in tree if name.endswith(databases.JOURNAL_SUFFIXES)]
        return tree

    def widened(self, paths: Iterable[str]) -> list[str]:
        paths = list(paths)
        return list(dict.fromkeys([*paths, *(path for each in self.databases_among(paths) for path in each)]))

    def databases_among(self, paths: Iterable[str]) -> list[tuple[str, ...]]:
        named = map(databases.database_of, paths)
        journalled = dict.fromkeys(path for path in named if path in self._journalled_in(parent_of(path)))
        return [databases.members(path) for path in journalled if self._is_database(path)]

    def _journalled_in(self, folder: str) -> set[str]:
        if folder not in self._with_journal:
            try:
                names = [
                    name for root in (self._now, self._target) for name in self._journals_in(root, folder)
                ]
            except Damaged:  # the plan leaves this folder, and says why
                names = []
            self._with_journal[folder] = {databases.database_of(join(folder, name)) for name in names}
        return self._with_journal[folder]

    def _journals_in(self, root: Entry | None, path: str) -> list[str]:
        if not ((folder := lookup(self._load, root, path)) and folder.is_folder):
            return []
        if folder.ref not in self._journals:
            self.load(folder)
        return self._journals[folder.ref]

    def _is_database(self, path: str) -> bool:
        if self._now and databases.is_database_at(files.long_path(self._history.folder() / path)):
            return True
        saved = (lookup(self._load, self._target, member) for member in databases.members(path))
        return any(_starts_a_part(self._history, entry) for entry in saved)


def _is_as_wanted(result: Entry | None, wanted: Entry | None) -> bool:
    if wanted and not wanted.is_saved:  # nothing was kept of it, so only its absence fits the rest
        return result is None
    return same(result, wanted) and not (result and result.outdated)


def _as_saved(entry: Entry | None) -> Entry | None:
    return replace(entry, skip=None, outdated=False, cause="") if entry and entry.is_saved else None


def _starts_a_part(history: History, entry: Entry | None) -> bool:
    if entry is None or entry.kind is not EntryKind.FILE:
        return False
    try:
        return databases.is_database_part(next(history.read(entry), b""))
    except Damaged:  # writing it fails, and says why
        return False
