"""The two sides of what is on show: where each comes from, what it is called, and whether it is worth restoring."""

from collections.abc import Iterable, Mapping
from enum import Enum, auto

from msgspec import Struct
from msgspec.structs import replace

from timemachine.history.history import History
from timemachine.history.packages import is_package
from timemachine.history.today import Today
from timemachine.history.versions.temp_copies import Version, document_version
from timemachine.model import Entry, EntryKind, LoadTree, Snapshot
from timemachine.service.protected_folder import ProtectedFolder
from timemachine.system.language import _
from timemachine.ui import times


class Side(Struct, frozen=True):
    """One side of a comparison: a path in a snapshot, or in the folder now."""

    snapshot: Snapshot | None  # None is the folder now
    path: str
    entry: Entry | None
    label: str = ""  # its name, where that is not its snapshot's name or time
    branch: str = ""  # its branch's name, where the other side is on another
    moved_to: str = ""  # where the file went later
    is_planned: bool = False  # not there yet: what a restore would leave
    data: bytes | None = None  # its content, if that is not stored yet either
    load: LoadTree | None = None  # reads it, if it is a package that may not be stored
    files: int | None = None  # in a subfolder, with each package as one, where they have been counted

    @property
    def is_package(self) -> bool:
        return is_package(self.path, self.entry)

    @property
    def is_document(self) -> bool:
        """Whether it is a file or a package."""
        return self.is_package or (self.entry is not None and self.entry.kind is EntryKind.FILE)

    @property
    def is_plain_folder(self) -> bool:
        return self.entry is not None and self.entry.is_folder and not self.is_package

    @property
    def file_count(self) -> int:
        if not (self.entry and self.is_plain_folder):
            return 1
        return self.entry.files if self.files is None else self.files

    @property
    def is_saved(self) -> bool:
        return self.entry is not None and self.entry.is_saved

    @property
    def home(self) -> str:
        """The path that restoring it writes to."""
        return self.moved_to or self.path


class Pair(Struct, frozen=True):
    """The two sides to compare. With no `before`, one version is shown alone."""

    folder: ProtectedFolder
    before: Side | None
    after: Side
    passage: str = ""  # words to scroll to

    @property
    def sides(self) -> list[Side]:
        return [self.before, self.after] if self.before else [self.after]

    @property
    def latest(self) -> Side | None:
        """The later version, or the earlier if the file is gone."""
        return next((side for side in reversed(self.sides) if side.is_saved), None)

    def version(self, side: Side | None) -> Version | None:
        found = (
            document_version(self.folder.history, side.path, side.entry, side.snapshot is None, side.load)
            if side
            else None
        )
        return replace(found, data=side.data) if found and side else None

    def shows_operation(self) -> bool:
        """Whether the sides are a safety snapshot and what came of it, which the clock cannot tell apart."""
        before, after = self.before and self.before.snapshot, self.after.snapshot
        return bool(before and after and after.operation and after.operation.safety == before.id)

    def names(self, side: Side) -> tuple[str, str]:
        """What a side is called, by checkpoint, branch or time, and the quieter words that follow that."""
        if side.is_planned or side.snapshot is None:
            return (side.branch, _("now")) if side.branch else (side.label or _("Now"), "")
        if self.shows_operation() and not (side.label or side.snapshot.name or side.branch):
            return _("Just before") if side is self.before else _("Just after"), times.when(
                side.snapshot.time
            )
        moments = [times.when(each.snapshot.time) for each in self.sides if each.snapshot]
        when = (times.when if len(set(moments)) == len(moments) else times.when_exactly)(side.snapshot.time)
        if len({times.when_exactly(each.snapshot.time) for each in self.sides if each.snapshot}) < len(
            moments
        ):
            order = _("{time}, earlier") if side is self.before else _("{time}, later")
            is_one_snapshot = self.before is not None and self.before.snapshot == self.after.snapshot
            when = times.when(side.snapshot.time) if is_one_snapshot else order.format(time=when)
        first, *rest = filter(None, (side.label or side.snapshot.name, side.branch, when))
        return first, ", ".join(rest)


def branch_names(history: History, before: Snapshot | None, after: Snapshot | None) -> tuple[str, str]:
    """The branches of two snapshots, or of one and the folder now, unless they are on the same."""
    ids = [each.branch if each else history.head().branch for each in (before, after)]
    if before is None or ids[0] == ids[1]:
        return "", ""
    return history.branch(ids[0]).name, history.branch(ids[1]).name


class Standing(Enum):
    """How a saved version compares with what the folder holds today."""

    SAME = auto()
    DIFFERENT = auto()
    GONE = auto()


Standings = Mapping[Side, Standing]


def standings_of(pairs: Iterable[Pair]) -> Standings:
    """The standing of each side that is a saved version."""
    todays: dict[str, Today] = {}
    found = {}
    for pair in pairs:
        today = todays[pair.folder.id] = todays.get(pair.folder.id) or Today(pair.folder.history)
        for side in pair.sides:
            if side.snapshot and side.entry and side.is_saved:
                other = Standing.GONE if today.lacks(side.home) else Standing.DIFFERENT
                found[side] = Standing.SAME if today.has(side.home, side.entry) else other
    return found


def restorable(pair: Pair, standings: Standings) -> list[Side]:
    """The sides that differ from today's file, the earlier first."""
    return [side for side in pair.sides if standings.get(side, Standing.SAME) is not Standing.SAME]


def likely(pair: Pair, standings: Standings) -> Side | None:
    """The side that the filled button restores. It is the earliest version on show, so that it keeps its place."""
    earliest = next((side for side in pair.sides if side.is_saved), None)
    return earliest if earliest in restorable(pair, standings) else None
