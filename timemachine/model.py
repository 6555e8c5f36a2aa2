"""The frozen values that every layer shares.

A path is relative to the protected folder and uses "/"; the folder itself is "". Bytes in a name that are not
UTF-8 are lone surrogates. Times are nanoseconds since 1970, UTC.
"""

from collections.abc import Callable, Iterator, Mapping
from enum import IntEnum, StrEnum
from typing import Annotated

from msgspec import Meta, Struct

MAIN_BRANCH_NAME = "Main"
LATEST = "latest"
SHORT_ID = 8  # so much of an id is shown

# These bounds are checked when a stored value is read.
Count = Annotated[int, Meta(ge=0, le=2**63 - 1)]
Moment = Annotated[int, Meta(ge=-(2**63), le=2**63 - 1)]
Mode = Annotated[int, Meta(ge=0, le=0o7777)]


def join(folder: str, name: str) -> str:
    return f"{folder}/{name}" if folder else name


def parent_of(path: str) -> str:
    return path.rpartition("/")[0]


def name_of(path: str) -> str:
    return path.rpartition("/")[2]


def ancestors(path: str) -> Iterator[str]:
    """The folders that hold `path`, innermost first, ending with ""."""
    while path:
        path = parent_of(path)
        yield path


class SkipReason(StrEnum):
    """Why something in the folder is not saved. The values are stored, and scripts see them."""

    VERSION_CONTROL = "version-control"
    DEPENDENCIES = "dependencies"
    TEMPORARY = "temporary"
    SYSTEM = "system"
    CREDENTIALS = "credentials"
    PATTERN = "pattern"
    TOO_LARGE = "too-large"
    SPECIAL = "special"
    APP_DATA = "app-data"
    OWN_HISTORY = "own-history"
    CLOUD_ONLY = "cloud-only"
    UNREADABLE = "unreadable"
    IN_USE = "in-use"
    CHANGING = "changing"

    @property
    def is_failure(self) -> bool:
        """Whether saving it was tried and failed, so that it is tried again."""
        return self in (SkipReason.UNREADABLE, SkipReason.IN_USE, SkipReason.CHANGING)

    @property
    def is_rule(self) -> bool:
        return not self.is_failure and self is not SkipReason.CLOUD_ONLY

    @property
    def is_clutter(self) -> bool:
        """Whether it comes and goes by itself, and holds nobody's work."""
        return self in (SkipReason.TEMPORARY, SkipReason.SYSTEM)

    @property
    def needs_attention(self) -> bool:
        """Whether it is the user's own work, which they would expect to be protected."""
        return not self.is_rule or self is SkipReason.TOO_LARGE


class SkipCause(StrEnum):
    """What lies behind a skip, where its `SkipReason` says too little. Stored as text, so more can be added."""

    NO_ROOM = "no-room"  # too large for the room on the history's disk
    CROWDED = "crowded"  # a folder with too many names directly in it
    WITH_DATABASE = "with-database"  # another file of the same database could not be saved
    WAS_SAVED = "was-saved"  # it was being saved until it got a name that a default rule skips
    SEARCHED = "searched"  # a skipped folder in which something to save may yet turn up
    LINK = "link"  # the link itself is saved, but what it leads to lies outside the folder
    CLEANED_UP = "cleaned-up"  # it was saved, and clean-up has removed this version; `ref` still names it


class EntryKind(IntEnum):
    """What an entry of a tree is. UNSAVED is something that was there, with nothing stored of it."""

    UNSAVED = 0
    FILE = 1
    FOLDER = 2
    LINK = 3


