"""Cell references in formulas, such as B2, $A$1:C9, D:D and 'Other sheet'!B2."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache

_COLUMN, _ROW = r"\$?[A-Z]{1,3}", r"\$?[0-9]{1,7}"
_REFERENCE = re.compile(
    r'"[^"]*"|(?<![\w.$])(?:(\'(?:[^\']|\'\')+\'|[\w.]+)!)?'
    rf"({_COLUMN}{_ROW}(?::{_COLUMN}{_ROW})?|{_COLUMN}:{_COLUMN}|{_ROW}:{_ROW})(?![\w(\[])"
)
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
        name = sheet and (sheet[1:-1].replace("''", "'") if sheet[0] == "'" else sheet)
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
