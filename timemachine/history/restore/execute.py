"""Restore, undo and switch: save the present, plan, change the folder, check, record."""

import io
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial

from msgspec.structs import replace

from timemachine.errors import Damaged, PlanChanged, StorageFailed, SwitchRefused, TimeMachineError
from timemachine.folder import new_files, room
from timemachine.folder.apply import PlanApplier, is_our_temporary_file
from timemachine.folder.stable_read import Stamp
from timemachine.history import alarms, availability, reasons, saving
from timemachine.history.ancestry import path_mark
from timemachine.history.diff import by_document, diff, list_skips, lookup
from timemachine.history.history import History
from timemachine.history.restore import requests
from timemachine.history.restore.plan import Plan
from timemachine.history.restore.planning import plan_for
from timemachine.history.restore.whole_packages import failures_by_package
from timemachine.history.saving import ScanResult
from timemachine.model import (
    Action,
    Availability,
    Branch,
    Entry,
    EntryKind,
    Operation,
    Outcome,
    Preview,
    Request,
    Snapshot,
    SnapshotKind,
    Step,
    Untouched,
    UntouchedReason,
)
from timemachine.store.read_ahead import read_files
from timemachine.store.records import Record
from timemachine.store.trees import Trees
from timemachine.store.writer import Writer, writing
from timemachine.system import files
from timemachine.system.display import printable
from timemachine.system.language import _
from timemachine.system.progress import Progress

_SETTLING_ROUNDS = 4


def preview(history: History, request: Request, progress: Progress) -> Preview:
    request = requests.checked(history, request)
    trees = history.store.scratch_trees()
    missing = availability.availability(history) is Availability.MISSING
    found = trees.save({}, 0) if missing else saving.scan_only(history, trees, progress)
    now = _without(trees, found, _our_leftovers(history, trees, found))
    plan = plan_for(history, trees, now, request)
    after = after_steps(trees, now, plan.steps)
    changes = diff(trees.load, now, after)
    documents = by_document(trees.load, now, after, changes)
    databases = tuple(map(tuple, plan.databases))
    return Preview(request, plan.steps, changes, plan.left, documents, trees.load, databases)


def perform(history: History, request: Request, progress: Progress, seen: Preview | None = None) -> Outcome:
    """Carry out a request. With `seen`, nothing is done unless the plan is still the one that the user was shown."""
    with writing(history.store, progress) as writer, ExitStack() as held:
        with history.store.errors:
            held.enter_context(history.restore_lock())
        if request.action is Action.SWITCH and history.head().intent:
            # A half-restored folder must not become what a switch back returns to.
            if seen and _essence(preview(history, seen.request, progress).steps) != _essence(seen.steps):
                raise _plan_changed()
            _refuse_if_missed(_go_back_unasked(history, writer, progress).left)
            seen = None
        return _Restore(history, writer, request, progress).run(seen)


def _go_back_unasked(history: History, writer: Writer, progress: Progress) -> Outcome:
    """Take back an interrupted restore. The next undo cannot reverse this, which would half-change the folder."""
    return _Restore(history, writer, requests.GO_BACK, progress, is_undoable=False).run(None)


def after_steps(trees: Trees, now: Entry | None, steps: Iterable[Step]) -> Entry:
    edits: dict[str, Entry | None] = {}
    for step in steps:
        if not (step.after and step.after.is_folder):
            edits[step.path] = step.after
        elif step.before and step.before.is_folder:
            edits[step.path] = replace(step.before, mode=step.after.mode)
        else:
            edits[step.path] = replace(
                trees.save({}, step.after.mode), mtime=step.after.mtime, tags=step.after.tags
            )
    return trees.edit(now, edits)


