"""Selecting, finding and copying the text of a comparison, and describing its changes in words."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from timemachine.compare.values import Block, Op, Side, Span, Style, TextComparison
from timemachine.system.language import _
from timemachine.ui.comparison.text.rows import Rows, span

Position = tuple[int, int]  # a paragraph, and an offset in it

_BATCH = 500
_STRETCH = 200_000
_MOST_SPOKEN = 300
_WORD = re.compile(r"\w+(?:['’]\w+)*")


@dataclass(frozen=True)
class Selection:
    """A range of text on one side, from where the selecting began to where it is now."""

    side: int
    anchor: Position
    cursor: Position

    def within(self, paragraph: int, offset: int, length: int) -> Span | None:
        """The selected part of a stretch of a paragraph, counted from the start of that stretch."""
        first, last = sorted((self.anchor, self.cursor))
        low, high = max(first, (paragraph, offset)), min(last, (paragraph, offset + length))
        return (low[1] - offset, high[1] - offset) if low < high else None

    def text(self, content: Side) -> str:
        (first, start), (last, end) = sorted((self.anchor, self.cursor))
        paragraphs = content.paragraphs[first : last + 1]
        paragraphs[-1] = paragraphs[-1][:end]
        paragraphs[0] = paragraphs[0][start:]
        return "\n".join(paragraphs)


def has_words(text: TextComparison) -> bool:
    """Whether either version has any text besides the captions that we add."""
    return any(
        paragraph.strip() and side.styles.get(index) is not Style.LABEL
        for side in (text.before, text.after)
        for index, paragraph in enumerate(side.paragraphs)
    )


def word_at(text: str, offset: int) -> Span:
    for word in _WORD.finditer(text, max(0, offset - 200), offset + 200):
        if word.start() <= offset <= word.end():
            return word.span()
    return offset, min(offset + 1, len(text))


def old_paragraphs(rows: Rows, block: Block) -> Iterator[str]:
    """The whole paragraphs of a block's old text, even if it covers only part of one, without our captions."""
    for index in rows.old_indexes(block):
        if rows.old.styles.get(index) not in (Style.LABEL, Style.PICTURE):
            yield rows.old.paragraphs[index]


def describe(rows: Rows, block: Block) -> str:
    """Puts a change into words, for a screen reader."""

    def words(side: int, *, marked: bool) -> str:
        column, found = rows.columns[side], []
        for row in islice(range(*span(block, side)), 20) if rows.has(side, block) else ():
            text, marks, struck = column.text(row), column.marks(row), column.struck(row)
            own = [mark for mark in marks if (mark in struck) != bool(side)] if rows.one_page else marks
            found += [text[start:end] for start, end in own] if marked else [text]
        joined = " ".join(found).strip()
        return joined if len(joined) <= _MOST_SPOKEN else joined[:_MOST_SPOKEN] + "…"

    removed, added = words(0, marked=True), words(1, marked=True)
    if block.op is Op.MOVED:
        wording = _("Moved and edited: {text}") if removed or added else _("Moved: {text}")
        return wording.format(text=words(0, marked=False) or words(1, marked=False))
    if not removed and not added:
        removed, added = words(0, marked=False), words(1, marked=False)
    if removed and added:
        return _("“{old}” became “{new}”").format(old=removed, new=added)
    if removed or added:
        return (_("Removed: {text}") if removed else _("Added: {text}")).format(text=removed or added)
    return _("Only spacing changed")


def search(
    text: TextComparison, sides: tuple[int, ...], pattern: re.Pattern[str]
) -> Iterator[list[tuple[int, ...]]]:
    """Batches of (side, paragraph, start, end). Unchanged text is found once, not once on each side."""
    batch: list[tuple[int, ...]] = []
    work = 0
    for block in text.blocks:
        for side in sides[-1:] if block.op is Op.SAME else sides:
            paragraphs = (text.before, text.after)[side].paragraphs
            for index in range(*span(block, side)):
                for found in _matches(paragraphs[index], pattern):
                    work += 1
                    if found:
                        batch.append((side, index, *found))
                    if work >= _BATCH or (not found and len(paragraphs[index]) > _STRETCH):
                        yield batch
                        batch, work = [], 0
    yield batch


def _matches(paragraph: str, pattern: re.Pattern[str]) -> Iterator[Span | None]:
    """Yields the matches in a paragraph, and None after each stretch searched, as a chance to pause."""
    resume = 0
    for limit in range(_STRETCH, len(paragraph) + _STRETCH + 1, _STRETCH):
        for found in pattern.finditer(paragraph, resume, limit + len(pattern.pattern)):
            if found.start() < limit:
                resume = found.end()
                yield found.span()
        resume = max(resume, limit)
        yield None
