"""The stops of next and previous in a text: each is a block of rows, and stands for one of the comparison's edits."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence

from timemachine.compare.values import Edit, EditKind, Op
from timemachine.ui.comparison.text.rows import Rows, span
from timemachine.ui.comparison.versions import AFTER, BEFORE


class Stops:
    """The stops of one comparison, in order. A block with changed words and changed formatting has two."""

    def __init__(self, rows: Rows, edits: Sequence[Edit], *, with_formatting: bool) -> None:
        self._rows = rows
        self._halves: dict[int, list[int]] = {}  # the two blocks of each move
        found: list[tuple[int, int]] = []
        for index, block in enumerate(rows.blocks):
            if block.move is not None:
                self._halves.setdefault(block.move, []).append(index)
            if block.op is not Op.SAME and (block.move is None or self._halves[block.move] == [index]):
                found.append((index, -1))
        found = self._with_edits(found, edits) if edits else found
        self.names: dict[int, str] = {}  # of the changes of formatting in a block
        for number, edit in enumerate(edits if with_formatting else ()):
            if edit.kind is EditKind.FORMATTING and edit.text:
                index = rows.block_of(AFTER, rows.columns[AFTER].row_of(edit.text.after[0]))
                found.append((index, number))
                self.names[index] = "; ".join(dict.fromkeys(filter(None, (self.names.get(index), edit.name))))
        found.sort()
        self.blocks, self.edits = [index for index, _edit in found], [edit for _index, edit in found]

    def __len__(self) -> int:
        return len(self.blocks)

    def is_changed(self, index: int) -> bool:
        return self._rows.blocks[index].op is not Op.SAME or index in self.names

    def other_half(self, index: int) -> int | None:
        """The block that a moved block went to, or came from."""
        move = self._rows.blocks[index].move
        return None if move is None else next((each for each in self._halves[move] if each != index), None)

    def of_block(self, index: int) -> range:
        """The stops that a changed block belongs to."""
        other = self.other_half(index)
        index = index if other is None else min(index, other)
        start, end = bisect_left(self.blocks, index), bisect_right(self.blocks, index)
        return range(start, end) if start < end else range(max(start - 1, 0), max(start, 1))

    def _with_edits(self, found: list[tuple[int, int]], edits: Sequence[Edit]) -> list[tuple[int, int]]:
        starts = [
            sorted(
                (each[0], number)
                for number, edit in enumerate(edits)
                if edit.text and edit.kind is not EditKind.FORMATTING
                for each in [(edit.text.before, edit.text.after)[side]]
                if each[0] < each[1]
            )
            for side in (BEFORE, AFTER)
        ]
        result: list[tuple[int, int]] = []
        for index, _unknown in found:
            block = self._rows.blocks[index]
            side = BEFORE if block.before[0] < block.before[1] else AFTER
            paragraph = self._rows.columns[side].locate(span(block, side)[0])[0]
            number = starts[side][bisect_right(starts[side], (paragraph, len(edits))) - 1][1]
            # A column runs through many rows, and is one stop. A huge paragraph has one for each edited stretch.
            if not result or result[-1][1] != number or edits[number].kind is not EditKind.COLUMN:
                result.append((index, number))
        return result