class _Restore:
    def __init__(
        self, history: History, writer: Writer, request: Request, progress: Progress, is_undoable: bool = True
    ) -> None:
        self._history = history
        self._writer = writer
        self._trees = writer.trees
        self._request = requests.checked(history, request)
        self._progress = progress
        self._head = history.head()
        self._is_undoable = is_undoable
        self._unswept: list[Untouched] = []

    def run(self, seen: Preview | None) -> Outcome:
        request = self._request
        if request.to_branch and request.to_branch.id == self._head.branch:
            return Outcome([], [])
        now, plan = self._secure_present(seen)
        made = [each.data for each in request.rewrites if each.data is not None]
        for data in (*made, *(request.combining.contents if request.combining else ())):
            self._writer.put_file(io.BytesIO(data), len(data))  # stored with the intent, before it is written
        finishing = self._head.intent if request.settle and request.action is Action.RESTORE else None
        if request.action is Action.SWITCH or (finishing and finishing.to_branch):
            _refuse_if_missed(plan.left)
        with _blaming_the_folder():  # refused now, while there is nothing to take back
            room.in_batches(str(self._history.folder()), plan.steps, plan.together)
        safety, operation = self._record_intent(now.root, plan)
        try:
            result, failed = self._change_folder(now, plan)
            left = plan.left + failures_by_package(plan, failed) + self._unswept
            if operation.to_branch and failed:
                _refuse_if_missed(
                    _go_back_unasked(self._history, self._writer, Progress()).left, _half_switched()
                )
            else:
                snapshot = self._record_result(self._with_left_out(operation, left), result, left)
        except SwitchRefused:
            raise
        except (OSError, TimeMachineError) as error:
            raise StorageFailed(
                _(
                    "The restore stopped part-way, but nothing is lost: undo it or run it again. ({cause})"
                ).format(cause=files.explain(error))
            ) from error
        if operation.to_branch:
            _refuse_if_missed(sorted(failed, key=lambda each: each.reason is UntouchedReason.WITH_DATABASE))
        not_done = {each.path for each in failed}
        done = after_steps(self._trees, now.root, (step for step in plan.steps if step.path not in not_done))
        source = self._history.store.record(Snapshot, operation.source)
        exact = source is not None and result.state == source.root.state
        changes = diff(self._trees.peek, now.root, done)
        documents = by_document(self._trees.peek, now.root, done, changes)
        return Outcome(changes, left, safety, snapshot, exact, documents)

    def _plan(self, now: Entry, request: Request) -> Plan:
        return plan_for(self._history, self._trees, now, request)

    def _secure_present(self, seen: Preview | None) -> tuple[ScanResult, Plan]:
        """Save and plan until each file to be replaced or removed was just read, and reads back from the packs."""
        if availability.availability(self._history) is Availability.MISSING:
            now = ScanResult(self._trees.save({}, 0), {})
        else:
            scanned = saving.scan_and_store(self._history, self._writer, self._progress)
            found = saving.verify_trees(self._history, self._writer, self._progress, scanned).root
            leftovers = _our_leftovers(self._history, self._trees, found)
            self._sweep(leftovers)
            now = ScanResult(_without(self._trees, found, leftovers), {})
        reread: set[str] = set()
        plan = self._plan(now.root, self._request)
        for _round in range(_SETTLING_ROUNDS):
            if not (unread := _at_risk(plan) - reread):
                break
            now = self._read_again(now, unread)
            reread |= unread
            plan = self._plan(now.root, self._request)
        if newcomers := _at_risk(plan) - reread:
            # Some program keeps adding files. The rest need not wait for it.
            plan = self._plan(now.root, replace(self._request, excluded=self._request.excluded | newcomers))
            plan.left += [
                Untouched(path, UntouchedReason.CHANGED_MEANWHILE, missed=True) for path in sorted(newcomers)
            ]
        if not _at_risk(plan) <= reread:
            raise PlanChanged(
                _("The folder keeps changing. Close the program that is writing to it, then try again.")
            )
        if seen:
            shown = self._plan(now.root, requests.checked(self._history, seen.request))
            if _essence(shown.steps) != _essence(seen.steps):
                self._writer.commit()  # corrects the stat cache, so that the next preview agrees with us
                raise _plan_changed()
        return now, plan

    def _sweep(self, leftovers: list[str]) -> None:
        sweeper = self._applier({})
        with _blaming_the_folder():
            sweeper.sweep(leftovers)
        self._unswept = list(sweeper.left.values())

    def _applier(self, trusted_stamps: dict[str, Stamp]) -> PlanApplier:
        history = self._history
        read = partial(read_files, history.store)
        return PlanApplier(str(history.folder()), history.id, read, trusted_stamps, self._progress)

    def _read_again(self, now: ScanResult, paths: set[str]) -> ScanResult:
        for healing in (False, True):
            self._writer.store_again = healing
            found = saving.scan_and_store(
                self._history, self._writer, self._progress, paths, hints_suffice=True, last=now.root
            )
            self._writer.store_again = False
            now = ScanResult(found.root, now.trusted_stamps | found.trusted_stamps)
            self._writer.commit()
            if self._reads_back(now.root, paths):
                return now
        raise StorageFailed(
            _("The folder could not be saved reliably, so nothing was changed. Check its history’s drive.")
        )

    def _reads_back(self, root: Entry, paths: set[str]) -> bool:
        store = self._history.store
        store.forget_frames()
        load = store.scratch_trees().peek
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
        """Commit the safety snapshot and the intent together, before the first change to the folder."""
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
        operation = Operation(
            request.action,
            source,
            safety.id,
            outcome,
            self._head.branch,
            to_branch,
            inside=bool(request.rewrites) and not request.paths,
        )
        operation = replace(operation, since=request.since or "", combines=request.combining is not None)
        operation = self._with_left_out(operation, plan.left)
        # While an interrupted restore is being settled, its two ends stay the ones to return to.
        intent = interrupted if interrupted and request.settle else operation
        self._writer.commit(safety, replace(self._head, intent=intent))
        return safety, intent if request.action is Action.RESTORE else operation

    def _with_left_out(self, operation: Operation, left: list[Untouched]) -> Operation:
        """What a combining could not bring in has to be offered again."""
        if not (combining := self._request.combining):
            return operation
        missed = {path for each in left for path in combining.origins.get(each.path, (each.path,))}
        return replace(operation, left_out=combining.left_out | set(map(path_mark, missed)))

    def _change_folder(self, now: ScanResult, plan: Plan) -> tuple[Entry, list[Untouched]]:
        folder = self._history.folder()
        if availability.availability(self._history) is Availability.MISSING:
            new_files.make_root(folder, saving.folder_mode(self._history))
        applier = self._applier(now.trusted_stamps)
        unwanted = [left.path for left in plan.left if left.reason is UntouchedReason.HOLDS_SKIPPED]
        applier.apply(plan.steps, unwanted, plan.together)
        plan.left[:] = [left for left in plan.left if left.path not in applier.respelled]
        plan.left += [each for each in applier.without_tags if each.path not in applier.left]
        written = [step.path for step in plan.steps if step.after and not step.after.is_folder]
        past_cancelling = Progress(may_fork=self._progress.may_fork)
        result = saving.scan_and_store(self._history, self._writer, past_cancelling, written).root
        mismatched = [
            Untouched(step.path, UntouchedReason.MISMATCH, missed=True)
            for step in plan.steps
            if step.path not in applier.left and not self._matches(result, step, applier.held_modes)
        ]
        return result, [*applier.left.values(), *mismatched]

    def _matches(self, result: Entry, step: Step, held_modes: dict[str, int]) -> bool:
        found, wanted = lookup(self._trees.peek, result, step.path), step.after
        if found and found.skip:
            return wanted is not None and found.skip.is_rule  # its bytes were checked as they were written
        if found is None or wanted is None:
            return found is wanted
        mode = held_modes.get(step.path, wanted.mode)
        return (found.kind, found.mode) == (wanted.kind, mode) and (
            found.is_folder or found.ref == wanted.ref
        )

    def _record_result(self, operation: Operation, result: Entry, left: list[Untouched]) -> Snapshot:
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
        # Until the way back is complete the folder is still half-changed, and must still be offered it.
        going_back = self._request.settle and self._request.action is Action.UNDO
        intent = self._head.intent if going_back and any(each.missed for each in left) else None
        last_operation = snapshot.id if self._is_undoable else self._head.last_operation
        head = replace(self._head, branch=branch.id, last_operation=last_operation, intent=intent)
        raised = alarms.after_restore(history, self._writer, snapshot, self._head.intent is not None)
        self._writer.commit(*changes, snapshot, head, *raised, *saving.place_news(history))
        return snapshot