class Entry(Struct, frozen=True, array_like=True, gc=False, omit_defaults=True):
    """What is at one name. With `skip` and a kind other than UNSAVED it is stale: the last saved version."""

    kind: EntryKind
    mode: Mode = 0
    size: Count = 0  # a folder's is the sum of its files'
    mtime: Moment = 0  # of a file or folder; 0 where a folder's is not known
    ref: bytes = b""  # a file's SHA-256, a folder's tree id, or a link's target
    state: bytes = b""  # folders only: the id of its contents, without times and skips
    files: int = 0  # folders only: how many files are below it
    skips: int = 0  # folders only: how many entries below it are skipped, or are links that lead out
    skip: SkipReason | None = None
    outdated: bool = False  # stale, and the file is known to have changed since
    # Like times and skips, these are no part of the state.
    cause: str = ""  # a `SkipCause`, or one that a later release has added
    tags: tuple[tuple[bytes, bytes], ...] = ()  # see `system.files.tags`
    sparse: bool = False
    stamp: bytes = b""  # with `skip`, at the two ends of a run: it differs if the run changed the file

    @property
    def is_folder(self) -> bool:
        return self.kind is EntryKind.FOLDER

    @property
    def is_saved(self) -> bool:
        return self.kind is not EntryKind.UNSAVED

    @property
    def was_cleaned_up(self) -> bool:
        return self.cause == SkipCause.CLEANED_UP

    @property
    def content(self) -> bytes:
        return self.state or self.ref


def same(one: Entry | None, other: Entry | None) -> bool:
    """Whether two entries are equal in kind, permissions and content. Times and skips do not count."""
    if one is None or other is None:
        return one is other
    return one.kind is other.kind and one.mode == other.mode and one.content == other.content


Tree = Mapping[str, Entry]
LoadTree = Callable[[Entry | None], Tree]  # anything but a folder has no children


class Skip(Struct, frozen=True):
    """A path that is in the folder but not saved, and why."""

    path: str
    reason: SkipReason
    cause: str = ""  # as in `Entry`
    target: str = ""  # where a link leads

    @property
    def needs_attention(self) -> bool:
        """Whether it is the user's own work, which they would expect to be protected."""
        return self.reason.needs_attention or self.cause in (SkipCause.WAS_SAVED, SkipCause.LINK)

    @property
    def is_failure(self) -> bool:
        """Whether it should have been saved, and could not be."""
        return self.reason.is_failure or self.cause == SkipCause.NO_ROOM

    @property
    def is_ignorable(self) -> bool:
        """Whether no change at or below its path can give anything to save."""
        is_in_doubt = self.reason is SkipReason.TOO_LARGE or self.cause == SkipCause.SEARCHED
        return self.reason.is_rule and not is_in_doubt


class ChangeKind(StrEnum):
    """How a path differs between two trees."""

    ADDED = "added"
    REMOVED = "removed"
    CHANGED = "changed"
    MOVED = "moved"


class Change(Struct, frozen=True, gc=False):
    """One path that differs between two trees, with its entry in each."""

    path: str
    kind: ChangeKind
    before: Entry | None
    after: Entry | None
    moved_from: str | None = None

    @property
    def entry(self) -> Entry:
        entry = self.after or self.before
        assert entry is not None
        return entry

    @property
    def paths(self) -> tuple[str, ...]:
        return (self.path,) if self.moved_from is None else (self.path, self.moved_from)


class Branch(Struct, frozen=True, tag="branch"):
    """A named line of snapshots."""

    id: str
    name: str
    origin: str | None = None  # the snapshot that it started from
    deleted: bool = False


class Action(StrEnum):
    """The kinds of change that the app makes to a folder."""

    RESTORE = "restore"
    UNDO = "undo"
    SWITCH = "switch"


class Operation(Struct, frozen=True):
    """A change that we made to the folder."""

    action: Action
    source: str  # the snapshot that was restored or switched to, or whose changes were undone
    safety: str
    outcome: Entry  # the safety snapshot with the plan applied, whatever else happened meanwhile
    from_branch: str
    to_branch: Branch | None = None
    inside: bool = False  # a restore that put single changes back inside a file
    combines: bool = False  # a restore that brought in the changes of the branch that `source` is on
    left_out: frozenset[bytes] = frozenset()  # marks of the paths whose changes that did not bring
    since: str = ""  # of an undo, the oldest snapshot of the range


class SnapshotKind(StrEnum):
    """Why a snapshot was taken."""

    AUTO = "auto"
    MANUAL = "manual"
    SAFETY = "safety"
    RESTORE = "restore"
    BEFORE_RUN = "before-run"
    AFTER_RUN = "after-run"

    @property
    def is_safety_net(self) -> bool:
        """Whether an undo relies on such a snapshot."""
        return self in (SnapshotKind.SAFETY, SnapshotKind.BEFORE_RUN, SnapshotKind.AFTER_RUN)


