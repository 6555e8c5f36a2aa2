"""Comparing two documents: blocks of paragraphs, and marks on words."""

from dataclasses import dataclass
from itertools import count

from timemachine.compare.align import Gap, Run, gaps, shared_runs
from timemachine.compare.content import Document
from timemachine.compare.looks import Anchor, Stretch
from timemachine.compare.text.groups import related_groups
from timemachine.compare.text.long_lines import differing_stretches
from timemachine.compare.text.moves import find_edited_moves, find_moves
from timemachine.compare.text.words import Marks, changed_words, whole
from timemachine.compare.values import Block, Op, Side, Span, Style, TextComparison, TextPlace


@dataclass
class Reformat:
    """A change of formatting in one paragraph, or the same change in several that follow each other."""

    place: TextPlace
    names: list[str]
    words: str  # those that it affects


class Differ:
    """Builds the comparison of two documents, as blocks and word marks. Callers cover both documents, in order."""

    def __init__(self, before: Document, after: Document) -> None:
        self.before, self.after = before, after
        self.keys_before, self.keys_after = before.keys(), after.keys()
        self.blocks: list[Block] = []
        self.removed: Marks = {}
        self.added: Marks = {}
        self.reformatted: tuple[Marks, Marks] = ({}, {})
        self.reformats: list[Reformat] = []
        self.move_numbers = count()

    def compare_all(self) -> None:
        self.compare((0, len(self.keys_before), 0, len(self.keys_after)))

    def compare(self, area: Gap) -> None:
        top_i, end_i, top_j, end_j = area
        before, after = self.keys_before[top_i:end_i], self.keys_after[top_j:end_j]
        runs = shared_runs(before, after, prefer_unique=True)
        runs = _without_stray_blanks(runs, before, after)
        changed = list(gaps(runs, len(before), len(after)))
        moves = find_moves(before, after, changed)
        blocks, removed, added = self._blocks(area, changed, moves)
        edited = find_edited_moves(
            _wholly_marked(removed, self.before, top_i), _wholly_marked(added, self.after, top_j)
        )
        if edited:
            blocks, removed, added = self._blocks(area, changed, moves + edited)
        self.blocks += blocks
        self.removed |= removed
        self.added |= added

    def replace(self, area: Gap) -> None:
        """Records everything in `area` as removed or added."""
        if block := self._replacement(area, self.removed, self.added):
            self.blocks.append(block)

    def result(self, previews_before: dict[int, bytes], previews_after: dict[int, bytes]) -> TextComparison:
        return TextComparison(
            _side(self.before, self.removed, self.reformatted[0], previews_before),
            _side(self.after, self.added, self.reformatted[1], previews_after),
            joined(self.blocks),
            self.before.code or self.after.code,
        )

    def _blocks(self, area: Gap, changed: list[Gap], moves: list[Run]) -> tuple[list[Block], Marks, Marks]:
        top_i, top_j = area[0], area[2]
        blocks: list[Block] = []
        removed: Marks = {}
        added: Marks = {}
        departures, arrivals = {}, {}
        for i, j, length in moves:
            i, j, number = i + top_i, j + top_j, next(self.move_numbers)
            departures[i] = arrivals[j] = (length, number)
            if self.keys_before[i] != self.keys_after[j]:
                self._mark_words((i, i + 1, j, j + 1), removed, added)
        i, j = top_i, top_j
        for i0, i1, j0, j1 in changed:
            i0, i1, j0, j1 = i0 + top_i, i1 + top_i, j0 + top_j, j1 + top_j
            if i < i0:
                blocks.append(Block(Op.SAME, (i, i0), (j, j0)))
            i, j = i0, j0
            while i < i1 or j < j1:
                if i < i1 and i in departures:
                    length, number = departures[i]
                    blocks.append(Block(Op.MOVED, (i, i + length), (j, j), number))
                    i += length
                elif j < j1 and j in arrivals:
                    length, number = arrivals[j]
                    blocks.append(Block(Op.MOVED, (i, i), (j, j + length), number))
                    j += length
                else:
                    stop_i = next((k for k in range(i, i1) if k in departures), i1)
                    stop_j = next((k for k in range(j, j1) if k in arrivals), j1)
                    blocks += self._edited((i, stop_i, j, stop_j), removed, added)
                    i, j = stop_i, stop_j
        return blocks, removed, added

    def _edited(self, area: Gap, removed: Marks, added: Marks) -> list[Block]:
        top_i, end_i, top_j, end_j = area
        groups: list[Gap] = []
        old, new = self.before.paragraphs[top_i:end_i], self.after.paragraphs[top_j:end_j]
        if len(old) == len(new) == 1:
            groups = [(0, 1, 0, 1)]
        elif old and new:
            groups = related_groups(old, new)
        blocks = []
        i, j = top_i, top_j
        for i0, i1, j0, j1 in groups:
            i0, i1, j0, j1 = i0 + top_i, i1 + top_i, j0 + top_j, j1 + top_j
            blocks.append(self._leftover((i, i0, j, j0), removed, added))
            self._mark_words((i0, i1, j0, j1), removed, added)
            same = self.keys_before[i0:i1] == self.keys_after[j0:j1]
            blocks.append(Block(Op.SAME if same else Op.CHANGED, (i0, i1), (j0, j1)))
            i, j = i1, j1
        blocks.append(self._leftover((i, end_i, j, end_j), removed, added))
        return [block for block in blocks if block]

    def _leftover(self, area: Gap, removed: Marks, added: Marks) -> Block | None:
        i0, i1, j0, j1 = area
        if i0 < i1 and self.keys_before[i0:i1] == self.keys_after[j0:j1]:
            return Block(Op.SAME, (i0, i1), (j0, j1))
        if i1 - i0 == j1 - j0 == 1:
            self._mark_words(area, removed, added)
            return Block(Op.CHANGED, (i0, i1), (j0, j1))
        return self._replacement(area, removed, added)

    def _replacement(self, area: Gap, removed: Marks, added: Marks) -> Block | None:
        i0, i1, j0, j1 = area
        for marks, document, indexes in (
            (removed, self.before, range(i0, i1)),
            (added, self.after, range(j0, j1)),
        ):
            for index in indexes:
                if spans := whole(document.paragraphs[index]):
                    marks[index] = spans
        if i0 == i1 and j0 == j1:
            return None
        return Block(Op.ADDED if i0 == i1 else Op.REMOVED if j0 == j1 else Op.CHANGED, (i0, i1), (j0, j1))

    def _mark_words(self, area: Gap, removed: Marks, added: Marks) -> None:
        i0, i1, j0, j1 = area
        old, new = self.before.paragraphs[i0:i1], self.after.paragraphs[j0:j1]
        pieces = [(old, new, 0, 0)]
        if len(old) == len(new) == 1:
            stretches = differing_stretches(old[0], new[0])
            pieces = [([old[0][a0:a1]], [new[0][b0:b1]], a0, b0) for a0, a1, b0, b1 in stretches]
        for old_piece, new_piece, old_offset, new_offset in pieces:
            gone, come = changed_words(old_piece, new_piece)
            for marks, found, top, offset in ((removed, gone, i0, old_offset), (added, come, j0, new_offset)):
                for index, spans in found.items():
                    marks.setdefault(top + index, []).extend(
                        (start + offset, end + offset) for start, end in spans
                    )


