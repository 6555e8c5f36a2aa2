"""Arithmetic on a view's changes, in order: where they are along the overview, and which comes next."""

from bisect import bisect_right
from collections.abc import Callable
from typing import NamedTuple

from timemachine.compare.values import Op


class OverviewMark(NamedTuple):
    """A change on the overview. `top` and `bottom` run from 0 to 1."""

    top: float
    bottom: float
    op: Op
    change: int


def overview_marks(
    count: int, mark_of: Callable[[int], OverviewMark], resolution: int = 200
) -> list[OverviewMark]:
    """The marks to draw for `count` changes, leaving out those that would cover a neighbour.

    The cost therefore hardly grows with `count`.
    """
    found: list[OverviewMark] = []
    index = 0
    while index < count:
        found.append(mark_of(index))
        covered = found[-1].top + 1 / resolution
        # Gallop before bisecting: the next one to draw is usually near.
        reach = 1
        while index + reach < count and mark_of(index + reach).bottom <= covered:
            reach *= 2
        low, high = index + reach // 2 + 1, min(count, index + reach)
        index = bisect_right(range(count), covered, low, high, key=lambda each: mark_of(each).bottom)
    return found


def next_stop(count: int, current: int, on_screen: range, direction: int) -> int:
    """Steps from the current change if it can be seen, and otherwise from where the reader has scrolled to.

    With no change on screen, `on_screen` is empty and starts at the first change that is further down.
    """
    if current in on_screen:
        return (current + direction) % count
    return (on_screen.start if direction > 0 else on_screen.stop - 1) % count
