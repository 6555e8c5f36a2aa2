"""Restoring a package as one document: all its parts from one snapshot, or none of them."""

from collections.abc import Iterable, Mapping

from msgspec.structs import replace

from timemachine.errors import BadInput
from timemachine.history.diff import lookup, paths_of
from timemachine.history.history import History
from timemachine.history.packages import document_of, has_package_name, is_package, package_around, package_of
from timemachine.history.reasons import why_left
from timemachine.history.restore.plan import Goal, Plan
from timemachine.history.restore.whole_databases import plan_with_databases
from timemachine.model import Entry, LoadTree, Step, Untouched, UntouchedReason, name_of, same
from timemachine.system.display import printable
from timemachine.system.language import _


def plan_with_packages(history: History, load: LoadTree, now: Entry, goal: Goal) -> Plan:
    """`plan_with_databases`, where choosing, leaving or forcing one part of a package does so for all of it."""

    def packages_among(paths: Iterable[str]) -> set[str]:
        named = filter(has_package_name, set(map(document_of, paths)))
        roots = (now, goal.target)
        return {path for path in named if any(is_package(path, lookup(load, root, path)) for root in roots)}

    goal = replace(
        goal,
        paths=tuple(dict.fromkeys(map(document_of, goal.paths))),
        forced=frozenset(map(document_of, goal.forced)),
        held=frozenset(packages_among(goal.excluded)),
    )
    plan = plan_with_databases(history, load, now, goal)
    packages = packages_among(each.path for rows in (plan.steps, plan.left) for each in rows)
    if not packages:
        return plan
    # Of one that is gone, whatever can be brought back is better than nothing.
    present = {path for path in packages if (entry := lookup(load, now, path)) and _has_content(entry)}
    held: dict[str, Untouched] = {}
    for left in plan.left:
        if (package := document_of(left.path)) in present and _spoils_the_whole(load, now, goal, left):
            held.setdefault(package, _for_the_whole(left))
    if goal.base is not None:
        forced = plan_with_databases(history, load, now, replace(goal, forced=goal.forced | packages))
        # Where an undo would do less than a restore, it would mix old parts with later work.
        spared = {step.path for step in forced.steps} - {step.path for step in plan.steps}
        for package in sorted(packages.intersection(map(document_of, spared))):
            held.setdefault(package, Untouched(package, UntouchedReason.EDITED_SINCE))
    if held:
        plan = plan_with_databases(history, load, now, replace(goal, held=goal.held.union(held)))
        plan.left += held.values()
    plan.packages = _steps_by_package(plan, present)
    return plan


def with_packages(load: LoadTree, root: Entry, versions: Mapping[str, Entry]) -> dict[str, Entry]:
    """These versions from `root`, with each part of a package replaced by the package that it was in there."""
    found = {}
    for path, version in versions.items():
        if (package := package_around(path)) is None:
            found[path] = version
            continue
        # The package may have had another name then.
        origins = [path] if same(lookup(load, root, path), version) else list(paths_of(load, root, version))
        inside = path.removeprefix(package)
        sources = {
            source: entry
            for origin in origins
            if (source := package_around(origin))
            and (source == package or origin == source + inside)
            and (entry := lookup(load, root, source))
        }
        if package not in sources and len(sources) != 1:
            message = _(
                "{part} is a part of {name}, which is only restored whole. Choose a version of {name}."
            )
            raise BadInput(message.format(part=printable(name_of(path)), name=printable(name_of(package))))
        found[package] = replace(sources.get(package) or sources.popitem()[1], skip=None)
    return found


def failures_by_package(plan: Plan, failed: list[Untouched]) -> list[Untouched]:
    """What went wrong while the folder was changed, said once for each package."""
    others, within = [], dict[str, list[Untouched]]()
    for left in failed:
        if (package := document_of(left.path)) in plan.packages:
            within.setdefault(package, []).append(left)
        else:
            others.append(left)
    for package, own in within.items():
        cause = min(own, key=lambda left: left.reason is UntouchedReason.WITH_DATABASE)
        steps = {step.path for step in plan.steps if document_of(step.path) == package}
        if steps <= {left.path for left in own if left.reason is not UntouchedReason.MISMATCH}:
            others.append(_for_the_whole(cause))
        else:
            detail = f"{printable(name_of(cause.path))}: {why_left(cause)}"
            others.append(Untouched(package, UntouchedReason.PART_WAY, True, detail))
    return others


def _has_content(entry: Entry) -> bool:
    return not entry.is_folder or entry.files > 0


def _spoils_the_whole(load: LoadTree, now: Entry, goal: Goal, left: Untouched) -> bool:
    """Whether the package would be neither the old document nor today's, if all but this path were restored."""
    if left.reason is not UntouchedReason.SKIPPED_THEN or not goal.answers_for_skipped:
        return left.missed and not left.was_written
    present, wanted = (lookup(load, root, left.path) for root in (now, goal.target))
    if not (wanted and wanted.skip and wanted.skip.needs_attention):
        return False
    if present is None:
        return wanted.skip.is_failure
    return wanted.outdated or not same(present, wanted)


def _for_the_whole(left: Untouched) -> Untouched:
    package = document_of(left.path)
    return replace(left, path=package, missed=True, part=left.path[len(package) + 1 :])


def _steps_by_package(plan: Plan, packages: set[str]) -> dict[str, dict[str, Entry | None]]:
    groups: dict[str, dict[str, Entry | None]] = {}
    for step in plan.steps:
        if (package := package_of(step.path, step.before, step.after)) in packages:
            groups.setdefault(package, {})[step.path] = _expected(step)
    for database in plan.databases:  # a path can be in one group only, so the package takes the database in
        if (package := package_around(min(database))) in groups:
            groups[package] |= database
    return groups


def _expected(step: Step) -> Entry | None:
    """Never None, which asks for a look at the disk for each part again, and trips over a name in another case."""
    return step.before or step.after
