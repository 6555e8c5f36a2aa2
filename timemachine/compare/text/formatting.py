"""Finding the changes of formatting in the words and paragraphs that two documents share."""

from collections.abc import Iterator
from itertools import accumulate

from timemachine.compare.content import Document
from timemachine.compare.looks import PLAIN, AnchorKind, Layout, Look
from timemachine.compare.text.blocks import Differ, Reformat, joined
from timemachine.compare.text.format_names import (
    SURROUNDINGS,
    layout_changes,
    layout_names,
    look_changes,
    look_name,
    row_names,
)
from timemachine.compare.text.words import Marks, pieces, whole
from timemachine.compare.values import Op, Span, TextPlace
from timemachine.system.language import _

_NO_LAYOUT = Layout()
_Word = tuple[int, int, int]  # its paragraph, start and end


def find_formatting(differ: Differ) -> None:
    """Fills `differ.reformats` and `differ.reformatted`. Call it once the blocks are complete."""
    if differ.before.formatted and differ.after.formatted and differ.before is not differ.after:
        _Finder(differ).run()


class _Finder:
    def __init__(self, differ: Differ) -> None:
        self._differ, self._old, self._new = differ, differ.before, differ.after
        self._last_was_whole = False
        old, new = (
            {stretch.look.link for looks in document.looks.values() for stretch in looks}
            for document in (self._old, self._new)
        )
        # A link that now leads elsewhere is marked in the list of links.
        self._listed_links = {link for link in old ^ new if not link.startswith("#")}

    def run(self) -> None:
        blocks = joined(self._differ.blocks)
        departures = {b.move: b.before for b in blocks if b.op is Op.MOVED and b.before[0] < b.before[1]}
        for number, block in enumerate(blocks):
            old, new = block.before, block.after
            if block.op is Op.MOVED:
                old = departures.get(block.move, old)
            if old[0] == old[1] or new[0] == new[1]:
                continue
            settled = block.op is not Op.MOVED and (number == 0 or blocks[number - 1].op is Op.SAME)
            if self._differ.keys_before[old[0] : old[1]] == self._differ.keys_after[new[0] : new[1]]:
                for i, j in zip(range(*old), range(*new), strict=True):
                    if not self._alike(i, j):
                        self._compare(number, (i, i + 1), (j, j + 1), settled or i > old[0])
            else:
                self._compare(number, old, new, settled)

    def _alike(self, i: int, j: int) -> bool:
        old, new = self._old, self._new
        return (
            old.looks.get(i) == new.looks.get(j)
            and old.layouts.get(i) == new.layouts.get(j)
            and old.rows.get(i) == new.rows.get(j)
            and old.anchors.get(i) == new.anchors.get(j)
        )

    def _compare(self, block: int, old: Span, new: Span, settled: bool) -> None:
        """Compares some paragraphs. They are `settled` if what lies above them was neither added nor removed."""
        differ = self._differ
        was, now = list(_kept(self._old, old, differ.removed)), list(_kept(self._new, new, differ.added))
        names, marks = self._looks(was, now) if len(was) == len(now) else ([], ({}, {}))
        is_whole = bool(now) and all(marks[1].get(j) == whole(self._new.paragraphs[j]) for j in range(*new))
        related = bool(now) or differ.keys_before[old[0]] == differ.keys_after[new[0]]
        if related and old[1] - old[0] == new[1] - new[0] == 1:
            of_paragraph = list(self._layout(old[0], new[0], settled))
            if of_paragraph:
                names, is_whole = of_paragraph + names, True
                marks = _unmarked(self._old, was), _unmarked(self._new, now)
        if not names:
            return
        for reformatted, found in zip(differ.reformatted, marks, strict=True):
            reformatted.update(found)
        words = " … ".join(self._new.paragraphs[j][a:b] for j, spans in marks[1].items() for a, b in spans)
        change = Reformat(TextPlace(old, new, block), list(dict.fromkeys(names)), words or _("Picture"))
        last = differ.reformats[-1] if differ.reformats and is_whole and self._last_was_whole else None
        if last and (last.names, last.place.before[1], last.place.after[1]) == (change.names, old[0], new[0]):
            last.place = TextPlace(
                (last.place.before[0], old[1]), (last.place.after[0], new[1]), last.place.block
            )
            last.words += "\n" + change.words
        else:
            differ.reformats.append(change)
        self._last_was_whole = is_whole

    def _layout(self, i: int, j: int, settled: bool) -> Iterator[str]:
        old_row, new_row = self._old.rows.get(i), self._new.rows.get(j)
        if bool(old_row) != bool(new_row):
            return  # a move into or out of a table is a change of content
        old, new = self._old.layouts.get(i, _NO_LAYOUT), self._new.layouts.get(j, _NO_LAYOUT)
        fields = [field for field in layout_changes(old, new) if settled or field not in SURROUNDINGS]
        yield from layout_names(fields, old, new, row=bool(new_row and not new_row.first))
        if self._old.paragraphs[i] == self._new.paragraphs[j]:
            was, now = _note_places(self._old, i), _note_places(self._new, j)
            if len(was) == len(now) and was != now:
                yield _("A note’s mark moved")
        elif old_row and new_row and old_row.size != new_row.size:
            return  # the marked words show it
        if old_row and new_row:
            yield from row_names(old_row, new_row)

    def _looks(self, was: list[_Word], now: list[_Word]) -> tuple[list[str], tuple[Marks, Marks]]:
        old, new = _Looks(self._old), _Looks(self._new)
        changes: dict[tuple[str, Look, Look], None] = {}
        marks: tuple[Marks, Marks] = ({}, {})
        follows = False
        for before, after in zip(was, now, strict=True):
            found = [
                (field, a, b)
                for a, b in dict.fromkeys(zip(old.of(before), new.of(after), strict=False))
                if a != b
                for field in look_changes(a, b, old.layout(before), new.layout(after))
                if field != "link" or not (a.link and b.link and {a.link, b.link} & self._listed_links)
            ]
            if found:
                changes.update(dict.fromkeys(found))
                for document, side, word in ((self._old, marks[0], before), (self._new, marks[1], after)):
                    _mark(side, word, follows and _adjoins(document, side, word))
            follows = bool(found)
        return [look_name(*change) for change in changes], marks


