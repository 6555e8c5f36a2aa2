"""Skipping the unchanged stretches of a very long paragraph without cutting them into words."""

import re
from collections.abc import Iterator

from timemachine.compare.align import Gap, Run, equal_length, gaps

_LONG = 20_000
_PROBE = 48  # so many characters in a row, found just once nearby, are the same place
_NEARBY = 1000
_CONTEXT = 8
# A word never goes on into one of these.
_WORD_EDGE = re.compile('[\\s"{}\\[\\]();=<>/。、\u4e00-\u9fff]')


def differing_stretches(before: str, after: str) -> list[Gap]:
    """Ranges of characters, cut between words, outside which the two are equal."""
    runs = []
    if min(len(before), len(after)) > _LONG:
        for i, j, length in _equal_stretches(before, after):
            end = i + length - _CONTEXT
            first = _WORD_EDGE.search(before, i + _CONTEXT, end)
            last = first and _WORD_EDGE.search(before, max(end - _PROBE, first.end()), end)
            if first and last:
                runs.append((first.start(), j + first.start() - i, last.start() - first.start()))
    return list(gaps(runs, len(before), len(after)))


def _equal_stretches(before: str, after: str) -> Iterator[Run]:
    i = j = 0
    while True:
        length = equal_length(before, after, i, j)
        yield i, j, length
        i, j, skip = i + length, j + length, 16
        while i + skip + _PROBE <= len(before):
            probe, reach = before[i + skip : i + skip + _PROBE], 2 * skip + _NEARBY
            found = after.find(probe, j, j + reach)
            if (
                found >= 0
                and after.find(probe, found + 1, j + reach) < 0
                and before.find(probe, i + skip + 1, i + reach + found - j) < 0
            ):
                i, j = i + skip, found
                break
            skip *= 2
        else:
            length = equal_length(before[i:][::-1], after[j:][::-1], 0, 0)
            yield len(before) - length, len(after) - length, length
            return
