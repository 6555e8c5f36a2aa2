"""One version's paragraphs or cells without their formatting, and following one of them to another version."""

from collections.abc import Hashable

from msgspec import Struct
from rapidfuzz import fuzz, process

from timemachine.compare.content import Content, Document
from timemachine.compare.edit.values import Position
from timemachine.compare.pairing import match_items
from timemachine.compare.tables.alignment import align
from timemachine.compare.tables.formulas import FormulaJudge
from timemachine.compare.tables.stored_values import same_number
from timemachine.compare.text.blocks import Differ
from timemachine.compare.values import Op
from timemachine.compare.workbook import Sheet, Workbook

_RELATED, _ALIKE = 45, 80  # per cent: of a paragraph in the same place, and of one anywhere


class Cells(Struct, frozen=True, array_like=True):
    """One sheet."""

    name: str
    rows: list[list[str]]
    formulas: dict[int, dict[int, str]]
    numbers: dict[int, dict[int, str]]  # those stored, where they are not what the cell shows

    def sheet(self) -> Sheet:
        return Sheet(self.name, self.rows, self.formulas)


class Extract(Struct, frozen=True, array_like=True):
    """Paragraphs are numbered as in a comparison."""

    paragraphs: list[str] = []
    sheets: list[Cells] = []

    def cells(self, name: str | None) -> Cells | None:
        return next((each for each in self.sheets if each.name.casefold() == (name or "").casefold()), None)

    def text(self, position: Position) -> str:
        if cells := self.cells(position.sheet):
            return cells.sheet().text(position.row, position.column)
        return self.paragraphs[position.row]

    def formula(self, position: Position) -> str:
        cells = self.cells(position.sheet)
        return cells.sheet().formula(position.row, position.column) if cells else ""


def extract_of(content: Content) -> Extract:
    if isinstance(content, Workbook):
        return Extract(
            sheets=[Cells(each.name, each.rows, each.formulas, _numbers(each)) for each in content.sheets]
        )
    return Extract(content.paragraphs if isinstance(content, Document) else [])


def follow(one: Extract, position: Position, other: Extract) -> tuple[Position | None, bool]:
    """Where a paragraph or a cell of one version lies in another, and whether it is unchanged there.

    A formula that only gives another result, or whose references only followed their cells, is unchanged.
    """
    if position.sheet is not None:
        return _follow_cell(one, position, other)
    row = _follow_paragraph(one.paragraphs, position.row, other.paragraphs)
    return (None, False) if row is None else (Position(row), other.paragraphs[row] == one.text(position))


def reappearance(text: str, without: Extract, other: Extract) -> Position | None:
    """Where a paragraph like this one is in `other`, given a neighbouring version that lacks it."""
    known = set(without.paragraphs)
    new = {n: each for n, each in enumerate(other.paragraphs) if each not in known}
    found = process.extractOne(text, new, scorer=fuzz.ratio, score_cutoff=_ALIKE)
    return Position(found[2]) if found else None


def _numbers(sheet: Sheet) -> dict[int, dict[int, str]]:
    found: dict[int, dict[int, str]] = {}
    for row, texts in enumerate(sheet.rows if sheet.stored else ()):
        for column, text in enumerate(texts):
            if (number := sheet.number(row, column)) not in ("", text):
                found.setdefault(row, {})[column] = number
    return found


def _follow_paragraph(old: list[str], row: int, new: list[str]) -> int | None:
    if old.count(old[row]) == 1 == new.count(old[row]):
        return new.index(old[row])
    differ = Differ(Document(paragraphs=old), Document(paragraphs=new))
    differ.compare_all()
    block = next(each for each in differ.blocks if each.before[0] <= row < each.before[1])
    if block.op is Op.MOVED:
        arrival = next(each for each in differ.blocks if each.move == block.move and each is not block)
        return arrival.after[0] + row - block.before[0]
    if block.op is Op.SAME:
        return block.after[0] + row - block.before[0]
    near = {n: new[n] for n in range(*block.after)}
    found = process.extractOne(old[row], near, scorer=fuzz.token_set_ratio, score_cutoff=_RELATED)
    return found[2] if found else None


def _follow_cell(one: Extract, position: Position, other: Extract) -> tuple[Position | None, bool]:
    names = [[each.name for each in version.sheets] for version in (one, other)]
    origins = match_items(
        names[0], names[1], lambda i: _texts(one.sheets[i]), lambda j: _texts(other.sheets[j]), fill_gaps=True
    )
    pairs = (
        {one.sheets[i].name: other.sheets[j] for j, i in origins.items()}
        if names[0] != names[1]
        else dict(zip(names[0], other.sheets, strict=True))
    )
    old, row, column = one.cells(position.sheet), position.row, position.column
    if not old or not (new := pairs.get(old.name)):
        return None, False
    if not _is_steady(old, new, row, column):
        home = align(old.sheet(), new.sheet())
        if row not in home.rows.moved_to or column not in home.columns.moved_to:
            return None, False
        row, column = home.rows.moved_to[row], home.columns.moved_to[column]
    found = Position(row, column, new.name)
    was, now = one.formula(position), other.formula(found)
    if was and now and was != now:
        alignments = {
            each.name: align(each.sheet(), pairs[each.name].sheet())
            for each in one.sheets
            if each.name in pairs
        }
        judge = FormulaJudge(alignments.values())
        return found, judge.same(
            was, now, alignments[old.name], (position.row, row), column - position.column
        )
    if was or now:
        return found, was == now
    stored = old.numbers.get(position.row, {}).get(position.column), new.numbers.get(row, {}).get(column)
    return found, same_number(stored[0] or one.text(position), stored[1] or other.text(found))


def _is_steady(old: Cells, new: Cells, row: int, column: int) -> bool:
    """Whether the same name is still beside the cell and above it, which spares aligning the sheets."""
    if len(old.rows) != len(new.rows) or row >= len(old.rows) or old.rows[:1] != new.rows[:1]:
        return False
    labels = [
        [next(filter(None, cells), "") for cells in each.rows[max(row - 1, 0) : row + 2]]
        for each in (old, new)
    ]
    return labels[0] == labels[1] and len(old.rows[row]) == len(new.rows[row])


def _texts(cells: Cells) -> set[Hashable]:
    return {text for row in cells.rows[:500] for text in row if text}
