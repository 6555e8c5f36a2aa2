"""Listing the changes between two documents as edits, each with its place."""

from bisect import bisect_right

from timemachine.compare.content import Document
from timemachine.compare.text.blocks import Differ, joined
from timemachine.compare.text.format_names import listed
from timemachine.compare.text.lines import join_edited_lines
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


def list_edits(differ: Differ, *, in_lines: bool) -> list[Edit]:
    """One edit for each changed block, each move and each change of formatting, in the order of the view."""
    edits = _text_edits(differ, in_lines)
    if not differ.reformats:
        return edits
    places = Places(differ.after)
    for number, change in enumerate(differ.reformats, 1):
        words = (
            change.words if len(change.words) <= _LONGEST_PASSAGE else change.words[:_LONGEST_PASSAGE] + "…"
        )
        edits.append(
            Edit(
                f"f{number}",
                EditKind.FORMATTING,
                places.name(change.place.after[0]),
                words,
                words,
                name=listed(change.names),
                reason=_lock(differ, change.place.before, change.place.after),
                text=change.place,
            )
        )
    return sorted(edits, key=lambda edit: edit.text.block if edit.text else 0)


def _text_edits(differ: Differ, in_lines: bool) -> list[Edit]:
    before, after = differ.before, differ.after
    old_places, new_places = Places(before), Places(after)
    blocks = joined(differ.blocks)
    if in_lines:
        blocks = join_edited_lines(blocks, list(map(len, after.paragraphs)))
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
        kind = EditKind.MOVE if block.op is Op.MOVED else _kind(differ, old, new)
        last = edits[-1].text if edits and edits[-1].kind is kind is EditKind.COLUMN else None
        if last and (last.before[1], last.after[1]) == (old[0], new[0]):  # a column is one edit for all rows
            edits.pop()
            old, new, number = (last.before[0], old[1]), (last.after[0], new[1]), last.block
        edits.append(
            Edit(
                f"t{len(edits) + 1}",
                kind,
                new_places.name(new[0]) if new[0] < new[1] else old_places.name(old[0]),
                _passage(before, old, differ.removed),
                _passage(after, new, differ.added),
                reason=_lock(differ, old, new),
                text=TextPlace(old, new, number),
            )
        )
    return edits


def _lock(differ: Differ, old: Span, new: Span) -> str:
    """Why a change to these paragraphs cannot be put back; "" if it can."""
    before, after = differ.before, differ.after
    if after.read_only or not (before.locks or after.locks):
        return after.read_only
    reasons = [after.locks.get(index) for index in range(*new)]
    reasons += [each for each in map(before.locks.get, range(*old)) if each not in before.own_locks]
    return next(filter(None, reasons), "")


def _kind(differ: Differ, old: Span, new: Span) -> EditKind:
    if not differ.before.styles and not differ.after.styles:
        return EditKind.TEXT
    styles = {differ.before.styles.get(i) for i in range(*old)} | {
        differ.after.styles.get(j) for j in range(*new)
    }
    if styles == {Style.TABLE_ROW}:
        if old[1] - old[0] != new[1] - new[0]:
            return EditKind.ROW
        was, now = differ.before.rows.get(old[0]), differ.after.rows.get(new[0])
        return EditKind.COLUMN if was and now and was.size != now.size else EditKind.CELL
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
