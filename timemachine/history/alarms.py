"""Noticing that many files vanished or were rewritten at once, or no longer open, and finding the way back.

A package counts as one file.
"""

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from timemachine.errors import BadInput, Damaged, NothingToUndo
from timemachine.history import slow_damage
from timemachine.history.diff import by_document, diff, is_only_permissions
from timemachine.history.history import History
from timemachine.history.packages import count_documents, has_package_name, is_package
from timemachine.model import Action, Alarm, Change, ChangeKind, LoadTree, Request, Snapshot
from timemachine.store.writer import Writer, writing
from timemachine.system.clock import SECOND
from timemachine.system.language import _
from timemachine.system.log import record_failure
from timemachine.system.progress import Progress

FEWEST = 5
_MANY = ((50, 0.0), (10, 0.25), (FEWEST, 0.75))  # at least so many files, and this share of the folder
_AT_ONCE = 600 * SECOND  # changes this close together add up
_SAME_SWEEP = 60 * SECOND  # what came this soon before was the start of the same accident
_ORDINARY_EDITS = 2  # so few files rewritten in one snapshot are someone's work
_MOVE_IS_NEWS = 24 * 3600 * SECOND
_RECENT = b"recent-upheaval"


class MassMove(Struct, frozen=True):
    """Many files were moved or renamed at once, which is worth a notice but no alarm."""

    time: int
    files: int


class _Burst(Struct, frozen=True):
    """One snapshot that did more than add files or edit a few."""

    before: str
    time: int
    harmed: int
    moved: int


class _Recent(Struct, frozen=True):
    """A cache of the recent bursts, so that a save need not compare their snapshots again. It holds no names."""

    bursts: tuple[_Burst, ...] = msgspec.field(default=(), name="stirs")  # its name in the stored cache
    alarm: str | None = None  # the one that further harm belongs to
    move: MassMove | None = None


class _Tally(Struct, frozen=True):
    removed: int
    rewritten: int
    moved: int
    added: int

    @property
    def harmed(self) -> int:
        return self.removed + self.rewritten


def after_save(history: History, writer: Writer, snapshot: Snapshot) -> list[Alarm]:
    """The alarms to commit with a new snapshot, so that no crash can part the two."""
    if history.head().intent:  # the folder is half restored, and that is our own doing
        return []
    try:
        return _MassChangeDetector(history, writer).see(snapshot)
    except Damaged as error:  # an old snapshot's damage must not keep a new one from being saved
        record_failure("A snapshot could not be compared with those before it", error)
        return []


def after_restore(history: History, writer: Writer, result: Snapshot, was_interrupted: bool) -> list[Alarm]:
    """The alarms to commit with a restore: those it ends, and any for what its safety snapshot found."""
    assert result.operation
    try:
        detector = _MassChangeDetector(history, writer)
        found = [] if was_interrupted else detector.see(history.snapshot(result.operation.safety))
        alarms = {alarm.id: alarm for alarm in (*unanswered(history), *found)}
        mended = [
            replace(each, answered=True) for each in alarms.values() if detector.is_mended(each, result)
        ]
    except Damaged as error:  # an old snapshot's damage must not keep a restore from being recorded
        record_failure("A restore could not be compared with the snapshots before it", error)
        found = mended = []
    writer.cache(_RECENT, None)  # nothing before a restore adds up with what comes after it
    return list({alarm.id: alarm for alarm in (*found, *mended)}.values())


def unanswered(history: History) -> list[Alarm]:
    """The alarms that the user has not answered, oldest first, without those whose snapshot was deleted."""
    store = history.store
    return [each for each in store.records_of(Alarm) if not each.answered and store.record(Snapshot, each.id)]


def answer(history: History, alarm_id: str | None = None) -> int:
    """Answer “That was me” to one alarm or to all, and say how many there were. Their snapshots are still kept."""
    with writing(history.store, Progress()) as writer:
        alarms = [alarm for alarm in unanswered(history) if alarm_id in (None, alarm.id)]
        slow_damage.forget(writer)
        writer.commit(*(replace(alarm, answered=True) for alarm in alarms))
    return len(alarms)


def recent_move(history: History) -> MassMove | None:
    move = _recall(history.store.cached(_RECENT)).move
    return move if move and abs(history.clock() - move.time) < _MOVE_IS_NEWS else None


