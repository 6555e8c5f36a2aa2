"""Which rows and columns of one version of a sheet became which of the other."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from heapq import nsmallest
from itertools import chain, compress, count, islice
from operator import itemgetter
from typing import TypeVar

from timemachine.compare.pairing import match_items, pairings
from timemachine.compare.values import Op, Pairing
from timemachine.compare.workbook import Sheet

_MAX_EMPTY_RUN = 50  # longer stretches of empty rows or columns, as before a stray far cell, are left out
_HEADING_SEARCH = 30
_KEY_CELLS = 200
_LONG = 5000  # rows
_SAMPLE_VALUES = 300
_SAMPLE_REPEATS = 20
_NUMBER = re.compile(r"\W*\d[\d\W]*")

Row = tuple[str, ...]
_T = TypeVar("_T")


@dataclass
class Axis:
    """How a sheet's rows, or its columns, pair up. A pair that stayed in place is SAME, whatever its cells hold."""

    pairs: list[Pairing]

    @cached_property
    def moved_to(self) -> dict[int, int]:
        return {p.before: p.after for p in self.pairs if p.before is not None and p.after is not None}

    @cached_property
    def reordered(self) -> bool:
        return any(pair.op is Op.MOVED for pair in self.pairs)

    @cached_property
    def _kept(self) -> list[int]:
        return sorted(self.moved_to)

    def destinations(self, index: int, end: int) -> Sequence[int]:
        """Where a reference may point now. One to a removed or empty place shifts with a neighbour."""
        if index in self.moved_to:
            return (self.moved_to[index],)
        position = bisect_left(self._kept, index)
        near = self._kept[max(position - 1, 0) : position + 1]
        shifted = [index + self.moved_to[kept] - kept for kept in near]
        return [index, *shifted, *(self.moved_to[kept] for kept in near if end)]


@dataclass
class Alignment:
    """Two versions of a sheet, with their rows and columns paired."""

    before: Sheet
    after: Sheet
    rows: Axis
    columns: Axis
    # Each row's cells in the columns that both versions have, in the same order.
    shared_before: Mapping[int, Row] | Sequence[Row]
    shared_after: Mapping[int, Row] | Sequence[Row]
    # For each row, a number that stands for those cells.
    keys_before: Mapping[int, int] | Sequence[int]
    keys_after: Mapping[int, int] | Sequence[int]


def is_number(text: str) -> bool:
    return bool(_NUMBER.fullmatch(text))


def heading_row(sheet: Sheet) -> int | None:
    """The first row that is nearly as full as any near the top, if it is mostly words. Titles are narrower."""
    filled = [list(filter(None, row)) for row in sheet.rows[:_HEADING_SEARCH]]
    widest = max(map(len, filled), default=0)
    for index, cells in enumerate(filled[:-1]):
        if len(cells) * 2 > widest or (len(cells) == 2 and widest == 4):
            numbers = sum(is_number(cell) and not re.fullmatch(r"(19|20)\d\d", cell) for cell in cells)
            return index if numbers * 3 < len(cells) else None
    return None


def align(before: Sheet, after: Sheet) -> Alignment:
    old, new = _Table(before), _Table(after)
    columns = _translated(_pair_columns(old, new), old.columns, new.columns)
    shared = [(p.before, p.after) for p in columns if p.before is not None and p.after is not None]
    old_rows, new_rows = old.project([i for i, _ in shared]), new.project([j for _, j in shared])
    old_keys, new_keys = _keys(old_rows, new_rows)
    origins = match_items(
        old_keys,
        new_keys,
        lambda i: _row_features(old_rows[i]),
        lambda j: _row_features(new_rows[j]),
        fill_gaps=len(shared) == 1,
    )
    rows = _translated(pairings(origins, len(old_rows), len(new_rows)), old.rows, new.rows)
    cells = old.by_row(old_rows), new.by_row(new_rows)
    return Alignment(
        before, after, Axis(rows), Axis(columns), *cells, old.by_row(old_keys), new.by_row(new_keys)
    )


