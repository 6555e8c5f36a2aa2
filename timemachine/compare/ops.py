"""The terms in which two versions are aligned, whatever they hold."""

from enum import StrEnum

from msgspec import Struct

Span = tuple[int, int]


class Op(StrEnum):
    """What became of a paragraph, row, column, sheet or page between the two versions."""

    SAME = "same"
    CHANGED = "changed"
    ADDED = "added"
    REMOVED = "removed"
    MOVED = "moved"


class Pairing(Struct, frozen=True, array_like=True, gc=False):
    """One row or column of the two aligned grids. None leaves a gap on that side."""

    op: Op
    before: int | None
    after: int | None
