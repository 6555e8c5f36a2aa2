"""Cutting text into words, and matching the words of two passages."""

import re
import unicodedata
from bisect import bisect_right
from itertools import accumulate, chain, groupby

from timemachine.compare.align import Run, add_run, gaps, shared_runs
from timemachine.compare.values import Span


def _combining_marks() -> str:
    """Accents and vowel signs, as ranges: Python's \\w leaves them out, which would cut Hindi words apart."""
    ranges = []
    for is_mark, group in groupby(
        map(chr, range(0x300, 0x3100)), lambda c: unicodedata.category(c)[0] == "M"
    ):
        if is_mark:
            characters = list(group)
            ranges.append(f"{characters[0]}-{characters[-1]}")
    return "".join(ranges) + "\ufe00-\ufe0f\u200c\U0001f3fb-\U0001f3ff\U000e0020-\U000e01ef"


_MARKS = _combining_marks()
# Scripts written without spaces. Each character is a word, as word processors count them.
_UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
)
_LETTER = rf"[^\W{_UNSPACED}]"
_JOINER = r"['’.,:](?:(?<=['’])(?=[^\W\d])|(?<=\d[.,:])(?=\d))"  # it's, 1,200.50 and 10:30 are one word each
_TOKEN = re.compile(
    rf"({_LETTER}+(?:[{_MARKS}]+{_LETTER}*|{_JOINER}{_LETTER}+)*"
    rf"|[\u30a1-\u30fa\u30fc]+|[\U0001f1e6-\U0001f1ff]{{2}}|\S(?:[{_MARKS}]|\u200d\S)*)"
)
_ASCII_TOKEN = re.compile(rf"([!-~](?:(?<=\w)\w*+(?:{_JOINER}\w++)*+)?+)", re.ASCII)
_WORDLIKE = re.compile(rf"[{_UNSPACED}]|[^\W{_UNSPACED}][^\s{_UNSPACED}]*")

# A match this short between two much longer changes is chance, and leaving it unmarked would be confetti.
_CHANCE_LENGTH = 2
_CHANCE_RATIO = 5
# A rewritten paragraph that keeps less than this share of its words reads better marked as a whole.
_MIN_KEPT = 0.2

Marks = dict[int, list[Span]]  # by paragraph


def _pattern(text: str) -> re.Pattern[str]:
    return _ASCII_TOKEN if text.isascii() else _TOKEN


def tokens(text: str) -> list[str]:
    """Words and punctuation marks, without the spaces between them."""
    return _pattern(text).findall(text)


def pieces(text: str) -> list[str]:
    """Words and punctuation marks, at the odd positions, and what lies around them, at the even ones."""
    return _pattern(text).split(text)


def count_words(text: str) -> int:
    return _WORDLIKE.subn("", text)[1]


def whole(text: str) -> list[Span]:
    """The mark that covers all of `text`."""
    end = len(text.rstrip())
    return [(len(text) - len(text.lstrip()), end)] if end else []


class Passage:
    """The tokens of consecutive paragraphs as one sequence, so that moving a line break changes no word."""

    def __init__(self, paragraphs: list[str], split: list[list[str]]) -> None:
        self.paragraphs = paragraphs
        self.tokens = split[0] if len(split) == 1 else list(chain.from_iterable(split))
        self.starts = [0, *accumulate(map(len, split))]

    def paragraph_at(self, position: int) -> int:
        return bisect_right(self.starts, position) - 1

    def marks(self, stretches: list[Span]) -> Marks:
        """Turns stretches of tokens into stretches of characters, by paragraph."""
        marks: Marks = {}
        measured, edges = -1, [0]
        for start, end in stretches:
            while start < end:
                index = self.paragraph_at(start)
                first, stop = self.starts[index], min(end, self.starts[index + 1])
                text = self.paragraphs[index]
                if start == first and stop == self.starts[index + 1]:
                    marks[index] = whole(text)
                else:
                    if index != measured:
                        measured, edges = index, list(accumulate(map(len, pieces(text))))
                    span = (edges[2 * (start - first)], edges[2 * (stop - first) - 1])
                    marks.setdefault(index, []).append(span)
                start = stop
        return marks


def changed_words(before: list[str], after: list[str]) -> tuple[Marks, Marks]:
    """The marks on two runs of paragraphs."""
    old, new = Passage(before, list(map(tokens, before))), Passage(after, list(map(tokens, after)))
    runs = match_words(old, new)
    lengths = [length for _, _, length in runs]
    if sum(lengths) < _MIN_KEPT * min(len(old.tokens), len(new.tokens)) and max(lengths, default=0) < 4:
        runs = []
    changed = list(gaps(runs, len(old.tokens), len(new.tokens)))
    return old.marks([gap[:2] for gap in changed]), new.marks([gap[2:] for gap in changed])


def match_words(before: Passage, after: Passage) -> list[Run]:
    runs = _slid(shared_runs(before.tokens, after.tokens), before, after)
    sizes = [max(i1 - i0, j1 - j0) for i0, i1, j0, j1 in gaps(runs, len(before.tokens), len(after.tokens))]
    return [
        run
        for index, run in enumerate(runs)
        if run[2] > _CHANCE_LENGTH or min(sizes[index], sizes[index + 1]) < run[2] * _CHANCE_RATIO
    ]


def _slid(runs: list[Run], before: Passage, after: Passage) -> list[Run]:
    """Moves each insertion or removal to the most natural of the places where it could equally be.

    "The [dog barked. The] cat" becomes "[The dog barked.] The cat".
    """
    result: list[Run] = []
    for i, j, length in runs:
        if result:
            last_i, last_j, last_length = result[-1]
            end_i, end_j = last_i + last_length, last_j + last_length
            shift = 0
            if end_i == i:
                shift = _best_shift(after, end_j, j, last_length, length)
            elif end_j == j:
                shift = _best_shift(before, end_i, i, last_length, length)
            if shift:
                result.pop()
                add_run(result, last_i, last_j, last_length + shift)
                i, j, length = i + shift, j + shift, length - shift
        add_run(result, i, j, length)
    return result


def _best_shift(passage: Passage, start: int, end: int, room_left: int, room_right: int) -> int:
    words = passage.tokens
    left = right = 0
    while left < min(room_left, 50) and words[start - left - 1] == words[end - left - 1]:
        left += 1
    while right < min(room_right, 50) and words[start + right] == words[end + right]:
        right += 1
    if not left and not right:
        return 0

    def edge(position: int) -> int:
        if passage.starts[passage.paragraph_at(position)] == position:
            return 3
        return 0 if words[position - 1][0].isalnum() else 1

    def merit(shift: int) -> tuple[int, int]:
        joins_two_changes = shift in (-room_left, room_right)
        return edge(start + shift) + edge(end + shift) + 2 * joins_two_changes, -abs(shift)

    return max(range(-left, right + 1), key=merit)
