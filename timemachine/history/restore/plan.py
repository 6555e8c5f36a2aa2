"""What a restore will do, as a pure function of trees. The preview and the restore both call it."""

from dataclasses import dataclass, field

from msgspec import Struct
from msgspec.structs import replace

from timemachine.errors import Damaged
from timemachine.folder.skip_rules import is_file_managers
from timemachine.model import (
    Entry,
    LoadTree,
    SkipReason,
    Step,
    Untouched,
    UntouchedReason,
    ancestors,
    join,
    same,
)
from timemachine.system.clock import local_time


class Goal(Struct, frozen=True):
    """The tree that a restore works towards, and the paths that it may touch."""

    target: Entry
    base: Entry | None = None  # for an undo: take back only what differs between this and the target
    paths: tuple[str, ...] = ("",)
    excluded: frozenset[str] = frozenset()
    forced: frozenset[str] = frozenset()
    held: frozenset[str] = frozenset()  # left as they are, with all that is in them
    use_stale: bool = False  # for a copy, the last saved version is better than none
    # A switch is refused if it misses anything, and files that a rule skips belong to no branch.
    answers_for_skipped: bool = True
    is_dated_now: bool = False  # so that build tools see the files as changed


@dataclass
class Plan:
    """The steps that lead to a goal, and the paths that are left as they are."""

    steps: list[Step] = field(default_factory=list)  # each folder comes before its contents
    left: list[Untouched] = field(default_factory=list)
    # What is now at the paths of each database that the plan concerns.
    databases: list[dict[str, Entry | None]] = field(default_factory=list)
    # The paths that change in each package that is there now.
    packages: dict[str, dict[str, Entry | None]] = field(default_factory=dict)

    @property
    def together(self) -> list[dict[str, Entry | None]]:
        """The groups of paths that change only if all of them can."""
        return [*self.databases, *self.packages.values()]


def make_plan(load: LoadTree, now: Entry | None, goal: Goal) -> Plan:
    planner = _Planner(load, goal)
    planner.children("", now, goal.target, goal.base, "" in goal.paths, goal.base is not None)
    return planner.plan


