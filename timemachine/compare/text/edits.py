"""Listing the changes between two documents as edits, each with its place."""

from bisect import bisect_right

from timemachine.compare.content import Document
from timemachine.compare.text.blocks import Differ, joined
from timemachine.compare.text.words import Marks
from timemachine.compare.values import Edit, EditKind, Op, Span, Style, TextPlace
from timemachine.system.language import _

_HEADINGS = {Style.HEADING_1, Style.HEADING_2, Style.HEADING_3}
_LONGEST_PASSAGE = 20_000
_LONGEST_HEADING = 80
_CONTEXT = 200


class Places:
    """Names the place of each paragraph in a document: by its slide, part or heading, or else its number."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._starts = document.slide_starts or sorted(
            index for index, style in document.styles.items() if style in _HEADINGS or style is Style.LABEL
        )
        self._numbered = _("Line {n}") if document.code else _("Paragraph {n}")

    def heading(self, index: int) -> str:
        """The name of the slide, part or heading that a paragraph comes under; "" if there is none."""
        passed = bisect_right(self._starts, index)
        if not passed:
            return ""
        start = self._starts[passed - 1]
        text = " ".join((self._document.paragraphs[start] or self._document.prefixes.get(start, "")).split())
        return text if len(text) <= _LONGEST_HEADING else text[: _LONGEST_HEADING - 1].rstrip() + "…"

    def name(self, index: int) -> str:
        return (self._starts and self.heading(index)) or self._numbered.format(n=index + 1)


def list_edits(differ: Differ) -> list[Edit]:
    """One edit for each changed block, and for each move."""
    before, after = differ.before, differ.after
    old_places, new_places = Places(before), Places(after)
    blocks = joined(differ.blocks)
    departures = {b.move: b.before for b in blocks if b.op is Op.MOVED and b.before[0] < b.before[1]}
    arrivals = {b.move: b.after for b in blocks if b.op is Op.MOVED and b.after[0] < b.after[1]}
    edits: list[Edit] = []
    for number, block in enumerate(blocks):
        if block.op is Op.SAME:
            continue
        old, new = block.before, block.after
        if block.op is Op.MOVED:
            if block.move not in departures:
                continue
            old, new = departures.pop(block.move), arrivals[block.move]
        edits.append(
            Edit(
                f"t{len(edits) + 1}",
                EditKind.MOVE if block.op is Op.MOVED else _kind(differ, old, new),
                new_places.name(new[0]) if new[0] < new[1] else old_places.name(old[0]),
                _passage(before, old, differ.removed),
                _passage(after, new, differ.added),
                reason=lock(before, old) or lock(after, new),
                text=TextPlace(old, new, number),
            )
        )
    return edits


def lock(document: Document, span: Span) -> str:
    """Why a change to these paragraphs cannot be put back; "" if it can."""
    if document.read_only or not document.locks:
        return document.read_only
    return next((document.locks[index] for index in range(*span) if index in document.locks), "")


def _kind(differ: Differ, old: Span, new: Span) -> EditKind:
    if not differ.before.styles and not differ.after.styles:
        return EditKind.TEXT
    styles = {differ.before.styles.get(i) for i in range(*old)} | {
        differ.after.styles.get(j) for j in range(*new)
    }
    if styles == {Style.TABLE_ROW}:
        return EditKind.CELL if old[1] - old[0] == new[1] - new[0] else EditKind.ROW
    return EditKind.PICTURE if styles == {Style.PICTURE} else EditKind.TEXT


def _passage(document: Document, span: Span, marks: Marks) -> str:
    """The text of some paragraphs. Of a very long passage, it is the part where the marks begin."""
    text = "\n".join(document.paragraphs[span[0] : span[1]])
    if document.identities:
        text = text.strip("\n")
    if len(text) <= _LONGEST_PASSAGE:
        return text
    start = max(marks.get(span[0], [(0, 0)])[0][0] - _CONTEXT, 0)
    return ("…" if start else "") + text[start : start + _LONGEST_PASSAGE] + "…"
