"""Finding and naming the changes of formatting in the cells that two sheets share."""

from collections.abc import Iterator
from enum import Enum, auto
from functools import lru_cache

from msgspec.structs import replace

from timemachine.compare.grids import CellLook
from timemachine.compare.looks import Look
from timemachine.compare.tables.cells import SheetChanges
from timemachine.compare.text.format_names import look_name
from timemachine.compare.workbook import Cell, Sheet
from timemachine.system.language import _

_COLOUR_ROUNDING = 4  # programs work out a theme's tints a little differently


class Aspect(Enum):
    """The parts of a cell's formatting that a file stores apart, and that can be put back apart."""

    FONT = auto()
    FILL = auto()
    BORDER = auto()
    PLACING = auto()
    NUMBER = auto()


def changed_aspects(before: Sheet, old: Cell, after: Sheet, new: Cell) -> set[Aspect]:
    was, now = before.look(*old), after.look(*new)
    if was == now:
        return set()
    was = replace(was, numeric=now.numeric)
    # Programs spell one number format differently, so it counts only where it shows.
    shows_alike = before.text(*old) == after.text(*new) and before.number(*old) == after.number(*new) != ""
    differs = {
        Aspect.FONT: _of_font(was, now),
        Aspect.FILL: not _same_colour(was.fill, now.fill, "#ffffff"),
        Aspect.BORDER: was.borders != now.borders,
        Aspect.PLACING: list(_of_placing(was, now)),
        Aspect.NUMBER: was.code != now.code and not shows_alike,
    }
    return {aspect for aspect, found in differs.items() if found}


def find_formatting(changes: SheetChanges) -> None:
    """Fills `changes.reformats`. A cell whose value was typed is not listed again for its formatting."""
    alignment = changes.alignment
    before, after = alignment.before, alignment.after
    shared = list(alignment.columns.moved_to.items())
    is_alike = all(x == y for x, y in shared) and (before.column_looks, before.default_look) == (
        after.column_looks,
        after.default_look,
    )
    typed = {new for _old, new in changes.typed()}
    rows_with_runs = [{row for row, _column in sheet.runs} for sheet in (before, after)]
    for i, j in alignment.rows.moved_to.items():
        has_runs = i in rows_with_runs[0] or j in rows_with_runs[1]
        if is_alike and not has_runs and before.looks[i] == after.looks[j]:
            continue
        for x, y in shared:
            old, new = before.look(i, x), after.look(j, y)
            if (old == new and not has_runs) or (j, y) in typed:
                continue
            if names := _names(before, (i, x), after, (j, y)):
                changes.reformats[(i, x), (j, y)] = names


def _names(before: Sheet, old: Cell, after: Sheet, new: Cell) -> tuple[str, ...]:
    was, now = before.look(*old), after.look(*new)
    names = list(_of_cell(was, now))
    if not after.is_empty(*new):
        pairs = dict.fromkeys(zip(_characters(before, old), _characters(after, new), strict=False))
        names += [name for pair in pairs for name in _of_font(*pair)]
        is_pending = before.is_pending(*old) or after.is_pending(*new)
        names += _of_placing(replace(was, numeric=now.numeric) if is_pending else was, now)
        if was.code != now.code and before.text(*old) != after.text(*new) and not is_pending:
            names.append(_("Number format changed"))
    return tuple(dict.fromkeys(names))


def _characters(sheet: Sheet, cell: Cell) -> list[CellLook]:
    """The look of each character that is not a space."""
    own = sheet.look(*cell)
    runs = sheet.runs.get(cell) or [(sheet.text(*cell) or "?", None)]
    return [look or own for text, look in runs for character in text if not character.isspace()]


@lru_cache(maxsize=4096)
def _of_font(was: CellLook, now: CellLook) -> tuple[str, ...]:
    old, new = _as_text(was), _as_text(now)
    if _same_colour(was.colour, now.colour, "#000000"):
        new = replace(new, colour=old.colour)
    return tuple(
        look_name(field, old, new)
        for field in Look.__struct_fields__
        if getattr(old, field) != getattr(new, field)
        and not (field in ("size", "font") and not (getattr(old, field) and getattr(new, field)))
    )


def _as_text(look: CellLook) -> Look:
    return Look(
        bold=look.bold,
        italic=look.italic,
        underline=look.underline,
        strike=look.strike,
        raised=look.script == "superscript",
        lowered=look.script == "subscript",
        colour=look.colour,
        size=look.size,
        font=look.font,
    )


def _of_cell(was: CellLook, now: CellLook) -> Iterator[str]:
    if not _same_colour(was.fill, now.fill, "#ffffff"):
        yield _("Cell colour changed")
    if was.borders != now.borders:
        yield (
            _("Border changed")
            if was.borders and now.borders
            else (_("Border added") if now.borders else _("Border removed"))
        )


def _of_placing(was: CellLook, now: CellLook) -> Iterator[str]:
    if _alignment(was) != _alignment(now):
        yield {"center": _("Centred"), "right": _("Aligned right"), "justify": _("Justified")}.get(
            _alignment(now), _("Aligned left")
        )
    if was.indent != now.indent:
        yield _("Indent changed")
    if was.wrap != now.wrap:
        yield _("Text now wraps") if now.wrap else _("Text no longer wraps")
    if (was.vertical, was.rotation) != (now.vertical, now.rotation):
        yield _("Position in the cell changed")


def _alignment(look: CellLook) -> str:
    return look.align or ("right" if look.numeric else "left")


def _same_colour(one: str, other: str, usual: str) -> bool:
    pairs = zip(bytes.fromhex((one or usual)[1:]), bytes.fromhex((other or usual)[1:]), strict=True)
    return all(abs(a - b) <= _COLOUR_ROUNDING for a, b in pairs)
