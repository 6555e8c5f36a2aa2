"""Paragraphs as rows that are each quick to lay out: a huge paragraph is cut into several.

Where a huge paragraph was edited, both versions are cut at the same words, so that its untouched stretches
line up and fold like any others.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from operator import itemgetter

from timemachine.compare.looks import Anchor, Stretch
from timemachine.compare.text.lines import join_edited_lines
from timemachine.compare.values import Block, Op, Side, Span, Style, TextComparison, TextPlace
from timemachine.ui.comparison.text.one_page import OnePage

LONGEST_ROW = 5000
_PIECE = 1200
_MOST_PIECES_TO_MATCH = 1500
_MOST_MARKS_TO_MATCH = 60_000
_PROBE = 32
_SHORTEST_PROBE = 6

Cuts = dict[int, list[int]]  # paragraph: the offsets at which its rows start, the first being 0


def span(block: Block, side: int) -> Span:
    return block.after if side else block.before


def marks_within(marks: list[Span], start: int, end: int) -> list[Span]:
    first = bisect_right(marks, start, key=itemgetter(1))
    return marks[first : bisect_left(marks, end, key=itemgetter(0))]


class Column:
    """The rows of one version."""

    def __init__(
        self, content: Side, lengths: list[int], cuts: Cuts, one_page: OnePage | None = None
    ) -> None:
        self.content, self._one_page = content, one_page
        self._cuts = cuts
        self._cut = sorted(cuts)
        self._extra_rows = [0, *accumulate(len(cuts[paragraph]) - 1 for paragraph in self._cut)]
        self._first_rows = [paragraph + self._extra_rows[at] for at, paragraph in enumerate(self._cut)]
        self.lengths: list[int] = []
        done = 0
        for paragraph in self._cut:
            self.lengths += lengths[done:paragraph]
            self.lengths += [end - start for start, end in pairwise([*cuts[paragraph], lengths[paragraph]])]
            done = paragraph + 1
        self.lengths += lengths[done:]

    def __len__(self) -> int:
        return len(self.lengths)

    def locate(self, row: int) -> tuple[int, int]:
        """The paragraph that a row is part of, and the offset in it at which the row starts."""
        passed = bisect_right(self._first_rows, row)
        if passed:
            paragraph, piece = self._cut[passed - 1], row - self._first_rows[passed - 1]
            if piece < len(self._cuts[paragraph]):
                return paragraph, self._cuts[paragraph][piece]
        return row - self._extra_rows[passed], 0

    def row_of(self, paragraph: int, offset: int = 0) -> int:
        first = paragraph + self._extra_rows[bisect_left(self._cut, paragraph)]
        return first + bisect_right(self._cuts.get(paragraph, [0]), offset) - 1

    def text(self, row: int) -> str:
        paragraph, start = self.locate(row)
        return self.content.paragraphs[paragraph][start : start + self.lengths[row]]

    def style(self, row: int) -> Style:
        return self.content.styles.get(self.locate(row)[0], Style.BODY)

    def marks(self, row: int) -> list[Span]:
        """The changed spans of a row, counted from its start."""
        return self._within(row, self.content.marks)

    def struck(self, row: int) -> list[Span]:
        """Those of the marks on one page that are removed words."""
        return self._within(row, self._one_page.struck) if self._one_page else []

    def line_number(self, paragraph: int) -> int:
        return (self._one_page.newest_origin(paragraph)[1] if self._one_page else paragraph) + 1

    def reformatted(self, row: int) -> list[Span]:
        return self._within(row, self.content.reformatted)

    def looks(self, row: int) -> list[Stretch]:
        paragraph, start = self.locate(row)
        end = start + self.lengths[row]
        return [
            Stretch(max(each.start, start) - start, min(each.end, end) - start, each.look)
            for each in self.content.looks.get(paragraph, ())
            if each.start < end and each.end > start
        ]

    def anchors(self, row: int) -> list[Anchor]:
        paragraph, start = self.locate(row)
        return [
            Anchor(each.offset - start, each.kind, each.label)
            for each in self.content.anchors.get(paragraph, ())
            if start + bool(start) <= each.offset <= start + self.lengths[row]
        ]

    def _within(self, row: int, spans: dict[int, list[Span]]) -> list[Span]:
        paragraph, start = self.locate(row)
        end = start + self.lengths[row]
        return [
            (max(low, start) - start, min(high, end) - start)
            for low, high in marks_within(spans.get(paragraph, []), start, end)
        ]


class Rows:
    """Both columns, and the comparison's blocks counted in rows."""

    def __init__(
        self,
        text: TextComparison,
        *,
        in_lines: bool = False,
        apart: Sequence[TextPlace] = (),
        one_page: OnePage | None = None,
    ) -> None:
        """`in_lines` is for plain text, where a row may be just a line of something longer.

        The places in `apart` get blocks of their own, although their words are the same. With `one_page`,
        `text` is its joint text.
        """
        self.text, self.one_page = text, one_page
        self.old = one_page.sides[0] if one_page else text.before
        self._sides = (text.before, text.after)
        lengths = [list(map(len, text.before.paragraphs))]
        lengths.append(lengths[0] if text.after is text.before else list(map(len, text.after.paragraphs)))
        self._cuts: list[Cuts] = [
            {index: [] for index, length in enumerate(each) if length > LONGEST_ROW}
            if max(each, default=0) > LONGEST_ROW
            else {}
            for each in lengths
        ]
        blocks = join_edited_lines(text.blocks, lengths[1]) if in_lines else text.blocks
        blocks = _split_at(blocks, apart) if apart else blocks
        self.blocks = list(self._in_rows(blocks)) if any(self._cuts) else blocks
        self.columns = [
            Column(self._sides[side], lengths[side], self._cuts[side], one_page) for side in (0, 1)
        ]

    def block_of(self, side: int, row: int) -> int:
        return bisect_right(self.blocks, row, key=lambda block: span(block, side)[1])

    def has(self, side: int, block: Block) -> bool:
        """Whether a block has text in that version."""
        start, end = span(block, side)
        if not self.one_page or start == end:
            return start < end
        ends = (self.columns[side].locate(row)[0] for row in (start, end - 1))
        return any(self.one_page.origin(side, paragraph) is not None for paragraph in ends)

    def old_indexes(self, block: Block) -> Iterator[int]:
        """The paragraphs of `old` that a block covers, even in part."""
        (start, end), column = block.before, self.columns[0]
        for index in range(column.locate(start)[0], column.locate(end - 1)[0] + 1) if start < end else ():
            if (origin := self.one_page.origin(0, index) if self.one_page else index) is not None:
                yield origin

    def _in_rows(self, blocks: list[Block]) -> Iterator[Block]:
        huge = [sorted(cuts) for cuts in self._cuts]
        before = after = 0
        for block in blocks:
            inside = [
                each[bisect_left(each, start) : bisect_left(each, end)]
                for each, (start, end) in zip(huge, (block.before, block.after), strict=True)
            ]
            for op, rows_before, rows_after in self._parts(block, inside):
                yield Block(op, (before, before + rows_before), (after, after + rows_after), block.move)
                before += rows_before
                after += rows_after

    def _parts(self, block: Block, huge: list[list[int]]) -> Iterator[tuple[Op, int, int]]:
        counts = [block.before[1] - block.before[0], block.after[1] - block.after[0]]
        if block.op is Op.CHANGED and counts[0] == counts[1]:
            done = 0
            for at in sorted({index - span(block, side)[0] for side in (0, 1) for index in huge[side]}):
                if at > done:
                    yield Op.CHANGED, at - done, at - done
                yield from self._cut_together(block.before[0] + at, block.after[0] + at)
                done = at + 1
            if counts[0] > done:
                yield Op.CHANGED, counts[0] - done, counts[0] - done
            return
        for side in (0, 1):
            for index in huge[side]:
                paragraph = self._sides[side].paragraphs[index]
                self._cuts[side][index] = _cut(paragraph, 0, len(paragraph))
                counts[side] += len(self._cuts[side][index]) - 1
        yield block.op, counts[0], counts[1]

    def _cut_together(self, *indexes: int) -> list[tuple[Op, int, int]]:
        texts = [self._sides[side].paragraphs[indexes[side]] for side in (0, 1)]
        marks = [self._sides[side].marks.get(indexes[side], []) for side in (0, 1)]
        cuts: list[list[int]] = [[], []]
        parts: list[tuple[Op, int, int]] = []
        for starts, ends in pairwise([(0, 0), *_meeting_points(texts, marks), tuple(map(len, texts))]):
            counts, changed = [], not any(marks)
            for side in (0, 1):
                start, end = starts[side], ends[side]
                pieces = _cut(texts[side], start, end) if end - start > LONGEST_ROW else [start]
                cuts[side] += pieces
                counts.append(len(pieces))
                changed = changed or bool(marks_within(marks[side], start, end))
            if not changed and parts and parts[-1][0] is Op.SAME:
                parts[-1] = (Op.SAME, parts[-1][1] + counts[0], parts[-1][2] + counts[1])
            else:
                parts.append((Op.CHANGED if changed else Op.SAME, counts[0], counts[1]))
        for side in (0, 1):
            self._cuts[side][indexes[side]] = cuts[side]
        return parts