@contextmanager
def _blaming_the_folder() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        message = _("The folder cannot be written to ({cause}), so nothing was changed. Check its drive.")
        raise StorageFailed(message.format(cause=files.explain(error))) from error


def _at_risk(plan: Plan) -> set[str]:
    return {step.path for step in plan.steps if step.before and not step.before.is_folder}


def _our_leftovers(history: History, trees: Trees, now: Entry) -> list[str]:
    """The temporary files of a restore that crashed. They are not the user's, and must not keep a folder from going."""
    return [skip.path for skip in list_skips(trees.peek, now) if is_our_temporary_file(skip.path, history.id)]


def _without(trees: Trees, root: Entry, paths: list[str]) -> Entry:
    return trees.edit(root, dict.fromkeys(paths)) if paths else root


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


def _half_switched() -> str:
    return _(
        "The switch stopped part-way, and {path} could not be put back: {reason}. "
        "Nothing is lost: deal with that, then undo."
    )


def _refuse_if_missed(leftovers: list[Untouched], message: str | None = None) -> None:
    if not (left := next((each for each in leftovers if each.missed), None)):
        return
    if message is None and left.reason is UntouchedReason.NO_ROOM:
        message = _(
            "The folder stays on its branch, because of {path}: {reason}. Free some space, then switch again."
        )
    message = message or _(
        "The folder stays on its branch, because of {path}: {reason}. "
        "Close that file or move it out of the folder, then switch again."
    )
    raise SwitchRefused(message.format(path=printable(left.path), reason=reasons.why_left(left)))