class _Looks:
    """Gives the look of each character in a document's words. It is quickest when they come in order."""

    def __init__(self, document: Document) -> None:
        self._document, self._index = document, -1
        self._looks: list[Look] = []

    def of(self, word: _Word) -> list[Look]:
        index, start, end = word
        if index != self._index:
            self._index, self._looks = index, [PLAIN] * len(self._document.paragraphs[index])
            for stretch in self._document.looks.get(index, ()):
                self._looks[stretch.start : stretch.end] = [stretch.look] * (stretch.end - stretch.start)
        return self._looks[start:end]

    def layout(self, word: _Word) -> Layout:
        index, start, _end = word
        if row := self._document.rows.get(index):
            text = self._document.paragraphs[index]
            cell = row.cells[min(text.count("\t", 0, start), len(row.cells) - 1)]
            offset = start - text.rfind("\t", 0, start) - 1
            if cell.layouts:
                return cell.layouts[min(sum(at < offset for at in cell.breaks), len(cell.layouts) - 1)]
        return self._document.layouts.get(index, _NO_LAYOUT)


def _kept(document: Document, span: Span, marks: Marks) -> Iterator[_Word]:
    """The words in some paragraphs that are not marked as removed or added."""
    for index in range(*span):
        edges = list(accumulate(map(len, pieces(document.paragraphs[index]))))
        marked = iter(marks.get(index, ()))
        mark = next(marked, None)
        for start, end in zip(edges[::2], edges[1::2], strict=False):
            while mark and mark[1] <= start:
                mark = next(marked, None)
            if not mark or mark[0] >= end:
                yield index, start, end


def _adjoins(document: Document, marks: Marks, word: _Word) -> bool:
    index, start, _end = word
    return index in marks and not document.paragraphs[index][marks[index][-1][1] : start].strip(" \xa0")


def _mark(marks: Marks, word: _Word, joins: bool) -> None:
    index, start, end = word
    spans = marks.setdefault(index, [])
    spans.append((spans.pop()[0] if joins else start, end))


def _unmarked(document: Document, words: list[_Word]) -> Marks:
    marks: Marks = {}
    for word in words:
        _mark(marks, word, _adjoins(document, marks, word))
    return marks


def _note_places(document: Document, index: int) -> list[int]:
    return [anchor.offset for anchor in document.anchors.get(index, ()) if anchor.kind is AnchorKind.NOTE]