def undo_request(history: History, alarm_id: str) -> Request:
    """The request that takes back what the alarm is about, and keeps later work."""
    alarm, before = history.store.record(Alarm, alarm_id), history.store.record(Snapshot, alarm_id)
    if alarm and alarm.branch != history.head().branch:
        message = _("That happened on the branch “{name}”. Switch to it, then review again.")
        raise BadInput(message.format(name=history.branch(alarm.branch).name))
    later = _later(history, before) if before else []
    if not alarm or not before or not later:
        raise NothingToUndo(_("Those snapshots were deleted. Choose one to restore from the timeline."))
    last = _last_covered(alarm, later)
    # Ordinary work goes on between the steps of slow damage, and is not to be undone with it.
    paths = tuple(slow_damage.spoiled_paths(history, before, last)) if alarm.spoiled else ("",)
    return Request(action=Action.UNDO, source=last.id, since=later[-1].id, paths=paths)


def _later(history: History, before: Snapshot) -> list[Snapshot]:
    """By sequence, since clean-up may have thinned the snapshots in between."""
    return [each for each in history.lineage(history.tip()) if each.sequence > before.sequence]


def _last_covered(alarm: Alarm, later: list[Snapshot]) -> Snapshot:
    return next((each for each in reversed(later) if each.sequence >= alarm.sequence), later[0])


def before_deletions(history: History, last_seen: int | None) -> Snapshot | None:
    """Where to bring a vanished or emptied folder back from: it may have been saved while it was going."""
    snapshot = history.tip()
    alarmed = [
        alarm for alarm in unanswered(history) if alarm.removed and alarm.branch == history.head().branch
    ]
    moment = last_seen
    while snapshot and (parent := history.parent(snapshot)):
        if snapshot.root.files:
            is_soon = moment is None or abs(moment - snapshot.time) <= _AT_ONCE
            alarm = next((each for each in alarmed if each.sequence == snapshot.sequence), None)
            if alarm:
                return history.snapshot(alarm.id)
            if snapshot.operation or snapshot.name or not is_soon:
                break
            load = history.store.trees.load
            step = _count(load, diff(load, parent.root, snapshot.root))  # by part: a package may be half gone
            if step.removed <= step.rewritten + step.added + step.moved:
                break
        snapshot, moment = parent, snapshot.time
    return snapshot