class _Table:
    """A sheet with the rows and columns that are worth showing."""

    def __init__(self, sheet: Sheet) -> None:
        self.sheet = sheet
        if all(map(any, sheet.rows)) and max(sheet.formulas, default=-1) < len(sheet.rows):
            self.rows = list(range(len(sheet.rows)))
        else:
            self.rows = _shown({*compress(count(), map(any, sheet.rows)), *sheet.formulas})
        used = {column for cells in sheet.formulas.values() for column in cells}
        width = max(map(len, sheet.rows), default=0)
        for row in sheet.rows:
            used.update(compress(count(), row))
            if len(used) == width:
                break
        self.columns = _shown(used)
        heading = heading_row(sheet)
        self.headings = dict(enumerate(sheet.rows[heading])) if heading is not None else {}

    def by_row(self, values: list[_T]) -> Mapping[int, _T] | Sequence[_T]:
        """Values for the shown rows, to be looked up by a row's index in the sheet."""
        has_gaps = self.rows and self.rows[-1] >= len(self.rows)
        return dict(zip(self.rows, values, strict=True)) if has_gaps else values

    def project(self, columns: list[int]) -> list[Row]:
        rows = map(self.sheet.rows.__getitem__, self.rows)
        if len(columns) < 2 or max(columns) > 4 * len(columns):
            return [tuple(row[c] if c < len(row) else "" for c in columns) for row in rows]
        if columns == [*range(len(columns))] and set(map(len, self.sheet.rows)) == {len(columns)}:
            return list(map(tuple, rows))
        pick, width = itemgetter(*columns), max(columns) + 1
        padding = [""] * width
        return [pick(row if len(row) >= width else row + padding) for row in rows]

    def _values(self, position: int) -> Iterator[str]:
        index, rows = self.columns[position], self.sheet.rows
        if index < self._narrowest:
            return filter(None, map(itemgetter(index), rows))
        return (row[index] for row in filter(None, rows) if index < len(row) and row[index])

    @cached_property
    def _narrowest(self) -> int:
        return min(map(len, self.sheet.rows), default=0)

    def column_keys(self) -> list[Hashable]:
        """A heading that no other column has is enough to know a column by; failing that, its first cells."""
        uses = Counter(self.headings.values())
        names = [self.headings.get(index, "") for index in self.columns]
        return [
            name if name and uses[name] == 1 else tuple(islice(self._values(position), _KEY_CELLS))
            for position, name in enumerate(names)
        ]

    def starts_like(self, other: "_Table") -> bool:
        """Whether each column begins with nearly the same values, which spares counting those of a long sheet."""
        starts = (
            [Counter(islice(each._values(n), _KEY_CELLS)) for each in (self, other)]
            for n in range(len(self.columns))
        )
        return all((old & new).total() >= 0.9 * max(old.total(), new.total()) for old, new in starts)

    def column_features(self, position: int) -> set[Hashable]:
        """Its values and their repeats, in any order. In a long sheet, a sample that both versions pick alike."""
        counts = Counter(self._values(position))
        texts = nsmallest(_SAMPLE_VALUES, counts, key=hash)
        return {(text, n) for text in texts for n in range(min(counts[text], _SAMPLE_REPEATS))}


def _shown(used: set[int]) -> list[int]:
    if len(used) == max(used, default=-1) + 1:
        return list(range(len(used)))
    shown: list[int] = []
    for index in sorted(used):
        start = shown[-1] + 1 if shown else 0
        shown += range(start, index + 1) if index - start <= _MAX_EMPTY_RUN else (start, index)
    return shown


def _pair_columns(old: _Table, new: _Table) -> list[Pairing]:
    if len(old.rows) > _LONG and len(old.columns) == len(new.columns) and old.starts_like(new):
        return [Pairing(Op.SAME, n, n) for n in range(len(old.columns))]
    origins = match_items(
        old.column_keys(), new.column_keys(), old.column_features, new.column_features, fill_gaps=True
    )
    return pairings(origins, len(old.columns), len(new.columns))


def _keys(old: list[Row], new: list[Row]) -> tuple[list[int], list[int]]:
    """A number for each row, which is quicker to match. An empty row gets 0, so that it never counts as moved."""
    numbers = {("",) * len(rows[0]): 0 for rows in (old, new) if rows}
    old_keys, new_keys = list(map(numbers.setdefault, old, count(1))), []
    # A row mostly follows the one that it followed before, and trying that is quicker than looking it up.
    expected, end = 0, len(old)
    for fresh, row in enumerate(new, end + 1):
        if expected < end and row == old[expected]:
            new_keys.append(old_keys[expected])
            expected += 1
        else:
            new_keys.append(key := numbers.setdefault(row, fresh))
            expected = key if 0 < key <= end else expected
    return old_keys, new_keys


def _row_features(row: Row) -> set[Hashable]:
    """What a row is recognised by. Words count twice: a row is known by its name more than by its numbers."""
    cells = list(compress(enumerate(row), row))
    return set(chain(cells, ((~column, text) for column, text in cells if text[0].isalpha())))


def _translated(pairs: list[Pairing], before: list[int], after: list[int]) -> list[Pairing]:
    """From positions among the shown rows or columns to their indexes in the sheet."""
    if all(not shown or shown[-1] == len(shown) - 1 for shown in (before, after)):
        return pairs
    return [
        Pairing(
            p.op, None if p.before is None else before[p.before], None if p.after is None else after[p.after]
        )
        for p in pairs
    ]
