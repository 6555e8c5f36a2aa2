"""Cutting the XML of a long Excel sheet into batches of rows that are built alike.

One expression that spells such a row out takes only its values, and these are then handled a column at a time.
That is about twice as quick as going cell by cell.
"""

import re
from collections import Counter
from collections.abc import Iterator
from enum import Enum
from functools import lru_cache
from itertools import compress, count, pairwise
from typing import NamedTuple

from timemachine.compare.references import column_letters

# The commonest kind of formula, which needs no unescaping and is no typed constant.
PLAIN_FORMULA = r"<f>((?![#=]|TRUE|FALSE)[ -%'-;=-^`-~]+)</f><v>([^<]*)</v></c>"
ROW_END = "</row>"
STRETCH = 400_000  # characters; a sheet of fewer is not worth an expression of its own
_SAMPLES = 7
_MOST_COLUMNS = 100
_SHORTEST_BATCH = 8


class Holds(Enum):
    """What a cell of a batch holds, as the expression for what follows its attributes."""

    NOTHING = ""
    VALUE = "<v>([^<]*+)</v></c>"
    FORMULA = PLAIN_FORMULA


_CELL = re.compile(r'<c r="([A-Z]{1,3})[0-9]+"([^>]*)>')
_Shape = tuple[tuple[str, Holds], ...]  # each cell's attributes and what it holds, from column A with no gap


class Column(NamedTuple):
    """One column of a batch. The lists are empty if its cells hold no such thing."""

    settings: str  # the attributes of its cells
    stored: list[str]
    formulas: list[str]  # without the =


class Batch(NamedTuple):
    """Rows whose cells differ only in their values and formulas."""

    numbers: list[int]  # counted from 1
    columns: list[Column]


def cut(xml: str, end: int) -> Iterator[Batch | str]:
    """The batches in `xml[:end]`, and the XML of the rows between them, in order."""
    start = 0
    while start < end:
        stop = xml.find(ROW_END, start + STRETCH, end)
        stop = end if stop < 0 else stop + len(ROW_END)
        stretch, start = xml[start:stop], stop
        if end > STRETCH and (shape := _usual_shape(stretch)):
            yield from _batches(stretch, shape)
        else:
            yield stretch


def _batches(xml: str, shape: _Shape) -> Iterator[Batch | str]:
    pattern = _pattern(shape)
    pieces, step = pattern.split(xml), pattern.groups + 1
    between = pieces[::step]
    breaks = sorted({0, *compress(count(), between), len(between) - 1})
    if len(breaks) * _SHORTEST_BATCH > len(between):
        yield xml
        return
    for first, last in pairwise(breaks):
        yield between[first]
        groups = (pieces[first * step + at : last * step : step] for at in range(1, step))
        numbers, columns = list(map(int, next(groups))), []
        for settings, holds in shape:
            formulas = next(groups) if holds is Holds.FORMULA else []
            columns.append(Column(settings, [] if holds is Holds.NOTHING else next(groups), formulas))
        yield Batch(numbers, columns)
    yield between[-1]


def _usual_shape(xml: str) -> _Shape:
    """The shape of most rows, judged by a few; empty if there is none."""
    starts = (xml.find("<row ", len(xml) * n // (_SAMPLES + 1)) for n in range(1, _SAMPLES + 1))
    shapes = Counter(_shape(xml[start : xml.find(ROW_END, start)]) for start in starts)
    shape, times = shapes.most_common(1)[0]
    return shape if 2 * times > _SAMPLES else ()


def _shape(row: str) -> _Shape:
    pieces = _CELL.split(row)
    letters = pieces[1::3]
    if len(letters) > _MOST_COLUMNS or letters != [*map(column_letters, range(len(letters)))]:
        return ()
    shape = []
    for settings, rest in zip(pieces[2::3], pieces[3::3], strict=True):
        if not (holds := next((each for each in Holds if re.fullmatch(each.value, rest)), None)):
            return ()
        shape.append((settings, holds))
    return tuple(shape)


@lru_cache(maxsize=64)
def _pattern(shape: _Shape) -> re.Pattern[str]:
    cells = (
        f'<c r="{column_letters(at)}{"[0-9]++" if at else "([0-9]++)"}"{re.escape(settings)}>{holds.value}'
        for at, (settings, holds) in enumerate(shape)
    )
    return re.compile("<row [^>]*+>" + "".join(cells) + ROW_END)