def _split_at(blocks: list[Block], places: Sequence[TextPlace]) -> list[Block]:
    """The blocks, with each place that lies in unchanged text made a block of its own."""
    result: list[Block] = []
    waiting = sorted(places, key=lambda place: place.after, reverse=True)
    for block in blocks:
        while waiting and waiting[-1].after[0] < block.after[1]:
            place = waiting.pop()
            if block.op is Op.SAME and place.after[0] >= block.after[0]:
                above = Block(Op.SAME, (block.before[0], place.before[0]), (block.after[0], place.after[0]))
                result += [above] * (above.after[0] < above.after[1]) + [
                    Block(Op.SAME, place.before, place.after)
                ]
                block = Block(Op.SAME, (place.before[1], block.before[1]), (place.after[1], block.after[1]))
        if block.op is not Op.SAME or block.after[0] < block.after[1]:
            result.append(block)
    return result


def _cut(text: str, start: int, end: int, piece: int = _PIECE) -> list[int]:
    """Offsets about a piece apart, after a sentence or at least a word where there is one."""
    cuts = [start]
    while end - start > piece * 3 // 2:
        limit = start + piece
        for ending in (". ", "。", " ", ","):
            found = text.rfind(ending, limit - _PIECE // 4, limit)
            if found >= 0:
                limit = found + len(ending)
                break
        start = limit
        cuts.append(start)
    return cuts


class _Unmarked:
    """Converts offsets to and from a count of unmarked characters, which the two versions nearly share."""

    def __init__(self, marks: list[Span]) -> None:
        self._starts = [start for start, _end in marks]
        self._marked = [0, *accumulate([end - start for start, end in marks])]
        self._counts = [start - marked for start, marked in zip(self._starts, self._marked, strict=False)]

    def count(self, offset: int) -> int:
        return offset - self._marked[bisect_left(self._starts, offset)]

    def offset(self, count: int) -> int:
        return count + self._marked[bisect_right(self._counts, count)]


def _meeting_points(texts: list[str], marks: list[list[Span]]) -> Iterator[tuple[int, int]]:
    """Pairs of offsets at which both versions go on with the same unchanged words."""
    if not any(marks) or sum(map(len, marks)) > _MOST_MARKS_TO_MATCH:
        return
    before, after = texts
    old, new = _Unmarked(marks[0]), _Unmarked(marks[1])
    last_cut = last_found = drift = 0
    for cut in _cut(before, 0, len(before), max(_PIECE, len(before) // _MOST_PIECES_TO_MATCH))[1:]:
        in_the_way = marks_within(marks[0], cut, cut + _PROBE)
        probe = before[cut : in_the_way[0][0] if in_the_way else cut + _PROBE]
        if len(probe) < _SHORTEST_PROBE:
            continue
        # The spaces around changed words are not marked, so the counts drift apart a little.
        expected = max(new.offset(old.count(cut) + drift), last_found + 1)
        slack = min(2000, 100 + (cut - last_cut) // 10)
        candidates = (
            after.find(probe, expected, expected + slack + len(probe)),
            after.rfind(probe, max(last_found + 1, expected - slack), expected + len(probe)),
        )
        if nearest := min(((abs(at - expected), at) for at in candidates if at >= 0), default=None):
            last_cut, last_found = cut, nearest[1]
            drift = new.count(last_found) - old.count(cut)
            yield cut, last_found
