"""Finding the formulas whose stored results a plan outdates, directly or through other formulas."""

import re
from collections import defaultdict

from timemachine.compare.edit.sheets.plan import Plan, SheetPlan
from timemachine.compare.references import Area, references, without_references
from timemachine.compare.workbook import Cell

# A name or a table's column, or a function that finds its own cells: what it reads cannot be told from its text.
_UNTRACEABLE = re.compile(
    r"\[|\b(?:INDIRECT|OFFSET|ROW|COLUMN|CELL)\(|\b(?!TRUE\b|FALSE\b)[^\W\d][\w.]*+(?!\()"
)
_MOST_STEPS = 5_000_000  # with more to follow, every result goes, which is never wrong
_Place = tuple[int, Cell]  # a sheet and a cell


def find_outdated(plan: Plan) -> None:
    """Fills each sheet's `outdated`."""
    changed = [
        (n, cell)
        for n, sheet in enumerate(plan.sheets)
        for cell, write in sheet.writes.items()
        if write.content
    ]
    if not changed and not plan.shifts:
        return
    homes = {id(sheet): n for n, sheet in enumerate(plan.sheets)}
    formulas: set[_Place] = set()
    readers: defaultdict[tuple[int, Area], list[_Place]] = defaultdict(list)
    for home, sheet in enumerate(plan.sheets):
        for cell, formula in plan.formulas(home):
            formulas.add((home, cell))
            targets = [(plan.named(name, home), area) for name, area in references(formula)]
            if (
                _UNTRACEABLE.search(without_references(formula))
                or not all(target for target, _area in targets)
                or (plan.shifts and _loses_cells(plan, home, sheet, cell))
            ):
                changed.append((home, cell))
            for target, area in targets:
                readers[homes.get(id(target), -1), area].append((home, cell))
    for home, cell in _reached(changed, readers) or formulas:
        if (home, cell) in formulas:
            plan.sheets[home].outdated.add(cell)


def _loses_cells(plan: Plan, home: int, sheet: SheetPlan, cell: Cell) -> bool:
    """Whether a range that today's formula reads changes in size or order."""
    own = sheet.source(cell)
    for name, area in references(sheet.today.formula(*own)) if own else ():
        if (target := plan.named(name, home)) and target.shifts and area[:2] != area[2:]:
            for order, is_row in ((target.rows, True), (target.columns, False)):
                start, end = area.span(is_row)
                span = order.span_of_today((start, end))
                if (
                    order.moving
                    or not span
                    or span[1] - span[0] != end - start
                    or any(start <= n <= end for n in order.removed)
                ):
                    return True
    return False


def _reached(changed: list[_Place], readers: dict[tuple[int, Area], list[_Place]]) -> set[_Place] | None:
    """The changed cells and all that follow from them; None if that is too much to work out."""
    ranges: defaultdict[int, list[Area]] = defaultdict(list)
    for home, area in readers:
        if area[:2] != area[2:]:
            ranges[home].append(area)
    found, steps = {*changed, (-1, (0, 0))}, 0
    while changed:
        home, (row, column) = changed.pop()
        if (steps := steps + len(ranges[home])) > _MOST_STEPS:
            return None
        hit = [area for area in ranges[home] if area.holds(row, column)]
        if hit:
            ranges[home] = [area for area in ranges[home] if not area.holds(row, column)]
        for area in (*hit, Area(row, column, row, column)):
            changed += [place for place in readers.get((home, area), ()) if place not in found]
            found.update(readers.get((home, area), ()))
    return found
