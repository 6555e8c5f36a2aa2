"""Comparing presentations slide by slide."""

from collections import Counter
from collections.abc import Hashable
from itertools import pairwise

from timemachine.compare.content import Document
from timemachine.compare.pairing import match_items, pairings
from timemachine.compare.text.blocks import Differ
from timemachine.compare.text.formatting import find_formatting
from timemachine.compare.text.slide_notes import slide_notes
from timemachine.compare.text.summary import summarise
from timemachine.compare.text.words import tokens
from timemachine.compare.values import Block, Op, Span
from timemachine.compare.wording import counted
from timemachine.system.language import ngettext


def describe_slides(document: Document) -> str:
    slides = len(document.slide_starts)
    return ngettext("{n:,} slide", "{n:,} slides", slides).format(n=slides)


def compare_slides(differ: Differ) -> tuple[str, list[str]]:
    """Fills `differ`, and returns the summary and the notes."""
    old, new = _slides(differ.before), _slides(differ.after)
    keys_old = [tuple(differ.keys_before[start:end]) for start, end in old]
    keys_new = [tuple(differ.keys_after[start:end]) for start, end in new]
    origins = match_items(
        keys_old, keys_new, lambda i: _features(keys_old[i]), lambda j: _features(keys_new[j]), fill_gaps=True
    )
    pairs = pairings(origins, len(old), len(new))
    moves = {pair.before: next(differ.move_numbers) for pair in pairs if pair.op is Op.MOVED}
    departures = {old[slide][0]: (old[slide], move) for slide, move in moves.items() if slide is not None}
    counts = Counter(pair.op for pair in pairs)
    i = j = 0
    notes: list[str] = []
    for pair in [*pairs, None]:
        while i in departures:
            span, move = departures[i]
            differ.blocks.append(Block(Op.MOVED, span, (j, j), move))
            i = span[1]
        if pair is None:
            break
        before = (i, i) if pair.before is None else old[pair.before]
        after = (j, j) if pair.after is None else new[pair.after]
        if pair.before is None or pair.after is None:
            differ.replace((*before, *after))
        else:
            counts[Op.CHANGED] += keys_old[pair.before] != keys_new[pair.after]
            if differ.before.slide_details and differ.after.slide_details:
                details = differ.before.slide_details[pair.before], differ.after.slide_details[pair.after]
                notes += slide_notes(*details, pair.after + 1)
            first_block = len(differ.blocks)
            differ.compare((*before, *after))
            if pair.op is Op.MOVED:  # keeps the marks on its words
                differ.blocks[first_block:] = [Block(Op.MOVED, (i, i), after, moves[pair.before])]
                before = (i, i)
        i, j = before[1], after[1]
    hidden_or_shown = any(keys_old[i][0] != keys_new[j][0] for j, i in origins.items())
    find_formatting(differ)
    if counts[Op.SAME] == len(pairs) and not hidden_or_shown:
        return summarise(differ) or "".join(notes[:1]).removesuffix("."), notes
    return _summary(counts), notes


def _slides(document: Document) -> list[Span]:
    return list(pairwise([*document.slide_starts, len(document.paragraphs)]))


def _features(keys: tuple[str, ...]) -> set[Hashable]:
    words = {word for key in keys if not key.startswith("\0") for word in tokens(key)}
    return {*words, *((key,) for key in keys if not key.startswith("\0label"))}


def _summary(counts: Counter[Op]) -> str:
    added, removed, moved, changed = (counts[op] for op in (Op.ADDED, Op.REMOVED, Op.MOVED, Op.CHANGED))
    return counted(
        (added, ngettext("{n:,} slide added", "{n:,} slides added", added)),
        (removed, ngettext("{n:,} slide removed", "{n:,} slides removed", removed)),
        (moved, ngettext("{n:,} slide moved", "{n:,} slides moved", moved)),
        (changed, ngettext("{n:,} slide changed", "{n:,} slides changed", changed)),
    )
