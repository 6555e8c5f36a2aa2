"""Cell references in formulas, such as B2, $A$1:C9, D:D and 'Other sheet'!B2."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import NamedTuple

MAX_ROWS, MAX_COLUMNS = 1_048_576, 16_384
BROKEN = "#REF!"

_COLUMN, _ROW = r"\$?[A-Z]{1,3}", r"\$?[0-9]{1,7}"
_QUOTED_NAME = r"'(?:[^']|'')+'"
# Text, and the columns of tables, are matched without groups so that nothing in them counts as a reference.
# A sheet in another file, or a span of sheets, is matched whole so that it is not taken for one of ours.
_REFERENCE = re.compile(
    rf'"[^"]*"|(?<![\w.$])(?:({_QUOTED_NAME}|(?:\[\d+\])?[\w.]+(?::[\w.]+)?)!)?'
    rf"({_COLUMN}{_ROW}(?::{_COLUMN}{_ROW})?|{_COLUMN}:{_COLUMN}|{_ROW}:{_ROW})(?![\w(\[!])"
    rf"|{_QUOTED_NAME}|\[(?:[^\[\]]|\[[^\[\]]*\])*\]"
)
_BARE_NAME = re.compile(r"(?!(?:[A-Z]{1,3}\d+|R\d*C?\d*|C\d*)$)[^\W\d]\w*", re.IGNORECASE)
_PART = re.compile(r"(\$?)([A-Z]+|[0-9]+)|:")


@cache
def column_index(letters: str) -> int:
    index = 0
    for letter in letters:
        index = index * 26 + ord(letter) - ord("A") + 1
    return index - 1


@cache
def column_letters(index: int) -> str:
    return (column_letters(index // 26 - 1) if index >= 26 else "") + chr(ord("A") + index % 26)


def cell_name(row: int, column: int) -> str:
    return f"{column_letters(column)}{row + 1}"


def cell_position(name: str) -> tuple[int, int]:
    letters = name.rstrip("0123456789")
    return int(name[len(letters) :]) - 1, column_index(letters)


class Area(NamedTuple):
    """A rectangle of cells, with its last row and column included."""

    top: int
    left: int
    bottom: int
    right: int

    def __str__(self) -> str:
        if (self.top, self.bottom) == (0, MAX_ROWS - 1):
            return f"{column_letters(self.left)}:{column_letters(self.right)}"
        first, last = cell_name(self.top, self.left), cell_name(self.bottom, self.right)
        return first if first == last else f"{first}:{last}"

    def holds(self, row: int, column: int) -> bool:
        return self.top <= row <= self.bottom and self.left <= column <= self.right

    def meets(self, other: "Area") -> bool:
        return (
            self.top <= other.bottom
            and other.top <= self.bottom
            and self.left <= other.right
            and other.left <= self.right
        )

    def span(self, is_row: bool) -> tuple[int, int]:
        return (self.top, self.bottom) if is_row else (self.left, self.right)


@lru_cache(maxsize=4096)
def parse_area(text: str) -> Area:
    """From B2, $A$1:C9, D:D or 3:5."""
    found = [part for _dollar, part in _PART.findall(text) if part]
    rows = [int(part) - 1 for part in found if part.isdigit()] or [0, MAX_ROWS - 1]
    columns = [column_index(part) for part in found if not part.isdigit()] or [0, MAX_COLUMNS - 1]
    return Area(min(rows), min(columns), max(rows), max(columns))


def respelled(text: str, area: Area) -> str:
    """`area`, written as `text` is: with the same dollar signs, and as whole rows or columns if that is."""
    rows, columns = [area.top, area.bottom], [area.left, area.right]

    def coordinate(part: re.Match[str]) -> str:
        if not part[2]:
            return part[0]
        return part[1] + (str(rows.pop(0) + 1) if part[2].isdigit() else column_letters(columns.pop(0)))

    return _PART.sub(coordinate, text)


def unquoted(sheet: str) -> str:
    return sheet[1:-1].replace("''", "'") if sheet[0] == "'" else sheet


def quoted(sheet: str) -> str:
    return sheet if _BARE_NAME.fullmatch(sheet) else "'" + sheet.replace("'", "''") + "'"


# From a reference's sheet (None for the formula's own) and area to the new ones, or to None if it is gone.
Mover = Callable[[str | None, Area], tuple[str | None, Area] | None]


def references(formula: str) -> list[tuple[str | None, Area]]:
    return [
        (unquoted(sheet) if sheet else None, parse_area(area))
        for sheet, area in _REFERENCE.findall(formula)
        if area
    ]


def without_references(formula: str) -> str:
    """What is left of a formula without its references and texts: functions, names and operators."""
    return _REFERENCE.sub(lambda found: " " if found[2] or found[0][0] == '"' else found[0], formula)


def rewritten(formula: str, move: Mover) -> str:
    """The formula with each reference moved. One that stays keeps its spelling."""

    def reference(found: re.Match[str]) -> str:
        if not found[2]:
            return found[0]
        sheet, area = found[1] and unquoted(found[1]), parse_area(found[2])
        prefix = found[0].removesuffix(found[2])
        if (moved := move(sheet, area)) is None:
            return prefix + BROKEN
        if moved[0] != sheet:
            prefix = quoted(moved[0]) + "!" if moved[0] else ""
        return prefix + (found[2] if moved[1] == area else respelled(found[2], moved[1]))

    return _REFERENCE.sub(reference, formula)


@dataclass(frozen=True, slots=True)
class Coordinate:
    """The row or the column of one end of a reference."""

    sheet: str | None  # None for the formula's own sheet
    is_row: bool
    index: int
    fixed: bool
    end: int  # -1 at the start of a range, 1 at its end, 0 for a single cell


def parts(formula: str) -> Iterator[str | Coordinate]:
    """The formula's coordinates and the text between them, with sheet names left to the coordinates."""
    position = 0
    for found in _REFERENCE.finditer(formula):
        sheet, area = found.groups()
        if not area:
            continue
        yield formula[position : found.start()]
        position = found.end()
        name = sheet and unquoted(sheet)
        end = -1 if ":" in area else 0
        for dollar, text in _PART.findall(area):
            if not text:
                end = 1
            else:
                is_row = text.isdigit()
                yield Coordinate(
                    name, is_row, int(text) - 1 if is_row else column_index(text), bool(dollar), end
                )
    yield formula[position:]


def copier(formula: str) -> Callable[[int, int], str]:
    """A function that gives the formula as it reads when copied so many rows down and columns across."""
    moving: list[tuple[bool, int]] = []

    def field(part: re.Match[str]) -> str:
        if part[1] or not part[2]:
            return part[0]
        moving.append((part[2].isdigit(), int(part[2]) if part[2].isdigit() else column_index(part[2])))
        return "{}"

    def fields(found: re.Match[str]) -> str:
        return found[0].removesuffix(found[2]) + _PART.sub(field, found[2]) if found[2] else found[0]

    template = _REFERENCE.sub(fields, formula.replace("{", "{{").replace("}", "}}"))
    return lambda down, across: template.format(
        *[start + down if is_row else column_letters(max(start + across, 0)) for is_row, start in moving]
    )
