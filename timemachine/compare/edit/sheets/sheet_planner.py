"""Deciding what the chosen edits do to one sheet as it is today."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cached_property
from itertools import product

from timemachine.compare.edit.job import Findings
from timemachine.compare.edit.sheets.order import Order
from timemachine.compare.edit.sheets.plan import SheetPlan, Write
from timemachine.compare.edit.values import Choice
from timemachine.compare.references import Area, cell_name, quoted, references, rewritten, without_references
from timemachine.compare.tables.alignment import is_number
from timemachine.compare.tables.cells import SheetChanges
from timemachine.compare.tables.formatting import Aspect, changed_aspects
from timemachine.compare.tables.locks import lock
from timemachine.compare.tables.stored_values import same_number
from timemachine.compare.values import Edit, EditKind, Op, Pairing
from timemachine.compare.workbook import Cell, Sheet
from timemachine.system.language import _


class SheetPlanner:
    """`theirs` leads from the other version to the base, and `mine` from the base to today's."""

    def __init__(
        self, theirs: SheetChanges, mine: SheetChanges, findings: Findings, keeps_tail: bool
    ) -> None:
        self.theirs, self.mine, self._findings, self._keeps_tail = theirs, mine, findings, keeps_tail
        self._other, self._base, self._today = (
            theirs.alignment.before,
            mine.alignment.before,
            mine.alignment.after,
        )
        self._rows = Order(theirs.alignment.rows, mine.alignment.rows)
        self._columns = Order(theirs.alignment.columns, mine.alignment.columns)
        self.plan = SheetPlan(self._today, self._other, self._rows, self._columns)
        self._typed = {new for _old, new in mine.typed()}
        self._touched = {row for row, _column in self._typed} | mine.added.keys()
        self._taken: dict[Cell, Write] = {}  # by today's cell
        self._own_rows: defaultdict[str, list[int]] = defaultdict(list)  # those added since, by their label
        for pair in mine.rows:
            if pair.before is None and pair.after is not None:
                self._own_rows[_label(self._today, pair.after)].append(pair.after)

    @cached_property
    def _labels(self) -> Counter[str]:
        return Counter(_label(self._other, row) for row in range(len(self._other.rows)))

    @cached_property
    def _kept_rows(self) -> set[int]:
        return set(self.mine.alignment.rows.moved_to.values())

    def base_cell(self, cell: Cell) -> Cell | None:
        row, column = self._rows.to_base(cell[0]), self._columns.to_base(cell[1])
        return None if row is None or column is None else (row, column)

    def take(self, edits: list[Edit]) -> None:
        columns = self.theirs.alignment.columns.pairs
        edited = dict(self.theirs.edits)
        for edit in edits:
            assert edit.grid
            rows, across = self.theirs.rows[slice(*edit.grid.rows)], columns[slice(*edit.grid.columns)]
            if edit.kind is EditKind.ROW:
                for pair in rows:
                    self._row(pair)
            elif edit.kind is EditKind.COLUMN:
                self._column(across[0])
            else:
                for row, column in product(rows, across):
                    if None not in (row.before, row.after, column.before, column.after):
                        self._cell(edit, (row.before or 0, column.before or 0), edited)
        self._finish()

    def _cell(self, edit: Edit, source: Cell, edited: dict[Cell, Cell]) -> None:
        old = self.base_cell(source)
        assert old
        is_content = edit.kind is EditKind.CELL
        if source not in edited if is_content else (source, old) not in self.theirs.reformats:
            return
        row, column = self._rows.to_today(old[0]), self._columns.to_today(old[1])
        if row is None or column is None:
            is_wanted = is_content and not self._other.is_empty(*source)
            if (
                is_wanted
                and self._findings.clash(edit.where, "", _shown(self._other, source)) is not Choice.MINE
            ):
                self._rows.wanted |= {source[0]} if row is None else set()
                self._columns.wanted |= {source[1]} if column is None else set()
            return
        own = row, column
        if reason := lock(self._today, Area(row, column, row, column)) if is_content else "":
            self._findings.refuse(reason, edit.where, edit.id)
            return
        added: tuple[tuple[int, ...], ...] | None = ()
        aspects = changed_aspects(self._base, old, self._other, source)
        mine = changed_aspects(self._base, old, self._today, own)
        aspects &= changed_aspects(self._today, own, self._other, source)
        if is_content:
            aspects -= mine
            added = self.added_rows(source, old, own) if own in self._typed else ()
            is_untouched_formula = bool(self._today.formula(*own)) and own not in self._typed
            is_content = bool(added) or is_untouched_formula or not self._same(own, source)
            texts = _shown(self._today, own), _shown(self._other, source)
            if is_content and added is None and self._clash(own, *texts) is not Choice.THEIRS:
                return
        elif (
            aspects & mine
            and self._clash(own, _("Formatted differently since"), edit.name) is not Choice.THEIRS
        ):
            return
        elif self._today.runs.get(own) != self._other.runs.get(source):  # the look of single words is content
            is_content = self._same(own, source) and self._today.runs.get(own) == self._base.runs.get(old)
        earlier = self._taken.get(own, Write(source, False))
        if is_content or aspects:
            self._taken[own] = Write(
                source,
                is_content or earlier.content,
                frozenset(aspects | earlier.aspects),
                added or earlier.added_rows,
            )

    def added_rows(self, source: Cell, old: Cell, own: Cell) -> tuple[tuple[int, ...], ...] | None:
        """For a formula such as a total whose ranges only grew with new rows, those rows. None for any other edit."""
        formulas = self._other.formula(*source), self._base.formula(*old), self._today.formula(*own)
        _theirs, was, now = found = list(map(references, formulas))
        if (
            not was
            or len(
                {(without_references(text), len(each)) for text, each in zip(formulas, found, strict=True)}
            )
            > 1
        ):
            return None
        kept, added = self.mine.alignment.rows.moved_to, []
        known = self._kept_rows
        for (name, before), (other_name, after) in zip(was, now, strict=True):
            rows = range(after.top, min(after.bottom + 1, len(self._today.rows)))
            followed = {
                kept[n] for n in range(before.top, min(before.bottom + 1, len(self._base.rows))) if n in kept
            }
            columns = [self._columns.to_today(n) for n in before.span(is_row=False)]
            if (
                name
                or other_name
                or followed != known.intersection(rows)
                or columns != list(after.span(is_row=False))
            ):
                return None
            added.append(tuple(n for n in (*rows[:1], *rows[-1:]) if n not in known))
        return tuple(added) if any(added) else None

    def _same(self, own: Cell, source: Cell) -> bool:
        """Whether today's cell holds what the other version's does."""
        formulas = self._today.formula(*own), self._other.formula(*source)
        if any(formulas):
            return formulas[0] == rewritten(formulas[1], self._as_today)
        numbers = self._today.number(*own), self._other.number(*source)
        return same_number(*numbers) if any(numbers) else self._today.text(*own) == self._other.text(*source)

    def _as_today(self, name: str | None, area: Area) -> tuple[str | None, Area] | None:
        """Where a reference of the other version leads in today's sheet, before anything is changed."""
        orders = (self._rows, self._columns) * 2
        ends = [order.to_today(order.to_base(n)) for order, n in zip(orders, area, strict=True)]
        return (name, area) if name else None if None in ends else (name, Area(*(n or 0 for n in ends)))

    def _row(self, pair: Pairing) -> None:
        own = self._rows.to_today(pair.after)
        if pair.op is Op.MOVED and pair.before is not None and own is not None:
            self._rows.moving[pair.before] = own
        elif pair.op is Op.ADDED and own is not None:
            if (
                own not in self._touched
                or self._clash((own, 0), _row_text(self._today, own), "") is Choice.THEIRS
            ):
                self._rows.removed.add(own)
        elif pair.op is Op.REMOVED and pair.before is not None:
            self._restore_row(pair.before)

    def _restore_row(self, row: int) -> None:
        label = _label(self._other, row)
        alike = self._own_rows[label] if label else []
        typed = _typed_texts(self._other, row)
        own = next((n for n in alike if _typed_texts(self._today, n) == typed), None)
        is_name = own is None and len(alike) == 1 and not is_number(label)
        if is_name and self._labels[label] == 1:
            choice = self._clash(
                (alike[0], 0), _row_text(self._today, alike[0]), _row_text(self._other, row), both=True
            )
            own = alike[0] if choice is Choice.MINE else None
            self._rows.removed.update(alike if choice is Choice.THEIRS else ())
        if own is None:
            self._rows.wanted.add(row)
        else:
            alike.remove(own)
            self._rows.found[row] = own

    def _column(self, pair: Pairing) -> None:
        own = self._columns.to_today(pair.after)
        if pair.op is Op.MOVED and pair.before is not None and own is not None:
            self._columns.moving[pair.before] = own
        elif pair.op is Op.ADDED and own is not None:
            newer = [
                row
                for row, columns in self.mine.added.items()
                if own in columns and not self._today.formula(row, own)
            ]
            if (
                not newer
                or self._clash((newer[0], own), self._today.text(newer[0], own), "") is Choice.THEIRS
            ):
                self._columns.removed.add(own)
        elif pair.op is Op.REMOVED and pair.before is not None:
            top = _top(self._other, pair.before)
            added = [
                p.after for p in self.mine.alignment.columns.pairs if p.before is None and p.after is not None
            ]
            if (own := next((n for n in added if top and _top(self._today, n) == top), None)) is None:
                self._columns.wanted.add(pair.before)
            else:
                self._columns.found[pair.before] = own

    def _finish(self) -> None:
        today, other, plan = self._today, self._other, self.plan
        rows, columns = self._rows, self._columns
        lost = {
            c
            for row in rows.wanted
            for c in _filled(other, row)
            if columns.to_today(columns.to_base(c)) is None
        }
        listed = {self.theirs.alignment.columns.pairs[at].before for at in self.theirs.column_changes()}
        # A column that only these rows reach is no edit of its own, and comes along.
        reached = set(range(max(lost, default=-1) + 1)) - listed - columns.found.keys()
        columns.wanted |= {c for c in reached if columns.to_base(c) is None}
        used = [row for row in range(len(today.rows)) if any(today.rows[row]) or row in today.formulas]
        is_reshaped = columns.wanted or columns.removed or columns.moving
        across = sorted({column for row in used for column in _filled(today, row)}) if is_reshaped else []
        mine_first = self._findings.selection.edits is None
        rows.finish(used, keeps_tail=self._keeps_tail, mine_first=mine_first)
        columns.finish(across, keeps_tail=self._keeps_tail, mine_first=mine_first)
        cleared = [(row, c) for row in rows.cleared for c in _filled(today, rows.source(row) or 0)]
        for row, column in cleared:
            if (at := columns.of_today(column)) is not None:
                plan.writes[row, at] = Write(None)
        for column, row in product(columns.cleared, used):
            if (at := rows.of_today(row)) is not None:
                plan.writes[at, column] = Write(None)
        for own, write in self._taken.items():
            if cell := plan.of_today(own):
                plan.writes[cell] = write
        sources: list[Cell] = [(row, column) for row in rows.restored for column in range(other.width(row))]
        sources += [
            (row, column)
            for column in columns.restored
            for row in range(len(other.rows))
            if column < other.width(row)
        ]
        for source in sources:
            if cell := plan.of_other(source):
                plan.writes[cell] = Write(source, aspects=frozenset(Aspect))

    def _clash(self, own: Cell, mine: str, theirs: str, *, both: bool = False) -> Choice:
        return self._findings.clash(
            f"{quoted(self._today.name)}!{cell_name(*own)}",
            mine,
            theirs,
            both=both,
            label=_label(self._today, own[0]) if own[1] else "",
        )


def _filled(sheet: Sheet, row: int) -> Iterable[int]:
    return [column for column in range(sheet.width(row)) if not sheet.is_empty(row, column)]


def _typed_texts(sheet: Sheet, row: int) -> list[str]:
    return [text for column, text in enumerate(sheet.rows[row]) if text and not sheet.formula(row, column)]


def _label(sheet: Sheet, row: int) -> str:
    return next(iter(_typed_texts(sheet, row)), "") if row < len(sheet.rows) else ""


def _top(sheet: Sheet, column: int) -> str:
    return next(filter(None, (sheet.text(row, column) for row in range(len(sheet.rows)))), "")


def _row_text(sheet: Sheet, row: int) -> str:
    return " | ".join(filter(None, sheet.rows[row]))


def _shown(sheet: Sheet, cell: Cell) -> str:
    return f"{sheet.text(*cell)} {sheet.formula(*cell)}".strip()