class _MassChangeDetector:
    def __init__(self, history: History, writer: Writer) -> None:
        self._history = history
        self._writer = writer
        self._load = writer.trees.peek
        self._is_one_document = has_package_name(history.folder().name)

    def see(self, snapshot: Snapshot) -> list[Alarm]:
        parent = self._history.parent(snapshot)
        if parent is None:
            return []
        changes = diff(self._load, parent.root, snapshot.root)
        found = self._see_at_once(parent, snapshot, self._tally_of(parent, snapshot, changes))
        if found:
            return found
        open_alarms = unanswered(self._history)
        slow = slow_damage.after_save(self._history, self._writer, parent, snapshot, changes, open_alarms)
        return [slow] if slow else []

    def _see_at_once(self, parent: Snapshot, snapshot: Snapshot, step: _Tally) -> list[Alarm]:
        mended = [
            replace(alarm, answered=True)
            for alarm in unanswered(self._history)
            if (alarm.spoiled or 2 * (step.added + step.rewritten) >= alarm.removed + alarm.rewritten)
            and self.is_mended(alarm, snapshot)
        ]
        if mended:  # putting files back by hand rewrites them too
            self._writer.cache(_RECENT, None)
            return mended
        if not step.removed and not step.moved and step.rewritten <= _ORDINARY_EDITS:
            return []
        recent = _recall(self._writer.cached(_RECENT))
        bursts = [burst for burst in recent.bursts if abs(snapshot.time - burst.time) <= _AT_ONCE]
        bursts.append(_Burst(parent.id, snapshot.time, step.harmed, step.moved))
        alarm = step.harmed and (self._continued(recent, snapshot) or self._raised(bursts, parent, snapshot))
        moved = sum(burst.moved for burst in bursts)
        if alarm:
            recent = replace(recent, bursts=(), alarm=alarm.id)
        elif step.moved and self._is_many(moved, parent):
            recent = replace(recent, bursts=tuple(bursts), move=MassMove(snapshot.time, moved))
        else:
            recent = replace(recent, bursts=tuple(bursts))
        self._writer.cache(_RECENT, msgspec.msgpack.encode(recent))
        return [alarm] if alarm else []

    def is_mended(self, alarm: Alarm, now: Snapshot) -> bool:
        if alarm.branch != now.branch:
            return False
        before = self._history.snapshot(alarm.id)
        if alarm.spoiled:
            later = _later(self._history, before)
            last = _last_covered(alarm, later) if later and later[0].sequence >= alarm.sequence else None
            return last is not None and slow_damage.is_mended(self._history, self._load, alarm, last, now)
        left = self._tally(before, now).harmed
        return 2 * left < alarm.removed + alarm.rewritten and not self._is_many(left, before)

    def _continued(self, recent: _Recent, now: Snapshot) -> Alarm | None:
        for alarm in unanswered(self._history):
            if alarm.id == recent.alarm and abs(now.time - alarm.until) <= _AT_ONCE:
                before = self._history.snapshot(alarm.id)
                if self.is_mended(alarm, now):
                    return replace(alarm, answered=True)
                return _alarm(before, alarm.time, now, self._tally(before, now))
        return None

    def _raised(self, bursts: list[_Burst], parent: Snapshot, now: Snapshot) -> Alarm | None:
        """A new alarm, if one is called for. It starts as late as explains the harm, to spare the most work."""
        harmed = 0
        for start in reversed(range(len(bursts))):
            harmed += bursts[start].harmed
            if not now.root.files or self._is_many(harmed, parent):
                break
        else:
            return None
        sweep = start
        while (
            sweep and bursts[sweep - 1].harmed and bursts[sweep].time - bursts[sweep - 1].time <= _SAME_SWEEP
        ):
            sweep -= 1
        # The sums count a file each time that it changed, so the snapshots themselves have the last word.
        for burst in (bursts[each] for each in dict.fromkeys((sweep, start, len(bursts) - 1, 0))):
            if before := self._history.store.record(Snapshot, burst.before):
                net = self._tally(before, now)
                if self._is_many(net.harmed, before) or (net.removed and not now.root.files):
                    return _alarm(before, burst.time, now, net)
        return None

    def _is_many(self, count: int, among: Snapshot) -> bool:
        return any(
            count >= share * among.root.files
            or count >= share * count_documents(self._load, among.root, enough=int(count / share))
            for least, share in _MANY
            if count >= least
        )

    def _tally(self, before: Snapshot, after: Snapshot) -> _Tally:
        return self._tally_of(before, after, diff(self._load, before.root, after.root))

    def _tally_of(self, before: Snapshot, after: Snapshot, changes: list[Change]) -> _Tally:
        tally = _count(self._load, by_document(self._load, before.root, after.root, changes))
        if self._is_one_document:  # each save rewrites and replaces its parts, so only losing them is harm
            return _Tally(max(0, tally.removed - tally.added), 0, 0, tally.added + tally.rewritten)
        return tally


def _alarm(before: Snapshot, began: int, now: Snapshot, net: _Tally) -> Alarm:
    return Alarm(before.id, began, False, net.removed, net.rewritten, now.branch, now.sequence, now.time)


def _count(load: LoadTree, changes: list[Change]) -> _Tally:
    counts = dict.fromkeys(ChangeKind, 0)
    for change in changes:
        old, new = change.before, change.after
        if is_package(change.path, old) or is_package(change.path, new):
            had, has = (each is not None and (each.files > 0 or not each.is_folder) for each in (old, new))
            if had != has:  # the shell of a package is no document
                counts[ChangeKind.ADDED if has else ChangeKind.REMOVED] += 1
            elif had and not is_only_permissions(load, change):
                counts[change.kind] += 1
        elif not (old or change.entry).is_folder and not is_only_permissions(load, change):
            counts[change.kind] += 1
    return _Tally(
        counts[ChangeKind.REMOVED],
        counts[ChangeKind.CHANGED],
        counts[ChangeKind.MOVED],
        counts[ChangeKind.ADDED],
    )


def _recall(stored: bytes | None) -> _Recent:
    try:
        return msgspec.msgpack.decode(stored, type=_Recent) if stored else _Recent()
    except msgspec.DecodeError:  # only a cache: counting starts again
        return _Recent()
