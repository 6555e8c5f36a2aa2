"""Restore, undo and switch: save the present, plan, change the folder, check, record."""

from collections.abc import Iterable
from contextlib import ExitStack

from msgspec.structs import replace

from timemachine.errors import Damaged, PlanChanged, StorageFailed, SwitchRefused, TimeMachineError
from timemachine.folder.apply import Changer, is_our_temporary_file
from timemachine.history import presence, reasons, requests, saving
from timemachine.history.differences import diff, list_skips, lookup
from timemachine.history.history import History
from timemachine.history.plan import Plan, make_plan
from timemachine.history.saving import Survey
from timemachine.model import (
    Action,
    Availability,
    Branch,
    Entry,
    EntryKind,
    Left,
    LeftReason,
    Operation,
    Outcome,
    Preview,
    Request,
    Snapshot,
    SnapshotKind,
    Step,
)
from timemachine.store.records import Head, Record
from timemachine.store.trees import Trees
from timemachine.store.writer import Writer, writing
from timemachine.system import durable, files
from timemachine.system.display import printable
from timemachine.system.language import _
from timemachine.system.progress import Progress

_SETTLING_ROUNDS = 10


def preview(history: History, request: Request, progress: Progress) -> Preview:
    request = requests.checked(history, request)
    trees = history.store.scratch_trees()
    missing = presence.availability(history) is Availability.MISSING
    found = trees.save({}, 0) if missing else saving.look(history, trees, progress)
    now = _without_our_leftovers(history, trees, found, sweep=False)
    plan = make_plan(trees.load, now, requests.goal_of(history, trees, now, request))
    return Preview(request, plan.steps, diff(trees.load, now, after_steps(trees, now, plan.steps)), plan.left)


def perform(history: History, request: Request, progress: Progress, seen: Preview | None = None) -> Outcome:
    """With `seen`, does nothing unless the plan is still the one that the user was shown."""
    with writing(history.store, progress) as writer, ExitStack() as held:
        with history.store.errors:
            held.enter_context(history.restore_lock())
        if request.action is Action.SWITCH and history.head().intent:
            # A half-restored folder must not become what a switch back returns to.
            if seen and _essence(preview(history, seen.request, progress).steps) != _essence(seen.steps):
                raise _plan_changed()
            _refuse_if_missed(_Restore(history, writer, requests.GO_BACK, progress).run(None).left)
            seen = None
        return _Restore(history, writer, request, progress).run(seen)


def after_steps(trees: Trees, now: Entry | None, steps: Iterable[Step]) -> Entry:
    edits: dict[str, Entry | None] = {}
    for step in steps:
        if not (step.after and step.after.is_folder):
            edits[step.path] = step.after
        elif step.before and step.before.is_folder:
            edits[step.path] = replace(step.before, mode=step.after.mode)
        else:
            edits[step.path] = trees.save({}, step.after.mode)
    return trees.edit(now, edits)


