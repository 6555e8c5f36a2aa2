"""What a three-way merge is asked, and what it answers. Plain values, which cross to and from the worker."""

from enum import StrEnum

from msgspec import Struct

from timemachine.compare.values import Comparison


class Choice(StrEnum):
    """How a clash is settled. Mine is today's file, and theirs is the other version."""

    MINE = "mine"
    THEIRS = "theirs"
    BOTH = "both"


class Position(Struct, frozen=True):
    """A paragraph or a cell of one version. Indexes start at 0."""

    row: int  # of a text, the paragraph
    column: int = 0
    sheet: str | None = None  # None in a text


class Selection(Struct, frozen=True):
    """Which changes to take, and how to settle clashes."""

    # Ids from comparing the other version (as Before) with the base (as After). None takes every change.
    edits: list[str] | None = None
    choices: dict[str, Choice] = {}  # by the id of the clash
    prefer: Choice | None = None  # for the clashes that `choices` leaves out
    position: Position | None = (
        None  # in the other version: what changed just there is taken, in place of `edits`
    )

    def choice(self, clash: str) -> Choice | None:
        return self.choices.get(clash, self.prefer)


class Clash(Struct, frozen=True):
    """A place that today's file and the other version changed differently."""

    id: str  # the same whenever the same three versions are merged
    where: str
    mine: str
    theirs: str
    choice: Choice | None = None  # how it was settled; with None, today's stays
    has_room_for_both: bool = False  # words and rows can stand side by side, but not two values in one cell
    label: str = ""  # the name of a cell's row

    @property
    def place(self) -> str:
        return f"{self.where} ({self.label})" if self.label else self.where


class Refusal(Struct, frozen=True):
    """A change that cannot be made safely."""

    reason: str  # a whole sentence
    edit: str = ""  # its id; "" if the reason is not tied to one edit
    where: str = ""


class Merged(Struct, frozen=True):
    """The outcome of a merge. `data` has all that could be done, so check `complete` before storing it."""

    data: bytes | None = None  # None if today's file stays as it is
    clashes: list[Clash] = []
    refusals: list[Refusal] = []
    preview: Comparison | None = None  # today's file against `data`

    @property
    def complete(self) -> bool:
        """Whether nothing was refused, and every clash was settled."""
        return not self.refusals and all(clash.choice for clash in self.clashes)