class _Planner:
    def __init__(self, load: LoadTree, goal: Goal) -> None:
        self.plan = Plan()
        self._load = load
        self._goal = goal
        self._chosen = set(goal.paths)
        self._above_chosen = {folder for path in goal.paths for folder in ancestors(path)}

    def children(
        self,
        path: str,
        now: Entry | None,
        target: Entry | None,
        base: Entry | None,
        chosen: bool,
        undoing: bool,
    ) -> bool:
        """Plan for a folder's contents, and say whether all of them will end up as the target has them."""
        present, wanted, former = self._load(now), self._load(target), self._load(base)
        reached = True
        # Most of a large directory is as it should be, and needs no visit.
        alike = {
            name for name, had in present.items() if chosen and had == wanted.get(name) and _is_whole(had)
        }
        for name in sorted((present.keys() | wanted.keys()) - alike):
            child = join(path, name)
            is_chosen = chosen or child in self._chosen
            if target is None and is_file_managers(name) and present[name].skip is SkipReason.SYSTEM:
                continue  # it goes if its folder does
            if is_chosen or child in self._above_chosen:
                reached &= self._visit(
                    child, present.get(name), wanted.get(name), former.get(name), is_chosen, undoing
                )
            else:
                reached = False
        return reached

    def _visit(
        self,
        path: str,
        now: Entry | None,
        target: Entry | None,
        base: Entry | None,
        chosen: bool,
        undoing: bool,
    ) -> bool:
        if path in self._goal.held:
            return same(now, target)
        undoing = undoing and path not in self._goal.forced
        if undoing and same(base, target):
            return same(now, target)
        if now and now.skip:
            self._leave_skipped(path, now, now.skip, target)
            return False
        if target and target.was_cleaned_up:
            is_there = now is not None and now.ref == target.ref
            if not is_there and path not in self._goal.excluded:
                self.plan.left.append(Untouched(path, UntouchedReason.CLEANED_UP, missed=True))
            return is_there
        if target and target.skip:
            if not self._takes_stale(now, target, undoing):
                if target.skip.needs_attention or (now and not target.skip.is_clutter):
                    self.plan.left.append(Untouched(path, UntouchedReason.SKIPPED_THEN, path in self._chosen))
                return now is None
            if target.outdated and chosen and path not in self._goal.excluded:
                date = f"{local_time(target.mtime):%Y-%m-%d %H:%M}"
                self.plan.left.append(Untouched(path, UntouchedReason.OLDER_VERSION, True, date))
            target = replace(target, skip=None, outdated=False, cause="", stamp=b"")
        if now and same(now, target) and not now.skips:
            return True
        try:
            self._load(target)
            self._load(base)
        except Damaged:  # only this subfolder is lost
            self.plan.left.append(Untouched(path, UntouchedReason.DAMAGED, missed=True))
            return False
        if now and now.is_folder and target and target.is_folder:
            mode_is_ours = not undoing or not (base and base.is_folder) or base.mode != target.mode
            if chosen and mode_is_ours and now.mode != target.mode and path not in self._goal.excluded:
                self.plan.steps.append(Step(path, now, target))
            return self.children(path, now, target, base, chosen, undoing)
        if path in self._goal.excluded and not (target and target.is_folder and now is None):
            return False
        if undoing and _edited_since(now, target, base):
            self.plan.left.append(Untouched(path, UntouchedReason.EDITED_SINCE))
            return False
        if now and now.is_folder:
            return self._take_folder_away(path, now, target, base, chosen, undoing)
        if target and target.is_folder:
            return self._bring_folder(path, now, target, base, chosen, undoing)
        if chosen:
            self.plan.steps.append(Step(path, now, target))
        return chosen

    def _takes_stale(self, now: Entry | None, target: Entry, undoing: bool) -> bool:
        """Whether to write the last saved version of a file that was skipped. It never replaces a present one."""
        is_lost = now is None and target.skip is SkipReason.TOO_LARGE and self._goal.answers_for_skipped
        return target.is_saved and (self._goal.use_stale or (is_lost and not undoing))

    def _take_folder_away(
        self, path: str, now: Entry, target: Entry | None, base: Entry | None, chosen: bool, undoing: bool
    ) -> bool:
        position = len(self.plan.steps)
        emptied = self.children(path, now, None, base, chosen, undoing)
        if chosen and emptied:
            self.plan.steps.insert(position, Step(path, now, target))
        elif chosen and now.skips:
            self.plan.left.append(Untouched(path, UntouchedReason.HOLDS_SKIPPED, missed=target is not None))
        elif chosen and target:
            self.plan.left.append(Untouched(path, UntouchedReason.IN_THE_WAY, missed=not undoing))
        return chosen and emptied

    def _bring_folder(
        self, path: str, now: Entry | None, target: Entry, base: Entry | None, chosen: bool, undoing: bool
    ) -> bool:
        position = len(self.plan.steps)
        complete = self.children(path, None, target, base, chosen, undoing)
        # With no contents to hold, it returns only for its own sake, and not if it was deleted since.
        for_itself = chosen and complete and not (undoing and base and base.is_folder)
        if len(self.plan.steps) > position or (for_itself and path not in self._goal.excluded):
            self.plan.steps.insert(position, Step(path, now, target))
            return complete
        return False

    def _leave_skipped(self, path: str, now: Entry, reason: SkipReason, target: Entry | None) -> None:
        wanted = target if target and not target.skip else None
        if target and target.skip:
            missed = False
        elif reason.is_rule:
            is_expected = reason is SkipReason.TOO_LARGE or path in self._chosen
            is_there = same(now, wanted) and not now.outdated
            missed = self._goal.answers_for_skipped and is_expected and wanted is not None and not is_there
        elif now.is_saved:
            missed = now.outdated or wanted is None or now.content != wanted.content
        else:
            missed = wanted is not None or reason.is_failure
        if reason.needs_attention or wanted or (target is None and not reason.is_clutter):
            self.plan.left.append(Untouched(path, reason, missed, now.cause))


def _is_whole(entry: Entry) -> bool:
    return not (entry.skip or entry.skips)


def _edited_since(now: Entry | None, target: Entry | None, base: Entry | None) -> bool:
    if now is None:
        # A folder's contents answer for it. And a crash can fall between removing one kind and making the other.
        return base is not None and not base.is_folder and not (target and target.is_folder)
    if base is None or now.kind is not base.kind:
        return True
    return not now.is_folder and now.ref != base.ref