class Run(Struct, frozen=True):
    """A stretch of work by an agent or a script."""

    id: str  # of the snapshot from before it
    by: str  # the agent's or the program's name, never its arguments


class OpenRun(Struct, frozen=True):
    """A run that has not reported its end."""

    run: Run
    owner: str  # names its markers
    is_presumed_over: bool = False  # until it is heard from again
    end: str | None = None  # the snapshot that ends it meanwhile, if it changed anything
    is_cited: bool = False  # "save now" was answered with one of its snapshots, so they must stay


class Snapshot(Struct, frozen=True, tag="snapshot", omit_defaults=True, gc=False):
    """The whole folder at one moment. With a name, it is a checkpoint."""

    id: str
    sequence: Count
    parent: str | None
    branch: str  # its id
    time: Moment
    kind: SnapshotKind
    root: Entry
    name: str | None = None
    precedes: Action | None = None  # what a safety snapshot was taken for
    operation: Operation | None = None  # what a restore snapshot is the result of
    run: Run | None = None  # the run that it starts or ends
    note: str | None = None  # only a checkpoint has one

    @property
    def ended_run(self) -> Run | None:
        return self.run if self.run and self.run.id != self.id else None

    @property
    def state(self) -> str:
        return self.root.state.hex()


class Alarm(Struct, frozen=True, tag="alarm"):
    """Many files vanished or were rewritten at once. Clean-up never removes the snapshot from just before."""

    id: str  # of that snapshot
    time: int
    answered: bool = False
    removed: int = 0
    rewritten: int = 0
    # The last snapshot that it covers:
    branch: str = ""
    sequence: int = 0
    until: int = 0
    spoiled: int = 0  # documents and pictures that no longer open; if any, the alarm is about these alone


class EarlyRemoval(Struct, frozen=True):
    """What clean-up has removed under pressure since the user last took note."""

    time: int  # of the latest
    for_limit: bool  # otherwise for a full disk
    versions: int = 0
    snapshots: int = 0
    names: tuple[str, ...] = ()  # of a few of the files


class Saved(Struct, frozen=True):
    """The answer to "save now"."""

    snapshot: Snapshot
    created: bool
    skipped: list[Skip]


class FolderSettings(Struct, frozen=True, tag="settings"):
    """What one folder's history leaves out, and how much it keeps."""

    skip: tuple[str, ...] = ()
    include: tuple[str, ...] = ()  # wins over `skip` and over the default rules
    skip_version_control: bool = True
    skip_dependencies: bool = True
    skip_temporary: bool = True
    skip_system: bool = True
    skip_credentials: bool = True
    max_file_mb: int = 2048
    keep: int = 20
    max_history_mb: int = 0  # no limit


class Availability(StrEnum):
    """Whether a protected folder is where it should be and, if not, what is known of why."""

    PRESENT = "present"
    MISSING = "missing"  # moved or deleted; its drive is there
    DISCONNECTED = "disconnected"
    UNRECOGNISED = "unrecognised"  # something else is in its place
    UNREADABLE = "unreadable"


class Step(Struct, frozen=True, gc=False):
    """One path's part in a plan."""

    path: str
    before: Entry | None
    after: Entry | None


class UntouchedReason(StrEnum):
    """Why a restore left a path as it is, other than its being skipped. Scripts see these values."""

    SKIPPED_THEN = "skipped-then"
    HOLDS_SKIPPED = "holds-skipped"
    EDITED_SINCE = "edited-since"
    CHANGED_MEANWHILE = "changed-meanwhile"
    IN_THE_WAY = "in-the-way"
    NAME_NOT_ALLOWED = "name-not-allowed"
    CANNOT_CHANGE = "cannot-change"
    DAMAGED = "damaged"
    MISMATCH = "mismatch"
    NO_ROOM = "no-room"
    WITH_DATABASE = "with-database"
    CLEANED_UP = "cleaned-up"
    SKIPPED_CHANGED = "skipped-changed"
    SKIPPED_REMOVED = "skipped-removed"
    SKIPPED_MOVED = "skipped-moved"
    REFUSED = "refused"
    CLASH = "clash"
    # These were written, but not quite as they were.
    PART_WAY = "part-way"  # a package, of which only some parts could be changed
    OLDER_VERSION = "older-version"
    WITHOUT_TAGS = "without-tags"


