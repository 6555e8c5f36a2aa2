"""The whole plan for a request: its steps, with databases and packages kept whole and skipped files accounted for."""

import time
from collections.abc import Iterator
from contextlib import suppress

from msgspec.structs import replace

from timemachine.errors import Damaged, PlanChanged
from timemachine.history.diff import lookup
from timemachine.history.history import History
from timemachine.history.packages import document_of
from timemachine.history.restore import requests
from timemachine.history.restore.plan import Goal, Plan
from timemachine.history.restore.whole_packages import plan_with_packages
from timemachine.history.skipped_changes import is_loss, skipped_changes
from timemachine.model import (
    ChangeKind,
    Entry,
    EntryKind,
    LoadTree,
    Request,
    Step,
    Untouched,
    UntouchedReason,
    ancestors,
    parent_of,
)
from timemachine.store.trees import Trees
from timemachine.system.display import printable
from timemachine.system.language import _

_APART = 1000  # nanoseconds between the dates of files that are dated now


def plan_for(history: History, trees: Trees, now: Entry, request: Request) -> Plan:
    goal = requests.goal_of(history, trees, now, request)
    plan = plan_with_packages(history, trees.load, now, goal)
    if goal.answers_for_skipped and not request.settle:
        with suppress(Damaged):  # the plan has named the folder that cannot be read
            if named := {each.path: each for each in _not_taken_back(trees.load, now, goal, plan)}:
                plan.left = [each for each in plan.left if each.path not in named] + list(named.values())
    if goal.is_dated_now:
        plan.steps = _dated_now(plan.steps)
    _add_rewrites(trees.load, now, request, plan)
    return plan


def _add_rewrites(load: LoadTree, now: Entry, request: Request, plan: Plan) -> None:
    """Adds a step for each file that is edited inside. One that has changed since it was read calls the plan off."""
    for rewrite in request.rewrites:
        if not (request.excluded | request.forced).isdisjoint((rewrite.path, rewrite.answers)):
            continue
        present = lookup(load, now, rewrite.path)
        if not present or present.skip or present.ref != rewrite.based_on:
            message = _("{name} has just changed. Look at its changes again.")
            raise PlanChanged(message.format(name=printable(rewrite.path)))
        plan.left = [
            each
            for each in plan.left
            if (each.path, each.reason) != (rewrite.answers, UntouchedReason.EDITED_SINCE)
        ]
        if rewrite.data is not None:
            after = replace(
                present, ref=rewrite.ref, size=len(rewrite.data), mtime=rewrite.mtime, sparse=False
            )
            plan.steps.append(Step(rewrite.path, present, after))


def _not_taken_back(load: LoadTree, now: Entry, goal: Goal, plan: Plan) -> Iterator[Untouched]:
    """The skipped files that the user would expect to be as they were, and that will not be.

    An undo answers for all that happened to them. A restore answers only for parting them from their folder.
    """
    changing, chosen = {step.path for step in plan.steps}, set(map(document_of, goal.paths))
    named = {each.path for each in plan.left}
    for change in skipped_changes(load, goal.target, goal.base or now):
        path = change.moved_from or change.path
        if path in changing or chosen.isdisjoint((path, *ancestors(path))):
            continue
        if change.kind is ChangeKind.CHANGED and goal.base:
            yield Untouched(path, UntouchedReason.SKIPPED_CHANGED, is_loss(change))
        elif change.kind is ChangeKind.ADDED:
            if goal.base and path not in named and (present := lookup(load, now, path)) and present.skip:
                yield Untouched(path, present.skip, detail=present.cause)
        elif lookup(load, now, path):
            continue
        elif change.kind is ChangeKind.MOVED:
            if goal.base or parent_of(path) in changing:
                yield Untouched(path, UntouchedReason.SKIPPED_MOVED, is_loss(change), change.path)
        elif goal.base:
            yield Untouched(path, UntouchedReason.SKIPPED_REMOVED, is_loss(change))


def _dated_now(steps: list[Step]) -> list[Step]:
    """The steps with their files dated now, but still in the order of their old dates, which `make` goes by."""
    dates = {step.after.mtime for step in steps if step.after and step.after.kind is EntryKind.FILE}
    now = time.time_ns()
    renewed = {date: now - age * _APART for age, date in enumerate(sorted(dates, reverse=True))}
    return [
        replace(step, after=replace(step.after, mtime=renewed[step.after.mtime]))
        if step.after and step.after.kind is EntryKind.FILE
        else step
        for step in steps
    ]
