"""From the chosen edits of a workbook to a plan, with the clashes and refusals on the way."""

from msgspec.structs import replace

from timemachine.compare.edit.job import Findings, Refused
from timemachine.compare.edit.sheets.dependents import find_outdated
from timemachine.compare.edit.sheets.order import Order
from timemachine.compare.edit.sheets.plan import Plan, SheetPlan, Write
from timemachine.compare.edit.sheets.sheet_planner import SheetPlanner
from timemachine.compare.edit.values import Merged, Position, Selection
from timemachine.compare.references import BROKEN, Area, cell_name, quoted, references, rewritten
from timemachine.compare.tables.alignment import align
from timemachine.compare.tables.workbooks import find_workbook_changes
from timemachine.compare.values import Edit, EditKind
from timemachine.compare.workbook import Cell, Sheet, Workbook
from timemachine.system.language import _


class Planner:
    """Plans one merge. `keeps_tail` is for formats in which the cells below the last one in use exist too."""

    def __init__(
        self,
        base: Workbook,
        today: Workbook,
        other: Workbook,
        selection: Selection,
        *,
        keeps_tail: bool = True,
    ) -> None:
        if len({each.from_1904 for each in (base, today, other)}) > 1:
            raise Refused(
                _("These versions count dates from different years, so cells cannot be carried over.")
            )
        self._books = base, today, other
        self._theirs, self._mine = find_workbook_changes(other, base), find_workbook_changes(base, today)
        edits = self._theirs.edits()
        self.findings = Findings(selection, edits)
        chosen = [edit for edit in edits if selection.edits is None or edit.id in selection.edits]
        if selection.position:
            chosen = self._at(edits, selection.position)
        mine = {
            pair.before: (pair.after, changes)
            for pair, changes in zip(self._mine.pairs, self._mine.sheets, strict=True)
        }
        self._planners: dict[int, SheetPlanner] = {}
        for number, (pair, theirs) in enumerate(zip(self._theirs.pairs, self._theirs.sheets, strict=True)):
            own = [edit for edit in chosen if edit.grid and edit.grid.sheet == number]
            home, changes = mine[pair.after] if pair.after is not None else (None, None)
            for edit in own:
                if edit.reason or (home is None and edit.kind is not EditKind.SHEET):
                    self.findings.refuse(
                        edit.reason or _("This sheet is no longer in the file."), edit.where, edit.id
                    )
            if home is not None and changes and pair.before is not None:
                self._planners[home] = SheetPlanner(theirs, changes, self.findings, keeps_tail)
                self._planners[home].take([edit for edit in own if not edit.reason])
        sheets = [
            self._planners[n].plan if n in self._planners else _as_it_is(each)
            for n, each in enumerate(today.sheets)
        ]
        self.plan = Plan(sheets, {sheet.name for sheet in other.sheets})
        self._takes_every_shift = all(
            edit in chosen for edit in edits if edit.kind in (EditKind.ROW, EditKind.COLUMN)
        )
        if any(each.rows.restored or each.columns.restored or each.shifts for each in sheets):
            for home in self._planners:
                self._mend_formulas(home)
                self._regrow(home)
        self._refuse_broken()
        find_outdated(self.plan)

    def _at(self, edits: list[Edit], position: Position) -> list[Edit]:
        """The edits of one cell of the other version or, if it has none, of its row."""
        in_row, in_cell = [], []
        for number, changes in enumerate(self._theirs.sheets):
            rows = [pair.before for pair in changes.rows]
            if changes.alignment.before.name != position.sheet or position.row not in rows:
                continue
            row, columns = rows.index(position.row), changes.alignment.columns.pairs
            for edit in edits:
                if edit.grid and edit.grid.sheet == number and row in range(*edit.grid.rows):
                    own = (
                        edit
                        if edit.kind is EditKind.COLUMN
                        else replace(edit, grid=replace(edit.grid, rows=(row, row + 1)))
                    )
                    in_row += [own] * (edit.kind is EditKind.CELL)
                    in_cell += [own] * any(
                        pair.before == position.column for pair in columns[slice(*edit.grid.columns)]
                    )
        return in_cell or in_row

    def merged(self, data: bytes | None, written: Workbook) -> Merged:
        """The answer. When every change is asked for, it names those outside the cells that did not come along."""
        _base, _today, other = self._books
        if self.findings.selection.edits is None and (asked := self._theirs.detail_notes()):
            left = find_workbook_changes(other, written).detail_notes()
            same = [note for note in asked if note in left]
            for note in same or asked[: len(left) > len(self._mine.detail_notes())]:
                self.findings.refuse_detail(note)
        return self.findings.merged(data)

    def _mend_formulas(self, home: int) -> None:
        """Gives a formula its old references if it only lost them with the rows or columns that now come back."""
        planner, plan = self._planners[home], self.plan
        sheet = planner.plan
        for row, formulas in sheet.other.formulas.items():
            for column, formula in formulas.items():
                cell = sheet.of_other((row, column))
                own = cell and sheet.source(cell)
                if not cell or not own or (cell in sheet.writes and sheet.writes[cell].content):
                    continue
                now = sheet.today.formula(*own)
                base = planner.base_cell((row, column))
                added = (
                    planner.added_rows((row, column), base, own)
                    if base and own in planner.mine.new_formulas
                    else ()
                )
                if not now or added is None or any(a.holds(*own) for a in sheet.today.arrays):
                    continue
                is_edited = base in planner.theirs.new_formulas
                is_wanted = self._reaches_returning(formula, home) or (
                    self._takes_every_shift and not is_edited
                )
                if is_wanted and (not is_edited or BROKEN in now):
                    write = sheet.writes.get(cell, Write((row, column)))._replace(
                        content=True, added_rows=added
                    )
                    old = rewritten(formula, plan.write_mover(home, write))
                    if old.count(BROKEN) == formula.count(BROKEN) and old != rewritten(now, plan.mover(home)):
                        sheet.writes[cell] = write

    def _reaches_returning(self, formula: str, home: int) -> bool:
        for name, area in references(formula):
            if sheet := self.plan.named(name, home, from_other=True):
                for order, is_row in ((sheet.rows, True), (sheet.columns, False)):
                    if order.moving or any(end in order.restored for end in area.span(is_row)):
                        return True
        return False

    def _regrow(self, home: int) -> None:
        other = self._books[2]
        for detail in (*self.plan.sheets[home].other.extras, *other.extras):
            areas: list[tuple[str | None, Area]] = [(None, detail.area)] if detail.area else []
            for name, area in areas + references(detail.formula):
                if (
                    (sheet := self.plan.named(name, home, from_other=True))
                    and (shrunk := _without_returning(sheet, area))
                    and (grown := sheet.area(area, from_other=True))
                    and grown != sheet.area(shrunk)
                ):
                    sheet.regrown[shrunk] = grown

    def _refuse_broken(self) -> None:
        for home, sheet in enumerate(self.plan.sheets):
            for cell, formula in self.plan.formulas(home) if self.plan.shifts or sheet.writes else ():
                if BROKEN in formula and formula.count(BROKEN) > _source_formula(sheet, cell).count(BROKEN):
                    reason = _("The formula in {cell} would refer to a cell that is not there.")
                    own = sheet.source(cell) or cell
                    raise Refused(reason.format(cell=f"{quoted(sheet.today.name)}!{cell_name(*own)}"))


def _source_formula(sheet: SheetPlan, cell: Cell) -> str:
    if (write := sheet.writes.get(cell)) and write.content and write.source:
        return sheet.other.formula(*write.source)
    return sheet.today.formula(*sheet.source(cell) or cell)


def _without_returning(sheet: SheetPlan, area: Area) -> Area | None:
    """Where a range of the other version lies today."""
    spans = []
    for order, is_row in ((sheet.rows, True), (sheet.columns, False)):
        indexes = range(area.span(is_row)[0], area.span(is_row)[1] + 1)
        places = [(order.to_today(order.to_base(n)) for n in each) for each in (indexes, indexes[::-1])]
        first, last = (next((n for n in each if n is not None), None) for each in places)
        if first is None or last is None:
            return None
        spans.append((first, last))
    return Area(spans[0][0], spans[1][0], spans[0][1], spans[1][1])


def _as_it_is(sheet: Sheet) -> SheetPlan:
    nothing = align(Sheet(""), Sheet("")).rows
    orders = Order(nothing, nothing), Order(nothing, nothing)
    for order in orders:
        order.finish([], keeps_tail=True, mine_first=False)
    return SheetPlan(sheet, Sheet(""), *orders)
