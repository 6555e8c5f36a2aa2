"""Comparisons written out by hand. In text, [brackets] surround the marked words."""

import re

from timemachine.compare.values import Block, Comparison, Kind, Op, Side, Style, TextComparison
from timemachine.ui.comparison.pane import VersionInfo

OLD = VersionInfo("Before", "Today 10:48", 1200, "Today 10:47")
NEW = VersionInfo("After", "Today 11:05", 3400, "Today 11:04")
MISSING = VersionInfo("Before", "Today 10:48", None, "")

_STYLES = {
    "# ": Style.HEADING_1,
    "## ": Style.HEADING_2,
    "- ": Style.LIST_ITEM,
    "| ": Style.TABLE_ROW,
    "@ ": Style.LABEL,
}


def side(paragraphs):
    result = Side([], {}, {})
    for index, written in enumerate(paragraphs):
        prefix = next((prefix for prefix in _STYLES if written.startswith(prefix)), "")
        if prefix:
            result.styles[index] = _STYLES[prefix]
        parts = re.split(r"[\[\]]", written.removeprefix(prefix))
        offset = 0
        for number, part in enumerate(parts):
            if number % 2:
                result.marks.setdefault(index, []).append((offset, offset + len(part)))
            offset += len(part)
        result.paragraphs.append("".join(parts))
    return result


def same(*paragraphs):
    return Op.SAME, paragraphs, paragraphs, None


def filler(count, name="Paragraph"):
    return same(*(f"{name} {number} has not changed at all." for number in range(count)))


def changed(before, after):
    return Op.CHANGED, [before], [after], None


def added(*paragraphs):
    return Op.ADDED, [], paragraphs, None


def removed(*paragraphs):
    return Op.REMOVED, paragraphs, [], None


def moved_away(*paragraphs):
    return Op.MOVED, paragraphs, [], 0


def moved_here(*paragraphs):
    return Op.MOVED, [], paragraphs, 0


def text(*parts, code=False):
    before, after, blocks = [], [], []
    for op, old, new, move in parts:
        spans = (len(before), len(before) + len(old)), (len(after), len(after) + len(new))
        blocks.append(Block(op, *spans, move))
        before += old
        after += new
    return TextComparison(side(before), side(after), blocks, code)


def document(*parts, code=False):
    return Comparison(Kind.TEXT if code else Kind.DOCUMENT, text=text(*parts, code=code))


def plan():
    return document(
        same("# Summer fair plan"),
        changed(
            "We will hold the fair on [Saturday] 12 June on the school field, starting at [ten].",
            "We will hold the fair on [Sunday] 12 June on the school field, starting at [eleven].",
        ),
        same("## Stalls", "Cakes, books and the tombola stay by the gate."),
        removed("[Face painting is cancelled.]"),
        filler(20),
        added("[Parking is behind the library. Please bring change for the meter.]"),
        same("Thank you all for helping."),
    )
