"""A document's own formatting, and our marks on top of it, as Qt's character formats."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from PySide6.QtGui import QColor, QFont, QFontMetricsF, QTextCharFormat

from timemachine.compare.looks import PLAIN, Anchor, AnchorKind, Look, Stretch
from timemachine.compare.values import Span
from timemachine.ui.comparison.colours import document_fill, document_ink, mark_colours
from timemachine.ui.comparison.versions import BEFORE
from timemachine.ui.style.theme import theme


@dataclass
class Styling:
    """All that formats one row. Offsets are from the row's start."""

    side: int
    marks: list[Span]
    looks: list[Stretch] = field(default_factory=list)
    anchors: list[Anchor] = field(default_factory=list)
    struck: set[Span] = field(default_factory=set)  # on one page, those of the marks that are removed words

    def side_of(self, mark: Span) -> int:
        return BEFORE if mark in self.struck else self.side

    def formats(self, start: int, end: int, behind: str) -> Iterator[tuple[Span, QTextCharFormat]]:
        """The formats of a stretch of the row, which lies on the colour `behind`."""
        # A note's mark is no character, so the one before it leaves room.
        gaps: dict[int, float] = {}
        for anchor in self.anchors:
            gaps[anchor.offset - 1] = gaps.get(anchor.offset - 1, 0) + anchor_width(anchor)
        edges = {edge for each in self.looks for edge in (each.start, each.end)}
        edges |= {edge for each in self.marks for edge in each} | {*gaps, *(at + 1 for at in gaps)}
        for low, high in pairwise(sorted({min(max(edge, start), end) for edge in edges})):
            look, mark = self._look_at(low), self._mark_at(low)
            if look != PLAIN or mark or low in gaps:
                found = _format(look, behind, self.side_of(mark) if mark else None)
                if low in gaps:
                    found.setFontLetterSpacingType(QFont.SpacingType.AbsoluteSpacing)
                    found.setFontLetterSpacing(gaps[low])
                yield (low, high), found

    def _look_at(self, offset: int) -> Look:
        at = bisect_right(self.looks, offset, key=lambda each: each.start) - 1
        return self.looks[at].look if at >= 0 and offset < self.looks[at].end else PLAIN

    def _mark_at(self, offset: int) -> Span | None:
        at = bisect_right(self.marks, offset, key=lambda each: each[0]) - 1
        return self.marks[at] if at >= 0 and offset < self.marks[at][1] else None


def anchor_font() -> QFont:
    return theme().font(0.72)


def anchor_width(anchor: Anchor) -> float:
    if anchor.kind is AnchorKind.COMMENT:
        return theme().px(13)
    return QFontMetricsF(anchor_font()).horizontalAdvance(anchor.label[:4]) + 2


def _format(look: Look, behind: str, marked_side: int | None) -> QTextCharFormat:
    found = QTextCharFormat()
    if look.bold:
        found.setFontWeight(QFont.Weight.Bold)
    found.setFontItalic(look.italic or look.equation)
    found.setFontUnderline(look.underline or marked_side not in (None, BEFORE))
    found.setFontStrikeOut(look.strike or marked_side == BEFORE)
    if look.raised or look.lowered:
        place = QTextCharFormat.VerticalAlignment
        found.setVerticalAlignment(place.AlignSuperScript if look.raised else place.AlignSubScript)
    if look.capitals:
        found.setFontCapitalization(QFont.Capitalization.AllUppercase)
    if marked_side is not None:
        found.setForeground(QColor(mark_colours(marked_side).text))
        return found
    if look.highlight:
        found.setBackground(QColor(behind := document_fill(look.highlight)))
    if look.link and not look.colour:
        found.setForeground(QColor(theme().colours.accent_text))
    elif look.colour or look.highlight:
        found.setForeground(QColor(document_ink(look.colour, behind)))
    return found
