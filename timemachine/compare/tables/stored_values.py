"""Comparing the numbers that cells store, which may differ where the cells show the same."""

import math
import re

from timemachine.compare.tables.number_format import formatter
from timemachine.compare.workbook import Cell, Sheet

_NOISE = 1e-13  # programs write 15 or 17 digits, and sums are a few off in the last
_DIGITS = re.compile(r"\d[\d.,]*")
_MOST_DECIMALS = 15


def same_number(one: str, other: str) -> bool:
    if one == other:
        return True
    try:
        return math.isclose(float(one), float(other), rel_tol=_NOISE)
    except ValueError:  # a date in words, as OpenDocument stores it
        return one.removesuffix("T00:00:00") == other.removesuffix("T00:00:00")


def told_apart(before: Sheet, old: Cell, after: Sheet, new: Cell) -> tuple[str, str]:
    """The texts of an edited cell, with as many more digits as it takes for them to differ."""
    was, now = before.text(*old), after.text(*new)
    stored = before.number(*old), after.number(*new)
    if was != now or not all(stored) or same_number(*stored):
        return was, now
    found = list(_DIGITS.finditer(was))
    try:
        values = [abs(float(each)) * (100 if "%" in was else 1) for each in stored]
    except ValueError:
        return stored
    if len(found) != 1 or re.search("[dyhs]", re.sub(r'"[^"]*"|\[[^\]]*\]|\\.', "", after.look(*new).code)):
        show = formatter("yyyy-mm-dd hh:mm:ss" if len(found) > 1 and "E" not in was else "General")
        return (show(stored[0]), show(stored[1])) if show(stored[0]) != show(stored[1]) else stored
    point = "," if re.search(r"\d,\d{1,2}$", found[0][0]) else "."
    least = len(found[0][0].partition(point)[2]) + 1
    for decimals in range(least, _MOST_DECIMALS):
        one, other = (f"{value:{',' if point == '.' and ',' in was else ''}.{decimals}f}" for value in values)
        if one != other:
            one, other = (
                was[: found[0].start()] + _completed(text, value).replace(".", point) + was[found[0].end() :]
                for text, value in ((one, values[0]), (other, values[1]))
            )
            return one, other
    return stored


def _completed(rounded: str, value: float) -> str:
    """A value in full, if that is short: 4.51 and 5.49 say more than 4.5 and 5.5."""
    whole, _point, decimals = f"{value:.10f}".rstrip("0").partition(".")
    shown_whole, _point, shown = rounded.partition(".")
    is_short = len(shown) < len(decimals) <= len(shown) + 3 and shown_whole.replace(",", "") == whole
    return f"{shown_whole}.{decimals}" if is_short else rounded
