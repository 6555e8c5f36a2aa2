"""Both versions of a text as one: removed words stand where they were, before the words that replaced them."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import NamedTuple, TypeVar

from msgspec.structs import replace

from timemachine.compare.looks import Anchor, Stretch
from timemachine.compare.text.lines import join_edited_lines
from timemachine.compare.values import Block, Edit, EditKind, Op, Side, Span, Style, TextComparison, TextPlace
from timemachine.ui.comparison.versions import AFTER, BEFORE

T = TypeVar("T")
# Past these limits the old paragraph stands above the new one, which takes no time to work out.
_MOST_WOVEN, _LONGEST_WOVEN = 3000, 20_000
# So does one that was mostly rewritten, which would read as a jumble.
_MOST_MARKS_IN_A_REWRITE, _REWRITTEN_SHARE = 3, 0.5


class _Run(NamedTuple):
    start: int  # on the page
    source: int  # in its own version
    length: int


class _Insertion(NamedTuple):
    at: int  # in the new paragraph
    text: str
    words: Span  # of `text`, without the spaces that were added around them


class OnePage:
    """The joint text. It is a comparison whose two sides are the same, so that the usual layout can show it.

    Its marks are those of both versions, and `struck` has the removed ones.
    """

    def __init__(self, text: TextComparison, edits: Sequence[Edit], *, in_lines: bool) -> None:
        self.sides = (text.before, text.after)
        self._runs: tuple[list[_Run], list[_Run]] = ([], [])
        self._paragraphs: list[str] = []
        self._woven: dict[int, list[_Insertion]] = {}
        blocks = (
            join_edited_lines(text.blocks, list(map(len, text.after.paragraphs))) if in_lines else text.blocks
        )
        blocks = list(map(self._add_block, blocks))
        self._starts = [[run.start for run in runs] for runs in self._runs]
        self._sources = [[run.source for run in runs] for runs in self._runs]
        self.struck = self._only_before(text.before.marks)
        page = self._joint_side()
        self.text = TextComparison(page, page, blocks, text.code)
        self.edits = [
            replace(edit, text=self._place(edit, edit.text)) if edit.text else edit for edit in edits
        ]

    def origin(self, side: int, paragraph: int) -> int | None:
        """Which paragraph of a version this one of the page is, if it is in that version."""
        passed = bisect_right(self._starts[side], paragraph)
        run = self._runs[side][passed - 1] if passed else None
        return run.source + paragraph - run.start if run and paragraph < run.start + run.length else None

    def newest_origin(self, paragraph: int) -> tuple[int, int]:
        """The side and the paragraph, preferring the later version."""
        after = self.origin(AFTER, paragraph)
        return (AFTER, after) if after is not None else (BEFORE, self.origin(BEFORE, paragraph) or 0)

    def on_page(self, side: int, paragraph: int) -> int:
        run = self._runs[side][bisect_right(self._sources[side], paragraph) - 1]
        return run.start + paragraph - run.source

    def _add_block(self, block: Block) -> Block:
        start, (old, old_end), (new, new_end) = len(self._paragraphs), block.before, block.after
        if block.op is Op.SAME and old_end - old == new_end - new:
            self._note(BEFORE, old, old_end)
            self._append(AFTER, new, new_end)
        elif block.op is Op.CHANGED and old_end - old == new_end - new and len(self._woven) < _MOST_WOVEN:
            for pair in zip(range(old, old_end), range(new, new_end), strict=True):
                self._add_pair(*pair)
        else:
            self._append(BEFORE, old, old if block.op is Op.SAME else old_end)
            self._append(AFTER, new, new_end)
        covered = (start, len(self._paragraphs))
        return Block(block.op, covered, covered, block.move)

    def _note(self, side: int, start: int, end: int) -> None:
        if start < end:
            self._runs[side].append(_Run(len(self._paragraphs), start, end - start))

    def _append(self, side: int, start: int, end: int) -> None:
        self._note(side, start, end)
        self._paragraphs += self.sides[side].paragraphs[start:end]

    def _add_pair(self, old: int, new: int) -> None:
        before, after = self.sides
        texts = before.paragraphs[old], after.paragraphs[new]
        is_plain = before.styles.get(old) is after.styles.get(new) is not Style.PICTURE
        found = (
            _weave(texts[0], before.marks.get(old, []), texts[1], after.marks.get(new, []))
            if is_plain
            else None
        )
        if found is None:
            self._append(BEFORE, old, old + 1)
            self._append(AFTER, new, new + 1)
            return
        self._woven[len(self._paragraphs)] = found
        self._note(BEFORE, old, old + 1)
        self._note(AFTER, new, new + 1)
        edges = [0, *(each.at for each in found)]
        pieces = (texts[1][start : each.at] + each.text for start, each in zip(edges, found, strict=False))
        self._paragraphs.append("".join(pieces) + texts[1][edges[-1] :])

    def _only_before(self, values: dict[int, T]) -> dict[int, T]:
        known = ((at, value) for at, value in values.items() if self._sources[BEFORE])
        placed = ((at, self.on_page(BEFORE, at), value) for at, value in known)
        return {
            place: value
            for at, place, value in placed
            if self.origin(BEFORE, place) == at and self.origin(AFTER, place) is None
        }

    def _joint(self, of: Callable[[Side], dict[int, T]]) -> dict[int, T]:
        newer = {self.on_page(AFTER, at): value for at, value in of(self.sides[AFTER]).items()}
        return self._only_before(of(self.sides[BEFORE])) | newer

    def _joint_side(self) -> Side:
        page = Side(
            self._paragraphs,
            styles=self._joint(lambda side: side.styles),
            marks=self._joint(lambda side: side.marks),
            pictures=self._joint(lambda side: side.pictures),
            looks=self._joint(lambda side: side.looks),
            anchors=self._joint(lambda side: side.anchors),
            layouts=self._joint(lambda side: side.layouts),
            rows=self._joint(lambda side: side.rows),
            reformatted=self._joint(lambda side: side.reformatted),
        )
        for index, insertions in self._woven.items():
            if insertions:
                self.struck[index] = _make_room(page, index, insertions)
        return page

    def _place(self, edit: Edit, place: TextPlace) -> TextPlace:
        spans = [
            (self.on_page(side, start), self.on_page(side, end - 1) + 1)
            for side, (start, end) in enumerate((place.before, place.after))
            if start < end
        ]
        if edit.kind is EditKind.FORMATTING:
            covered = spans[-1]
        elif edit.kind is EditKind.MOVE:
            covered = min(spans)
        else:
            covered = min(start for start, _end in spans), max(end for _start, end in spans)
        return TextPlace(covered, covered, place.block)


def _make_room(page: Side, index: int, insertions: list[_Insertion]) -> list[Span]:
    """Moves all that has an offset in a paragraph past the inserted words, marks those, and returns their spans."""
    places = [each.at for each in insertions]
    grown = [0, *accumulate(len(each.text) for each in insertions)]

    def moved(start: int, end: int) -> Span:
        return start + grown[bisect_right(places, start)], end + grown[bisect_left(places, end)]

    struck = [
        (each.at + before + each.words[0], each.at + before + each.words[1])
        for each, before in zip(insertions, grown, strict=False)
    ]
    page.marks[index] = sorted([*struck, *(moved(*each) for each in page.marks.get(index, ()))])
    if index in page.reformatted:
        page.reformatted[index] = [moved(*each) for each in page.reformatted[index]]
    if index in page.looks:
        page.looks[index] = [Stretch(*moved(each.start, each.end), each.look) for each in page.looks[index]]
    if index in page.anchors:
        page.anchors[index] = [
            Anchor(moved(0, each.offset)[1], each.kind, each.label) for each in page.anchors[index]
        ]
    if row := page.rows.get(index):
        page.rows[index] = replace(row, cells=[replace(cell, breaks=()) for cell in row.cells])
    return struck


def _weave(old: str, removed: list[Span], new: str, added: list[Span]) -> list[_Insertion] | None:
    """Where each removed stretch goes in the new paragraph; None if the two are better shown apart."""
    is_rewritten = len(removed) > _MOST_MARKS_IN_A_REWRITE and (
        sum(end - start for start, end in removed) > _REWRITTEN_SHARE * len(old)
    )
    if is_rewritten or max(len(old), len(new)) > _LONGEST_WOVEN or not (removed or added):
        return None
    # The two share their unmarked characters, apart from the spaces around marked words.
    old_kept, new_kept = _unmarked(old, removed), _unmarked(new, added)
    solids = [
        [text[start:end].replace(" ", "") for start, end in kept]
        for text, kept in ((old, old_kept), (new, new_kept))
    ]
    if "".join(solids[0]) != "".join(solids[1]):
        return None
    totals, found = list(accumulate(map(len, solids[1]))), list[_Insertion]()
    starts = {start for start, _end in added}
    for (start, end), wanted in zip(removed, accumulate(map(len, solids[0])), strict=False):
        stretch = bisect_left(totals, wanted)
        at, lacking = new_kept[stretch][0], wanted - (totals[stretch - 1] if stretch else 0)
        while lacking:
            at, lacking = at + 1, lacking - (new[at] != " ")
        is_spaced = old[start - 1 : start] == " "
        at += is_spaced and new[at : at + 1] == " " and at < new_kept[stretch][1]
        at = max(at, found[-1].at) if found else at
        previous = found[-1].text[-1:] if found and found[-1].at == at else new[at - 1 : at]
        lead = " " * (is_spaced and previous not in ("", " "))
        tail = " " * ((at in starts or old[end : end + 1] == " ") and new[at : at + 1] not in ("", " "))
        found.append(_Insertion(at, lead + old[start:end] + tail, (len(lead), len(lead) + end - start)))
    return None if any("\t" in each.text for each in found) else found


def _unmarked(text: str, marks: list[Span]) -> list[Span]:
    return list(
        zip([0, *(end for _start, end in marks)], [*(start for start, _end in marks), len(text)], strict=True)
    )