class Untouched(Struct, frozen=True):
    """A path that a restore leaves as it is."""

    path: str
    reason: UntouchedReason | SkipReason
    missed: bool = False  # it should have changed, and could not
    detail: str = ""  # the system's own words, or the date or path that the reason speaks of
    part: str = ""  # of a package that is left whole: the path inside it that the reason is about

    @property
    def was_written(self) -> bool:
        return self.reason in (
            UntouchedReason.PART_WAY,
            UntouchedReason.OLDER_VERSION,
            UntouchedReason.WITHOUT_TAGS,
        )

    @property
    def is_beyond_undo(self) -> bool:
        """Whether it is a skipped file that was changed, moved or deleted."""
        return self.reason.startswith("skipped-") and self.reason is not UntouchedReason.SKIPPED_THEN


class Rewrite(Struct, frozen=True):
    """New bytes for a file in the folder, made by editing inside it."""

    path: str
    based_on: bytes  # the file's SHA-256 when it was read; with any other, this does not apply
    data: bytes | None  # None if the file has what was asked for already
    ref: bytes  # the SHA-256 that it will have
    mtime: int
    answers: str  # the path that the rest of the plan knows the file by


class Combining(Struct, frozen=True):
    """What combining another branch does to the folder."""

    # Each path, what it is to hold, and the `content` that it has now; if that has changed, nothing is done.
    edits: tuple[tuple[str, Entry | None, bytes], ...]
    contents: tuple[bytes, ...]  # of the files that were combined inside, which are not stored yet
    left_out: frozenset[bytes]  # as in `Operation`
    origins: Mapping[str, tuple[str, ...]]  # the other branch's paths for each path here


class Request(Struct, frozen=True, kw_only=True):
    """What the user wants done to the folder. Snapshots are named by id."""

    action: Action
    source: str = ""  # for a new branch, "" is the folder as it is now; an existing branch needs none
    since: str | None = None  # undo: the oldest snapshot of a range that ends at `source`
    paths: tuple[str, ...] = ("",)
    versions: tuple[tuple[str, Entry], ...] = ()  # put these at their paths, whatever `source` has there
    rewrites: tuple[Rewrite, ...] = ()
    combining: Combining | None = None
    keep_both: bool = False  # the versions' paths must be free
    excluded: frozenset[str] = frozenset()
    forced: frozenset[str] = frozenset()  # undo these although they were edited since
    to_branch: Branch | None = None
    settle: bool = False  # finish (RESTORE) or take back (UNDO) the restore that was interrupted


class Preview(Struct, frozen=True):
    """What a request would do to the folder as it is now."""

    request: Request
    steps: list[Step]
    changes: list[Change]
    left: list[Untouched]
    documents: list[Change]  # `changes`, with each package as one
    load: LoadTree  # reads the packages among those, which may not be stored
    databases: tuple[tuple[str, ...], ...] = ()  # the paths of each, which change together or not at all


class Outcome(Struct, frozen=True):
    """What a restore, an undo or a switch did, and what it left."""

    changes: list[Change]
    left: list[Untouched]
    safety: Snapshot | None = None
    result: Snapshot | None = None
    exact: bool = False  # the whole folder now equals the snapshot
    documents: list[Change] = []  # `changes`, with each package as one

    @property
    def verified(self) -> bool:
        return not any(left.missed for left in self.left)

    @property
    def is_whole(self) -> bool:
        """Whether all that was asked for was done. An undo that spared later work is verified, but not whole."""
        return not any(
            left.missed or left.is_beyond_undo or left.reason is UntouchedReason.EDITED_SINCE
            for left in self.left
        )


class Place(Struct, frozen=True, tag="place"):
    """Where the folder is. The volume and file id are hints."""

    path: bytes
    volume: int
    file_id: int
    protected: bool = True