def _without_stray_blanks(runs: list[Run], before: list[str], after: list[str]) -> list[Run]:
    """Drops matches of a blank line between two changes, which say nothing about what belongs together."""
    between = list(gaps(runs, len(before), len(after)))
    lopsided = [i1 - i0 != j1 - j0 for i0, i1, j0, j1 in between]
    return [
        (i, j, length)
        for index, (i, j, length) in enumerate(runs)
        if length > 1 or before[i].strip() or not (lopsided[index] and lopsided[index + 1])
    ]


def _wholly_marked(marks: Marks, document: Document, top: int) -> dict[int, str]:
    paragraphs = document.paragraphs
    return {i - top: paragraphs[i] for i, spans in marks.items() if spans == whole(paragraphs[i])}


def joined(blocks: list[Block]) -> list[Block]:
    """The blocks with each run of SAME ones made one."""
    result: list[Block] = []
    for block in blocks:
        if result and result[-1].op is block.op is Op.SAME:
            last = result.pop()
            block = Block(Op.SAME, (last.before[0], block.before[1]), (last.after[0], block.after[1]))
        result.append(block)
    return result


def _side(document: Document, marks: Marks, reformatted: Marks, previews: dict[int, bytes]) -> Side:
    paragraphs, marks = document.paragraphs.copy(), marks.copy()
    for index, style in document.styles.items():
        if style is Style.TABLE_ROW and index in marks:
            marks[index] = [cell for span in marks[index] for cell in _within_cells(paragraphs[index], span)]
    looks, anchors, reformatted = document.looks.copy(), document.anchors.copy(), reformatted.copy()
    for index, prefix in document.prefixes.items():
        paragraphs[index], shift = prefix + paragraphs[index], len(prefix)
        for spans in (marks, reformatted):
            if index in spans:
                spans[index] = [(start + shift, end + shift) for start, end in spans[index]]
        if index in looks:
            looks[index] = [Stretch(each.start + shift, each.end + shift, each.look) for each in looks[index]]
        if index in anchors:
            anchors[index] = [Anchor(each.offset + shift, each.kind, each.label) for each in anchors[index]]
    return Side(
        paragraphs,
        document.styles,
        marks,
        previews,
        looks,
        anchors,
        document.layouts,
        document.rows,
        reformatted,
    )


def _within_cells(row: str, span: Span) -> list[Span]:
    start, end = span
    spans = []
    for cell in row[start:end].split("\t"):
        if cell:
            spans.append((start, start + len(cell)))
        start += len(cell) + 1
    return spans