class _Restore:
    def __init__(self, history: History, writer: Writer, request: Request, progress: Progress) -> None:
        self._history = history
        self._writer = writer
        self._trees = writer.trees
        self._request = requests.checked(history, request)
        self._progress = progress
        self._head = history.head()

    def run(self, seen: Preview | None) -> Outcome:
        request = self._request
        if request.to_branch and request.to_branch.id == self._head.branch:
            return Outcome([], [])
        now, plan = self._secure_present(seen)
        if request.action is Action.SWITCH:
            _refuse_if_missed(plan.left)
        safety, operation = self._record_intent(now.root, plan)
        try:
            result, failed = self._change_folder(now, plan)
            if not (operation.to_branch and failed):
                snapshot = self._record_result(operation, result)
        except (OSError, TimeMachineError) as error:
            raise StorageFailed(
                _(
                    "The restore stopped part-way, but nothing is lost: undo it or run it again. ({cause})"
                ).format(cause=files.explain(error))
            ) from error
        if operation.to_branch and failed:
            _Restore(self._history, self._writer, requests.GO_BACK, Progress()).run(None)
            _refuse_if_missed(failed)
        not_done = {left.path for left in failed}
        done = after_steps(self._trees, now.root, (step for step in plan.steps if step.path not in not_done))
        exact = result.state == self._history.snapshot(operation.source).root.state
        return Outcome(diff(self._trees.load, now.root, done), plan.left + failed, safety, snapshot, exact)

    def _plan(self, now: Entry, request: Request) -> Plan:
        return make_plan(self._trees.load, now, requests.goal_of(self._history, self._trees, now, request))

    def _secure_present(self, seen: Preview | None) -> tuple[Survey, Plan]:
        """Ends when each file that the plan will replace or remove was read just now, and reads back from the packs."""
        if presence.availability(self._history) is Availability.MISSING:
            now = Survey(self._trees.save({}, 0), {})
        else:
            found = saving.survey(self._history, self._writer, self._progress).root
            now = Survey(_without_our_leftovers(self._history, self._trees, found, sweep=True), {})
        reread: set[str] = set()
        for _round in range(_SETTLING_ROUNDS):
            plan = self._plan(now.root, self._request)
            at_risk = {step.path for step in plan.steps if step.before and not step.before.is_folder}
            if at_risk <= reread:
                break
            now = self._read_again(now, at_risk - reread)
            reread |= at_risk
        else:
            raise PlanChanged(
                _("The folder keeps changing. Close the program that is writing to it, then try again.")
            )
        if seen:
            shown = self._plan(now.root, requests.checked(self._history, seen.request))
            if _essence(shown.steps) != _essence(seen.steps):
                self._writer.commit()  # corrects the stat cache, so that the next preview agrees with us
                raise _plan_changed()
        return now, plan

    def _read_again(self, now: Survey, paths: set[str]) -> Survey:
        for healing in (False, True):
            self._writer.store_again = healing
            found = saving.survey(
                self._history, self._writer, self._progress, paths, hints_suffice=True, last=now.root
            )
            self._writer.store_again = False
            now = Survey(found.root, now.vouched | found.vouched)
            self._writer.commit()
            if self._reads_back(now.root, paths):
                return now
        raise StorageFailed(
            _("The folder could not be saved reliably, so nothing was changed. Check its history’s drive.")
        )

    def _reads_back(self, root: Entry, paths: set[str]) -> bool:
        store = self._history.store
        store.forget_frames()
        load = store.scratch_trees().load
        try:
            for path in paths:
                entry = lookup(load, root, path)
                if entry and entry.kind is EntryKind.FILE and not entry.skip:
                    for _piece in store.read(entry.ref):
                        self._progress.stop_if_cancelled()
        except Damaged:
            return False
        return True

    def _record_intent(self, now: Entry, plan: Plan) -> tuple[Snapshot, Operation]:
        """The safety snapshot and the intent land together, before the first change to the folder."""
        self._progress.stop_if_cancelled()
        request, interrupted = self._request, self._head.intent
        safety = replace(
            saving.new_snapshot(self._history, SnapshotKind.SAFETY, now), precedes=request.action
        )
        to_branch = request.to_branch
        if to_branch and not request.source:
            to_branch = replace(to_branch, origin=safety.id)
        source = interrupted.safety if interrupted and request.settle else request.source or safety.id
        outcome = after_steps(self._trees, now, plan.steps)
        operation = Operation(request.action, source, safety.id, outcome, self._head.branch, to_branch)
        # While an interrupted restore is being settled, its two ends stay the ones to return to.
        intent = interrupted if interrupted and request.settle else operation
        self._writer.commit(safety, replace(self._head, intent=intent))
        return safety, intent if request.action is Action.RESTORE else operation

    def _change_folder(self, now: Survey, plan: Plan) -> tuple[Entry, list[Left]]:
        folder = self._history.folder()
        if presence.availability(self._history) is Availability.MISSING:
            folder.mkdir(parents=True)
            durable.flush_folder(folder.parent)
        changer = Changer(
            str(folder), self._history.id, self._history.store.read, now.vouched, self._progress
        )
        changer.apply(plan.steps)
        written = [step.path for step in plan.steps if step.after and not step.after.is_folder]
        result = saving.survey(self._history, self._writer, Progress(), written).root
        mismatched = [
            Left(step.path, LeftReason.MISMATCH, missed=True)
            for step in plan.steps
            if step.path not in changer.left and not self._matches(result, step, changer.held_modes)
        ]
        return result, [*changer.left.values(), *mismatched]

    def _matches(self, result: Entry, step: Step, held_modes: dict[str, int]) -> bool:
        found, wanted = lookup(self._trees.load, result, step.path), step.after
        if found and found.skip:
            return wanted is not None and found.skip.is_rule  # its bytes were checked as they were written
        if found is None or wanted is None:
            return found is wanted
        mode = held_modes.get(step.path, wanted.mode)
        return (found.kind, found.mode) == (wanted.kind, mode) and (
            found.is_folder or found.ref == wanted.ref
        )

    def _record_result(self, operation: Operation, result: Entry) -> Snapshot:
        history = self._history
        changes: list[Record] = []
        branch = operation.to_branch or history.current_branch()
        snapshot = replace(
            saving.new_snapshot(history, SnapshotKind.RESTORE, result, branch), operation=operation
        )
        if operation.to_branch and self._request.settle:
            # The branch being left ends on the folder as it was, not on the half-switched one.
            whole = saving.new_snapshot(history, SnapshotKind.SAFETY, history.snapshot(operation.safety).root)
            changes.append(replace(whole, precedes=Action.SWITCH))
            snapshot = replace(snapshot, sequence=snapshot.sequence + 1)
        if history.store.record(Branch, branch.id) is None:
            changes.append(branch)
        self._writer.commit(*changes, snapshot, Head(branch.id, snapshot.id), *saving.place_news(history))
        return snapshot


def _without_our_leftovers(history: History, trees: Trees, now: Entry, *, sweep: bool) -> Entry:
    """Temporary files from a restore that crashed are not the user's, and must not keep a folder from going."""
    ours = [skip.path for skip in list_skips(trees.load, now) if is_our_temporary_file(skip.path, history.id)]
    if sweep:
        Changer(str(history.folder()), history.id, history.store.read, {}, Progress()).sweep(ours)
    return trees.edit(now, dict.fromkeys(ours)) if ours else now


def _essence(steps: list[Step]) -> list[tuple[object, ...]]:
    """Steps without the times and skips that a user would not call a change."""
    return [
        (
            step.path,
            *(
                entry and (entry.kind, entry.mode, entry.is_folder or entry.ref)
                for entry in (step.before, step.after)
            ),
        )
        for step in steps
    ]


def _plan_changed() -> PlanChanged:
    return PlanChanged(
        _("The folder changed while the preview was open. Check the new list, then confirm again.")
    )


def _refuse_if_missed(leftovers: list[Left]) -> None:
    for left in leftovers:
        if left.missed:
            raise SwitchRefused(
                _(
                    "The folder stays on its branch, because of {path}: {reason}. "
                    "Close that file or move it out of the folder, then switch again."
                ).format(path=printable(left.path), reason=reasons.why_left(left))
            )
